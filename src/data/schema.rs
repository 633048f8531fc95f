//! Named, typed columns.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};
use polars::prelude as pl;

use super::{DataType, Error, ErrorKind, Result};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Arc<str>,
    pub dtype: DataType,
}

impl Field {
    pub fn new(name: impl Into<Arc<str>>, dtype: DataType) -> Self {
        Self { name: name.into(), dtype }
    }

    pub fn physical(&self) -> pl::Field {
        pl::Field::new((&*self.name).into(), self.dtype.physical())
    }
}

/// Columns with distinct names. Cloning is cheap.
#[derive(Debug, Clone, Default)]
pub struct Schema(Arc<Columns>);

#[derive(Debug, Default)]
struct Columns {
    fields: Vec<Field>,
    positions: HashMap<Arc<str>, usize>,
    /// By lower-case name, built on the first look-up that needs it.
    folded: OnceLock<HashMap<String, usize>>,
}

impl Schema {
    pub fn new(fields: Vec<Field>) -> Result<Self> {
        let mut positions = HashMap::with_capacity(fields.len());
        for (position, field) in fields.iter().enumerate() {
            if positions.insert(field.name.clone(), position).is_some() {
                return Err(Error::expression(format!("two columns are named '{}'", field.name))
                    .hint("give one of them another name with .rename()"));
            }
        }
        Ok(Self(Arc::new(Columns { fields, positions, folded: OnceLock::new() })))
    }

    pub fn fields(&self) -> &[Field] {
        &self.0.fields
    }

    pub fn len(&self) -> usize {
        self.0.fields.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.fields.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.fields.iter().map(|field| &*field.name)
    }

    /// The column of that exact name or, failing that, of that name in another case.
    pub fn position(&self, name: &str) -> Option<usize> {
        let folded = || self.names().map(str::to_lowercase).zip(0..).collect();
        let exact = self.0.positions.get(name);
        exact.or_else(|| self.0.folded.get_or_init(folded).get(&name.to_lowercase())).copied()
    }

    /// As [`Self::position`], with an error that suggests a name.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            const LISTED: usize = 12;
            let listed: Vec<_> = self.names().take(LISTED).collect();
            let more = if self.len() > LISTED { ", ..." } else { "" };
            Error::new(ErrorKind::NoSuchColumn, format!("no column named '{name}'"))
                .hint(format!("the columns are {}{more}", listed.join(", ")))
                .suggest(name, self.names())
        })
    }

    pub fn physical(&self) -> pl::Schema {
        self.fields().iter().map(Field::physical).collect()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }
}
