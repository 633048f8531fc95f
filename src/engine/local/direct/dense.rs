//! Groups on one integer key whose values lie close together: the key is the slot.

use polars::prelude as pl;
use polars::prelude::{IntoColumn, NewChunkedArray};

use super::states::{Fold, States};
use crate::data::Result;

pub struct Dense {
    /// The key of slot 1. Slot 0 is that of null.
    first: i128,
    states: States,
}

impl Dense {
    pub fn new(folds: &[Fold]) -> Self {
        let mut states = States::new(folds);
        states.extend_to(1);
        Self { first: 0, states }
    }

    /// Makes room for these keys, which include all that it has had. Growth is by doubling, as for a `Vec`.
    pub fn cover(&mut self, (least, greatest): (i64, i64)) {
        let (least, end, held) = (i128::from(least), i128::from(greatest) + 1, self.states.slots() as i128 - 1);
        let margin = if held == 0 { (end - least) / 64 } else { held };
        let first = if held == 0 || least < self.first { least - margin } else { self.first };
        let end = if held == 0 || end > self.first + held { end + margin } else { self.first + held };
        if end - first > held {
            self.states.spread(if held == 0 { 0 } else { (self.first - first) as usize }, (end - first) as usize + 1);
            self.first = first;
        }
    }

    /// Each column is one chunk, and the keys are covered.
    pub fn add(&mut self, keys: &pl::Int64Chunked, values: &[pl::Series]) -> Result<()> {
        let (keys, before_first) = (keys.downcast_as_array(), (self.first - 1) as i64);
        let slot = |key: &i64| key.wrapping_sub(before_first) as u32;
        let slots: Vec<_> = match keys.validity() {
            None => keys.values().iter().map(slot).collect(),
            Some(_) => keys.iter().map(|key| key.map_or(0, slot)).collect(),
        };
        self.states.add(&slots, values)
    }

    /// The groups of them all, in key order: the key, then the columns of [`States::columns`].
    pub fn merge(mut tables: Vec<Dense>, range: (i64, i64)) -> Option<Vec<pl::Column>> {
        let mut merged = tables.pop()?;
        merged.cover(range);
        for table in tables {
            let shift = table.first - merged.first;
            merged.states.absorb(&table.states, |slot| if slot == 0 { 0 } else { (shift + slot as i128) as usize });
        }
        let slots = merged.states.occupied();
        let keys = slots.iter().map(|slot| (*slot > 0).then(|| (merged.first + *slot as i128 - 1) as i64));
        let keys = pl::Int64Chunked::from_iter_options(pl::PlSmallStr::EMPTY, keys).into_column();
        Some([vec![keys], merged.states.columns(&slots)].concat())
    }
}
