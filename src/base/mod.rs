//! The few things that every layer needs: places in source text, suggestions and Ctrl-C.

pub mod interrupt;
mod source;
mod suggest;

pub use source::{Site, Source};
pub use suggest::{closest, did_you_mean};
