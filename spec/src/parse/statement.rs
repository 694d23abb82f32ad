//! The statements in the body of a record, group, file or section, and their conditions.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{opt, value};
use nom::sequence::{preceded, terminated};

use super::input::{
    Input, ParseResult, expect_token, optional_clause, optional_keyword, parse_first_match,
    parse_name, parse_nested, parse_number, parse_separated, parse_string,
};
use super::item::{in_braces, on_own_line, parse_item_list};
use super::wire::{in_brackets, parse_extent, parse_int_type, parse_range, parse_wire};
use crate::ast::{
    Block, Body, Condition, DirectoryItem, Flag, Index, IndexEntries, Item, Magic, MeasureKind,
    Name, Statement, VersionRange,
};
use crate::ir::Role;

pub(super) fn parse_body(input: Input<'_>) -> ParseResult<'_, Body> {
    parse_item_list(input, |input| parse_first_match(input, &[parse_guarded, parse_if]))
}

/// Parses a statement other than `if`, and its optional trailing condition.
fn parse_guarded(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, statement) = parse_first_match(
        input,
        &[
            parse_named,
            parse_group_use,
            parse_sized,
            parse_align,
            parse_blocks,
            parse_magic,
            parse_version,
            |input| parse_flag.map(Statement::Flag).parse(input),
            parse_directory,
            parse_index,
        ],
    )?;
    parse_guard(input, statement)
}

fn parse_guard(input: Input<'_>, statement: Statement) -> ParseResult<'_, Statement> {
    let (rest, guard) = opt(alt((
        preceded(expect_token("if"), parse_condition),
        parse_version_range.map(Condition::Versions),
    )))
    .parse(input)?;
    Ok(match guard {
        Some(condition) => (rest, Statement::Guarded(condition, Box::new(statement))),
        None => (rest, statement),
    })
}

/// Parses a field, a constant or a measure.
fn parse_named(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, name) = terminated(parse_name, expect_token(":")).parse(input)?;
    let kind = alt((
        value(MeasureKind::Count, expect_token("count")),
        value(MeasureKind::Size, expect_token("size")),
        value(MeasureKind::Offset, expect_token("offset")),
    ));
    if let Ok((rest, (kind, int))) = (kind, parse_int_type).parse(input) {
        return Ok((rest, Statement::Measure { name, kind, int }));
    }
    if input.advance().token().text == "=" {
        let (rest, (int, _, value)) =
            (parse_int_type, expect_token("="), parse_number).parse(input)?;
        return Ok((rest, Statement::Constant { name, int, value }));
    }
    let (rest, wire) = parse_wire(input)?;
    Ok((rest, Statement::Field { name, wire }))
}

fn parse_group_use(input: Input<'_>) -> ParseResult<'_, Statement> {
    preceded(expect_token(".."), parse_name.map(Statement::Group)).parse(input)
}

fn parse_if(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, condition) = preceded(expect_token("if"), parse_condition).parse(input)?;
    let (input, then) = parse_body(input)?;
    let (rest, otherwise) = match parse_else(input.skip_newlines()) {
        Err(nom::Err::Error(())) => (input, Vec::new()),
        result => result?,
    };
    Ok((rest, Statement::If { condition, then, otherwise }))
}

fn parse_else(input: Input<'_>) -> ParseResult<'_, Body> {
    let (input, _) = expect_token("else").parse(input)?;
    parse_first_match(input, &[parse_body, parse_chained_if])
}

fn parse_chained_if(input: Input<'_>) -> ParseResult<'_, Body> {
    let (_, span) = expect_token("if").parse(input)?;
    let (rest, kind) = parse_nested(input, parse_if)?;
    let doc = String::new();
    Ok((rest, vec![Item { doc, span, kind }]))
}

fn parse_sized(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, size) = preceded(expect_token("sized"), parse_extent).parse(input)?;
    let (input, unit) = optional_clause("unit", parse_number).parse(input)?;
    let (input, plus) = optional_clause("plus", parse_number).parse(input)?;
    let (rest, body) = parse_body(input)?;
    Ok((rest, Statement::Sized { size, unit, plus, body }))
}

fn parse_align(input: Input<'_>) -> ParseResult<'_, Statement> {
    preceded(expect_token("align"), parse_number.map(Statement::Align)).parse(input)
}

fn parse_blocks(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, count) =
        preceded(expect_token("blocks"), in_brackets(parse_int_type)).parse(input)?;
    let (input, tag) = preceded(expect_token("tag"), parse_int_type).parse(input)?;
    let (input, size) = preceded(expect_token("size"), parse_int_type).parse(input)?;
    let (rest, blocks) = parse_item_list(input, parse_block)?;
    Ok((rest, Statement::Blocks { count, tag, size, blocks }))
}

fn parse_block(input: Input<'_>) -> ParseResult<'_, Block> {
    let (input, (name, _, tag)) = (parse_name, expect_token("="), parse_number).parse(input)?;
    let (rest, body) = parse_body(input)?;
    Ok((rest, Block { name, tag, body }))
}

fn parse_magic(input: Input<'_>) -> ParseResult<'_, Statement> {
    let either_order = optional_clause("either", expect_token("order")).map(|span| span.is_some());
    let number = (parse_int_type, expect_token("="), parse_number, either_order)
        .map(|(int, _, value, either_order)| Magic::Number { int, value, either_order });
    let magic = alt((parse_string.map(|bytes| Magic::Bytes(bytes.value)), number));
    preceded(expect_token("magic"), magic.map(Statement::Magic)).parse(input)
}

fn parse_version(input: Input<'_>) -> ParseResult<'_, Statement> {
    (expect_token("version"), parse_int_type, optional_clause("in", parse_range))
        .map(|(_, int, range)| Statement::Version { int, range })
        .parse(input)
}

fn parse_flag(input: Input<'_>) -> ParseResult<'_, Flag> {
    (expect_token("flag"), parse_name, expect_token("="), parse_number)
        .map(|(_, name, _, bit)| Flag { name, bit })
        .parse(input)
}

fn parse_directory(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, count) =
        preceded(expect_token("directory"), in_brackets(parse_int_type)).parse(input)?;
    let (rest, items) = parse_item_list(input, parse_directory_item)?;
    Ok((rest, Statement::Directory { count, items }))
}

fn parse_directory_item(input: Input<'_>) -> ParseResult<'_, DirectoryItem> {
    let role = alt((
        value(Role::Kind, expect_token("kind")),
        value(Role::Flags, expect_token("flags")),
        value(Role::Offset, expect_token("offset")),
        value(Role::Size, expect_token("size")),
    ));
    alt((
        (role, parse_int_type).map(|(role, int)| DirectoryItem::Entry { role, int }),
        (parse_flag, optional_keyword("groups"))
            .map(|(flag, groups)| DirectoryItem::Flag { flag, groups }),
        parse_packing,
    ))
    .parse(input)
}

fn parse_packing(input: Input<'_>) -> ParseResult<'_, DirectoryItem> {
    let (input, hook) = preceded(expect_token("packing"), parse_name).parse(input)?;
    let (input, flag) = preceded(expect_token("if"), parse_name).parse(input)?;
    let size_line = |keyword| on_own_line(preceded(expect_token(keyword), parse_int_type));
    let (rest, (unpacked, packed)) =
        in_braces((size_line("unpacked"), size_line("packed"))).parse(input)?;
    Ok((rest, DirectoryItem::Packing { hook, flag, unpacked, packed }))
}

fn parse_index(input: Input<'_>) -> ParseResult<'_, Statement> {
    let (input, count) =
        preceded(expect_token("index"), in_brackets(parse_int_type)).parse(input)?;
    let (input, (section, stream)) =
        preceded(expect_token("of"), parse_qualified_name).parse(input)?;
    let (input, key) = preceded(expect_token("by"), parse_name).parse(input)?;
    let (rest, (offset, entries)) = parse_index_entries(input, count)?;
    let index = Index { section, stream, key, offset, entries };
    Ok((rest, Statement::Index(Box::new(index))))
}

/// Returns the integer type of an offset, and the encoding of the entries.
fn parse_index_entries(input: Input<'_>, count: Name) -> ParseResult<'_, (Name, IndexEntries)> {
    let offset = preceded(expect_token("offset"), parse_int_type);
    if count.value == "span" {
        let absent = preceded(expect_token("absent"), parse_number);
        let (rest, (offset, absent)) = in_braces(on_own_line((offset, absent))).parse(input)?;
        return Ok((rest, (offset, IndexEntries::Parallel { absent })));
    }
    let (input, sorted) = optional_keyword("sorted").parse(input)?;
    let key_line = on_own_line(preceded(expect_token("key"), parse_int_type));
    let from_file = optional_clause("from", expect_token("file")).map(|span| span.is_some());
    let offset_line = on_own_line((offset, from_file, optional_clause("after", parse_name)));
    let (rest, (key, (offset, from_file, after))) =
        in_braces((key_line, offset_line)).parse(input)?;
    let entries = IndexEntries::Pairs { count, key, sorted, from_file, after };
    Ok((rest, (offset, entries)))
}

/// Parses `NAME` or `SECTION.NAME`.
fn parse_qualified_name(input: Input<'_>) -> ParseResult<'_, (Option<Name>, Name)> {
    (parse_name, optional_clause(".", parse_name))
        .map(|(first, second)| match second {
            Some(second) => (Some(first), second),
            None => (None, first),
        })
        .parse(input)
}

fn parse_condition(input: Input<'_>) -> ParseResult<'_, Condition> {
    let (rest, operands) = parse_separated(input, "or", parse_conjunction)?;
    Ok((rest, join_operands(operands, Condition::Any)))
}

fn parse_conjunction(input: Input<'_>) -> ParseResult<'_, Condition> {
    let (rest, operands) = parse_separated(input, "and", parse_operand)?;
    Ok((rest, join_operands(operands, Condition::All)))
}

fn join_operands(operands: Vec<Condition>, operator: fn(Vec<Condition>) -> Condition) -> Condition {
    <[_; 1]>::try_from(operands).map_or_else(operator, |[operand]| operand)
}

fn parse_operand(input: Input<'_>) -> ParseResult<'_, Condition> {
    parse_first_match(input, &[parse_field_test, parse_not, parse_parenthesized, parse_file_test])
}

fn parse_field_test(input: Input<'_>) -> ParseResult<'_, Condition> {
    let (input, field) = parse_name(input)?;
    let operator = alt((expect_token("=="), expect_token("!="), expect_token("&")));
    let (rest, number) = preceded(operator, parse_number).parse(input)?;
    let test = match input.token().text {
        "==" => Condition::Equals(field, number),
        "!=" => Condition::Not(Box::new(Condition::Equals(field, number))),
        _ => Condition::HasBits(field, number),
    };
    Ok((rest, test))
}

fn parse_not(input: Input<'_>) -> ParseResult<'_, Condition> {
    let (input, _) = expect_token("not").parse(input)?;
    let (rest, operand) = parse_nested(input, parse_operand)?;
    Ok((rest, Condition::Not(Box::new(operand))))
}

fn parse_parenthesized(input: Input<'_>) -> ParseResult<'_, Condition> {
    let (input, _) = expect_token("(").parse(input)?;
    let (input, condition) = parse_nested(input, parse_condition)?;
    let (rest, _) = expect_token(")").parse(input)?;
    Ok((rest, condition))
}

/// Parses a test of the file's version or of a switch.
fn parse_file_test(input: Input<'_>) -> ParseResult<'_, Condition> {
    let switch = parse_qualified_name.map(|(section, name)| Condition::Switch { section, name });
    alt((parse_version_range.map(Condition::Versions), switch)).parse(input)
}

/// Parses `since V`, `until V` or `since V until W`.
pub(super) fn parse_version_range(input: Input<'_>) -> ParseResult<'_, VersionRange> {
    let bound = |keyword| preceded(expect_token(keyword), parse_number);
    alt((
        (bound("since").map(Some), opt(bound("until"))),
        bound("until").map(|until| (None, Some(until))),
    ))
    .map(|(since, until)| VersionRange { since, until })
    .parse(input)
}
