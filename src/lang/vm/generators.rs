//! Resuming and closing generators.

use super::Vm;

use crate::lang::builtins::exception::ExceptionState;
use crate::lang::compile::Op;
use crate::lang::value::{Generator, GeneratorState};
use crate::lang::{Error, Result, Value, exc};

pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

impl Vm {
    /// Runs a generator on, with a value for its `yield` or an exception to raise there.
    #[inline]
    pub(in crate::lang) fn resume(&mut self, generator: &Generator, mut input: Result<Value>) -> Result<Resumed> {
        let mut state =
            generator.state.try_borrow_mut().map_err(|_| Error::value_error("generator already executing"))?;
        let (state, ops) = (&mut *state, &generator.closure.unit.ops);
        if state.finished || state.pc == 0 && input.is_err() {
            state.finish();
            return input.map(|_| Resumed::Returned(Value::None));
        }
        loop {
            if let Some(delegate) = &state.delegate {
                input = match self.nested(|vm| vm.forward(delegate, input)) {
                    Ok(Resumed::Returned(value)) => Ok(value),
                    Err(error) => Err(error),
                    yielded => return yielded,
                };
                state.delegate = None;
            }
            let (mut thrown, handled_by_callers) = (None, self.handled.len());
            match (input, state.pc.checked_sub(1).map(|pc| &ops[pc])) {
                (Err(error), _) => thrown = Some(error),
                (Ok(sent), Some(Op::Yield { dst, .. } | Op::YieldFrom { dst, .. })) => {
                    state.registers[usize::from(*dst)].assign(sent)
                }
                (Ok(sent), _) if sent.is_none() => {}
                _ => return Err(Error::type_error("can't send non-None value to a just-started generator")),
            }
            if !state.handled.is_empty() {
                self.handled.append(&mut state.handled);
            }
            let result =
                self.execute(&generator.closure, &mut state.registers, &mut state.pc, thrown, handled_by_callers);
            if self.handled.len() > handled_by_callers {
                state.handled = self.handled.split_off(handled_by_callers);
            }
            match result {
                Ok(()) if matches!(ops[state.pc - 1], Op::Yield { .. }) => {
                    return Ok(Resumed::Yielded(self.result.take()));
                }
                Ok(()) if matches!(ops[state.pc - 1], Op::YieldFrom { .. }) => {
                    state.delegate = Some(self.result.take())
                }
                _ => {
                    state.finish();
                    return result
                        .map(|()| Resumed::Returned(self.result.take()))
                        .map_err(|error| self.hide_stop_iteration(error));
                }
            }
            input = Ok(Value::None);
        }
    }

    /// A `StopIteration` that escapes a generator must not pass for its end.
    fn hide_stop_iteration(&mut self, error: Error) -> Error {
        if !error.is(&exc::STOP_ITERATION) {
            return error;
        }
        let replacement = Error::runtime_error("generator raised StopIteration").exception();
        self.raise(replacement, Some(error.into_exception())).unwrap_or_else(|error| error)
    }

    /// Passes a generator's input on to the iterator of its `yield from`.
    fn forward(&mut self, delegate: &Value, input: Result<Value>) -> Result<Resumed> {
        let stepped = match (delegate, input) {
            (_, Err(error)) if error.is(&exc::GENERATOR_EXIT) => {
                self.find_attr(delegate, "close")?.map(|close| self.call(&close, &[])).transpose()?;
                return Err(error);
            }
            (Value::Generator(inner), input) => return self.resume(inner, input),
            (Value::Object(iterator), Ok(Value::None)) => {
                return Ok(iterator.next(self)?.map_or(Resumed::Returned(Value::None), Resumed::Yielded));
            }
            (_, Ok(Value::None)) => self.call_method(delegate, "__next__", &[]),
            (_, Ok(sent)) => self.call_method(delegate, "send", &[sent]),
            (_, Err(error)) => match self.find_attr(delegate, "throw")? {
                Some(throw) => self.call(&throw, &[error.into_exception()]),
                None => return Err(error),
            },
        };
        match stepped {
            Err(stop) if stop.is(&exc::STOP_ITERATION) => {
                Ok(Resumed::Returned(stop.exception().downcast().map_or(Value::None, ExceptionState::sole_argument)))
            }
            other => other.map(Resumed::Yielded),
        }
    }

    pub(in crate::lang) fn close(&mut self, generator: &Generator) -> Result<()> {
        match self.resume(generator, Err(Error::with_args(&exc::GENERATOR_EXIT, Vec::new()))) {
            Ok(Resumed::Yielded(_)) => Err(Error::runtime_error("generator ignored GeneratorExit")),
            Err(error) if !error.is(&exc::GENERATOR_EXIT) => Err(error),
            _ => Ok(()),
        }
    }
}

impl GeneratorState {
    fn finish(&mut self) {
        *self = Self { finished: true, ..Self::default() };
    }
}
