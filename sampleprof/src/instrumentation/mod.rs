//! Reads the part of an instrumentation profile that a summary needs: each function's hash and
//! counts.
//!
//! Names, value profiles and other data are validated as far as the format's `.spec` file describes
//! them, and are then discarded.
//!
//! ```
//! use sampleprof::instrumentation::{Pass, Profile};
//! use sampleprof::summary::DEFAULT_SHARES;
//!
//! let profile = Profile::from_bytes(":ir\nmain\n7\n3\n1\n90\n9\n")?;
//! let summary = profile.summary_at(&DEFAULT_SHARES, Pass::BeforeInlining);
//! assert_eq!((summary.total, summary.max_head, summary.max_internal), (100, 1, 90));
//! # Ok::<(), sampleprof::Error>(())
//! ```

mod counters;
mod format;
mod indexed;
mod profile;
pub(crate) mod raw;
mod text;

pub use crate::codecs::instrumentation::{profdata, profraw};
pub use counters::{Pass, Variant};
pub use format::Format;
pub use profile::Profile;

pub(crate) use profile::read_if_instrumentation;
