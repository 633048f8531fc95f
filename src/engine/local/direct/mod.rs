//! A group-by in which each thread adds rows straight into a table of its own, for keys that are cheap to find there.
//!
//! Nothing is assumed of the data. A batch that suits neither kind of table passes on to Polars' group-by, and so
//! do the groups of tables that grow too large. All the partial results are merged at the end.

mod dense;
mod packed;
mod states;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use polars::prelude as pl;
use polars::prelude::{ChunkAgg, IntoColumn, IntoLazy};
use polars_core::runtime::RAYON;

use self::dense::Dense;
use self::packed::Packed;
use self::states::{Fold, States};
use super::functions::{self, Blame};
use super::lower::Relation;
use super::{Run, WORTH_A_SHORTCUT, execute, read, read_all};
use crate::data::{DataType, Result};
use crate::plan::{Expr, ExprKind, Reduction};

/// What is assumed of an input of unknown size.
const USUAL_ROWS: u64 = 10_000_000;
const MAX_BYTES: u64 = 1 << 30;

struct Tables {
    folds: Vec<Fold>,
    /// The name of each fold's count.
    counts: Vec<pl::PlSmallStr>,
    key_words: usize,
    /// The most that the keys of a [`Dense`] table may differ by.
    widest: u64,
    idle: Mutex<Idle>,
}

/// The tables that no thread is using.
#[derive(Default)]
struct Idle {
    dense: Vec<Dense>,
    /// The least and the greatest key that any of the dense ones has taken.
    range: Option<(i64, i64)>,
    packed: Vec<Packed>,
    /// A packed table has filled up, so none is kept from then on.
    has_overflowed: bool,
}

impl Tables {
    fn idle(&self) -> MutexGuard<'_, Idle> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the batch's rows if it can, and gives the partial results that are left to Polars. The batch's columns
    /// are the keys, then one for each fold.
    fn offer(&self, batch: pl::DataFrame) -> Result<pl::DataFrame> {
        if batch.height() == 0 {
            return self.as_partial(&batch);
        }
        let columns: Vec<_> = batch.columns().iter().map(|column| column.as_materialized_series().rechunk()).collect();
        let (keys, values) = columns.split_at(columns.len() - self.folds.len());
        if let [key] = keys
            && let Ok(key) = key.i64()
            && let Some(mut table) = self.dense_for(key)
        {
            table.add(key, values)?;
            self.idle().dense.push(table);
            return self.as_partial(&batch.clear());
        }
        if self.idle().has_overflowed {
            return self.as_partial(&batch);
        }
        let idle = self.idle().packed.pop();
        let mut table = idle.unwrap_or_else(|| Packed::new(self.key_words, &self.folds));
        let is_taken = table.add(keys, values)?;
        let mut partial = self.as_partial(&if is_taken { batch.clear() } else { batch })?;
        let mut idle = self.idle();
        idle.has_overflowed |= table.is_full();
        idle.packed.push(table);
        // Kept to the end, these few groups would have all of Polars' many grouped a second time.
        let given_up = if idle.has_overflowed { std::mem::take(&mut idle.packed) } else { Vec::new() };
        drop(idle);
        given_up.into_iter().filter_map(Packed::into_columns).try_for_each(|groups| append(&mut partial, groups))?;
        Ok(partial)
    }

    /// Each row as a group of its own: the keys, then each fold's value and count.
    fn as_partial(&self, batch: &pl::DataFrame) -> Result<pl::DataFrame> {
        let (keys, values) = batch.columns().split_at(batch.width() - self.folds.len());
        let mut columns = keys.to_vec();
        for ((fold, value), name) in self.folds.iter().zip(values).zip(&self.counts) {
            let count = value.is_not_null().into_column().cast(&pl::DataType::Int64)?;
            columns.push(match fold {
                Fold::Count => count.clone().with_name(value.name().clone()),
                Fold::IntegerSum => value.cast(&pl::DataType::Int128)?,
                _ => value.clone(),
            });
            columns.push(count.with_name(name.clone()));
        }
        Ok(pl::DataFrame::new(batch.height(), columns)?)
    }

    fn dense_for(&self, keys: &pl::Int64Chunked) -> Option<Dense> {
        let ((least, greatest), mut idle) = (keys.min_max()?, self.idle());
        let range = idle.range.map_or((least, greatest), |range| (range.0.min(least), range.1.max(greatest)));
        if range.1.abs_diff(range.0) >= self.widest {
            return None;
        }
        idle.range = Some(range);
        let mut table = idle.dense.pop().unwrap_or_else(|| Dense::new(&self.folds));
        drop(idle);
        table.cover(range);
        Some(table)
    }
}

fn fold_of(call: &Expr) -> Option<Fold> {
    let ExprKind::Reduce { reduction, distinct: false, .. } = call.kind() else { return None };
    let is_float = match call.args() {
        [] | [_] if *reduction == Reduction::Count => return Some(Fold::Count),
        [value] if value.dtype().is_integer() => false,
        [value] if *value.dtype() == DataType::Float64 => true,
        _ => return None,
    };
    match reduction {
        Reduction::Sum | Reduction::Mean => Some(if is_float { Fold::FloatSum } else { Fold::IntegerSum }),
        Reduction::Min | Reduction::Max => Some(Fold::Extreme { is_float, greatest: *reduction == Reduction::Max }),
        _ => None,
    }
}

impl Fold {
    fn merge(self, partial: pl::Expr) -> pl::Expr {
        match self {
            Self::Count | Self::FloatSum | Self::IntegerSum => partial.sum(),
            Self::Extreme { greatest: true, .. } => partial.max(),
            Self::Extreme { greatest: false, .. } => partial.min(),
        }
    }
}

fn append(groups: &mut pl::DataFrame, columns: Vec<pl::Column>) -> Result<()> {
    let named: Vec<_> =
        columns.into_iter().zip(groups.get_column_names_owned()).map(|(column, name)| column.with_name(name)).collect();
    groups.vstack_mut_owned(pl::DataFrame::new(named[0].len(), named)?)?;
    Ok(())
}

impl Run<'_> {
    /// The groups, if this way suits them. The columns of `rows` are the keys, then the reductions' arguments.
    pub(super) fn group_directly(
        &mut self,
        rows: &Relation,
        keys: &[Expr],
        reductions: &[Expr],
    ) -> Result<Option<Relation>> {
        let size = rows.rows.unwrap_or(USUAL_ROWS);
        let key_words = Packed::words(&keys.iter().map(Expr::dtype).collect::<Vec<_>>());
        let suited = reductions.iter().map(fold_of).collect::<Option<Vec<_>>>().zip(key_words);
        let Some((folds, key_words)) = suited.filter(|_| self.options.shortcuts && size >= WORTH_A_SHORTCUT) else {
            return Ok(None);
        };
        if self.is_explaining() {
            self.note("in a table for each thread, where the keys allow");
            return Ok(None);
        }

        let [keys, values, counts, results] =
            [keys.len(), folds.len(), folds.len(), folds.len()].map(|count| self.fresh_names(count));
        let mut columns = rows.columns.iter().map(read);
        let mut inputs: Vec<_> = keys.iter().zip(columns.by_ref()).map(|(name, key)| key.alias(name.clone())).collect();
        for (call, name) in reductions.iter().zip(&values) {
            inputs.push(
                call.args().first().and_then(|_| columns.next()).unwrap_or_else(|| pl::lit(true)).alias(name.clone()),
            );
        }
        // Clearing and merging the dense tables must not cost more than the rows themselves.
        let widest =
            size.min(MAX_BYTES / 8 / States::words_per_slot(&folds) as u64) / RAYON.current_num_threads() as u64;
        let tables = Arc::new(Tables {
            folds: folds.clone(),
            counts: counts.clone(),
            key_words,
            widest,
            idle: Mutex::default(),
        });
        let (taking, describing) = (tables.clone(), tables.clone());
        let offer = move |batch| Ok(taking.offer(batch)?);
        let schema = move |input: &pl::Schema| {
            Ok(describing.as_partial(&pl::DataFrame::empty_with_schema(input))?.schema().clone())
        };
        let rows = rows.frame.clone().select(inputs);
        let declined = rows.map(offer, pl::OptFlags::STREAMING, Some(Arc::new(schema)), Some("group directly"));

        let states = || folds.iter().zip(values.iter().zip(&counts));
        let merge = |partial: pl::LazyFrame| {
            let merged = states().flat_map(|(fold, (value, count))| [fold.merge(read(value)), read(count).sum()]);
            partial.group_by(read_all(&keys)).agg(merged.collect::<Vec<_>>())
        };
        let mut groups = execute(merge(declined))?;
        let Idle { dense, range, packed, .. } = std::mem::take(&mut *tables.idle());
        let dense = range.and_then(|range| Dense::merge(dense, range));
        let is_sorted = groups.height() == 0 && packed.is_empty();
        let mut parts = usize::from(groups.height() > 0);
        for columns in dense.into_iter().chain(packed.into_iter().filter_map(Packed::into_columns)) {
            append(&mut groups, columns)?;
            parts += 1;
        }
        let (size, mut groups) = (groups.height() as u64, groups.lazy());
        if parts > 1 {
            groups = merge(groups);
        }

        let finished = states().zip(reductions).zip(&results).map(|(((fold, (value, count)), call), name)| {
            self.finish(call, *fold, read(value), read(count)).alias(name.clone())
        });
        let frame = groups.with_columns(finished.collect::<Vec<_>>());
        let unsorted_keys = if is_sorted { Vec::new() } else { keys.clone() };
        Ok(Some(Relation { frame, columns: [keys, results].concat(), rows: Some(size), unsorted_keys }))
    }

    fn finish(&self, call: &Expr, fold: Fold, value: pl::Expr, count: pl::Expr) -> pl::Expr {
        let result = match fold {
            Fold::Count => return value,
            _ if matches!(call.kind(), ExprKind::Reduce { reduction: Reduction::Mean, .. }) => {
                value.cast(pl::DataType::Float64) / count.clone().cast(pl::DataType::Float64)
            }
            Fold::IntegerSum => functions::narrow_sum(value, call.dtype(), Blame::new(call, self.options.strict)),
            _ => value,
        };
        pl::when(count.gt(pl::lit(0))).then(result).otherwise(functions::null(call.dtype()))
    }
}
