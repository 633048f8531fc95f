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

/// Keeps the order of its rows.
pub fn sink_to_file(rows: pl::LazyFrame, path: &Path, format: pl::FileWriteFormat) -> Result<()> {
    let target = pl::SinkTarget::Path(pl::PlRefPath::try_from_path(path)?);
    let query = rows.sink(pl::SinkDestination::File { target }, format, pl::UnifiedSinkArgs::default())?;
    collect(query).map(drop)
}
