//! A group-by on one integer key whose values lie close together: each thread adds rows straight into an array.
//!
//! Nothing is assumed of the data. A batch whose keys would stretch the arrays too far passes on to Polars'
//! hash tables, and the two sets of partial results are merged at the end.

mod table;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use polars::prelude as pl;
use polars::prelude::{ChunkAgg, IntoLazy};
use polars_core::runtime::RAYON;

use self::table::{Fold, Table};
use super::functions::{self, Blame};
use super::lower::Relation;
use super::{Name, Run, WORTH_A_SHORTCUT, execute, read};
use crate::data::{DataType, Result};
use crate::plan::{Expr, ExprKind, Reduction};

/// What is assumed of an input of unknown size.
const USUAL_ROWS: u64 = 10_000_000;
const MAX_BYTES: u64 = 1 << 30;

struct Tables {
    folds: Vec<Fold>,
    widest: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The least and the greatest key that any thread has taken.
    range: Option<(i64, i64)>,
    idle: Vec<Table>,
}

impl Tables {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the batch's rows, or else gives them back. Its columns are the key, then one for each fold.
    fn offer(&self, batch: pl::DataFrame) -> Result<pl::DataFrame> {
        let columns: Vec<_> = batch.columns().iter().map(|column| column.as_materialized_series().rechunk()).collect();
        let Some((least, greatest)) = columns[0].i64()?.min_max() else { return Ok(batch) };
        let (idle, range) = {
            let mut state = self.state();
            let range = state.range.map_or((least, greatest), |range| (range.0.min(least), range.1.max(greatest)));
            if range.1.abs_diff(range.0) >= self.widest {
                return Ok(batch);
            }
            state.range = Some(range);
            (state.idle.pop(), range)
        };
        let mut table = idle.unwrap_or_else(|| Table::new(self.folds.clone()));
        table.cover(range);
        table.add(&columns[0], &columns[1..])?;
        self.state().idle.push(table);
        Ok(batch.clear())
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
    /// Reduces values, or partial results, in Polars.
    fn reduce(self, values: pl::Expr) -> pl::Expr {
        match self {
            Self::Count => values.count().cast(pl::DataType::Int64),
            Self::FloatSum => values.sum(),
            Self::IntegerSum => values.cast(pl::DataType::Int128).sum(),
            Self::Extreme { greatest: true, .. } => values.max(),
            Self::Extreme { greatest: false, .. } => values.min(),
        }
    }
}

impl Run<'_> {
    /// The groups, if this way suits them. The columns of `rows` are the key, then the reductions' arguments.
    pub(super) fn group_directly(
        &mut self,
        rows: &Relation,
        keys: &[Expr],
        reductions: &[Expr],
    ) -> Result<Option<Relation>> {
        let size = rows.rows.unwrap_or(USUAL_ROWS);
        let suits =
            self.options.shortcuts && size >= WORTH_A_SHORTCUT && matches!(keys, [key] if key.dtype().is_integer());
        let Some(folds) = reductions.iter().map(fold_of).collect::<Option<Vec<_>>>().filter(|_| suits) else {
            return Ok(None);
        };
        if self.is_explaining() {
            self.note("keys that lie close together index an array");
            return Ok(None);
        }

        let (key, values, counts) = (self.fresh_name(), self.fresh_names(folds.len()), self.fresh_names(folds.len()));
        let mut args = rows.columns[1..].iter();
        let inputs = reductions.iter().zip(&values).map(|(call, name)| {
            call.args().first().and_then(|_| args.next()).map_or(pl::lit(true), read).alias(name.clone())
        });
        let inputs: Vec<_> = [read(&rows.columns[0]).alias(key.clone())].into_iter().chain(inputs).collect();
        // Clearing and merging the arrays must not cost more than the rows themselves.
        let cells = size.min(MAX_BYTES / Table::bytes_per_key(&folds));
        let tables = Arc::new(Tables {
            widest: cells / RAYON.current_num_threads() as u64,
            folds: folds.clone(),
            state: Mutex::default(),
        });
        let taking = tables.clone();
        let declined = rows.frame.clone().select(inputs).map(
            move |batch| Ok(taking.offer(batch)?),
            pl::OptFlags::STREAMING,
            None,
            Some("group directly"),
        );

        let states = || folds.iter().zip(values.iter().zip(&counts));
        let partial = states().flat_map(|(fold, (value, count))| {
            [fold.reduce(read(value)), Fold::Count.reduce(read(value)).alias(count.clone())]
        });
        let hashed = execute(declined.group_by([read(&key)]).agg(partial.collect::<Vec<_>>()))?;
        let State { range, idle } = std::mem::take(&mut *tables.state());
        let direct = range
            .and_then(|range| Table::merge(idle, range))
            .map(|table| table.into_frame(hashed.get_column_names_owned()))
            .transpose()?;
        let (group_count, is_sorted) =
            (direct.as_ref().map_or(0, pl::DataFrame::height) + hashed.height(), hashed.height() == 0);
        let groups = match direct {
            None => hashed.lazy(),
            Some(direct) if is_sorted => direct.lazy(),
            Some(direct) => {
                let merge = |(fold, (value, count)): (&Fold, (&Name, &Name))| {
                    [if *fold == Fold::Count { read(value).sum() } else { fold.reduce(read(value)) }, read(count).sum()]
                };
                direct.vstack(&hashed)?.lazy().group_by([read(&key)]).agg(states().flat_map(merge).collect::<Vec<_>>())
            }
        };

        let names = self.fresh_names(folds.len());
        let finished = states().zip(reductions).zip(&names).map(|(((fold, (value, count)), call), name)| {
            self.finish(call, *fold, read(value), read(count)).alias(name.clone())
        });
        let frame = groups.with_columns(finished.collect::<Vec<_>>());
        let unsorted_keys = if is_sorted { Vec::new() } else { vec![key.clone()] };
        Ok(Some(Relation {
            frame,
            columns: [vec![key], names].concat(),
            rows: Some(group_count as u64),
            unsorted_keys,
        }))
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
