//! What a running query and the thread that waits for it tell each other.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::data::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub rows: u64,
    /// `None` when the size of some input is not known.
    pub total: Option<u64>,
    pub elapsed: Duration,
}

/// Called on the waiting thread.
pub trait Watcher {
    fn update(&self, progress: Progress);
    fn finish(&self);
}

#[derive(Default)]
pub(super) struct Monitor {
    rows: AtomicU64,
    total: AtomicU64,
    total_unknown: AtomicBool,
    cancelled: AtomicBool,
}

impl Monitor {
    /// Announces a stream of rows that will be counted.
    pub fn expect(&self, rows: Option<u64>) {
        self.total.fetch_add(rows.unwrap_or(0), Relaxed);
        self.total_unknown.fetch_or(rows.is_none(), Relaxed);
    }

    /// Counts rows. Its error is how a cancelled query stops.
    pub fn advance(&self, rows: u64) -> Result<()> {
        self.rows.fetch_add(rows, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::interrupted()) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// The rows counted by all of `monitors`.
    pub fn progress<'a>(monitors: impl Iterator<Item = &'a Self> + Clone, elapsed: Duration) -> Progress {
        let total = |monitor: &Self| (!monitor.total_unknown.load(Relaxed)).then(|| monitor.total.load(Relaxed));
        let rows = monitors.clone().map(|monitor| monitor.rows.load(Relaxed)).sum();
        Progress { rows, total: monitors.map(total).sum::<Option<u64>>().filter(|total| *total > 0), elapsed }
    }
}
