//! Finds bytes after the last section of an ext-binary file, such as a second profile.

use std::ops::Range;

use super::options::ReadOptions;
use crate::codecs::llvm::ExtBinary;
use crate::error::{Error, Result};

pub(crate) fn check_trailing_bytes(
    file: &ExtBinary,
    file_size: usize,
    options: &ReadOptions,
) -> Result<()> {
    match find_trailing_bytes(file, file_size) {
        Some(range) if !options.allow_trailing_bytes => {
            Err(Error::TrailingBytes { offset: range.start, size: range.end - range.start })
        }
        _ => Ok(()),
    }
}

pub(super) fn find_trailing_bytes(file: &ExtBinary, file_size: usize) -> Option<Range<u64>> {
    let sections = file.directory.entries().filter(|entry| entry.size > 0);
    let end = sections.map(|entry| entry.offset + entry.size).fold(file.directory.end(), u64::max);
    Some(end..file_size as u64).filter(|range| !range.is_empty())
}
