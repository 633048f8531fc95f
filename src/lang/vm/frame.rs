//! The registers and constants of one running function.

use std::marker::PhantomData;
use std::rc::Rc;

use crate::lang::compile::{Op, Reg, Shared, Src};
use crate::lang::value::{NameSite, Unit, Variable};
use crate::lang::{Closure, Value};

/// The compiler numbers every register, constant, name and jump, and ends all code with a return, so instructions
/// are run with no bounds checks. Debug builds make them all the same.
pub struct Frame<'a> {
    registers: *mut Value,
    constants: *const Value,
    pub unit: &'a Unit,
    pub closure: &'a Closure,
    block: PhantomData<&'a mut [Value]>,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// While the frame is in use, the closure lives, and the frame alone uses as many registers as the closure needs.
    #[inline(always)]
    pub unsafe fn new(closure: *const Closure, registers: *mut Value) -> Self {
        // SAFETY: the caller's promise.
        let closure = unsafe { &*closure };
        Self { registers, constants: closure.unit.constants.as_ptr(), unit: &closure.unit, closure, block: PhantomData }
    }

    /// A frame over the same registers. Handing this to a function that is not inlined lets the original stay
    /// in the processor's registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Frame<'_> {
        Frame { ..*self }
    }

    /// The address of a register, which need not be one of this frame's.
    #[inline(always)]
    pub fn address(&self, reg: Reg) -> *mut Value {
        self.registers.wrapping_add(reg.into())
    }

    #[inline(always)]
    pub fn instruction(&self, pc: u32) -> *const Op {
        self.unit.ops.as_ptr().wrapping_add(pc as usize)
    }

    #[inline(always)]
    pub fn get(&self, src: Src) -> &Value {
        debug_assert!(
            usize::from(src.index()) < if src.is_constant() { self.unit.constants.len() } else { self.unit.registers }
        );
        let values = if src.is_constant() { self.constants } else { self.registers };
        // SAFETY: see the type's comment.
        unsafe { &*values.add(src.index().into()) }
    }

    #[inline(always)]
    pub fn register(&self, reg: Reg) -> &Value {
        debug_assert!(usize::from(reg) < self.unit.registers);
        // SAFETY: see the type's comment.
        unsafe { &*self.address(reg) }
    }

    #[inline(always)]
    pub fn run(&mut self, base: Reg, count: u16) -> &mut [Value] {
        debug_assert!(usize::from(base + count) <= self.unit.registers);
        // SAFETY: see the type's comment.
        unsafe { std::slice::from_raw_parts_mut(self.address(base), count.into()) }
    }

    #[inline(always)]
    pub fn name(&self, name: u32) -> &'a NameSite {
        // SAFETY: see the type's comment.
        unsafe { self.unit.names.get_unchecked(name as usize) }
    }

    #[inline(always)]
    pub fn register_mut(&mut self, reg: Reg) -> &mut Value {
        &mut self.run(reg, 1)[0]
    }

    #[inline(always)]
    pub fn pair(&mut self, first: Reg) -> &mut [Value; 2] {
        &mut self.run(first, 2).as_chunks_mut().0[0]
    }

    /// The registers from `first` on.
    #[inline(always)]
    pub fn rest(&mut self, first: Reg) -> &mut [Value] {
        self.run(first, self.unit.registers as u16 - first)
    }

    /// An operand to keep: moved out of a temporary, copied from anything else.
    #[inline(always)]
    pub fn take(&mut self, src: Src) -> Value {
        if src.is_last_use() { self.register_mut(src.index()).take() } else { self.get(src).clone() }
    }

    /// Lets go of an operand that has been copied, if it was in a temporary.
    #[inline(always)]
    pub fn finish_with(&mut self, src: Src) {
        if src.is_last_use() {
            self.register_mut(src.index()).clear();
        }
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, value: Value) {
        self.register_mut(reg).assign(value);
    }

    #[inline(always)]
    pub fn variable(&self, shared: Shared) -> &Rc<Variable> {
        match shared {
            Shared::Captured(index) => &self.closure.captured[usize::from(index)],
            Shared::Own(reg) => match self.register(reg) {
                Value::Variable(variable) => variable,
                _ => unreachable!("a scope makes its shared variables before it uses them"),
            },
        }
    }
}

#[inline(always)]
pub fn clear(values: &mut [Value]) {
    values.iter_mut().for_each(Value::clear);
}
