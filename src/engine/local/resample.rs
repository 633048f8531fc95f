//! Draws rows with replacement.

use polars::prelude as pl;

use super::functions::hash;
use super::lower::{Order, Relation};
use super::{Run, read};
use crate::data::{Datum, Error, Result};
use crate::plan::{Expr, Plan};

const MAX_ROWS: i64 = 1_000_000_000;

impl Run<'_> {
    pub(super) fn resample(&mut self, input: &Plan, size: &Expr, weight: Option<&Expr>, seed: u64) -> Result<Relation> {
        let size = match self.subquery(&Plan::summary(vec![size.clone().named("size")])?)?.column(0)?[..] {
            [Datum::Int(size @ 0..=MAX_ROWS)] => size as u64,
            [Datum::Null] if self.is_explaining() => 0,
            _ => return Err(Error::value(format!("a sample with replacement may have {MAX_ROWS} rows at most"))),
        };
        let (rows, weight) = self.beside(input, weight.as_slice(), Order::Exact)?;
        let mut rows = rows.with_kept(&weight).settle(Order::Exact);
        let needed: indexmap::IndexSet<_> = rows.columns.iter().collect();
        let frame = rows.frame.select(needed.into_iter().map(read).collect::<Vec<_>>());
        let draw = move |rows: pl::DataFrame| {
            let running = |total: &mut f64, weight: Option<f64>| {
                *total += weight.unwrap_or(0.0);
                Some(*total)
            };
            let ends: Vec<f64> = match weight.first() {
                Some(weight) => rows.column(weight)?.f64()?.iter().scan(0.0, running).collect(),
                None => (1..=rows.height()).map(|end| end as f64).collect(),
            };
            let Some(total) = ends.last().copied().filter(|total| *total > 0.0) else { return Ok(rows.clear()) };
            let pick = |draw| {
                let point = hash::unit_float(hash::mix(seed, draw)) * total;
                ends.partition_point(|end| *end <= point && *end < total) as pl::IdxSize
            };
            rows.take(&pl::IdxCa::from_vec(pl::PlSmallStr::EMPTY, (0..size).map(pick).collect()))
        };
        rows.columns.truncate(input.schema().len());
        Ok(Relation::new(frame.map(draw, pl::OptFlags::empty(), None, Some("resample")), rows.columns, Some(size)))
    }
}
