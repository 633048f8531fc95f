//! Takes each instruction's operands and hands them to the part that translates it.
//!
//! An instruction that needs the type of an operand asks for it before it does anything else, because it is
//! translated again for each type that the operand may have.

use super::{Flow, Stop, Translator, gap};
use crate::lang::inspect::{Op, Reg, Src};
use crate::lang::{BinaryOp, Value};
use crate::udf::compile::assumptions::Fact;
use crate::udf::compile::runtime::Tag;
use crate::udf::compile::state::{Exit, Form, Term, Word};

impl Translator<'_> {
    /// An operand that is only passed on, and so may be of several types.
    fn pass(&mut self, src: Src) -> Flow<Term> {
        if src.is_constant() {
            return Ok(self.constant(&self.unit().constants[usize::from(src.index())]));
        }
        Some(self.register(src.index())).filter(|term| *term != Term::Unbound).ok_or(Stop::GivesUp)
    }

    /// An operand of one known type.
    fn get(&mut self, src: Src) -> Flow<Term> {
        match self.pass(src)? {
            Term::Either(..) => Err(Stop::Split(src.index())),
            term => Ok(term),
        }
    }

    fn get_both(&mut self, a: Src, b: Src) -> Flow<(Term, Term)> {
        Ok((self.get(a)?, self.get(b)?))
    }

    fn take_run(&mut self, base: Reg, count: u16) -> Vec<Term> {
        self.frame_mut().registers[usize::from(base)..][..count.into()].iter_mut().map(std::mem::take).collect()
    }

    fn jump_if(&mut self, flag: Word, when: bool, target: u32) -> Flow {
        let (taken, passed) = (target as usize, self.frame().pc + 1);
        let (if_set, if_clear) = if when { (taken, passed) } else { (passed, taken) };
        self.fork(flag, |this| this.go(if_set))?;
        self.go(if_clear)
    }

    fn negated(&mut self, flag: Word, negated: bool) -> Term {
        Term::Bool(if negated { self.code.not(flag) } else { flag })
    }

    pub(super) fn op(&self) -> Op {
        self.unit().code.ops[self.frame().pc]
    }

    pub(super) fn instruction(&mut self) -> Flow {
        let (unit, op) = (self.unit(), self.op());
        let name_of = |name: u32| unit.names[name as usize].name.clone();
        let (dst, term) = match op {
            Op::Move { dst, src } => (dst, self.pass(src)?),
            Op::LoadConstant { dst, index } => (dst, self.constant(&unit.constants[index as usize])),
            Op::LoadGlobal { dst, name } => (dst, self.global(&unit.globals, &name_of(name))?),
            Op::MakeShared { reg } => (reg, self.state.add_object(Form::Cell, vec![self.register(reg)])),
            Op::LoadShared { dst, shared } => (dst, self.load_shared(shared)?),
            Op::MakeFunction { dst, child } => (dst, self.make_function(unit.child(child as usize))?),
            Op::Import { dst, level: 0, name } => {
                let name = name_of(name);
                if self.vm.module_defs().iter().any(|def| def.name == &*name) {
                    self.vm.import(&name).map_err(|_| Stop::GivesUp)?;
                }
                match self.assumptions.assume(self.vm, Fact::Global(self.vm.modules.clone(), name.clone())) {
                    Some(module @ Value::Module(_)) => (dst, self.constant(&module)),
                    _ => return gap(format!("it imports {name}")),
                }
            }

            Op::Add { dst, a, b, in_place } => return self.binary_at(BinaryOp::Add, dst, a, b, in_place),
            Op::Sub { dst, a, b, in_place } => return self.binary_at(BinaryOp::Sub, dst, a, b, in_place),
            Op::Mul { dst, a, b, in_place } => return self.binary_at(BinaryOp::Mul, dst, a, b, in_place),
            Op::Binary { op, dst, a, b, in_place } => return self.binary_at(op, dst, a, b, in_place),
            Op::Unary { op, dst, src } => (dst, self.get(src).and_then(|term| self.unary(op, &term))?),
            Op::Not { dst, src } => {
                let truth = self.get(src).and_then(|term| self.truth(&term))?;
                (dst, self.negated(truth, true))
            }
            Op::Compare { op, dst, a, b } => {
                (dst, Term::Bool(self.get_both(a, b).and_then(|(a, b)| self.compare(op, &a, &b))?))
            }
            Op::Is { dst, a, b, negated } => {
                let same = self.get_both(a, b).and_then(|(a, b)| self.identical(&a, &b))?;
                (dst, self.negated(same, negated))
            }
            Op::In { dst, item, container, negated } => {
                let found = self.get_both(container, item).and_then(|(within, item)| self.contains(within, &item))?;
                (dst, self.negated(found, negated))
            }

            Op::GetIter { dst, src } | Op::StartLoop { state: dst, src } => {
                (dst, self.get(src).and_then(|items| self.iterate(items))?)
            }
            Op::GetSlice { dst, object, start, stop } => {
                let (object, (start, stop)) = (self.get(object)?, self.get_both(start, stop)?);
                (dst, self.slice(object, &[start, stop, Term::None])?)
            }
            Op::BuildTuple { dst, base, count } => (dst, Term::Virtual(Form::Tuple, self.take_run(base, count))),
            Op::BuildSlice { dst, base } => (dst, Term::Virtual(Form::Slice, self.take_run(base, 3))),
            Op::BuildList { dst, base, count } => {
                let items = self.take_run(base, count);
                (dst, self.build(Tag::List, &items)?)
            }
            Op::NewDict { dst } => (dst, self.build(Tag::Dict, &[])?),
            Op::NewSet { dst } => (dst, self.build(Tag::Set, &[])?),
            Op::Format { dst, src, conversion, spec } => {
                (dst, self.get_both(src, spec).and_then(|(value, spec)| self.format(value, conversion, spec))?)
            }
            Op::Concat { dst, base, count } => {
                let parts = self.take_run(base, count);
                (dst, self.concatenate(&parts))
            }
            _ => return self.statement(op),
        };
        self.produce(dst, term)
    }

    fn binary_at(&mut self, op: BinaryOp, dst: Reg, a: Src, b: Src, in_place: bool) -> Flow {
        match self.get_both(a, b)? {
            (list @ Term::Held(layout, _), more) if in_place && op == BinaryOp::Add && layout.tag == Tag::List => {
                self.call_prelude("extended", vec![list, more], Exit::Into(dst))
            }
            (a, b) => self.binary(op, &a, &b, in_place).and_then(|result| self.produce(dst, result)),
        }
    }

    /// The instructions that have no result, or that may call a function for it.
    fn statement(&mut self, op: Op) -> Flow {
        let unit = self.unit();
        let name_of = |name: u32| unit.names[name as usize].name.clone();
        match op {
            Op::Clear { base, count } => drop(self.take_run(base, count)),
            Op::CheckBound { reg } => drop(self.pass(Src::register(reg))?),
            Op::StoreShared { src, shared } => self.pass(src).and_then(|value| self.store_shared(shared, value))?,
            Op::SetDefault { function, parameter, src } => {
                let (default, mut made) = (self.pass(src)?, self.register(function));
                if let Term::Virtual(Form::Closure(routine), parts) = &mut made {
                    parts[self.routines[*routine].unit.code.captures.len() + usize::from(parameter)] = default;
                }
                self.set(function, made);
            }
            Op::SetAttr { object, src, name } => {
                self.get_both(object, src)
                    .and_then(|(object, value)| self.set_attribute(&object, &name_of(name), value))?;
            }
            Op::SetItem { object, key, src } => {
                let ((object, key), value) = (self.get_both(object, key)?, self.get(src)?);
                self.set_item(object, key, value)?;
            }
            Op::Append { collection, src } => {
                self.get(src).and_then(|item| self.add(self.register(collection), item))?
            }
            Op::Unpack { src, base, count, star: None } => {
                let items = self.get(src).and_then(|items| self.unpack(items, count.into()))?;
                items.into_iter().zip(base..).for_each(|(item, reg)| self.set(reg, item));
            }
            Op::LoadMethod { base, object, name } => {
                self.set(base + 1, Term::Unbound);
                return self.get(object).and_then(|object| self.attribute(object, &name_of(name), base));
            }
            Op::GetAttr { dst, object, name } => {
                return self.get(object).and_then(|object| self.attribute(object, &name_of(name), dst));
            }
            Op::ImportFrom { dst, module, name } => return self.attribute(self.register(module), &name_of(name), dst),
            Op::GetItem { dst, object, key } => {
                return self.get_both(object, key).and_then(|(object, key)| self.item(object, key, dst));
            }
            Op::Extend { collection, src } if matches!(self.register(collection), Term::Held(list, _) if list.tag == Tag::List) =>
            {
                let arguments = vec![self.register(collection), self.pass(src)?];
                return self.call_prelude("extended", arguments, Exit::Dropped);
            }
            Op::ListToTuple { dst, list } => {
                return self.call_prelude("builtins_tuple", vec![self.register(list)], Exit::Into(dst));
            }
            _ => return self.control(op),
        }
        self.advance()
    }

    fn control(&mut self, op: Op) -> Flow {
        match op {
            Op::Jump { target } => self.go(target as usize),
            Op::Loop { target } => {
                self.code.poll();
                self.go(target as usize)
            }
            Op::JumpIf { src, when, target } => {
                let truth = self.get(src).and_then(|term| self.truth(&term))?;
                self.jump_if(truth, when, target)
            }
            Op::JumpIfCompare { op, a, b, when, target } => {
                let holds = self.get_both(a, b).and_then(|(a, b)| self.compare(op, &a, &b))?;
                self.jump_if(holds, when, target)
            }
            Op::JumpIfIs { a, b, when, target } => {
                let same = self.get_both(a, b).and_then(|(a, b)| self.identical(&a, &b))?;
                self.jump_if(same, when, target)
            }
            Op::Next { state, .. } | Op::NextPair { state, .. } => self.next(self.register(state)),
            Op::YieldFrom { src, .. } => self.pass(src).and_then(|iterator| self.next(iterator)),
            Op::Yield { dst, src } => {
                let item = self.pass(src)?;
                self.set(dst, Term::None);
                self.suspend(item, self.frame().pc + 1)
            }
            Op::Return { src } => self.pass(src).and_then(|result| self.finish_call(result)),
            Op::Call { dst, base, count, method } => self.call_run(dst, base, count, method, &[]),
            Op::CallKeywords { dst, base, count, method, keywords } => {
                let names = self.unit().constants[keywords as usize].to::<Vec<_>>().map_err(|_| Stop::GivesUp)?;
                self.call_run(dst, base, count, method, &names)
            }
            Op::Raise { .. } | Op::RaiseHandled | Op::Reraise { .. } | Op::FailAssertion { .. } => Err(Stop::GivesUp),
            Op::StoreGlobal { .. } => gap("it assigns to a global variable"),
            Op::EnterContext { .. } => gap("it has a with statement"),
            Op::CallSpread { .. } | Op::MergeKeywords { .. } | Op::Extend { .. } | Op::Unpack { .. } => {
                gap("it unpacks with * or **")
            }
            Op::DeleteGlobal { .. } | Op::DeleteShared { .. } | Op::DeleteAttr { .. } | Op::DeleteItem { .. } => {
                gap("it has a del statement")
            }
            _ => gap("this kind of statement is not compiled"),
        }
    }

    fn call_run(&mut self, dst: Reg, base: Reg, count: u16, method: bool, names: &[crate::lang::Str]) -> Flow {
        let callee = self.get(Src::register(base))?;
        let mut arguments = self.take_run(base, count).split_off(1 + usize::from(method));
        let values = arguments.split_off(arguments.len() - names.len());
        self.call(callee, arguments, names.iter().cloned().zip(values).collect(), Exit::Into(dst))
    }
}
