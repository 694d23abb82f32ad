//! Checks that the records of a stream are position independent, because they are read, written and
//! moved individually. The padding of `align` depends on the record's offset, so `align` is allowed
//! only inside a `sized` body or a tagged block of the record.

use super::context::CheckContext;
use crate::diagnostic::{DiagnosticSink, Fault};
use crate::plan::{Step, Wire};
use crate::span_map::PlanOwner;

pub(super) fn check_streams(context: &CheckContext<'_>, sink: &mut DiagnosticSink) {
    let streams = context.plans.values().flatten().filter_map(|guarded| match guarded.wire()? {
        Wire::Stream(form) => Some((*form, guarded.span)),
        _ => None,
    });
    let mut pending: Vec<_> = streams.collect();
    let mut visited = vec![false; context.spec.forms.len()];
    while let Some((form, stream)) = pending.pop() {
        if std::mem::replace(&mut visited[form.0], true) {
            continue;
        }
        let steps = &context.plans[&PlanOwner::Form(form)];
        for guarded in steps.iter().filter(|guarded| guarded.window == 0) {
            if let Step::Align(_) = guarded.step {
                let message = "`align` is not allowed at the top level of a stream's record";
                let error = Fault::Misplaced.at(guarded.span, message);
                let help = "`list[end] of` has the encoding of a stream, and allows `align`";
                sink.report(error.with_related(stream, "stream declared here").with_help(help));
            }
            if let Some(nested) = guarded.wire().and_then(Wire::record_form) {
                pending.push((nested, stream));
            }
        }
    }
}
