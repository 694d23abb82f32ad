//! The syntax tree. No name is resolved yet, including the names of integer types.

use std::fmt;

use crate::ir::{HookKind, Role};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

pub(crate) type Name = Spanned<String>;
pub(crate) type Number = Spanned<u64>;
/// `A..B`.
pub(crate) type Range = (Number, Number);
pub(crate) type Body = Vec<Item<Statement>>;

/// An item of a file or of a `{ ... }` list, with its doc comment.
#[derive(Debug)]
pub(crate) struct Item<T> {
    pub doc: String,
    /// The span of the item's first line.
    pub span: Span,
    pub kind: T,
}

#[derive(Debug)]
pub(crate) struct File {
    pub doc: String,
    pub declarations: Vec<Item<Declaration>>,
}

#[derive(Debug)]
pub(crate) enum Declaration {
    ImportPath(Spanned<Vec<u8>>),
    ImportShipped(Name),
    Versions(Vec<Item<Version>>),
    Option(Name),
    Hook { name: Name, kind: HookKind },
    Table { name: Name, entry: Name, sorted: bool, sorted_since: Option<Number> },
    Record { name: Name, base: Option<Name>, body: Body },
    Group { name: Name, body: Spanned<Body> },
    File { name: Name, body: Body },
    Section { name: Name, kind: Number, allowed: Option<VersionRange>, body: Body },
    Layout { name: Name, directory: Vec<Slot>, bytes: Option<Spanned<Vec<Slot>>> },
}

#[derive(Debug)]
pub(crate) struct Version {
    pub number: Number,
    pub is_default: bool,
}

/// `SECTION` or `SECTION(FLAG, ...)`.
#[derive(Debug)]
pub(crate) struct Slot {
    pub section: Name,
    pub group: Vec<Name>,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Field {
        name: Name,
        wire: Spanned<Wire>,
    },
    Constant {
        name: Name,
        int: Name,
        value: Number,
    },
    Measure {
        name: Name,
        kind: MeasureKind,
        int: Name,
    },
    Group(Name),
    If {
        condition: Condition,
        then: Body,
        otherwise: Body,
    },
    /// A statement with a trailing condition.
    Guarded(Condition, Box<Statement>),
    Sized {
        size: Extent,
        unit: Option<Number>,
        plus: Option<Number>,
        body: Body,
    },
    Align(Number),
    Blocks {
        count: Name,
        tag: Name,
        size: Name,
        blocks: Vec<Item<Block>>,
    },
    Magic(Magic),
    Version {
        int: Name,
        range: Option<Range>,
    },
    Flag(Flag),
    Directory {
        count: Name,
        items: Vec<Item<DirectoryItem>>,
    },
    Index(Box<Index>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MeasureKind {
    Count,
    Size,
    Offset,
}

impl MeasureKind {
    pub fn keyword(self) -> &'static str {
        match self {
            MeasureKind::Count => "count",
            MeasureKind::Size => "size",
            MeasureKind::Offset => "offset",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Block {
    pub name: Name,
    pub tag: Number,
    pub body: Body,
}

#[derive(Debug)]
pub(crate) enum Magic {
    Bytes(Vec<u8>),
    Number { int: Name, value: Number, either_order: bool },
}

#[derive(Debug)]
pub(crate) struct Flag {
    pub name: Name,
    pub bit: Number,
}

#[derive(Debug)]
pub(crate) enum DirectoryItem {
    Entry { role: Role, int: Name },
    Flag { flag: Flag, groups: bool },
    Packing { hook: Name, flag: Name, unpacked: Name, packed: Name },
}

#[derive(Debug)]
pub(crate) struct Index {
    pub section: Option<Name>,
    pub stream: Name,
    pub key: Name,
    pub offset: Name,
    pub entries: IndexEntries,
}

#[derive(Debug)]
pub(crate) enum IndexEntries {
    Pairs { count: Name, key: Name, sorted: bool, from_file: bool, after: Option<Name> },
    Parallel { absent: Number },
}

/// The size or count between the brackets of `list[...]`, `bytes[...]`, `string[...]` or
/// `sized[...]`.
#[derive(Debug)]
pub(crate) enum Extent {
    Fixed(Number),
    /// The name of an integer type, the name of an earlier `count`, `size` or `offset`, or `end`.
    Named(Name),
}

impl Extent {
    pub fn span(&self) -> Span {
        match self {
            Extent::Fixed(number) => number.span,
            Extent::Named(name) => name.span,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Wire {
    /// An integer type or a record.
    Named {
        name: Name,
        range: Option<Range>,
    },
    CString,
    String(Extent),
    Bytes(Extent),
    Ref {
        table: Name,
        int: Option<Name>,
    },
    Hash(Hash),
    List {
        count: Extent,
        element: Box<Spanned<Wire>>,
        padded: Option<Number>,
        order: Option<Name>,
    },
    Spans {
        count: Name,
        hash: Hash,
        order: Name,
        spans: Vec<Item<TableSpan>>,
    },
    Stream(Name),
}

#[derive(Debug)]
pub(crate) struct Hash {
    pub hook: Name,
    pub int: Name,
}

#[derive(Debug)]
pub(crate) struct TableSpan {
    pub name: Name,
    /// For `keys(FLAG, ...)`, the flags of the section group whose index keys the span contains.
    /// `None` for `rest`, the span of all other entries.
    pub keys_of: Option<Vec<Name>>,
}

/// `since V until W`, where either bound may be omitted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VersionRange {
    pub since: Option<Number>,
    pub until: Option<Number>,
}

#[derive(Debug)]
pub(crate) enum Condition {
    Switch { section: Option<Name>, name: Name },
    Versions(VersionRange),
    Equals(Name, Number),
    HasBits(Name, Number),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}
