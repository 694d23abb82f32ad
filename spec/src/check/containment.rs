//! Checks the nesting of records outside lists. A record field is embedded in its parent by value,
//! so no type may contain itself through such fields. The embedded records also count toward the
//! limits on field count and depth.

use std::collections::BTreeMap;

use super::context::CheckContext;
use crate::diagnostic::{DiagnosticSink, Fault};
use crate::ir::TypeId;
use crate::limits;
use crate::plan::{Step, Wire};
use crate::source::Span;
use crate::span_map::PlanOwner;

/// Returns the types in postorder: each follows all the types that it contains inline.
pub(super) fn check_containment(
    context: &CheckContext<'_>,
    sink: &mut DiagnosticSink,
) -> Vec<TypeId> {
    let spec = context.spec;
    let mut inline_records = vec![BTreeMap::new(); spec.types.len()];
    for (owner, steps) in &context.plans {
        let PlanOwner::Form(form) = owner else {
            continue;
        };
        for guarded in steps {
            if let Step::Field { field, wire: Wire::Record(inner), .. } = guarded.step {
                inline_records[spec[*form].of.0]
                    .entry(*field)
                    .or_insert((spec[*inner].of, guarded.span));
            }
        }
    }
    let inline_records: Vec<_> =
        inline_records.into_iter().map(|fields| fields.into_values().collect()).collect();
    let states = vec![VisitState::Unvisited; inline_records.len()];
    let mut search = DepthFirstSearch {
        context,
        inline_records: &inline_records,
        states,
        postorder: Vec::new(),
        sink,
    };
    for index in 0..inline_records.len() {
        search.visit_type(TypeId(index));
    }
    search.postorder
}

#[derive(Clone, Copy)]
enum VisitState {
    Unvisited,
    /// The type is on the search stack, and the search is visiting its field with this span.
    InProgress(Span),
    Done {
        fields: usize,
        depth: usize,
    },
}

struct DepthFirstSearch<'s> {
    context: &'s CheckContext<'s>,
    /// For each type, the type and span of each field that is a record.
    inline_records: &'s [Vec<(TypeId, Span)>],
    states: Vec<VisitState>,
    postorder: Vec<TypeId>,
    sink: &'s mut DiagnosticSink,
}

impl DepthFirstSearch<'_> {
    /// The recursion depth is bounded by the number of declarations.
    fn visit_type(&mut self, type_id: TypeId) -> VisitState {
        if !matches!(self.states[type_id.0], VisitState::Unvisited) {
            return self.states[type_id.0];
        }
        let spec = self.context.spec;
        let (mut fields, mut depth) = (spec[type_id].fields.len(), 1);
        for &(inner, span) in &self.inline_records[type_id.0] {
            self.states[type_id.0] = VisitState::InProgress(span);
            match self.visit_type(inner) {
                VisitState::Done { fields: inner_fields, depth: inner_depth } => {
                    (fields, depth) = (fields + inner_fields, depth.max(inner_depth + 1));
                }
                VisitState::InProgress(start) => self.report_cycle(inner, start, span),
                VisitState::Unvisited => unreachable!("a visit changes the state"),
            }
            let (code, limit) = if fields > limits::MAX_FIELDS {
                (Fault::TooLarge, format!("{} fields", limits::MAX_FIELDS))
            } else if depth > limits::MAX_DEPTH {
                (Fault::TooDeep, format!("{} levels of nested records", limits::MAX_DEPTH))
            } else {
                continue;
            };
            let name = &spec[type_id].name;
            let message = format!("record `{name}` exceeds the limit of {limit}");
            self.sink.report(code.at(span, message));
            // Avoid reporting the same error for the types that contain this one.
            (fields, depth) = (0, 0);
            break;
        }
        self.postorder.push(type_id);
        self.states[type_id.0] = VisitState::Done { fields, depth };
        self.states[type_id.0]
    }

    fn report_cycle(&mut self, type_id: TypeId, start: Span, end: Span) {
        let message = format!("record `{}` contains itself", self.context.spec[type_id].name);
        let help = "a record can contain itself only through a list";
        let error = Fault::RecordCycle.at(end, message).with_help(help);
        self.sink.report(if start == end {
            error
        } else {
            error.with_related(start, "through this field")
        });
    }
}
