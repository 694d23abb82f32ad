//! The intermediate representation: a checked spec with all names resolved. It is the only input of
//! a back end.
//!
//! A [`Type`] is the in-memory representation of a record. A [`Form`] is one encoding of a type,
//! and has the [plan](crate::plan) that reads and writes it. Files and sections are [`Container`]s,
//! which have both their own fields and exactly one plan. The [terminology](crate#terminology)
//! lists the other terms.

use std::ops::Index;

use serde::{Deserialize, Serialize};

pub use crate::ids::{FieldId, FormId, HookId, SectionId, SwitchId, TableId, TypeId};
use crate::plan::{Condition, Int, Step};

macro_rules! impl_index {
    ($($id:ident => $item:ident in $list:ident;)*) => {$(
        impl Index<$id> for Spec {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    )*};
}

impl_index! {
    SwitchId => Switch in switches;
    HookId => Hook in hooks;
    TableId => Table in tables;
    TypeId => Type in types;
    FormId => Form in forms;
    SectionId => Section in sections;
}

/// A spec and everything that it imports.
///
/// Every `doc` field contains the lines of a doc comment, without markers, joined by newlines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The stem of the root file's name.
    pub name: String,
    /// The `//!` comment of the root file.
    pub doc: String,
    /// The versions, oldest first. Empty if the format has none.
    pub versions: Vec<Version>,
    /// The version that a writer uses by default; 0 if the format has no versions.
    pub default_version: u64,
    /// The Boolean properties of a file that conditions can test.
    pub switches: Vec<Switch>,
    /// The hand-written compression, hash and ordering functions that the spec uses.
    pub hooks: Vec<Hook>,
    /// The tables that references point into.
    pub tables: Vec<Table>,
    /// The in-memory record types.
    pub types: Vec<Type>,
    /// The encodings of the record types.
    pub forms: Vec<Form>,
    /// The file kinds.
    pub files: Vec<Container>,
    /// The section header table, if one of the files has [`Step::Directory`].
    pub directory: Option<Directory>,
    /// The section kinds that the directory can list.
    pub sections: Vec<Section>,
    /// The section orders that a writer supports. The first is the default.
    pub layouts: Vec<Layout>,
}

/// One version of a format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The number stored in a file.
    pub number: u64,
    /// The doc comment.
    pub doc: String,
}

/// A Boolean that conditions can test: an option that the caller sets, the file's byte order, or a
/// section flag.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    /// A name that is unique among switches. For flag `FLAG` of section `SECTION`, it is
    /// `SECTION_FLAG`.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The origin of the value.
    pub source: SwitchSource,
}

/// The origin of the value of a [`Switch`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SwitchSource {
    /// An option: set by the caller and not stored in the file.
    Caller,
    /// The byte order of the magic. The switch is on for big endian.
    ByteOrder,
    /// A flag in the directory. Inside a section of this kind, the switch is the bit in that
    /// section's entry. Elsewhere, it is on if any entry of this kind has the bit set.
    Flag {
        /// The section kind that declares the flag.
        section: SectionId,
        /// The flag's name within the section.
        name: String,
        /// The bit index in the entry's flags.
        bit: u8,
    },
}

/// Hand-written code for compression, hashing or ordering. Each target language has its own
/// implementation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hook {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The functions that the hook provides.
    pub kind: HookKind,
}

/// The interface of a [`Hook`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HookKind {
    /// Compression: `pack` compresses bytes, and `unpack` decompresses them.
    Packing,
    /// Hashing: `digest` maps a string to a 64-bit hash.
    Digest,
    /// Ordering: `arrange` permutes sorted hashes, and `search` looks up a hash in the result.
    Order,
}

/// Values that a file stores once and references by index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The name, which is also the name of each container field that stores the table.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The type of an entry, or `None` for strings, which a file may store as hashes.
    pub entry: Option<TypeId>,
    /// Whether a writer sorts the entries. Otherwise they are in order of first use.
    pub sorted: bool,
    /// With `sorted since V`, the only versions in which a writer sorts the entries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sorted_versions: Option<Vec<u64>>,
    /// Whether any plan references the table. The entries of an unreferenced table are plain data.
    pub referenced: bool,
}

/// The in-memory representation of a record: the union of the fields of its forms. A field that a
/// form omits is read as zero or empty, and is not written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Type {
    /// The name, which is also the name of the primary form: the record declared without `as`.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The fields, in order of first appearance.
    pub fields: Vec<Field>,
}

/// One value of a type or container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The name.
    pub name: String,
    /// The first non-empty doc comment among the statements that store the field.
    pub doc: String,
    /// The in-memory type.
    pub shape: Shape,
}

/// The in-memory type of a [`Field`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// An unsigned integer of 8, 16, 32 or 64 bits: the maximum width among the field's encodings.
    Int(u8),
    /// Text in an unspecified character encoding.
    String,
    /// Bytes.
    Bytes,
    /// A reference to a table entry.
    Ref(TableId),
    /// A nested record. A type can contain itself only through a list.
    Record(TypeId),
    /// A list whose elements have one of the shapes above.
    List(Box<Shape>),
    /// The entries of a table. Only in a container.
    Table(TableId),
    /// Records that a reader may decode one at a time. Only in a container.
    Stream(FormId),
}

/// One encoding of a [`Type`]. `record A` declares type `A` and its primary form, and
/// `record B as A` declares another form of type `A`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The type that this is a form *of*. The field ids in `plan` index that type's fields.
    pub of: TypeId,
    /// The steps that read and write the form.
    pub plan: Vec<Step>,
    /// Whether the form can contain itself, in which case readers must limit the depth.
    pub recursive: bool,
    /// Whether the compiler generated the form for an index, by copying the leading steps of a
    /// declared form.
    pub synthetic: bool,
}

/// A file or the content of a section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Container {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The fields, in order of first appearance.
    pub fields: Vec<Field>,
    /// The steps that read and write the container. If there is a [`Step::Magic`], it is the first
    /// step.
    pub plan: Vec<Step>,
}

/// The section header table of a file, with one entry per section. The sections follow it without
/// padding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directory {
    /// The doc comment.
    pub doc: String,
    /// The encoding of the entry count. Fixed width.
    pub count: Int,
    /// The fields of an entry, in stored order. Each has a fixed width. Every role except
    /// [`Role::Flags`] is required.
    pub entry: Vec<(Role, Int)>,
    /// The flags that any section may have.
    pub flags: Vec<CommonFlag>,
    /// The compression scheme of sections.
    pub packing: Option<Packing>,
}

/// A field of a directory entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The [`Section::kind`]. A section of an unknown kind is kept as bytes.
    Kind,
    /// The common flags and the section-specific flags.
    Flags,
    /// The offset of the section from the start of the file.
    Offset,
    /// The stored size. A section of size 0 is not decoded: its fields are all empty.
    Size,
}

/// A flag that any section may have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommonFlag {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The bit index in the entry's flags.
    pub bit: u8,
    /// Whether the flag distinguishes sections of the same kind. Sections that have the same values
    /// for all such flags form a *section group*. An index in one section refers to the stream of
    /// the section in the same group.
    pub groups: bool,
}

/// The encoding of a compressed section: unpacked size, packed size and packed bytes. An empty
/// section stays empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packing {
    /// The bit index of the common flag that enables compression.
    pub bit: u8,
    /// The hook that packs and unpacks.
    pub hook: HookId,
    /// The encoding of the unpacked size.
    pub unpacked_size: Int,
    /// The encoding of the packed size.
    pub packed_size: Int,
}

/// A section kind. Sections are read completely and in directory order, and a table replaces any
/// earlier table of the same name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// The value of the directory entry's `kind` field.
    pub kind: u64,
    /// The condition under which a file may contain the section. Tests only the version.
    pub allowed: Option<Condition>,
    /// The section-specific flags.
    pub flags: Vec<SwitchId>,
    /// The tables that a reader needs from other sections: those that `content` references at any
    /// depth and that some section stores. A table that this section always stores itself is
    /// excluded.
    pub needs: Vec<TableId>,
    /// The name, fields and plan.
    pub content: Container,
}

/// The sections that a writer emits, and their order. A section is written for every slot, even if
/// the section is empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The name.
    pub name: String,
    /// The doc comment.
    pub doc: String,
    /// The sections in directory order.
    pub slots: Vec<Slot>,
    /// The order in which the section contents are stored, as indexes into `slots`. This is
    /// unrelated to endianness.
    pub byte_order: Vec<usize>,
}

/// One section of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// The section kind.
    pub section: SectionId,
    /// The section group, as a mask of the set flags among those with [`CommonFlag::groups`].
    pub group: u64,
}
