//! Support for the generated `owned` modules, whose records are plain structs.
//!
//! [`Text`], [`Ref`], [`SectionEntry`] and [`UnknownSection`] are the types of fields. Only
//! generated code uses the other items.

mod entry;
mod reader;
mod reference;
mod sections;
mod text;
mod writer;

pub use entry::Entry;
pub use reader::Reader;
pub use reference::Ref;
pub use sections::{SectionEntry, SectionOf, UnknownSection};
#[cfg(feature = "serde")]
#[doc(hidden)]
pub use serde;
pub use text::Text;
pub use writer::{Writer, write_file};
