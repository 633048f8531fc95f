//! The standard modules.

use crate::lang::{Function, ModuleDef, Result};

pub static MODULES: &[&ModuleDef] = &[];
pub const BUILTINS: &[Function] = &[];

pub fn flush_files() -> Result<()> {
    Ok(())
}
