//! The dispatch loop, with the common cases of the common instructions. The rest are in `instructions`.

use super::Vm;
use super::frame::{Frame, clear};
use crate::lang::compile::{Op, Reg, Src};
use crate::lang::value::{cycles, release};
use crate::lang::{BinaryOp, Closure, CompareOp, Error, Result, Value, check_interrupt, number};

/// Where a function starts or resumes, and afterwards where it stopped.
#[derive(Default)]
pub(super) struct Position {
    pub pc: usize,
    /// An exception to raise at the instruction before `pc`.
    pub thrown: Option<Error>,
    /// How many of the exceptions being handled belong to its callers.
    pub handled_by_callers: usize,
}

impl Vm {
    /// Runs a function until it returns, yields or raises.
    #[inline(always)]
    pub(super) fn execute(
        &mut self,
        closure: &Closure,
        registers: &mut [Value],
        position: &mut Position,
    ) -> Result<Value> {
        self.nested(|vm| {
            vm.calls.push((closure.unit.clone(), vm.pc));
            let mut result = match position.thrown.take() {
                None => vm.interpret(closure, registers, position.pc),
                Some(error) => {
                    vm.pc = position.pc - 1;
                    Err(error)
                }
            };
            if let Err(error) = result {
                result = vm.unwind(closure, registers, position.handled_by_callers, error);
            }
            position.pc = vm.pc + 1;
            vm.pc = vm.calls.pop().map_or(0, |(_, caller)| caller);
            result
        })
    }

    #[inline(always)]
    fn poll(&mut self) -> Result<()> {
        if release::chores_due() {
            self.do_chores();
        }
        check_interrupt()
    }

    #[inline(never)]
    pub(super) fn interpret(&mut self, closure: &Closure, registers: &mut [Value], mut pc: usize) -> Result<Value> {
        let mut frame = Frame::new(closure, registers);
        loop {
            self.pc = pc;
            let op = frame.op(pc);
            pc += 1;
            let mut jump_if = |taken: bool, target: u32| {
                if taken {
                    pc = target as usize;
                }
            };
            match *op {
                Op::Move { dst, src } => {
                    let value = frame.take(src);
                    frame.set(dst, value);
                }
                Op::LoadConstant { dst, index } => frame.set(dst, frame.unit.constants[index as usize].clone()),
                Op::Clear { base, count } => clear(frame.run(base, count)),
                Op::CheckBound { reg } if frame.register(reg).is_bound() => {}
                Op::LoadGlobal { dst, name } => frame.set(dst, self.load_global(frame.unit, frame.name(name))?),
                Op::StoreGlobal { src, name } => {
                    let site = frame.name(name);
                    frame.unit.globals.set_named(&site.name, &site.own, frame.take(src));
                }
                Op::LoadShared { dst, shared } => {
                    let value = frame.variable(shared).value.borrow().clone();
                    if !value.is_bound() {
                        return Err(frame.reborrow().unbound(shared));
                    }
                    frame.set(dst, value);
                }
                Op::StoreShared { src, shared } => {
                    let (value, variable) = (frame.take(src), frame.variable(shared));
                    if value.is_container() {
                        cycles::suspect(&Value::Variable(variable.clone()));
                    }
                    variable.value.borrow_mut().assign(value);
                }

                Op::Add { dst, a, b, in_place } => self.arithmetic(&mut frame, BinaryOp::Add, dst, a, b, in_place)?,
                Op::Sub { dst, a, b, in_place } => self.arithmetic(&mut frame, BinaryOp::Sub, dst, a, b, in_place)?,
                Op::Mul { dst, a, b, in_place } => self.arithmetic(&mut frame, BinaryOp::Mul, dst, a, b, in_place)?,
                Op::Binary { op, dst, a, b, in_place } => self.arithmetic(&mut frame, op, dst, a, b, in_place)?,
                Op::Not { dst, src } => frame.set(dst, Value::Bool(!self.truth(frame.get(src))?)),
                Op::Compare { op, dst, a, b } => match quick_compare(op, frame.get(a), frame.get(b)) {
                    Some(holds) => frame.set(dst, Value::Bool(holds)),
                    None => frame.set(dst, self.compare(op, frame.get(a), frame.get(b))?),
                },
                Op::Is { dst, a, b, negated } => frame.set(dst, Value::Bool(frame.get(a).is(frame.get(b)) != negated)),
                Op::In { dst, item, container, negated } => {
                    frame.set(dst, Value::Bool(self.contains(frame.get(container), frame.get(item))? != negated));
                }

                Op::Jump { target } => jump_if(true, target),
                Op::Loop { target } => {
                    self.poll()?;
                    jump_if(true, target);
                }
                Op::JumpIf { src, when, target } => jump_if(self.truth(frame.get(src))? == when, target),
                Op::JumpIfCompare { op, a, b, when, target } => {
                    jump_if(self.test(op, frame.get(a), frame.get(b))? == when, target);
                }
                Op::JumpIfIs { a, b, when, target } => jump_if(frame.get(a).is(frame.get(b)) == when, target),
                Op::JumpIfUnbound { reg, target } => jump_if(!frame.register(reg).is_bound(), target),
                Op::JumpIfNotCaught { exception, class, target } => {
                    jump_if(!super::exceptions::catches(frame.get(class), frame.register(exception))?, target);
                }
                Op::Next { state, dst, target } => {
                    self.poll()?;
                    jump_if(self.advance(&mut frame, state, |frame, item| frame.set(dst, item))?, target);
                }
                Op::NextPair { state, first, second, target } => {
                    self.poll()?;
                    jump_if(self.advance_pair(frame.reborrow(), state, first, second)?, target);
                }

                Op::GetAttr { dst, object, name } => {
                    frame.set(dst, self.get_attr_at(frame.get(object), frame.name(name))?)
                }
                Op::SetAttr { object, src, name } => {
                    let value = frame.take(src);
                    self.set_attr_at(frame.get(object), frame.name(name), value)?;
                }
                Op::GetItem { dst, object, key } => frame.set(dst, self.get_item(frame.get(object), frame.get(key))?),
                Op::GetSlice { dst, object, start, stop } => {
                    frame.set(dst, self.get_slice(frame.get(object), frame.get(start), frame.get(stop))?);
                }
                Op::SetItem { object, key, src } => {
                    let value = frame.take(src);
                    self.set_item(frame.get(object), frame.get(key), value)?;
                }

                Op::LoadMethod { base, object, name } => {
                    let object = frame.take(object);
                    let (function, takes_receiver) = self.load_method(&object, frame.name(name))?;
                    frame.set(base, function);
                    frame.set(base + 1, if takes_receiver { object } else { Value::Unbound });
                }
                Op::Call { dst, base, count, method } => {
                    self.poll()?;
                    let result = self.call_run(frame.run(base, count), method)?;
                    frame.set(dst, result);
                }
                Op::Return { src } | Op::Yield { src, .. } | Op::YieldFrom { src, .. } => return Ok(frame.take(src)),

                Op::BuildTuple { dst, base, count } => {
                    let tuple = Value::tuple(frame.drain(base, count));
                    frame.set(dst, tuple);
                }
                Op::Append { collection, src } => match (frame.take(src), frame.register(collection)) {
                    (item, Value::Set(set)) => set.add(self, item)?,
                    (item, list) => list.to::<&std::rc::Rc<crate::lang::List>>()?.push(item),
                },
                _ => self.step(frame.reborrow(), op)?,
            }
        }
    }

    #[inline(always)]
    fn arithmetic(&mut self, frame: &mut Frame, op: BinaryOp, dst: Reg, a: Src, b: Src, in_place: bool) -> Result<()> {
        let (x, y) = match (frame.get(a), frame.get(b)) {
            (&Value::Int(x), &Value::Int(y)) if op != BinaryOp::Div => {
                return match number::small_int_binary(op, x, y) {
                    Some(int) => {
                        frame.set(dst, Value::Int(int));
                        Ok(())
                    }
                    None => self.operate(frame.reborrow(), op, dst, a, b, in_place),
                };
            }
            (&Value::Float(x), &Value::Float(y)) => (x, y),
            (&Value::Float(x), &Value::Int(y)) => (x, y as f64),
            (&Value::Int(x), &Value::Float(y)) => (x as f64, y),
            _ => return self.operate(frame.reborrow(), op, dst, a, b, in_place),
        };
        match number::quick_float_binary(op, x, y) {
            Some(float) => frame.set(dst, Value::Float(float)),
            None => self.operate(frame.reborrow(), op, dst, a, b, in_place)?,
        }
        Ok(())
    }

    /// The truth of a comparison.
    #[inline(always)]
    pub(in crate::lang) fn test(&mut self, op: CompareOp, a: &Value, b: &Value) -> Result<bool> {
        match quick_compare(op, a, b) {
            Some(holds) => Ok(holds),
            None => self.compare(op, a, b).and_then(|result| self.truth(&result)),
        }
    }

    /// Hands the next item of a `for` loop to `keep`. Returns whether there was one.
    #[inline(always)]
    fn advance(&mut self, frame: &mut Frame, state: Reg, keep: impl FnOnce(&mut Frame, Value)) -> Result<bool> {
        let position = if let Value::Int(position) = frame.register(state + 1) { *position } else { 0 };
        let (item, next) = match frame.register(state) {
            Value::Range(range) => {
                if range.continues(position) {
                    frame.set(state + 1, Value::Int(position.saturating_add(range.step)));
                    keep(frame, Value::Int(position));
                    return Ok(true);
                }
                (None, position)
            }
            Value::List(list) => (list.get(position as usize), position + 1),
            Value::Tuple(tuple) => (tuple.get(position as usize).cloned(), position + 1),
            Value::Str(text) => match text[position as usize..].chars().next() {
                Some(c) => (Some(c.into()), position + c.len_utf8() as i64),
                None => (None, position),
            },
            iterator => (self.next(iterator)?, position),
        };
        let Some(item) = item else {
            frame.set(state, Value::Unbound);
            return Ok(false);
        };
        frame.set(state + 1, Value::Int(next));
        keep(frame, item);
        Ok(true)
    }

    #[inline(never)]
    fn advance_pair(&mut self, mut frame: Frame, state: Reg, first: Reg, second: Reg) -> Result<bool> {
        let pair = if let Value::Object(iterator) = frame.register(state) {
            iterator.next_pair(self)?
        } else {
            let mut item = None;
            self.advance(&mut frame, state, |_, next| item = Some(next))?;
            item.map(|item| self.unpack_pair(&item)).transpose()?
        };
        let Some([a, b]) = pair else {
            frame.set(state, Value::Unbound);
            return Ok(false);
        };
        frame.set(first, a);
        frame.set(second, b);
        Ok(true)
    }
}

#[inline(always)]
fn quick_compare(op: CompareOp, a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(op.holds(a.cmp(b))),
        (Value::Float(a), Value::Float(b)) => Some(op.holds_partially(a.partial_cmp(b))),
        (Value::Str(a), Value::Str(b)) if op.is_equality() => Some((a == b) == (op == CompareOp::Eq)),
        _ => None,
    }
}
