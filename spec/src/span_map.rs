//! Source locations of the IR, which lowering records for the diagnostics of the checks.

use std::collections::BTreeMap;

use crate::ir::{Field, FormId, SectionId, Spec};
use crate::plan::Step;
use crate::source::Span;

/// The form, section or file that a plan belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PlanOwner {
    Form(FormId),
    Section(SectionId),
    File(usize),
}

impl PlanOwner {
    pub fn plan(self, spec: &Spec) -> &[Step] {
        match self {
            PlanOwner::Form(form) => &spec[form].plan,
            PlanOwner::Section(section) => &spec[section].content.plan,
            PlanOwner::File(file) => &spec.files[file].plan,
        }
    }

    pub fn fields(self, spec: &Spec) -> &[Field] {
        match self {
            PlanOwner::Form(form) => &spec[spec[form].of].fields,
            PlanOwner::Section(section) => &spec[section].content.fields,
            PlanOwner::File(file) => &spec.files[file].fields,
        }
    }
}

/// The source spans of steps and layout slots.
#[derive(Default)]
pub(crate) struct SpanMap {
    /// For each file, section and declared record, the spans of its steps in preorder.
    pub steps: BTreeMap<PlanOwner, Vec<Span>>,
    /// For each layout, the spans of its slots.
    pub slots: Vec<Vec<Span>>,
}
