//! Splits line-based text files: input lists, symbol lists and remappings.

use std::ffi::OsString;

use crate::error::{Error, Result};

/// Some editors write this at the start of a UTF-8 file.
pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Returns `text` without its byte order mark. Fails if it contains a NUL byte, as UTF-16 does.
pub(crate) fn validate_text(text: &[u8]) -> Result<&[u8]> {
    if memchr::memchr(0, text).is_some() {
        return Err(Error::NotText);
    }
    Ok(strip_byte_order_mark(text))
}

#[inline]
pub(crate) fn strip_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

/// Iterates over the trimmed, non-blank lines of `text`, with their 1-based line numbers.
pub(crate) fn split_lines(text: &[u8]) -> Result<impl Iterator<Item = (usize, &[u8])>> {
    let text = validate_text(text)?;
    // A concatenation of files can have several byte order marks, and mixed line endings.
    let lines = split_with_offsets(text, b'\n')
        .flat_map(|(_, line)| split_with_offsets(line.trim_ascii_end(), b'\r'))
        .map(|(_, line)| strip_byte_order_mark(line).trim_ascii());
    Ok((1..).zip(lines).filter(|(_, line)| !line.is_empty()))
}

/// Like `slice::split`, but vectorized, and also yields the offset of each field.
#[inline]
pub(crate) fn split_with_offsets(
    text: &[u8],
    separator: u8,
) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next_start = 0;
    let ends = memchr::memchr_iter(separator, text).chain([text.len()]);
    ends.map(move |end| {
        let start = std::mem::replace(&mut next_start, end + 1);
        (start, &text[start..end])
    })
}

/// Like [`split_lines`], but also skips `#` comments.
pub(crate) fn split_entries(text: &[u8]) -> Result<impl Iterator<Item = (usize, &[u8])>> {
    Ok(split_lines(text)?.filter(|(_, line)| !line.starts_with(b"#")))
}

/// Converts a path or an argument that was read from a file. This is lossless only on Unix.
pub(crate) fn to_os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.into());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}
