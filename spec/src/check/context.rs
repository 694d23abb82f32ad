//! The input of the check passes.

use std::collections::BTreeMap;

use super::guarded::GuardedStep;
use crate::ir::Spec;
use crate::source::Span;
use crate::span_map::PlanOwner;

/// The IR, with the path condition and source span of each step.
pub(super) struct CheckContext<'a> {
    pub spec: &'a Spec,
    /// The steps of every file, section and declared record. The synthetic forms of indexes are
    /// excluded.
    pub plans: BTreeMap<PlanOwner, Vec<GuardedStep<'a>>>,
    /// For each layout, the spans of its slots.
    pub slot_spans: &'a [Vec<Span>],
}
