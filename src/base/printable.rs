//! Text made safe for a terminal.

use std::borrow::Cow;

/// Whether a terminal would obey the character instead of showing it, or reorder the text around it.
pub fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with each control character written as its Python escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, is_control)
}

/// As [`printable`], but line breaks and tabs stay.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escape(text, |character| is_control(character) && !matches!(character, '\n' | '\t'))
}

fn escape(text: &str, needs_escape: fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            plain if !needs_escape(plain) => escaped.push(plain),
            '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            ..='\u{ff}' => escaped += &format!("\\x{:02x}", u32::from(character)),
            _ => escaped += &format!("\\u{:04x}", u32::from(character)),
        }
    }
    escaped.into()
}
