//! Chooses the types of text columns from their cells. Where two readings are possible, the text stays.

use std::sync::Arc;

use chrono::NaiveTime;

use super::ReadOptions;
use super::cells::{CellReader, Notation, is_code, is_missing, moment, time_type, truth};
use crate::base::time_format::Strptime;
use crate::data::{DataType, Datum, Error, Result};

/// What the user, and the file's separator, say about how cells are written.
#[derive(Debug)]
pub struct Conventions {
    /// The notation that was asked for, or the ones to try.
    notations: Vec<Notation>,
    date_format: Option<Arc<Strptime>>,
    /// Spreadsheets separate by semicolons exactly where the comma is the decimal mark.
    semicolons: bool,
}

impl Conventions {
    pub fn new(options: &ReadOptions, separator: u8) -> Result<Self> {
        let notations = match (options.decimal, options.thousands) {
            (None, None) => vec![Notation::PLAIN, Notation::GROUPED, Notation::EUROPEAN],
            (Some(','), None) | (None, Some('.')) => vec![Notation::EUROPEAN],
            (decimal, thousands) => vec![Notation { decimal: decimal.unwrap_or('.'), thousands }],
        };
        let date_format = options.date_format.as_deref().map(|format| {
            Strptime::new(format).map(Arc::new).map_err(|_| Error::value(format!("'{format}' is not a date format")))
        });
        Ok(Self { notations, date_format: date_format.transpose()?, semicolons: separator == b';' })
    }

    fn reader(&self, dtype: DataType, notation: Notation, declared: bool) -> CellReader {
        CellReader { dtype, notation, date_format: self.date_format.clone(), declared }
    }
}

/// The readings that all of a column's cells allow so far.
#[derive(Debug, Clone)]
pub struct Evidence {
    values: usize,
    /// For each notation still possible, whether every number was whole.
    numbers: Vec<(Notation, bool)>,
    has_digits: bool,
    has_point: bool,
    has_comma: bool,
    truths: bool,
    times: Option<DataType>,
    /// The cell that ended the last reading, with its place and how many values came before it.
    spoiler: Option<(String, u64, usize)>,
    /// Whether the value after a spoiler that came first is a number, as it is below a row of units.
    number_follows: bool,
}

impl Evidence {
    pub fn new(conventions: &Conventions) -> Self {
        let numbers = conventions.notations.iter().map(|notation| (*notation, true)).collect();
        let (has_digits, has_point, has_comma) = Default::default();
        Self {
            values: 0,
            numbers,
            has_digits,
            has_point,
            has_comma,
            truths: true,
            times: Some(DataType::Date),
            spoiler: None,
            number_follows: false,
        }
    }

    pub fn observe(&mut self, cell: &str, place: u64, conventions: &Conventions) {
        if (self.spoiler.is_some() && self.values > 1) || is_missing(cell) {
            return;
        }
        let text = cell.trim();
        if self.spoiler.is_some() {
            (self.number_follows, self.values) = (!is_code(text) && text.parse::<f64>().is_ok(), 2);
            return;
        }
        self.observe_number(text);
        self.truths = self.truths && truth(text).is_some();
        self.times = self.times.take().and_then(|so_far| {
            let formatted = conventions.date_format.as_ref().and_then(|format| format.parse(text).ok());
            let formatted = formatted.map(|parsed| (parsed.moment, parsed.moment.time() != NaiveTime::MIN));
            let (time, has_time) = formatted.or_else(|| moment(text))?;
            let found = time_type(time, has_time);
            Some(if so_far == DataType::Timestamp || found == DataType::Date { so_far } else { found })
        });
        if self.numbers.is_empty() && !self.truths && self.times.is_none() {
            self.spoiler = Some((text.to_owned(), place, self.values));
        }
        self.values += 1;
    }

    fn observe_number(&mut self, text: &str) {
        if self.numbers.is_empty() {
            return;
        }
        let (point, comma) = (text.contains('.'), text.contains(','));
        self.has_point |= point;
        self.has_comma |= comma;
        self.has_digits = self.has_digits || text.contains(|c: char| c.is_ascii_digit());
        let read = |plain: &str| {
            let is_whole = plain.parse::<i64>().is_ok();
            (!is_code(plain) && (is_whole || plain.parse::<f64>().is_ok())).then_some(is_whole)
        };
        let as_written = read(text);
        self.numbers.retain_mut(|(notation, all_whole)| {
            // Most cells read the same in every notation that shares their decimal mark.
            let same = as_written.filter(|_| !point || notation.decimal == '.');
            same.or_else(|| read(&notation.plain(text)?)).map(|is_whole| *all_whole &= is_whole).is_some()
        });
    }

    fn allows(&self, notation: Notation) -> bool {
        self.numbers.iter().any(|(possible, _)| *possible == notation)
    }

    fn shows_decimal_comma(&self) -> bool {
        self.has_comma && self.allows(Notation::EUROPEAN) && !self.allows(Notation::GROUPED)
    }

    /// The notation of a column of numbers, unless it cannot be told.
    fn notation(&self, conventions: &Conventions, decimal_comma: bool) -> Option<Notation> {
        match conventions.notations[..] {
            [asked] => Some(asked),
            _ if decimal_comma && self.allows(Notation::EUROPEAN) => Some(Notation::EUROPEAN),
            _ if self.allows(Notation::PLAIN) => Some(Notation::PLAIN),
            _ if self.has_point && self.has_comma && self.numbers.len() == 1 => Some(self.numbers[0].0),
            _ => None,
        }
    }
}

/// A reader for each column, and notices about the columns that might have been something else.
pub fn conclude(
    columns: &[(&String, &Evidence, Option<DataType>)],
    conventions: &Conventions,
    line_at: impl Fn(u64) -> usize,
) -> (Vec<CellReader>, Vec<String>) {
    const MAX_NOTICES: usize = 5;
    let decimal_comma = conventions.semicolons && columns.iter().any(|(_, evidence, _)| evidence.shows_decimal_comma());
    let mut notices = Vec::new();
    let readers = columns.iter().map(|(name, evidence, declared)| {
        let notation = evidence.notation(conventions, decimal_comma);
        let number = evidence.numbers.iter().find(|(possible, _)| Some(*possible) == notation && evidence.has_digits);
        let inferred = match (number, &evidence.times) {
            _ if evidence.values == 0 => DataType::String,
            (_, Some(time)) => time.clone(),
            (Some((_, true)), _) => DataType::Int64,
            (Some((_, false)), _) => DataType::Float64,
            _ if evidence.truths => DataType::Boolean,
            _ => DataType::String,
        };
        if declared.is_none() && notices.len() < MAX_NOTICES {
            let doubt = doubt(evidence, &inferred, conventions, decimal_comma, &line_at);
            notices.extend(doubt.map(|doubt| format!("column '{name}' {doubt}")));
        }
        conventions.reader(
            declared.clone().unwrap_or(inferred),
            notation.unwrap_or(Notation::PLAIN),
            declared.is_some(),
        )
    });
    (readers.collect(), notices)
}

fn doubt(
    evidence: &Evidence,
    inferred: &DataType,
    conventions: &Conventions,
    decimal_comma: bool,
    line_at: impl Fn(u64) -> usize,
) -> Option<String> {
    if *inferred != DataType::String {
        let either = evidence.has_point && evidence.allows(Notation::PLAIN) && evidence.allows(Notation::EUROPEAN);
        return (either && conventions.semicolons && !decimal_comma)
            .then(|| "is read with a decimal point; if its points mark thousands, pass decimal=','".to_owned());
    }
    let Some((cell, place, values_before)) = &evidence.spoiler else {
        return (evidence.has_comma && !evidence.numbers.is_empty())
            .then(|| "stays text; if it holds numbers, pass thousands=',' or decimal=','".to_owned());
    };
    let advice = if looks_like_a_date(cell) {
        "for dates, give their form, as in date_format='%d/%m/%Y'"
    } else if !is_code(cell) && (*values_before > 0 || evidence.number_follows) {
        "if that means no value, pass it in na_values="
    } else {
        return None;
    };
    Some(format!("stays text, since line {} holds {}; {advice}", line_at(*place), Datum::Text(cell.clone()).quoted()))
}

/// Such as 01/02/2024, 1.2.2024 or 1 Feb 2024.
fn looks_like_a_date(text: &str) -> bool {
    let parts: Vec<_> = text.split(['/', '.', '-', ' ']).take(3).collect();
    let is_number = |part: &str, digits: usize| part.len() <= digits && part.parse::<u16>().is_ok();
    let is_day_or_month = |part: &str| is_number(part, 2) || part.parse::<chrono::Month>().is_ok();
    parts.len() == 3
        && parts[..2].iter().all(|part| is_day_or_month(part))
        && is_number(parts[2], 4)
        && (parts[2].len() == 4 || text.contains('/'))
}
