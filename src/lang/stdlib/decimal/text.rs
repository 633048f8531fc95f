//! Writing a decimal: `str`, and `format` with a specification.

use super::arithmetic::affordable;
use super::number::{Decimal, Kind, Rounding};
use crate::lang::text::FormatSpec;
use crate::lang::{Error, Result};

/// The digits with `before` of them before the point, and the exponent that this leaves.
fn place_point(number: &Decimal, before: i64) -> (String, i64) {
    let digits = number.coefficient.to_string();
    let zeros = |count: i64| "0".repeat(count as usize);
    let text = match before - digits.len() as i64 {
        beyond @ 0.. => digits + &zeros(beyond),
        _ if before <= 0 => format!("0.{}{digits}", zeros(-before)),
        _ => format!("{}.{}", &digits[..before as usize], &digits[before as usize..]),
    };
    (text, number.adjusted() + 1 - before)
}

/// The number without its sign, with an exponent only if it is very small or has zeros left out.
fn general(number: &Decimal, mark: char, engineering: bool) -> String {
    let first = number.adjusted();
    let before = match number.kind {
        Kind::Infinite => return "Infinity".into(),
        Kind::NaN => return "NaN".into(),
        Kind::Finite if number.exponent <= 0 && first >= -6 => first + 1,
        Kind::Finite if engineering && number.is_zero() => (first + 2).rem_euclid(3) - 1,
        Kind::Finite if engineering => first.rem_euclid(3) + 1,
        Kind::Finite => 1,
    };
    match place_point(number, before) {
        (text, 0) => text,
        (text, exponent) => format!("{text}{mark}{exponent:+}"),
    }
}

pub(super) fn plain(number: &Decimal, engineering: bool) -> String {
    format!("{}{}", if number.negative { "-" } else { "" }, general(number, 'E', engineering))
}

pub(super) fn formatted(number: &Decimal, spec: &str, rounding: Rounding) -> Result<String> {
    let invalid = || Error::value_error("invalid format string");
    let spec = FormatSpec::parse(spec).map_err(|_| invalid())?;
    let kind = spec.kind.unwrap_or('G');
    let precision = spec.precision.map(|precision| precision as i64);
    let mark = if kind.is_uppercase() { 'E' } else { 'e' };
    affordable(precision.unwrap_or(0))?;
    let mut number = number.clone();
    number.exponent += if kind == '%' { 2 } else { 0 };
    let mut text = match (kind.to_ascii_lowercase(), precision) {
        ('e' | 'f' | 'g' | 'n' | '%', _) if !number.is_finite() => general(&number, mark, false),
        ('g' | 'n', None) => general(&number, mark, false),
        ('g' | 'n', Some(digits)) => general(&number.clone().shortened(digits.max(1), rounding), mark, false),
        ('e', _) => {
            let places = precision.unwrap_or(number.digit_count() - 1);
            let short = number.clone().shortened(places + 1, rounding);
            let before = if number.is_zero() { 1 - places } else { 1 };
            let padded = if number.is_zero() { short } else { short.rescaled(short.adjusted() - places, rounding) };
            let (text, exponent) = place_point(&padded, before);
            format!("{text}{mark}{exponent:+}")
        }
        ('f' | '%', _) => {
            affordable(number.adjusted().max(if precision.is_none() { -number.exponent } else { 0 }))?;
            let fixed = number.rescaled(precision.map_or(number.exponent.min(0), |places| -places), rounding);
            place_point(&fixed, fixed.adjusted() + 1).0
        }
        _ => return Err(invalid()),
    };
    text.extend((kind == '%').then_some('%'));
    Ok(spec.pad_number(number.negative, &text))
}
