//! Encoded functions, their tables, and the data that describes a whole profile.

mod buffer;
mod contexts;
mod encoder;
mod entry;
mod flags;
mod gcc_metadata;
mod metadata;
mod statistics;
mod store;
mod unmerged;
mod weight;

pub(crate) use buffer::RecordBuffer;
pub(crate) use contexts::{ContextTable, remap_frames};
pub use encoder::FunctionEncoder;
pub(crate) use encoder::create_function_scope;
pub use entry::Entry;
pub(crate) use entry::FunctionMetadata;
pub use flags::Flags;
pub(crate) use flags::{contains_unique_suffix, has_unique_suffix};
pub(crate) use gcc_metadata::GccMetadata;
pub(crate) use metadata::ProfileMetadata;
pub(crate) use statistics::ProfileStatistics;
pub(crate) use store::{DecodedFunction, FunctionStore};
pub(crate) use unmerged::UnmergedProfile;
pub use weight::Weight;
