//! The tables of a profile, and the ids that index them.

use sampleprof_runtime::codec::{Id, NameTable};

use super::llvm::table;

/// An index into the name table of one profile. Ids compare as their names do.
pub type NameId = Id<table::Names>;
/// An index into the context table of one profile. Ids compare as their contexts do.
pub type ContextId = Id<table::Contexts>;

pub(crate) type Names = NameTable<table::Names>;
pub(crate) type Symbols = NameTable<table::Symbols>;
