//! Merge, inspect and convert AutoFDO and CSSPGO sample profiles.
//!
//! A [`Profile`] is read from any format, transformed into another profile, and written:
//!
//! ```
//! use sampleprof::{Format, Input, MergeOptions, WriteOptions, merge};
//!
//! let monday = Input::bytes("monday", "main:30:1\n 1: 30\n");
//! let tuesday = Input::bytes("tuesday", "main:10:1\n 2: 10\n").weighted(2);
//! let profile = merge(&[monday, tuesday], &MergeOptions::default())?;
//!
//! let mut text = Vec::new();
//! profile.write_to(&mut text, &WriteOptions::new(Format::Text))?;
//! assert_eq!(text, b"main:50:3\n 1: 30\n 2: 20\n");
//! # Ok::<(), sampleprof::Error>(())
//! ```
//!
//! Functions are rows of types that are generated from the format's spec. [`Profile::decode`] reads
//! them, and [`Profile::transform`] and [`Draft`] create new ones. [`llvm`] is the generated codec.

mod analysis;
mod api;
mod check;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod codecs;
mod display;
pub mod edit;
mod error;
mod format;
pub mod instrumentation;
mod io;
pub mod ir;
mod load;
pub mod matching;
mod merge;
mod parallel;
mod profile;
mod prune;
mod read;
mod release;
mod storage;
mod text;
mod transform;
mod warning;
mod write;

#[cfg(feature = "report")]
pub use analysis::report;
pub use analysis::{FunctionTally, Tally, diff, overlap, show, top};
pub use check::{CheckOptions, CheckReport, check};
pub use codecs::llvm::{Arena, Frame, Function, Line, Location, Target, VtableSite};
pub use codecs::{ContextId, NameId, gcc, llvm};
pub use display::{DemangledLabel, Label, Place, demangle};
pub use error::{Error, ProfileKind, Result, UnsupportedData};
pub use format::Format;
pub use io::replace_file;
pub use load::{FailureMode, Input, MergeOptions, ProfileFile, merge, merge_with_progress};
pub use merge::ChecksumConflict;
pub use profile::{Draft, Profile};
pub use prune::Pruned;
pub use read::ReadOptions;
pub use release::{GcovVersion, Release, ReleaseRange};
pub use sampleprof_runtime::codec::{Limit, Limits, Name};
pub use sampleprof_runtime::{pruning, summary};
pub use storage::{Entry, Flags, FunctionEncoder, Weight};
pub use transform::{BaseProfiles, Pattern, Remapping};
pub use warning::{IgnoredOption, Warning};
pub use write::WriteOptions;
