//! The changes that removed rows, and undoing them.

use rusqlite::{Connection, params};

use super::catalog::{DAY_MS, execute, now, select};
use super::{Warehouse, table};
use crate::data::{Error, ErrorKind, Result, TableName};

/// How long a change can be undone.
pub(super) const UNDO_MS: i64 = DAY_MS;

#[derive(Debug, Clone, Copy)]
pub(super) enum Action {
    Overwrite,
    Truncate,
    Drop,
    DropPartition,
    Expire,
    Restore,
    Resource,
}

impl Action {
    fn name(self) -> &'static str {
        match self {
            Self::Overwrite => "overwrite",
            Self::Truncate => "truncate",
            Self::Drop => "drop",
            Self::DropPartition => "drop partition",
            Self::Expire => "expire",
            Self::Restore => "restore",
            Self::Resource => "resource",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub id: i64,
    pub action: String,
    /// Milliseconds since 1970.
    pub time: i64,
    /// How many rows undoing it brings back.
    pub rows: u64,
}

/// Returns the id under which to retire what the change removes.
pub(super) fn record(catalog: &Connection, subject: &TableName, action: Action) -> Result<i64> {
    let sql = "INSERT INTO changes (project, name, action, time) VALUES (?, ?, ?, ?)";
    execute(catalog, sql, params![subject.project, subject.name, action.name(), now()])?;
    Ok(catalog.last_insert_rowid())
}

impl Warehouse {
    /// The changes to tables of this name that can still be undone, latest first.
    pub fn changes(&self, name: &TableName) -> Result<Vec<Change>> {
        self.catalog.read(|catalog| undoable(catalog, name))
    }

    /// Brings back what a change removed: by default, the latest. What stands in its place is
    /// retired in turn, so that a restore can itself be undone.
    pub fn restore(&self, name: &TableName, change: Option<i64>) -> Result<()> {
        self.catalog.write(|catalog| {
            let changes = undoable(catalog, name)?;
            let Some(undone) = changes.iter().find(|found| change.is_none_or(|id| id == found.id)) else {
                let which = change.map_or("no change".to_owned(), |id| format!("no change {id}"));
                return Err(Error::new(ErrorKind::NoSuchObject, format!("table '{}' has {which} to undo", name.name))
                    .hint(format!("o.list_table_changes('{}') lists those of the last day", name.name)));
            };
            restore(catalog, name, undone.id)
        })
    }
}

fn undoable(catalog: &Connection, name: &TableName) -> Result<Vec<Change>> {
    let sql = "
        SELECT id, action, time,
            (SELECT total(rows) FROM partitions p JOIN files ON partition_id = p.id WHERE p.retired_by = c.id)
          + (SELECT total(rows) FROM tables t JOIN partitions p ON table_id = t.id JOIN files ON partition_id = p.id
             WHERE t.retired_by = c.id AND p.retired_by IS NULL)
        FROM changes c
        WHERE project = ? AND name = ? AND time > ?
          AND (EXISTS (SELECT 1 FROM tables WHERE retired_by = c.id) OR EXISTS (SELECT 1 FROM partitions WHERE retired_by = c.id))
        ORDER BY id DESC";
    select(catalog, sql, params![name.project, name.name, now() - UNDO_MS], |row| {
        Ok(Change { id: row.get(0)?, action: row.get(1)?, time: row.get(2)?, rows: row.get::<_, f64>(3)? as u64 })
    })
}

fn restore(catalog: &Connection, name: &TableName, undone: i64) -> Result<()> {
    let sql = "SELECT id FROM tables WHERE retired_by = ?1 UNION SELECT table_id FROM partitions WHERE retired_by = ?1";
    let restored: i64 = select(catalog, sql, [undone], |row| row.get(0))?[0];
    let change = record(catalog, name, Action::Restore)?;
    if let Some(live) = table::find(catalog, name)?.filter(|live| live.id != restored) {
        table::retire(catalog, live.id, change)?;
    }
    execute(catalog, "UPDATE tables SET retired_by = NULL WHERE id = ?", [restored])?;
    execute(
        catalog,
        "UPDATE partitions SET retired_by = ?1
         WHERE table_id = ?2 AND retired_by IS NULL
           AND (added_by = ?3 OR key IN (SELECT key FROM partitions WHERE retired_by = ?3))",
        [change, restored, undone],
    )?;
    // A fresh time, or what had expired would expire again at once.
    let sql = "UPDATE partitions SET retired_by = NULL, added_by = ?, modified = ? WHERE retired_by = ?";
    execute(catalog, sql, [change, now(), undone])?;
    table::touch(catalog, restored)
}
