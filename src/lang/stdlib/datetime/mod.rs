//! The `datetime` module, on chrono's naive types.

mod clock;
mod date;
mod delta;
mod iso;
pub(super) mod local;
mod moment;
pub(super) mod text;
mod zone;

use std::cmp::Ordering;

pub use date::{DATE, Date};
pub use delta::{Delta, TIMEDELTA};
pub use moment::{DATETIME, DateTime};

use crate::lang::{Args, ClassDef, CompareOp, Error, Instance, ModuleDef, Result, Value, Vm};

pub static MODULE: ModuleDef = ModuleDef::new("datetime", "Dates, times and the differences between them.")
    .classes(&[&DATE, &DATETIME, &clock::TIME, &TIMEDELTA, &zone::TZINFO, &zone::TIMEZONE])
    .init(|_, module| {
        module.set("MINYEAR", 1);
        module.set("MAXYEAR", 9999);
        module.set("UTC", zone::utc());
        Ok(())
    });

pub(super) static IMMUTABLE: [&ClassDef; 4] = [&DATE, &clock::TIME, &TIMEDELTA, &zone::TIMEZONE];

/// An integer argument, or `current` where it was left out.
fn field(vm: &mut Vm, args: &Args, name: &str, current: impl Into<i64>) -> Result<i64> {
    args.given(name).map_or(Ok(current.into()), |value| vm.to_index(value))
}

/// What a class method or `replace` made, as an instance of the script's subclass if it was called on one.
fn as_own_class(args: &Args, made: impl Into<Value>) -> Value {
    let made = made.into();
    match args.this() {
        Value::Class(class) if class.def.is_none() => Instance::wrap(class.clone(), made),
        this @ Value::Instance(_) => Instance::wrap(this.class(), made),
        _ => made,
    }
}

/// The answer to a comparison. Values with no `order` between them are unequal, and cannot be ranked.
fn compared(op: CompareOp, order: Option<Ordering>, complaint: &str) -> Result<Option<Value>> {
    match (order, op) {
        (Some(order), _) => Ok(Some(op.holds(order).into())),
        (None, CompareOp::Eq | CompareOp::Ne) => Ok(Some(matches!(op, CompareOp::Ne).into())),
        (None, _) => Err(Error::type_error(complaint)),
    }
}
