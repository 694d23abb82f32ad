//! Finds, reads and merges input files.
//!
//! Inputs are merged in batches, so memory depends on the result and not on the number of inputs.

mod batch;
mod encoding;
mod flags;
mod formatted_size;
mod function_lookup;
mod input;
mod merge_inputs;
mod options;
mod profile_file;
mod source_files;

pub use input::Input;
pub(crate) use merge_inputs::read_bytes;
pub use merge_inputs::{merge, merge_with_progress};
pub use options::{FailureMode, MergeOptions};
pub use profile_file::ProfileFile;
