//! The grammar of one line. Names may contain colons and spaces, so numbers delimit the fields.

use crate::codecs::llvm::Location;
use crate::error::Error;
use crate::io::{split_with_offsets, strip_byte_order_mark};

/// The description of a syntax error, without its line number.
pub(super) type ParseErrorMessage = String;
type Result<T> = std::result::Result<T, ParseErrorMessage>;

/// A line in the body of a function, without its indentation.
pub(super) enum BodyLine<'a> {
    Samples { location: Location, count: u64, targets: Targets<'a> },
    Vtables { location: Location, types: Targets<'a> },
    Inlinee { location: Location, name: &'a [u8], total: u64 },
    Checksum(u64),
    Attributes(u32),
    Flat,
}

/// An iterator that parses a sequence of `NAME:COUNT`.
pub(super) struct Targets<'a>(&'a [u8]);

#[inline]
pub(super) fn is_header(line: &[u8]) -> bool {
    !matches!(line, [] | [b' ' | b'\t' | b'#', ..])
}

/// Iterates over the lines of `text[start..]` and their offsets in `text`. Byte order marks and
/// trailing whitespace are removed.
pub(super) fn split_lines_from(text: &[u8], start: usize) -> impl Iterator<Item = (usize, &[u8])> {
    split_with_offsets(&text[start..], b'\n')
        .map(move |(offset, line)| (start + offset, strip_byte_order_mark(line.trim_ascii_end())))
}

/// Rejects NUL and CR. No name contains them, so the file is corrupt or in another format.
#[inline]
pub(super) fn check_bytes(text: &[u8]) -> Result<()> {
    match memchr::memchr2(0, b'\r', text).map(|offset| text[offset]) {
        None => Ok(()),
        Some(0) => Err("the line contains a NUL byte".into()),
        Some(_) => Err("the line contains a carriage return; lines must end in LF or CRLF".into()),
    }
}

/// Creates an error for the line of `text` that contains `offset`.
#[cold]
pub(super) fn create_syntax_error(text: &[u8], offset: usize, message: ParseErrorMessage) -> Error {
    Error::Text { line: 1 + count_line_ends(&text[..offset]), message }
}

pub(super) fn count_line_ends(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// Parses `NAME:TOTAL:HEAD`.
#[inline]
pub(super) fn parse_header(line: &[u8]) -> Result<(&[u8], u64, u64)> {
    let format_error = || format_expected("`NAME:TOTAL:HEAD`", line);
    let (rest, head) = split_trailing_number(line).ok_or_else(format_error)?;
    let (name, total) = split_trailing_number(rest).ok_or_else(format_error)?;
    Ok((name, parse_number(total)?, parse_number(head)?))
}

#[inline]
pub(super) fn parse_body_line(line: &[u8]) -> Result<BodyLine<'_>> {
    if line.first() == Some(&b'!') {
        return parse_metadata(line);
    }
    let (location, [b':', rest @ ..]) = parse_location(line)? else {
        return Err(format_expected("`LINE:` or `LINE.DISCRIMINATOR:`", line));
    };
    let rest = rest.trim_ascii_start();
    let check_line_offset = |location: Location| match location.line {
        ..=0xffff => Ok(location),
        line => Err(format!("the line offset {line} is above 65535")),
    };
    match split_leading_digits(rest) {
        (count @ [_, ..], targets @ ([] | [b' ' | b'\t', ..])) => Ok(BodyLine::Samples {
            location: check_line_offset(location)?,
            count: parse_number(count)?,
            targets: Targets(targets),
        }),
        _ => match rest.strip_prefix(b"vtables") {
            Some(types @ ([] | [b' ', ..])) => Ok(BodyLine::Vtables {
                location: check_line_offset(location)?,
                types: Targets(types),
            }),
            _ => {
                let inlinee = split_trailing_number(rest);
                let (name, total) =
                    inlinee.ok_or_else(|| format_expected("a count, or `NAME:TOTAL`", rest))?;
                Ok(BodyLine::Inlinee { location, name, total: parse_number(total)? })
            }
        },
    }
}

/// Whether `line` is an unindented `LINE: COUNT`, with or without call targets.
pub(crate) fn is_sample_line(line: &[u8]) -> bool {
    matches!(parse_body_line(line.trim_ascii_end()), Ok(BodyLine::Samples { .. }))
}

/// Parses the frames of a context such as `[main:3 @ parse:1.2 @ scan]`.
pub(crate) fn parse_context(context: &[u8]) -> impl Iterator<Item = Result<(&[u8], Location)>> {
    let inner = context.strip_prefix(b"[").and_then(|rest| rest.strip_suffix(b"]"));
    let mut rest = Some(inner.ok_or_else(|| format_expected("a context in brackets", context)));
    std::iter::from_fn(move || {
        Some(rest.take()?.and_then(|text| {
            let is_separator =
                |&offset: &usize| offset > 0 && text[offset - 1..].starts_with(b" @ ");
            let Some(offset) = memchr::memchr_iter(b'@', text).find(is_separator) else {
                // The location of the leaf frame is optional, and is ignored.
                return Ok((parse_frame(text).map_or(text, |(name, _)| name), Location::default()));
            };
            rest = Some(Ok(&text[offset + 2..]));
            match &text[..offset - 1] {
                caller if caller.contains(&b':') && parse_frame(caller).is_none() => {
                    Err(format_expected("`NAME:LINE`, with a line offset up to 65535,", caller))
                }
                caller => Ok(parse_frame(caller).unwrap_or((caller, Location::default()))),
            }
        }))
    })
}

/// Parses `NAME:LINE.DISCRIMINATOR`. Line offsets are stored modulo 65536, so `-1` is 65535.
fn parse_frame(text: &[u8]) -> Option<(&[u8], Location)> {
    let colon = text.iter().rposition(|&byte| byte == b':')?;
    let suffix = &text[colon + 1..];
    let Ok((mut location, [])) = parse_location(suffix.strip_prefix(b"-").unwrap_or(suffix)) else {
        return None;
    };
    let line = u16::try_from(location.line).ok()?;
    location.line = if suffix[0] == b'-' { line.wrapping_neg() } else { line }.into();
    Some((&text[..colon], location))
}

impl<'a> Iterator for Targets<'a> {
    type Item = Result<(&'a [u8], u64)>;

    /// A name ends at the first `:NUMBER` that is followed by whitespace or the end of the line.
    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let text = std::mem::take(&mut self.0).trim_ascii_start();
        if *text.first()? == b'#' {
            return Some(Err("a comment must have a line of its own".into()));
        }
        for colon in memchr::memchr_iter(b':', text) {
            if let (count @ [_, ..], rest @ ([] | [b' ' | b'\t', ..])) =
                split_leading_digits(&text[colon + 1..])
            {
                self.0 = rest;
                return Some(parse_number(count).map(|count| (&text[..colon], count)));
            }
        }
        Some(Err(format_expected("`NAME:COUNT`", text)))
    }
}

fn parse_metadata(line: &[u8]) -> Result<BodyLine<'_>> {
    let strip_key = |key: &[u8]| line.strip_prefix(key).map(<[u8]>::trim_ascii_start);
    if let Some(checksum) = strip_key(b"!CFGChecksum:") {
        parse_number(checksum).map(BodyLine::Checksum)
    } else if let Some(attributes) = strip_key(b"!Attributes:") {
        parse_number(attributes).map(BodyLine::Attributes)
    } else if line == b"!Flat" {
        Ok(BodyLine::Flat)
    } else {
        Err(format_expected("`!CFGChecksum:`, `!Attributes:` or `!Flat`", line))
    }
}

#[inline]
fn parse_location(text: &[u8]) -> Result<(Location, &[u8])> {
    let (line, rest) = split_leading_digits(text);
    let (discriminator, rest) = match rest {
        [b'.', rest @ ..] => split_leading_digits(rest),
        _ => (&b"0"[..], rest),
    };
    if line.is_empty() || discriminator.is_empty() {
        return Err(format_expected("`LINE:` or `LINE.DISCRIMINATOR:`", text));
    }
    Ok((Location { line: parse_number(line)?, discriminator: parse_number(discriminator)? }, rest))
}

#[inline]
fn split_leading_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

/// Splits `TEXT:DIGITS` at its last colon.
#[inline]
fn split_trailing_number(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let digit_count = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (rest, digits) = text.split_at(text.len() - digit_count);
    rest.strip_suffix(b":").filter(|_| !digits.is_empty()).map(|rest| (rest, digits))
}

#[inline]
pub(super) fn parse_number<T: TryFrom<u64>>(digits: &[u8]) -> Result<T> {
    let value = digits.iter().try_fold(0u64, |value, &byte| {
        let digit = byte.is_ascii_digit().then(|| u64::from(byte - b'0'))?;
        value.checked_mul(10)?.checked_add(digit)
    });
    let value = value.filter(|_| !digits.is_empty()).and_then(|value| value.try_into().ok());
    value
        .ok_or_else(|| format_expected(&format!("a number below 2^{}", 8 * size_of::<T>()), digits))
}

#[cold]
fn format_expected(expected: &str, found: &[u8]) -> ParseErrorMessage {
    const MAX_QUOTED_BYTES: usize = 100;
    let quoted = String::from_utf8_lossy(&found[..found.len().min(MAX_QUOTED_BYTES)]);
    let ellipsis = if found.len() > MAX_QUOTED_BYTES { "..." } else { "" };
    format!("expected {expected} but found `{}{ellipsis}`", quoted.escape_debug())
}
