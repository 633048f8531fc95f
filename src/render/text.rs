//! Text made safe for a terminal, and quantities in words.

use std::borrow::Cow;
use std::time::Duration;

use console::{Alignment, measure_text_width, pad_str};

use super::{Canvas, Role};

/// Whether a terminal would obey the character instead of showing it, or reorder the text around it.
pub(super) fn is_control(character: char) -> bool {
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

/// `1 row`, `12,000 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Three significant digits, in the unit that suits.
pub fn duration(time: Duration) -> String {
    let seconds = time.as_secs_f64();
    let (value, unit) = [(seconds, "s"), (seconds * 1e3, "ms"), (seconds * 1e6, "µs")]
        .into_iter()
        .find(|(value, _)| *value >= 1.0)
        .unwrap_or((seconds * 1e9, "ns"));
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

/// Terms down the left, each with its meaning beside it.
pub fn glossary<S: AsRef<str>>(entries: impl IntoIterator<Item = (S, S)>, canvas: Canvas) -> String {
    let entries: Vec<_> = entries.into_iter().collect();
    let width = entries.iter().map(|(term, _)| measure_text_width(&printable(term.as_ref()))).max().unwrap_or(0);
    let lines = entries.iter().map(|(term, meaning)| {
        let term = canvas.paint(Role::Heading, &printable(term.as_ref()));
        format!("{}  {}", pad_str(&term, width, Alignment::Left, None), printable(meaning.as_ref()))
    });
    lines.collect::<Vec<_>>().join("\n")
}
