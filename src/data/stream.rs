//! Streaming a query into a file, as both tables and exports do.

use std::path::Path;

use polars::prelude as pl;

use super::Result;

/// Runs the query on the streaming engine, keeping the order of its rows.
pub fn sink_to_file(rows: pl::LazyFrame, path: &Path, format: pl::FileWriteFormat) -> Result<()> {
    let target = pl::SinkTarget::Path(pl::PlRefPath::try_from_path(path)?);
    let query = rows.sink(pl::SinkDestination::File { target }, format, pl::UnifiedSinkArgs::default())?;
    query.collect_with_engine(pl::Engine::Streaming)?;
    Ok(())
}
