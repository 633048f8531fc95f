//! CSV and TSV. The first rows are read here, to learn the layout and the types; the engine then
//! splits the whole file into text cells, in parallel, and [`CellReader`]s convert them.

use std::io::{BufRead, Read};
use std::sync::Arc;

use csv::ByteRecord;
use polars::prelude as pl;
use polars::prelude::{IntoColumn, LazyFileListReader};

use super::cells::CellReader;
use super::inference::{Conventions, Evidence, conclude};
use super::text::{TextFile, text_columns};
use super::{FileSource, Header, Location, ReadOptions, Reader, header};
use crate::base::interrupt;
use crate::data::{Batch, Datum, Error, Field, Result, Schema};

/// Read as a last record of its own, unless a quote that was never closed swallows it.
const END_MARK: &[u8] = b"\0end\0";

/// How the file is cut into records.
#[derive(Debug)]
struct Dialect {
    file: TextFile,
    separator: u8,
    /// The bytes of text that come before the first record.
    start: u64,
}

#[derive(Debug)]
struct CsvFile {
    dialect: Dialect,
    schema: Schema,
    readers: Vec<CellReader>,
    null_values: Vec<String>,
    /// The fields in a record, of which the last may be empty padding rather than columns.
    fields: usize,
    /// Whether the engine can split the file as it stands, rather than a tidied copy.
    is_regular: bool,
    /// Whether a space follows each separator.
    is_spaced: bool,
}

pub fn open(location: Location, options: &ReadOptions, usual_separator: Option<u8>) -> Result<FileSource> {
    let file = TextFile::open(location, options.encoding.as_deref())?;
    let (mut dialect, has_bare_returns) = Dialect::sniff(file, options, usual_separator)?;
    let (header, skipped, header_offset) = dialect.pass_header(options)?;
    let conventions = Conventions::new(options, dialect.separator)?;
    let sample = Sample::read(&dialect, &header, options, &conventions)?;

    let file = &dialect.file;
    let names = header::names(&header, sample.columns.len(), options, &file.location)?;
    let columns = names.iter().zip(&sample.columns).zip(options.declared_types(&names)?);
    let columns: Vec<_> = columns.map(|((name, evidence), declared)| (name, evidence, declared)).collect();
    let (readers, doubts) = conclude(&columns, &conventions, |offset| file.line_at(offset));
    let schema = Schema::new(
        names.iter().zip(&readers).map(|(name, reader)| Field::new(name.as_str(), reader.dtype.clone())).collect(),
    )?;

    let short = sample
        .first_short
        .map(|offset| format!("line {} has too few fields; the rest are read as null", file.line_at(offset)));
    let edges = header::notices(skipped, || file.line_at(header_offset), &header, sample.last_row.as_deref());
    let notices = file.notice().into_iter().chain(edges).chain(short).chain(doubts).collect();
    let is_spaced = header.len() > 1 && header[1..].iter().all(|name| name.starts_with(' '));
    let is_regular = file.is_utf8() && !has_bare_returns && !is_spaced && sample.is_regular;
    let (label, rows) = (file.location.label.clone(), sample.is_whole.then_some(sample.rows as u64));
    let reader: Arc<dyn Reader> = if sample.rows == 0 {
        Arc::new(Batch::empty(schema.clone()))
    } else {
        let (null_values, fields) = (options.null_values.clone(), sample.fields.max(schema.len()));
        Arc::new(CsvFile { dialect, schema: schema.clone(), readers, null_values, fields, is_regular, is_spaced })
    };
    Ok(FileSource { label, schema, rows, notices, reader })
}

impl Dialect {
    /// Also says whether lines end with a carriage return alone.
    fn sniff(file: TextFile, options: &ReadOptions, usual_separator: Option<u8>) -> Result<(Self, bool)> {
        let unreadable = |error| file.location.unreadable(error);
        let (mut reader, mut start, mut head) = (file.reader()?, 0, Vec::new());
        for _ in 0..options.skip_rows.unwrap_or(0) {
            match reader.skip_until(b'\n').map_err(unreadable)? {
                0 => break,
                length => start += length as u64,
            }
        }
        reader.take(1 << 15).read_to_end(&mut head).map_err(unreadable)?;
        let stated = match head[..] {
            [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => Some(separator).inspect(|_| start += 6),
            _ => None,
        };
        let sniffed = || {
            let found = csv_nose::Sniffer::new().sniff_bytes(&head).ok().filter(|found| found.num_fields > 1)?;
            Some(found.dialect.delimiter).filter(|separator| b",;\t|\x01".contains(separator))
        };
        let separator = options.separator.or(stated).or(usual_separator).or_else(sniffed).unwrap_or(b',');
        let has_bare_returns = head.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n');
        Ok((Self { file, separator, start }, has_bare_returns))
    }

    /// Moves the start past the header. Returns that, the number of records above it and its offset.
    fn pass_header(&mut self, options: &ReadOptions) -> Result<(Vec<String>, usize, u64)> {
        let (mut rows, mut spans) = (Vec::new(), Vec::new());
        self.each_record(|record, span| {
            if header::extent(record) > 0 {
                rows.push(record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect::<Vec<_>>());
                spans.push(span);
            }
            Ok(rows.len() < header::ROWS_NEEDED)
        })?;
        if rows.is_empty() {
            return Err(self.file.location.invalid("the file is empty"));
        }
        if options.header == Header::Absent {
            return Ok((Vec::new(), 0, 0));
        }
        let found = header::find(&rows, options);
        self.start = spans[found].end;
        Ok((rows.swap_remove(found), found, spans[found].start))
    }

    /// Visits records, with their offsets, until `visit` returns false. Says whether it saw them all.
    fn each_record(&self, mut visit: impl FnMut(&ByteRecord, std::ops::Range<u64>) -> Result<bool>) -> Result<bool> {
        let unreadable = |error| self.file.location.unreadable(error);
        let mut text = self.file.reader()?;
        std::io::copy(&mut text.by_ref().take(self.start), &mut std::io::sink()).map_err(unreadable)?;
        let text = text.chain(&b"\n"[..]).chain(END_MARK);
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(self.separator).from_reader(text);
        let mut record = ByteRecord::new();
        loop {
            let offset = self.start + reader.position().byte();
            let more = reader.read_byte_record(&mut record).map_err(|error| unreadable(error.into()))?;
            match record.as_slice() {
                _ if interrupt::requested() => return Err(Error::interrupted()),
                bytes if !more || bytes == END_MARK => return Ok(true),
                bytes if bytes.ends_with(END_MARK) => {
                    return Err(self.invalid(offset, "a quote opens here and is never closed"));
                }
                bytes if self.file.check(bytes).is_none() => {
                    return Err(self.file.invalid_text(self.file.line_at(offset)));
                }
                _ if !visit(&record, offset..self.start + reader.position().byte())? => return Ok(false),
                _ => {}
            }
        }
    }

    fn invalid(&self, offset: u64, reason: impl std::fmt::Display) -> Error {
        self.file.invalid_line(self.file.line_at(offset), reason)
    }

    fn too_wide(&self, offset: u64, found: usize, columns: usize) -> Error {
        self.invalid(offset, format!("there are {found} fields, but {columns} columns")).hint(format!(
            "a value that holds {:?} needs quotes; sep= names another separator, and skiprows= passes over a title",
            self.separator as char
        ))
    }
}

/// What the first rows show.
struct Sample {
    columns: Vec<Evidence>,
    rows: usize,
    fields: usize,
    is_whole: bool,
    is_regular: bool,
    first_short: Option<u64>,
    /// The first cell of the file's last row.
    last_row: Option<String>,
}

impl Sample {
    fn read(dialect: &Dialect, header: &[String], options: &ReadOptions, conventions: &Conventions) -> Result<Self> {
        let mut columns = vec![Evidence::new(conventions); header::extent(header)];
        let (mut rows, mut fields, mut is_regular, mut first_short, mut first_cell) = (0, None, true, None, Vec::new());
        let is_whole = dialect.each_record(|record, span| {
            let extent = header::extent(record);
            let expected = *fields.get_or_insert(record.len());
            is_regular &= record.len() <= expected && !has_stray_quote(record, span.end - span.start);
            if extent == 0 {
                is_regular &= record.as_slice().is_empty() && span.end - span.start <= record.len() as u64 + 2;
                return Ok(true);
            }
            if extent > header.len() && options.header == Header::Present {
                return Err(dialect.too_wide(span.start, extent, header.len()));
            }
            let width = if options.header == Header::Present { extent } else { record.len() };
            if width > columns.len() {
                columns.resize(width, Evidence::new(conventions));
            }
            first_short = first_short.or((record.len() < columns.len()).then_some(span.start));
            for (evidence, cell) in columns.iter_mut().zip(cells(record)) {
                if !options.null_values.iter().any(|null| null == cell) {
                    evidence.observe(cell, span.start, conventions);
                }
            }
            record[0].clone_into(&mut first_cell);
            rows += 1;
            Ok(rows < options.sample_rows(columns.len()))
        })?;
        let fields = fields.unwrap_or(0);
        let last_row = String::from_utf8(first_cell).ok().filter(|_| is_whole);
        Ok(Self {
            is_regular: is_regular && fields >= columns.len(),
            columns,
            rows,
            fields,
            is_whole,
            first_short,
            last_row,
        })
    }
}

fn cells(record: &ByteRecord) -> impl Iterator<Item = &str> {
    record.iter().map(|cell| str::from_utf8(cell).unwrap_or_default())
}

/// Whether a quote stands inside an unquoted field, as in `5" pipe`. Proper quoting doubles each
/// quote and adds two more, so it shows in the record's length.
fn has_stray_quote(record: &ByteRecord, written: u64) -> bool {
    let quotes = memchr::memchr_iter(b'"', record.as_slice()).count();
    quotes > 0 && (written as usize) < record.as_slice().len() + record.len() + quotes + 2
}

impl CsvFile {
    fn text_cells(&self) -> Result<pl::LazyFrame> {
        let Dialect { file, separator, start } = &self.dialect;
        let reader = if self.is_regular {
            text_columns(file.original()?, self.fields)
                .with_skip_lines(file.line_at(*start) - 1)
                .with_separator(*separator)
        } else {
            text_columns(file.copy(|copy| self.tidy(copy))?, self.schema.len())
        };
        let nulls = self.null_values.iter().map(|null| null.as_str().into()).collect::<Vec<_>>();
        Ok(reader.with_null_values((!nulls.is_empty()).then_some(pl::NullValues::AllColumns(nulls))).finish()?)
    }

    /// Writes the rows as plain UTF-8 CSV, each with exactly one field for each column.
    fn tidy(&self, copy: &mut dyn std::io::Write) -> Result<()> {
        let mut writer = csv::Writer::from_writer(copy);
        self.each_row(|record, _| {
            let cells = cells(record).map(|cell| if self.is_spaced { cell.trim_start() } else { cell });
            Ok(writer
                .write_record(cells.chain(std::iter::repeat("")).take(self.schema.len()))
                .map_err(std::io::Error::from)?)
        })?;
        Ok(writer.flush()?)
    }

    fn each_row(&self, mut visit: impl FnMut(&ByteRecord, u64) -> Result<()>) -> Result<()> {
        let visited = self.dialect.each_record(|record, span| match header::extent(record) {
            0 => Ok(true),
            extent if extent > self.schema.len() => Err(self.dialect.too_wide(span.start, extent, self.schema.len())),
            _ => visit(record, span.start).map(|()| true),
        });
        visited.map(drop)
    }

    /// The error for a cell that does not fit its column, with the line on which it stands.
    fn misfit(&self, place: usize, cell: &str) -> Error {
        let Field { name, dtype } = &self.schema.fields()[place];
        let reason =
            format!("column '{name}' holds {}, which is not of type {dtype}", Datum::Text(cell.to_owned()).quoted());
        let located = self.each_row(|record, offset| match cells(record).nth(place) {
            Some(found) if found.trim() == cell.trim() => Err(self.dialect.invalid(offset, &reason)),
            _ => Ok(()),
        });
        let error = located.err().unwrap_or_else(|| self.dialect.file.location.invalid(&reason));
        error.hint(if self.readers[place].declared {
            "if that means no value, pass it in na_values=; dates and numbers may need date_format= or decimal="
                .to_owned()
        } else {
            format!("the type came from the first rows; pass scan_all=True, or dtype={{'{name}': 'string'}}")
        })
    }
}

impl Reader for CsvFile {
    fn scan(self: Arc<Self>) -> Result<pl::LazyFrame> {
        let text = |place: usize| pl::col(place.to_string());
        let columns = self.schema.fields().iter().enumerate().map(|(place, field)| {
            let (file, dtype) = (self.clone(), field.dtype.physical());
            let convert = move |cells: pl::Column| {
                Ok(file.readers[place].column(cells.str()?, |cell| file.misfit(place, cell))?.into_column())
            };
            text(place)
                .map(convert, move |_, cells| Ok(pl::Field::new(cells.name.clone(), dtype.clone())))
                .alias(&*field.name)
        });
        let mut cells = self.text_cells()?;
        if self.is_regular {
            let filled = (0..self.schema.len()).map(|place| text(place).is_not_null());
            cells = cells.filter(pl::any_horizontal(filled.collect::<Vec<_>>())?);
        }
        Ok(cells.select(columns.collect::<Vec<_>>()))
    }

    fn find_fault(&self) -> Result<()> {
        self.each_row(|_, _| Ok(()))?;
        let irregular = self.dialect.each_record(|record, span| {
            if self.is_regular && (record.len() > self.fields || has_stray_quote(record, span.end - span.start)) {
                let reason = "this line has a quote or a separator where the first rows have none";
                return Err(self.dialect.invalid(span.start, reason).hint("pass scan_all=True to allow for it"));
            }
            Ok(true)
        });
        irregular.map(drop)
    }
}
