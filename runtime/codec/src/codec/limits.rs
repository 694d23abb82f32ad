//! Resource limits for readers.

use super::error::{Error, Limit, Result};

/// Resource limits for readers. Writers enforce them too, so that their output is readable. The
/// defaults are far above the needs of real files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Maximum nesting depth of records. Each level uses stack in any code that traverses them.
    pub depth: u32,
    /// Maximum length in bytes of a NUL-terminated string, or of a name in a text profile.
    pub string_bytes: usize,
    /// Maximum number of elements in a list. A list grows only as its elements are decoded,
    /// regardless of the serialized count.
    pub list_elements: u32,
    /// Maximum number of entries in a section directory.
    pub sections: usize,
    /// Maximum total size of the sections of a file after decompression. Bytes that several
    /// sections share count once per section.
    pub unpacked_bytes: u64,
}

impl Limits {
    /// No limits, for data that is already validated.
    pub const NONE: Self = Self {
        depth: u32::MAX,
        string_bytes: usize::MAX,
        list_elements: u32::MAX,
        sections: usize::MAX,
        unpacked_bytes: u64::MAX,
    };

    /// Adds the decompressed `size` of a section to `total`. Fails if the sum exceeds
    /// `unpacked_bytes`.
    pub fn check_section_size(&self, total: &mut u64, size: u64) -> Result<()> {
        *total = total.saturating_add(size);
        if *total > self.unpacked_bytes {
            let limit = self.unpacked_bytes;
            let message = format!("{total} bytes of sections are more than the limit of {limit}");
            return Err(Error::limit_exceeded(Limit::UnpackedBytes, message));
        }
        Ok(())
    }

    /// Returns the larger value of each limit.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            depth: self.depth.max(other.depth),
            string_bytes: self.string_bytes.max(other.string_bytes),
            list_elements: self.list_elements.max(other.list_elements),
            sections: self.sections.max(other.sections),
            unpacked_bytes: self.unpacked_bytes.max(other.unpacked_bytes),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            depth: 512,
            string_bytes: 16 << 20,
            list_elements: u32::MAX,
            sections: 256,
            unpacked_bytes: 16 << 30,
        }
    }
}

#[cold]
pub(super) fn depth_limit_error(limit: u32) -> Error {
    let message = format!("records nest deeper than the limit of {limit}");
    Error::limit_exceeded(Limit::Depth, message)
}

#[cold]
pub(super) fn list_limit_error(limit: u32) -> Error {
    let message = format!("more elements than the limit of {limit}");
    Error::limit_exceeded(Limit::ListElements, message)
}

#[cold]
pub(super) fn string_limit_error(len: usize, limit: usize) -> Error {
    let message = format!("a string of {len} bytes is longer than the limit of {limit}");
    Error::limit_exceeded(Limit::StringBytes, message)
}

#[cold]
pub(super) fn section_limit_error(limit: usize) -> Error {
    Error::limit_exceeded(Limit::Sections, format!("more sections than the limit of {limit}"))
}
