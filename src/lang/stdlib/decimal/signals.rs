//! The exceptions of `decimal`.

use crate::lang::{ClassDef, Error, Value, exc};

const fn declare(name: &'static str, doc: &'static str, bases: &'static [&'static ClassDef]) -> ClassDef {
    ClassDef::new("decimal", name, doc).bases(bases)
}

pub static BASE: ClassDef =
    declare("DecimalException", "Any failure of decimal arithmetic.", &[&exc::ARITHMETIC_ERROR]);
pub static INVALID: ClassDef = declare("InvalidOperation", "The operation has no answer.", &[&BASE]);
pub static OVERFLOW: ClassDef = declare("Overflow", "The answer is too large.", &[&BASE]);
pub static DIVISION_BY_ZERO: ClassDef =
    declare("DivisionByZero", "The divisor is zero.", &[&BASE, &exc::ZERO_DIVISION_ERROR]);
pub static CONVERSION_SYNTAX: ClassDef = declare("ConversionSyntax", "The text is not a number.", &[&INVALID]);
pub static DIVISION_IMPOSSIBLE: ClassDef =
    declare("DivisionImpossible", "The quotient has too many digits.", &[&INVALID]);
pub static DIVISION_UNDEFINED: ClassDef =
    declare("DivisionUndefined", "Zero was divided by zero.", &[&INVALID, &exc::ZERO_DIVISION_ERROR]);

/// As in CPython, the kinds of invalid operation are named in the exception's argument, but not raised themselves.
pub fn signal(condition: &'static ClassDef) -> Error {
    let raised = if condition.derives(&INVALID) { &INVALID } else { condition };
    Error::with_args(raised, vec![Value::list(vec![condition.value()])])
}

pub fn invalid() -> Error {
    signal(&INVALID)
}
