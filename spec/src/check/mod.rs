//! The checks over whole plans. Together with the per-statement checks in `lower`, they guarantee
//! that a reader decodes what a writer encoded, and establish the invariants that [`ir`](crate::ir)
//! and [`plan`](crate::plan) document for back ends. See the [terminology](crate#terminology) for
//! plan, form, wire and window.

mod bdd;
mod containment;
mod context;
mod dependencies;
mod fields;
mod guarded;
mod indexes;
mod magics;
mod measures;
mod streams;
mod warnings;
mod windows;

use crate::diagnostic::{DiagnosticSink, Fault};
use crate::ir::Spec;
use crate::span_map::SpanMap;
use bdd::Bdd;
use context::CheckContext;
pub(crate) use warnings::collect_warnings;

pub(crate) fn check_spec(spec: &Spec, span_map: &SpanMap) -> DiagnosticSink {
    let mut bdd = Bdd::new(spec);
    let guard_plan = |(&owner, spans): (_, &Vec<_>)| {
        (owner, guarded::collect_guarded_steps(spec, owner, spans, &mut bdd))
    };
    let context = CheckContext {
        spec,
        plans: span_map.steps.iter().map(guard_plan).collect(),
        slot_spans: &span_map.slots,
    };
    let mut sink = DiagnosticSink::default();
    let type_postorder = containment::check_containment(&context, &mut sink);
    windows::check_windows(&context, &type_postorder, &mut bdd, &mut sink);
    fields::check_fields(&context, &mut bdd, &mut sink);
    measures::check_measures(&context, &mut bdd, &mut sink);
    dependencies::check_dependencies(&context, &mut bdd, &mut sink);
    indexes::check_indexes(&context, &mut bdd, &mut sink);
    streams::check_streams(&context, &mut sink);
    magics::check_magics(&context, &mut sink);
    if bdd.is_exhausted() {
        sink = DiagnosticSink::default();
        sink.report(
            Fault::TooLarge
                .without_span("the spec's conditions are too numerous or too complex to check"),
        );
    }
    sink
}
