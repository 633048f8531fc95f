//! Sees through a run of projections, so that an engine evaluates them as one graph of expressions.

use std::convert::Infallible;

use foldhash::HashMap;

use super::{Expr, ExprKind, Node, Plan, PlanId};

/// A plan as expressions over the first step below it that is not a projection.
pub struct Flattened {
    base: Plan,
    /// One expression for each column read so far, which makes a column used twice a shared part.
    columns: HashMap<(PlanId, usize), Expr>,
}

impl Flattened {
    pub fn new(plan: &Plan) -> Self {
        Self::down_to(plan, |_| false)
    }

    /// Stops early, at a projection that `is_base`. An expression may still read a column from below that.
    pub fn down_to(plan: &Plan, is_base: impl Fn(&Plan) -> bool) -> Self {
        let mut base = plan;
        while let (Node::Project { input, .. }, false) = (base.node(), is_base(base)) {
            base = input;
        }
        Self { base: base.clone(), columns: HashMap::default() }
    }

    pub fn base(&self) -> &Plan {
        &self.base
    }

    /// Rewrites expressions that are bound to the plan in terms of the base's columns.
    pub fn inline<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Expr> {
        let mut done = HashMap::default();
        exprs.into_iter().map(|expr| self.inline_one(expr, &mut done)).collect()
    }

    fn inline_one(&mut self, expr: &Expr, done: &mut HashMap<Expr, Expr>) -> Expr {
        let Ok(inlined) = expr.rewrite(done, &mut |part| {
            Ok::<_, Infallible>(if let ExprKind::Column { .. } = part.kind() { Some(self.column(part)) } else { None })
        });
        inlined
    }

    fn column(&mut self, mut column: &Expr) -> Expr {
        // A column that is only passed on is followed in a loop: wide frames have many such, through many steps.
        while let ExprKind::Column { plan, position } = column.kind() {
            let key = (plan.id(), *position);
            let definition = match plan.node() {
                Node::Project { values, .. } if *plan != self.base => &values[*position],
                _ => return self.columns.entry(key).or_insert_with(|| column.clone()).clone(),
            };
            if definition.column_name().is_none() {
                if !self.columns.contains_key(&key) {
                    let inlined = self.inline_one(definition, &mut HashMap::default());
                    self.columns.insert(key, inlined);
                }
                return self.columns[&key].clone();
            }
            column = definition;
        }
        column.clone()
    }
}
