//! JSON values, with their keys in order, and their conversion to and from column values.

use std::borrow::Cow;
use std::fmt::{self, Write};

use base64::Engine;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::parse_cell;
use crate::data::{DataType, Datum};

#[derive(Debug)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Cow<'a, str>),
    Array(Vec<Self>),
    Object(Vec<(Cow<'a, str>, Self)>),
}

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// `None` if the value does not fit the type. In a text column, anything else is kept as JSON.
    pub fn datum(&self, dtype: &DataType) -> Option<Datum> {
        Some(match (self, dtype) {
            (Self::Null, _) => Datum::Null,
            (Self::Text(text), DataType::String) => Datum::Text(text.to_string()),
            (Self::Bool(value), DataType::Boolean) => Datum::Bool(*value),
            (Self::Int(number), DataType::Int64 | DataType::Float64) => Datum::Int(*number),
            (Self::Float(number), DataType::Float64) => Datum::Float(*number),
            (Self::Array(items), DataType::List(item)) => {
                Datum::List(items.iter().map(|value| value.datum(item)).collect::<Option<_>>()?)
            }
            (Self::Object(pairs), DataType::Dict(keys, values)) => {
                let pair = |(key, value): &(Cow<str>, Self)| {
                    Some((Json::Text(Cow::Borrowed(key)).datum(keys)?, value.datum(values)?))
                };
                Datum::Dict(pairs.iter().map(pair).collect::<Option<_>>()?)
            }
            (Self::Object(pairs), DataType::Struct(fields)) => {
                let mut parts = vec![Datum::Null; fields.len()];
                for (key, value) in pairs {
                    let place = fields.iter().position(|field| *field.name == **key)?;
                    parts[place] = value.datum(&fields[place].dtype)?;
                }
                Datum::Struct(parts)
            }
            (Self::Text(text), _) if !dtype.is_nested() => parse_cell(text, dtype)?,
            (_, _) if !dtype.is_nested() => parse_cell(&self.to_string(), dtype)?,
            _ => return None,
        })
    }
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{}", serde_json::Value::from(*number)),
            Self::Text(text) => f.write_str(&quoted(text)),
            Self::Array(items) => joined(f, "[]", items, |f, item| write!(f, "{item}")),
            Self::Object(pairs) => joined(f, "{}", pairs, |f, (key, value)| write!(f, "{}:{value}", quoted(key))),
        }
    }
}

/// A column value, shown as JSON. Times are text, bytes are Base64, and NaN and infinity are null.
pub struct AsJson<'a>(pub &'a Datum, pub &'a DataType);

impl fmt::Display for AsJson<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0, self.1) {
            (Datum::Null, _) => Json::Null.fmt(f),
            (Datum::Bool(value), _) => Json::Bool(*value).fmt(f),
            (Datum::Float(number), _) => Json::Float(*number).fmt(f),
            (number @ (Datum::Int(_) | Datum::Decimal { .. }), _) => number.fmt(f),
            (Datum::List(items), DataType::List(dtype)) => joined(f, "[]", items, |f, item| AsJson(item, dtype).fmt(f)),
            (Datum::Dict(pairs), DataType::Dict(keys, values)) => joined(f, "{}", pairs, |f, (key, value)| {
                write!(f, "{}:{}", quoted(&as_text(key, keys)), AsJson(value, values))
            }),
            (Datum::Struct(parts), DataType::Struct(fields)) => {
                joined(f, "{}", parts.iter().zip(&**fields), |f, (part, field)| {
                    write!(f, "{}:{}", quoted(&field.name), AsJson(part, &field.dtype))
                })
            }
            (other, dtype) => f.write_str(&quoted(&as_text(other, dtype))),
        }
    }
}

/// A value for a format that has only text for it: nested values as JSON, and bytes as Base64.
pub fn as_text(value: &Datum, dtype: &DataType) -> String {
    match value {
        Datum::Bytes(bytes) => base64::prelude::BASE64_STANDARD.encode(bytes),
        _ if dtype.is_nested() => AsJson(value, dtype).to_string(),
        _ => value.to_string(),
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

fn joined<T>(
    f: &mut fmt::Formatter<'_>,
    brackets: &str,
    items: impl IntoIterator<Item = T>,
    show: impl Fn(&mut fmt::Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(&brackets[..1])?;
    for (place, item) in items.into_iter().enumerate() {
        if place > 0 {
            f.write_char(',')?;
        }
        show(f, item)?;
    }
    f.write_str(&brackets[1..])
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'de>, E> {
        Ok(Json::Int(number))
    }

    /// One that is too large for a column of integers keeps its digits, as text.
    fn visit_u64<E>(self, number: u64) -> Result<Json<'de>, E> {
        Ok(number.try_into().map_or_else(|_| Json::Text(number.to_string().into()), Json::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json<'de>, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json<'de>, A::Error> {
        let mut pairs = Vec::new();
        while let Some((Json::Text(key), value)) = entries.next_entry()? {
            pairs.push((key, value));
        }
        Ok(Json::Object(pairs))
    }
}
