//! How far to indent the next line.

use ruff_python_ast::token::TokenKind;

use crate::render::{Token, tokens};

pub const STEP: &str = "    ";

/// The blank space that starts the line.
pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation for the line that follows `code`.
pub fn next_indentation(code: &str) -> String {
    let tokens: Vec<_> = tokens(code).into_iter().filter(|token| token.kind != TokenKind::Comment).collect();
    let line_start = |token: &Token| code[..token.range.start].rfind('\n').map_or(0, |at| at + 1);
    let margin = |token: &Token| indentation(&code[line_start(token)..]);
    let Some(last) = tokens.last().filter(|last| !last.is_open_string()) else { return String::new() };

    let (mut open, mut statement, mut end) = (Vec::new(), &tokens[0], 0);
    for token in &tokens {
        let gap = &code[end.min(token.range.start)..token.range.start];
        if open.is_empty() && gap.contains('\n') && !gap.contains("\\\n") {
            statement = token;
        }
        if token.opens() {
            open.push(token);
        } else if token.closes() {
            open.pop();
        }
        end = token.range.end;
    }
    match (open.last(), statement.kind) {
        (Some(bracket), _) => format!("{}{STEP}", margin(bracket)),
        (None, _) if last.kind == TokenKind::Colon => format!("{}{STEP}", margin(statement)),
        (None, TokenKind::Return | TokenKind::Raise | TokenKind::Pass | TokenKind::Break | TokenKind::Continue) => {
            outdented(margin(statement)).to_owned()
        }
        (None, _) => margin(statement).to_owned(),
    }
}

/// One step less.
pub fn outdented(margin: &str) -> &str {
    margin.strip_suffix('\t').unwrap_or(&margin[..margin.len().saturating_sub(1) / STEP.len() * STEP.len()])
}

/// For a line such as `else:`, the indentation of the nearest statement in `before` that it can continue.
pub fn clause_indentation<'a>(before: &'a str, line: &str) -> Option<&'a str> {
    let first_word =
        |line: &str| line.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().map(str::to_owned);
    let continues: &[&str] = match first_word(line)?.as_str() {
        "elif" => &["if", "elif"],
        "else" => &["if", "elif", "for", "while", "except"],
        "except" => &["try", "except"],
        "finally" => &["try", "except", "else"],
        _ => return None,
    };
    // Only a statement whose block is still open can be continued: one indented less than everything after it.
    let mut limit = indentation(line).len() + 1;
    let mut enclosing = before.lines().rev().filter(|earlier| !earlier.trim().is_empty()).filter(|earlier| {
        let depth = indentation(earlier).len();
        let encloses = depth < limit;
        limit = limit.min(depth);
        encloses
    });
    enclosing
        .find(|earlier| first_word(earlier).is_some_and(|word| continues.contains(&word.as_str())))
        .map(indentation)
}
