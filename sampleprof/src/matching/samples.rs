//! The samples of one function as an owned, editable tree.
//!
//! A context is represented as a chain of callers without samples, so that contexts and inlinees
//! share one implementation.

use sampleprof_runtime::matching::Location;

use super::names::Guid;
use crate::codecs::ExtraFields;
use crate::codecs::llvm::{Function, Line, Target};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct FunctionSamples {
    pub(super) name: Guid,
    /// The call site in the caller.
    pub(super) location: Location,
    pub(super) head: u64,
    pub(super) total: u64,
    pub(super) checksum: u64,
    pub(super) attributes: u32,
    pub(super) extra_values: [u64; Function::RULES.len()],
    pub(super) lines: Vec<BodySample>,
    /// The vtable counts of virtual calls, stored as the `targets` of lines with a zero count.
    pub(super) vtables: Vec<BodySample>,
    pub(super) inlinees: Vec<FunctionSamples>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct BodySample {
    pub(super) location: Location,
    pub(super) count: u64,
    pub(super) extra_values: [u64; Line::RULES.len()],
    pub(super) targets: Vec<CallTarget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CallTarget {
    pub(super) name: Guid,
    pub(super) count: u64,
    pub(super) extra_values: [u64; Target::RULES.len()],
}

pub(super) fn saturating_sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

impl FunctionSamples {
    /// The sum of the body sample counts, excluding inlinees.
    pub(super) fn own_count(&self) -> u64 {
        saturating_sum(self.lines.iter().map(|line| line.count))
    }

    pub(super) fn inlined_total(&self) -> u64 {
        saturating_sum(self.inlinees.iter().map(|inlinee| inlinee.total))
    }

    pub(super) fn has_samples(&self) -> bool {
        self.total > 0 || self.own_count() > 0 || self.inlinees.iter().any(Self::has_samples)
    }

    /// Whether this inlinee's samples are also in its function's base profile.
    pub(super) fn is_duplicated_into_base(&self) -> bool {
        self.attributes & Function::DUPLICATED_INTO_BASE != 0
    }

    /// Estimates the entry count as the count of the first location.
    pub(super) fn estimate_head_count(&self) -> u64 {
        let line = self.lines.iter().min_by_key(|line| line.location);
        let call = self.inlinees.iter().min_by_key(|inlinee| inlinee.location);
        match (line, call) {
            (Some(line), Some(call)) if call.location < line.location => call.estimate_head_count(),
            (Some(line), _) => line.count,
            (None, call) => call.map_or(0, Self::estimate_head_count),
        }
    }

    /// Returns the leaf function of a context that has `depth` caller frames.
    pub(super) fn context_leaf(&self, depth: usize) -> &Self {
        (0..depth).fold(self, |caller, _| &caller.inlinees[0])
    }

    /// Returns a caller named `name` that contains only this function, at `location`.
    pub(super) fn wrap_in_caller(self, name: Guid, location: Location) -> Self {
        Self {
            name,
            total: self.total,
            inlinees: vec![Self { location, ..self }],
            ..Self::default()
        }
    }
}
