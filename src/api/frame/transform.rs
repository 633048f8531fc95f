//! Sampling, scaling and filling a frame.

use std::hash::BuildHasher;

use super::fields::{self, one_or_many};
use super::{Frame, plan_of};
use crate::api::column::Column;
use crate::data::DataType;
use crate::lang::{Args, Error, Method, Result, Value, Vm};
use crate::plan::Membership;
use crate::plan::recipes::missing;
use crate::plan::recipes::sample::{self, Size};
use crate::plan::recipes::scale::{Scaling, scale};

type M = Method<Frame>;

pub const METHODS: &[M] = &[
    M::new(
        "sample(parts=None, columns=None, i=None, n=None, frac=None, replace=False, weights=None, strata=None, random_state=None)",
        "Random rows: part `i` of `parts`, `n` rows or a share `frac`, by `weights` or for each label of `strata`. The frame gives the same rows each time it runs.",
        sample,
    )
    .example("pets.sample(n=3).count().execute()", "3"),
    M::new("split(frac, seed=None)", "Two frames: about that share of the rows, and the rest.", |vm, frame, args| {
        let [first, rest] = sample::split(&frame.plan(), share(args.get("frac")?, 1.0)?, seed(args.value("seed"))?)?;
        Ok(Value::tuple([Frame::value(vm, first)?, Frame::value(vm, rest)?]))
    })
    .example("sum(part.count().execute() for part in pets.split(0.5))", "4"),
    M::new("reshuffle(by=None, sort=None, ascending=True)", "The same rows. With `sort`, those with equal `by` come together, in that order.", |vm, frame, args| {
        let plan = frame.plan();
        let keys = args.get::<Option<&Value>>("by")?.map_or(Ok(Vec::new()), |by| fields::exprs(vm, &plan, by))?;
        let order = args.get::<Option<&Value>>("sort")?.map_or(Ok(Vec::new()), |sort| fields::sort_keys(vm, &plan, sort, args.value("ascending")))?;
        Frame::value(vm, plan.reshuffle(&keys, order)?)
    })
    .example("pets.reshuffle('kind', sort='age', ascending=False).execute().name", "['Pip', 'Tib', 'Max', 'Rex']"),
    M::new(
        "bloom_filter(on, column, capacity=3000, error_rate=0.01)",
        "Keep every row whose `on` is in `column`, and about `error_rate` of the others while `column` has at most `capacity` values.",
        |vm, frame, args| {
            let (plan, test) = (frame.plan(), Membership::Bloom { capacity: args.get::<usize>("capacity")? as u64, error_rate: args.get("error_rate")? });
            let key = fields::column(vm, &plan, args.value("on"))?.expr;
            Frame::value(vm, plan.filter(&key.member_of(plan_of(args.value("column"))?, test)?)?)
        },
    )
    .example("pets.bloom_filter('name', owners.name).execute().name", "['Rex', 'Tib']"),
    M::new(
        "min_max_scale(columns=None, feature_range=(0, 1), preserve=False, suffix='_scaled', group=None)",
        "Scale columns so that they span `feature_range`, within each `group`. With `preserve` the results are new columns.",
        |vm, frame, args| match args.get::<Vec<f64>>("feature_range")?[..] {
            [low, high] => rescale(vm, frame, args, &Scaling::MinMax { low, high }),
            _ => Err(Error::value_error("feature_range must be a pair")),
        },
    )
    .example("pets.min_max_scale('age', feature_range=(0, 3)).execute().age", "[1.0, 3.0, 0.0, 2.0]"),
    M::new(
        "std_scale(columns=None, with_means=True, with_std=True, preserve=False, suffix='_scaled', group=None)",
        "As `min_max_scale`, to a mean of 0 and a deviation of 1.",
        |vm, frame, args| rescale(vm, frame, args, &Scaling::Standard { centre: args.get("with_means")?, spread: args.get("with_std")? }),
    )
    .example("pets.std_scale('age', group='kind').execute().age", "[-1.0, 0.0, 0.0, 1.0]"),
    M::new("dropna(how='any', thresh=None, subset=None)", "Without the rows that lack 'any' or 'all' of the columns' values, or have fewer than `thresh`.", |vm, frame, args| {
        let columns = fields::named_or(vm, &frame.plan(), args.value("subset"), |_| true)?;
        let needed = match (args.get("thresh")?, args.get("how")?) {
            (Some(needed), _) => needed,
            (None, "any") => columns.len(),
            (None, "all") => 1,
            (None, other) => return Err(Error::value_error(format!("how must be 'any' or 'all', not '{other}'"))),
        };
        Frame::value(vm, missing::drop_rows(&frame.plan(), &columns, needed)?)
    })
    .example("pets.dropna().count().execute()", "3"),
    M::new("fillna(value=None, method=None, subset=None)", "Fill the columns' nulls and NaNs with a constant or a column, or by the `method` 'ffill' or 'bfill'.", fill).example("pets.fillna(0, subset='kg').execute().kg", "[21.5, 4.0, 0.0, 30.0]"),
    M::new("ffill(subset=None)", "Within each row, fill each column from the one before it.", |vm, frame, args| carry(vm, frame, args, false)).example("pets.ffill(['age', 'kg']).execute().kg", "[21.5, 4.0, 1.0, 30.0]"),
    M::new("bfill(subset=None)", "Within each row, fill each column from the one after it.", |vm, frame, args| carry(vm, frame, args, true)).example("pets.bfill(['kg', 'age']).execute().kg", "[21.5, 4.0, 1.0, 30.0]"),
];

/// The user's seed, or a new one.
pub fn seed(given: &Value) -> Result<u64> {
    Ok(given.to::<Option<i64>>()?.map_or_else(|| std::hash::RandomState::new().hash_one(0), i64::cast_unsigned))
}

fn share(share: f64, most: f64) -> Result<f64> {
    if (0.0..=most).contains(&share) {
        Ok(share)
    } else {
        Err(Error::value_error(format!("frac must lie between 0 and 1, not at {share}")))
    }
}

fn sample(vm: &mut Vm, frame: &Frame, args: &Args) -> Result<Value> {
    let (plan, replace) = (frame.plan(), args.get::<bool>("replace")?);
    let given = |name| Some(args.value(name)).filter(|value| !value.is_none());
    let (amount, by_share) = match (given("parts"), given("n"), given("frac")) {
        (Some(parts), None, None) => {
            let chosen = one_or_many(args.value("i"))
                .iter()
                .map(|part| Ok(part.to::<Option<u32>>()?.unwrap_or(0).into()))
                .collect::<Result<Vec<u64>>>()?;
            let columns = given("columns").map_or(Ok(Vec::new()), |columns| fields::exprs(vm, &plan, columns))?;
            // Separate calls must deal alike, or their parts would overlap.
            let seed = given("random_state").map_or(Ok(0), seed)?;
            return Frame::value(vm, sample::parts(&plan, parts.to::<u32>()?.into(), &chosen, columns, seed)?);
        }
        (None, Some(count), None) => (count, false),
        (None, None, Some(share)) => (share, true),
        _ => return Err(Error::value_error("sample() takes exactly one of parts, n and frac")),
    };
    let size = |amount: &Value| {
        if by_share {
            share(amount.to()?, if replace { f64::MAX } else { 1.0 }).map(Size::Share)
        } else {
            Ok(Size::Rows(amount.to::<usize>()? as u64))
        }
    };
    let seed = seed(args.value("random_state"))?;
    let Some(strata) = given("strata") else {
        let weight = given("weights").map(|weights| fields::column(vm, &plan, weights)).transpose()?;
        return Frame::value(
            vm,
            sample::draw(&plan, size(amount)?, weight.as_ref().map(|weight| &weight.expr), replace, seed)?,
        );
    };
    if replace || given("weights").is_some() {
        return Err(Error::value_error("a stratified sample takes neither replace=True nor weights"));
    }
    let stratum = fields::column(vm, &plan, strata)?.expr;
    let sampled = match amount.native() {
        Value::Dict(sizes) => {
            let sizes = sizes
                .items()
                .iter()
                .map(|(label, amount)| {
                    Ok((Some(Column::operand(vm, label, Some(stratum.dtype()))?.expr), size(amount)?))
                })
                .collect::<Result<Vec<_>>>()?;
            sample::stratified(&plan, &stratum, &sizes, seed)?
        }
        _ => sample::stratified(&plan, &stratum, &[(None, size(amount)?)], seed)?,
    };
    Frame::value(vm, sampled)
}

fn rescale(vm: &mut Vm, frame: &Frame, args: &Args, scaling: &Scaling) -> Result<Value> {
    let plan = frame.plan();
    let keys = fields::named_or(vm, &plan, args.value("group"), |_| false)?;
    let columns = fields::named_or(vm, &plan, args.value("columns"), |column| {
        column.expr.dtype().is_numeric() && keys.iter().all(|key| key.name != column.name)
    })?;
    let suffix = args.get::<bool>("preserve")?.then_some(args.get("suffix")?);
    Frame::value(vm, scale(&plan.group_by(keys)?, &columns, scaling, suffix)?)
}

fn fill(vm: &mut Vm, frame: &Frame, args: &Args) -> Result<Value> {
    let (plan, value) = (frame.plan(), args.value("value"));
    match (args.get::<Option<&str>>("method")?, value.is_none()) {
        (Some("ffill" | "pad"), true) => carry(vm, frame, args, false),
        (Some("bfill" | "backfill"), true) => carry(vm, frame, args, true),
        (None, false) => {
            let value = fields::called_on(vm, &plan, value)?;
            let filler = Column::operand(vm, &value, None::<&DataType>)?.expr;
            let columns = fields::named_or(vm, &plan, args.value("subset"), |column| {
                crate::plan::fits_in(filler.dtype(), column.expr.dtype())
            })?;
            Frame::value(vm, missing::fill_columns(&plan, &columns, &filler)?)
        }
        _ => Err(Error::value_error("fillna() takes either a value, or the method 'ffill' or 'bfill'")),
    }
}

fn carry(vm: &mut Vm, frame: &Frame, args: &Args, backward: bool) -> Result<Value> {
    let mut columns = fields::named_or(vm, &frame.plan(), args.value("subset"), |_| true)?;
    if backward {
        columns.reverse();
    }
    Frame::value(vm, missing::carry(&frame.plan(), &columns)?)
}
