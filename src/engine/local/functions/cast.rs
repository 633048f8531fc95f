//! Conversions between types. One that loses more than a fraction is an error naming the value.

use std::fmt::Write;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use polars::prelude as pl;
use polars::prelude::{Float64Type, Int64Type, IntoSeries};
use polars_compute::decimal::str_to_dec128;

use super::Blame;
use super::decimal::{self, scale_of};
use crate::data::series::{rescale, series_of, values_of};
use crate::data::{DataType, Datum, Result};
use crate::engine::local::kernel::{Args, elementwise, flagged, unary};

/// A conversion that the user asked for. Only this one holds a narrow integer to its range.
pub(super) fn explicit(value: pl::Expr, from: &DataType, to: &DataType, blame: &Blame) -> pl::Expr {
    let converted = convert(value, from, to, blame);
    let widens = crate::plan::common_type(from, to).as_ref() == Some(to);
    let Some(range) = to.integer_range().filter(|_| *to != DataType::Int64 && !widens) else { return converted };
    let (blame, to) = (blame.clone(), to.clone());
    elementwise(vec![converted], pl::DataType::Int64, move |args| {
        let explain = |value| blame.fail(format_args!("{value} does not fit the type {to}"));
        Ok(unary::<_, Int64Type>(args.series[0].i64()?, |value| (value, !range.contains(&value)), explain)?
            .into_series())
    })
}

pub fn convert(value: pl::Expr, from: &DataType, to: &DataType, blame: &Blame) -> pl::Expr {
    let plain = |dtype: &DataType| dtype.is_integer() || dtype.is_float() || *dtype == DataType::Boolean;
    let cannot_fail = (plain(from) && plain(to) && !(from.is_float() && to.is_integer()))
        || (from.is_integer() && *to == DataType::String)
        || (from.is_temporal() && to.is_temporal())
        || (*from == DataType::String && *to == DataType::Binary)
        || from.is_nested();
    if from.physical() == to.physical() {
        value
    } else if cannot_fail {
        value.strict_cast(to.physical())
    } else {
        let conversion = Conversion { from: from.clone(), to: to.clone(), blame: blame.clone() };
        elementwise(vec![value], to.physical(), move |args| conversion.run(args))
    }
}

struct Conversion {
    from: DataType,
    to: DataType,
    blame: Blame,
}

impl Conversion {
    fn refuse(&self, value: &Datum) -> Result<()> {
        self.blame.fail(format_args!("cannot convert {} to {}", value.quoted(), self.to))
    }

    /// The common conversions run on whole columns, and the rest value by value.
    fn run(&self, args: &Args) -> Result<pl::Series> {
        let (column, from, to) = (&args.series[0], &self.from, &self.to);
        let (from_scale, to_scale) = (scale_of(from), scale_of(to));
        match (from, to) {
            (DataType::Float64, _) if to.is_integer() => {
                let truncate = |value: f64| flagged(truncate(value));
                Ok(unary::<_, Int64Type>(column.f64()?, truncate, |value| self.refuse(&Datum::Float(value)))?
                    .into_series())
            }
            (DataType::Float64, DataType::String) => {
                let floats = args.reader(column.f64()?);
                args.each_text(|row, text| {
                    Ok(floats.get(row).and_then(|value| write!(text, "{}", Datum::Float(value)).ok()))
                })
            }
            (DataType::String, _) if to.is_integer() => self.parse::<Int64Type>(args, parse_integer),
            (DataType::String, DataType::Float64) => self.parse::<Float64Type>(args, |text| text.parse().ok()),
            (DataType::Decimal { .. }, DataType::Decimal { .. }) => {
                let explain = |units| self.refuse(&Datum::decimal(units, from_scale));
                Ok(decimal::series(
                    unary(
                        column.decimal()?.physical(),
                        |units| flagged(rescale(units, from_scale, to_scale)),
                        explain,
                    )?,
                    to_scale,
                ))
            }
            (_, DataType::Decimal { .. }) if from.is_integer() => {
                let one = 10i128.pow(to_scale.into());
                let widen = |value: i64| flagged(decimal::product(value.into(), one));
                Ok(decimal::series(unary(column.i64()?, widen, |value| self.refuse(&Datum::Int(value)))?, to_scale))
            }
            _ => {
                let convert = |value: Datum| match value {
                    Datum::Null => Ok(value),
                    _ => self.one(&value).map_or_else(|| self.refuse(&value).map(|()| Datum::Null), Ok),
                };
                let converted = values_of(column, from)?.into_iter().map(convert).collect::<Result<Vec<_>>>()?;
                series_of(&converted.iter().collect::<Vec<_>>(), to)
            }
        }
    }

    fn parse<T: pl::PolarsNumericType>(
        &self,
        args: &Args,
        parse: impl Fn(&str) -> Option<T::Native>,
    ) -> Result<pl::Series>
    where
        pl::ChunkedArray<T>: IntoSeries,
    {
        let texts = args.texts(0)?;
        args.each::<T, _>(|row| {
            let Some(text) = texts.get(row) else { return Ok(None) };
            parse(text.trim())
                .map_or_else(|| self.refuse(&Datum::Text(text.into())).map(|()| None), |number| Ok(Some(number)))
        })
    }

    fn one(&self, value: &Datum) -> Option<Datum> {
        let text = match value {
            Datum::Float(float) if self.from == DataType::Float32 => {
                Datum::Float((*float as f32).to_string().parse().ok()?).to_string()
            }
            Datum::Datetime(time) if self.from == DataType::Datetime => time.with_nanosecond(0)?.to_string(),
            Datum::Bytes(bytes) => String::from_utf8(bytes.clone()).ok()?,
            Datum::Bool(flag) if self.to.is_numeric() => u8::from(*flag).to_string(),
            other => other.to_string(),
        };
        let trimmed = text.trim();
        Some(match &self.to {
            DataType::String => Datum::Text(text),
            DataType::Binary => Datum::Bytes(text.into_bytes()),
            DataType::Boolean if value != &Datum::Text(text.clone()) => Datum::Bool(trimmed != "0"),
            DataType::Boolean => Datum::Bool(trimmed.to_lowercase().parse().ok()?),
            DataType::Float32 | DataType::Float64 => Datum::Float(trimmed.parse().ok()?),
            DataType::Decimal { scale } => Datum::Decimal {
                units: str_to_dec128(trimmed.as_bytes(), DataType::DECIMAL_DIGITS.into(), (*scale).into(), false)?,
                scale: *scale,
            },
            DataType::Date => Datum::Date(parse_time(trimmed)?.date()),
            DataType::Datetime | DataType::Timestamp => Datum::Datetime(parse_time(trimmed)?),
            _ => Datum::Int(parse_integer(trimmed)?),
        })
    }
}

fn truncate(value: f64) -> Option<i64> {
    (value >= i64::MIN as f64 && value < i64::MAX as f64).then_some(value as i64)
}

/// A fraction is cut off, without going through a float and its 53 bits.
fn parse_integer(text: &str) -> Option<i64> {
    let whole = text
        .split_once('.')
        .filter(|(_, fraction)| fraction.bytes().all(|byte| byte.is_ascii_digit()))
        .map_or(text, |parts| parts.0);
    whole
        .parse()
        .ok()
        .or_else(|| text.parse().ok().filter(|value: &f64| value.abs() < 2f64.powi(53)).and_then(truncate))
}

fn parse_time(text: &str) -> Option<NaiveDateTime> {
    let (date, time) = text.split_once([' ', 'T']).map_or((text, None), |(date, time)| (date, Some(time)));
    Some(date.parse::<NaiveDate>().ok()?.and_time(time.map_or(Some(NaiveTime::MIN), |time| time.parse().ok())?))
}
