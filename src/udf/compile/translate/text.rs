//! Text: joining, comparing, cutting, splitting and formatting.

use std::borrow::Cow;

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};

use super::{Flow, Translator};
use crate::base::text;
use crate::lang::{self, CompareOp, Value};
use crate::udf::compile::forecast::{Guess, Layout};
use crate::udf::compile::runtime::{self, Bare, Tag, shortcuts};
use crate::udf::compile::state::{Form, Term, Word};

const PART_SIZE: i64 = size_of::<runtime::Text>() as i64;

/// Whether all of a text is ASCII. The library's test is tuned for longer text than most words.
#[inline(always)]
fn is_ascii(text: &str) -> bool {
    if text.len() < 8 { text.bytes().fold(0, |all, byte| all | byte).is_ascii() } else { text.is_ascii() }
}

impl Translator<'_> {
    pub(super) fn concatenate(&mut self, parts: &[Term]) -> Term {
        self.code.compute(parts, Tag::Text, |runtime, parts| runtime.concatenate(parts))
    }

    pub(super) fn add_text(&mut self, head: &Term, tail: &Term, in_place: bool) -> Term {
        let texts = [head.clone(), tail.clone()];
        if !in_place {
            return self.concatenate(&texts);
        }
        self.code.compute(&texts, Tag::Text, |runtime, texts| runtime.append(texts[0].text()?, texts[1].text()?))
    }

    pub(super) fn compare_text(&mut self, op: CompareOp, a: &Term, b: &Term) -> Word {
        let texts = [a.clone(), b.clone()];
        if !op.is_equality() {
            return self
                .code
                .test(&texts, move |_, texts| Some(op.holds(texts[0].text()?.cmp(texts[1].text()?)).into()));
        }
        let equal = match (self.code.constant_text(b).as_deref().map(str::as_bytes), a, b) {
            (Some([]), Term::Text(_, len), _) => self.code.ins().icmp_imm_s(IntCC::Equal, *len, 0),
            (Some([byte]), Term::Text(start, len), Term::Text(other, _)) => {
                let single = self.code.ins().icmp_imm_s(IntCC::Equal, *len, 1);
                // Empty text has no byte to load.
                let address = self.code.ins().select(single, *start, *other);
                let first = self.byte_at(address);
                let same = self.code.ins().icmp_imm_s(IntCC::Equal, first, i64::from(*byte));
                self.code.ins().band(single, same)
            }
            _ => self.code.test(&texts, |_, texts| Some((texts[0].text()? == texts[1].text()?).into())),
        };
        if op == CompareOp::Eq { equal } else { self.code.not(equal) }
    }

    fn byte_at(&mut self, address: Word) -> Word {
        let byte = self.code.load(I8, address, 0);
        self.code.ins().uextend(I64, byte)
    }

    /// The first character of text that is not empty, and the rest.
    pub(super) fn split_first(&mut self, start: Word, len: Word) -> [Term; 2] {
        // Four bits for each value of the first byte's upper half: the width of the character.
        const WIDTHS: i64 = 0x4322_1111_1111_1111;
        let (byte, widths) = (self.byte_at(start), self.code.int(WIDTHS));
        let upper = self.code.ins().band_imm_s(byte, 0xF0);
        let shift = self.code.ins().ushr_imm_s(upper, 2);
        let shifted = self.code.ins().ushr(widths, shift);
        let width = self.code.ins().band_imm_s(shifted, 0xF);
        [Term::Text(start, width), Term::Text(self.code.ins().iadd(start, width), self.code.ins().isub(len, width))]
    }

    pub(super) fn count_characters(&mut self, text: Term) -> Word {
        self.code.count(&[text], |runtime, text| {
            let text = text[0].text()?;
            runtime.scan(text.len() as u64)?;
            Some(if is_ascii(text) { text.len() } else { text.chars().count() }.into())
        })
    }

    pub(super) fn character(&mut self, text: Term, index: Word) -> Term {
        if let (Term::Text(start, len), Some(0)) = (&text, self.code.constant(index)) {
            self.code.require(*len);
            let [first, _] = self.split_first(*start, *len);
            return first;
        }
        self.code.compute(&[text, Term::Int(index)], Tag::Text, |runtime, operands| {
            let (text, index) = (operands[0].text()?, operands[1].int()?);
            runtime.scan(index.unsigned_abs())?;
            let (at, character) = match usize::try_from(index) {
                Ok(index) if text.get(..=index).is_some_and(is_ascii) => return Some(text[index..=index].into()),
                Ok(index) => text.char_indices().nth(index)?,
                Err(_) => text.char_indices().nth_back(index.unsigned_abs() as usize - 1)?,
            };
            Some(text[at..][..character.len_utf8()].into())
        })
    }

    pub(super) fn slice_text(&mut self, text: Term, bounds: &[Term]) -> Term {
        self.code.compute(&[&[text], bounds].concat(), Tag::Text, |runtime, operands| {
            let [start, stop, step] = [1, 2, 3].map(|at| operands[at].optional(Bare::int));
            let (text, start, stop) = (operands[0].text()?, start?, stop?);
            runtime.scan(start.unwrap_or(0).unsigned_abs().min(text.len() as u64))?;
            match text::slice(text, start, stop, Some(step?.unwrap_or(1)).filter(|step| *step != 0)?) {
                Cow::Borrowed(part) => Some(part.into()),
                Cow::Owned(made) => runtime.copy(&made).map(|copy| Bare::from(&*copy)),
            }
        })
    }

    /// `text.split(...)` as an array of slices.
    pub(super) fn split(&mut self, layout: Layout, arguments: &[Term]) -> Term {
        let place = self.code.call(arguments, |runtime, arguments| {
            let text = arguments[0].text()?;
            let limit = arguments.get(2).map_or(Some(-1), |limit| limit.int())?.try_into().unwrap_or(usize::MAX);
            match arguments.get(1).map_or(Some(None), |separator| separator.optional(Bare::text))? {
                None => runtime.parts(text::split_whitespace(text, limit)),
                Some("") => None,
                Some(one) if one.len() == 1 => runtime.parts(text.splitn(limit.saturating_add(1), one.chars().next()?)),
                Some(separator) => runtime.parts(text.splitn(limit.saturating_add(1), separator)),
            }
        });
        let split = self.code.has_tag(place, Tag::Parts);
        self.code.require(split);
        Term::Virtual(Form::Parts(layout), [0, 1].map(|at| Term::Int(self.code.word(place, at))).into())
    }

    /// One slice of such an array, at a position that is in range.
    pub(super) fn part_at(&mut self, array: Word, position: Word) -> Term {
        let offset = self.code.ins().imul_imm_s(position, PART_SIZE);
        let address = self.code.ins().iadd(array, offset);
        Term::Text(self.code.load(I64, address, 0), self.code.load(I64, address, 8))
    }

    /// One field of an f-string.
    pub(super) fn format(&mut self, value: Term, conversion: u8, spec: Term) -> Flow<Term> {
        let text = [Guess::Plain(Tag::Text)];
        match (&value, conversion, &spec) {
            (Term::Text(..), 0 | b's', Term::None) => Ok(value),
            (Term::Int(_), _, Term::None) => Ok(self.code.compute(&[value], Tag::Text, shortcuts::decimal)),
            _ => self.on_vm(&[value, spec], &text, None, move |vm, values| {
                let converted = match conversion {
                    b'r' => vm.repr(&values[0])?.into(),
                    b's' => vm.str(&values[0])?.into(),
                    b'a' => lang::text::escape_non_ascii(&vm.repr(&values[0])?).into(),
                    _ => values[0].clone(),
                };
                vm.format(&converted, values[1].as_str().unwrap_or_default()).map(Value::from)
            }),
        }
    }
}
