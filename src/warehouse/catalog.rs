//! The connection to the catalog, and its transactions.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

use super::{staging, upkeep};
use crate::base::interrupt;
use crate::data::{Error, ErrorKind, Result};

const FILE: &str = "catalog.sqlite";
const FORMAT_VERSION: i32 = 1;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"odsh");
const UPKEEP_INTERVAL: Duration = Duration::from_secs(60);

pub const DAY_MS: i64 = 24 * 60 * 60 * 1000;

pub fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

#[derive(Debug)]
pub struct Catalog {
    root: PathBuf,
    open: Mutex<Option<Open>>,
    commits: AtomicU64,
}

#[derive(Debug)]
struct Open {
    connection: Connection,
    next_upkeep: Instant,
}

impl Catalog {
    pub fn new(root: PathBuf) -> Self {
        Self { root, open: Mutex::new(None), commits: AtomicU64::new(0) }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn commits(&self) -> u64 {
        self.commits.load(Ordering::Relaxed)
    }

    /// Where a path that the catalog holds leads. A catalog may come from anywhere, so it is checked.
    pub fn data_file(&self, path: &str) -> Result<PathBuf> {
        staging::data_file(&self.root, path)
    }

    /// Runs `query` on one consistent state. A warehouse that does not exist yet gives the default.
    pub fn read<T: Default>(&self, query: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let found = self.connected(false, |connection| query(&connection.transaction()?))?;
        Ok(found.unwrap_or_default())
    }

    /// Commits all that `change` does, durably, or none of it.
    pub fn write<T>(&self, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let done = self.connected(true, |connection| commit(connection, change))?;
        self.commits.fetch_add(1, Ordering::Relaxed);
        Ok(done.expect("a missing catalog is created"))
    }

    /// Makes the warehouse if there is none, and refuses one that this version cannot write.
    pub fn prepare(&self) -> Result<()> {
        self.connected(true, |_| Ok(())).map(drop)
    }

    fn connected<T>(&self, create: bool, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<Option<T>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if open.is_none() {
            let connection = self.connect(create).map_err(|error| self.locate(error))?;
            *open = connection.map(|connection| Open { connection, next_upkeep: Instant::now() });
        }
        let Some(Open { connection, next_upkeep }) = open.as_mut() else { return Ok(None) };
        if Instant::now() >= *next_upkeep {
            *next_upkeep = Instant::now() + UPKEEP_INTERVAL;
            // A full or read-only disk must not stop reading; the next upkeep tries again.
            let _ = upkeep::run(connection, &self.root);
        }
        work(connection).map(Some).map_err(|error| self.locate(error))
    }

    fn connect(&self, create: bool) -> Result<Option<Connection>> {
        let path = self.root.join(FILE);
        if !path.try_exists()? {
            if !create {
                return Ok(None);
            }
            std::fs::create_dir_all(&self.root)?;
        }
        let mut connection = Connection::open(path)?;
        connection.busy_handler(Some(wait_for_lock))?;
        let is_empty = is_empty(&*connection.transaction()?)?;
        // EXTRA also syncs the folder once the journal is deleted, which is the moment of commit.
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA")?;
        if is_empty {
            if !create {
                return Ok(None);
            }
            commit(&mut connection, initialise)?;
            self.root.parent().map(staging::sync).transpose()?;
        }
        Ok(Some(connection))
    }

    /// Says which warehouse a failure of the disk or of SQLite concerns.
    pub fn locate(&self, mut error: Error) -> Error {
        if error.kind == ErrorKind::Io {
            error.message = format!("cannot use the warehouse at {}: {}", self.root.display(), error.message);
        }
        error
    }
}

pub fn commit<T>(connection: &mut Connection, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = change(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

/// Whether the database is yet to be initialised. Anything but that or our own format is refused.
fn is_empty(connection: &Connection) -> Result<bool> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, FORMAT_VERSION) => Ok(false),
        (APPLICATION_ID, version) => {
            let message = format!("its format is version {version}, and this odsh reads version {FORMAT_VERSION}");
            Err(Error::new(ErrorKind::Io, message).hint("nothing was changed; a newer odsh will open it"))
        }
        (0, 0) if pragma("schema_version")? == 0 => Ok(true),
        _ => Err(Error::new(ErrorKind::Io, format!("{FILE} belongs to another program"))),
    }
}

fn initialise(transaction: &Transaction) -> Result<()> {
    // Another process may have come first.
    if is_empty(transaction)? {
        transaction.execute_batch(include_str!("catalog.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    Ok(())
}

/// Waits up to about a minute for another process's commit, or until Ctrl-C.
fn wait_for_lock(attempts: i32) -> bool {
    std::thread::sleep(Duration::from_millis(2));
    attempts < 30_000 && !interrupt::requested()
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let message = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) if interrupt::requested() => return Self::interrupted(),
            Some(ErrorCode::DatabaseBusy) => format!("another process has held {FILE} for a minute"),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => format!("{FILE} is damaged"),
            Some(ErrorCode::DiskFull) => io::Error::from(io::ErrorKind::StorageFull).to_string(),
            _ => format!("{FILE}: {error}"),
        };
        Self::new(ErrorKind::Io, message)
    }
}

/// Reads a JSON column.
pub fn json<T: serde::de::DeserializeOwned>(row: &rusqlite::Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}

pub fn to_json<T: serde::Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value).expect("catalog values have text keys")
}

/// Every row of a query.
pub fn select<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>()?)
}

/// Runs a statement, and says how many rows it changed.
pub fn execute(connection: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Result<usize> {
    Ok(connection.prepare_cached(sql)?.execute(parameters)?)
}
