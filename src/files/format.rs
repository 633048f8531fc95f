//! Kinds of file, and telling them by name.

use std::path::Path;

use crate::data::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    Tsv,
    Parquet,
    Json,
    Excel,
}

impl Format {
    /// By a name such as `csv`, or an extension such as `xlsx`.
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "csv" | "txt" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "parquet" | "pq" | "parq" => Ok(Self::Parquet),
            "json" | "jsonl" | "ndjson" => Ok(Self::Json),
            "excel" | "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Ok(Self::Excel),
            _ => Err(Error::value(format!("unknown file format '{name}'"))
                .hint("the formats are csv, tsv, parquet, jsonl and xlsx")),
        }
    }

    /// TSV if the name says so, and otherwise CSV.
    pub fn delimited(path: &Path) -> Self {
        Self::of_path(path).ok().filter(|format| *format == Self::Tsv).unwrap_or(Self::Csv)
    }

    /// By the extension, looking past one of compression. A folder or a bare pattern is Parquet.
    pub fn of_path(path: &Path) -> Result<Self> {
        if path.is_dir() || path.ends_with("*") {
            return Ok(Self::Parquet);
        }
        let is_compressed = matches!(extension(path).as_str(), "gz" | "zst");
        let plain = if is_compressed { path.with_extension("") } else { path.to_owned() };
        Self::named(&extension(&plain)).map_err(|_| {
            Error::value(format!("cannot tell the format of {} from its name", path.display()))
                .hint("pass --format csv, tsv, parquet, jsonl or xlsx")
        })
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
