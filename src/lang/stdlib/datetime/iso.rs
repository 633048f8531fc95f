//! The ISO 8601 forms that `fromisoformat` reads, with or without their dashes and colons.

use chrono::{NaiveDate, TimeDelta, Weekday};

use super::{clock::Clock, date, zone};
use crate::lang::{Error, Result, Value, text};

pub(super) fn source(value: &Value) -> Result<&str> {
    value.as_str().ok_or_else(|| Error::type_error("fromisoformat: argument must be str"))
}

pub(super) fn invalid(source: &str) -> Error {
    Error::value_error(format!("Invalid isoformat string: {}", text::str_repr(source)))
}

fn number(text: &mut &str, digits: usize) -> Option<i64> {
    let (head, rest) =
        text.split_at_checked(digits).filter(|(head, _)| head.bytes().all(|byte| byte.is_ascii_digit()))?;
    *text = rest;
    head.parse().ok()
}

fn eat(text: &mut &str, mark: char) -> bool {
    text.strip_prefix(mark).map(|rest| *text = rest).is_some()
}

/// Takes a date from the front of `text`. `None` is a wrong shape; the error is a value out of range.
pub(super) fn date(text: &mut &str) -> Option<Result<NaiveDate>> {
    let year = number(text, 4)?;
    let dashed = eat(text, '-');
    if eat(text, 'W') {
        let week = number(text, 2)?;
        let has_day = if dashed { eat(text, '-') } else { text.starts_with(|c: char| c.is_ascii_digit()) };
        let day = if has_day { number(text, 1)? } else { 1 };
        return NaiveDate::from_isoywd_opt(
            year as i32,
            week as u32,
            Weekday::try_from(u8::try_from(day - 1).ok()?).ok()?,
        )
        .map(date::in_range);
    }
    let month = number(text, 2)?;
    (eat(text, '-') == dashed).then_some(())?;
    Some(date::from_parts(year, month, number(text, 2)?))
}

/// Hours, minutes, seconds and microseconds, of which the later ones may be left out.
fn parts(mut text: &str) -> Option<[i64; 4]> {
    let mut parts = [number(&mut text, 2)?, 0, 0, 0];
    let colons = text.starts_with(':');
    for part in &mut parts[1..3] {
        if text.is_empty() || text.starts_with(['.', ',']) {
            break;
        }
        (eat(&mut text, ':') == colons).then_some(())?;
        *part = number(&mut text, 2)?;
    }
    if !text.is_empty() {
        let digits = text.strip_prefix(['.', ',']).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
        let kept = &digits[..digits.len().min(6)];
        parts[3] = kept.parse::<i64>().ok()? * 10i64.pow(6 - kept.len() as u32);
    }
    Some(parts)
}

pub(super) fn clock(text: &str) -> Option<Result<Clock>> {
    let (time, suffix) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let offset = match suffix.split_at_checked(1) {
        None => None,
        Some(("Z", rest)) => Some(rest.is_empty().then(TimeDelta::zero)?),
        Some((sign, rest)) => {
            let [hours, minutes, seconds, microseconds] = parts(rest)?;
            let size =
                TimeDelta::seconds((hours * 60 + minutes) * 60 + seconds) + TimeDelta::microseconds(microseconds);
            Some(if sign == "-" { -size } else { size })
        }
    };
    let time = super::clock::from_parts(parts(time)?);
    let zone = offset.map(|offset| zone::fixed(offset, None)).transpose();
    Some(time.and_then(|time| Ok(Clock { time, zone: zone?, fold: false })))
}
