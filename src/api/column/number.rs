//! The methods of numeric sequences and scalars.

use super::Column;
use crate::data::DataType;
use crate::lang::{Args, Method, Result, Value, Vm};
use crate::plan::{Arithmetic, Math, Rounding};

type M = Method<Column>;

macro_rules! math {
    ($name:literal, $function:ident, $doc:literal, $input:literal => $result:literal) => {
        M::new(concat!($name, "()"), $doc, |vm, column, _| column.call(vm, Math::$function, &[]))
            .example(concat!("Scalar(", $input, ").", $name, "().execute()"), $result)
    };
}

pub const METHODS: &[M] = &[
    math!("abs", Abs, "The absolute value.", "-3" => "3"),
    math!("floor", Floor, "The greatest integer that is not above it.", "-2.5" => "-3"),
    math!("ceil", Ceil, "The least integer that is not below it.", "-2.5" => "-2"),
    math!("sqrt", Sqrt, "The square root. Null for a negative number.", "9" => "3.0"),
    math!("exp", Exp, "e to this power.", "0" => "1.0"),
    math!("expm1", Expm1, "e to this power, less 1, accurate near 0.", "0" => "0.0"),
    math!("log2", Log2, "The logarithm to base 2.", "8" => "3.0"),
    math!("log10", Log10, "The logarithm to base 10.", "100" => "2.0"),
    math!("log1p", Log1p, "The natural logarithm of 1 more than it, accurate near 0.", "0" => "0.0"),
    math!("sin", Sin, "The sine of an angle in radians.", "0" => "0.0"),
    math!("cos", Cos, "The cosine of an angle in radians.", "0" => "1.0"),
    math!("tan", Tan, "The tangent of an angle in radians.", "0" => "0.0"),
    math!("arcsin", Arcsin, "The inverse sine. Null outside -1 to 1.", "2" => "None"),
    math!("arccos", Arccos, "The inverse cosine. Null outside -1 to 1.", "1" => "0.0"),
    math!("arctan", Arctan, "The inverse tangent.", "0" => "0.0"),
    math!("sinh", Sinh, "The hyperbolic sine.", "0" => "0.0"),
    math!("cosh", Cosh, "The hyperbolic cosine.", "0" => "1.0"),
    math!("tanh", Tanh, "The hyperbolic tangent.", "0" => "0.0"),
    math!("arcsinh", Arcsinh, "The inverse hyperbolic sine.", "0" => "0.0"),
    math!("arccosh", Arccosh, "The inverse hyperbolic cosine. Null below 1.", "1" => "0.0"),
    math!("arctanh", Arctanh, "The inverse hyperbolic tangent. Null unless between -1 and 1.", "0" => "0.0"),
    math!("radians", Radians, "Degrees as radians.", "180" => "3.141592653589793"),
    math!("degrees", Degrees, "Radians as degrees.", "3.141592653589793" => "180.0"),
    M::new("log(base=None)", "The logarithm, natural by default. Null unless the number is positive.", log)
        .example("Scalar(16).log(4).execute()", "2.0"),
    M::new(
        "round(decimals=0)",
        "Round to that many places, or to tens and more when negative. Halves go away from zero.",
        |vm, column, args| round(vm, column, args, Rounding::Nearest),
    )
    .example("Scalar(2.5).round().execute()", "3.0"),
    M::new("trunc(decimals=None)", "Cut toward zero after that many places.", |vm, column, args| {
        round(vm, column, args, Rounding::TowardZero)
    })
    .example("Scalar(-2.78).trunc(1).execute()", "-2.7"),
    M::new("to_datetime()", "Seconds since 1970 as a time in `options.local_timezone`.", |vm, column, _| {
        super::element::convert_to(vm, column, &DataType::Datetime)
    })
    .example("Scalar(1700000000).to_datetime().year.execute()", "2023"),
];

fn round(vm: &mut Vm, column: &Column, args: &Args, rounding: Rounding) -> Result<Value> {
    column.call(vm, Math::Round(rounding, args.get::<Option<i32>>("decimals")?.unwrap_or(0)), &[])
}

fn log(vm: &mut Vm, column: &Column, args: &Args) -> Result<Value> {
    let Some(base) = args.get::<Option<&Value>>("base")? else { return column.call(vm, Math::Log, &[]) };
    match base.as_float() {
        Some(2.0) => return column.call(vm, Math::Log2, &[]),
        Some(10.0) => return column.call(vm, Math::Log10, &[]),
        _ => {}
    }
    let (base, natural) = (Column::operand(vm, base, None)?, column.expr.apply(Math::Log, [])?);
    column.derive(
        vm,
        natural.apply(Arithmetic::Divide, [&base.expr.apply(Math::Log, [])?.cast(natural.dtype())?]),
        &[base],
    )
}
