//! The keys that know about indentation.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustyline::{Cmd, ConditionalEventHandler, Event, EventContext, KeyCode, KeyEvent, Modifiers, RepeatCount};

use super::indent::{STEP, clause_indentation, indentation, next_indentation, outdented};

/// The input being typed, apart from the line under edit.
#[derive(Default)]
pub struct Draft {
    /// The lines already entered, each with its line break.
    pub entered: String,
    /// Set once the user gives the first indented line its own blanks, as a paste does on a terminal that does
    /// not mark pastes. From then on the editor adds none.
    pub indents_by_hand: bool,
    /// A start and the text to put between it and the cursor. No rustyline command both replaces text and moves
    /// the cursor past it, so a key leaves its edit here and asks for a completion.
    pub edit: Option<(usize, String)>,
}

/// rustyline wants key handlers that could cross threads.
#[derive(Clone, Default)]
pub struct Keys(Arc<Mutex<Draft>>);

impl Keys {
    pub fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ConditionalEventHandler for Keys {
    fn handle(&self, event: &Event, _: RepeatCount, _: bool, context: &EventContext) -> Option<Cmd> {
        let (before, after) = context.line().split_at(context.pos());
        let start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = &before[start..];
        let in_margin = indentation(line) == line;
        let mut draft = self.draft();
        let above = |draft: &Draft| format!("{}{}", draft.entered, &before[..start]);

        let KeyEvent(key, modifiers) = *event.get(0)?;
        let replacement = match (key, modifiers) {
            (KeyCode::Enter, Modifiers::ALT) => return Some(line_break(&draft, before)),
            (KeyCode::Enter, Modifiers::NONE) if after.contains('\n') => return Some(line_break(&draft, before)),
            (KeyCode::Char(' ') | KeyCode::Tab, Modifiers::NONE) if before == STEP && draft.awaits_first_indent() => {
                draft.indents_by_hand = true;
                if key == KeyCode::Tab { STEP } else { " " }.to_owned()
            }
            (KeyCode::Tab, Modifiers::NONE) if in_margin => format!("{line}{STEP}"),
            (KeyCode::Backspace | KeyCode::BackTab, _) if in_margin && !line.is_empty() => outdented(line).to_owned(),
            (KeyCode::Char(':'), Modifiers::NONE) if !draft.indents_by_hand => {
                format!("{}{}:", clause_indentation(&above(&draft), line)?, line.trim_start())
            }
            _ => return None,
        };
        draft.edit = Some((start, replacement));
        Some(Cmd::Complete)
    }
}

fn line_break(draft: &Draft, before: &str) -> Cmd {
    Cmd::Insert(1, format!("\n{}", next_indentation(&format!("{}{before}", draft.entered))))
}

impl Draft {
    fn awaits_first_indent(&self) -> bool {
        !self.indents_by_hand
            && !self.entered.is_empty()
            && self.entered.lines().all(|line| indentation(line).is_empty())
    }
}
