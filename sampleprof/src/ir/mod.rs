//! A scanner of textual LLVM IR that extracts only what profile matching needs.
//!
//! It reads one line at a time and skips every line, attribute and type that it does not need. One
//! scanner therefore supports many LLVM releases, and tolerates compiler warnings in a dump. It
//! does not validate IR, but every index in a [`Module`] is in range, and every chain of inlined
//! frames is finite.

mod body;
mod error;
mod metadata;
mod module;
mod open;
mod scanner;
mod symbols;
mod syntax;
#[cfg(test)]
mod tests;

#[cfg(feature = "cli")]
pub(crate) use error::IR_DUMP_HELP;
pub use error::{Error, ErrorKind};
pub use module::{
    Attributes, DebugLocId, Frame, Function, Instruction, Linkage, Module, Operation, Subprogram,
    SuffixElision,
};
pub use symbols::Symbol;
