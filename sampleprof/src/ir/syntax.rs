//! Tokenizes IR names, numbers and metadata fields within one line. Absent syntax yields `None`,
//! never an error.

use std::borrow::Cow;

use memchr::{memchr, memchr3};

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_')
}

/// Splits the leading keyword, number, name or quoted string from `text`. The token may be empty.
pub(super) fn split_token(text: &[u8]) -> (&[u8], &[u8]) {
    // A quote inside a string is escaped as `\22`, so the next quote ends the string.
    let length = match text {
        [b'"', rest @ ..] => memchr(b'"', rest).map_or(text.len(), |end| end + 2),
        _ => text.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(text.len()),
    };
    text.split_at(length)
}

/// Like [`split_token`], but also skips the whitespace after the token.
pub(super) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = split_token(text);
    (word, rest.trim_ascii_start())
}

/// Removes the quotes from `token` and decodes its escapes.
pub(super) fn unescape_token(token: &[u8]) -> Cow<'_, [u8]> {
    let [b'"', quoted @ .., b'"'] = token else {
        return token.into();
    };
    let (mut text, mut bytes) = (quoted, Vec::new());
    while let Some(offset) = memchr(b'\\', text) {
        let digit = |index: usize| char::from(*text.get(offset + index)?).to_digit(16);
        let (byte, length) = match digit(1).zip(digit(2)) {
            Some((high, low)) => ((high * 16 + low) as u8, 3),
            None => (b'\\', 2),
        };
        bytes.extend_from_slice(&text[..offset]);
        bytes.push(byte);
        text = text.get(offset + length..).unwrap_or_default();
    }
    bytes.extend_from_slice(text);
    bytes.into()
}

/// Parses the number at the start of `text`.
pub(super) fn parse_number<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(split_token(text).0).ok()?.parse().ok()
}

/// Parses the metadata reference `!N` at the start of `text`.
pub(super) fn parse_node_id(text: &[u8]) -> Option<u32> {
    parse_number(text.strip_prefix(b"!")?)
}

/// Returns the node id of the `!dbg` attachment. Searches backward, because attachments come after
/// any string literal that could contain the same text.
pub(super) fn find_debug_attachment(line: &[u8]) -> Option<u32> {
    memchr::memrchr_iter(b'!', line)
        .find_map(|offset| parse_node_id(line[offset..].strip_prefix(b"!dbg ")?))
}

/// Finds `@name(` or `%pointer(`, and returns the sigil, the name and the text after the
/// parenthesis. A function type does not match, because a space precedes its parenthesis. An
/// attribute such as `dereferenceable(8)` does not match, because it has no sigil.
pub(super) fn find_function_operand(mut text: &[u8]) -> Option<(u8, &[u8], &[u8])> {
    loop {
        let offset = memchr3(b'@', b'%', b'"', text)?;
        let sigil = text[offset];
        let (name, rest) = split_token(&text[offset + usize::from(sigil != b'"')..]);
        if let (b'@' | b'%', [b'(', arguments @ ..]) = (sigil, rest) {
            return Some((sigil, name, arguments));
        }
        text = rest;
    }
}

/// Iterates over the `key: value` fields of a specialized node, given the text after its opening
/// parenthesis. Each value slice starts at the field's value and extends to the end of the line.
pub(super) fn parse_fields(mut text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (key, rest) = split_token(text.trim_ascii_start());
        let value = rest.strip_prefix(b":")?.trim_ascii_start();
        let (_, after) = split_token(value);
        text = memchr(b',', after).map_or(&[], |comma| &after[comma + 1..]);
        Some((key, value))
    })
}
