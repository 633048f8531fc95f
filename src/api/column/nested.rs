//! The methods of lists and dicts.

use super::Column;
use crate::api::frame::Frame;
use crate::api::frame::fields::one_or_many;
use crate::lang::{Args, Method, Result, Value, Vm};
use crate::plan::Nested;
use crate::plan::recipes::reshape;

type M = Method<Column>;

pub const BOTH: &[M] = &[
    M::new("len()", "The number of items.", |vm, column, _| column.call(vm, Nested::Length, &[]))
        .example("Scalar([4, 2]).len().execute()", "2"),
    M::new(
        "explode(*names, pos=False, keep_nulls=False)",
        "A frame with one row for each item, which can be selected beside other columns.",
        explode,
    )
    .example("pets[:1]['age', pets.name.split('e').explode('part')].execute().values", "[[3, 'R'], [3, 'x']]"),
];

pub const LIST: &[M] = &[
    M::new("contains(value)", "Whether the value is an item.", |vm, column, args| {
        column.call(vm, Nested::Contains, &[&args[0]])
    })
    .example("Scalar([4, 2]).contains(2).execute()", "True"),
    M::new("sort()", "With its items in order.", |vm, column, _| column.call(vm, Nested::Sort, &[]))
        .example("Scalar([4, 2]).sort().execute()", "[2, 4]"),
];

pub const DICT: &[M] = &[
    M::new("keys()", "A list of the keys.", |vm, column, _| column.call(vm, Nested::Keys, &[]))
        .example("Scalar({'a': 1}).keys().execute()", "['a']"),
    M::new("values()", "A list of the values.", |vm, column, _| column.call(vm, Nested::Values, &[]))
        .example("Scalar({'a': 1}).values().execute()", "[1]"),
];

fn explode(vm: &mut Vm, column: &Column, args: &Args) -> Result<Value> {
    let names = args.rest().iter().flat_map(one_or_many).map(|name| name.to()).collect::<Result<Vec<String>>>()?;
    let (rows, column) = column.rows()?;
    Frame::value(
        vm,
        reshape::explode(
            &rows,
            &column,
            Some(names).filter(|names| !names.is_empty()),
            args.get("pos")?,
            args.get("keep_nulls")?,
        )?,
    )
}
