//! The facts that compiled code takes for granted, and that a row on the VM could change.

use std::rc::Rc;

use hashbrown::HashMap;

use crate::lang::{Class, Closure, Dict, Str, Value, Vm};

pub enum Fact {
    /// A module's variable, or else a built-in.
    Global(Rc<Dict>, Str),
    ClassAttribute(Rc<Class>, Str),
    Default(Rc<Closure>, usize),
}

impl Fact {
    fn read(&self, vm: &Vm) -> Option<Value> {
        match self {
            Self::Global(globals, name) => vm.resolve(globals, name),
            Self::ClassAttribute(class, name) => class.lookup(name),
            Self::Default(closure, parameter) => closure.default(*parameter),
        }
    }
}

#[derive(Default)]
pub struct Assumptions {
    /// By the address of the owner, and the name or the position within it.
    facts: HashMap<(usize, String), (Fact, Option<Value>)>,
    /// The dicts in which globals were looked up.
    pub globals: Vec<Rc<Dict>>,
}

impl Assumptions {
    /// Reads a fact, and remembers it.
    pub fn assume(&mut self, vm: &Vm, fact: Fact) -> Option<Value> {
        let key = match &fact {
            Fact::Global(globals, name) => {
                if !self.globals.iter().any(|known| Rc::ptr_eq(known, globals)) {
                    self.globals.push(globals.clone());
                }
                (Rc::as_ptr(globals).addr(), name.to_string())
            }
            Fact::ClassAttribute(class, name) => (Rc::as_ptr(class).addr(), name.to_string()),
            Fact::Default(closure, parameter) => (Rc::as_ptr(closure).addr(), parameter.to_string()),
        };
        let value = fact.read(vm);
        self.facts.insert(key, (fact, value.clone()));
        value
    }

    pub fn hold(&self, vm: &Vm) -> bool {
        self.facts.values().all(|(fact, earlier)| match (fact.read(vm), earlier) {
            (Some(now), Some(earlier)) => now.is(earlier),
            (now, earlier) => now.is_none() && earlier.is_none(),
        })
    }
}
