//! Rescales numeric columns by their own statistics, over the whole frame or within groups.

use crate::data::{DataType, Error, Result};
use crate::plan::Arithmetic::{Add, Divide, Multiply, Subtract};
use crate::plan::{Comparison, Expr, Grouping, Named, Plan, Reduction};

pub enum Scaling {
    /// The least value goes to `low` and the greatest to `high`.
    MinMax { low: f64, high: f64 },
    /// By the mean and the population's deviation.
    Standard { centre: bool, spread: bool },
}

/// With a `suffix` the scaled columns are added under longer names; without, they replace the originals.
pub fn scale(groups: &Grouping, columns: &[Named], scaling: &Scaling, suffix: Option<&str>) -> Result<Plan> {
    let scaled = columns.iter().map(|Named { name, expr }| {
        if !expr.dtype().is_numeric() {
            return Err(Error::wrong_type(format!("cannot scale column '{name}', which is {}", expr.dtype())));
        }
        Ok(scaling
            .apply(groups, &expr.cast(&DataType::Float64)?)?
            .named(format!("{name}{}", suffix.unwrap_or_default())))
    });
    let (frame, scaled) = (groups.input(), scaled.collect::<Result<Vec<_>>>()?);
    if suffix.is_some() { frame.project([frame.columns(), scaled].concat()) } else { frame.assign(scaled) }
}

impl Scaling {
    fn apply(&self, groups: &Grouping, value: &Expr) -> Result<Expr> {
        let statistic = |reduction| groups.reduce_one(reduction, value);
        match *self {
            Self::MinMax { low, high } => {
                let least = statistic(Reduction::Min)?;
                let share =
                    divide(&value.apply(Subtract, [&least])?, &statistic(Reduction::Max)?.apply(Subtract, [&least])?)?;
                share.apply(Multiply, [&Expr::float(high - low)])?.apply(Add, [&Expr::float(low)])
            }
            Self::Standard { centre, spread } => {
                let centred =
                    if centre { value.apply(Subtract, [&statistic(Reduction::Mean)?])? } else { value.clone() };
                if spread { divide(&centred, &statistic(Reduction::Std { ddof: 0 })?) } else { Ok(centred) }
            }
        }
    }
}

/// A column of equal values has no spread, and is left undivided.
fn divide(value: &Expr, spread: &Expr) -> Result<Expr> {
    let flat = spread.apply(Comparison::Equal, [&Expr::float(0.0)])?;
    value.apply(Divide, [&Expr::case(vec![(flat, Expr::float(1.0))], Some(spread.clone()))?])
}
