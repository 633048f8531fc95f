//! odsh runs PyODPS scripts locally. `docs/architecture.md` is the map of these modules.

pub mod base;

pub mod data;

pub mod plan;
pub mod files;
pub mod warehouse;
pub mod render;
