//! A reading position in a pattern or a replacement template.

use super::{PatternError, Result};

pub(super) struct Cursor<'s> {
    source: &'s str,
    pub offset: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(source: &'s str) -> Self {
        Cursor { source, offset: 0 }
    }

    pub fn rest(&self) -> &'s str {
        &self.source[self.offset..]
    }

    pub fn since(&self, start: usize) -> &'s str {
        &self.source[start..self.offset]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.offset += c.len_utf8())
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.offset += if found { prefix.len() } else { 0 };
        found
    }

    /// Up to `most` digits in `radix`.
    pub fn digits(&mut self, radix: u32, most: usize) -> &'s str {
        let start = self.offset;
        self.offset += self.rest().chars().take(most).take_while(|c| c.is_digit(radix)).count();
        self.since(start)
    }

    /// A group's name or number, and the `terminator` after it.
    pub fn name(&mut self, terminator: char) -> Result<&'s str> {
        let rest = self.rest();
        match rest.find(terminator) {
            Some(length) if length > 0 => {
                self.offset += length + 1;
                Ok(&rest[..length])
            }
            None if !rest.is_empty() => self.fail(self.offset, format!("missing {terminator}, unterminated name")),
            _ => self.fail(self.offset, "missing group name"),
        }
    }

    /// Refuses a group name, found at `offset`, that is not an identifier.
    pub fn check_name(&self, name: &str, offset: usize) -> Result<()> {
        if name.starts_with(char::is_numeric) || !name.chars().all(|c| c == '_' || c.is_alphanumeric()) {
            return self.fail(offset, format!("bad character in group name '{name}'"));
        }
        Ok(())
    }

    pub fn fail<T>(&self, offset: usize, message: impl Into<String>) -> Result<T> {
        Err(PatternError { message: message.into(), position: Some(self.source[..offset].chars().count()) })
    }
}
