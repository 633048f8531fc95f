//! `str` and `bytes` seen alike: each byte stands as the character with its value.

use crate::lang::{Error, Result, Str, Value};

#[derive(Clone)]
pub(super) struct Text {
    pub chars: Str,
    pub is_bytes: bool,
}

impl Text {
    pub fn of(value: &Value) -> Result<Text> {
        match value.native() {
            Value::Str(text) => Ok(Text { chars: text.clone(), is_bytes: false }),
            Value::Bytes(bytes) => {
                Ok(Text { chars: bytes.iter().copied().map(char::from).collect::<String>().into(), is_bytes: true })
            }
            _ => Err(Error::type_error(format!("expected string or bytes-like object, got '{}'", value.type_name()))),
        }
    }

    /// `chars` as a value of the type that this text came from.
    pub fn like(&self, chars: &str) -> Value {
        if self.is_bytes { Value::bytes(chars.chars().map(|c| c as u8).collect::<Vec<_>>()) } else { chars.into() }
    }

    /// The byte offset of a character position, or of the end.
    pub fn offset(&self, position: usize) -> usize {
        self.chars.offset(position.min(self.chars.char_count()))
    }

    /// How many characters lie between two byte offsets.
    pub fn distance(&self, from: usize, to: usize) -> i64 {
        let between = &self.chars[from.min(to)..from.max(to)];
        let count = if self.chars.is_ascii() { between.len() } else { between.chars().count() } as i64;
        if from <= to { count } else { -count }
    }
}
