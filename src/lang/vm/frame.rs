//! The registers and constants of one running function.

use std::rc::Rc;

use crate::lang::compile::{Op, Reg, Shared, Src};
use crate::lang::value::{NameSite, Unit, Variable};
use crate::lang::{Closure, Value};

/// The compiler numbers every register, constant and jump, and ends all code with a return. `new` checks that
/// there are as many registers as it counted, so instructions are run with no further bounds checks.
pub struct Frame<'a> {
    registers: &'a mut [Value],
    constants: &'a [Value],
    ops: &'a [Op],
    pub unit: &'a Unit,
    pub closure: &'a Closure,
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn new(closure: &'a Closure, registers: &'a mut [Value]) -> Self {
        let unit = &*closure.unit;
        Self { registers: &mut registers[..unit.registers], constants: &unit.constants, ops: &unit.ops, unit, closure }
    }

    /// A frame over the same registers. Handing this to a function that is not inlined lets the original stay
    /// in the processor's registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Frame<'_> {
        Frame { registers: self.registers, ..*self }
    }

    #[inline(always)]
    pub fn op(&self, pc: usize) -> &'a Op {
        // SAFETY: see the type's comment. Debug builds check it.
        unsafe { self.ops.get_unchecked(pc) }
    }

    #[inline(always)]
    pub fn get(&self, src: Src) -> &Value {
        let values = if src.is_constant() { self.constants } else { &*self.registers };
        // SAFETY: as for `op`.
        unsafe { values.get_unchecked(usize::from(src.index())) }
    }

    #[inline(always)]
    pub fn register(&self, reg: Reg) -> &Value {
        // SAFETY: as for `op`.
        unsafe { self.registers.get_unchecked(usize::from(reg)) }
    }

    #[inline(always)]
    pub fn register_mut(&mut self, reg: Reg) -> &mut Value {
        // SAFETY: as for `op`.
        unsafe { self.registers.get_unchecked_mut(usize::from(reg)) }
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
            self.set(src.index(), Value::Unbound);
        }
    }

    #[inline(always)]
    pub fn pair(&mut self, first: Reg) -> &mut [Value; 2] {
        &mut self.run(first, 2).as_chunks_mut().0[0]
    }

    #[inline(always)]
    pub fn set(&mut self, reg: Reg, value: Value) {
        self.register_mut(reg).assign(value);
    }

    #[inline(always)]
    pub fn run(&mut self, base: Reg, count: u16) -> &mut [Value] {
        &mut self.registers[usize::from(base)..][..usize::from(count)]
    }

    #[inline(always)]
    pub fn drain(&mut self, base: Reg, count: u16) -> impl ExactSizeIterator<Item = Value> {
        self.run(base, count).iter_mut().map(Value::take)
    }

    #[inline(always)]
    pub fn name(&self, name: u32) -> &'a NameSite {
        &self.unit.names[name as usize]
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
    values.iter_mut().for_each(|value| value.assign(Value::Unbound));
}
