//! Decides where each name lives.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use ruff_text_size::TextRange;

use super::{Reg, Shared, Storage, syntax_error};
use crate::base::Source;
use crate::lang::Result;

pub type ScopeId = usize;
pub type Names = IndexSet<Box<str>, foldhash::fast::FixedState>;
/// A name and the scope that binds it.
pub type Binding = (ScopeId, Box<str>);

/// The hidden first parameter of a class body or a generator expression.
pub const HIDDEN_ARGUMENT: &str = ".0";
pub const CLASS_VARIABLE: &str = "__class__";

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Kind {
    #[default]
    Module,
    /// A class body, or the top level of code that has its own namespace.
    Namespace,
    Function,
    GeneratorExpression,
    /// A list, set or dict comprehension. It runs in the registers of the enclosing code.
    Comprehension,
}

#[derive(Default)]
pub struct Scope {
    pub kind: Kind,
    pub parent: Option<ScopeId>,
    /// The scope whose code, and registers, this one uses.
    pub frame: ScopeId,
    /// The class whose private names are mangled here.
    pub class_name: Option<Box<str>>,
    /// Parameters come first, in the order of their registers.
    pub bound: Names,
    pub parameters: usize,
    pub used: Names,
    pub globals: HashSet<Box<str>>,
    pub nonlocals: HashMap<Box<str>, TextRange>,
    /// Names that `del` or `:=` may change in the middle of other work, so that each read must check and copy.
    pub unstable: HashSet<Box<str>>,
    pub is_generator: bool,
    pub has_annotations: bool,
    /// For a scope with code of its own: its registers, each with whether inner functions share it.
    pub registers: IndexMap<Binding, bool, foldhash::fast::FixedState>,
    pub captures: IndexSet<Binding, foldhash::fast::FixedState>,
}

#[derive(Default)]
pub struct Scopes {
    pub all: Vec<Scope>,
    /// By the range of the syntax that opens each.
    pub opened_at: HashMap<TextRange, ScopeId>,
    /// `from __future__ import annotations`.
    pub annotations_are_text: bool,
}

/// Inside a class, `__name` stands for `_Class__name`.
pub fn mangle(class: Option<&str>, name: &str) -> Box<str> {
    match class.map(|class| class.trim_start_matches('_')) {
        Some(class) if name.starts_with("__") && !name.ends_with("__") && !class.is_empty() => {
            format!("_{class}{name}").into()
        }
        _ => name.into(),
    }
}

impl Scope {
    pub fn mangle(&self, name: &str) -> Box<str> {
        mangle(self.class_name.as_deref(), name)
    }

    fn keeps_in_register(&self, name: &str) -> bool {
        match self.kind {
            Kind::Module => false,
            Kind::Namespace => name == HIDDEN_ARGUMENT || name == CLASS_VARIABLE && self.parent.is_some(),
            _ => true,
        }
    }
}

impl Scopes {
    /// The scope that keeps a name in a register, as seen from `from`.
    pub fn owner(&self, from: ScopeId, name: &str) -> Option<ScopeId> {
        for id in std::iter::successors(Some(from), |&id| self.all[id].parent) {
            let scope = &self.all[id];
            let visible = id == from || scope.kind != Kind::Namespace;
            if visible && scope.globals.contains(name) {
                return None;
            } else if scope.bound.contains(name) && !scope.nonlocals.contains_key(name) {
                if scope.keeps_in_register(name) {
                    return Some(id);
                } else if visible {
                    return None;
                }
            }
        }
        None
    }

    /// Gives out registers, and threads each captured variable through the functions between its use and its owner.
    pub fn resolve(&mut self, source: &Arc<Source>) -> Result<()> {
        for id in 0..self.all.len() {
            let scope = &self.all[id];
            let (frame, own) = (scope.frame, scope.bound.iter().filter(|name| self.owner(id, name) == Some(id)));
            let registers: Vec<_> = own.map(|name| ((id, name.clone()), false)).collect();
            self.all[frame].registers.extend(registers);
        }
        for id in 0..self.all.len() {
            if let Some((name, range)) = self.all[id].nonlocals.iter().find(|(name, _)| self.owner(id, name).is_none())
            {
                return Err(syntax_error(source, format!("no binding for nonlocal '{name}' found"), *range));
            }
            let scope = &self.all[id];
            let names = scope.used.iter().chain(&scope.bound);
            let outer = names.filter_map(|name| {
                self.owner(id, name).filter(|&owner| owner != id).map(|owner| (owner, name.clone()))
            });
            for binding in outer.collect::<Vec<_>>() {
                let (home, mut frame) = (self.all[binding.0].frame, self.all[id].frame);
                while frame != home {
                    self.all[home].registers.insert(binding.clone(), true);
                    self.all[frame].captures.insert(binding.clone());
                    frame = self.all[frame].parent.map_or(home, |parent| self.all[parent].frame);
                }
            }
        }
        Ok(())
    }

    pub fn storage(&self, from: ScopeId, name: &str) -> Storage {
        let scope = &self.all[from];
        match self.owner(from, name).and_then(|owner| self.locate(scope.frame, &(owner, name.into()))) {
            Some(storage) => storage,
            None if scope.kind == Kind::Namespace && !scope.globals.contains(name) => Storage::Namespace,
            None => Storage::Global,
        }
    }

    pub fn locate(&self, frame: ScopeId, binding: &Binding) -> Option<Storage> {
        let frame = &self.all[frame];
        Some(match frame.registers.get_full(binding) {
            Some((reg, _, false)) => Storage::Local(reg as Reg),
            Some((reg, _, true)) => Storage::Shared(Shared::Own(reg as Reg)),
            None => Storage::Shared(Shared::Captured(frame.captures.get_index_of(binding)? as u16)),
        })
    }
}
