//! Turns Cranelift's instructions into executable memory.

use std::sync::atomic::AtomicBool;

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use super::runtime::{Bare, Runtime};

pub type Entry = for<'r> unsafe extern "C" fn(&mut Runtime<'r>, *mut Bare<'r>, &AtomicBool) -> bool;

pub struct Machine {
    /// Empty only while it is dropped.
    module: Option<JITModule>,
    /// One for each function, valid while this lives.
    pub entries: Vec<Entry>,
}

impl Machine {
    pub fn new(functions: Vec<Function>) -> Result<Self, Box<ModuleError>> {
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [("opt_level", "speed"), ("enable_verifier", verify), ("unwind_info", "false")];
        let mut module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?);
        let mut ids = Vec::new();
        for mut function in functions {
            let signatures = function.stencil.dfg.signatures.values_mut().chain([&mut function.stencil.signature]);
            signatures.for_each(|signature| signature.call_conv = module.isa().default_call_conv());
            let id = module.declare_anonymous_function(&function.signature)?;
            module.define_function(id, &mut Context::for_function(function))?;
            ids.push(id);
        }
        module.finalize_definitions()?;
        // SAFETY: the emitter gives every function this signature.
        let entry = |id| unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Ok(Self { entries: ids.into_iter().map(entry).collect(), module: Some(module) })
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: no entry is called after this.
            unsafe { module.free_memory() }
        }
    }
}
