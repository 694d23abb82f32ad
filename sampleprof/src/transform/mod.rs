//! Operations that derive one profile from another.

mod cold;
mod duplicates;
mod filter;
mod flatten;
mod nest;
mod remap;
mod unhash;

pub(crate) use cold::{merge_cold_contexts, trim_cold_contexts};
pub(crate) use duplicates::{
    has_duplicates, subtract_duplicates, unmark_duplicates_after_removal,
    unmark_duplicates_without_base,
};
pub use filter::Pattern;
pub(crate) use filter::{filter_functions, remove_missing_symbols, retain_functions};
pub(crate) use flatten::flatten_profile;
pub use nest::BaseProfiles;
pub(crate) use nest::nest_contexts;
pub use remap::Remapping;
pub(crate) use remap::remap_names;
pub(crate) use unhash::unhash_names;
