//! Groups on a few integers and short texts, which together fit in a few words and are hashed as they stand.

use foldhash::HashMap;
use polars::prelude as pl;
use polars::prelude::IntoColumn;

use super::states::{Fold, States};
use crate::data::{DataType, Result};

/// Past this many groups a table no longer stays in cache, and Polars' partitioned ones do better.
const MAX_GROUPS: usize = 1 << 18;
/// A text up to this long stands whole in its view, padded with zeros.
const MAX_TEXT_BYTES: u32 = 12;

pub struct Packed {
    slots: Slots,
    /// The keys of the groups, in the order of their slots.
    keys: Vec<pl::Series>,
    states: States,
}

enum Slots {
    Two(HashMap<[u64; 2], u32>),
    Four(HashMap<[u64; 4], u32>),
    Six(HashMap<[u64; 6], u32>),
}

impl Packed {
    /// How many words keys of these types take, if they can be packed. The last marks the null integers.
    pub fn words(keys: &[&DataType]) -> Option<usize> {
        let is_word = |key: &DataType| key.is_integer() || key.is_temporal() || *key == DataType::Boolean;
        let each = keys.iter().map(|key| if **key == DataType::String { Some(2) } else { is_word(key).then_some(1) });
        Some(each.sum::<Option<usize>>()? + usize::from(keys.iter().any(|key| is_word(key))))
            .filter(|words| (1..=6).contains(words))
    }

    pub fn new(words: usize, folds: &[Fold]) -> Self {
        let slots = match words {
            ..=2 => Slots::Two(HashMap::default()),
            3..=4 => Slots::Four(HashMap::default()),
            _ => Slots::Six(HashMap::default()),
        };
        Self { slots, keys: Vec::new(), states: States::new(folds) }
    }

    pub fn is_full(&self) -> bool {
        self.states.slots() > MAX_GROUPS
    }

    /// Whether it took the rows. Each column is one chunk.
    pub fn add(&mut self, keys: &[pl::Series], values: &[pl::Series]) -> Result<bool> {
        let is_long = |texts: &pl::StringChunked| {
            texts.downcast_as_array().views().iter().any(|view| view.length > MAX_TEXT_BYTES)
        };
        if keys.iter().any(|key| key.str().is_ok_and(is_long)) {
            return Ok(false);
        }
        let (slots, first_rows) = match &mut self.slots {
            Slots::Two(known) => find_slots(known, keys)?,
            Slots::Four(known) => find_slots(known, keys)?,
            Slots::Six(known) => find_slots(known, keys)?,
        };
        if self.keys.is_empty() {
            self.keys = keys.iter().map(pl::Series::clear).collect();
        }
        for (known, key) in self.keys.iter_mut().zip(keys).filter(|_| !first_rows.is_empty()) {
            known.append(&key.take_slice(&first_rows)?)?;
        }
        self.states.extend_to(self.states.slots() + first_rows.len());
        self.states.add(&slots, values).map(|()| true)
    }

    /// The keys, then the columns of [`States::columns`].
    pub fn into_columns(self) -> Option<Vec<pl::Column>> {
        let states = self.states.columns(&self.states.occupied());
        (!self.keys.is_empty()).then(|| self.keys.into_iter().map(IntoColumn::into_column).chain(states).collect())
    }
}

/// The slot of each row, and the rows that started a group.
fn find_slots<const WORDS: usize>(
    known: &mut HashMap<[u64; WORDS], u32>,
    keys: &[pl::Series],
) -> Result<(Vec<u32>, Vec<pl::IdxSize>)> {
    let packed = pack::<WORDS>(keys)?;
    let (mut slots, mut first_rows) = (Vec::with_capacity(packed.len()), Vec::new());
    for run in packed.chunk_by(|a, b| a.iter().zip(b).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0) {
        let next = known.len() as u32;
        let slot = *known.entry(run[0]).or_insert_with(|| {
            first_rows.push(slots.len() as pl::IdxSize);
            next
        });
        slots.resize(slots.len() + run.len(), slot);
    }
    Ok((slots, first_rows))
}

fn pack<const WORDS: usize>(keys: &[pl::Series]) -> Result<Vec<[u64; WORDS]>> {
    let (mut packed, mut word) = (vec![[0; WORDS]; keys[0].len()], 0);
    for key in keys {
        let nulls = super::states::null_rows(key);
        if let Ok(texts) = key.str() {
            for (words, view) in packed.iter_mut().zip(texts.downcast_as_array().views().iter()) {
                (words[word], words[word + 1]) = (view.as_u128() as u64, (view.as_u128() >> 64) as u64);
            }
            nulls.for_each(|row| packed[row][word..word + 2].fill(u64::MAX));
            word += 2;
        } else {
            let integers = key.to_physical_repr().cast(&pl::DataType::Int64)?;
            packed
                .iter_mut()
                .zip(integers.i64()?.downcast_as_array().values().iter())
                .for_each(|(words, value)| words[word] = value.cast_unsigned());
            nulls.for_each(|row| (packed[row][word], packed[row][WORDS - 1]) = (0, packed[row][WORDS - 1] | 1 << word));
            word += 1;
        }
    }
    Ok(packed)
}
