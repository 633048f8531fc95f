//! Loops and generators. An iterator is never built: its position stays in registers, and a generator's code is
//! woven into the loop that reads it.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;

use super::{Flow, Stop, Translator, gap};
use crate::lang::CompareOp;
use crate::lang::inspect::Op;
use crate::udf::compile::forecast::Part;
use crate::udf::compile::runtime::Tag;
use crate::udf::compile::state::{Exit, Form, Frame, Term, Word};

impl Translator<'_> {
    pub(super) fn iterate(&mut self, items: Term) -> Flow<Term> {
        let (form, parts) = match self.unwrapped(items, "__iter__")? {
            iterator @ Term::Object(_) => return Ok(iterator),
            text @ Term::Text(..) => (Form::Characters, vec![text]),
            Term::Virtual(Form::Range, bounds) => (Form::Counting, bounds),
            Term::Virtual(Form::View(walker), mut dict) => return self.walk_entries(walker, dict.remove(0)),
            keyed @ Term::Held(layout, _) if matches!(layout.tag, Tag::Dict | Tag::Set) => {
                return self.walk_entries("keys", keyed);
            }
            fixed if let Some(items) = self.fixed_items(&fixed) => (Form::Remaining, items?),
            sequence if sequence.is_sequence() => (Form::Walking, vec![sequence, self.int(0)]),
            other => return self.unsupported("a loop", &[&other]),
        };
        Ok(self.state.add_object(form, parts))
    }

    fn walk_entries(&mut self, walker: &str, keyed: Term) -> Flow<Term> {
        let size = Term::Int(self.len(keyed.clone(), "a loop")?);
        let walker = self.prelude(&format!("walk_{walker}")).ok_or(Stop::GivesUp)?;
        self.frame_for(walker, vec![keyed, size], Vec::new(), Exit::Exhausted).map(|frame| self.generator(frame))
    }

    pub(super) fn generator(&mut self, frame: Frame) -> Term {
        let (form, parts) = self.pack(frame);
        self.state.add_object(form, parts)
    }

    fn pack(&self, Frame { routine, pc, mut registers, function, .. }: Frame) -> (Form, Vec<Term>) {
        self.routines[routine].forget_dead(pc, &mut registers);
        registers.push(function);
        (Form::Suspended(routine, pc), registers)
    }

    /// Takes the next item for the current instruction.
    pub(super) fn next(&mut self, iterator: Term) -> Flow {
        let Term::Object(at) = iterator else { return Err(Stop::GivesUp) };
        let Term::Virtual(form, mut parts) = self.state.objects[at].clone() else { return Err(Stop::GivesUp) };
        self.join_after();
        let item = match (form, &mut parts[..]) {
            (Form::Suspended(routine, pc), _) => {
                let code = &self.routines[routine].unit.code;
                if !code.hidden && self.state.frames.iter().filter(|frame| frame.routine == routine).count() > 1 {
                    return gap(format!("the generator {} calls itself", code.name));
                }
                let function = parts.pop().unwrap_or_default();
                self.state.objects[at] = Term::Virtual(Form::Running, Vec::new());
                return self.push_frame(Frame {
                    routine,
                    pc,
                    registers: parts,
                    function,
                    generator: iterator,
                    exit: Exit::Exhausted,
                });
            }
            (Form::Finished, _) | (Form::Remaining, []) => return self.exhausted(Term::None),
            (Form::Remaining, _) => parts.remove(0),
            (Form::Counting, [Term::Int(next), Term::Int(stop), Term::Int(step)]) => {
                let rising = self.code.ins().icmp_imm_s(IntCC::SignedGreaterThan, *step, 0);
                let [above, below] = [CompareOp::Ge, CompareOp::Le].map(|op| self.compare_ints(op, *next, *stop));
                let done = self.code.ins().select(rising, above, below);
                self.end_if(done, at)?;
                let following = self.code.ins().sadd_overflow(*next, *step);
                Term::Int(std::mem::replace(next, self.checked(following)))
            }
            (Form::Characters, [rest @ Term::Text(..)]) => {
                let Term::Text(start, len) = *rest else { return Err(Stop::GivesUp) };
                let done = self.code.ins().icmp_imm_s(IntCC::Equal, len, 0);
                self.end_if(done, at)?;
                let first;
                [first, *rest] = self.split_first(start, len);
                first
            }
            (Form::Walking, [sequence, Term::Int(position)]) => {
                let item = self.walk(sequence, *position, at)?;
                *position = self.code.ins().iadd_imm_s(*position, 1);
                item
            }
            _ => return Err(Stop::GivesUp),
        };
        self.state.objects[at] = Term::Virtual(form, parts);
        self.deliver(item)
    }

    fn walk(&mut self, sequence: &Term, position: Word, iterator: usize) -> Flow<Term> {
        match sequence {
            Term::Virtual(_, parts) if let [Term::Int(array), Term::Int(len)] = parts[..] => {
                let done = self.compare_ints(CompareOp::Ge, position, len);
                self.end_if(done, iterator)?;
                Ok(self.part_at(array, position))
            }
            Term::Held(layout, _) => {
                let operands = [sequence.clone(), Term::Int(position)];
                let place =
                    self.code.call(&operands, |runtime, operands| runtime.item(&operands[0], operands[1].int()?));
                let (done, item) = self.read_optional(place, &self.forecast.guesses(*layout, &Part::Items));
                self.end_if(done, iterator).map(|()| item)
            }
            _ => Err(Stop::GivesUp),
        }
    }

    fn end_if(&mut self, done: Word, iterator: usize) -> Flow {
        self.fork(done, |this| {
            this.state.objects[iterator] = Term::Virtual(Form::Finished, Vec::new());
            this.exhausted(Term::None)
        })?;
        self.code.poll();
        Ok(())
    }

    /// The current instruction asked for an item, and there are no more. A generator ends with a `result`.
    pub(super) fn exhausted(&mut self, result: Term) -> Flow {
        if let Op::YieldFrom { dst, .. } = self.op() { self.produce(dst, result) } else { self.advance() }
    }

    /// The current instruction asked for an item, and this is it.
    fn deliver(&mut self, item: Term) -> Flow {
        match self.op() {
            Op::Next { dst, target, .. } => {
                self.set(dst, item);
                self.go(target as usize)
            }
            Op::NextPair { first, second, target, .. } => self.cases(item, &|this, pair| {
                this.unpack(pair, 2)?.into_iter().zip([first, second]).for_each(|(item, reg)| this.set(reg, item));
                this.go(target as usize)
            }),
            _ => self.suspend(item, self.frame().pc),
        }
    }

    /// Yields an item, to go on later from `pc`.
    pub(super) fn suspend(&mut self, item: Term, pc: usize) -> Flow {
        // A generator that is dropped early runs its handlers. The user's own generator is always read to its end.
        let is_drained = matches!(&self.state.frames[..], [reader, _] if reader.exit == Exit::Finish);
        if !is_drained && self.unit().code.handler_at(self.frame().pc).is_some() {
            return gap("a helper yields inside a try statement");
        }
        let Some(frame @ Frame { generator: Term::Object(at), .. }) = self.state.frames.pop() else {
            return Err(Stop::GivesUp);
        };
        let (form, parts) = self.pack(Frame { pc, ..frame });
        self.state.objects[at] = Term::Virtual(form, parts);
        self.deliver(item)
    }
}
