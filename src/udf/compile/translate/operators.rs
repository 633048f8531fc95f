//! Arithmetic, and the operators that join and repeat sequences.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};

use super::{Flow, Stop, Translator, signatures};
use crate::lang::{BinaryOp, UnaryOp, number};
use crate::udf::compile::forecast::{Guess, Part};
use crate::udf::compile::runtime::{Bare, Tag};
use crate::udf::compile::state::{Form, Term, Word};

/// Up to this magnitude, every integer is a float.
const EXACT: i64 = 1 << f64::MANTISSA_DIGITS;

impl Translator<'_> {
    /// An integer or a truth value as an integer.
    pub(super) fn integer(&mut self, term: &Term) -> Option<Word> {
        match *term {
            Term::Int(int) => Some(int),
            Term::Bool(flag) => Some(self.code.ins().uextend(I64, flag)),
            _ => None,
        }
    }

    /// Any number as the nearest float.
    pub(super) fn float(&mut self, term: &Term) -> Option<Word> {
        match *term {
            Term::Float(float) => Some(float),
            _ if let Some(int) = self.code.constant_int(term) => Some(self.code.ins().f64const(int as f64)),
            _ => self.integer(term).map(|int| self.code.ins().fcvt_from_sint(F64, int)),
        }
    }

    /// Any number as a float. A row in which that loses digits goes to the VM.
    pub(super) fn exact_float(&mut self, term: &Term) -> Option<Word> {
        if let Term::Int(int) = *term
            && self.code.constant(int).is_none_or(|int| int.unsigned_abs() > EXACT as u64)
        {
            let shifted = self.code.ins().iadd_imm_s(int, EXACT);
            let exact = self.code.ins().icmp_imm_s(IntCC::UnsignedLessThanOrEqual, shifted, 2 * EXACT);
            self.code.require(exact);
        }
        self.float(term)
    }

    /// Truncates a float. A row in which it does not fit goes to the VM.
    pub(super) fn float_to_int(&mut self, float: Word) -> Term {
        let (magnitude, limit) = (self.code.ins().fabs(float), self.code.ins().f64const(i64::MAX as f64));
        let fits = self.code.ins().fcmp(FloatCC::LessThan, magnitude, limit);
        self.code.require(fits);
        Term::Int(self.code.ins().fcvt_to_sint_sat(I64, float))
    }

    /// The result of an instruction that also says whether it overflowed.
    pub(super) fn checked(&mut self, (result, overflowed): (Word, Word)) -> Word {
        self.code.forbid(overflowed);
        result
    }

    pub(super) fn unary(&mut self, op: UnaryOp, term: &Term) -> Flow<Term> {
        Ok(match (op, term, self.integer(term)) {
            (UnaryOp::Pos, Term::Float(_), _) => term.clone(),
            (UnaryOp::Neg, Term::Float(float), _) => Term::Float(self.code.ins().fneg(*float)),
            (UnaryOp::Abs, Term::Float(float), _) => Term::Float(self.code.ins().fabs(*float)),
            (UnaryOp::Pos, _, Some(int)) => Term::Int(int),
            (UnaryOp::Invert, _, Some(int)) => Term::Int(self.code.ins().bnot(int)),
            (UnaryOp::Neg | UnaryOp::Abs, _, Some(int)) => {
                let lowest = self.code.ins().icmp_imm_s(IntCC::Equal, int, i64::MIN);
                self.code.forbid(lowest);
                Term::Int(if op == UnaryOp::Neg { self.code.ins().ineg(int) } else { self.code.ins().iabs(int) })
            }
            (_, Term::Opaque(Tag::Delta, _), _) => {
                self.on_vm(std::slice::from_ref(term), &[Guess::Plain(Tag::Delta)], None, move |vm, delta| {
                    vm.unary(op, &delta[0])
                })?
            }
            _ => return self.unsupported(op.symbol(), &[term]),
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &Term, b: &Term, in_place: bool) -> Flow<Term> {
        use BinaryOp::*;

        match (op, a, b) {
            (And, Term::Bool(a), Term::Bool(b)) => Ok(Term::Bool(self.code.ins().band(*a, *b))),
            (Or, Term::Bool(a), Term::Bool(b)) => Ok(Term::Bool(self.code.ins().bor(*a, *b))),
            (Xor, Term::Bool(a), Term::Bool(b)) => Ok(Term::Bool(self.code.ins().bxor(*a, *b))),
            (DivMod, ..) if a.is_number() && b.is_number() => Ok(Term::Virtual(
                Form::Tuple,
                vec![self.binary(FloorDiv, a, b, false)?, self.binary(Mod, a, b, false)?],
            )),
            _ if a.is_number() && b.is_number() => self.arithmetic(op, a, b).ok_or(Stop::GivesUp)?,
            (Add, Term::Text(..), Term::Text(..)) => Ok(self.add_text(a, b, in_place)),
            (Mod, Term::Text(..), _)
            | (Mul, Term::Text(..), Term::Int(_) | Term::Bool(_))
            | (Mul, Term::Int(_) | Term::Bool(_), Term::Text(..)) => {
                self.binary_on_vm(op, a, b, &[Guess::Plain(Tag::Text)])
            }
            (Add, Term::Virtual(Form::Tuple, a), Term::Virtual(Form::Tuple, b)) => {
                Ok(Term::Virtual(Form::Tuple, [&a[..], b].concat()))
            }
            (Add | Mul, ..) if !in_place && (a.is_sequence() || b.is_sequence()) => self.combine_sequences(op, a, b),
            _ if let Some(tag) = signatures::of_operator(op, a, b) => self.binary_on_vm(op, a, b, &[Guess::Plain(tag)]),
            _ => self.unsupported(op.symbol(), &[a, b]),
        }
    }

    fn binary_on_vm(&mut self, op: BinaryOp, a: &Term, b: &Term, guesses: &[Guess]) -> Flow<Term> {
        self.on_vm(&[a.clone(), b.clone()], guesses, None, move |vm, values| vm.binary(op, &values[0], &values[1]))
    }

    fn combine_sequences(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Flow<Term> {
        let operands = [self.real(a.clone())?, self.real(b.clone())?];
        let made = self.made_here(if operands.iter().any(|term| term.tag() == Some(Tag::List)) {
            Tag::List
        } else {
            Tag::Tuple
        });
        for operand in &operands {
            if let Term::Held(layout, _) = operand {
                self.forecast.copy(*layout, &Part::Items, made, &Part::Items);
            }
        }
        self.binary_on_vm(op, &operands[0], &operands[1], &[Guess::Object(made)])
    }

    /// `None` where the operator does not apply to these numbers.
    fn arithmetic(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Option<Flow<Term>> {
        use BinaryOp::*;
        let operands = [a.clone(), b.clone()];
        let (x, y) = match (op, self.integer(a).zip(self.integer(b))) {
            (Div, Some(_)) => (self.exact_float(a)?, self.exact_float(b)?),
            (Pow, Some((_, exponent))) if self.code.constant(exponent).is_none_or(|exponent| exponent < 0) => {
                let guesses = [Tag::Int, Tag::Float].map(Guess::Plain);
                return Some(self.binary_on_vm(
                    op,
                    a,
                    b,
                    &guesses[usize::from(self.code.constant(exponent).is_some())..],
                ));
            }
            (_, Some((x, y))) => return self.integer_arithmetic(op, x, y).map(|int| Ok(Term::Int(int))),
            (_, None) => (self.float(a)?, self.float(b)?),
        };
        Some(Ok(Term::Float(match op {
            Add => self.code.ins().fadd(x, y),
            Sub => self.code.ins().fsub(x, y),
            Mul => self.code.ins().fmul(x, y),
            Div => {
                let nonzero = self.is_nonzero(y);
                self.code.require(nonzero);
                self.code.ins().fdiv(x, y)
            }
            FloorDiv | Mod | Pow => {
                return Some(Ok(self.code.compute(&operands, Tag::Float, move |_, operands| {
                    let (x, y) = (operands[0].float()?, operands[1].float()?);
                    let divided = || (y != 0.0).then(|| number::float_divmod(x, y)[usize::from(op == Mod)]);
                    if op == Pow { number::float_power(x, y).ok() } else { divided() }.map(Bare::Float)
                })));
            }
            _ => return None,
        })))
    }

    pub(super) fn is_nonzero(&mut self, float: Word) -> Word {
        let zero = self.code.ins().f64const(0.0);
        self.code.ins().fcmp(FloatCC::NotEqual, float, zero)
    }

    fn integer_arithmetic(&mut self, op: BinaryOp, x: Word, y: Word) -> Option<Word> {
        use BinaryOp::*;
        let known = self.code.constant(y);
        if let Some(int) = self.code.constant(x).zip(known).and_then(|(x, y)| number::small_int_binary(op, x, y)) {
            return Some(self.code.int(int));
        }
        let overflowing = match op {
            Add => self.code.ins().sadd_overflow(x, y),
            Sub => self.code.ins().ssub_overflow(x, y),
            Mul => self.code.ins().smul_overflow(x, y),
            Pow if known == Some(2) => self.code.ins().smul_overflow(x, x),
            And => return Some(self.code.ins().band(x, y)),
            Or => return Some(self.code.ins().bor(x, y)),
            Xor => return Some(self.code.ins().bxor(x, y)),
            FloorDiv | Mod => return Some(self.divide(x, y)[usize::from(op == Mod)]),
            RShift if matches!(known, Some(0..64)) => return Some(self.code.ins().sshr(x, y)),
            Pow | LShift | RShift => {
                return Some(self.code.count(&[Term::Int(x), Term::Int(y)], move |_, operands| {
                    number::small_int_binary(op, operands[0].int()?, operands[1].int()?).map(Bare::Int)
                }));
            }
            Div | DivMod | MatMul => return None,
        };
        Some(self.checked(overflowing))
    }

    /// The floored quotient, and the remainder with the sign of the divisor.
    fn divide(&mut self, x: Word, y: Word) -> [Word; 2] {
        match self.code.constant(y) {
            Some(power @ 1..) if power.count_ones() == 1 => {
                let shift = i64::from(power.trailing_zeros());
                return [self.code.ins().sshr_imm_s(x, shift), self.code.ins().band_imm_s(x, power - 1)];
            }
            Some(1..) => {}
            _ => {
                // The processor traps on both of these.
                self.code.require(y);
                let (lowest, minus_one) = (self.code.ins().bxor_imm_s(x, i64::MIN), self.code.ins().bnot(y));
                let fits = self.code.ins().bor(lowest, minus_one);
                self.code.require(fits);
            }
        }
        let quotient = self.code.ins().sdiv(x, y);
        let whole = self.code.ins().imul(quotient, y);
        let rest = self.code.ins().isub(x, whole);
        let signs = self.code.ins().bxor(rest, y);
        let (opposite, zero) = (self.code.ins().sshr_imm_s(signs, 63), self.code.int(0));
        // Minus one where truncating went the wrong way, else zero.
        let correction = self.code.ins().select(rest, opposite, zero);
        let added = self.code.ins().band(y, correction);
        [self.code.ins().iadd(quotient, correction), self.code.ins().iadd(rest, added)]
    }
}
