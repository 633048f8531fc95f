//! Rows as text for other programs, with nothing cut or rounded.

use crate::base::printable;
use crate::data::{Batch, DataType, Datum, Field, Result};

/// Values become [`Datum`]s this many rows at a time.
const CHUNK_ROWS: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Comma-separated values under a line of names
    Csv,
    /// One JSON object for each row
    Jsonl,
    /// A Markdown table
    Markdown,
}

/// The heading, if the format has one, and then a line for each row.
pub fn lines(rows: &Batch, format: Format) -> impl Iterator<Item = Result<String>> {
    let fields = rows.schema().fields();
    let line = move |values: &[Datum]| match format {
        Format::Csv => values.iter().map(csv_field).collect::<Vec<_>>().join(","),
        Format::Jsonl => json_record(fields, values),
        Format::Markdown => markdown_line(values.iter().map(markdown_cell)),
    };
    let names: Vec<_> = fields.iter().map(|field| Datum::Text(field.name.to_string())).collect();
    let rules = fields.iter().map(|field| if field.dtype.is_numeric() { "--:" } else { "---" }.to_owned());
    let heading = match format {
        Format::Csv => vec![line(&names)],
        Format::Jsonl => Vec::new(),
        Format::Markdown => vec![line(&names), markdown_line(rules)],
    };
    let chunks = (0..rows.len()).step_by(CHUNK_ROWS).map(|offset| rows.slice(offset, CHUNK_ROWS).rows());
    let body = chunks.flat_map(move |chunk| match chunk {
        Ok(chunk) => chunk.iter().map(|values| Ok(line(values))).collect(),
        Err(error) => vec![Err(error)],
    });
    heading.into_iter().map(Ok).chain(body)
}

/// A null is nothing and empty text is `""`, a difference that the csv crate cannot write.
fn csv_field(value: &Datum) -> String {
    if value.is_null() {
        return String::new();
    }
    let text = value.to_string();
    if text.is_empty() || text.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

fn json_record(fields: &[Field], values: &[Datum]) -> String {
    json_object(fields.iter().zip(values).map(|(field, value)| (field.name.to_string(), json(value, &field.dtype))))
}

fn json_object(members: impl Iterator<Item = (String, String)>) -> String {
    let members: Vec<_> = members.map(|(key, value)| format!("{}:{value}", serde_json::Value::from(key))).collect();
    format!("{{{}}}", members.join(","))
}

fn json(value: &Datum, dtype: &DataType) -> String {
    match (value, dtype) {
        (Datum::Null, _) => "null".into(),
        (Datum::Bool(truth), _) => truth.to_string(),
        (Datum::Int(_) | Datum::Decimal { .. }, _) => value.to_string(),
        (Datum::Float(number), _) if number.is_finite() => value.to_string(),
        (Datum::List(items), DataType::List(item)) => {
            format!("[{}]", items.iter().map(|value| json(value, item)).collect::<Vec<_>>().join(","))
        }
        (Datum::Dict(pairs), DataType::Dict(_, item)) => {
            json_object(pairs.iter().map(|(key, value)| (key.to_string(), json(value, item))))
        }
        (Datum::Struct(values), DataType::Struct(fields)) => json_record(fields, values),
        _ => serde_json::Value::from(value.to_string()).to_string(),
    }
}

fn markdown_line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn markdown_cell(value: &Datum) -> String {
    if value.is_null() {
        return "*null*".into();
    }
    let mut cell = String::new();
    for character in printable(&value.to_string()).chars() {
        cell.extend("\\|`*_~[]<&".contains(character).then_some('\\'));
        cell.push(character);
    }
    cell
}
