//! The building blocks of generated readers and writers.
//!
//! A [`Cursor`] reads and a [`Sink`] writes. A record is a `Copy` row. Its lists are [`ArenaRange`]s into
//! an arena, and its references are [`Id`]s into tables. Potentially large data stays in the file's
//! [`Bytes`] and is decoded on demand: a [`Stream`] of records, a [`NameTable`], or the sections of
//! a [`Directory`].

mod arena;
mod cursor;
mod directory;
mod directory_writer;
mod error;
mod index;
mod int;
mod interner;
mod limits;
mod names;
mod options;
pub mod owned;
mod packing;
pub mod program;
mod sink;
mod stored_table;
mod stream;
mod stream_builder;
mod tables;
mod write_pass;

pub use arena::{Arena, ArenaRange, ArenaState, ArenaStorage, Id};
pub use bytes::Bytes;
pub use cursor::{Count, Cursor};
pub use directory::{
    Content, Directory, DirectoryFormat, Entry, OmittedContent, Role, Section, WriteContext,
};
pub use error::{Error, ErrorContext, ErrorKind, FieldName, Limit, Result};
pub use index::{Index, IndexBuilder};
pub use int::Int;
pub use interner::Interner;
pub use limits::Limits;
pub use names::{Name, NameTable, NameTableBuilder};
pub use options::{Omission, WriteOptions};
pub use packing::Packing;
pub use sink::{Fixup, Output, Sink, Window};
pub use stored_table::{Digest, Order, TableFormat};
pub use stream::{Form, Record, Stream};
pub use stream_builder::StreamBuilder;
pub use tables::{Numbering, SortKey, Sortable, Table, Tables};
