//! The parser's input, the parsers of single tokens, and generic combinators.
//!
//! A parser that fails emits no diagnostic: it records the token that it expected. The error
//! message lists every alternative that was expected at the farthest position.

use std::cell::RefCell;

use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::token::{Token, TokenKind};
use crate::ast::{Name, Number, Spanned};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::limits;
use crate::source::Span;

pub(super) type ParseResult<'a, T> = IResult<Input<'a>, T, ()>;

/// A parser as a function pointer, for the recursive productions.
pub(super) type ParseFn<T> = fn(Input<'_>) -> ParseResult<'_, T>;

/// A nom parser over tokens.
pub(super) trait TokenParser<'a, T>: Parser<Input<'a>, Output = T, Error = ()> {}
impl<'a, T, P: Parser<Input<'a>, Output = T, Error = ()>> TokenParser<'a, T> for P {}

#[derive(Clone, Copy, PartialEq)]
enum ExpectedToken {
    Literal(&'static str),
    Category(&'static str),
}

/// The state that every [`Input`] of a file shares.
pub(super) struct ParserState<'a> {
    tokens: Vec<Token<'a>>,
    /// The index of the farthest token at which a parser failed, and what was expected there.
    farthest_failure: RefCell<(usize, Vec<ExpectedToken>)>,
    pub sink: RefCell<DiagnosticSink>,
}

/// A position in the token list.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    state: &'a ParserState<'a>,
    index: usize,
    depth: usize,
}

impl<'a> ParserState<'a> {
    pub fn new(mut tokens: Vec<Token<'a>>, sink: DiagnosticSink) -> Self {
        tokens.retain(|token| token.kind != TokenKind::Comment);
        ParserState { tokens, farthest_failure: RefCell::default(), sink: RefCell::new(sink) }
    }

    pub fn initial_input(&'a self) -> Input<'a> {
        Input { state: self, index: 0, depth: 0 }
    }
}

impl<'a> Input<'a> {
    pub fn token(self) -> &'a Token<'a> {
        &self.state.tokens[self.index]
    }

    /// Returns the next position, or the same one at the end of the file.
    pub fn advance(self) -> Self {
        Input { index: (self.index + 1).min(self.state.tokens.len() - 1), ..self }
    }

    fn with_depth(self, depth: usize) -> Self {
        Input { depth, ..self }
    }

    pub fn skip_newlines(mut self) -> Self {
        while self.token().kind == TokenKind::Newline {
            self = self.advance();
        }
        self
    }

    /// Returns the tokens from this position up to the later position `rest`.
    pub fn tokens_until(self, rest: Self) -> &'a [Token<'a>] {
        &self.state.tokens[self.index..rest.index]
    }

    pub fn report_error(self, diagnostic: Diagnostic) {
        self.state.sink.borrow_mut().report(diagnostic);
    }

    /// Resets the expected tokens. Called at the start of each item.
    pub fn clear_expected_tokens(self) {
        self.state.farthest_failure.replace((self.index, Vec::new()));
    }

    /// Reports why the last item did not parse, unless an error was already reported.
    pub fn report_unexpected_token(self) {
        let (index, expected) = self.state.farthest_failure.take();
        if !expected.is_empty() {
            self.report_error(unexpected_token_error(&self.state.tokens[index], &expected));
        }
    }

    fn match_token<T>(
        self,
        expected: ExpectedToken,
        convert: impl Fn(&Token<'a>) -> Option<T>,
    ) -> ParseResult<'a, T> {
        if let Some(value) = convert(self.token()) {
            return Ok((self.advance(), value));
        }
        let (farthest_index, all_expected) = &mut *self.state.farthest_failure.borrow_mut();
        if self.index > *farthest_index {
            (*farthest_index, *all_expected) = (self.index, Vec::new());
        }
        if self.index == *farthest_index && !all_expected.contains(&expected) {
            all_expected.push(expected);
        }
        Err(nom::Err::Error(()))
    }
}

fn unexpected_token_error(token: &Token<'_>, expected: &[ExpectedToken]) -> Diagnostic {
    let found = match token.kind {
        TokenKind::Invalid(message) => return Fault::Syntax.at(token.span, message),
        TokenKind::Newline => "end of line".to_owned(),
        TokenKind::End => "end of file".to_owned(),
        TokenKind::Doc | TokenKind::FileDoc => {
            return Fault::Syntax.at(token.span, "doc comment is not allowed here").with_help(
                "put `///` on the line above an item, and `//!` at the top of the file",
            );
        }
        _ => format!("`{}`", token.text),
    };
    let mut alternatives = Vec::new();
    let mut keywords = Vec::new();
    for &token in expected {
        match token {
            ExpectedToken::Literal(text) => {
                alternatives.push(format!("`{text}`"));
                keywords.extend(text.starts_with(char::is_alphabetic).then_some(text));
            }
            ExpectedToken::Category(text) => alternatives.push(text.to_owned()),
        }
    }
    let last = alternatives.pop().unwrap_or_default();
    let list = if alternatives.is_empty() {
        last
    } else {
        format!("{} or {last}", alternatives.join(", "))
    };
    Fault::Syntax
        .at(token.span, format!("unexpected {found}"))
        .with_label(format!("expected {list}"))
        .with_suggestion(token.text, keywords)
}

/// Matches the keyword or punctuation `text`.
pub(super) fn expect_token<'a>(text: &'static str) -> impl TokenParser<'a, Span> {
    move |input: Input<'a>| {
        input.match_token(ExpectedToken::Literal(text), |token| {
            (token.text == text).then_some(token.span)
        })
    }
}

/// Consumes `keyword` if it is next, and returns whether it was consumed.
pub(super) fn optional_keyword<'a>(keyword: &'static str) -> impl TokenParser<'a, bool> {
    opt(expect_token(keyword)).map(|found| found.is_some())
}

/// Parses `KEYWORD VALUE` if `keyword` is next.
pub(super) fn optional_clause<'a, T>(
    keyword: &'static str,
    value: impl TokenParser<'a, T>,
) -> impl TokenParser<'a, Option<T>> {
    opt(preceded(expect_token(keyword), value))
}

/// Matches any word that is not in `excluded`. Error messages refer to the expected word by
/// `description`.
pub(super) fn expect_word<'a>(
    description: &'static str,
    excluded: &'static [&'static str],
) -> impl TokenParser<'a, Name> {
    move |input: Input<'a>| {
        input.match_token(ExpectedToken::Category(description), |token| {
            let is_match = token.kind == TokenKind::Word && !excluded.contains(&token.text);
            is_match.then(|| Name { value: token.text.to_owned(), span: token.span })
        })
    }
}

pub(super) fn parse_name(input: Input<'_>) -> ParseResult<'_, Name> {
    expect_word("a name", &[]).parse(input)
}

pub(super) fn parse_number(input: Input<'_>) -> ParseResult<'_, Number> {
    input.match_token(ExpectedToken::Category("a number"), |token| match token.kind {
        TokenKind::Number(value) => Some(Number { value, span: token.span }),
        _ => None,
    })
}

pub(super) fn parse_string(input: Input<'_>) -> ParseResult<'_, Spanned<Vec<u8>>> {
    input.match_token(ExpectedToken::Category("a string"), |token| match &token.kind {
        TokenKind::String(bytes) => Some(Spanned { value: bytes.clone(), span: token.span }),
        _ => None,
    })
}

/// Succeeds where an item may end, without consuming a token.
pub(super) fn expect_item_end(input: Input<'_>) -> ParseResult<'_, ()> {
    let is_item_end = |token: &Token<'_>| {
        (matches!(token.kind, TokenKind::Newline | TokenKind::End) || token.text == "}")
            .then_some(())
    };
    input.match_token(ExpectedToken::Category("end of line"), is_item_end).map(|_| (input, ()))
}

/// Adds the span of the consumed tokens to the output of `parser`.
pub(super) fn with_span<'a, T>(
    mut parser: impl TokenParser<'a, T>,
) -> impl TokenParser<'a, Spanned<T>> {
    move |input: Input<'a>| {
        let (rest, value) = parser.parse(input)?;
        let first = input.token().span;
        let span = input.tokens_until(rest).last().map_or(first, |last| first.to(last.span));
        Ok((rest, Spanned { value, span }))
    }
}

/// Runs `parse_inner` one nesting level deeper. Every recursive production goes through here.
pub(super) fn parse_nested<'a, T>(
    input: Input<'a>,
    parse_inner: impl FnOnce(Input<'a>) -> ParseResult<'a, T>,
) -> ParseResult<'a, T> {
    let depth = input.depth;
    if depth == limits::MAX_DEPTH {
        let message = format!("nesting exceeds the limit of {depth} levels");
        input.report_error(Fault::TooDeep.at(input.token().span, message));
        input.clear_expected_tokens();
        return Err(nom::Err::Failure(()));
    }
    parse_inner(input.with_depth(depth + 1)).map(|(rest, value)| (rest.with_depth(depth), value))
}

/// Equivalent to nom's `alt`, with a stack frame that does not grow with the number of
/// `alternatives`.
pub(super) fn parse_first_match<'a, T>(
    input: Input<'a>,
    alternatives: &[ParseFn<T>],
) -> ParseResult<'a, T> {
    for parse_alternative in alternatives {
        let result = parse_alternative(input);
        if !matches!(result, Err(nom::Err::Error(()))) {
            return result;
        }
    }
    Err(nom::Err::Error(()))
}

/// Parses one or more elements. A line break may follow each `separator`.
pub(super) fn parse_separated<'a, T>(
    mut input: Input<'a>,
    separator: &'static str,
    parse_element: ParseFn<T>,
) -> ParseResult<'a, Vec<T>> {
    let mut elements = Vec::new();
    loop {
        let (rest, element) = parse_element(input)?;
        elements.push(element);
        match expect_token(separator).parse(rest) {
            Ok((next, _)) => input = next.skip_newlines(),
            Err(_) => return Ok((rest, elements)),
        }
    }
}
