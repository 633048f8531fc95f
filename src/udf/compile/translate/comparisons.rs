//! Truth, comparison, identity and membership. Each gives a flag.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};

use super::{Flow, Stop, Translator, gap};
use crate::lang::{self, CompareOp, Value, Vm};
use crate::udf::compile::forecast::{Guess, Layout};
use crate::udf::compile::runtime::Tag;
use crate::udf::compile::state::{Form, Term, Word};

fn conditions(op: CompareOp) -> (IntCC, FloatCC) {
    match op {
        CompareOp::Eq => (IntCC::Equal, FloatCC::Equal),
        CompareOp::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        CompareOp::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        CompareOp::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        CompareOp::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        CompareOp::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    }
}

impl Translator<'_> {
    pub(super) fn truth(&mut self, term: &Term) -> Flow<Word> {
        let int = match *term {
            Term::None => return Ok(self.code.flag(false)),
            Term::Bool(flag) => return Ok(flag),
            Term::Float(float) => return Ok(self.is_nonzero(float)),
            Term::Int(int) | Term::Text(_, int) => int,
            Term::Opaque(Tag::Delta, _) => {
                return self.test_on_vm(term, &Term::None, |vm, delta| vm.truth(&delta[0]).map(Value::Bool));
            }
            Term::Opaque(..) | Term::Virtual(Form::Closure(_), _) => return Ok(self.code.flag(true)),
            Term::Known(layout) | Term::Held(layout, _) if layout.tag == Tag::Function => {
                return Ok(self.code.flag(true));
            }
            Term::Held(layout, _)
                if layout.tag == Tag::Instance && self.special_method(term, "__bool__")?.is_some() =>
            {
                return self.unsupported("a truth test", &[term]);
            }
            _ => self.len(term.clone(), "a truth test")?,
        };
        let zero = self.code.int(0);
        Ok(self.compare_ints(CompareOp::Ne, int, zero))
    }

    pub(super) fn compare_ints(&mut self, op: CompareOp, a: Word, b: Word) -> Word {
        match self.code.constant(a).zip(self.code.constant(b)) {
            Some((a, b)) => self.code.flag(op.holds(a.cmp(&b))),
            None => self.code.ins().icmp(conditions(op).0, a, b),
        }
    }

    pub(super) fn compare(&mut self, op: CompareOp, a: &Term, b: &Term) -> Flow<Word> {
        match (a, b) {
            _ if let Some((a, b)) = self.integer(a).zip(self.integer(b)) => Ok(self.compare_ints(op, a, b)),
            _ if a.is_number() && b.is_number() => {
                let (a, b) = self.exact_float(a).zip(self.exact_float(b)).ok_or(Stop::GivesUp)?;
                Ok(self.code.ins().fcmp(conditions(op).1, a, b))
            }
            (Term::Text(..), Term::Text(..)) => Ok(self.compare_text(op, a, b)),
            _ if a.is_scalar() && b.is_scalar() && op.is_equality() => {
                Ok(self.code.flag((*a == Term::None && *b == Term::None) == (op == CompareOp::Eq)))
            }
            _ if a.is_scalar() && b.is_scalar() => Err(Stop::GivesUp),
            (Term::Known(x), Term::Known(y)) if op.is_equality() => {
                let (x, y) = (self.forecast.sample(*x), self.forecast.sample(*y));
                let is_native_class = |value: &Value| matches!(value, Value::Class(class) if class.def.is_some());
                if !is_native_class(&x) || !is_native_class(&y) {
                    return self.unsupported(op.symbol(), &[a, b]);
                }
                Ok(self.code.flag(x.is(&y) == (op == CompareOp::Eq)))
            }
            (Term::Known(_), _) | (_, Term::Known(_)) => self.unsupported(op.symbol(), &[a, b]),
            _ => self.test_on_vm(a, b, move |vm, values| vm.compare(op, &values[0], &values[1])),
        }
    }

    fn test_on_vm(
        &mut self,
        a: &Term,
        b: &Term,
        test: impl Fn(&mut Vm, &[Value]) -> lang::Result<Value> + 'static,
    ) -> Flow<Word> {
        let result = self.on_vm(&[a.clone(), b.clone()], &[Guess::Plain(Tag::Bool)], None, test)?;
        self.truth(&result)
    }

    pub(super) fn identical(&mut self, a: &Term, b: &Term) -> Flow<Word> {
        // A tuple is built anew each time that it is stored.
        let has_identity = |layout: &Layout| {
            layout.tag != Tag::Tuple && !matches!(self.forecast.sample(*layout).native(), Value::Tuple(_))
        };
        let same = match (a, b) {
            (Term::None, _) | (_, Term::None) => a == b,
            (Term::Bool(a), Term::Bool(b)) => return Ok(self.compare_ints(CompareOp::Eq, *a, *b)),
            (Term::Bool(_), _) | (_, Term::Bool(_)) => false,
            (Term::Held(x, a), Term::Held(y, b)) if has_identity(x) || has_identity(y) => {
                return Ok(self.compare_ints(CompareOp::Eq, *a, *b));
            }
            (Term::Known(a), Term::Known(b)) => self.forecast.sample(*a).is(&self.forecast.sample(*b)),
            (Term::Known(known), other) | (other, Term::Known(known))
                if known.tag == Tag::Other || other.is_scalar() =>
            {
                false
            }
            (Term::Held(..), other) | (other, Term::Held(..)) if other.is_scalar() => false,
            _ => return gap("it compares the identities of numbers, text or tuples"),
        };
        Ok(self.code.flag(same))
    }

    pub(super) fn contains(&mut self, container: Term, item: &Term) -> Flow<Word> {
        // A NaN is found by its identity, which is the VM's business.
        let compares_plainly =
            |member: &Term| member.is_scalar() && !matches!((member, item), (Term::Float(_), Term::Float(_)));
        match (self.unwrapped(container, "__contains__")?, item) {
            (text @ Term::Text(..), Term::Text(..)) => Ok(self
                .code
                .test(&[text, item.clone()], |_, texts| Some(texts[0].text()?.contains(texts[1].text()?).into()))),
            (Term::Virtual(Form::Tuple, members), _) if item.is_scalar() && members.iter().all(compares_plainly) => {
                members.iter().try_fold(self.code.flag(false), |found, member| {
                    self.compare(CompareOp::Eq, item, member).map(|equal| self.code.ins().bor(found, equal))
                })
            }
            (Term::Virtual(Form::View("keys"), mut dict), _) => self.contains(dict.remove(0), item),
            (Term::Virtual(Form::Range, range), Term::Int(int))
                if let [Term::Int(start), Term::Int(stop), ref step] = range[..]
                    && self.code.constant_int(step) == Some(1) =>
            {
                let after = self.compare_ints(CompareOp::Ge, *int, start);
                let before = self.compare_ints(CompareOp::Lt, *int, stop);
                Ok(self.code.ins().band(after, before))
            }
            (dict @ Term::Held(layout, _), _) if layout.tag == Tag::Dict => {
                let operands = [dict, self.real(item.clone())?];
                Ok(self.code.test(&operands, |runtime, operands| {
                    Some((runtime.lookup(operands[0], operands[1])?.tag() != Tag::Missing).into())
                }))
            }
            (container, _) if container.is_scalar() => self.unsupported("in", &[&container]),
            (container, _) => {
                self.test_on_vm(&container, item, |vm, values| vm.contains(&values[0], &values[1]).map(Value::Bool))
            }
        }
    }
}
