//! Picks partitions of a table by a specification such as `year=2023,shop=a/year=2024`.

use crate::data::{Datum, Error, Result};
use crate::plan::{Comparison, Expr, Function, Node, Plan, Source};

/// In `specification` a comma means "and" and a slash "or". `exclude` drops the partition columns.
pub fn filter(frame: &Plan, specification: &str, exclude: bool) -> Result<Plan> {
    let table = frame.first_scan();
    let Node::Scan(Source::Table { partition_columns: count @ 1.., .. }) = table.node() else {
        return Err(Error::value("this frame does not come from a partitioned table"));
    };
    let partitions = table.columns().split_off(table.schema().len() - count);
    let term = |text: &str| {
        let malformed = || Error::value(format!("'{text}' is not of the form column=value"));
        let (name, value) = text.split_once('=').ok_or_else(malformed)?;
        let column =
            partitions.iter().find(|column| column.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
                Error::value(format!("'{}' is not a partition column", name.trim()))
                    .suggest(name.trim(), partitions.iter().map(|column| &*column.name))
            })?;
        let value = value.trim().trim_matches(['\'', '"']);
        let value = if column.expr.dtype().is_integer() {
            Datum::Int(value.parse().map_err(|_| malformed())?)
        } else {
            Datum::Text(value.into())
        };
        column.expr.apply(Comparison::Equal, [&Expr::literal(value)?])
    };
    let mut choices = Vec::new();
    for choice in specification.split('/').filter(|choice| !choice.trim().is_empty()) {
        choices.extend(Expr::fold(&Function::And, &choice.split(',').map(term).collect::<Result<Vec<_>>>()?)?);
    }
    let picked =
        Expr::fold(&Function::Or, &choices)?.map_or(Ok(frame.clone()), |condition| frame.filter(&condition))?;
    if exclude {
        picked.without(&partitions.iter().filter_map(|column| picked.position_of(&column.expr)).collect::<Vec<_>>())
    } else {
        Ok(picked)
    }
}
