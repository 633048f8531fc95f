//! The dispatch loop, with the common cases of the common instructions. The rest are in `instructions`.

use std::rc::Rc;

use super::frame::{Frame, clear};
use super::{Vm, position_in};
use crate::lang::compile::{Op, Reg, Src};
use crate::lang::value::{cycles, release};
use crate::lang::{BinaryOp, Closure, CompareOp, Error, List, Result, Value, check_interrupt, number};

impl Vm {
    /// Runs a function from `pc` until it returns or yields, which leaves a value in `self.result`, or raises.
    /// `thrown` is raised at the instruction before `pc`. The callers are handling the first `handled` exceptions.
    #[inline(always)]
    pub(super) fn execute(
        &mut self,
        closure: &Closure,
        registers: &mut [Value],
        pc: &mut usize,
        thrown: Option<Error>,
        handled: usize,
    ) -> Result<()> {
        let stack_is_low = self.descend()?;
        let caller = self.pc;
        self.calls.push((closure.unit.clone(), caller));
        let mut outcome = match thrown {
            None if stack_is_low => self.on_new_stack(|vm| vm.interpret(closure, registers, *pc)),
            None => self.interpret(closure, registers, *pc),
            Some(error) => {
                self.pc = *pc - 1;
                Err(error)
            }
        };
        if let Err(error) = outcome {
            outcome = self.with_room(|vm| vm.unwind(closure, registers, handled, error));
        }
        *pc = self.pc + 1;
        self.calls.pop();
        (self.pc, self.depth) = (caller, self.depth - 1);
        outcome
    }

    #[inline(always)]
    fn poll(&mut self) -> Result<()> {
        if release::chores_due() {
            self.do_chores();
        }
        check_interrupt()
    }

    #[inline(never)]
    pub(super) fn interpret(&mut self, closure: &Closure, registers: &mut [Value], mut pc: usize) -> Result<()> {
        let mut frame = Frame::new(closure, registers);
        loop {
            self.pc = pc;
            let op = frame.op(pc);
            pc += 1;
            let mut jump_if = |taken: bool, target: u32| {
                if taken {
                    // Keeps this a branch that can be predicted, where the compiler would make the next dispatch wait for it.
                    std::hint::black_box(());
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
                Op::LoadGlobal { dst, name } => {
                    if let Some(value) = self.peek_global(frame.unit, frame.name(name)) {
                        frame.set(dst, value.clone());
                        continue;
                    }
                    frame.set(dst, self.load_global(frame.unit, frame.name(name))?);
                }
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
                    jump_if(self.advance(&mut frame, state, dst)?, target);
                }
                Op::NextPair { state, first, second, target } => {
                    self.poll()?;
                    jump_if(self.advance_pair(frame.reborrow(), state, first, second)?, target);
                }

                Op::GetAttr { dst, object, name } => {
                    let known = frame.get(object).peek_attr(frame.name(name));
                    if let Some(found) = &known {
                        let value = Value::clone(found);
                        drop(known);
                        frame.set(dst, value);
                    } else {
                        drop(known);
                        frame.set(dst, self.get_attr_at(frame.get(object), frame.name(name))?);
                    }
                }
                Op::SetAttr { object, src, name } => match (frame.get(object), frame.name(name)) {
                    (owner @ Value::Instance(instance), site) if instance.stores_directly(site) => {
                        cycles::note_store(owner, frame.get(src));
                        instance.attributes().set_named(&site.name, &site.own, frame.get(src).clone());
                        frame.finish_with(src);
                    }
                    (owner, site) => {
                        self.set_attr_at(owner, site, frame.get(src).clone())?;
                        frame.finish_with(src);
                    }
                },
                Op::GetItem { dst, object, key } => {
                    if let (Value::List(list), &Value::Int(index)) = (frame.get(object), frame.get(key))
                        && let Some(at) = position_in(index, list.len())
                    {
                        let item = list.borrow()[at].clone();
                        frame.set(dst, item);
                    } else {
                        frame.set(dst, self.get_item(frame.get(object), frame.get(key))?);
                    }
                }
                Op::GetSlice { dst, object, start, stop } => {
                    frame.set(dst, self.get_slice(frame.get(object), frame.get(start), frame.get(stop))?);
                }
                Op::SetItem { object, key, src } => {
                    if let (owner @ Value::List(list), &Value::Int(index)) = (frame.get(object), frame.get(key))
                        && let Some(at) = position_in(index, list.len())
                    {
                        cycles::note_store(owner, frame.get(src));
                        list.borrow_mut()[at].assign(frame.get(src).clone());
                    } else {
                        self.set_item(frame.get(object), frame.get(key), frame.get(src).clone())?;
                    }
                    frame.finish_with(src);
                }

                Op::LoadMethod { base, object, name } => {
                    let (object, site) = (frame.take(object), frame.name(name));
                    frame.set(base + 1, object);
                    self.load_method(frame.pair(base), site)?;
                }
                Op::Call { dst, base, count, method } => {
                    self.poll()?;
                    self.call_run(frame.run(base, count), method)?;
                    frame.set(dst, self.result.take());
                }
                Op::Return { src } | Op::Yield { src, .. } | Op::YieldFrom { src, .. } => {
                    self.result.assign(frame.take(src));
                    return Ok(());
                }

                Op::BuildTuple { dst, base, count } => {
                    let tuple = Value::tuple(frame.drain(base, count));
                    frame.set(dst, tuple);
                }
                Op::Unpack { src, base, count, star } => self.unpack(&frame.take(src), frame.run(base, count), star)?,
                Op::Append { collection, src } => match (frame.take(src), frame.register(collection)) {
                    (item, Value::Set(set)) => set.add(self, item)?,
                    (item, list) => list.to::<&Rc<List>>()?.push(item),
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

    /// Puts the next item of a `for` loop in `dst`. Returns whether there was one.
    #[inline(always)]
    fn advance(&mut self, frame: &mut Frame, state: Reg, dst: Reg) -> Result<bool> {
        let position = if let Value::Int(position) = frame.register(state + 1) { *position } else { 0 };
        let (item, next) = match frame.register(state) {
            Value::Range(range) if range.continues(position) => {
                (Value::Int(position), position.saturating_add(range.step))
            }
            Value::List(list) if (position as usize) < list.len() => {
                (list.borrow()[position as usize].clone(), position + 1)
            }
            _ => return self.advance_otherwise(frame.reborrow(), state, dst, position as usize),
        };
        frame.set(dst, item);
        frame.set(state + 1, Value::Int(next));
        Ok(true)
    }

    #[inline(never)]
    fn advance_otherwise(&mut self, mut frame: Frame, state: Reg, dst: Reg, position: usize) -> Result<bool> {
        let (mut item, step) = match frame.register(state) {
            Value::Range(_) | Value::List(_) => (None, 0),
            Value::Tuple(tuple) => (tuple.get(position).cloned(), 1),
            Value::Str(text) => text[position..].chars().next().map_or((None, 0), |c| (Some(c.into()), c.len_utf8())),
            iterator => (self.next(iterator)?, 0),
        };
        match &mut item {
            Some(item) => frame.set(dst, item.take()),
            None => frame.set(state, Value::Unbound),
        }
        frame.set(state + 1, Value::Int(position.wrapping_add(step) as i64));
        Ok(item.is_some())
    }

    #[inline(never)]
    fn advance_pair(&mut self, mut frame: Frame, state: Reg, first: Reg, second: Reg) -> Result<bool> {
        if let Value::Object(iterator) = frame.register(state) {
            let Some([a, b]) = &mut iterator.next_pair(self)? else {
                frame.set(state, Value::Unbound);
                return Ok(false);
            };
            frame.set(first, a.take());
            frame.set(second, b.take());
        } else if self.advance(&mut frame, state, state + 2)? {
            let [a, b] = &mut self.unpack_pair(&frame.register_mut(state + 2).take())?;
            frame.set(first, a.take());
            frame.set(second, b.take());
        } else {
            return Ok(false);
        }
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
