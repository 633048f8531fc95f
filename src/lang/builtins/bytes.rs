//! `bytes` and `bytearray`.
//!
//! Most of their methods are those of `str`, run on text in which each byte that Unicode would give a meaning to
//! stands as a private-use character.

use std::borrow::Cow;
use std::cell::RefCell;

use crate::lang::transfer::Recipe;
use crate::lang::vm::{position_in, unhashable};
use crate::lang::{
    Args, BinaryOp, ClassDef, CompareOp, Error, Function, Method, Object, Result, Str, Value, Vm, check_size, text,
    types,
};

const PRIVATE_USE: u32 = 0xe000;

fn disguise(bytes: &[u8]) -> String {
    let character = |byte: u8| match byte {
        0x1c..0x20 | 0x80.. => char::from_u32(PRIVATE_USE + u32::from(byte)).unwrap_or_default(),
        _ => byte.into(),
    };
    bytes.iter().copied().map(character).collect()
}

/// An argument, with text in place of its bytes.
fn disguised(value: &Value) -> Result<Value> {
    match value.native() {
        Value::Str(_) => Err(not_bytes(value)),
        Value::Tuple(items) if !items.iter().any(|item| matches!(item, Value::Tuple(_))) => {
            items.iter().map(disguised).collect::<Result<Vec<_>>>().map(Value::tuple)
        }
        _ => Ok(bytes_of(value).map_or_else(|| value.clone(), |bytes| disguise(&bytes).into())),
    }
}

/// A result, with bytes of the same kind as `like` in place of its text.
fn revealed(value: &Value, like: &Value) -> Value {
    match value {
        Value::Str(text) => same_kind(like, text.chars().map(|c| c as u8).collect()),
        Value::Tuple(items) => Value::tuple(items.iter().map(|item| revealed(item, like))),
        Value::List(items) => Value::list(items.borrow().iter().map(|item| revealed(item, like)).collect()),
        other => other.clone(),
    }
}

fn same_kind(like: &Value, bytes: Vec<u8>) -> Value {
    if like.downcast::<ByteArray>().is_some() { ByteArray::value(bytes) } else { Value::bytes(bytes) }
}

fn not_bytes(value: &Value) -> Error {
    Error::type_error(format!("a bytes-like object is required, not '{}'", value.type_name()))
}

pub fn bytes_of(value: &Value) -> Option<Cow<'_, [u8]>> {
    match value.native() {
        Value::Bytes(bytes) => Some(bytes[..].into()),
        other => other.downcast::<ByteArray>().map(|array| array.0.borrow().clone().into()),
    }
}

fn required(value: &Value) -> Result<Cow<'_, [u8]>> {
    bytes_of(value).ok_or_else(|| not_bytes(value))
}

fn byte(vm: &mut Vm, value: &Value) -> Result<u8> {
    vm.to_index(value)?.try_into().map_err(|_| Error::value_error("bytes must be in range(0, 256)"))
}

/// Bytes, or an iterable of integers.
pub fn bytes_from(vm: &mut Vm, source: &Value) -> Result<Vec<u8>> {
    bytes_of(source)
        .map_or_else(|| vm.collect(source)?.iter().map(|item| byte(vm, item)).collect(), |bytes| Ok(bytes.into()))
}

fn construct(vm: &mut Vm, args: &Args) -> Result<Vec<u8>> {
    match (args[0].native(), args.get::<Option<&str>>("encoding")?) {
        (Value::Str(text), Some(encoding)) => text::encode(text, encoding, args.get("errors")?),
        (Value::Str(_), None) => Err(Error::type_error("string argument without an encoding")),
        (_, Some(_)) => Err(Error::type_error("encoding without a string argument")),
        (Value::Int(..0), _) => Err(Error::value_error("negative count")),
        (Value::Int(count), _) => check_size(*count as usize, 1).map(|()| vec![0; *count as usize]),
        _ => vm
            .call_if_defined(&args[0], "__bytes__", &[])
            .and_then(|own| bytes_from(vm, own.as_ref().unwrap_or(&args[0]))),
    }
}

pub const NEW: Function = Function::new(
    "bytes(source=b'', encoding=None, errors='strict')",
    "Encoded text, a count of zeros, or a copy of some integers.",
    |vm, args| construct(vm, args).map(Value::bytes),
);

pub const NEW_ARRAY: Function = Function::new(
    "bytearray(source=b'', encoding=None, errors='strict')",
    "The same as `bytes`, but mutable.",
    |vm, args| construct(vm, args).map(ByteArray::value),
);

pub fn contains(data: &[u8], item: &Value) -> Result<bool> {
    match item.as_int().map(u8::try_from) {
        Some(byte) => Ok(data.contains(&byte.map_err(|_| Error::value_error("byte must be in range(0, 256)"))?)),
        None => Ok(memchr::memmem::find(data, &required(item)?).is_some()),
    }
}

pub fn interpolate(vm: &mut Vm, template: &[u8], values: &Value) -> Result<Value> {
    Ok(revealed(&text::interpolate(vm, &disguise(template), &disguised(values)?)?.into(), &Value::None))
}

fn as_text(vm: &mut Vm, this: &Value, args: &Args) -> Result<Value> {
    let name = args.function_name();
    let mut given = args.rest().iter().map(disguised).collect::<Result<Vec<_>>>()?;
    match given.first_mut() {
        Some(sought @ Value::Int(_)) if ["find", "rfind", "index", "rindex", "count"].contains(&name) => {
            *sought = disguise(&[byte(vm, sought)?]).into()
        }
        Some(parts) if name == "join" => {
            *parts = Value::list(vm.collect(&args.rest()[0])?.iter().map(disguised).collect::<Result<_>>()?)
        }
        _ => {}
    }
    let keywords = args
        .keywords()
        .iter()
        .map(|(key, value)| Ok((key.clone(), disguised(value)?)))
        .collect::<Result<Vec<(Str, _)>>>()?;
    let method = vm.get_attr(&disguise(&required(this)?).into(), name)?;
    Ok(revealed(&vm.call_with(&method, &given, &keywords)?, this))
}

macro_rules! methods {
    ($($name:ident)*; $($own:expr),* $(,)?) => {
        &[$(Method::new(concat!(stringify!($name), "(*args, **kwargs)"), "As for `str`, on ASCII.", as_text),)* $($own),*]
    };
}

pub const METHODS: &[Method<Value>] = methods! {
    capitalize center count endswith expandtabs find index isalnum isalpha isdigit islower isspace istitle isupper
    join ljust lower lstrip partition removeprefix removesuffix replace rfind rindex rjust rpartition rsplit rstrip
    split splitlines startswith strip swapcase title upper zfill;
    Method::new("isascii()", "Whether every byte is below 128.", |_, this, _| Ok(required(this)?.is_ascii().into())),
    Method::new("decode(encoding='utf-8', errors='strict')", "As text.", |_, this, args| {
        text::decode(&required(this)?, args.get_at(0)?, args.get_at(1)?).map(Value::from)
    }),
    Method::new("translate(table, /, delete=b'')", "With some bytes dropped, and each of the rest replaced as a table of 256 says.", |_, this, args| {
let (table, dropped) = (args.get::<Option<&Value>>("table")?.map(required).transpose()?, required(&args[1])?);
if table.as_ref().is_some_and(|table| table.len() != 256) { return Err(Error::value_error("translation table must be 256 characters long")); }
let kept = required(this)?.into_owned().into_iter().filter(|byte| !dropped.contains(byte));
Ok(same_kind(this, kept.map(|byte| table.as_ref().map_or(byte, |table| table[usize::from(byte)])).collect()))
}),
Method::new("hex(sep='')", "Two hexadecimal digits for each byte.", |_, this, args| {
        Ok(required(this)?.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(args.get("sep")?).into())
    }),
};

pub const FUNCTIONS: &[Function] = &[
    Function::new("maketrans(source, target, /)", "A table for `translate`.", |_, args| {
        let (source, target, mut table) = (required(&args[0])?, required(&args[1])?, Vec::from_iter(0..=u8::MAX));
        if source.len() != target.len() {
            return Err(Error::value_error("maketrans arguments must have same length"));
        }
        source.iter().zip(target.iter()).for_each(|(&from, &to)| table[usize::from(from)] = to);
        Ok(Value::bytes(table))
    }),
    Function::new("fromhex(text, /)", "The bytes that hexadecimal digits spell.", |vm, args| {
        let (text, mut bytes) = (args.get::<&str>("text")?, Vec::new());
        let mut digits = text.chars().enumerate();
        while let Some(high) = digits.find(|(_, c)| !c.is_ascii_whitespace()) {
            let digit = |(at, c): (usize, char)| {
                c.to_digit(16).ok_or_else(|| {
                    Error::value_error(format!("non-hexadecimal number found in fromhex() arg at position {at}"))
                })
            };
            bytes.push((digit(high)? * 16 + digit(digits.next().unwrap_or((high.0 + 1, ' ')))?) as u8);
        }
        vm.call(args.this(), &[Value::bytes(bytes)])
    }),
];

pub struct ByteArray(RefCell<Vec<u8>>);

impl ByteArray {
    fn value(bytes: Vec<u8>) -> Value {
        Value::object(Self(RefCell::new(bytes)))
    }

    fn frozen(&self) -> Value {
        Value::bytes(self.0.borrow().clone())
    }

    fn position(&self, index: i64) -> Result<usize> {
        position_in(index, self.0.borrow().len()).ok_or_else(|| Error::index_error("bytearray index out of range"))
    }

    fn edit(&self, change: impl FnOnce(&mut Vec<u8>)) -> Result<Value> {
        change(&mut self.0.borrow_mut());
        Ok(Value::None)
    }

    /// Makes a change of the rarer kind, by making it to a list of the bytes.
    fn as_list<T>(&self, vm: &mut Vm, change: impl FnOnce(&mut Vm, &Value) -> Result<T>) -> Result<T> {
        let list = Value::list(vm.collect(&self.frozen())?);
        let result = change(vm, &list)?;
        self.0.replace(bytes_from(vm, &list)?);
        Ok(result)
    }
}

fn list_method(vm: &mut Vm, array: &ByteArray, args: &Args) -> Result<Value> {
    array.as_list(vm, |vm, list| vm.call_method(list, args.function_name(), args.rest()))
}

fn extend(vm: &mut Vm, array: &ByteArray, args: &Args) -> Result<Value> {
    bytes_from(vm, &args[0]).and_then(|more| array.edit(|bytes| bytes.extend(more)))
}

pub const ARRAY_METHODS: &[Method<ByteArray>] = &[
    Method::new("append(byte, /)", "Add a byte at the end.", |vm, array, args| {
        byte(vm, &args[0]).and_then(|byte| array.edit(|bytes| bytes.push(byte)))
    }),
    Method::new("extend(bytes, /)", "Add bytes at the end.", extend),
    Method::new("__iadd__(bytes, /)", "`self += bytes`.", |vm, array, args| {
        extend(vm, array, args).map(|_| args.this().clone())
    }),
    Method::new("pop(index=-1, /)", "Remove and return the byte at a position.", |vm, array, args| {
        array.position(vm.to_index(&args[0])?).map(|at| array.0.borrow_mut().remove(at).into())
    }),
    Method::new("clear()", "Remove every byte.", |_, array, _| array.edit(Vec::clear)),
    Method::new("reverse()", "Reverse the bytes in place.", |_, array, _| array.edit(|bytes| bytes.reverse())),
    Method::new("copy()", "A copy.", |_, array, _| Ok(ByteArray::value(array.0.borrow().clone()))),
    Method::new("insert(*args)", "As for `list`.", list_method),
    Method::new("remove(*args)", "As for `list`.", list_method),
];

impl Object for ByteArray {
    fn class(&self) -> &'static ClassDef {
        &types::BYTEARRAY
    }

    fn recipe(&self) -> Option<Recipe> {
        let bytes = self.0.borrow().clone();
        Recipe::new([], move |_, _| Ok(Self::value(bytes.clone())))
    }

    fn len(&self, _: &mut Vm) -> Result<Option<usize>> {
        Ok(Some(self.0.borrow().len()))
    }

    fn iter(&self, _: &mut Vm, this: &Value) -> Result<Value> {
        Ok(super::iterators::by_index(this.clone()))
    }

    fn get_item(&self, vm: &mut Vm, key: &Value) -> Result<Value> {
        if let Value::Slice(slice) = key {
            let bytes = self.0.borrow();
            return Ok(Self::value(slice.indices(bytes.len())?.iter().map(|at| bytes[at as usize]).collect()));
        }
        self.position(vm.to_index(key)?).map(|at| self.0.borrow()[at].into())
    }

    fn set_item(&self, vm: &mut Vm, key: &Value, value: Value) -> Result<()> {
        if let Value::Slice(_) = key {
            return self.as_list(vm, |vm, list| vm.set_item(list, key, value));
        }
        let (byte, at) = (byte(vm, &value)?, self.position(vm.to_index(key)?)?);
        self.edit(|bytes| bytes[at] = byte).map(drop)
    }

    fn del_item(&self, vm: &mut Vm, key: &Value) -> Result<()> {
        self.as_list(vm, |vm, list| vm.del_item(list, key))
    }

    fn contains(&self, _: &mut Vm, item: &Value) -> Result<Option<bool>> {
        contains(&self.0.borrow(), item).map(Some)
    }

    fn hash(&self, _: &mut Vm) -> Result<i64> {
        Err(unhashable(&Self::value(Vec::new())))
    }

    fn repr(&self, _: &mut Vm) -> Result<String> {
        Ok(format!("bytearray({})", text::bytes_repr(&self.0.borrow())))
    }

    fn compare(&self, _: &mut Vm, op: CompareOp, other: &Value) -> Result<Option<Value>> {
        Ok(bytes_of(other).map(|other| op.holds(self.0.borrow()[..].cmp(&other)).into()))
    }

    fn binary(&self, vm: &mut Vm, op: BinaryOp, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let plain = bytes_of(other).map_or_else(|| other.clone(), Value::bytes);
        let result = vm.payload_binary(op, &self.frozen(), &plain, reflected)?;
        let stays_bytes = reflected && matches!(other, Value::Bytes(_));
        Ok(result.map(|result| {
            bytes_of(&result).filter(|_| !stays_bytes).map_or_else(|| result.clone(), |bytes| Self::value(bytes.into()))
        }))
    }
}
