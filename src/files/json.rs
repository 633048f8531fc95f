//! JSON Lines, read lazily, and files that hold one array of objects, read at once.

use std::io::Read;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use polars::prelude as pl;

use regex::{Captures, Regex};

use super::cells::is_code;
use super::chunks::{self, Records, each_chunk};
use super::json_value::Json;
use super::text::TextFile;
use super::{FileSource, Location, MAX_COLUMNS, ReadOptions, Reader};

use crate::data::{Batch, DataType, Datum, Field, Result, Schema};

/// Inner objects with more keys than this, or deeper ones, are kept as JSON text.
const MAX_FIELDS: usize = 200;
const MAX_DEPTH: usize = 16;

/// What the values in one place have in common.
#[derive(Debug, Default)]
enum Shape {
    #[default]
    Unknown,
    Plain(DataType),
    Array(Box<Shape>),
    Object(Shapes),
}

type Shapes = IndexMap<String, Shape, foldhash::fast::RandomState>;

impl Shape {
    fn observe(&mut self, value: &Json) {
        if let Self::Unknown = self {
            *self = match value {
                Json::Null => return,
                Json::Bool(_) => Self::Plain(DataType::Boolean),
                Json::Number(_) => Self::Plain(DataType::Int64),
                Json::Text(_) => Self::Plain(DataType::String),
                Json::Array(_) => Self::Array(Box::default()),
                Json::Object(_) => Self::Object(Shapes::default()),
            };
        }
        match (&mut *self, value) {
            (_, Json::Null) | (Self::Plain(DataType::Boolean), Json::Bool(_)) => {}

            (Self::Plain(dtype @ (DataType::Int64 | DataType::Float64)), Json::Number(digits)) if !is_code(digits) => {
                if digits.parse::<i64>().is_err() {
                    *dtype = DataType::Float64;
                }
            }
            (Self::Array(shape), Json::Array(items)) => items.iter().for_each(|item| shape.observe(item)),
            (Self::Object(shapes), Json::Object(pairs)) if shapes.len() <= MAX_FIELDS => observe_pairs(shapes, pairs),
            _ => *self = Self::Plain(DataType::String),
        }
    }

    fn dtype(&self, depth: usize) -> DataType {
        match self {
            Self::Plain(dtype) => dtype.clone(),
            Self::Array(item) if depth < MAX_DEPTH => DataType::list(item.dtype(depth + 1)),
            Self::Object(shapes) if depth < MAX_DEPTH && (1..=MAX_FIELDS).contains(&shapes.len()) => DataType::Struct(
                shapes.iter().map(|(key, shape)| Field::new(key.as_str(), shape.dtype(depth + 1))).collect(),
            ),
            _ => DataType::String,
        }
    }
}

fn observe_pairs(shapes: &mut Shapes, pairs: &[(std::borrow::Cow<str>, Json)]) {
    for (key, value) in pairs {
        match shapes.get_mut(&**key) {
            Some(shape) => shape.observe(value),
            None => shapes.entry(key.to_string()).or_default().observe(value),
        }
    }
}

/// Adds one row to the columns seen so far.
fn observe_row(columns: &mut Shapes, row: &Json) -> Result<(), String> {
    let Json::Object(pairs) = row else { return Err(NOT_AN_OBJECT.to_owned()) };
    observe_pairs(columns, pairs);
    if columns.len() > MAX_COLUMNS { Err(format!("there are more than {MAX_COLUMNS} different keys")) } else { Ok(()) }
}

const NOT_AN_OBJECT: &str = "a row must be a JSON object, such as {\"id\": 1}";

#[derive(Debug)]
struct JsonLines {
    file: Arc<TextFile>,
    schema: Schema,
}

pub fn open(location: Location, options: &ReadOptions) -> Result<FileSource> {
    let file = TextFile::new(location, options.encoding.as_deref())?;
    let first = file.open()?.text.bytes().map_while(Result::ok).find(|byte| !byte.is_ascii_whitespace());
    if first == Some(b'[') {
        return read_array(file, options);
    }
    let (mut columns, mut rows) = (Shapes::default(), 0);
    let is_whole = each_chunk(&file, |text, offset| {
        rows += each_row(&file, text, offset, |row| observe_row(&mut columns, row))?;
        Ok(rows < options.sample_rows(columns.len()))
    })?;
    let schema = schema(&columns, options, &file.location)?;
    let (label, notices) = (file.location.label.clone(), file.notice().into_iter().collect());
    let reader = Arc::new(JsonLines { file: Arc::new(file), schema: schema.clone() });
    Ok(FileSource { label, schema, rows: is_whole.then_some(rows as u64), notices, reader })
}

fn read_array(file: TextFile, options: &ReadOptions) -> Result<FileSource> {
    let location = &file.location;
    let mut bytes = Vec::new();
    file.open()?.text.read_to_end(&mut bytes).map_err(|error| location.unreadable(error))?;
    let array =
        Json::parse(file.check(&bytes, 0)?).map_err(|(line, reason)| file.invalid_line(line, syntax(&reason)))?;
    let rows = if let Json::Array(rows) = array { rows } else { Vec::new() };
    let in_row = |place: usize, reason| location.invalid(format!("item {}: {reason}", place + 1));
    let mut columns = Shapes::default();
    rows.iter()
        .enumerate()
        .try_for_each(|(place, row)| observe_row(&mut columns, row).map_err(|why| in_row(place, why)))?;
    let schema = schema(&columns, options, location)?;
    let mut values = vec![Vec::new(); schema.len()];
    rows.iter()
        .enumerate()
        .try_for_each(|(place, row)| push_row(&mut values, &schema, row).map_err(|why| in_row(place, why)))?;
    Ok(FileSource::in_memory(
        location.clone(),
        Batch::from_columns(schema, &values)?,
        file.notice().into_iter().collect(),
    ))
}

fn schema(columns: &Shapes, options: &ReadOptions, location: &Location) -> Result<Schema> {
    if columns.is_empty() {
        return Err(location.invalid("the file is empty"));
    }
    let declared = options.declared_types(&columns.keys().cloned().collect::<Vec<_>>())?;
    let field = |((name, shape), declared): ((&String, &Shape), Option<DataType>)| {
        Field::new(name.as_str(), declared.unwrap_or_else(|| shape.dtype(0)))
    };
    Schema::new(columns.iter().zip(declared).map(field).collect())
}

/// Python writes a bare NaN for a missing number, which JSON does not allow. It is read as null.
fn parse(line: &str, take: impl FnOnce(&Json) -> Result<(), String>) -> Result<(), String> {
    static TEXT_OR_NAN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*"|NaN"#).expect("a valid pattern"));
    let null_for_nan = |found: &Captures| if &found[0] == "NaN" { "null" } else { &found[0] }.to_owned();
    let line = if line.contains("NaN") { TEXT_OR_NAN.replace_all(line, null_for_nan) } else { line.into() };
    take(&Json::parse(&line).map_err(|(_, reason)| syntax(&reason))?)
}

fn syntax(reason: &str) -> String {
    format!("expected one JSON object a line, or one array of them ({reason})")
}

fn push_row(columns: &mut [Vec<Datum>], schema: &Schema, row: &Json) -> Result<(), String> {
    const ADVICE: &str = "scan_all=True takes the types from every row, and dtype= names them";
    let Json::Object(pairs) = row else { return Err(NOT_AN_OBJECT.to_owned()) };
    columns.iter_mut().for_each(|column| column.push(Datum::Null));
    for (key, value) in pairs {
        let place = schema.position(key).ok_or_else(|| format!("the first rows have no key '{key}'; {ADVICE}"))?;
        let dtype = &schema.fields()[place].dtype;
        let datum = value
            .datum(dtype)
            .ok_or_else(|| format!("'{key}' holds {value}, which is not of type {dtype}; {ADVICE}"))?;
        columns[place].pop();
        columns[place].push(datum);
    }
    Ok(())
}

impl Records for TextFile {
    fn file(&self) -> &TextFile {
        self
    }

    fn start(&self) -> u64 {
        0
    }

    fn whole_length(&self, text: &[u8]) -> usize {
        memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
    }
}

/// Parses each line of a chunk that is not blank, and returns how many there were.
fn each_row(
    file: &TextFile,
    text: &str,
    offset: u64,
    mut take: impl FnMut(&Json) -> Result<(), String>,
) -> Result<usize> {
    let (mut start, mut rows) = (0, 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]) {
        let line = &text[start..end];
        if !line.trim_ascii().is_empty() {
            parse(line, &mut take).map_err(|reason| file.invalid_at(offset + start as u64, reason))?;
            rows += 1;
        }
        start = end + 1;
    }
    Ok(rows)
}

impl Reader for JsonLines {
    fn scan(self: Arc<Self>) -> Result<pl::LazyFrame> {
        chunks::scan(self.file.clone(), &self.schema.clone(), move |text, offset| {
            let mut columns = vec![Vec::new(); self.schema.len()];
            each_row(&self.file, text, offset, |row| push_row(&mut columns, &self.schema, row))?;
            Ok(Batch::from_columns(self.schema.clone(), &columns)?.frame().clone())
        })
    }
}
