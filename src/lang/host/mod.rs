//! How Rust code gives scripts functions, classes, modules and objects.

mod args;
mod convert;
mod declare;
mod object;
mod signature;

pub use args::{Args, Builtin};
pub use convert::FromValue;
pub use declare::{ClassDef, Function, Help, Member, Method, ModuleDef, Property, Role};
pub use object::{HostObject, Object};
pub use signature::Parameters;
