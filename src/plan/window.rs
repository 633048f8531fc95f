//! Functions of a row and its neighbours in a partition.

use super::promote::unify;
use super::{Expr, ExprKind, Reduction, SortKey};
use crate::data::{DataType, Error, Result};

#[derive(Debug, Clone)]
pub struct Window {
    pub function: WindowFunction,
    partition_keys: usize,
    descending: Vec<bool>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WindowFunction {
    /// From 1. Ties, and all rows when there is no sort, keep the input's order.
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    /// The row's tile from 0; the larger tiles come first.
    Tile(u64),
    /// The value that many rows later, or earlier when negative. A second argument stands in for a missing row.
    Shift(i64),
    /// The value at that position from 0, among the rows so far.
    Nth {
        position: u64,
        skip_nulls: bool,
    },
    Reduce {
        reduction: Reduction,
        distinct: bool,
        frame: Frame,
    },
}

/// The first and the last row, counted from the current one. `None` is the partition's end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    pub start: Option<i64>,
    pub end: Option<i64>,
}

impl Frame {
    pub const WHOLE: Self = Self { start: None, end: None };
    pub const SO_FAR: Self = Self { start: None, end: Some(0) };
}

impl Window {
    /// Splits a window expression's arguments into the function's, the partition keys and the sort keys.
    pub fn split<'a, T>(&self, args: &'a [T]) -> (&'a [T], &'a [T], &'a [T]) {
        let (rest, order) = args.split_at(args.len() - self.descending.len());
        let (values, partition) = rest.split_at(rest.len() - self.partition_keys);
        (values, partition, order)
    }

    /// The direction of each sort key.
    pub fn descending(&self) -> &[bool] {
        &self.descending
    }
}

impl WindowFunction {
    pub fn name(&self) -> &'static str {
        match self {
            Self::RowNumber => "row_number",
            Self::Rank => "rank",
            Self::DenseRank => "dense_rank",
            Self::PercentRank => "percent_rank",
            Self::CumeDist => "cume_dist",
            Self::Tile(_) => "qcut",
            Self::Shift(..0) => "lag",
            Self::Shift(_) => "lead",
            Self::Nth { .. } => "nth_value",
            Self::Reduce { reduction, .. } => reduction.name(),
        }
    }

    pub fn over(self, values: Vec<Expr>, partition: Vec<Expr>, order: Vec<SortKey>) -> Result<Expr> {
        super::build::check_sortable(&order)?;
        let dtype = self.result_type(&values)?;
        let window = Window {
            function: self,
            partition_keys: partition.len(),
            descending: order.iter().map(|key| key.descending).collect(),
        };
        let args = values.into_iter().chain(partition).chain(order.into_iter().map(|key| key.expr)).collect();
        Ok(Expr::new(ExprKind::Window(window), args, dtype))
    }

    fn result_type(&self, values: &[Expr]) -> Result<DataType> {
        use Reduction::{Count, Max, Mean, Min, Quantile, Std, Sum};
        match self {
            Self::Tile(0) => Err(Error::value("there must be at least one bin")),
            Self::RowNumber | Self::Rank | Self::DenseRank | Self::Tile(_) => Ok(DataType::Int64),
            Self::PercentRank | Self::CumeDist => Ok(DataType::Float64),
            Self::Shift(_) | Self::Nth { .. } => unify("column and its default", values.iter().map(Expr::dtype)),
            Self::Reduce { reduction, frame: Frame::WHOLE, .. } => reduction.result_type(values),
            Self::Reduce { distinct: true, .. } => {
                Err(Error::value("unique=True cannot be used with a sort or a frame"))
            }
            Self::Reduce { frame: Frame { start: Some(start), end: Some(end) }, .. } if start > end => {
                Err(Error::value("the window's frame ends before it starts"))
            }
            Self::Reduce {
                reduction: reduction @ (Count | Sum | Mean | Min | Max | Std { .. } | Quantile(0.5)),
                ..
            } => reduction.result_type(values),
            Self::Reduce { reduction, .. } => {
                Err(Error::unsupported(format!("{} cannot run over a moving frame", reduction.name())))
            }
        }
    }
}

impl Expr {
    /// Each row's position in the frame, from 1.
    pub fn row_number() -> Self {
        let window = Window { function: WindowFunction::RowNumber, partition_keys: 0, descending: Vec::new() };
        Self::new(ExprKind::Window(window), Vec::new(), DataType::Int64)
    }

    /// A number in [0, 1) for each row, the same in every run.
    pub fn random(seed: u64) -> Result<Self> {
        Self::row_number().apply(super::Function::Uniform { seed }, [])
    }
}
