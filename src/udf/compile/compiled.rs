//! Runs machine code over rows.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use bumpalo::Bump;
use polars_arrow::array::StaticArray;
use smallvec::SmallVec;

use super::Subject;
use super::assumptions::Assumptions;
use super::machine::Machine;
use super::runtime::{Bare, Lent, Runtime};
use super::translate::{FIRST_COLUMN, LAST_ROW, RESULT, STATE, Translation};
use crate::data::Datum;
use crate::lang::{Value, Vm};
use crate::udf::callee::Kind;
use crate::udf::columns::{Input, Output, Values};
use crate::udf::runner::CHUNK_ROWS;

/// What each row is run against.
#[derive(Clone, Copy)]
pub enum States<'a> {
    None,
    /// A reducer's step, and the last row of its group.
    Step(&'a Value, usize),
    /// An aggregator's buffers, and the position of each row's among them.
    Buffers(&'a [Option<Value>], &'a [u32]),
}

impl<'a> States<'a> {
    #[inline(always)]
    pub(super) fn of(self, row: usize) -> Option<&'a Value> {
        match self {
            Self::None => Some(&Value::None),
            Self::Step(step, _) => Some(step),
            Self::Buffers(buffers, groups) => buffers[groups[row] as usize].as_ref(),
        }
    }
}

pub struct Work<'a> {
    pub inputs: &'a [Input],
    pub outputs: &'a mut [Output],
    pub states: States<'a>,
}

pub struct Compiled {
    machine: Machine,
    /// The inputs that the code reads.
    columns: Vec<usize>,
    gives_one_value: bool,
    pub assumptions: Assumptions,
    /// What the code holds the addresses of.
    _retained: Vec<Box<dyn Any>>,
    arena: Bump,
}

/// Why a stretch of rows ended.
#[derive(PartialEq)]
pub enum Pause {
    /// There are no more rows, or the next one has no buffer yet, or the outputs should be passed on.
    Due,
    /// Memory should be freed.
    Full,
    GaveUp,
}

impl Compiled {
    pub fn new(vm: &mut Vm, subject: Subject) -> Option<Self> {
        let Translation { functions, subroutines, columns, assumptions, retained, .. } =
            Translation::of(vm, subject).ok()?;
        let machine = Machine::new(functions);
        debug_assert!(machine.is_ok(), "{:?}", machine.err());
        let machine = machine.ok()?;
        subroutines
            .iter()
            .zip(&machine.entries[1..])
            .for_each(|(subroutine, entry)| subroutine.entry.set(Some(*entry)));
        let gives_one_value = subject.kind == Kind::Scalar;
        Some(Self { machine, columns, gives_one_value, assumptions, _retained: retained, arena: Bump::new() })
    }

    /// Runs rows from the start of the range, which it leaves at the first that was not done.
    /// The assumptions must hold.
    pub fn run(&mut self, vm: &mut Vm, mut work: Work, stop: &AtomicBool, rows: &mut Range<usize>) -> Pause {
        let mut room = CHUNK_ROWS.max(rows.len()) * work.outputs.len().max(1);
        loop {
            self.arena.reset();
            match self.stretch(vm, &mut work, stop, rows, &mut room) {
                Pause::Full => {}
                pause => return pause,
            }
        }
    }

    /// `room` is how many more fields may be written.
    fn stretch(
        &self,
        vm: &mut Vm,
        work: &mut Work,
        stop: &AtomicBool,
        rows: &mut Range<usize>,
        room: &mut usize,
    ) -> Pause {
        let (states, outputs) = (work.states, &mut *work.outputs);
        let columns: SmallVec<[_; 8]> = self.columns.iter().map(|&column| &work.inputs[column]).collect();
        let inputs = self.arena.alloc_slice_fill_copy(FIRST_COLUMN + columns.len(), Bare::None);
        let (mut runtime, entry) =
            (Runtime::new(vm, &self.arena, &self.assumptions.globals, stop), self.machine.entries[0]);
        if let States::Step(step, _) = states {
            inputs[STATE] = Bare::of(step);
        }
        for row in rows.clone() {
            if runtime.is_full() {
                return Pause::Full;
            } else if *room == 0 {
                break;
            }
            match states {
                States::None => {}
                States::Step(_, last) => inputs[LAST_ROW] = (row == last).into(),
                States::Buffers(..) => match states.of(row) {
                    Some(Value::List(list)) => inputs[STATE] = Bare::List(Lent::of(list)),
                    Some(buffer) => inputs[STATE] = Bare::of(buffer),
                    None => break,
                },
            }
            for (input, column) in inputs[FIRST_COLUMN..].iter_mut().zip(&columns) {
                read(&mut runtime, column, row, input);
            }
            // SAFETY: the code touches only the inputs that it asked for, checks the tag of every value before it
            // uses the words, and holds no address that `self` does not keep alive.
            if !unsafe { entry(&mut runtime, inputs.as_mut_ptr(), stop) } {
                return Pause::GaveUp;
            }
            runtime.settle();
            if self.gives_one_value {
                write(&mut outputs[0], &inputs[RESULT], &mut runtime.converted);
            } else if !runtime.results.is_empty() {
                let mut fields = &runtime.results[..];
                while let Some(row) = fields.split_off(..outputs.len()) {
                    outputs
                        .iter_mut()
                        .zip(row)
                        .for_each(|(column, field)| write(column, field, &mut runtime.converted));
                }
                *room = room.saturating_sub(runtime.results.len());
                runtime.results.clear();
            }
            rows.start = row + 1;
        }
        Pause::Due
    }
}

#[inline(always)]
fn read<'r>(runtime: &mut Runtime<'r>, column: &'r Input, row: usize, into: &mut Bare<'r>) {
    match column {
        Input::Int(numbers) if let Some(int) = StaticArray::get(numbers, row) => *into = Bare::Int(int),
        Input::Float(numbers) if let Some(float) = StaticArray::get(numbers, row) => *into = Bare::Float(float),
        Input::Text(texts) if let Some(text) = StaticArray::get(texts, row) => *into = text.into(),
        Input::Bool(flags) if let Some(flag) = flags.get(row) => *into = flag.into(),
        Input::Other(..) | Input::Unread => read_boxed(runtime, column, row, into),
        _ => *into = Bare::None,
    }
}

#[inline(never)]
fn read_boxed<'r>(runtime: &mut Runtime<'r>, column: &Input, row: usize, into: &mut Bare<'r>) {
    *into = runtime.on_vm(|vm| column.value(vm, row)).and_then(|value| runtime.keep(value)).unwrap_or(Bare::Failed);
}

/// The field is of the column's type, or `None`.
#[inline(always)]
fn write(column: &mut Output, field: &Bare, converted: &mut VecDeque<Datum>) {
    match (&mut column.values, field) {
        (Values::Bool(values), Bare::Bool(flag)) => values.push(*flag != 0),
        (Values::Int(values), Bare::Int(int)) => values.push(*int),
        (Values::Float(values), Bare::Float(float)) => values.push(*float),
        (Values::Text(texts), Bare::Text(text)) => texts.push(text.as_str()),
        (Values::Other(values), _) if let Some(datum) = converted.pop_front().filter(|datum| !datum.is_null()) => {
            values.push(datum)
        }
        _ => column.push_null(),
    }
}
