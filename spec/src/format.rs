//! The formatter. It operates on tokens, so it preserves every comment. It normalizes indentation,
//! spaces and blank lines, and keeps the author's line breaks.

use crate::diagnostic::{DiagnosticSink, Diagnostics};
use crate::parse::token::{Token, TokenKind, tokenize};
use crate::source::SourceFile;
use crate::{limits, load, parse};

const INDENT: &str = "    ";

/// Formats one spec file. Does not read its imports.
///
/// ```
/// let formatted = sampleprof_spec::format("a.spec", "record  A{a :list [u8]of u8}  // Why.")?;
/// assert_eq!(formatted, "record A { a: list[u8] of u8 } // Why.\n");
/// # Ok::<(), sampleprof_spec::Diagnostics>(())
/// ```
///
/// # Errors
/// Fails if `text` has a syntax error or exceeds [`limits::MAX_BYTES`].
pub fn format(file_name: &str, text: &str) -> Result<String, Diagnostics> {
    let source = SourceFile::new(file_name, text);
    let mut sink = DiagnosticSink::default();
    if text.len() > limits::MAX_BYTES {
        sink.report(load::size_limit_error(file_name, None, Default::default()));
    } else {
        parse::parse_file(0, &source.text, &mut sink);
    }
    if !sink.is_empty() {
        return Err(sink.into_diagnostics(vec![source]));
    }

    let tokens = tokenize(0, &source.text);
    let mut formatted = String::new();
    let (mut depth, mut is_continuation, mut follows_blank_line) = (0, false, false);
    let mut previous: &[Token<'_>] = &[];
    for line in tokens.split(|token| matches!(token.kind, TokenKind::Newline | TokenKind::End)) {
        let Some(first) = line.first() else {
            follows_blank_line = true;
            continue;
        };
        if needs_blank_line(previous, first, depth, std::mem::take(&mut follows_blank_line)) {
            formatted.push('\n');
        }
        formatted +=
            &INDENT.repeat(depth - usize::from(first.text == "}") + usize::from(is_continuation));
        for (index, token) in line.iter().enumerate() {
            if index > 0 && needs_space(&line[index - 1], token) {
                formatted.push(' ');
            }
            formatted += token.text;
            depth = depth + usize::from(token.text == "{") - usize::from(token.text == "}");
        }
        formatted.push('\n');
        is_continuation = last_code_token(line)
            .map_or(is_continuation, |last| matches!(last, "," | "and" | "or"));
        previous = line;
    }
    Ok(formatted)
}

fn last_code_token<'a>(line: &[Token<'a>]) -> Option<&'a str> {
    let code = line.iter().rfind(|token| {
        !matches!(token.kind, TokenKind::Comment | TokenKind::Doc | TokenKind::FileDoc)
    });
    code.map(|token| token.text)
}

fn needs_blank_line(
    previous: &[Token<'_>],
    next: &Token<'_>,
    depth: usize,
    has_blank_in_source: bool,
) -> bool {
    let Some(first) = previous.first() else {
        return false;
    };
    let ends_declaration = depth == 0 && first.text == "}";
    let ends_file_doc = first.kind == TokenKind::FileDoc && next.kind != TokenKind::FileDoc;
    let forbids_blank =
        first.kind == TokenKind::Doc || last_code_token(previous) == Some("{") || next.text == "}";
    ends_declaration || ends_file_doc || (has_blank_in_source && !forbids_blank)
}

fn needs_space(left: &Token<'_>, right: &Token<'_>) -> bool {
    match (left.text, right.text) {
        _ if right.kind == TokenKind::Comment => true,
        ("(" | "[" | "." | "..", _) | (_, "," | ":" | ")" | "[" | "]" | ".") | ("{", "}") => false,
        (_, "..") => left.text == "{",
        (word, "(") => matches!(word, "if" | "not" | "and" | "or"),
        _ => true,
    }
}
