//! Runs plans, in the background, with progress and cancellation.

mod job;
mod local;
mod monitor;

use std::sync::Arc;

pub use job::{Job, Outcome, Task};
pub use monitor::{Progress, Watcher};

use self::local::{Run, Sharing};
use crate::data::{Result, TableName};
use crate::files::FileSource;
use crate::plan::{Node, Plan, Source};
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

    /// The steps that a run would take, one to a line. No rows are read.
    pub fn explain(&self, plan: &Plan, options: &RunOptions) -> Result<String> {
        Run::new(&self.warehouse, options, Arc::default(), &Sharing::among([plan].into_iter())).explain_plan(plan)
    }

    /// How many rows the plan has, if that is known without reading them.
    pub fn known_rows(&self, plan: &Plan) -> Option<u64> {
        match plan.node() {
            Node::Project { input, .. } => self.known_rows(input),
            Node::Scan(Source::Table { name, .. }) => {
                self.warehouse.snapshot(name, &[]).ok().map(|snapshot| snapshot.rows())
            }
            Node::Scan(Source::File { reader, .. }) => reader.downcast_ref::<FileSource>()?.rows(),
            Node::Scan(Source::Memory(rows)) => Some(rows.len() as u64),
            _ => None,
        }
    }
}

pub fn scan_table(table: &TableInfo) -> Result<Plan> {
    let name: TableName = table.name.clone();
    Plan::table(name, table.schema().clone(), table.partition_count(), table.describe())
}

pub fn scan_file(file: FileSource) -> Result<Plan> {
    Plan::file(file.label().to_string(), file.schema().clone(), Arc::new(file))
}
