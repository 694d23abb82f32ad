//! The primitives of reader and writer programs, which the interpreter and the generated `owned`
//! modules share. `sampleprof_spec::program::Primitive` specifies each method of the same name.
//!
//! A `label` parameter is the last segment of the field path in an error. Tables and switches are
//! identified by their index in the spec. A method may panic if the methods are called in an order
//! that lowering a spec never produces.

pub(super) mod input;
pub(super) mod state;
pub(super) mod tables;
pub(super) mod writer;
mod writer_tables;
mod writer_values;

pub use input::{Input, Unpack, Window};
pub use state::{FieldPath, State};
pub use tables::{Arrange, Spans, TableEntry, TableOptions};
pub use writer::{Loss, Writer};
