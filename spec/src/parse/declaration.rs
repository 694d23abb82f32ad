//! The top-level declarations of a file.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, value};
use nom::sequence::preceded;

use super::input::{
    Input, ParseResult, expect_token, optional_clause, optional_keyword, parse_name, parse_number,
    parse_separated, parse_string, with_span,
};
use super::item::{in_braces, on_own_line, parse_item_list};
use super::statement::{parse_body, parse_version_range};
use super::wire::parse_group_flags;
use crate::ast::{Declaration, Slot, Version};
use crate::ir::HookKind;

pub(super) fn parse_declaration(input: Input<'_>) -> ParseResult<'_, Declaration> {
    let versions = |input| parse_item_list(input, parse_version);
    let record = (parse_name, optional_clause("as", parse_name), parse_body)
        .map(|(name, base, body)| Declaration::Record { name, base, body });
    let group =
        (parse_name, with_span(parse_body)).map(|(name, body)| Declaration::Group { name, body });
    let file = (parse_name, parse_body).map(|(name, body)| Declaration::File { name, body });
    alt((
        preceded(expect_token("import"), parse_import),
        preceded(expect_token("versions"), versions).map(Declaration::Versions),
        preceded(expect_token("option"), parse_name).map(Declaration::Option),
        preceded(expect_token("hook"), parse_hook),
        preceded(expect_token("table"), parse_table),
        preceded(expect_token("record"), record),
        preceded(expect_token("group"), group),
        preceded(expect_token("file"), file),
        preceded(expect_token("section"), parse_section),
        preceded(expect_token("layout"), parse_layout),
    ))
    .parse(input)
}

fn parse_import(input: Input<'_>) -> ParseResult<'_, Declaration> {
    let path = parse_string.map(Declaration::ImportPath);
    alt((path, parse_name.map(Declaration::ImportShipped))).parse(input)
}

fn parse_version(input: Input<'_>) -> ParseResult<'_, Version> {
    (parse_number, optional_keyword("default"))
        .map(|(number, is_default)| Version { number, is_default })
        .parse(input)
}

fn parse_hook(input: Input<'_>) -> ParseResult<'_, Declaration> {
    let kind = alt((
        value(HookKind::Packing, expect_token("packing")),
        value(HookKind::Digest, expect_token("digest")),
        value(HookKind::Order, expect_token("order")),
    ));
    (parse_name, expect_token(":"), kind)
        .map(|(name, _, kind)| Declaration::Hook { name, kind })
        .parse(input)
}

fn parse_table(input: Input<'_>) -> ParseResult<'_, Declaration> {
    let (input, (name, _, entry)) = (parse_name, expect_token("of"), parse_name).parse(input)?;
    let (rest, clause) =
        opt(preceded(expect_token("sorted"), optional_clause("since", parse_number)))
            .parse(input)?;
    let (sorted, sorted_since) = (clause.is_some(), clause.flatten());
    Ok((rest, Declaration::Table { name, entry, sorted, sorted_since }))
}

fn parse_section(input: Input<'_>) -> ParseResult<'_, Declaration> {
    let (input, (name, _, kind)) = (parse_name, expect_token("="), parse_number).parse(input)?;
    let (rest, (allowed, body)) = (opt(parse_version_range), parse_body).parse(input)?;
    Ok((rest, Declaration::Section { name, kind, allowed, body }))
}

fn parse_layout(input: Input<'_>) -> ParseResult<'_, Declaration> {
    let slots =
        |keyword| preceded(expect_token(keyword), |input| parse_separated(input, ",", parse_slot));
    let directory = on_own_line(slots("directory"));
    let bytes = opt(on_own_line(with_span(slots("bytes"))));
    (parse_name, in_braces((directory, bytes)))
        .map(|(name, (directory, bytes))| Declaration::Layout { name, directory, bytes })
        .parse(input)
}

fn parse_slot(input: Input<'_>) -> ParseResult<'_, Slot> {
    (parse_name, parse_group_flags).map(|(section, group)| Slot { section, group }).parse(input)
}
