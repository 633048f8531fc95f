//! The line editor: prompts, blocks of several lines, colour, hints and completion.

use std::borrow::Cow;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use rustyline::completion::Completer;
use rustyline::config::BellStyle;
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hinter, HistoryHinter};
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{ColorMode, CompletionType, Config, Context, Event, EventHandler, Result};

use super::history::HistoryFile;
use super::indent::next_indentation;
use super::keys::{Draft, Keys};
use super::{Evaluator, complete, history, input, terminal};
use crate::render::{Canvas, Role, highlight};

/// Longer input is left plain, because every key redraws all of it.
const LONGEST_HIGHLIGHTED: usize = 20_000;

pub enum Reading {
    Input(String),
    /// An empty line, or one given up with Ctrl-C.
    Nothing,
    End,
}

pub struct Editor {
    lines: rustyline::Editor<Assistant, FileHistory>,
    history: HistoryFile,
    keys: Keys,
    canvas: Canvas,
}

impl Editor {
    pub fn new(evaluator: Rc<RefCell<Evaluator>>) -> Result<Self> {
        let canvas = terminal::output_canvas();
        let config = Config::builder()
            .max_history_size(history::ENTRIES)?
            .completion_type(CompletionType::List)
            .completion_show_all_if_ambiguous(true)
            .bell_style(BellStyle::None)
            .color_mode(if canvas.colour { ColorMode::Enabled } else { ColorMode::Disabled })
            .build();
        let mut lines = rustyline::Editor::with_config(config)?;
        let keys = Keys::default();
        lines.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(keys.clone())));
        lines.set_helper(Some(Assistant { evaluator, keys: keys.clone(), canvas }));
        let history = HistoryFile::open(lines.history_mut());
        Ok(Self { lines, history, keys, canvas })
    }

    /// Reads lines until they make a whole input.
    pub fn read(&mut self, number: usize) -> Result<Reading> {
        *self.keys.draft() = Draft::default();
        let mut prompt = format!("In [{number}]: ");
        let mut indentation = String::new();
        loop {
            let styled = self.canvas.paint(Role::Input, &prompt);
            let line = match self.lines.readline_with_initial(&(&prompt, styled), (&indentation, "")) {
                Ok(line) => line,
                Err(ReadlineError::Eof) if self.keys.draft().entered.is_empty() => return Ok(Reading::End),
                Err(ReadlineError::Eof | ReadlineError::Interrupted) => return Ok(Reading::Nothing),
                Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                    terminal::complain("the terminal sent text that is not UTF-8");
                    return Ok(Reading::Nothing);
                }
                Err(error) => return Err(error),
            };
            let mut draft = self.keys.draft();
            // Indentation that the editor supplied and the user left alone is an empty line.
            let line = if line == indentation { "" } else { &line };
            let text = input::clean(&format!("{}{line}", draft.entered));
            if text.trim().is_empty() {
                return Ok(Reading::Nothing);
            }
            if !input::is_unfinished(&text) {
                let text = text.trim_end().to_owned();
                self.history.add(self.lines.history_mut(), &text);
                return Ok(Reading::Input(text));
            }
            indentation = if draft.indents_by_hand { String::new() } else { next_indentation(&text) };
            draft.entered = text + "\n";
            prompt = format!("{:>1$}", "...: ", prompt.len());
        }
    }
}

struct Assistant {
    evaluator: Rc<RefCell<Evaluator>>,
    keys: Keys,
    canvas: Canvas,
}

impl rustyline::Helper for Assistant {}

impl Validator for Assistant {}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<String>)> {
        let mut draft = self.keys.draft();
        if let Some((start, text)) = draft.edit.take() {
            return Ok((start, vec![text]));
        }
        let code = format!("{}{}", draft.entered, &line[..cursor]);
        let search = || complete::complete(&mut self.evaluator.borrow_mut().vm, &code);
        // Having nothing to offer is better than losing the variables.
        let found = catch_unwind(AssertUnwindSafe(search)).unwrap_or_default();
        Ok((cursor.saturating_sub(found.typed), found.candidates))
    }
}

impl Hinter for Assistant {
    type Hint = String;

    fn hint(&self, line: &str, cursor: usize, context: &Context<'_>) -> Option<String> {
        // Without colour a hint would look like typed text.
        let hint = HistoryHinter::new().hint(line, cursor, context).filter(|_| self.canvas.colour)?;
        hint.lines().next().map(str::to_owned)
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let entered = &self.keys.draft().entered;
        if entered.len() + line.len() > LONGEST_HIGHLIGHTED || line.starts_with('!') {
            return line.into();
        }
        highlight(&format!("{entered}{line}"), entered.len(), self.canvas).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        self.canvas.paint(Role::Quiet, hint).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}
