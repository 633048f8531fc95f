//! Simple statements, and assignment to each kind of target.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::builder::Builder;
use super::expressions::binary;
use super::scopes::Kind;
use super::{Op, Reg, Src};
use crate::lang::Result;

impl<'a> Builder<'a> {
    pub fn statements(&mut self, body: &'a [Stmt]) -> Result<()> {
        body.iter().try_for_each(|statement| self.within(statement.range(), |builder| builder.statement(statement)))
    }

    fn statement(&mut self, statement: &'a Stmt) -> Result<()> {
        match statement {
            Stmt::Expr(ast::StmtExpr { value, .. }) if value.is_literal_expr() => {}
            Stmt::Expr(ast::StmtExpr { value, .. }) => {
                let base = self.temp_with(value)?;
                self.emit(Op::Clear { base, count: 1 });
            }
            Stmt::Assign(assign) => match &assign.targets[..] {
                [target] => self.assign(target, &assign.value)?,
                targets => {
                    let value = self.temp_with(&assign.value)?;
                    targets.iter().try_for_each(|target| self.store(target, Src::register(value)))?;
                    self.emit(Op::Clear { base: value, count: 1 });
                }
            },
            Stmt::AugAssign(assign) => self.augmented(assign)?,
            Stmt::AnnAssign(assign) => self.annotated(assign)?,
            Stmt::Delete(delete) => {
                delete.targets.iter().try_for_each(|target| self.delete(target))?;
                self.clear_temps();
            }
            Stmt::Raise(ast::StmtRaise { exc: None, .. }) => self.emit(Op::RaiseHandled),
            Stmt::Raise(ast::StmtRaise { exc: Some(exception), cause, .. }) => {
                let exception = self.operand(exception)?;
                let cause = cause.as_ref().map(|cause| self.operand(cause)).transpose()?;
                self.emit(Op::Raise { exception, cause });
            }
            Stmt::Assert(assert) => {
                let holds = self.label();
                self.branch(&assert.test, true, holds)?;
                let message = assert.msg.as_ref().map(|message| self.operand(message)).transpose()?;
                self.emit(Op::FailAssertion { message });
                self.place(holds);
            }
            Stmt::Import(import) => import.names.iter().try_for_each(|alias| self.import(alias))?,
            Stmt::ImportFrom(import) => self.import_from(import)?,
            Stmt::FunctionDef(def) => self.function_definition(def)?,
            Stmt::ClassDef(def) => self.class_definition(def)?,
            Stmt::If(branches) => self.if_statement(branches)?,
            Stmt::While(repeat) => self.while_loop(repeat)?,
            Stmt::For(each) => self.for_loop(each)?,
            Stmt::Try(attempt) => self.try_statement(attempt)?,
            Stmt::With(with) => self.with_statement(&with.items, &with.body)?,
            Stmt::Match(choice) => self.match_statement(choice)?,
            Stmt::Return(ast::StmtReturn { value, .. }) => self.return_statement(value.as_deref())?,
            Stmt::Break(_) | Stmt::Continue(_) => self.leave_iteration(statement.is_break_stmt())?,
            Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::Pass(_) => {}
            Stmt::TypeAlias(_) | Stmt::IpyEscapeCommand(_) => return Err(self.error("invalid syntax")),
        }
        Ok(())
    }

    /// The register that an instruction can write this target's value straight into.
    pub fn local_target(&self, target: &Expr) -> Option<Reg> {
        self.stable_local(&target.as_name_expr()?.id)
    }

    fn assign(&mut self, target: &'a Expr, value: &'a Expr) -> Result<()> {
        let plain = |items: &[Expr]| !items.iter().any(Expr::is_starred_expr);
        if let Some(reg) = self.local_target(target) {
            self.evaluate(value, reg)?;
            self.mark_assigned(reg);
        } else if let (Expr::Tuple(targets), Expr::Tuple(values)) = (target, value)
            && targets.len() == values.len()
            && plain(&targets.elts)
            && plain(&values.elts)
        {
            let base = self.run(&values.elts)?;
            targets.iter().zip(base..).try_for_each(|(target, reg)| self.store(target, Src::last_use(reg)))?;
        } else {
            let src = self.operand(value)?;
            self.store(target, src)?;
        }
        if value.is_none_literal_expr() {
            self.clear_temps();
        }
        Ok(())
    }

    pub fn store(&mut self, target: &'a Expr, src: Src) -> Result<()> {
        self.within(target.range(), |builder| {
            match target {
                Expr::Name(name) => builder.store_name(&name.id, src),
                Expr::Attribute(attribute) => {
                    let (object, name) = (builder.operand(&attribute.value)?, builder.name(&attribute.attr));
                    builder.emit_at(attribute.attr.range, Op::SetAttr { object, src, name });
                }
                Expr::Subscript(subscript) => {
                    let (object, key) = (builder.operand(&subscript.value)?, builder.operand(&subscript.slice)?);
                    builder.emit(Op::SetItem { object, key, src });
                }
                Expr::Starred(starred) => builder.store(&starred.value, src)?,
                Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                    let base = builder.unpack(src, elts.len(), elts.iter().position(Expr::is_starred_expr))?;
                    elts.iter().zip(base..).try_for_each(|(target, reg)| builder.store(target, Src::last_use(reg)))?;
                }
                _ => return Err(builder.error("cannot assign to this expression")),
            }
            Ok(())
        })
    }

    pub fn unpack(&mut self, src: Src, count: usize, star: Option<usize>) -> Result<Reg> {
        let star = star.map(u8::try_from).transpose();
        let star = star.map_err(|_| self.error("too many expressions in star-unpacking assignment"))?;
        let base = self.temps(count)?;
        self.emit(Op::Unpack { src, base, count: count as u16, star });
        Ok(base)
    }

    fn augmented(&mut self, assign: &'a ast::StmtAugAssign) -> Result<()> {
        let update = |builder: &mut Self, dst: Reg| -> Result<Src> {
            let b = builder.operand(&assign.value)?;
            builder.emit(binary(assign.op, dst, Src::register(dst), b, true));
            Ok(Src::last_use(dst))
        };
        let target = assign.target.range();
        if let Some(reg) = self.local_target(&assign.target) {
            self.check_bound(reg);
            return update(self, reg).map(drop);
        }
        match &*assign.target {
            Expr::Attribute(attribute) => {
                let (object, dst, name) = (self.operand(&attribute.value)?, self.temp()?, self.name(&attribute.attr));
                self.emit_at(attribute.attr.range, Op::GetAttr { dst, object: object.kept(), name });
                let src = update(self, dst)?;
                self.emit_at(attribute.attr.range, Op::SetAttr { object, src, name });
            }
            Expr::Subscript(subscript) => {
                let (object, key, dst) =
                    (self.operand(&subscript.value)?, self.operand(&subscript.slice)?, self.temp()?);
                self.emit_at(target, Op::GetItem { dst, object: object.kept(), key: key.kept() });
                let src = update(self, dst)?;
                self.emit_at(target, Op::SetItem { object, key, src });
            }
            name => {
                let dst = self.temp_with(name)?;
                let src = update(self, dst)?;
                self.store(name, src)?;
            }
        }
        Ok(())
    }

    fn annotated(&mut self, assign: &'a ast::StmtAnnAssign) -> Result<()> {
        if let Some(value) = &assign.value {
            self.assign(&assign.target, value)?;
        }
        if let (Expr::Name(name), Kind::Module | Kind::Namespace) = (&*assign.target, self.current_scope().kind) {
            let annotations = self.temp()?;
            self.load_name("__annotations__", annotations);
            self.annotate(annotations, &name.id, &assign.annotation)?;
        }
        Ok(())
    }

    pub fn annotate(&mut self, annotations: Reg, name: &str, annotation: &'a Expr) -> Result<()> {
        self.within(annotation.range(), |builder| {
            let source = builder.code.source.clone();
            let as_text = builder.scopes.annotations_are_text || annotation.is_starred_expr();
            let src =
                if as_text { builder.text(&source.text[annotation.range()])? } else { builder.operand(annotation)? };
            let key = builder.text(&builder.current_scope().mangle(name))?;
            builder.emit(Op::SetItem { object: Src::register(annotations), key, src });
            Ok(())
        })
    }

    fn delete(&mut self, target: &'a Expr) -> Result<()> {
        self.within(target.range(), |builder| {
            match target {
                Expr::Name(name) => builder.delete_name(&name.id),
                Expr::Attribute(attribute) => {
                    let (object, name) = (builder.operand(&attribute.value)?, builder.name(&attribute.attr));
                    builder.emit(Op::DeleteAttr { object, name });
                }
                Expr::Subscript(subscript) => {
                    let (object, key) = (builder.operand(&subscript.value)?, builder.operand(&subscript.slice)?);
                    builder.emit(Op::DeleteItem { object, key });
                }
                Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                    elts.iter().try_for_each(|target| builder.delete(target))?;
                }
                _ => return Err(builder.error("cannot delete this expression")),
            }
            Ok(())
        })
    }

    fn import(&mut self, alias: &ast::Alias) -> Result<()> {
        let (dst, name) = (self.temp()?, self.name(&alias.name));
        self.emit_at(alias.name.range, Op::Import { dst, level: 0, name });
        let package = alias.name.split_once('.').map(|(package, _)| package).filter(|_| alias.asname.is_none());
        if let Some(package) = package {
            let name = self.name(package);
            self.emit(Op::Import { dst, level: 0, name });
        }
        self.store_name(package.unwrap_or(alias.asname.as_ref().unwrap_or(&alias.name)), Src::last_use(dst));
        Ok(())
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) -> Result<()> {
        let (path, range) = import.module.as_ref().map_or(("", import.range), |module| (module.as_str(), module.range));
        if path == "__future__" {
            return Ok(());
        }
        let (module, dst, name) = (self.temp()?, self.temp()?, self.name(path));
        self.emit_at(range, Op::Import { dst: module, level: import.level.try_into().unwrap_or(u16::MAX), name });
        for alias in &import.names {
            if &alias.name == "*" {
                self.emit(Op::ImportAll { module });
            } else {
                let name = self.name(&alias.name);
                self.emit_at(alias.name.range, Op::ImportFrom { dst, module, name });
                self.store_name(alias.asname.as_ref().unwrap_or(&alias.name), Src::last_use(dst));
            }
        }
        Ok(())
    }
}
