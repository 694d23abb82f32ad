//! The syntax tree of a program. Every expression has a static type.

use std::collections::BTreeMap;

use super::primitive::Primitive;
use crate::ir::{
    Field, FieldId, FormId, HookId, SectionId, Shape, Spec, SwitchId, TableId, TypeId,
};
use crate::plan::Int;

/// All functions of a reader, or all functions of a writer.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The functions. They can be mutually recursive.
    pub functions: BTreeMap<FunctionId, Function>,
    /// The field name and the element shape of each [`FunctionId::Element`].
    pub elements: Vec<(String, Shape)>,
}

/// Identifies a function by the value that it reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FunctionId {
    /// A list element that is not a record: an index into [`Program::elements`]. The shape of an
    /// entry of a string table is a [`Shape::Ref`], because it can be a hash.
    Element(usize),
    /// A record.
    Form(FormId),
    /// The content of a section.
    Section(SectionId),
    /// A file: an index into [`Spec::files`].
    File(usize),
}

/// A function that takes the runtime's reader or writer.
///
/// A function that reads a list element ends with [`Stmt::Return`]. Any other reader function
/// starts with a default value (for a file, one without sections), assigns its fields, and returns
/// the value. A writer function takes the value as a parameter.
#[derive(Clone, Debug)]
pub struct Function {
    /// The variables. Their names are unique, and none starts with `read_` or `write_`.
    pub locals: Vec<Variable>,
    /// The statements.
    pub body: Vec<Stmt>,
}

/// An index into [`Function::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(pub usize);

/// The declaration of a [`Local`].
#[derive(Clone, Debug)]
pub struct Variable {
    /// The identifier.
    pub name: String,
    /// The type.
    pub ty: LocalType,
    /// Whether a statement modifies the variable after its declaration.
    pub is_mutable: bool,
}

/// The type of a [`Local`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalType {
    /// An unsigned 64-bit integer.
    Number,
    /// A vector of numbers.
    Vector,
    /// A set of numbers.
    Set,
}

/// A statement.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// Declares a variable for the rest of the enclosing statement list.
    Let(Local, Expr),
    /// Assigns to a number.
    Assign(Local, Expr),
    /// Appends a number to a vector, or inserts it into a set.
    Add(Local, Expr),
    /// `vector[index] = number`.
    SetElement(Local, Expr, Expr),
    /// Calls a primitive and discards its result.
    Call(Primitive, Vec<Expr>),
    /// `if condition { then } else { otherwise }`.
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// Runs the body with the variable from 0 up to, but excluding, the count.
    For(Local, Expr, Vec<Stmt>),
    /// Calls [`Primitive::EnterSection`] with these arguments, runs the body, and calls
    /// [`Primitive::LeaveSection`]. The body is not a scope of its own.
    InSection(Vec<Expr>, Vec<Stmt>),
    /// Reader: assigns to a field. The value fits the field's width.
    Store(FieldId, Expr),
    /// Reader: returns an element.
    Return(Expr),
    /// Reader: appends a section to the file.
    AddSection {
        /// The kind and the content.
        content: SectionContent,
        /// The flags of the directory entry.
        flags: Expr,
        /// The position of the content among those of all sections.
        rank: Expr,
    },
    /// Writer: runs the body for each record of a stream field, with its index in the variable and
    /// the record as [`Access::Item`].
    ForEachRecord(Local, FieldId, Vec<Stmt>),
    /// Writer: for each section of the file, runs the arm of its kind, with its index in the
    /// variable. The arm `None` is for unknown sections. A kind may have no arm.
    ForEachSection(Local, Vec<(Option<SectionId>, Vec<Stmt>)>),
}

/// The section that [`Stmt::AddSection`] creates.
#[derive(Clone, Debug)]
pub enum SectionContent {
    /// The result of calling the section's function.
    Read(SectionId),
    /// A section whose fields have their default values.
    Default(SectionId),
    /// An unknown section, with its kind and its serialized bytes.
    Unknown(Expr, Expr),
}

/// An expression. A primitive that changes the runtime is never nested in another call.
#[derive(Clone, Debug)]
pub enum Expr {
    /// A number.
    Number(u64),
    /// A Boolean.
    Bool(bool),
    /// A variable.
    Local(Local),
    /// A part of the value that is being read or written.
    Access(Access),
    /// Whether a field differs from its default value.
    IsSet(Access),
    /// The result of a primitive.
    Call(Primitive, Vec<Expr>),
    /// An operation on two numbers.
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// Logical negation.
    Not(Box<Expr>),
    /// Short-circuit conjunction of at least two operands.
    All(Vec<Expr>),
    /// Short-circuit disjunction of at least two operands.
    Any(Vec<Expr>),
    /// An empty vector or set, as the initializer of a variable.
    Empty,
    /// The length of a vector or of a list field.
    Length(Box<Expr>),
    /// `vector[index]`. The index is in bounds.
    Element(Local, Box<Expr>),
    /// Whether a set contains a number.
    Contains(Local, Box<Expr>),
    /// A path segment.
    Label(Label),
    /// Text in which each `{}` is replaced by the next number, in decimal. It contains no other
    /// braces, and no quotes or backslashes.
    Text(String, Vec<Expr>),
    /// An error kind.
    ErrorKind(ErrorKind),
    /// Constant bytes.
    Bytes(Vec<u8>),
    /// Constant numbers.
    Numbers(Vec<u64>),
    /// An integer encoding.
    Int(Int),
    /// A switch other than the byte order.
    Switch(SwitchId),
    /// A table. Its entry type is static.
    Table(TableId),
    /// A hook, or none.
    Hook(Option<HookId>),
    /// A function of the same program.
    Function(FunctionId),
    /// Identifies a stream by its container and field.
    Stream(FunctionId, FieldId),
}

/// A part of the value that a function reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A field. An integer field is widened to a number.
    Field(FieldId),
    /// The parameter of an element's writer.
    Value,
    /// The current record of [`Stmt::ForEachRecord`].
    Item,
    /// A field of the current record of [`Stmt::ForEachRecord`], with the record's type.
    ItemField(TypeId, FieldId),
    /// The number of unknown tagged blocks that were skipped when the file was read.
    SkippedBlocks,
    /// The current section of [`Stmt::ForEachSection`], with the type of its arm.
    Section,
    /// A field of the current section, which has this kind. Only [`Expr::IsSet`] uses it.
    SectionField(SectionId, FieldId),
    /// The flags of the current section.
    SectionFlags,
    /// The rank of the current section: the position of its content in the file.
    SectionRank,
    /// The kind of the current section, if it is unknown.
    UnknownKind,
    /// The serialized bytes of the current section, if it is unknown.
    UnknownBytes,
}

/// An operation on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// Addition. It saturates, unless the language's integers are unbounded.
    Add,
    /// Subtraction. It never underflows.
    Subtract,
    /// Multiplication, which saturates like addition.
    Multiply,
    /// Division by a nonzero constant, rounded down.
    Divide,
    /// The remainder of division by a nonzero constant.
    Remainder,
    /// Bitwise conjunction.
    BitAnd,
    /// The smaller operand.
    Minimum,
    /// `==`.
    Equal,
    /// `!=`.
    NotEqual,
    /// `<`.
    Less,
    /// `>=`.
    GreaterOrEqual,
}

/// The path segment of the value that a primitive reads or writes.
#[derive(Clone, Debug, Default)]
pub struct Label {
    /// The segment in the errors of generated code. It may be empty.
    pub name: String,
    /// The segment in a dump, which also names framing, as in `lines.#count`.
    pub dump_name: String,
    /// How a dump annotates the value. Generated code ignores it.
    pub note: Option<Note>,
}

/// An annotation in a dump.
#[derive(Clone, Debug)]
pub enum Note {
    /// The name of each known number.
    Names(Vec<(u64, String)>),
    /// The names of the flags of a directory entry. The payload locates the entry's kind field: its
    /// distance in bytes from the flags field, and its encoding.
    Flags(i64, Int),
    /// The key of an offset of a parallel index, with the table and the sentinel offset.
    SpanKey(TableId, u64),
    /// Bytes whose value is not shown.
    Opaque,
}

/// The category of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A number does not fit its width or range.
    OutOfRange,
    /// The version is unknown, or does not allow a section.
    UnsupportedVersion,
    /// A reference is unset, or its table is not stored.
    BadReference,
    /// A record has two tagged blocks with the same tag.
    DuplicateBlock,
    /// Records nest deeper than the limit.
    TooDeep,
    /// A size or count exceeds its limit.
    TooLarge,
    /// The data is inconsistent.
    Malformed,
    /// Writing would omit a value.
    DataLoss,
}

impl ErrorKind {
    /// Returns the name in snake case, such as `data_loss`.
    pub fn name(self) -> String {
        heck::AsSnakeCase(format!("{self:?}")).to_string()
    }
}

impl Access {
    /// Returns the shape of the field that this accesses in `function`, or `None` if it is no field.
    pub fn field_shape(self, spec: &Spec, function: FunctionId) -> Option<&Shape> {
        let (fields, field) = match self {
            Access::Field(field) => (function.fields(spec), field),
            Access::ItemField(ty, field) => (&spec[ty].fields[..], field),
            Access::SectionField(section, field) => (&spec[section].content.fields[..], field),
            _ => return None,
        };
        Some(&fields[field.0].shape)
    }
}

impl FunctionId {
    /// Returns the fields of the function's value. An element has none.
    pub fn fields(self, spec: &Spec) -> &[Field] {
        match self {
            FunctionId::Element(_) => &[],
            FunctionId::Form(form) => &spec[spec[form].of].fields,
            FunctionId::Section(section) => &spec[section].content.fields,
            FunctionId::File(file) => &spec.files[file].fields,
        }
    }
}
