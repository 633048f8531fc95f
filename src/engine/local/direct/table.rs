//! One thread's partial results, in an array that the key indexes.

use polars::prelude as pl;
use polars::prelude::{IntoColumn, NewChunkedArray};

use crate::data::Result;
use crate::engine::local::Name;

/// Rows go through all the folds this many at a time, so that only the first fold waits for memory.
const BLOCK: usize = 256;
const SIGN: u64 = 1 << 63;

/// A state of zero bits is that of no values.
#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Count,
    FloatSum,
    /// In two words, so that it cannot overflow.
    IntegerSum,
    /// The state is the greatest code so far. NaN has the least, so it wins only when there is nothing else.
    Extreme {
        is_float: bool,
        greatest: bool,
    },
}

impl Fold {
    fn words(self) -> usize {
        match self {
            Self::Count => 0,
            Self::IntegerSum => 2,
            _ => 1,
        }
    }

    #[inline(always)]
    fn combine(self, state: &mut [u64], other: [u64; 2]) {
        match self {
            Self::Count => {}
            Self::FloatSum => state[0] = (f64::from_bits(state[0]) + f64::from_bits(other[0])).to_bits(),
            Self::IntegerSum => {
                let (low, carry) = state[0].overflowing_add(other[0]);
                (state[0], state[1]) = (low, state[1].wrapping_add(other[1]).wrapping_add(carry.into()));
            }
            Self::Extreme { .. } => state[0] = state[0].max(other[0]),
        }
    }
}

pub struct Table {
    folds: Vec<Fold>,
    /// The key of slot 1. Slot 0 is that of null.
    first: i128,
    /// For each slot its number of rows, then the folds' states.
    words: Vec<u64>,
    stride: usize,
    /// For each fold, the number of nulls in each slot. Empty until there is one.
    nulls: Vec<Vec<u64>>,
}

impl Table {
    pub fn bytes_per_key(folds: &[Fold]) -> u64 {
        8 * (1 + folds.iter().map(|fold| fold.words() as u64).sum::<u64>())
    }

    pub fn new(folds: Vec<Fold>) -> Self {
        let stride = Self::bytes_per_key(&folds) as usize / 8;
        Self { nulls: vec![Vec::new(); folds.len()], folds, first: 0, words: vec![0; stride], stride }
    }

    fn slots(&self) -> usize {
        self.words.len() / self.stride
    }

    /// Each fold, and where its state starts within a slot.
    fn layout(&self) -> Vec<(Fold, usize)> {
        self.folds
            .iter()
            .scan(1, |offset, fold| Some((*fold, std::mem::replace(offset, *offset + fold.words()))))
            .collect()
    }

    /// Makes room for these keys, which include all that it has had. Growth is by doubling, as for a `Vec`.
    pub fn cover(&mut self, (least, greatest): (i64, i64)) {
        let (least, end, held) = (i128::from(least), i128::from(greatest) + 1, self.slots() as i128 - 1);
        if held > 0 && least >= self.first && end <= self.first + held {
            return;
        }
        let (first, end) = match held {
            0 => (least - (end - least) / 64, end + (end - least) / 64),
            _ => (
                if least < self.first { least - held } else { self.first },
                if end > self.first + held { end + held } else { self.first + held },
            ),
        };
        let (slots, shift) = ((end - first) as usize + 1, if held > 0 { (self.first - first) as usize } else { 0 });
        let moved = |old: &[u64], stride: usize| {
            let mut new = vec![0; slots * stride];
            new[..stride].copy_from_slice(&old[..stride]);
            new[(1 + shift) * stride..][..old.len() - stride].copy_from_slice(&old[stride..]);
            new
        };
        self.words = moved(&self.words, self.stride);
        self.nulls.iter_mut().filter(|nulls| !nulls.is_empty()).for_each(|nulls| *nulls = moved(nulls, 1));
        self.first = first;
    }

    /// Each column is one chunk, and the keys are covered.
    pub fn add(&mut self, keys: &pl::Series, values: &[pl::Series]) -> Result<()> {
        let (keys, before_first) = (keys.i64()?.downcast_as_array(), (self.first - 1) as i64);
        let slot = |key: &i64| key.wrapping_sub(before_first) as u32;
        let slots: Vec<_> = match keys.validity() {
            None => keys.values().iter().map(slot).collect(),
            Some(_) => keys.iter().map(|key| key.map_or(0, slot)).collect(),
        };
        let (layout, stride, slot_count) = (self.layout(), self.stride, self.slots());
        let mut states = Vec::with_capacity(values.len());
        for ((fold, _), (column, nulls)) in layout.iter().zip(values.iter().zip(&mut self.nulls)) {
            let mut encoded = encode(*fold, column)?;
            for row in column.chunks()[0]
                .validity()
                .iter()
                .flat_map(|valid| valid.iter().enumerate())
                .filter(|(_, valid)| !valid)
                .map(|(row, _)| row)
            {
                nulls.resize(slot_count, 0);
                nulls[slots[row] as usize] += 1;
                encoded.get_mut(row).into_iter().for_each(|state| *state = 0);
            }
            states.push(encoded);
        }
        for (block, slots) in slots.chunks(BLOCK).enumerate() {
            slots.iter().for_each(|slot| self.words[*slot as usize * stride] += 1);
            for ((fold, offset), states) in layout.iter().zip(&states).filter(|((fold, _), _)| *fold != Fold::Count) {
                for (slot, state) in slots.iter().zip(&states[block * BLOCK..]) {
                    let sign_extension = (state.cast_signed() >> 63).cast_unsigned();
                    fold.combine(&mut self.words[*slot as usize * stride + offset..], [*state, sign_extension]);
                }
            }
        }
        Ok(())
    }

    /// `range` has the keys of them all.
    pub fn merge(mut tables: Vec<Table>, range: (i64, i64)) -> Option<Table> {
        let mut merged = tables.pop()?;
        merged.cover(range);
        let (layout, stride, slot_count) = (merged.layout(), merged.stride, merged.slots());
        for table in tables {
            for (slot, words) in table.words.chunks_exact(stride).enumerate().filter(|(_, words)| words[0] > 0) {
                let target = if slot == 0 { 0 } else { (table.first - merged.first + slot as i128) as usize };
                merged.words[target * stride] += words[0];
                for (fold, offset) in &layout {
                    let word = |at: usize| words.get(offset + at).copied().unwrap_or(0);
                    fold.combine(&mut merged.words[target * stride + offset..], [word(0), word(1)]);
                }
                for (ours, theirs) in merged.nulls.iter_mut().zip(&table.nulls).filter(|(_, theirs)| !theirs.is_empty())
                {
                    ours.resize(slot_count, 0);
                    ours[target] += theirs[slot];
                }
            }
        }
        Some(merged)
    }

    /// The groups in key order: the key, then for each fold its result and its number of values.
    pub fn into_frame(self, names: Vec<Name>) -> Result<pl::DataFrame> {
        const UNNAMED: Name = Name::EMPTY;
        let slots: Vec<_> = (0..self.slots()).filter(|slot| self.words[slot * self.stride] > 0).collect();
        let keys = slots.iter().map(|slot| (*slot > 0).then(|| (self.first + *slot as i128 - 1) as i64));
        let mut columns = vec![pl::Int64Chunked::from_iter_options(UNNAMED, keys).into_column()];
        for ((fold, offset), nulls) in self.layout().into_iter().zip(&self.nulls) {
            let count = |slot: &usize| (self.words[slot * self.stride] - nulls.get(*slot).unwrap_or(&0)) as i64;
            let counts = pl::Int64Chunked::from_vec(UNNAMED, slots.iter().map(count).collect()).into_column();
            let states = slots.iter().map(|slot| &self.words[slot * self.stride + offset..]);
            let results = match fold {
                Fold::Count => counts.clone(),
                Fold::FloatSum => {
                    pl::Float64Chunked::from_iter_values(UNNAMED, states.map(|state| f64::from_bits(state[0])))
                        .into_column()
                }
                Fold::IntegerSum => pl::Int128Chunked::from_iter_values(
                    UNNAMED,
                    states.map(|state| i128::from(state[1]) << 64 | i128::from(state[0])),
                )
                .into_column(),
                Fold::Extreme { is_float, greatest } => {
                    let codes =
                        states.zip(&slots).map(|(state, slot)| (count(slot) > 0).then_some(state[0] ^ flip(greatest)));
                    if is_float {
                        let float = |code: u64| f64::from_bits(if code & SIGN == 0 { !code } else { code ^ SIGN });
                        pl::Float64Chunked::from_iter_options(UNNAMED, codes.map(|code| code.map(float))).into_column()
                    } else {
                        pl::Int64Chunked::from_iter_options(
                            UNNAMED,
                            codes.map(|code| Some((code? ^ SIGN).cast_signed())),
                        )
                        .into_column()
                    }
                }
            };
            columns.extend([results, counts]);
        }
        Ok(pl::DataFrame::new(
            slots.len(),
            columns.into_iter().zip(names).map(|(column, name)| column.with_name(name)).collect(),
        )?)
    }
}

fn flip(greatest: bool) -> u64 {
    if greatest { 0 } else { u64::MAX }
}

/// The state that each value alone would leave.
fn encode(fold: Fold, column: &pl::Series) -> Result<Vec<u64>> {
    let floats = || column.f64().map(|floats| floats.downcast_as_array().values().iter());
    let integers =
        || column.i64().map(|integers| integers.downcast_as_array().values().iter().map(|value| value.cast_unsigned()));
    Ok(match fold {
        Fold::Count => Vec::new(),
        Fold::FloatSum => floats()?.map(|value| value.to_bits()).collect(),
        Fold::IntegerSum => integers()?.collect(),
        Fold::Extreme { is_float: false, greatest } => integers()?.map(|bits| bits ^ SIGN ^ flip(greatest)).collect(),
        Fold::Extreme { is_float: true, greatest } => {
            let code = |bits: u64| if bits & SIGN == 0 { bits ^ SIGN } else { !bits };
            floats()?.map(|value| if value.is_nan() { 0 } else { code(value.to_bits()) ^ flip(greatest) }).collect()
        }
    })
}
