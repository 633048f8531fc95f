//! Inputs that outlive the shell. Access keys never do.

use std::fs;
use std::path::{Path, PathBuf};

use rustyline::Result;
use rustyline::history::{FileHistory, History};

use super::{data_folder, terminal};
use crate::render::secrets;

pub const ENTRIES: usize = 10_000;

/// Holds no path once the file has failed, so that the user is told once and the shell goes on.
pub struct HistoryFile(Option<PathBuf>);

impl HistoryFile {
    pub fn open(history: &mut FileHistory) -> Self {
        let mut file = Self(data_folder().map(|folder| folder.join("history")));
        file.access(|path| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            if path.exists() { history.load(path) } else { Ok(()) }
        });
        file
    }

    /// Writes at once, so that a crash loses nothing and shells that run side by side keep each other's inputs.
    pub fn add(&mut self, history: &mut FileHistory, input: &str) {
        let added = history.add(&secrets::mask(input, &[]));
        let variables = secrets::key_variables(input);
        self.access(|path| {
            added?;
            history.append(path)?;
            if variables.is_empty() { Ok(()) } else { mask_earlier(history, path, &variables) }
        });
    }

    fn access(&mut self, work: impl FnOnce(&Path) -> Result<()>) {
        if let Some(path) = &self.0
            && let Err(error) = work(path)
        {
            terminal::complain(format_args!("history will not be saved: {}: {error}", path.display()));
            self.0 = None;
        }
    }
}

/// Masks the inputs that gave values to variables which have now turned out to be keys.
fn mask_earlier(history: &mut FileHistory, path: &Path, variables: &[String]) -> Result<()> {
    history.clear()?;
    history.load(path)?;
    let entries: Vec<_> = history.iter().cloned().collect();
    history.clear()?;
    for entry in entries {
        let mentions = variables.iter().any(|name| entry.contains(name));
        history.add_owned(if mentions { secrets::mask(&entry, variables) } else { entry })?;
    }
    history.save(path)
}
