//! Reductions over a frame of rows that moves with the current one.

use std::collections::BTreeSet;
use std::ops::Range;

use polars::prelude as pl;
use polars::prelude::{IntoSeries, NewChunkedArray};

use super::indices;
use super::layout::{Entry, Layout, order_codes};
use crate::data::{DataType, Result};
use crate::engine::local::functions::{Blame, convert, narrow_sum};
use crate::plan::{Frame, Reduction};

#[derive(Clone)]
pub struct Moving {
    method: Method,
    frame: Frame,
    result: DataType,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Count,
    Extreme {
        greatest: bool,
    },
    /// Of integers or decimals, in 128 bits.
    ExactSum,
    Sum,
    Mean,
    Std {
        ddof: u8,
    },
    Median,
}

impl Moving {
    pub fn new(reduction: &Reduction, frame: Frame, input: Option<&DataType>, result: &DataType) -> Self {
        let method = match reduction {
            Reduction::Min | Reduction::Max => Method::Extreme { greatest: *reduction == Reduction::Max },
            Reduction::Sum if input.is_some_and(DataType::is_float) => Method::Sum,
            Reduction::Sum => Method::ExactSum,
            Reduction::Mean => Method::Mean,
            Reduction::Std { ddof } => Method::Std { ddof: *ddof },
            Reduction::Quantile(_) => Method::Median,
            _ => Method::Count,
        };
        Self { method, frame, result: result.clone() }
    }

    /// The type to which the values must be converted, if any, and the type that [`Self::run`] gives.
    pub fn types(&self) -> (Option<DataType>, pl::DataType) {
        match self.method {
            Method::Count | Method::Extreme { .. } => (None, self.result.physical()),
            Method::ExactSum => (None, pl::DataType::Int128),
            _ => (Some(DataType::Float64), pl::DataType::Float64),
        }
    }

    /// Converts what [`Self::run`] gave to the result's type.
    pub fn finish(&self, computed: pl::Expr, blame: Blame) -> pl::Expr {
        match self.method {
            Method::Count | Method::Extreme { .. } => computed,
            Method::ExactSum => narrow_sum(computed, &self.result, blame),
            _ => convert(computed, &DataType::Float64, &self.result, &blame),
        }
    }

    pub fn run(&self, values: &[pl::Series], layout: &Layout) -> Result<pl::Series> {
        const UNNAMED: pl::PlSmallStr = pl::PlSmallStr::EMPTY;
        let present = values
            .iter()
            .map(|column| column.is_not_null())
            .reduce(|a, b| a & b)
            .map(|flags| flags.rechunk().into_owned());
        let is_present = |row: usize| present.as_ref().is_none_or(|flags| flags.downcast_as_array().value(row));
        match self.method {
            Method::Count => {
                let counts =
                    self.slide(layout, |row| is_present(row).then_some(1), |a, b| a + b, Option::unwrap_or_default);
                return Ok(pl::Int64Chunked::from_vec(UNNAMED, counts).into_series());
            }
            Method::Extreme { greatest } => {
                let codes = order_codes(values, &[greatest], values[0].len())?;
                let leaf = |row: usize| is_present(row).then(|| (codes[row], row as pl::IdxSize));
                return Ok(values[0].take(&indices(self.slide(layout, leaf, Ord::min, |best| Some(best?.1))))?);
            }
            Method::ExactSum => {
                let wide = values[0].to_physical_repr().cast(&pl::DataType::Int128)?.rechunk();
                let wide = wide.i128()?.downcast_as_array();
                let sums =
                    self.slide(layout, |row| is_present(row).then(|| wide.value(row)), i128::saturating_add, |sum| sum);
                return Ok(pl::Int128Chunked::from_iter_options(UNNAMED, sums.into_iter()).into_series());
            }
            _ => {}
        }
        let floats = values[0].rechunk();
        let floats = floats.f64()?.downcast_as_array();
        let value = |row: usize| is_present(row).then(|| floats.value(row));
        let results = match self.method {
            Method::Std { ddof } => {
                self.slide(layout, |row| value(row).map(Spread::of), Spread::merge, |spread| spread?.deviation(ddof))
            }
            Method::Median => {
                let codes = order_codes(values, &[false], floats.len())?;
                layout.map(|rows, out| {
                    self.medians(rows, |row| is_present(row).then(|| codes[row]), |row| floats.value(row), out)
                })
            }
            method => {
                let finish = |total: Option<(f64, f64)>| {
                    total.map(|(sum, count)| if method == Method::Mean { sum / count } else { sum })
                };
                self.slide(layout, |row| Some((value(row)?, 1.0)), |a, b| (a.0 + b.0, a.1 + b.1), finish)
            }
        };
        Ok(pl::Float64Chunked::from_iter_options(UNNAMED, results.into_iter()).into_series())
    }

    /// The places that the frame covers when it stands at `place`. Neither end ever moves back.
    fn span(&self, place: usize, rows: usize) -> Range<usize> {
        let at = |offset: i64, past: i64| {
            (place as i64).saturating_add(offset).saturating_add(past).clamp(0, rows as i64) as usize
        };
        let start = self.frame.start.map_or(0, |offset| at(offset, 0));
        start..self.frame.end.map_or(rows, |offset| at(offset, 1)).max(start)
    }

    /// Reduces every frame in linear time, whatever its width, and without ever subtracting: the frame is an old
    /// part, whose suffixes are all reduced in advance, and a new part that only grows.
    fn slide<S: Copy, T: Copy + Default + Send + Sync>(
        &self,
        layout: &Layout,
        leaf: impl Fn(usize) -> Option<S> + Sync,
        merge: impl Fn(S, S) -> S + Sync,
        finish: impl Fn(Option<S>) -> T + Sync,
    ) -> Vec<T> {
        let combine = |a: Option<S>, b: Option<S>| a.zip(b).map(|(a, b)| merge(a, b)).or(a).or(b);
        layout.map(|rows, out| {
            let leaves = |places: Range<usize>| rows[places].iter().map(|entry| leaf(entry.row as usize));
            let (mut suffixes, mut newer, mut split, mut end) = (Vec::new(), None, 0, 0);
            for place in 0..rows.len() {
                let span = self.span(place, rows.len());
                newer = leaves(end..span.end).fold(newer, combine);
                end = span.end;
                if span.start > split {
                    suffixes.clear();
                    leaves(span.clone())
                        .rev()
                        .for_each(|value| suffixes.push(combine(value, suffixes.last().copied().flatten())));
                    (newer, split) = (None, end);
                }
                let older = (split - span.start).checked_sub(1).and_then(|length| suffixes[length]);
                out.push(finish(combine(older, newer)));
            }
        })
    }

    /// Keeps the frame's values in a lower and an upper half.
    fn medians(
        &self,
        rows: &[Entry],
        code: impl Fn(usize) -> Option<u64>,
        value: impl Fn(usize) -> f64,
        out: &mut Vec<Option<f64>>,
    ) {
        let keys = |places: Range<usize>| {
            rows[places].iter().filter_map(|entry| Some((code(entry.row as usize)?, entry.row as usize)))
        };
        let (mut lower, mut upper, mut held) = (BTreeSet::new(), BTreeSet::new(), 0..0);
        for place in 0..rows.len() {
            let span = self.span(place, rows.len());
            for key in keys(held.end..span.end) {
                if upper.first().is_some_and(|least| key > *least) { &mut upper } else { &mut lower }.insert(key);
            }
            for key in keys(held.start..span.start) {
                lower.remove(&key);
                upper.remove(&key);
            }
            held = span;
            while lower.len() > upper.len() + 1 {
                upper.extend(lower.pop_last());
            }
            while upper.len() > lower.len() {
                lower.extend(upper.pop_first());
            }
            let other = if lower.len() == upper.len() { upper.first() } else { lower.last() };
            out.push(lower.last().zip(other).map(|(a, b)| f64::midpoint(value(a.1), value(b.1))));
        }
    }
}

/// What a deviation needs, in a form that merges without cancellation (Chan, Golub and LeVeque).
#[derive(Clone, Copy)]
struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    fn of(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: 0.0 }
    }

    fn merge(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let squares = self.squares + other.squares + gap * gap * self.count * other.count / count;
        Self { count, mean: self.mean + gap * other.count / count, squares }
    }

    fn deviation(self, ddof: u8) -> Option<f64> {
        let freedom = self.count - f64::from(ddof);
        (freedom > 0.0).then(|| (self.squares / freedom).sqrt())
    }
}
