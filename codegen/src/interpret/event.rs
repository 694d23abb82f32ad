//! The events that describe the bytes of a file.

use std::ops::Range;

use super::value::Value;

/// One integer, string or byte range in a file.
#[derive(Clone, Copy, Debug)]
pub struct Event<'e> {
    /// The enclosing section.
    pub section: Option<&'e SectionRef>,
    /// The offset in the file or, for a compressed section, in its decompressed bytes.
    pub offset: u64,
    /// The encoded bytes.
    pub bytes: &'e [u8],
    /// The field path, such as `lines[2].count`. Items that have no name in the spec appear as
    /// `#count`, `#size`, `#tag` and so on.
    pub path: &'e str,
    /// The decoded value. A reference is resolved to its table entry.
    pub value: &'e Value<'e>,
    /// The spec's name for the value, such as the name of a section kind. May be empty.
    pub note: &'e str,
}

/// Identifies a section of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SectionRef {
    /// The index of its directory entry.
    pub index: usize,
    /// Its name, or its kind in decimal if the spec does not define the kind.
    pub name: String,
    /// Whether offsets are relative to its decompressed bytes.
    pub unpacked: bool,
}

impl<'e> Event<'e> {
    pub(super) fn padding(bytes: &'e [u8], range: Range<usize>) -> Self {
        Event {
            section: None,
            offset: range.start as u64,
            bytes: &bytes[range],
            path: "#padding",
            value: &Value::Empty,
            note: "",
        }
    }
}
