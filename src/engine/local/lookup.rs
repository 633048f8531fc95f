//! A join to a small table whose key is unique, done as a look-up: each row of the large side stays where it is,
//! and gains the columns that are used later.
//!
//! Integers and short texts are their own 64-bit tags, so a probe touches one slot and no text. Probes come in
//! two passes, the first with no branches, so that the waits for memory overlap.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use polars::prelude as pl;
use polars::prelude::{IntoLazy, IntoSeries};
use polars_arrow::array::Utf8ViewArray;

use super::join::{Input, Join};
use super::kernel::elementwise;
use super::lower::Relation;
use super::{Run, WORTH_A_SHORTCUT, execute, read};
use crate::data::{DataType, Result};
use crate::plan::{JoinKind, Side};

const MAX_ROWS: u64 = 4_000_000;
const BLOCK: usize = 256;
const VACANT: u32 = u32::MAX;
/// Marks the tag of a long text, which is only a hash.
const HASHED: u64 = 0xff;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    tag: u64,
    row: u32,
}

struct Index {
    slots: Vec<Slot>,
    texts: Option<Utf8ViewArray>,
    hasher: RandomState,
}

impl Index {
    /// `None` if a key occurs twice. The keys are one chunk.
    fn new(keys: &pl::Series) -> Result<Option<Self>> {
        let slots = vec![Slot { tag: 0, row: VACANT }; (3 * keys.len() + 1).next_power_of_two()];
        let texts = keys.str().ok().map(|texts| texts.downcast_as_array().clone());
        let mut index = Self { slots, texts, hasher: RandomState::default() };
        for (row, tag) in index.tags(keys)?.into_iter().enumerate().filter(|(row, _)| keys.chunks()[0].is_valid(*row)) {
            let place = index.place(tag, index.texts.as_ref(), row);
            if index.slots[place].row != VACANT {
                return Ok(None);
            }
            index.slots[place] = Slot { tag, row: row as u32 };
        }
        Ok(Some(index))
    }

    fn tags(&self, keys: &pl::Series) -> Result<Vec<u64>> {
        let Ok(texts) = keys.str().map(|texts| texts.downcast_as_array()) else {
            return Ok(keys.i64()?.downcast_as_array().values().iter().map(|key| key.cast_unsigned()).collect());
        };
        let tag = |(row, view): (usize, &polars_arrow::array::View)| match view.length {
            // A short text stands in its view, padded with zeros.
            length @ ..8 => (u64::from(view.buffer_idx) << 32 | u64::from(view.prefix)) << 8 | u64::from(length),
            _ => self.hasher.hash_one(texts.value(row)) | HASHED,
        };
        Ok(texts.views().iter().enumerate().map(tag).collect())
    }

    fn home(&self, tag: u64) -> usize {
        self.hasher.hash_one(tag) as usize & (self.slots.len() - 1)
    }

    /// The slot that has the key, or else the vacant one where it would go. `texts[row]` is the key, if it is text.
    fn place(&self, tag: u64, texts: Option<&Utf8ViewArray>, row: usize) -> usize {
        let mut place = self.home(tag);
        loop {
            let slot = self.slots[place];
            let same_text = || {
                texts.zip(self.texts.as_ref()).is_none_or(|(theirs, ours)| {
                    tag & HASHED != HASHED || theirs.value(row) == ours.value(slot.row as usize)
                })
            };
            if slot.row == VACANT || ({ slot.tag } == tag && same_text()) {
                return place;
            }
            place = (place + 1) & (self.slots.len() - 1);
        }
    }

    /// The row of each key, or null.
    fn rows(&self, keys: &pl::Series) -> Result<pl::Series> {
        let (tags, texts) = (self.tags(keys)?, keys.str().ok().map(|texts| texts.downcast_as_array()));
        let mut rows = Vec::with_capacity(tags.len());
        let mut homes = [Slot { tag: 0, row: VACANT }; BLOCK];
        for tags in tags.chunks(BLOCK) {
            homes.iter_mut().zip(tags).for_each(|(home, tag)| *home = self.slots[self.home(*tag)]);
            for (home, tag) in homes.iter().zip(tags) {
                let is_exact = { home.tag } == *tag && (texts.is_none() || tag & HASHED != HASHED);
                rows.push(if is_exact { home.row } else { self.slots[self.place(*tag, texts, rows.len())].row });
            }
        }
        let found = rows.contains(&VACANT).then(|| rows.iter().map(|row| *row != VACANT).collect());
        let validity =
            polars_arrow::compute::utils::combine_validities_and(found.as_ref(), keys.chunks()[0].validity());
        Ok(pl::IdxCa::from_vec_validity(pl::PlSmallStr::EMPTY, rows, validity).into_series())
    }
}

impl Run<'_> {
    /// The joined rows, if this way suits them. If the small side turns out to repeat a key, it stays in memory
    /// for the ordinary join.
    pub(super) fn look_up(
        &mut self,
        join: &Join,
        [left, right]: &mut [Input; 2],
        key_type: &DataType,
    ) -> Result<Option<pl::LazyFrame>> {
        let is_small =
            |rows: u64| rows <= MAX_ROWS && left.rows.rows.is_none_or(|large| large >= WORTH_A_SHORTCUT.max(rows));
        let is_plain = matches!(join.kind, JoinKind::Inner | JoinKind::Left)
            && (key_type.is_integer() || *key_type == DataType::String);
        if !(self.options.shortcuts && is_plain && right.rows.rows.is_some_and(is_small)) {
            return Ok(None);
        }
        if self.is_explaining() {
            self.note("a look-up if the second side's keys are unique");
            return Ok(None);
        }

        let used = self.sharing.used_columns(join.plan);
        let (mut needed, mut unused) = (indexmap::IndexSet::from([right.keys[0].clone()]), Vec::new());
        for (output, (_, position)) in join.outputs.iter().enumerate().filter(|(_, (side, _))| *side == Side::Right) {
            let name = right.rows.columns[*position].clone();
            if used.is_none_or(|used| used.contains(&output)) {
                needed.insert(name);
            } else {
                unused.push((name, join.plan.schema().fields()[output].dtype.clone()));
            }
        }
        let mut table = execute(right.rows.frame.clone().select(needed.iter().map(read).collect::<Vec<_>>()))?;
        table.rechunk_mut();
        // Later steps may name any column, though Polars will prune those that nothing uses.
        let blanks: indexmap::IndexMap<_, _> = unused.into_iter().filter(|(name, _)| !needed.contains(name)).collect();
        let blanks: Vec<_> =
            blanks.into_iter().map(|(name, dtype)| super::functions::null(&dtype).alias(name)).collect();
        let index = (table.height() as u64 <= 4 * MAX_ROWS)
            .then(|| Index::new(table.columns()[0].as_materialized_series()))
            .transpose()?;
        let Some(index) = index.flatten().map(Arc::new) else {
            right.rows = Relation {
                rows: Some(table.height() as u64),
                frame: table.lazy().with_columns(blanks),
                ..right.rows.clone()
            };
            return Ok(None);
        };

        let row = self.fresh_name();
        let found = elementwise(vec![read(&left.keys[0])], pl::IDX_DTYPE, move |args| index.rows(&args.series[0]));
        let mut frame = left.rows.frame.clone().with_column(found.alias(row.clone()));
        if join.kind == JoinKind::Inner {
            frame = frame.filter(read(&row).is_not_null());
        }
        let fetch = |column: &pl::Column| {
            let values = column.as_materialized_series().clone();
            elementwise(vec![read(&row)], column.dtype().clone(), move |args| Ok(values.take(args.series[0].idx()?)?))
                .alias(column.name().clone())
        };
        Ok(Some(frame.with_columns(table.columns().iter().map(fetch).chain(blanks).collect::<Vec<_>>())))
    }
}
