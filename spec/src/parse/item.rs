//! Syntax common to all lists of items: doc comments, line ends, braces and error recovery. An
//! item that does not parse is reported and skipped, so one run finds every syntax error.

use nom::Parser;
use nom::sequence::terminated;

use super::input::{
    Input, ParseFn, ParseResult, TokenParser, expect_item_end, expect_token, parse_nested,
};
use super::token::TokenKind;
use crate::ast::Item;
use crate::diagnostic::Fault;

/// Returns the lines of a doc comment, each without its marker and the space after the marker.
pub(super) fn parse_doc_comment<'a>(mut input: Input<'a>, kind: &TokenKind) -> (Input<'a>, String) {
    let mut lines = Vec::new();
    loop {
        input = input.skip_newlines();
        if input.token().kind != *kind {
            return (input, lines.join("\n"));
        }
        let line = &input.token().text["///".len()..];
        lines.push(line.strip_prefix([' ', '\t']).unwrap_or(line));
        input = input.advance();
    }
}

/// Appends one item to `items`, or reports an error and skips the item.
pub(super) fn parse_item<'a, T>(
    start: Input<'a>,
    parse_kind: ParseFn<T>,
    items: &mut Vec<Item<T>>,
) -> Input<'a> {
    let (input, doc) = parse_doc_comment(start, &TokenKind::Doc);
    let first = input.token();
    if first.kind == TokenKind::End || first.text == "}" {
        report_dangling_doc_comment(start);
        return input;
    }
    input.clear_expected_tokens();
    if let Ok((rest, kind)) = parse_kind(input)
        && expect_item_end(rest).is_ok()
    {
        let last = (input.tokens_until(rest).iter())
            .take_while(|token| token.kind != TokenKind::Newline && token.text != "{")
            .last();
        let span = first.span.to(last.unwrap_or(first).span);
        items.push(Item { doc, span, kind });
        return rest;
    }
    input.report_unexpected_token();
    skip_item(input)
}

fn report_dangling_doc_comment(comment: Input<'_>) {
    let error = Fault::Syntax.at(comment.token().span, "doc comment is not followed by an item");
    comment.report_error(error.with_help("use `//` for a regular comment"));
}

/// Skips to the end of the line, or, if a `{` opens on that line, to the end of the line with the
/// matching `}`.
fn skip_item(mut input: Input<'_>) -> Input<'_> {
    let mut brace_depth = 0;
    loop {
        match (&input.token().kind, input.token().text) {
            (TokenKind::End, _) => return input,
            (TokenKind::Newline, _) | (_, "}") if brace_depth == 0 => return input,
            (_, "{") => brace_depth += 1,
            (_, "}") => brace_depth -= 1,
            (_, ",") if input.advance().token().kind == TokenKind::Newline => {
                input = input.advance();
            }
            _ => {}
        }
        input = input.advance();
    }
}

/// Parses `{ ITEM ... }`. Errors after the opening brace are reported and recovered from.
pub(super) fn parse_item_list<'a, T>(
    input: Input<'a>,
    parse_kind: ParseFn<T>,
) -> ParseResult<'a, Vec<Item<T>>> {
    parse_nested(input, |open_brace| {
        let (mut input, _) = expect_token("{").parse(open_brace)?;
        let mut items = Vec::new();
        loop {
            let next = input.skip_newlines();
            if next.token().text == "}" {
                return Ok((next.advance(), items));
            } else if report_if_unclosed(open_brace, next) {
                return Ok((input, items));
            }
            input = parse_item(next, parse_kind, &mut items);
        }
    })
}

/// Reports `open_brace` as unclosed and returns `true` if `next` is the end of the file or the
/// start of a declaration with a body.
fn report_if_unclosed(open_brace: Input<'_>, next: Input<'_>) -> bool {
    let (next, _) = parse_doc_comment(next, &TokenKind::Doc);
    let token = next.token();
    let starts_declaration =
        matches!(token.text, "record" | "group" | "file" | "section" | "layout")
            && next.advance().token().kind == TokenKind::Word;
    let is_unclosed = starts_declaration || token.kind == TokenKind::End;
    if is_unclosed {
        let error = Fault::Unclosed.at(open_brace.token().span, "unclosed `{`");
        next.report_error(error.with_related(token.span, "expected `}` before this"));
    }
    is_unclosed
}

/// Parses `{ LINE ... }`, where the lines have a fixed order.
pub(super) fn in_braces<'a, T>(mut lines: impl TokenParser<'a, T>) -> impl TokenParser<'a, T> {
    move |input: Input<'a>| {
        let (input, _) = expect_token("{").parse(input)?;
        let (input, value) = lines.parse(input)?;
        let (input, _) = expect_token("}").parse(input.skip_newlines())?;
        Ok((input, value))
    }
}

/// Parses one line of [`in_braces`], and discards its doc comment.
pub(super) fn on_own_line<'a, T>(parser: impl TokenParser<'a, T>) -> impl TokenParser<'a, T> {
    let mut parser = terminated(parser, expect_item_end);
    move |input: Input<'a>| parser.parse(parse_doc_comment(input, &TokenKind::Doc).0)
}
