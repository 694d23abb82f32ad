//! The matching report. Field names are also its JSON keys.

use std::ops::AddAssign;

use serde::Serialize;

use crate::display::{DemangledLabel, Label};

/// How stale a profile is, and the effect of refitting it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The outcome for all samples.
    pub samples: Tally,
    /// The outcome for each function with stale samples, in descending order of stale samples.
    pub functions: Vec<FunctionReport>,
    /// The renamed functions, sorted by old name.
    pub renames: Vec<Rename>,
    /// The statistics of LLVM's `-report-profile-staleness`.
    pub statistics: Statistics,
}

/// Body sample counts by outcome. Each input sample is in exactly one of `kept`, `moved`, `dropped`
/// and `outside`. The refitted profile contains `kept + moved + outside + duplicated` samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Samples that are already where the compiler looks them up.
    pub kept: u64,
    /// Samples that need a new location, caller, name or checksum.
    pub moved: u64,
    /// Samples whose code was deleted or could not be matched.
    pub dropped: u64,
    /// Samples whose function is not in the IR. They are unchanged.
    pub outside: u64,
    /// Additional copies of samples, which only LLVM's algorithm creates.
    pub duplicated: u64,
}

impl Tally {
    /// The samples that the compiler would discard or misattribute: `moved + dropped`.
    pub fn stale(&self) -> u64 {
        self.moved.saturating_add(self.dropped)
    }

    /// The samples of the functions that are, or were, in the IR: `kept + moved + dropped`.
    pub fn total_in_ir(&self) -> u64 {
        self.stale().saturating_add(self.kept)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.kept = self.kept.saturating_add(other.kept);
        self.moved = self.moved.saturating_add(other.moved);
        self.dropped = self.dropped.saturating_add(other.dropped);
        self.outside = self.outside.saturating_add(other.outside);
        self.duplicated = self.duplicated.saturating_add(other.duplicated);
    }
}

/// The outcome for one function, including its inlined copies and contexts.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionReport {
    /// The name in the old profile.
    #[serde(flatten)]
    pub name: DemangledLabel,
    /// The outcome for the function's body samples, excluding its inlinees.
    #[serde(flatten)]
    pub samples: Tally,
}

/// A function whose profile is assigned to a new name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rename {
    /// The name in the old profile.
    pub old: Label,
    /// The name in the IR.
    pub new: Label,
}

/// LLVM's staleness statistics, summed over units. Sample counts are function totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Statistics {
    /// The functions that are defined in the IR and have a top-level profile.
    pub functions: CountWithSamples,
    /// The functions with a checksum mismatch. The samples include mismatched inlinees.
    pub stale_checksums: CountWithSamples,
    /// The functions that are matched to a profile with a different name.
    pub renamed: CountWithSamples,
    /// The profiled call sites of `functions`.
    pub call_sites: u64,
    /// The call sites that match no call of the same callee, before or after matching.
    pub invalid_call_sites: CountWithSamples,
    /// The invalid call sites that matching recovered.
    pub recovered_call_sites: CountWithSamples,
}

impl AddAssign for Statistics {
    fn add_assign(&mut self, other: Self) {
        self.functions += other.functions;
        self.stale_checksums += other.stale_checksums;
        self.renamed += other.renamed;
        self.call_sites += other.call_sites;
        self.invalid_call_sites += other.invalid_call_sites;
        self.recovered_call_sites += other.recovered_call_sites;
    }
}

/// A number of functions or call sites, and their samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CountWithSamples {
    /// The number of functions or call sites.
    pub count: u64,
    /// Their total samples.
    pub samples: u64,
}

impl CountWithSamples {
    pub(super) const ONE: Self = Self { count: 1, samples: 0 };

    pub(super) fn from_samples(samples: u64) -> Self {
        Self { count: 0, samples }
    }
}

impl AddAssign for CountWithSamples {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.samples = self.samples.saturating_add(other.samples);
    }
}
