//! Which columns of each step the result depends on.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{Expr, ExprKind, Feed, Node, Plan, PlanId};

/// What becomes of a computed column that nothing reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Unused {
    IsSkipped,
    /// So its inputs count as used.
    MayBeComputed,
}

impl Plan {
    /// The steps of these plans, subqueries included. Each comes after all that it depends on.
    pub fn steps<'a>(roots: impl IntoIterator<Item = &'a Plan>) -> Vec<Plan> {
        let mut steps = BTreeMap::new();
        let mut pending: Vec<_> = roots.into_iter().cloned().collect();
        while let Some(plan) = pending.pop() {
            steps.entry(plan.id()).or_insert_with(|| {
                pending.extend(plan.dependencies());
                plan
            });
        }
        steps.into_values().collect()
    }

    pub fn used_columns(roots: &[Plan], unused: Unused) -> HashMap<PlanId, BTreeSet<usize>> {
        let mut used: HashMap<_, BTreeSet<_>> =
            roots.iter().map(|root| (root.id(), (0..root.schema().len()).collect())).collect();
        for step in Plan::steps(roots).iter().rev() {
            let wanted = used.entry(step.id()).or_default().clone();
            let mut require = |plan: &Plan, position| used.entry(plan.id()).or_default().insert(position);
            let exprs: Vec<_> = match step.node() {
                Node::Project { values, .. } => {
                    let is_computed = |value: &Expr| unused == Unused::MayBeComputed && value.column_name().is_none();
                    values
                        .iter()
                        .enumerate()
                        .filter(|(position, value)| wanted.contains(position) || is_computed(value))
                        .map(|(_, value)| value)
                        .collect()
                }
                Node::Aggregate { .. } => step.node().exprs().collect(),
                Node::Join { left, right, outputs, conditions, .. } => {
                    for (side, position) in wanted.iter().map(|position| outputs[*position]) {
                        require([left, right][side as usize], position);
                    }
                    conditions.iter().collect()
                }
                Node::Apply { args, feed: Feed::Rows { beside: false, .. } | Feed::Groups { .. }, .. } => {
                    args.iter().collect()
                }
                node => {
                    for input in node.inputs() {
                        let whole = matches!(node, Node::Cache { .. } | Node::Resample { .. });
                        for position in (0..input.schema().len()).filter(|position| whole || wanted.contains(position))
                        {
                            require(input, position);
                        }
                    }
                    node.exprs().collect()
                }
            };
            for part in Expr::parts(exprs) {
                match part.kind() {
                    ExprKind::Column { plan, position } | ExprKind::Scalar { plan, position } => {
                        require(plan, *position)
                    }
                    ExprKind::Member { set, .. } => require(set, 0),
                    _ => false,
                };
            }
        }
        used
    }
}
