//! What a backslash means in a pattern, a character set and a replacement template.

use super::Result;
use super::cursor::Cursor;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Pattern,
    Set,
    Template,
}

pub(super) enum Escape {
    /// A code point, which may be a surrogate.
    Code(u32),
    Group(usize),
    /// A character whose meaning depends on the place.
    Other(char),
}

/// Reads the escape whose backslash has just been taken.
pub(super) fn read(cursor: &mut Cursor, place: Place) -> Result<Escape> {
    let start = cursor.offset - 1;
    let Some(first) = cursor.peek() else { return cursor.fail(start, "bad escape (end of pattern)") };
    if first.is_ascii_digit() {
        return numeric(cursor, place, first);
    }
    cursor.take();
    Ok(Escape::Code(match first {
        'a' => 7,
        'b' if place != Place::Pattern => 8,
        't' => 9,
        'n' => 10,
        'v' => 11,
        'f' => 12,
        'r' => 13,
        '\\' => 92,
        'x' if place != Place::Template => hexadecimal(cursor, start, 2)?,
        'u' if place != Place::Template => hexadecimal(cursor, start, 4)?,
        'U' if place != Place::Template => hexadecimal(cursor, start, 8)?,
        other => return Ok(Escape::Other(other)),
    }))
}

pub(super) fn bad<T>(cursor: &Cursor, start: usize) -> Result<T> {
    cursor.fail(start, format!("bad escape {}", cursor.since(start)))
}

fn hexadecimal(cursor: &mut Cursor, start: usize, length: usize) -> Result<u32> {
    let digits = cursor.digits(16, length);
    if digits.len() < length {
        return cursor.fail(start, format!("incomplete escape {}", cursor.since(start)));
    }
    match u32::from_str_radix(digits, 16) {
        Ok(code) if code <= char::MAX as u32 => Ok(code),
        _ => bad(cursor, start),
    }
}

/// Digits are an octal code after a zero, in a set, or when there are three; otherwise they name a group.
fn numeric(cursor: &mut Cursor, place: Place, first: char) -> Result<Escape> {
    let start = cursor.offset - 1;
    let octal = cursor.digits(8, 3);
    if first != '0' && place != Place::Set && octal.len() < 3 {
        cursor.offset = start + 1;
        return Ok(Escape::Group(cursor.digits(10, 2).parse().unwrap_or_default()));
    }
    match u32::from_str_radix(octal, 8) {
        Ok(code @ ..=0o377) => Ok(Escape::Code(code)),
        Ok(_) => cursor.fail(start, format!("octal escape value \\{octal} outside of range 0-0o377")),
        Err(_) => cursor.fail(start, format!("bad escape \\{first}")),
    }
}
