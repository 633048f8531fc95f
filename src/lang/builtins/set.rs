//! The methods and operators of `set` and `frozenset`.

use std::rc::Rc;

use crate::lang::{Args, BinaryOp, CompareOp, Error, Function, Method, Result, Set, Value, Vm, exc};

fn set_of(vm: &mut Vm, items: &Value, frozen: bool) -> Result<Rc<Set>> {
    let set = Set::new(frozen);
    set.update(vm, items).map(|()| set)
}

fn as_set(vm: &mut Vm, items: &Value) -> Result<Rc<Set>> {
    if let Value::Set(set) = items.native() { Ok(set.clone()) } else { set_of(vm, items, false) }
}

/// The items of `items` that are, or are not, in `other`.
fn select(vm: &mut Vm, items: Vec<Value>, other: &Set, present: bool, frozen: bool) -> Result<Rc<Set>> {
    let selected = Set::new(frozen);
    for item in items {
        if other.contains(vm, &item)? == present {
            selected.add(vm, item)?;
        }
    }
    Ok(selected)
}

/// `set op other`, as a new set of the same kind. `None` if sets have no such operator.
pub fn combine(vm: &mut Vm, op: BinaryOp, set: &Rc<Set>, other: &Value) -> Result<Option<Value>> {
    let combined = match (op, other.native()) {
        (BinaryOp::And, Value::Set(other)) if other.len() > set.len() => {
            select(vm, set.to_vec(), other, true, set.frozen)?
        }
        (BinaryOp::And, _) => vm.collect(other).and_then(|items| select(vm, items, set, true, set.frozen))?,
        (BinaryOp::Sub, _) => {
            as_set(vm, other).and_then(|other| select(vm, set.to_vec(), &other, false, set.frozen))?
        }
        (BinaryOp::Or | BinaryOp::Xor, _) => {
            let this = Value::Set(set.clone());
            let (first, second) = if op == BinaryOp::Or { (&this, other) } else { (other, &this) };
            let copy = set_of(vm, first, set.frozen)?;
            modify(vm, op, &copy, second).map(|_| copy)?
        }
        _ => return Ok(None),
    };
    Ok(Some(combined.into()))
}

/// `set op= other`. Returns whether sets have such an operator.
pub fn modify(vm: &mut Vm, op: BinaryOp, set: &Rc<Set>, other: &Value) -> Result<bool> {
    match op {
        BinaryOp::Or => set.update(vm, other)?,
        BinaryOp::And => combine(vm, op, set, other)?
            .iter()
            .try_for_each(|common| as_set(vm, common).map(|common| set.replace(&common)))?,
        BinaryOp::Sub => vm.collect(other)?.iter().try_for_each(|item| set.remove(vm, item).map(drop))?,
        BinaryOp::Xor => {
            as_set(vm, other)?
                .to_vec()
                .into_iter()
                .try_for_each(|item| if set.remove(vm, &item)? { Ok(()) } else { set.add(vm, item) })?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Compares two sets, or views of dicts, by inclusion.
pub fn relate(vm: &mut Vm, op: CompareOp, a: &Value, b: &Value) -> Result<bool> {
    match op {
        CompareOp::Ne => return relate(vm, CompareOp::Eq, a, b).map(|equal| !equal),
        CompareOp::Gt | CompareOp::Ge => return relate(vm, op.swapped(), b, a),
        _ if !op.holds(vm.len(a)?.cmp(&vm.len(b)?)) => return Ok(false),
        _ => {}
    }
    for item in vm.collect(a)? {
        if !vm.contains(b, &item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn related(vm: &mut Vm, op: CompareOp, args: &Args) -> Result<Value> {
    as_set(vm, &args[0]).and_then(|other| relate(vm, op, args.this().native(), &other.into())).map(Value::Bool)
}

fn combined(vm: &mut Vm, op: BinaryOp, args: &Args, others: &[Value]) -> Result<Value> {
    let this = as_set(vm, args.this())?;
    if others.is_empty() {
        return set_of(vm, args.this(), this.frozen).map(Value::Set);
    }
    others.iter().try_fold(Value::Set(this), |set, other| {
        as_set(vm, &set).and_then(|set| combine(vm, op, &set, other)).map(Value::from)
    })
}

fn modified(vm: &mut Vm, op: BinaryOp, args: &Args, others: &[Value]) -> Result<Value> {
    let this = as_set(vm, args.this())?;
    others.iter().try_for_each(|other| modify(vm, op, &this, other).map(drop)).map(Value::from)
}

pub const NEW: Function =
    Function::new("set(iterable=(), /)", "A set of the items.", |vm, args| set_of(vm, &args[0], false).map(Value::Set));

pub const NEW_FROZEN: Function =
    Function::new("frozenset(iterable=(), /)", "An immutable set of the items.", |vm, args| {
        set_of(vm, &args[0], true).map(Value::Set)
    });

pub const METHODS: &[Method<Set>] = &[
    Method::new("copy()", "A shallow copy.", |vm, _, args| combined(vm, BinaryOp::Or, args, &[])),
    Method::new("union(*others)", "The items that are in any.", |vm, _, args| {
        combined(vm, BinaryOp::Or, args, args.rest())
    }),
    Method::new("intersection(*others)", "The items that are in all.", |vm, _, args| {
        combined(vm, BinaryOp::And, args, args.rest())
    }),
    Method::new("difference(*others)", "The items that are in none of the others.", |vm, _, args| {
        combined(vm, BinaryOp::Sub, args, args.rest())
    }),
    Method::new("symmetric_difference(other, /)", "The items that are in only one.", |vm, _, args| {
        combined(vm, BinaryOp::Xor, args, std::slice::from_ref(&args[0]))
    }),
    Method::new("issubset(other, /)", "Whether the other has every item.", |vm, _, args| {
        related(vm, CompareOp::Le, args)
    }),
    Method::new("issuperset(other, /)", "Whether it has every item of the other.", |vm, _, args| {
        related(vm, CompareOp::Ge, args)
    }),
    Method::new("isdisjoint(other, /)", "Whether the two have nothing in common.", |vm, _, args| {
        let common = combined(vm, BinaryOp::And, args, std::slice::from_ref(&args[0]))?;
        Ok((!vm.truth(&common)?).into())
    }),
];

pub const MUTATORS: &[Method<Set>] = &[
    Method::new("__init__(iterable=(), /)", "Replace the items.", |vm, set, args| {
        set_of(vm, &args[0], false).map(|items| set.replace(&items)).map(Value::from)
    }),
    Method::new("add(item, /)", "Add an item.", |vm, set, args| set.add(vm, args[0].clone()).map(Value::from)),
    Method::new("discard(item, /)", "Remove an item if it is there.", |vm, set, args| {
        set.remove(vm, &args[0]).map(|_| Value::None)
    }),
    Method::new("remove(item, /)", "Remove an item that must be there.", |vm, set, args| {
        set.remove(vm, &args[0])?.then_some(Value::None).ok_or_else(|| Error::key_error(args[0].clone()))
    }),
    Method::new("pop()", "Remove and return any item.", |_, set, _| {
        set.pop().ok_or_else(|| Error::new(&exc::KEY_ERROR, "pop from an empty set"))
    }),
    Method::new("clear()", "Remove every item.", |_, set, _| {
        set.clear();
        Ok(Value::None)
    }),
    Method::new("update(*others)", "Add the items of the others.", |vm, _, args| {
        modified(vm, BinaryOp::Or, args, args.rest())
    }),
    Method::new("intersection_update(*others)", "Keep the items that are in all.", |vm, _, args| {
        modified(vm, BinaryOp::And, args, args.rest())
    }),
    Method::new("difference_update(*others)", "Remove the items of the others.", |vm, _, args| {
        modified(vm, BinaryOp::Sub, args, args.rest())
    }),
    Method::new("symmetric_difference_update(other, /)", "Keep the items that are in only one.", |vm, _, args| {
        modified(vm, BinaryOp::Xor, args, std::slice::from_ref(&args[0]))
    }),
];
