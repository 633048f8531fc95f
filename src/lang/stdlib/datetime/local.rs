//! The machine's time zone, and timestamps.

use std::ffi::CStr;

use chrono::{Datelike, FixedOffset, Local, MappedLocalTime, NaiveDate, NaiveDateTime, TimeDelta, TimeZone};

use crate::lang::{Error, Result, Value, Vm};

pub const EPOCH: NaiveDateTime = chrono::DateTime::UNIX_EPOCH.naive_utc();
/// Leaves room for an offset inside chrono's range.
pub const MAX_YEAR: i32 = 260_000;

fn span(offset: FixedOffset) -> TimeDelta {
    TimeDelta::seconds(offset.local_minus_utc().into())
}

pub fn offset_at(utc: NaiveDateTime) -> TimeDelta {
    span(Local.offset_from_utc_datetime(&utc))
}

/// The offset of a local time. One that a change of clocks skips or repeats takes the earlier offset, unless `fold`.
pub fn offset_of(local: NaiveDateTime, fold: bool) -> TimeDelta {
    match Local.offset_from_local_datetime(&local) {
        MappedLocalTime::Single(offset) => span(offset),
        _ => {
            let nearby = offset_at(local + TimeDelta::days(if fold { 1 } else { -1 }));
            // chrono counts the instant at which a repeated hour ends as repeated too.
            let actual = offset_at(local - nearby);
            if offset_at(local - actual) == actual { actual } else { nearby }
        }
    }
}

/// The offset in a year's winter and in its summer.
pub fn seasons(year: i32) -> [(TimeDelta, NaiveDateTime); 2] {
    let starts = [1, 7].map(|month| NaiveDateTime::from(NaiveDate::from_ymd_opt(year, month, 1).unwrap_or_default()));
    let mut seasons = starts.map(|utc| (offset_at(utc), utc));
    seasons.sort();
    seasons
}

pub fn is_summer_time(utc: NaiveDateTime) -> bool {
    offset_at(utc) > seasons(utc.year())[0].0
}

/// The zone's abbreviation, which chrono does not give.
pub fn name_at(utc: NaiveDateTime) -> String {
    let seconds = utc.and_utc().timestamp();
    // SAFETY: all zeros is a valid `tm`, and `localtime_r` leaves `tm_zone` null or at a string that is never freed.
    unsafe {
        let mut parts: libc::tm = std::mem::zeroed();
        libc::localtime_r(&seconds, &mut parts);
        parts.tm_zone.as_ref().map_or_else(String::new, |name| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}

/// A timestamp argument.
pub fn seconds(vm: &mut Vm, timestamp: &Value) -> Result<f64> {
    timestamp.as_float().map_or_else(|| vm.to_index(timestamp).map(|whole| whole as f64), Ok)
}

/// The time in UTC, to the nearest microsecond.
pub fn from_timestamp(seconds: f64) -> Result<NaiveDateTime> {
    if seconds.is_nan() {
        return Err(Error::value_error("Invalid value NaN (not a number)"));
    }
    let fraction = TimeDelta::microseconds((seconds.fract() * 1e6).round_ties_even() as i64);
    let whole = chrono::DateTime::from_timestamp(seconds as i64, 0).filter(|utc| utc.year().abs() < MAX_YEAR);
    match whole {
        Some(whole) => Ok(whole.naive_utc() + fraction),
        None if seconds.abs() < 1e16 => {
            Err(Error::value_error(format!("year {} is out of range", (1970.0 + seconds / 31_556_952.0).floor())))
        }
        None => Err(Error::overflow_error("timestamp out of range for platform time_t")),
    }
}

pub fn now() -> NaiveDateTime {
    chrono::SubsecRound::trunc_subsecs(chrono::Utc::now().naive_utc(), 6)
}
