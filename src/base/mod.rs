//! The few things that every layer needs: places in source text, suggestions and Ctrl-C.

pub mod interrupt;
pub mod pattern;
mod source;
mod suggest;
pub mod text;
pub mod time_format;

pub use source::{Site, Source};
pub use suggest::{closest, did_you_mean};
