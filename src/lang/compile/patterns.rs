//! The `match` statement.

use ruff_python_ast::{self as ast, Pattern, Singleton};
use ruff_text_size::Ranged;

use super::builder::{Builder, Label};
use super::{CompareOp, Constant, Op, Reg, Src};
use crate::lang::Result;

/// The names that a case binds, each with the temporary that holds its value until the whole pattern has matched.
type Captures<'a> = Vec<(&'a str, Reg)>;

impl<'a> Builder<'a> {
    pub fn match_statement(&mut self, choice: &'a ast::StmtMatch) -> Result<()> {
        let (subject, end) = (self.temp_with(&choice.subject)?, self.label());
        for case in &choice.cases {
            let next = self.label();
            self.within(case.pattern.range(), |builder| {
                let mut captures = Captures::new();
                builder.pattern(&case.pattern, subject, next, &mut captures)?;
                captures.into_iter().for_each(|(name, reg)| builder.store_name(name, Src::last_use(reg)));
                case.guard.iter().try_for_each(|guard| builder.branch(guard, false, next))
            })?;
            self.statements(&case.body)?;
            self.emit(Op::Jump { target: end });
            self.place(next);
        }
        self.place(end);
        Ok(())
    }

    fn capture(&mut self, name: &'a Option<ast::Identifier>, src: Src, captures: &mut Captures<'a>) -> Result<()> {
        let Some(name) = name.as_deref() else { return Ok(()) };
        // The alternatives of `a | b` bind the same names, into the same temporaries.
        let known = captures.iter().find(|(known, _)| *known == name).map(|&(_, reg)| reg);
        let dst = match known {
            Some(reg) => reg,
            None => self.temp().inspect(|&reg| captures.push((name, reg)))?,
        };
        self.emit(Op::Move { dst, src });
        Ok(())
    }

    /// Falls through if the subject matches, and jumps to `target` if not.
    fn pattern(
        &mut self,
        pattern: &'a Pattern,
        subject: Reg,
        target: Label,
        captures: &mut Captures<'a>,
    ) -> Result<()> {
        let src = Src::register(subject);
        match pattern {
            Pattern::MatchValue(ast::PatternMatchValue { value, .. }) => {
                let b = self.operand(value)?;
                self.emit(Op::JumpIfCompare { op: CompareOp::Eq, a: src, b, when: false, target });
            }
            Pattern::MatchSingleton(singleton) => {
                let b = match singleton.value {
                    Singleton::None => self.none(),
                    flag => self.constant(Constant::Bool(flag == Singleton::True))?,
                };
                self.emit(Op::JumpIfIs { a: src, b, when: false, target });
            }
            Pattern::MatchStar(star) => self.capture(&star.name, src, captures)?,
            Pattern::MatchAs(named) => {
                named.pattern.iter().try_for_each(|inner| self.pattern(inner, subject, target, captures))?;
                self.capture(&named.name, src, captures)?;
            }
            Pattern::MatchOr(alternatives) => {
                let matched = self.label();
                for alternative in &alternatives.patterns {
                    let next = self.label();
                    self.pattern(alternative, subject, next, captures)?;
                    self.emit(Op::Jump { target: matched });
                    self.place(next);
                }
                self.emit(Op::Jump { target });
                self.place(matched);
            }
            Pattern::MatchSequence(ast::PatternMatchSequence { patterns, .. }) => {
                let (dst, star) = (self.temp()?, patterns.iter().position(Pattern::is_match_star));
                let count = (patterns.len() - usize::from(star.is_some())) as u16;
                self.emit(Op::MatchSequence { dst, src, count, at_least: star.is_some() });
                self.emit(Op::JumpIf { src: Src::register(dst), when: false, target });
                let base = self.unpack(src, patterns.len(), star)?;
                patterns
                    .iter()
                    .zip(base..)
                    .try_for_each(|(inner, item)| self.pattern(inner, item, target, captures))?;
            }
            Pattern::MatchMapping(mapping) => self.mapping_pattern(mapping, src, target, captures)?,
            Pattern::MatchClass(class) => {
                let (dst, ast::PatternArguments { patterns, keywords, .. }) =
                    (self.temp_with(&class.cls)?, &class.arguments);
                let names = self.keyword_names(keywords.iter().map(|keyword| &keyword.attr));
                self.emit(Op::MatchClass { dst, src, positional: patterns.len() as u16, keywords: names });
                self.emit(Op::JumpIfUnbound { reg: dst, target });
                let base = self.unpack(Src::register(dst), patterns.len() + keywords.len(), None)?;
                let inner = patterns.iter().chain(keywords.iter().map(|keyword| &keyword.pattern));
                inner.zip(base..).try_for_each(|(inner, item)| self.pattern(inner, item, target, captures))?;
            }
        }
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        mapping: &'a ast::PatternMatchMapping,
        src: Src,
        target: Label,
        captures: &mut Captures<'a>,
    ) -> Result<()> {
        let dst = self.temp()?;
        self.emit(Op::MatchMapping { dst, src });
        self.emit(Op::JumpIf { src: Src::register(dst), when: false, target });
        let keys = (self.run(&mapping.keys)?..self.top).map(Src::register);
        for (key, inner) in keys.clone().zip(&mapping.patterns) {
            self.emit(Op::MatchKey { dst, src, key });
            self.emit(Op::JumpIfUnbound { reg: dst, target });
            self.pattern(inner, dst, target, captures)?;
        }
        if mapping.rest.is_some() {
            self.emit(Op::NewDict { dst });
            self.emit(Op::Extend { collection: dst, src });
            keys.for_each(|key| self.emit(Op::DeleteItem { object: Src::register(dst), key }));
        }
        self.capture(&mapping.rest, Src::register(dst), captures)
    }
}
