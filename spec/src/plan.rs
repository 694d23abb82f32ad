//! A *plan* is the sequence of [`Step`]s that reads and writes a record, file or section. The
//! [terminology](crate#terminology) lists the other terms.
//!
//! Every step is invertible, so the reader and the writer share one plan and cannot disagree. A
//! back end translates each step to its language, and performs no analysis.
//!
//! Steps run inside a *window*: the file, a section, a [`Step::Sized`] or a tagged [`Block`]. A
//! reader must consume all bytes of each window, and no more.

use serde::{Deserialize, Serialize};

use crate::ids::{FieldId, FormId, HookId, SectionId, SwitchId, TableId};

/// One operation of a reader, and the inverse operation of a writer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// The leading bytes that identify a file kind.
    Magic {
        /// The bytes, in little-endian order if both orders are accepted.
        bytes: Vec<u8>,
        /// The big-endian bytes, and the switch that is on if a file starts with them.
        swapped: Option<(Vec<u8>, SwitchId)>,
    },
    /// The file's version, which later conditions test.
    Version {
        /// The encoding.
        int: Int,
        /// The versions that this file kind accepts, oldest first.
        accepted: Vec<u64>,
    },
    /// An integer with a fixed value.
    Constant {
        /// The name, for error messages.
        name: String,
        /// The doc comment.
        doc: String,
        /// The encoding.
        int: Int,
        /// The value.
        value: u64,
    },
    /// A field.
    Field {
        /// The field that is stored.
        field: FieldId,
        /// The doc comment of this statement.
        doc: String,
        /// The encoding.
        wire: Wire,
    },
    /// A count, size or offset that is stored separately from the data that it describes. A reader
    /// saves it for the [`Extent`] that names it, later in the same window. A writer writes zero as
    /// a placeholder, and overwrites it when it reaches that extent. For example, `n: count u8` is
    /// the measure of a later `list[n]`.
    Measure {
        /// The name, which is unique among the fields and measures of the plan.
        name: String,
        /// The doc comment.
        doc: String,
        /// The encoding. Fixed width.
        int: Int,
    },
    /// A conditional branch.
    If {
        /// The condition.
        condition: Condition,
        /// The steps to run if the condition is true.
        then: Vec<Step>,
        /// The steps to run if the condition is false.
        otherwise: Vec<Step>,
    },
    /// Steps in a nested window. The stored size is `bytes / unit + plus`.
    Sized {
        /// The size of the window. Never [`Extent::End`].
        size: Extent,
        /// The number of bytes per unit; 1 unless `size` is a prefix or a size measure.
        unit: u64,
        /// The bias of the stored size; 0 unless `size` is a prefix or a size measure.
        plus: u64,
        /// The steps.
        steps: Vec<Step>,
    },
    /// Padding to this alignment in bytes, relative to the start of the window. Written as zeros,
    /// and not validated on read.
    Align(u64),
    /// Optional parts of a record: a count, then a tag, a size and a window per block. A reader
    /// skips and counts unknown tags, and rejects duplicate tags.
    Blocks {
        /// The encoding of the block count.
        count: Int,
        /// The encoding of a tag.
        tag: Int,
        /// The encoding of a block size.
        size: Int,
        /// The known blocks, in the order they are written.
        blocks: Vec<Block>,
    },
    /// The offsets of a stream's records. Only in a container, and at most one index step runs per
    /// container.
    Index(Index),
    /// The [directory](crate::ir::Directory) and the sections. Always a file's last step.
    Directory,
}

/// The width and encoding of an unsigned integer. Readers and writers reject a value that does not
/// fit in `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Int {
    /// 8, 16, 32 or 64.
    pub bits: u8,
    /// The encoding.
    pub encoding: Encoding,
}

/// The encoding of an [`Int`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// ULEB128: the shortest form when written, and up to ten bytes when read.
    Uleb,
    /// Fixed width, little endian.
    Little,
    /// Fixed width, big endian.
    Big,
    /// Fixed width; big endian if the switch is on.
    Switched(SwitchId),
}

/// How a reader finds the size or element count of some data: the part between the brackets of
/// `list[...]`, `bytes[...]`, `string[...]` or `sized[...]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// The value immediately precedes the data.
    Prefix(Int),
    /// The value is constant.
    Fixed(u64),
    /// An earlier [`Step::Measure`] stores the value.
    Measured {
        /// The measure's name.
        name: String,
        /// The measure's encoding.
        int: Int,
    },
    /// An earlier [`Step::Measure`] stores the end offset, relative to the start of the file. Only
    /// for a [`Step::Sized`] that is directly in a file.
    UpTo {
        /// The measure's name.
        name: String,
        /// The measure's encoding.
        int: Int,
    },
    /// The data extends to the end of the window.
    End,
}

/// The encoding of a field or list element in a file, such as `uleb32` or `list[u8] of cstring`.
/// The in-memory counterpart is [`Shape`](crate::ir::Shape).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wire {
    /// An integer.
    Int {
        /// The encoding.
        int: Int,
        /// The inclusive minimum and maximum, if the range is narrower than that of `int`.
        range: Option<(u64, u64)>,
    },
    /// A NUL-terminated string.
    CString,
    /// A byte string.
    Bytes(Extent),
    /// A string, stored as its hash. Only as the element of a table of strings.
    Hash {
        /// The hash function.
        hook: HookId,
        /// The encoding of the hash. 64 bits.
        int: Int,
    },
    /// The index of a table entry.
    Ref {
        /// The table.
        table: TableId,
        /// The encoding of the index.
        int: Int,
    },
    /// A record.
    Record(FormId),
    /// A list or a table.
    List {
        /// The element count.
        count: Extent,
        /// The encoding of an element: one of the wires above, at least one byte long.
        element: Box<Wire>,
        /// With [`Extent::End`], the list ends when fewer than `padded` bytes remain, and those
        /// bytes are padding as in [`Step::Align`]. With any other extent, `padded` is 1.
        padded: u64,
        /// The hook that orders a table of little-endian 64-bit hashes for searching in place.
        order: Option<HookId>,
    },
    /// A table of little-endian 64-bit hashes, partitioned into disjoint spans that can each be
    /// searched in place. The lengths of all spans precede the concatenated spans.
    Spans {
        /// The encoding of a span length.
        count: Int,
        /// The hash function.
        hook: HookId,
        /// The hook that orders the hashes within a span.
        order: HookId,
        /// The spans.
        spans: Vec<Span>,
    },
    /// Consecutive records up to the end of the window. A reader can decode them one at a time.
    Stream(FormId),
}

/// One partition of [`Wire::Spans`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The flag mask of a [section group](crate::ir::CommonFlag::groups). The span contains the
    /// keys of that group's index. `None` for the last span, which contains all other entries.
    pub keys_of: Option<u64>,
}

/// One tagged, optional part of a record, in a [`Step::Blocks`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The tag.
    pub tag: u64,
    /// The fields that the block stores. A writer omits the block if all of these fields are zero
    /// or empty.
    pub fields: Vec<FieldId>,
    /// The steps.
    pub steps: Vec<Step>,
}

/// A map from keys to record offsets. A writer derives it from the stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// The doc comment.
    pub doc: String,
    /// The section kind that contains the stream, or `None` if the stream precedes the index in the
    /// same container.
    pub section: Option<SectionId>,
    /// The stream field, in the stream's container.
    pub stream: FieldId,
    /// The form of the stream's records.
    pub form: FormId,
    /// The key field of the records. Always a table reference.
    pub key: FieldId,
    /// The table that the key refers to.
    pub table: TableId,
    /// The prefix of `form` up to and including the key.
    pub key_form: FormId,
    /// The encoding of an offset.
    pub offset: Int,
    /// Whether offsets are relative to the start of the file instead of the stream.
    pub from_file: bool,
    /// With `after FIELD`, the prefix of `form` up to and including `FIELD`. Each offset then
    /// points to the end of this prefix instead of the start of the record, and the index does not
    /// support lookups.
    pub lead: Option<FormId>,
    /// The encoding of the entries.
    pub entries: IndexEntries,
}

/// The body of an [`Index`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IndexEntries {
    /// A count, then a key and an offset for each record.
    Pairs {
        /// The encoding of the entry count.
        count: Int,
        /// The encoding of a key.
        key: Int,
        /// Whether the pairs are sorted by key instead of by offset.
        sorted: bool,
    },
    /// One fixed-width offset for each entry of the table's [`Span`] for this section's group.
    Parallel {
        /// The sentinel offset for a key that has no record.
        absent: u64,
    },
}

/// A predicate that both a reader and a writer can evaluate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// The switch is on.
    Switch(SwitchId),
    /// The file's version is one of these.
    Version(Vec<u64>),
    /// An earlier integer field of the same record equals this value.
    Equals(FieldId, u64),
    /// An earlier integer field of the same record has any bit of this mask set.
    HasBits(FieldId, u64),
    /// Logical negation.
    Not(Box<Condition>),
    /// Logical conjunction.
    All(Vec<Condition>),
    /// Logical disjunction.
    Any(Vec<Condition>),
}
