//! One thread's partial results: for each group a slot, in which the states of all the reductions lie together.

use polars::prelude as pl;
use polars::prelude::{IntoColumn, NewChunkedArray};

use crate::data::Result;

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

pub struct States {
    /// Each fold, and where its state starts within a slot.
    layout: Vec<(Fold, usize)>,
    /// For each slot its number of rows, then the folds' states.
    words: Vec<u64>,
    stride: usize,
    /// For each fold, the number of nulls in each slot. Slots past the end have none.
    nulls: Vec<Vec<u64>>,
}

impl States {
    pub fn words_per_slot(folds: &[Fold]) -> usize {
        1 + folds.iter().map(|fold| fold.words()).sum::<usize>()
    }

    pub fn new(folds: &[Fold]) -> Self {
        let layout = folds
            .iter()
            .scan(1, |offset, fold| Some((*fold, std::mem::replace(offset, *offset + fold.words()))))
            .collect();
        Self { layout, words: Vec::new(), stride: Self::words_per_slot(folds), nulls: vec![Vec::new(); folds.len()] }
    }

    pub fn slots(&self) -> usize {
        self.words.len() / self.stride
    }

    pub fn extend_to(&mut self, slots: usize) {
        self.words.resize(slots * self.stride, 0);
    }

    /// Grows to `slots`, moving every slot but the first `shift` places on.
    pub fn spread(&mut self, shift: usize, slots: usize) {
        let moved = |old: &[u64], stride: usize| {
            let mut new = vec![0; slots * stride];
            new[..stride].copy_from_slice(&old[..stride]);
            new[(1 + shift) * stride..][..old.len() - stride].copy_from_slice(&old[stride..]);
            new
        };
        self.words = moved(&self.words, self.stride);
        self.nulls.iter_mut().filter(|nulls| !nulls.is_empty()).for_each(|nulls| *nulls = moved(nulls, 1));
    }

    /// Adds each row to its slot. There is one column, of one chunk, for each fold.
    pub fn add(&mut self, slots: &[u32], values: &[pl::Series]) -> Result<()> {
        let (stride, slot_count) = (self.stride, self.slots());
        let mut states = Vec::with_capacity(values.len());
        for ((fold, _), (column, nulls)) in self.layout.iter().zip(values.iter().zip(&mut self.nulls)) {
            let mut encoded = encode(*fold, column)?;
            for row in null_rows(column) {
                nulls.resize(slot_count, 0);
                nulls[slots[row] as usize] += 1;
                encoded.get_mut(row).into_iter().for_each(|state| *state = 0);
            }
            states.push(encoded);
        }
        for (block, slots) in slots.chunks(BLOCK).enumerate() {
            slots.iter().for_each(|slot| self.words[*slot as usize * stride] += 1);
            for ((fold, offset), states) in
                self.layout.iter().zip(&states).filter(|((fold, _), _)| *fold != Fold::Count)
            {
                for (slot, state) in slots.iter().zip(&states[block * BLOCK..]) {
                    let sign_extension = (state.cast_signed() >> 63).cast_unsigned();
                    fold.combine(&mut self.words[*slot as usize * stride + offset..], [*state, sign_extension]);
                }
            }
        }
        Ok(())
    }

    /// Adds each of `other`'s slots to the one that `target` gives for it.
    pub fn absorb(&mut self, other: &States, target: impl Fn(usize) -> usize) {
        let (stride, slot_count) = (self.stride, self.slots());
        for (slot, words) in other.words.chunks_exact(stride).enumerate().filter(|(_, words)| words[0] > 0) {
            let target = target(slot);
            self.words[target * stride] += words[0];
            for (fold, offset) in &self.layout {
                let word = |at: usize| words.get(offset + at).copied().unwrap_or(0);
                fold.combine(&mut self.words[target * stride + offset..], [word(0), word(1)]);
            }
            for (ours, theirs) in self.nulls.iter_mut().zip(&other.nulls).filter(|(_, theirs)| slot < theirs.len()) {
                ours.resize(slot_count, 0);
                ours[target] += theirs[slot];
            }
        }
    }

    pub fn occupied(&self) -> Vec<usize> {
        (0..self.slots()).filter(|slot| self.words[slot * self.stride] > 0).collect()
    }

    /// For each fold, its result in those slots and its number of values.
    pub fn columns(&self, slots: &[usize]) -> Vec<pl::Column> {
        const UNNAMED: pl::PlSmallStr = pl::PlSmallStr::EMPTY;
        let mut columns = Vec::new();
        for ((fold, offset), nulls) in self.layout.iter().copied().zip(&self.nulls) {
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
                        states.zip(slots).map(|(state, slot)| (count(slot) > 0).then_some(state[0] ^ flip(greatest)));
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
        columns
    }
}

/// Of a column that is one chunk.
pub fn null_rows(column: &pl::Series) -> impl Iterator<Item = usize> + use<> {
    let nulls = column.chunks()[0]
        .validity()
        .filter(|valid| valid.unset_bits() > 0)
        .map(|valid| (!valid).true_idx_iter().collect::<Vec<_>>());
    nulls.into_iter().flatten()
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
