//! The `io` module and the built-in `open`.

mod binary;
mod channel;
mod memory;
mod newline;
mod text;

use std::fs::OpenOptions;
use std::io::Seek;

use super::os::path_of;
use crate::lang::{
    Args, ClassDef, Error, Function, Method, ModuleDef, Result, Value, Vm, check_interrupt, exc, protocol,
};
use binary::BinaryFile;
pub use binary::{bytes_io, flush_files};
pub use memory::string_io;
use newline::Newline;
use text::TextFile;

pub static MODULE: ModuleDef = ModuleDef::new("io", "Files, on disk and in memory.")
    .functions(&[BUILTINS])
    .classes(&[
        &IO_BASE,
        &TEXT_BASE,
        &binary::BINARY_BASE,
        &binary::BYTES_IO,
        &binary::READER,
        &binary::WRITER,
        &binary::RANDOM,
        &text::TEXT_FILE,
        &memory::STRING_IO,
        &UNSUPPORTED,
    ])
    .init(|_, module| {
        ["SEEK_SET", "SEEK_CUR", "SEEK_END"]
            .into_iter()
            .zip(0..)
            .for_each(|(name, code): (_, i64)| module.set(name, code));
        Ok(())
    });

pub const BUILTINS: &[Function] = &[Function::new(
    "open(file, mode='r', buffering=-1, encoding=None, errors=None, newline=None)",
    "Open a file. Text is UTF-8 unless an encoding is given.",
    open,
)];

static IO_BASE: ClassDef = ClassDef::new("io", "IOBase", "The base of all files.").members(&[
    &METHODS,
    &protocol::ITERABLE,
    &protocol::ITERATING,
]);
static TEXT_BASE: ClassDef = ClassDef::new("io", "TextIOBase", "The base of files of text.").bases(&[&IO_BASE]);
static UNSUPPORTED: ClassDef = ClassDef::new("io", "UnsupportedOperation", "The file was not opened for this.")
    .bases(&[&exc::OS_ERROR, &exc::VALUE_ERROR]);

const METHODS: &[Method<Value>] = &[
    Method::new("__enter__()", "The file itself.", |vm, this, _| {
        if vm.find_attr(this, "closed")?.is_some_and(|is| matches!(is, Value::Bool(true))) {
            Err(closed())
        } else {
            Ok(this.clone())
        }
    }),
    Method::new("__exit__(*error)", "Close the file.", |vm, this, _| {
        vm.call_method(this, "close", &[]).and(Ok(Value::None))
    }),
    Method::new("close()", "Write out what is waiting, and finish.", |vm, this, _| vm.call_method(this, "flush", &[])),
    Method::new("flush()", "Write out what is waiting.", |_, _, _| Ok(Value::None)),
    Method::new("isatty()", "Whether it is a terminal.", |_, _, _| Ok(false.into())),
    Method::new(
        "readlines(hint=-1, /)",
        "The remaining lines, or enough to pass `hint` characters.",
        |vm, this, args| {
            let (mut wanted, mut lines) = (size(&args[0])?.filter(|&hint| hint > 0).unwrap_or(usize::MAX), Vec::new());
            while wanted > 0
                && let Some(line) = vm.next(this)?
            {
                check_interrupt()?;
                wanted = wanted.saturating_sub(vm.len(&line)?);
                lines.push(line);
            }
            Ok(Value::list(lines))
        },
    ),
    Method::new("writelines(lines, /)", "Write each item, adding nothing.", |vm, this, args| {
        let write = vm.get_attr(this, "write")?;
        vm.for_each(&args[0], |vm, line| vm.call(&write, &[line]).map(drop)).map(Value::from)
    }),
];

fn closed() -> Error {
    Error::value_error("I/O operation on closed file.")
}

/// A size argument, for which None or a negative number means no limit.
fn size(value: &Value) -> Result<Option<usize>> {
    Ok(value.to::<Option<i64>>()?.and_then(|size| usize::try_from(size).ok()))
}

/// The length in bytes of the first `count` characters, or of all of them.
fn prefix_length(text: &str, count: Option<usize>) -> usize {
    count.and_then(|count| text.char_indices().nth(count)).map_or(text.len(), |(offset, _)| offset)
}

pub(super) fn standard_input() -> Result<Value> {
    TextFile::new(BinaryFile::standard_input(), "r".into(), None, None, Newline::Translated).map(Value::object)
}

struct Mode {
    /// One of `r`, `w`, `a` and `x`.
    purpose: char,
    both_ways: bool,
    binary: bool,
}

impl Mode {
    fn parse(mode: &str) -> Result<Mode> {
        if mode.chars().any(|letter| !"rwaxbt+".contains(letter) || mode.matches(letter).count() > 1) {
            return Err(Error::value_error(format!("invalid mode: '{mode}'")));
        }
        if mode.contains('b') && mode.contains('t') {
            return Err(Error::value_error("can't have text and binary mode at once"));
        }
        match mode.replace(['b', 't', '+'], "").parse() {
            Ok(purpose) => Ok(Mode { purpose, both_ways: mode.contains('+'), binary: mode.contains('b') }),
            Err(_) => Err(Error::value_error("must have exactly one of create/read/write/append mode")),
        }
    }

    fn reads(&self) -> bool {
        self.both_ways || self.purpose == 'r'
    }

    fn writes(&self) -> bool {
        self.both_ways || self.purpose != 'r'
    }

    fn open(&self, path: &str) -> std::io::Result<std::fs::File> {
        let mut file = OpenOptions::new()
            .read(self.reads())
            .write(self.writes())
            .append(self.purpose == 'a')
            .truncate(self.purpose == 'w')
            .create(self.purpose != 'r')
            .create_new(self.purpose == 'x')
            .open(path)?;
        match file.metadata()? {
            kind if kind.is_dir() => Err(std::io::Error::from_raw_os_error(libc::EISDIR)),
            kind if kind.is_file() && self.purpose == 'a' => file.seek(std::io::SeekFrom::End(0)).and(Ok(file)),
            _ => Ok(file),
        }
    }
}

fn open(vm: &mut Vm, args: &Args) -> Result<Value> {
    let (path, mode) = (path_of(vm, &args[0])?, Mode::parse(args.get("mode")?)?);
    for (name, article) in [("encoding", "an"), ("errors", "an"), ("newline", "a")] {
        if mode.binary && !args.value(name).is_none() {
            return Err(Error::value_error(format!("binary mode doesn't take {article} {name} argument")));
        }
    }
    // The options are checked first, so that a mistake in them does not empty the file.
    let as_text = TextFile::new(
        Value::None,
        args.get("mode")?,
        args.get("encoding")?,
        args.get("errors")?,
        args.get("newline")?,
    )?;
    let file = mode.open(&path).map_err(|error| Error::os(&error, Some(&path)))?;
    let buffer = BinaryFile::on_disk(file, path, &mode, matches!(args.get::<i64>("buffering")?, 0 | 1));
    Ok(if mode.binary { buffer } else { Value::object(as_text.over(buffer)) })
}
