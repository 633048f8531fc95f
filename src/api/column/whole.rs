//! The methods of a sequence that look at all its values but do not reduce them to one.

use std::rc::Rc;

use super::{Column, Origin};
use crate::api::frame::Frame;
use crate::api::frame::select::extreme_rows;
use crate::lang::{Args, Method, Result, Value, Vm};
use crate::plan::recipes::summary;
use crate::plan::{Plan, Shape};

type M = Method<Column>;

pub const METHODS: &[M] = &[
    M::new("unique()", "Each value once. It cannot be selected beside other columns.", unique)
        .example("pets.kind.unique().execute().kind", "['bird', 'cat', 'dog']"),
    M::new(
        "value_counts(sort=True, ascending=False, dropna=False)",
        "A frame of each value and its `count`, most frequent first.",
        |vm, column, args| {
            let descending = args.get::<bool>("sort")?.then_some(!args.get::<bool>("ascending")?);
            Frame::value(vm, value_counts(column, descending, args.get("dropna")?)?)
        },
    )
    .example("pets.kind.value_counts().head(1).values", "[['dog', 2]]"),
    M::new("topk(k)", "The `k` most frequent values, with their counts.", |vm, column, args| {
        Frame::value(vm, value_counts(column, Some(true), false)?.limit(args.get::<usize>("k")? as u64)?)
    })
    .example("pets.kind.topk(1).execute().values", "[['dog', 2]]"),
    M::new(
        "nlargest(n=5)",
        "A frame of the `n` greatest values. Those of groups come with their keys.",
        |vm, column, args| extremes(vm, column, args, true),
    )
    .example("pets.groupby('kind').age.sum().nlargest(1).execute().values", "[['dog', 8]]"),
    M::new("nsmallest(n=5)", "As `nlargest`, for the least values.", |vm, column, args| {
        extremes(vm, column, args, false)
    })
    .example("pets.kg.nsmallest(1).execute().values", "[[4.0]]"),
];

pub const GROUPED: &[M] = &[M::new("unique()", "Each value once in each group, for a reduction to follow.", unique)
    .example("pets.groupby('kind').kind.unique().count().max().execute()", "1")];

fn unique(vm: &mut Vm, column: &Column, _: &Args) -> Result<Value> {
    let (rows, value) = column.rows()?;
    let distinct = rows.distinct(vec![value])?;
    Ok(Column { origin: Origin::Unique(Rc::new(column.clone())), ..Column::of(&distinct, distinct.column_at(0)) }
        .value(vm))
}

fn value_counts(column: &Column, descending: Option<bool>, drop_nulls: bool) -> Result<Plan> {
    let (rows, value) = column.rows()?;
    Ok(summary::value_counts(&rows, value, descending, drop_nulls)?)
}

fn extremes(vm: &mut Vm, column: &Column, args: &Args, greatest: bool) -> Result<Value> {
    let rows = if column.expr.shape() == Shape::PerGroup { column.rows()?.0 } else { column.plan()? };
    Frame::value(vm, extreme_rows(&rows, vec![rows.column_at(rows.schema().len() - 1).expr], args.get("n")?, greatest)?)
}
