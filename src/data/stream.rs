//! Running a query on the streaming engine, for those who store and read files.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use polars::prelude as pl;

use super::{Error, Result};

/// Polars panics on some damaged files. As an error, that can still be traced to its file.
pub fn collect(query: pl::LazyFrame) -> Result<pl::DataFrame> {
    let outcome = catch_unwind(AssertUnwindSafe(|| query.collect_with_engine(pl::Engine::Streaming)));
    Ok(outcome.map_err(|_| Error::execution("the query stopped on an internal error in odsh"))??.unwrap_single())
}

/// What a batch takes in memory. Polars counts a text's bytes but not its view, and a slice has a header of its own.
pub fn bytes_held(batch: &pl::DataFrame) -> usize {
    let views = batch.columns().iter().filter(|column| column.dtype().is_string()).count();
    batch.estimated_size() + 16 * views * batch.height() + 256 * batch.width()
}

/// Keeps the order of its rows.
pub fn sink_to_file(rows: pl::LazyFrame, path: &Path, format: pl::FileWriteFormat) -> Result<()> {
    let target = pl::SinkTarget::Path(pl::PlRefPath::try_from_path(path)?);
    let query = rows.sink(pl::SinkDestination::File { target }, format, pl::UnifiedSinkArgs::default())?;
    collect(query).map(drop)
}
