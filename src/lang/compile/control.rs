//! Branches, loops, `try` and `with`.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::builder::{Builder, Label};
use super::{Op, Reg, Src};
use crate::lang::Result;

/// Something that the code is inside of, and must tidy up to leave.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    /// `state` is that of a `for` loop.
    Loop {
        next: Label,
        end: Label,
        state: Option<Reg>,
    },
    /// The body of a `try` that has `except` clauses.
    Guarded,
    Finally(&'a [Stmt]),
    /// The register of `__exit__`, and the expression that gave it.
    With(Reg, TextRange),
    /// The register of the exception.
    Handling(Reg),
    /// The name after `except ... as`.
    Caught(&'a str),
}

impl<'a> Builder<'a> {
    pub fn if_statement(&mut self, statement: &'a ast::StmtIf) -> Result<()> {
        let end = self.label();
        let others = statement.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let clauses = std::iter::once((Some(&*statement.test), &statement.body[..])).chain(others);
        for (position, (test, body)) in clauses.enumerate() {
            let next = self.label();
            test.into_iter().try_for_each(|test| self.branch(test, false, next))?;
            self.statements(body)?;
            if position < statement.elif_else_clauses.len() {
                self.emit(Op::Jump { target: end });
            }
            self.place(next);
        }
        self.place(end);
        Ok(())
    }

    fn inside(&mut self, block: Block<'a>, compile: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.handler;
        self.blocks.push((block, outer));
        let result = compile(self);
        self.blocks.pop();
        self.handler = outer;
        result
    }

    pub fn while_loop(&mut self, repeat: &'a ast::StmtWhile) -> Result<()> {
        let (next, done, end) = (self.label(), self.label(), self.label());
        self.range = repeat.test.range();
        self.place(next);
        self.branch(&repeat.test, false, done)?;
        self.inside(Block::Loop { next, end, state: None }, |builder| builder.statements(&repeat.body))?;
        self.emit(Op::Loop { target: next });
        self.place(done);
        self.statements(&repeat.orelse)?;
        self.place(end);
        Ok(())
    }

    pub fn for_loop(&mut self, each: &'a ast::StmtFor) -> Result<()> {
        let (items, end) = (self.operand(&each.iter)?, self.label());
        self.iterate(items, each.iter.range(), &each.target, |builder, next, state| {
            builder.inside(Block::Loop { next, end, state: Some(state) }, |builder| builder.statements(&each.body))
        })?;
        self.statements(&each.orelse)?;
        self.place(end);
        Ok(())
    }

    /// A loop with its test at the bottom. `body` is given the label that continues it and the register of its state.
    pub fn iterate(
        &mut self,
        items: Src,
        range: TextRange,
        target: &'a Expr,
        body: impl FnOnce(&mut Self, Label, Reg) -> Result<()>,
    ) -> Result<()> {
        let (state, next, start) = (self.temps(3)?, self.label(), self.label_from_here());
        self.emit_at(range, Op::StartLoop { state, src: items });
        self.emit(Op::Jump { target: next });
        self.place(start);
        let step = self.within(target.range(), |builder| {
            let targets = match target {
                Expr::Tuple(pair) if pair.len() == 2 && !pair.iter().any(Expr::is_starred_expr) => &pair.elts[..],
                _ => std::slice::from_ref(target),
            };
            let direct = targets.iter().all(|target| builder.local_target(target).is_some());
            let mut registers = Vec::new();
            for target in targets {
                registers.push(builder.local_target(target).filter(|_| direct).map_or_else(|| builder.temp(), Ok)?);
            }
            for (target, &reg) in targets.iter().zip(&registers) {
                if direct {
                    builder.mark_assigned(reg);
                } else {
                    builder.store(target, Src::last_use(reg))?;
                }
            }
            Ok(match registers[..] {
                [first, second] => Op::NextPair { state, first, second, target: start },
                _ => Op::Next { state, dst: registers[0], target: start },
            })
        })?;
        body(self, next, state)?;
        self.place(next);
        self.emit_at(range, step);
        Ok(())
    }

    /// Emits what leaving a block takes. The block is already off the stack.
    fn tidy(&mut self, block: Block<'a>) -> Result<()> {
        match block {
            Block::Loop { state: Some(base), .. } => self.emit(Op::Clear { base, count: 1 }),
            Block::Loop { state: None, .. } | Block::Guarded => {}
            Block::Finally(body) => self.statements(body)?,
            Block::With(exit, range) => {
                self.emit_at(range, Op::ExitContext { dst: exit, exit, exception: self.none() })
            }
            Block::Handling(base) => {
                self.emit(Op::EndHandling);
                self.emit(Op::Clear { base, count: 1 });
            }
            Block::Caught(name) => {
                self.store_name(name, self.none());
                self.delete_name(name);
            }
        }
        Ok(())
    }

    /// Leaves all blocks but the outermost `kept`, then emits `exit`.
    fn leave(&mut self, kept: usize, exit: Op) -> Result<()> {
        let before = (self.blocks.clone(), self.handler);
        while self.blocks.len() > kept
            && let Some((block, outer)) = self.blocks.pop()
        {
            self.handler = outer;
            self.tidy(block)?;
        }
        self.emit(exit);
        (self.blocks, self.handler) = before;
        Ok(())
    }

    pub fn leave_iteration(&mut self, for_good: bool) -> Result<()> {
        let innermost = self.blocks.iter().enumerate().rev().find_map(|(at, (block, _))| match *block {
            Block::Loop { end, .. } if for_good => Some((at, Op::Jump { target: end })),
            Block::Loop { next, state: Some(_), .. } => Some((at + 1, Op::Jump { target: next })),
            Block::Loop { next, .. } => Some((at + 1, Op::Loop { target: next })),
            _ => None,
        });
        let (kept, exit) = innermost.ok_or_else(|| self.error("not inside a loop"))?;
        self.leave(kept, exit)
    }

    pub fn return_statement(&mut self, value: Option<&'a Expr>) -> Result<()> {
        let tidied = self.blocks.iter().position(|(block, _)| !matches!(block, Block::Loop { .. } | Block::Guarded));
        let src = match value {
            None => self.none(),
            Some(value) if tidied.is_some() => Src::last_use(self.temp_with(value)?),
            Some(value) => self.operand(value)?,
        };
        self.leave(tidied.unwrap_or(self.blocks.len()), Op::Return { src })
    }

    /// Runs `body` inside a block that is tidied on the way out. If it raises, `recover` runs with the exception's
    /// register and the label after all this; should `recover` fall through, the exception goes on its way.
    fn protect(
        &mut self,
        block: Block<'a>,
        body: impl FnOnce(&mut Self) -> Result<()>,
        otherwise: &'a [Stmt],
        recover: impl FnOnce(&mut Self, Reg, Label) -> Result<()>,
    ) -> Result<()> {
        let (exception, end) = (self.temp()?, self.label());
        let mut caught = end;
        self.inside(block, |builder| {
            caught = builder.catch_into(exception);
            body(builder)
        })?;
        self.tidy(block)?;
        self.statements(otherwise)?;
        self.emit(Op::Jump { target: end });
        self.place(caught);
        self.emit(Op::BeginHandling { reg: exception });
        self.inside(Block::Handling(exception), |builder| recover(builder, exception, end))?;
        self.emit(Op::Reraise { reg: exception });
        self.place(end);
        Ok(())
    }

    /// From inside `recover`: the exception is dealt with.
    fn resume_at(&mut self, end: Label) -> Result<()> {
        self.leave(self.blocks.len() - 1, Op::Jump { target: end })
    }

    pub fn try_statement(&mut self, attempt: &'a ast::StmtTry) -> Result<()> {
        let guarded = |builder: &mut Self| match &attempt.handlers[..] {
            [] => builder.statements(&attempt.body),
            clauses => builder.protect(
                Block::Guarded,
                |builder| builder.statements(&attempt.body),
                &attempt.orelse,
                |builder, exception, end| clauses.iter().try_for_each(|clause| builder.except(clause, exception, end)),
            ),
        };
        match &attempt.finalbody[..] {
            [] => guarded(self),
            last => self.protect(Block::Finally(last), guarded, &[], |builder, _, _| builder.statements(last)),
        }
    }

    fn except(&mut self, clause: &'a ast::ExceptHandler, exception: Reg, end: Label) -> Result<()> {
        let ast::ExceptHandler::ExceptHandler(clause) = clause;
        let next = self.label();
        if let Some(expr) = &clause.type_ {
            self.within(expr.range(), |builder| {
                builder.operand(expr).map(|class| builder.emit(Op::JumpIfNotCaught { exception, class, target: next }))
            })?;
        }
        if let Some(name) = &clause.name {
            self.store_name(name, Src::register(exception));
            let block = Block::Caught(name);
            self.protect(block, |builder| builder.statements(&clause.body), &[], |builder, _, _| builder.tidy(block))?;
        } else {
            self.statements(&clause.body)?;
        }
        self.resume_at(end)?;
        self.place(next);
        Ok(())
    }

    pub fn with_statement(&mut self, items: &'a [ast::WithItem], body: &'a [Stmt]) -> Result<()> {
        let [item, inner @ ..] = items else { return self.statements(body) };
        self.range = item.context_expr.range();
        if inner.len() > 100 {
            return Err(self.error("too many statically nested blocks"));
        }
        let (exit, dst, src) = (self.temp()?, self.temp()?, self.operand(&item.context_expr)?);
        self.emit(Op::EnterContext { dst, exit, src });
        let guarded = |builder: &mut Self| {
            item.optional_vars.iter().try_for_each(|target| builder.store(target, Src::last_use(dst)))?;
            builder.within(builder.range, |builder| builder.with_statement(inner, body))
        };
        self.protect(Block::With(exit, self.range), guarded, &[], |builder, exception, end| {
            let unhandled = builder.label();
            builder.emit(Op::ExitContext { dst, exit, exception: Src::register(exception) });
            builder.emit(Op::JumpIf { src: Src::register(dst), when: false, target: unhandled });
            builder.resume_at(end).map(|()| builder.place(unhandled))
        })
    }
}
