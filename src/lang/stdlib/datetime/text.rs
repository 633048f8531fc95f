//! Formats for `strftime` and `strptime`, each read only once.

use std::rc::Rc;

use crate::base::time_format::{Parsed, Strftime, Strptime};
use crate::lang::stdlib::memo::Memo;
use crate::lang::{Error, Result, Str, Value, Vm, text};

pub fn strftime(vm: &mut Vm, format: Str) -> Result<Rc<Strftime>> {
    vm.state_or_default::<Memo<Str, Rc<Strftime>>>().get_or_build(format.clone(), || Ok(Strftime::new(&format).into()))
}

pub fn strptime(vm: &mut Vm, source: &Value, format: &Value) -> Result<Parsed> {
    let (source, format) = (argument(source, 1)?, argument(format, 2)?);
    let build = || Strptime::new(format).map(Rc::new).map_err(Error::value_error);
    let parser = vm.state_or_default::<Memo<Str, Rc<Strptime>>>().get_or_build(format.clone(), build)?;
    parser.parse(source).map_err(|error| Error::value_error(error.message(source, format, text::str_repr)))
}

fn argument(value: &Value, position: usize) -> Result<&Str> {
    let found = match value.native() {
        Value::Str(text) => return Ok(text),
        Value::None => "None".into(),
        _ => value.type_name(),
    };
    Err(Error::type_error(format!("strptime() argument {position} must be str, not {found}")))
}
