//! Turns Cranelift's instructions into executable memory.

use std::sync::atomic::AtomicBool;

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use super::runtime::{Bare, Runtime};

pub type Entry = for<'r> unsafe extern "C" fn(&mut Runtime<'r>, *const Bare<'r>, &AtomicBool) -> bool;

pub struct Machine {
    /// Empty only while it is dropped.
    module: Option<JITModule>,
    /// Valid while this lives.
    pub entry: Entry,
}

impl Machine {
    pub fn new(function: Function) -> Result<Self, Box<ModuleError>> {
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [("opt_level", "speed"), ("enable_verifier", verify), ("unwind_info", "false")];
        let mut module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?);
        let id = module.declare_anonymous_function(&function.signature)?;
        module.define_function(id, &mut Context::for_function(function))?;
        module.finalize_definitions()?;
        // SAFETY: the emitter gives every function this signature.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Ok(Self { module: Some(module), entry })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: the only pointer into the memory is `entry`.
            unsafe { module.free_memory() }
        }
    }
}
