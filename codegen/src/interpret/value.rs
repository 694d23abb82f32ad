//! Decoded values, and their text and JSON forms.

use std::fmt::{self, Write};
use std::rc::Rc;

use sampleprof_codec_runtime::codec::Name;
use sampleprof_codec_runtime::codec::program::TableEntry;
use sampleprof_spec::ir::{SectionId, Shape, Spec, SwitchId};
use serde_json::json;

/// A value of any spec. Cloning is cheap, because every reference to a table entry clones it. Values
/// are ordered as the entries of a sorted table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value<'a> {
    /// No value, as for magic bytes, padding or an unset reference.
    Empty,
    /// An unsigned integer.
    Number(u64),
    /// The hash of a string.
    Hash(u64),
    /// A string.
    Text(Rc<[u8]>),
    /// A byte string that is not text.
    Bytes(Rc<[u8]>),
    /// The elements of a list, table or stream.
    List(Rc<[Value<'a>]>),
    /// The stored fields of a record.
    Record(Rc<[(&'a str, Value<'a>)]>),
}

/// A file with everything that determines its encoding.
pub(super) struct FileValue<'a> {
    /// An index into the spec's files.
    pub file: usize,
    pub version: u64,
    pub options: Vec<SwitchId>,
    pub is_big_endian: bool,
    pub skipped_blocks: u64,
    pub fields: Value<'a>,
    pub sections: Vec<SectionValue<'a>>,
}

#[derive(Clone)]
pub(super) struct SectionValue<'a> {
    pub kind: SectionKind,
    pub flags: u64,
    pub rank: u64,
    /// The record of a known section, or the serialized bytes of an unknown section.
    pub content: Value<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum SectionKind {
    Known(SectionId),
    Unknown(u64),
}

impl SectionKind {
    pub fn known_id(self) -> Option<SectionId> {
        match self {
            SectionKind::Known(id) => Some(id),
            SectionKind::Unknown(_) => None,
        }
    }
}

impl Value<'_> {
    /// Returns the number, or 0 for any other value.
    pub(super) fn to_number(&self) -> u64 {
        if let Value::Number(number) = self { *number } else { 0 }
    }

    /// Returns the elements of a list, or an empty slice for any other value.
    pub(super) fn elements(&self) -> &[Self] {
        if let Value::List(elements) = self { elements } else { &[] }
    }

    /// Whether the value differs from the default of `shape`. A record must have all its fields.
    pub(super) fn is_set(&self, spec: &Spec, shape: &Shape) -> bool {
        match (self, shape) {
            (Value::Record(values), Shape::Record(ty)) => (values.iter().zip(&spec[*ty].fields))
                .any(|((_, value), field)| value.is_set(spec, &field.shape)),
            (Value::Empty | Value::Number(0), _) => false,
            (Value::Text(bytes) | Value::Bytes(bytes), _) => !bytes.is_empty(),
            (Value::List(elements), _) => !elements.is_empty(),
            (Value::Number(_) | Value::Hash(_) | Value::Record(_), _) => true,
        }
    }

    /// Converts the value to JSON. Bytes become hexadecimal digits, a hash becomes `{"hash": N}`,
    /// and a string that is not UTF-8 becomes `{"hex": DIGITS}`.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Value::Empty => json!(null),
            Value::Number(number) => json!(number),
            Value::Hash(hash) => json!({ "hash": hash }),
            Value::Text(text) => {
                str::from_utf8(text).map_or_else(|_| json!({ "hex": format_hex(text) }), Into::into)
            }
            Value::Bytes(bytes) => format_hex(bytes).into(),
            Value::List(elements) => elements.iter().map(Value::to_json).collect(),
            Value::Record(fields) => {
                fields.iter().map(|(name, value)| (*name, value.to_json())).collect()
            }
        }
    }

    /// Whether the value is or contains the string `text` or one of `hashes`.
    pub(super) fn contains_name(&self, text: &[u8], hashes: &[u64]) -> bool {
        match self {
            Value::Text(bytes) => **bytes == *text,
            Value::Hash(hash) => hashes.contains(hash),
            Value::List(elements) => elements.iter().any(|value| value.contains_name(text, hashes)),
            Value::Record(fields) => {
                fields.iter().any(|(_, value)| value.contains_name(text, hashes))
            }
            Value::Empty | Value::Number(_) | Value::Bytes(_) => false,
        }
    }
}

impl TableEntry for Value<'_> {
    fn from_hash(hash: u64) -> Self {
        Value::Hash(hash)
    }

    fn as_name(&self) -> Option<Name<'_>> {
        match self {
            Value::Hash(hash) => Some(Name::Hash(*hash)),
            Value::Text(bytes) | Value::Bytes(bytes) => Some(Name::Text(bytes)),
            _ => None,
        }
    }

    fn is_unset(&self) -> bool {
        matches!(self, Value::Empty)
    }
}

/// Always a single line of printable ASCII.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        match self {
            Value::Empty => Ok(()),
            Value::Number(number) => write!(f, "{number}"),
            Value::Hash(hash) => write!(f, "hash {hash}"),
            Value::Text(text) => write!(f, "\"{}\"", text.escape_ascii()),
            Value::Bytes(bytes) => write!(f, "<{}>", format_hex(bytes)),
            Value::List(elements) => {
                f.write_char('[')?;
                for (index, value) in elements.iter().enumerate() {
                    write!(f, "{}{value}", separator(index))?;
                }
                f.write_char(']')
            }
            Value::Record(fields) => {
                f.write_char('{')?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {value}", separator(index))?;
                }
                f.write_char('}')
            }
        }
    }
}

pub(super) fn format_hex(bytes: &[u8]) -> String {
    bytes.iter().flat_map(|&byte| hex_digits(byte)).map(char::from).collect()
}

pub(super) fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 0xf].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}
