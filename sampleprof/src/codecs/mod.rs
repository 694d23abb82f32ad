//! The readers and writers that the specs generate, and methods on their rows.

mod function;
mod function_edits;
pub mod gcc;
pub(crate) mod instrumentation;
pub mod llvm;
mod summary;
mod tables;

pub(crate) use function_edits::retain_rows;
pub(crate) use summary::{convert_gcc_summary, convert_llvm_summary};
pub use tables::{ContextId, NameId};
pub(crate) use tables::{Names, Symbols};
