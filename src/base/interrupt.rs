//! Ctrl-C, as a flag that long-running work polls.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Asks the running work to stop. Safe to call from a signal handler.
pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

#[inline]
pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// Clears the request. Called by whoever turns it into a `KeyboardInterrupt`.
pub fn clear() {
    REQUESTED.store(false, Ordering::Relaxed);
}
