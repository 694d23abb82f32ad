//! The functions of the IR, across all units.
//!
//! rustc inlines before it emits IR, and each inlined copy then gets its own discriminators. A copy
//! is therefore a separate [`FunctionBody`], which its caller references.

mod body;
mod extract;
mod index;

pub(super) use body::{BodyId, FunctionBody};
pub(super) use index::ProgramIndex;
