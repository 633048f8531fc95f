//! Calls a native function with its arguments matched to its signature.

use std::cell::OnceCell;
use std::ops::Index;
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::declare::Member;
use super::signature::Signature;
use super::{ClassDef, FromValue, Role};
use crate::lang::{Result, Str, Value, Vm};

/// A native function, method or property, as a value.
pub struct Builtin {
    pub member: &'static dyn Member,
    pub role: Role,
    pub owner: Option<&'static ClassDef>,
    signature: OnceCell<Box<Signature>>,
}

impl Builtin {
    pub fn value(member: &'static dyn Member, role: Role, owner: Option<&'static ClassDef>) -> Value {
        Value::Builtin(Rc::new(Self { member, role, owner, signature: OnceCell::new() }))
    }

    pub fn name(&self) -> &'static str {
        self.member.help().name()
    }

    pub fn qualified_name(&self) -> Str {
        match self.owner {
            Some(owner) if self.role != Role::Constructor => format!("{}.{}", owner.name, self.name()).into(),
            _ => self.name().into(),
        }
    }

    #[inline(always)]
    pub fn call(&self, vm: &mut Vm, this: &Value, args: &[Value], keywords: &[(Str, Value)]) -> Result<Value> {
        let signature = &**self.signature.get_or_init(|| Box::new(Signature::parse(self.member.help().signature)));
        let (values, rest) = args.split_at(args.len().min(signature.parameters.positional));
        let given = Args { signature, this, values, rest, keywords };
        if keywords.is_empty()
            && args.len() >= signature.required
            && (rest.is_empty() || signature.parameters.takes_rest)
        {
            self.member.call(vm, &given)
        } else {
            self.bind_and_call(vm, args, given)
        }
    }

    #[inline(never)]
    fn bind_and_call(&self, vm: &mut Vm, args: &[Value], given: Args) -> Result<Value> {
        let Signature { parameters, defaults, .. } = given.signature;
        let mut slots: SmallVec<[Value; 8]> = smallvec![Value::Unbound; parameters.names.len()];
        let extra = parameters.bind(&|| self.qualified_name(), defaults, args, given.keywords, &mut slots)?;
        self.member.call(vm, &Args { values: &slots, keywords: &extra, ..given })
    }
}

/// The arguments of one call, by the names in the signature.
pub struct Args<'a> {
    signature: &'a Signature,
    this: &'a Value,
    /// Unbound or missing where the default applies.
    values: &'a [Value],
    rest: &'a [Value],
    keywords: &'a [(Str, Value)],
}

impl<'a> Args<'a> {
    fn position(&self, name: &str) -> usize {
        let position = self.signature.parameters.names.iter().position(|candidate| &**candidate == name);
        position.unwrap_or_else(|| panic!("{}() declares no parameter '{name}'", self.signature.name))
    }

    /// The argument at a position, unless it was left out.
    #[inline(always)]
    pub fn given_at(&self, position: usize) -> Option<&'a Value> {
        self.values.get(position).filter(|value| value.is_bound())
    }

    #[inline(always)]
    fn at(&self, position: usize) -> &'a Value {
        self.given_at(position).unwrap_or_else(|| &self.signature.defaults[position])
    }

    pub fn given(&self, name: &str) -> Option<&'a Value> {
        self.given_at(self.position(name))
    }

    pub fn value(&self, name: &str) -> &'a Value {
        self.at(self.position(name))
    }

    pub fn get<T: FromValue<'a>>(&self, name: &str) -> Result<T> {
        self.get_at(self.position(name))
    }

    #[inline]
    pub fn get_at<T: FromValue<'a>>(&self, position: usize) -> Result<T> {
        T::from_value(self.at(position))
            .map_err(|error| error.about_argument(self.signature.name, &self.signature.parameters.names[position]))
    }

    /// What `*args` took.
    pub fn rest(&self) -> &'a [Value] {
        self.rest
    }

    /// What `**kwargs` took.
    pub fn keywords(&self) -> &'a [(Str, Value)] {
        self.keywords
    }

    /// The receiver of a method; the class, for a constructor or a function that belongs to a class.
    pub fn this(&self) -> &'a Value {
        self.this
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.signature.parameters.names.iter().map(|name| &**name)
    }

    /// The name of the function that was called.
    pub fn function_name(&self) -> &'static str {
        self.signature.name
    }
}

impl Index<usize> for Args<'_> {
    type Output = Value;

    #[inline(always)]
    fn index(&self, position: usize) -> &Value {
        self.at(position)
    }
}
