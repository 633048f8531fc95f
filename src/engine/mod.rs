//! Runs plans, in the background, with progress and cancellation.

mod job;
mod local;
mod monitor;

use std::sync::Arc;

pub use job::{Job, Outcome, Task};
pub use monitor::{Progress, Watcher};

use crate::data::{Result, TableName};
use crate::files::FileSource;
use crate::plan::Plan;
use crate::warehouse::{TableInfo, Warehouse};

#[derive(Debug, Clone)]
pub struct RunOptions {
    /// Whether an overflow or a failed conversion is an error. If not, it gives null.
    pub strict: bool,
    /// How many rows a sort keeps when it is not sliced.
    pub sort_limit: Option<u64>,
    /// Whether someone is looking at the progress, which then counts the rows that a scan filters out too.
    pub watched: bool,
}

#[derive(Clone)]
pub struct Engine {
    warehouse: Warehouse,
}

impl Engine {
    pub fn new(warehouse: Warehouse) -> Self {
        Self { warehouse }
    }

    /// A job that has not started yet.
    pub fn prepare(&self, task: Task, options: RunOptions) -> Job {
        Job::new(self.warehouse.clone(), task, options)
    }
}

pub fn scan_table(table: &TableInfo) -> Result<Plan> {
    let name: TableName = table.name.clone();
    Plan::table(name, table.schema().clone(), table.partition_count(), table.describe())
}

pub fn scan_file(file: FileSource) -> Result<Plan> {
    Plan::file(file.label().to_string(), file.schema().clone(), Arc::new(file))
}
