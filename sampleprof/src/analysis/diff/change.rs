//! The changes that a diff lists. Each pair is the value before and the value after.

use serde::Serialize;

use crate::display::columns::ratio;
use crate::display::{DemangledLabel, Label, Place};

/// The change in the samples of one function or call target.
#[derive(Clone, Debug, Serialize)]
pub struct SampleDelta {
    /// The function.
    #[serde(flatten)]
    pub function: DemangledLabel,
    /// The function's line counts, summed across its top-level and inlined instances. For a call
    /// target, its call count.
    pub samples: [u64; 2],
    /// `samples` divided by the profile's total samples or, for a call target, by the sum of the
    /// call site's target counts.
    #[serde(rename = "shares")]
    pub fractions: [f64; 2],
}

/// A change in one instance of a function.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The function or context.
    pub function: DemangledLabel,
    /// For an inlinee, the top-level function or context that contains it.
    #[serde(rename = "inside", skip_serializing_if = "Option::is_none")]
    pub top_level: Option<DemangledLabel>,
    /// The affected counts, as a fraction of their profile's total.
    #[serde(rename = "share")]
    pub fraction: f64,
    /// The kind of change and its details.
    #[serde(flatten)]
    pub kind: ChangeKind,
}

/// The details of a [`Change`].
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ChangeKind {
    /// The distribution of call targets or vtables at a call site changed.
    Targets {
        /// The call site.
        #[serde(rename = "place")]
        location: Place,
        /// The targets of both profiles, by descending count.
        targets: Vec<SampleDelta>,
    },
    /// A call is inlined in only one profile.
    Inlining {
        /// The call site.
        #[serde(rename = "place")]
        location: Place,
        /// The called function.
        callee: DemangledLabel,
        /// Whether the call is inlined.
        inlined: [bool; 2],
    },
    /// The probe checksum changed, so the profiles were collected from different code.
    Checksum {
        /// The checksums.
        checksums: [u64; 2],
    },
    /// The function's source file differs between two GCC profiles, so they describe two functions
    /// with the same name. Listed once per name.
    SourceFile {
        /// The source files.
        files: [Vec<Label>; 2],
    },
    /// The attributes changed.
    Attributes {
        /// The attribute bits.
        attributes: [u32; 2],
    },
    /// A top-level function differs in any way, even by a single count.
    Record {
        /// Its stored total, in each profile that contains it.
        totals: [Option<u64>; 2],
    },
}

impl SampleDelta {
    pub(super) fn new(function: DemangledLabel, samples: [u64; 2], totals: [u64; 2]) -> Self {
        Self { function, samples, fractions: [0, 1].map(|side| ratio(samples[side], totals[side])) }
    }
}

/// Returns two integers that have the same order as the fractions `counts[0] / totals[0]` and
/// `counts[1] / totals[1]`. Unlike floats, they have no rounding error.
#[inline]
pub(super) fn cross_multiply(counts: [u64; 2], totals: [u64; 2]) -> [u128; 2] {
    [0, 1].map(|side| u128::from(counts[side]) * u128::from(totals[1 - side].max(1)))
}

/// The absolute difference between the two fractions `counts[i] / totals[i]`.
#[inline]
pub(super) fn fraction_distance(counts: [u64; 2], totals: [u64; 2]) -> f64 {
    let fraction = |side: usize| counts[side] as f64 / totals[side].max(1) as f64;
    (fraction(0) - fraction(1)).abs()
}
