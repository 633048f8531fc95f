//! Colours code.

use ruff_python_ast::token::TokenKind;

use super::{Canvas, Role, Token, tokens};

/// `code[from..]` in colour. What comes before is context, such as the opening of a long string.
pub fn highlight(code: &str, from: usize, canvas: Canvas) -> String {
    let (mut painted, mut done) = (String::new(), from);
    for token in tokens(code) {
        if token.range.end > done {
            let start = token.range.start.max(done);
            painted += &code[done..start];
            painted += &canvas.paint(role(&token), &code[start..token.range.end]);
            done = token.range.end;
        }
    }
    painted + &code[done..]
}

fn role(token: &Token) -> Role {
    match token.kind {
        TokenKind::Comment => Role::Quiet,
        TokenKind::Int | TokenKind::Float | TokenKind::Complex => Role::Number,
        TokenKind::FStringStart | TokenKind::FStringEnd => Role::Text,
        kind if kind.is_non_soft_keyword() => Role::Keyword,
        _ if token.contents().is_some() => Role::Text,
        _ => Role::Plain,
    }
}
