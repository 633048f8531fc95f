//! The scaffolding of our own column functions: broadcasting of constants, nulls, and loops that vectorise.

use polars::prelude as pl;
use polars::prelude::{IntoColumn, IntoSeries, PolarsDataType, PolarsNumericType};
use polars_arrow::array::{PrimitiveArray, StaticArray};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::compute::utils::combine_validities_and;

use crate::data::Result;

/// One batch of a kernel's arguments. Each is one chunk, of `height` values or of one that stands for them all.
pub struct Args {
    pub series: Vec<pl::Series>,
    pub height: usize,
}

pub struct Reader<'a, A> {
    array: &'a A,
    step: usize,
}

impl<'a, A: StaticArray> Reader<'a, A> {
    #[inline]
    pub fn get(&self, row: usize) -> Option<A::ValueT<'a>> {
        self.array.get(row * self.step)
    }
}

impl Args {
    pub fn reader<'a, T: PolarsDataType>(&self, column: &'a pl::ChunkedArray<T>) -> Reader<'a, T::Array> {
        Reader { array: column.downcast_as_array(), step: usize::from(column.len() > 1) }
    }

    pub fn texts(&self, position: usize) -> Result<Reader<'_, polars_arrow::array::Utf8ViewArray>> {
        Ok(self.reader(self.series[position].str()?))
    }

    pub fn ints(&self, position: usize) -> Result<Reader<'_, PrimitiveArray<i64>>> {
        Ok(self.reader(self.series[position].i64()?))
    }

    /// A column of what `value` gives for each row.
    pub fn each<T: pl::PolarsPhysicalType, V>(
        &self,
        mut value: impl FnMut(usize) -> Result<Option<V>>,
    ) -> Result<pl::Series>
    where
        T::Array: polars_arrow::array::ArrayFromIter<Option<V>>,
        pl::ChunkedArray<T>: IntoSeries,
    {
        let array: T::Array = polars_arrow::array::ArrayFromIter::try_arr_from_iter((0..self.height).map(&mut value))?;
        Ok(pl::ChunkedArray::<T>::with_chunk(pl::PlSmallStr::EMPTY, array).into_series())
    }

    /// A column of the text that `write` appends for each row, or of null where it gives `None`.
    pub fn each_text(&self, mut write: impl FnMut(usize, &mut String) -> Result<Option<()>>) -> Result<pl::Series> {
        let (mut column, mut buffer) =
            (pl::StringChunkedBuilder::new(pl::PlSmallStr::EMPTY, self.height), String::new());
        for row in 0..self.height {
            buffer.clear();
            column.append_option(write(row, &mut buffer)?.map(|()| buffer.as_str()));
        }
        Ok(column.finish().into_series())
    }
}

/// A function of one row at a time, which Polars runs on every core. It never sees an empty batch.
pub fn elementwise(
    args: Vec<pl::Expr>,
    result: pl::DataType,
    kernel: impl Fn(&Args) -> Result<pl::Series> + Send + Sync + 'static,
) -> pl::Expr {
    let declared = result.clone();
    let run = move |columns: &mut [pl::Column]| {
        let name = columns[0].name().clone();
        if columns.iter().any(pl::Column::is_empty) {
            return Ok(pl::Column::new_empty(name, &result));
        }
        let rows = columns.iter().map(pl::Column::len).max().unwrap_or(0);
        let series: Vec<_> =
            columns.iter().map(|column| column.as_materialized_series_maintain_scalar().rechunk()).collect();
        let height = series.iter().map(|series| series.len()).max().unwrap_or(0);
        let output = kernel(&Args { series, height })?.with_name(name).into_column();
        Ok(if output.len() == rows { output } else { output.new_from_index(0, rows) })
    };
    pl::map_multiple(run, args, move |_, fields| Ok(pl::Field::new(fields[0].name.clone(), declared.clone())))
}

/// Applies `operation`, which also says whether its result is unusable. Only if one is, a second pass asks
/// `unusable` whether that row is an error; if not, it becomes null. The first pass has no branches.
pub fn binary<T: PolarsNumericType, U: PolarsNumericType>(
    left: &pl::ChunkedArray<T>,
    right: &pl::ChunkedArray<T>,
    operation: impl Fn(T::Native, T::Native) -> (U::Native, bool),
    unusable: impl Fn(T::Native, T::Native) -> Result<()>,
) -> Result<pl::ChunkedArray<U>> {
    let (left, right) = (left.downcast_as_array(), right.downcast_as_array());
    let height = left.len().max(right.len());
    let mut values = vec![U::Native::default(); height];
    let any_unusable = apply_with_best_instructions(left.values(), right.values(), &mut values, &operation);
    let valid = |array: &PrimitiveArray<T::Native>| match array.len() == height {
        true => array.validity().cloned(),
        false => array.get(0).is_none().then(|| Bitmap::new_zeroed(height)),
    };
    let mut validity = combine_validities_and(valid(left).as_ref(), valid(right).as_ref());
    if any_unusable {
        let at = |array: &PrimitiveArray<T::Native>, row: usize| array.get(row.min(array.len() - 1));
        let usable = |row| match at(left, row).zip(at(right, row)) {
            Some((a, b)) if operation(a, b).1 => unusable(a, b).map(|()| false),
            pair => Ok(pair.is_some()),
        };
        validity = Some((0..height).map(usable).collect::<Result<Vec<_>>>()?.into_iter().collect());
    }
    Ok(pl::ChunkedArray::from_vec_validity(pl::PlSmallStr::EMPTY, values, validity))
}

/// The binary is built for every processor of its kind, so the wider vectors are chosen here.
fn apply_with_best_instructions<T: Copy, U>(
    left: &[T],
    right: &[T],
    out: &mut [U],
    operation: &impl Fn(T, T) -> (U, bool),
) -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! if_supported {
            ($($feature:tt),+) => {
                if $(is_x86_feature_detected!($feature))&&+ {
                    $(#[target_feature(enable = $feature)])+
                    fn widened<T: Copy, U>(left: &[T], right: &[T], out: &mut [U], operation: &impl Fn(T, T) -> (U, bool)) -> bool {
                        apply(left, right, out, operation)
                    }
                    // SAFETY: the processor has just been seen to have every feature that `widened` is compiled for.
                    return unsafe { widened(left, right, out, operation) };
                }
            };
        }
        if_supported!("avx512f", "avx512dq");
        if_supported!("avx2", "fma");
    }
    apply(left, right, out, operation)
}

/// Whether any result was flagged.
#[inline(always)]
fn apply<T: Copy, U>(left: &[T], right: &[T], out: &mut [U], operation: &impl Fn(T, T) -> (U, bool)) -> bool {
    let mut any_flagged = false;
    macro_rules! each {
        ($pairs:expr) => {
            for (slot, (a, b)) in out.iter_mut().zip($pairs) {
                let (value, flagged) = operation(*a, *b);
                *slot = value;
                any_flagged |= flagged;
            }
        };
    }
    match (left, right) {
        (_, [b]) => each!(left.iter().map(|a| (a, b))),
        ([a], _) => each!(right.iter().map(|b| (a, b))),
        _ => each!(left.iter().zip(right)),
    }
    any_flagged
}

/// As [`binary`], for one operand.
pub fn unary<T: PolarsNumericType, U: PolarsNumericType>(
    values: &pl::ChunkedArray<T>,
    operation: impl Fn(T::Native) -> (U::Native, bool),
    unusable: impl Fn(T::Native) -> Result<()>,
) -> Result<pl::ChunkedArray<U>> {
    let ignored = pl::ChunkedArray::from_vec(pl::PlSmallStr::EMPTY, vec![T::Native::default()]);
    binary(
        values,
        &ignored,
        #[inline(always)]
        |value, _| operation(value),
        |value, _| unusable(value),
    )
}

/// For `operation`s that give `None` when there is no result.
pub fn flagged<T: Default>(result: Option<T>) -> (T, bool) {
    result.map_or((T::default(), true), |value| (value, false))
}
