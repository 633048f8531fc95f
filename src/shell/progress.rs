//! A bar on standard error while a query takes long enough to notice.

use std::cell::RefCell;
use std::fmt::Write;
use std::io;
use std::time::Duration;

use console::Term;
use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle, TermLike};

use crate::engine::{Progress, Watcher};

const DELAY: Duration = Duration::from_millis(300);
const WITH_TOTAL: &str = "{spinner} {wide_bar:.cyan/dim} {human_pos} of {human_len} rows  {rate}  {eta} left";
/// For a file of unknown length, and for the work that goes on once every row is read.
const WITHOUT_TOTAL: &str = "{spinner} {human_pos} rows read  {rate}  {elapsed}";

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
        let bar = shown.get_or_insert_with(|| {
            let target = ProgressDrawTarget::term_like(Box::new(Parked(Term::buffered_stderr())));
            ProgressBar::with_draw_target(None, target).with_elapsed(progress.elapsed)
        });
        let total = progress.total.filter(|total| progress.rows < *total);
        bar.set_style(style(if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL }));
        bar.update(|state| {
            state.set_len(total.unwrap_or(progress.rows));
            state.set_pos(progress.rows);
        });
    }

    fn finish(&self) {
        if let Some(bar) = self.0.take() {
            bar.finish_and_clear();
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    let rate = |state: &ProgressState, out: &mut dyn Write| {
        write!(out, "{}/s", HumanCount((state.pos() as f64 / state.elapsed().as_secs_f64()) as u64)).ok();
    };
    let style = ProgressStyle::with_template(template).expect("the templates are well formed");
    style.with_key("rate", rate).progress_chars("━╸─")
}

/// A terminal whose cursor rests at the start of the bar. indicatif leaves it at the right edge, where an echoed `^C`
/// would start a new line and strand the bar above it.
#[derive(Debug)]
struct Parked(Term);

impl TermLike for Parked {
    fn flush(&self) -> io::Result<()> {
        self.0.write_str("\r")?;
        self.0.flush()
    }

    fn width(&self) -> u16 {
        self.0.size().1
    }

    fn move_cursor_up(&self, rows: usize) -> io::Result<()> {
        self.0.move_cursor_up(rows)
    }

    fn move_cursor_down(&self, rows: usize) -> io::Result<()> {
        self.0.move_cursor_down(rows)
    }

    fn move_cursor_right(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_right(columns)
    }

    fn move_cursor_left(&self, columns: usize) -> io::Result<()> {
        self.0.move_cursor_left(columns)
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.0.write_line(text)
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        self.0.write_str(text)
    }

    fn clear_line(&self) -> io::Result<()> {
        self.0.clear_line()
    }
}
