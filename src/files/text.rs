//! Text files: compression, encodings, and handing their lines to the engine.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use polars::prelude as pl;

use super::Location;
use crate::data::{Error, Result};

const HEAD_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct TextFile {
    pub location: Location,
    encoding: &'static Encoding,
    /// Whether neither the user nor a byte-order mark named the encoding.
    guessed: bool,
    copy: Mutex<Option<File>>,
}

impl TextFile {
    pub fn open(location: Location, encoding: Option<&str>) -> Result<Self> {
        if location.path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(location.invalid("this is a folder, a pipe or a device, not a file"));
        }
        let mut head = Vec::new();
        let read = bytes(&location.path).and_then(|bytes| bytes.take(HEAD_BYTES).read_to_end(&mut head));
        read.map_err(|error| location.unreadable(error))?;
        let stated =
            Encoding::for_bom(&head).map(|(encoding, _)| encoding).or(encoding.map(encoding_named).transpose()?);
        if stated.is_none() && head.iter().take_while(|byte| **byte != b'\n').any(|byte| *byte == 0) {
            return Err(location.invalid("this is not text").hint("check its format, or pass encoding='utf-16le'"));
        }
        let encoding = stated.unwrap_or_else(|| detect(&head));
        Ok(Self { location, encoding, guessed: stated.is_none(), copy: Mutex::new(None) })
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding == UTF_8
    }

    pub fn notice(&self) -> Option<String> {
        let name = self.encoding.name();
        (self.guessed && !self.is_utf8()).then(|| format!("read as {name}; if the text looks wrong, pass encoding="))
    }

    /// The text as UTF-8, without its byte-order mark. [`Self::check`] finds what was not valid.
    pub fn reader(&self) -> Result<impl BufRead + use<>> {
        let bytes = bytes(&self.location.path).map_err(|error| self.location.unreadable(error))?;
        let encoding = Some(self.encoding).filter(|_| !self.is_utf8());
        let decoded =
            DecodeReaderBytesBuilder::new().encoding(encoding).utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(BufReader::with_capacity(1 << 16, decoded))
    }

    /// Bytes from [`Self::reader`] as text, unless the file held something invalid there.
    pub fn check<'a>(&self, bytes: &'a [u8]) -> Option<&'a str> {
        str::from_utf8(bytes).ok().filter(|text| self.is_utf8() || !text.contains(char::REPLACEMENT_CHARACTER))
    }

    pub fn invalid_text(&self, line: usize) -> Error {
        self.invalid_line(line, format!("this is not {} text", self.encoding.name()))
            .hint("name the file's encoding, as in encoding='gbk'")
    }

    pub fn invalid_line(&self, line: usize, reason: impl std::fmt::Display) -> Error {
        Error::value(format!("{}, line {line}: {reason}", self.location.label))
    }

    /// The line, from 1, of the first byte at or after `offset` that does not end a line.
    pub fn line_at(&self, offset: u64) -> usize {
        let bytes = (0..).zip(self.reader().into_iter().flat_map(|reader| reader.bytes().map_while(Result::ok)));
        let before = bytes.take_while(|(at, byte)| *at < offset || matches!(byte, b'\r' | b'\n'));
        let count =
            |(line, last), (_, byte)| (line + usize::from(byte == b'\r' || (byte == b'\n' && last != b'\r')), byte);
        before.fold((1, 0), count).0
    }

    pub fn original(&self) -> Result<pl::ScanSources> {
        Ok(pl::ScanSources::Paths(vec![pl::PlRefPath::try_from_path(&self.location.path)?].into()))
    }

    /// A nameless temporary file that `fill` writes on the first call, for text that the engine
    /// cannot read as it is.
    pub fn copy(&self, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<pl::ScanSources> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        if copy.is_none() {
            let mut file = BufWriter::new(tempfile::tempfile()?);
            fill(&mut file)?;
            *copy = Some(file.into_inner().map_err(io::IntoInnerError::into_error)?);
        }
        Ok(pl::ScanSources::Files(copy.iter().map(File::try_clone).collect::<io::Result<_>>()?))
    }
}

/// A reader of `width` text columns, named by their places.
pub fn text_columns(sources: pl::ScanSources, width: usize) -> pl::LazyCsvReader {
    let schema = (0..width).map(|place| pl::Field::new(place.to_string().into(), pl::DataType::String));
    pl::LazyCsvReader::new_with_sources(sources)
        .with_schema(Some(std::sync::Arc::new(schema.collect())))
        .with_has_header(false)
        .with_raise_if_empty(false)
        .with_glob(false)
}

fn bytes(path: &PathBuf) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(file)?),
        _ => Box::new(file),
    })
}

fn detect(head: &[u8]) -> &'static Encoding {
    // The detector would say the same of valid UTF-8, a hundred times more slowly.
    if str::from_utf8(head).err().and_then(|error| error.error_len()).is_none() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(head, false);
    detector.guess(None, Utf8Detection::Allow)
}

/// Takes Python's spellings as well as the web's.
fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let python = name.to_lowercase().replace('_', "-");
    let label = match python.as_str() {
        "utf-8-sig" => "utf-8",
        "cp936" => "gbk",
        "cp932" => "shift_jis",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "latin-1" => "latin1",
        "utf-16-le" => "utf-16le",
        "utf-16-be" => "utf-16be",
        other => other,
    };
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::value(format!("unknown encoding '{name}'")).hint("the usual ones are utf-8, gbk, utf-16 and latin-1")
    })
}
