//! Profile algorithms over plain slices: summary, pruning and matching.
//!
//! [`codec`] and [`hooks`] are re-exported, so this crate also supports generated code.

pub mod matching;
pub mod pruning;
pub mod summary;

pub use sampleprof_codec_runtime::{codec, hooks};
