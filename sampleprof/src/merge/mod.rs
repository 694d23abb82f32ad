//! The merge engine: sums unmerged profiles. It performs no I/O.
//!
//! The [`tables`] are merged first, so that ids compare as names do. The [`functions`] are then grouped
//! by id, and each group is decoded into one arena, [summed](records) and encoded again.

mod checksums;
mod counts;
mod duplicates;
mod engine;
mod functions;
mod groups;
mod options;
mod records;
mod tables;
mod union;
mod warnings;

pub(crate) use counts::CountPart;
pub(crate) use engine::{MergedProfile, merge_profiles};
pub use options::ChecksumConflict;
pub(crate) use options::EngineOptions;
pub(crate) use records::RecordMerger;
pub(crate) use tables::{NameTableUnion, remove_symbols};
