//! The counter data that the reader of each format produces.

use std::ops::Range;

use sampleprof_runtime::summary::{InstrumentationCounts, Summary};

/// How a program was instrumented: the `variant` bits of either binary format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant(pub u32);

impl Variant {
    /// Loop entries are instrumented.
    pub const LOOP_ENTRIES: Self = Self(1 << 23);
    /// The counters were inserted in the IR, not by the front end.
    pub const IR: Self = Self(1 << 24);
    /// Some counters were inserted after inlining.
    pub const AFTER_INLINING: Self = Self(1 << 25);
    /// A function's first counter is its entry count.
    pub const ENTRY_FIRST: Self = Self(1 << 26);
    /// A counter records only whether its block was executed.
    pub const BYTE_COVERAGE: Self = Self(1 << 28);
    /// Each function has a timestamp of its first execution.
    pub const TEMPORAL: Self = Self(1 << 31);

    /// Whether any bit of `other` is set.
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// When counters were inserted. An IR profile can contain both kinds, each with its own summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pass {
    /// By the front end, or by `-fprofile-generate`.
    #[default]
    BeforeInlining,
    /// By `-fcs-profile-generate`. LLVM calls these counters context-sensitive.
    AfterInlining,
}

#[derive(Clone, Debug, Default)]
pub(super) struct CounterData {
    pub variant: Variant,
    /// The hash of each function, and its range in `counts`.
    pub functions: Vec<(u64, Range<usize>)>,
    pub counts: Vec<u64>,
    pub stored_summaries: Vec<(Pass, Summary)>,
}

impl CounterData {
    /// Adds a function whose counts are `counts[start..]`.
    pub fn finish_function(&mut self, hash: u64, start: usize) {
        self.functions.push((hash, start..self.counts.len()));
    }
}

pub(super) fn select_functions(data: &CounterData, pass: Pass) -> impl Iterator<Item = &[u64]> {
    const AFTER_INLINING_HASH_BIT: u64 = 1 << 60;
    let is_ir = data.variant.intersects(Variant::IR);
    let is_after_inlining = pass == Pass::AfterInlining;
    (data.functions.iter())
        .filter(move |(hash, _)| {
            !is_ir || (hash & AFTER_INLINING_HASH_BIT != 0) == is_after_inlining
        })
        .map(|(_, range)| &data.counts[range.clone()])
}

pub(super) fn compute_summary(data: &CounterData, cutoffs: &[u32], pass: Pass) -> Summary {
    let mut counts = InstrumentationCounts::default();
    select_functions(data, pass).for_each(|function| counts.add(function));
    counts.summary(cutoffs)
}

pub(super) fn find_stored_summary(data: &CounterData, pass: Pass) -> Option<&Summary> {
    let mut summaries = data.stored_summaries.iter();
    summaries.find_map(|(stored_pass, summary)| (*stored_pass == pass).then_some(summary))
}
