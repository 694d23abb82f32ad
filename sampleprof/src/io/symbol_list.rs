//! Parses a symbol list: one name per line, or the output of `nm`.

use sampleprof_runtime::codec::{Limit, Limits};

use super::lists;
use crate::error::{Error, Result};

/// Returns the names in `text`. Undefined symbols in `nm` output are omitted, because the list
/// describes the functions that the profiled binary contains.
pub(crate) fn parse_symbol_list<'a>(text: &'a [u8], limits: &Limits) -> Result<Vec<&'a [u8]>> {
    let mut names = Vec::new();
    for (line, content) in lists::split_lines(text)? {
        let name = parse_symbol(content)
            .map_err(|message| Error::Text { line, message: message.into() })?;
        if name.is_some_and(|name| name.len() > limits.string_bytes) {
            return Err(Error::text_limit(line, Limit::StringBytes, limits));
        }
        names.extend(name);
    }
    Ok(names)
}

/// Returns the defined symbol on one line, if there is one.
fn parse_symbol(line: &[u8]) -> Result<Option<&[u8]>, &'static str> {
    // `nm` prints `FILE:` before the symbols of each file. No linkage name ends in a colon.
    if line.ends_with(b":") && !line.starts_with(b"Symbols from ") {
        return Ok(None);
    }
    if memchr::memchr2(b' ', b'\t', line).is_none() {
        return Ok(Some(line));
    }
    // `nm -l` appends a tab and `FILE:LINE`.
    let source_line = memchr::memrchr(b'\t', line).filter(|&tab| line[tab..].contains(&b':'));
    let line = &line[..source_line.unwrap_or(line.len())];
    // With `nm -A`, the address follows `FILE:`.
    let is_hex = |word: &[u8], min_digits| {
        let digits = word.rsplit(|&byte| byte == b':').next().unwrap_or(word);
        digits.len() >= min_digits && digits.iter().all(u8::is_ascii_hexdigit)
    };
    let words = line.split(u8::is_ascii_whitespace);
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words[0].ends_with(b":") {
        words.remove(0);
    }
    let name = match words[..] {
        [b"Symbols", b"from", ..] => {
            return Err("this is the output of `nm --format=sysv`; use nm's default format");
        }
        [b"U" | b"w" | b"v", _, ..] | [_, b"U" | b"w" | b"v"] => return Ok(None),
        [address, [_], ref name @ ..] if is_hex(address, 8) => name,
        [address, size, [_], ref name @ ..] if is_hex(address, 8) && is_hex(size, 8) => name,
        // The POSIX format: `NAME TYPE ADDRESS [SIZE]`.
        [_, [_], address, ..] if is_hex(address, 1) => &words[..1],
        _ => return Ok(Some(line)),
    };
    match name {
        [] => Ok(None),
        // An Objective-C method: `-[Class selector]`.
        [first @ [b'-' | b'+', b'[', ..], ..] => {
            Ok(line.element_offset(&first[0]).map(|start| &line[start..]))
        }
        // An MSVC name contains `@`; in any other it starts the symbol version.
        [name @ [b'?', ..]] => Ok(Some(name)),
        [name] if !name.iter().any(|byte| b"(:".contains(byte)) => {
            Ok(name.split(|&byte| byte == b'@').next())
        }
        _ => Err("the name is demangled, but a symbol list needs linkage names; run nm without -C"),
    }
}
