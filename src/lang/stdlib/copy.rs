//! What the `copy` module needs to know about the insides of values.

use super::{datetime, decimal, re};
use crate::lang::{Error, Function, Instance, ModuleDef, Value};

pub static MODULE: ModuleDef =
    ModuleDef::new("copy", "Shallow and deep copies.").functions(&[FUNCTIONS]).source(include_str!("python/copy.py"));

const FUNCTIONS: &[Function] = &[
    Function::new("_is_immutable(value)", "Whether a copy may be the value itself.", |_, args| {
        let others = [&decimal::DECIMAL, &re::PATTERN, &re::MATCH];
        Ok(Value::Bool(match &args[0] {
            Value::Tuple(_) | Value::List(_) | Value::Dict(_) | Value::Set(_) => false,
            Value::Instance(_) | Value::Generator(_) | Value::Module(_) => false,
            object @ Value::Object(_) => {
                datetime::IMMUTABLE.iter().chain(&others).any(|class| object.is_instance(class))
            }
            _ => true,
        }))
    }),
    Function::new(
        "_payload(value)",
        "The built-in value that an instance extends, or else the value itself.",
        |_, args| Ok(args[0].native().clone()),
    ),
    Function::new("_bare_copy(value, payload)", "An instance of the same class, with no attributes.", |_, args| {
        match &args[0] {
            Value::Instance(_) => {
                Ok(Instance::wrap(args[0].class(), super::present(&args[1]).cloned().unwrap_or_default()))
            }
            other => Err(Error::type_error(format!("cannot copy '{}' object", other.type_name()))),
        }
    }),
];
