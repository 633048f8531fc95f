//! Ties an expression to the plan that will evaluate it.
//!
//! Users write `cheap[books.pages > 250]`: the column belongs to an earlier plan. Binding follows it up
//! through the steps in between, and refuses it when it comes from elsewhere or did not survive them.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{Expr, ExprKind, Feed, Frame, Grouping, Node, Plan, PlanId, Shape, Side, WindowFunction};
use crate::data::{Error, Result};

pub(super) struct Binder<'a> {
    plan: &'a Plan,
    done: HashMap<Expr, Expr>,
    /// For reductions of whole frames, the column of a one-row plan that holds each.
    totals: HashMap<Expr, Expr>,
}

impl<'a> Binder<'a> {
    /// `exprs` are all that will be bound, so that their totals over one frame can share a query.
    pub fn new<'e>(plan: &'a Plan, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Self> {
        Ok(Self { plan, done: HashMap::default(), totals: super::aggregate::totals(exprs)? })
    }

    pub fn bind(&mut self, expr: &Expr) -> Result<Expr> {
        let (plan, totals) = (self.plan, &self.totals);
        expr.rewrite(&mut self.done, &mut |part| match part.kind() {
            ExprKind::Column { plan: owner, .. } if owner == plan => Ok(None),
            ExprKind::Column { .. } => plan.locate(part).map(|(found, _)| Some(found)).ok_or_else(|| stranger(part)),
            ExprKind::Reduce { .. } if part.shape() == Shape::Total => Ok(totals.get(part).cloned()),
            ExprKind::Reduce { reduction, distinct, over } => {
                let function =
                    WindowFunction::Reduce { reduction: reduction.clone(), distinct: *distinct, frame: Frame::WHOLE };
                let window = function.over(part.args().to_vec(), over.key_exprs(), Vec::new())?;
                plan.bind(&part.remade(window.kind().clone(), window.args().to_vec())).map(Some)
            }
            _ => Ok(None),
        })
    }
}

pub(super) fn stranger(column: &Expr) -> Error {
    let name = column.column_name().map_or("", |name| name);
    Error::expression(format!(
        "column '{name}' belongs to another frame, or to an earlier step that this frame no longer has it from"
    ))
    .hint("take the column from this frame, or join the two frames first")
}

impl Plan {
    pub(super) fn bind(&self, expr: &Expr) -> Result<Expr> {
        Binder::new(self, [expr])?.bind(expr)
    }

    pub(super) fn bind_all(&self, exprs: &[Expr]) -> Result<Vec<Expr>> {
        let mut binder = Binder::new(self, exprs)?;
        exprs.iter().map(|expr| binder.bind(expr)).collect()
    }

    /// Whether this plan's rows have every column that `expr` reads row by row.
    pub fn provides(&self, expr: &Expr) -> bool {
        let mut check = |part: &Expr| match part.kind() {
            ExprKind::Column { .. } => self.locate(part).map(|_| None).ok_or(()),
            ExprKind::Reduce { .. } if part.shape() == Shape::Total => Ok(Some(part.clone())),
            _ => Ok(None),
        };
        expr.rewrite(&mut HashMap::default(), &mut check).is_ok()
    }

    /// The position of the output that `column` has become, if it is one.
    pub fn position_of(&self, column: &Expr) -> Option<usize> {
        match self.locate(column)?.0.kind() {
            ExprKind::Column { plan, position } if plan == self => Some(*position),
            _ => None,
        }
    }

    /// Whether this plan is `earlier` or was built on it.
    pub fn descends_from(&self, earlier: &Plan) -> bool {
        self.route_from(earlier).is_some()
    }

    /// The column as this plan's expressions must name it, and how many steps it came.
    pub(super) fn locate(&self, column: &Expr) -> Option<(Expr, usize)> {
        let ExprKind::Column { plan: owner, position } = column.kind() else { return None };
        let route = self.route_from(owner)?;
        let (mut holder, mut position) = (owner, *position);
        for (step, (plan, side)) in route.iter().enumerate() {
            match plan.output_of(holder, *side, position) {
                Some(output) => (holder, position) = (plan, output),
                // Projections keep the rows, so a column that they dropped or replaced is still in reach.
                None if route[step..].iter().all(|(plan, _)| matches!(plan.node(), Node::Project { .. })) => break,
                None => return None,
            }
        }
        Some((Expr::column(holder, position), route.len()))
    }

    /// The shortest chain of steps after `earlier` up to this plan, each with the side on which it is entered.
    fn route_from<'a>(&'a self, earlier: &Plan) -> Option<Vec<(&'a Plan, Side)>> {
        let mut consumers: HashMap<PlanId, (&Plan, Side)> = HashMap::default();
        let mut pending = VecDeque::from([self]);
        while let Some(plan) = pending.pop_front() {
            if plan == earlier {
                let first = consumers.get(&plan.id()).copied();
                return Some(std::iter::successors(first, |(plan, _)| consumers.get(&plan.id()).copied()).collect());
            }
            if matches!(plan.node(), Node::Union { .. }) {
                continue;
            }
            for (input, side) in plan.node().inputs().into_iter().zip([Side::Left, Side::Right]) {
                if input.id() >= earlier.id() && !consumers.contains_key(&input.id()) {
                    consumers.insert(input.id(), (plan, side));
                    pending.push_back(input);
                }
            }
        }
        None
    }

    /// Where this step puts a column of its `input`, if it passes it on unchanged.
    fn output_of(&self, input: &Plan, side: Side, wanted: usize) -> Option<usize> {
        let definition = if let Node::Project { values, .. } = input.node() { values.get(wanted) } else { None };
        let is_wanted = |expr: &Expr| match expr.kind() {
            ExprKind::Column { plan, position } => (plan == input && *position == wanted) || definition == Some(expr),
            _ => false,
        };
        match self.node() {
            Node::Project { values, .. } if values.get(wanted).is_some_and(is_wanted) => Some(wanted),
            Node::Project { values: outputs, .. } | Node::Aggregate { keys: outputs, .. } => {
                outputs.iter().position(is_wanted)
            }
            Node::Join { outputs, conditions, .. } => {
                let output = |column| outputs.iter().position(|output| *output == column);
                // An inner join keeps one copy of a shared key, which stands for both.
                let twin = || conditions.iter().filter_map(super::join::key_pair).find(|pair| pair.1 == wanted);
                output((side, wanted)).or_else(|| output((Side::Left, twin().filter(|_| side == Side::Right)?.0)))
            }
            Node::Apply { feed, .. } => matches!(feed, Feed::Rows { beside: true, .. }).then_some(wanted),
            Node::Scan(_) | Node::Union { .. } => None,
            _ => Some(wanted),
        }
    }
}

impl Grouping {
    pub fn key_exprs(&self) -> Vec<Expr> {
        self.keys().iter().map(|key| key.expr.clone()).collect()
    }
}
