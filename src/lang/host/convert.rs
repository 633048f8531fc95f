//! Conversions between Rust's types and values.

use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::lang::{Class, Dict, Error, List, Module, Object, Range, Result, Set, Str, Value};

/// A type that an argument can be read as. Report a mismatch with [`Error::expected`].
pub trait FromValue<'a>: Sized {
    fn from_value(value: &'a Value) -> Result<Self>;
}

macro_rules! from_value {
    ($($type:ty, $expected:literal, |$value:ident| $read:expr;)*) => {$(
        impl<'a> FromValue<'a> for $type {
            #[inline]
            fn from_value($value: &'a Value) -> Result<Self> {
                $read.ok_or_else(|| Error::expected($expected, $value))
            }
        }
    )*};
}

from_value! {
    Value, "a value", |value| Some(value.clone());
    &'a Value, "a value", |value| Some(value);
    bool, "bool", |value| if value.is_none() { Some(false) } else { value.as_int().map(|int| int != 0) };
    BigInt, "int", |value| value.as_big();
    &'a str, "str", |value| value.as_str();
    String, "str", |value| value.as_str().map(String::from);
    Str, "str", |value| if let Value::Str(text) = value.native() { Some(text.clone()) } else { None };
    &'a [u8], "bytes", |value| if let Value::Bytes(bytes) = value.native() { Some(&bytes[..]) } else { None };
    &'a Rc<Dict>, "dict", |value| if let Value::Dict(dict) = value.native() { Some(dict) } else { None };
    &'a Rc<List>, "list", |value| if let Value::List(list) = value.native() { Some(list) } else { None };
    &'a Rc<Set>, "set", |value| if let Value::Set(set) = value.native() { Some(set) } else { None };
    &'a Rc<Class>, "a class", |value| if let Value::Class(class) = value { Some(class) } else { None };
}

impl FromValue<'_> for f64 {
    #[inline]
    fn from_value(value: &Value) -> Result<Self> {
        value.as_float().ok_or_else(|| match value.native() {
            Value::BigInt(_) => Error::overflow_error("int too large to convert to float"),
            _ => Error::expected("real number", value),
        })
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl FromValue<'_> for $type {
            #[inline]
            fn from_value(value: &Value) -> Result<Self> {
                let fitted = match value.native() {
                    Value::BigInt(big) => Self::try_from(&**big).ok(),
                    _ => Self::try_from(value.as_int().ok_or_else(|| Error::expected("int", value))?).ok(),
                };
                fitted.ok_or_else(|| match value.as_int() {
                    Some(int @ ..0) if Self::MIN == 0 => Error::value_error(format!("must be zero or more, not {int}")),
                    _ => Error::overflow_error("Python int too large to convert to C long"),
                })
            }
        }

        impl From<$type> for Value {
            #[inline]
            fn from(int: $type) -> Self {
                int.to_i64().map_or_else(|| Self::BigInt(Rc::new(int.into())), Self::Int)
            }
        }
    )*};
}

integers!(i32, i64, i128, u8, u32, u64, usize);

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    #[inline]
    fn from_value(value: &'a Value) -> Result<Self> {
        if value.is_none() { Ok(None) } else { T::from_value(value).map(Some) }
    }
}

impl<T: for<'a> FromValue<'a>> FromValue<'_> for Vec<T> {
    fn from_value(value: &Value) -> Result<Self> {
        match value.native() {
            Value::List(list) => list.borrow().iter().map(T::from_value).collect(),
            Value::Tuple(tuple) => tuple.iter().map(T::from_value).collect(),
            _ => Err(Error::expected("a list or tuple", value)),
        }
    }
}

impl<'a, T: Object> FromValue<'a> for &'a T {
    fn from_value(value: &'a Value) -> Result<Self> {
        let name = || std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        value.downcast().ok_or_else(|| Error::expected(name(), value))
    }
}

macro_rules! into_value {
    ($($type:ty, |$input:pat_param| $make:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from($input: $type) -> Self {
                $make
            }
        }
    )*};
}

into_value! {
    (), |()| Self::None;
    bool, |flag| Self::Bool(flag);
    f64, |float| Self::Float(float);
    BigInt, |big| big.to_i64().map_or_else(|| Self::BigInt(Rc::new(big)), Self::Int);
    char, |c| Self::Str(c.into());
    &str, |text| Self::Str(text.into());
    String, |text| Self::Str(text.into());
    Str, |text| Self::Str(text);
    Range, |range| Self::Range(Rc::new(range));
    Rc<Dict>, |dict| Self::Dict(dict);
    Rc<List>, |list| Self::List(list);
    Rc<Set>, |set| Self::Set(set);
    Rc<Class>, |class| Self::Class(class);
    Rc<Module>, |module| Self::Module(module);
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::None, Into::into)
    }
}
