//! The `newline` argument of text files.

use std::borrow::Cow;

use crate::lang::{Error, FromValue, Result, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Newline {
    /// `\n`, `\r` and `\r\n` end a line, and are all read as `\n`.
    Translated,
    /// They end a line, and are read as they are.
    Any,
    /// Only this ends a line, and `\n` is written as it.
    Exactly(&'static str),
}

impl FromValue<'_> for Newline {
    fn from_value(value: &Value) -> Result<Self> {
        match value.to::<Option<&str>>()? {
            None => Ok(Newline::Translated),
            Some("") => Ok(Newline::Any),
            Some(text) => {
                let ending = ["\n", "\r", "\r\n"].into_iter().find(|ending| *ending == text);
                ending.map(Newline::Exactly).ok_or_else(|| Error::value_error(format!("illegal newline value: {text}")))
            }
        }
    }
}

impl Newline {
    /// The length of the first line with its ending, if it has one.
    pub fn line_length(self, text: &str) -> Option<usize> {
        match self {
            Newline::Exactly(ending) => text.find(ending).map(|start| start + ending.len()),
            _ => memchr::memchr2(b'\n', b'\r', text.as_bytes())
                .map(|start| start + if text[start..].starts_with("\r\n") { 2 } else { 1 }),
        }
    }

    pub fn on_reading(self, text: &str) -> Cow<'_, str> {
        if self == Newline::Translated && text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        }
    }

    pub fn on_writing(self, text: &str) -> Cow<'_, str> {
        match self {
            Newline::Exactly(ending) if ending != "\n" => text.replace('\n', ending).into(),
            _ => text.into(),
        }
    }
}
