//! A bar on standard error while a query takes long enough to notice.

use std::cell::RefCell;
use std::io::{self, Write};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::engine::{Progress, Watcher};

const DELAY: Duration = Duration::from_millis(300);
const WITH_TOTAL: &str = "{spinner} {bar:20.cyan/dim} {human_pos} of {human_len} rows  {msg}  {eta} left";
/// For a file of unknown length, and for the work that goes on once every row is read.
const WITHOUT_TOTAL: &str = "{spinner} {human_pos} rows read  {msg}  {elapsed}";

/// `None` when standard error cannot show a bar.
pub fn progress_bar() -> Option<Box<dyn Watcher>> {
    (!ProgressDrawTarget::stderr().is_hidden()).then(|| Box::new(Bar::default()) as _)
}

#[derive(Default)]
struct Bar(RefCell<Option<ProgressBar>>);

impl Watcher for Bar {
    fn update(&self, progress: Progress) {
        if progress.elapsed < DELAY {
            return;
        }
        let mut shown = self.0.borrow_mut();
        let bar = shown.get_or_insert_with(|| ProgressBar::no_length().with_elapsed(progress.elapsed));
        let total = progress.total.filter(|total| progress.rows < *total);
        let style = ProgressStyle::with_template(if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL });
        bar.set_style(style.expect("the templates are well formed").progress_chars("━╸─"));
        let rate = progress.rows as f64 / progress.elapsed.as_secs_f64();
        bar.set_message(format!("{}/s", HumanCount(rate as u64)));
        bar.update(|state| {
            state.set_len(total.unwrap_or(progress.rows));
            state.set_pos(progress.rows);
        });
        // indicatif leaves the cursor at the edge, where an echoed `^C` would start a new line and strand the bar.
        write!(io::stderr(), "\r").ok();
    }

    fn finish(&self) {
        if let Some(bar) = self.0.take() {
            bar.finish_and_clear();
        }
    }
}
