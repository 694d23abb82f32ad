//! Wires: the encodings that follow the colon of a field.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{delimited, preceded, separated_pair};

use super::input::{
    Input, ParseResult, TokenParser, expect_token, expect_word, optional_clause, parse_first_match,
    parse_name, parse_nested, parse_number, parse_separated, with_span,
};
use super::item::parse_item_list;
use crate::ast::{Extent, Hash, Name, Range, Spanned, TableSpan, Wire};

/// The keywords that start a wire, and therefore cannot name a record.
pub(crate) const WIRE_KEYWORDS: &[&str] =
    &["cstring", "string", "bytes", "ref", "hash", "list", "spans", "stream"];

pub(super) fn parse_wire(input: Input<'_>) -> ParseResult<'_, Spanned<Wire>> {
    with_span(|input| {
        parse_first_match(input, &[parse_element_wire, parse_list, parse_spans, parse_stream])
    })
    .parse(input)
}

fn parse_element_wire(input: Input<'_>) -> ParseResult<'_, Wire> {
    let type_name = expect_word("a type", WIRE_KEYWORDS);
    let reference = (expect_token("ref"), parse_name, opt(parse_int_type));
    alt((
        (type_name, optional_clause("in", parse_range))
            .map(|(name, range)| Wire::Named { name, range }),
        expect_token("cstring").map(|_| Wire::CString),
        preceded(expect_token("string"), parse_extent).map(Wire::String),
        preceded(expect_token("bytes"), parse_extent).map(Wire::Bytes),
        reference.map(|(_, table, int)| Wire::Ref { table, int }),
        parse_hash.map(Wire::Hash),
    ))
    .parse(input)
}

fn parse_hash(input: Input<'_>) -> ParseResult<'_, Hash> {
    (expect_token("hash"), parse_name, parse_int_type)
        .map(|(_, hook, int)| Hash { hook, int })
        .parse(input)
}

fn parse_list(input: Input<'_>) -> ParseResult<'_, Wire> {
    let (input, count) =
        delimited(expect_token("list"), parse_extent, expect_token("of")).parse(input)?;
    let (input, element) = parse_nested(input, parse_wire)?;
    let (input, padded) = optional_clause("padded", parse_number).parse(input)?;
    let (rest, order) = opt(parse_order).parse(input)?;
    let element = Box::new(element);
    Ok((rest, Wire::List { count, element, padded, order }))
}

fn parse_spans(input: Input<'_>) -> ParseResult<'_, Wire> {
    let (input, count) =
        preceded(expect_token("spans"), in_brackets(parse_int_type)).parse(input)?;
    let (input, (_, hash, order)) = (expect_token("of"), parse_hash, parse_order).parse(input)?;
    let (rest, spans) = parse_item_list(input, parse_table_span)?;
    Ok((rest, Wire::Spans { count, hash, order, spans }))
}

fn parse_table_span(input: Input<'_>) -> ParseResult<'_, TableSpan> {
    let keys_of = alt((
        preceded(expect_token("keys"), parse_group_flags).map(Some),
        expect_token("rest").map(|_| None),
    ));
    (parse_name, expect_token(":"), keys_of)
        .map(|(name, _, keys_of)| TableSpan { name, keys_of })
        .parse(input)
}

fn parse_stream(input: Input<'_>) -> ParseResult<'_, Wire> {
    let keywords = (expect_token("stream"), expect_token("of"));
    preceded(keywords, parse_name.map(Wire::Stream)).parse(input)
}

fn parse_order(input: Input<'_>) -> ParseResult<'_, Name> {
    preceded((expect_token("ordered"), expect_token("by")), parse_name).parse(input)
}

/// Parses the optional `(FLAG, ...)` that selects a group of sections.
pub(super) fn parse_group_flags(input: Input<'_>) -> ParseResult<'_, Vec<Name>> {
    let flags = |input| parse_separated(input, ",", parse_name);
    opt(delimited(expect_token("("), flags, expect_token(")")))
        .map(Option::unwrap_or_default)
        .parse(input)
}

/// Parses the name of an integer type. The type of a `ref` is optional, so the keywords that can
/// follow a `ref` are not accepted as type names.
pub(super) fn parse_int_type(input: Input<'_>) -> ParseResult<'_, Name> {
    let excluded = &["if", "since", "until", "padded", "ordered"];
    expect_word("an integer type", excluded).parse(input)
}

pub(super) fn parse_range(input: Input<'_>) -> ParseResult<'_, Range> {
    separated_pair(parse_number, expect_token(".."), parse_number).parse(input)
}

pub(super) fn parse_extent(input: Input<'_>) -> ParseResult<'_, Extent> {
    let named = expect_word("an integer type, a measure, `end`", &[]).map(Extent::Named);
    in_brackets(alt((named, parse_number.map(Extent::Fixed)))).parse(input)
}

pub(super) fn in_brackets<'a, T>(parser: impl TokenParser<'a, T>) -> impl TokenParser<'a, T> {
    delimited(expect_token("["), parser, expect_token("]"))
}
