//! Checks that a writer can derive every index: the indexed stream of records must be stored, and
//! those records must store the key field.

use super::bdd::{Bdd, BddRef, FALSE};
use super::context::CheckContext;
use super::guarded::{GuardedStep, find_duplicates};
use crate::diagnostic::{DiagnosticSink, Fault};
use crate::ir::{FieldId, SectionId, Slot, Spec, TableId};
use crate::plan::{Index, IndexEntries, Step, Wire};
use crate::span_map::PlanOwner;

pub(super) fn check_indexes(context: &CheckContext<'_>, bdd: &mut Bdd, sink: &mut DiagnosticSink) {
    for (&owner, steps) in &context.plans {
        let is_index =
            |guarded: &GuardedStep<'_>| matches!(guarded.step, Step::Index(_)).then_some(());
        for ((), first, second) in find_duplicates(steps, is_index, bdd) {
            let error = Fault::Repeated.at(second, "only one index per file or section is allowed");
            sink.report(error.with_related(first, "first used here"));
        }
        for (step_index, guarded) in steps.iter().enumerate() {
            let Step::Index(index) = guarded.step else {
                continue;
            };
            if let Some(message) =
                find_index_error(context, index, guarded.guard, &steps[..step_index], bdd)
            {
                sink.report(Fault::BadIndex.at(guarded.span, message));
            }
            if let PlanOwner::Section(section) = owner {
                check_slots(context, section, index, guarded, sink);
            }
        }
    }
}

fn find_index_error(
    context: &CheckContext<'_>,
    index: &Index,
    guard: BddRef,
    earlier: &[GuardedStep<'_>],
    bdd: &mut Bdd,
) -> Option<String> {
    let spec = context.spec;
    if index.section.is_none() {
        let stream = build_stored_condition(earlier, index.stream, bdd);
        if bdd.and_not(guard, stream) != FALSE {
            return Some("the stream is not always stored before this index".to_owned());
        }
    }
    // Flags are read from the file, so a spec cannot exclude every combination that omits the key.
    // An index is therefore an error only if the key can be missing for every version and switch
    // setting under which the index is stored.
    let has_key =
        build_stored_condition(&context.plans[&PlanOwner::Form(index.form)], index.key, bdd);
    let may_lack_key = bdd.exists_fields_not(has_key);
    (guard != FALSE && bdd.and_not(guard, may_lack_key) == FALSE).then(|| {
        let key = &spec.index_key_field(index).name;
        format!(
            "not every `{}` stores the key `{key}` when this index is used",
            spec[index.form].name
        )
    })
}

/// Returns the condition under which one of `steps` stores `target` outside any block.
fn build_stored_condition(steps: &[GuardedStep<'_>], target: FieldId, bdd: &mut Bdd) -> BddRef {
    let stores_target = |guarded: &&GuardedStep<'_>| matches!(guarded.step, Step::Field { field, .. } if *field == target);
    let outside_blocks = steps.iter().filter(stores_target).filter(|guarded| guarded.block == 0);
    outside_blocks.fold(FALSE, |stored, guarded| bdd.or(stored, guarded.guard))
}

/// Checks each layout slot of `section`, which contains `index`. The layout must also have the
/// stream's section in the same section group. For an `index[span]`, the key table must have a span
/// for that group.
fn check_slots(
    context: &CheckContext<'_>,
    section: SectionId,
    index: &Index,
    guarded: &GuardedStep<'_>,
    sink: &mut DiagnosticSink,
) {
    let spec = context.spec;
    let Some(stream_section) = index.section else {
        return;
    };
    for (layout, spans) in spec.layouts.iter().zip(context.slot_spans) {
        let slots = layout.slots.iter().zip(spans);
        for (slot, &span) in slots.filter(|(slot, _)| slot.section == section) {
            let is_parallel = matches!(index.entries, IndexEntries::Parallel { .. });
            let message = if !layout.slots.contains(&Slot { section: stream_section, ..*slot }) {
                format!(
                    "the layout has no slot for `{}` in this group",
                    spec[stream_section].content.name
                )
            } else if is_parallel && !has_span(spec, index.table, slot.group) {
                format!("table `{}` has no span for the keys of this group", spec[index.table].name)
            } else {
                continue;
            };
            sink.report(
                Fault::BadLayout
                    .at(span, message)
                    .with_related(guarded.span, "required by this index"),
            );
        }
    }
}

fn has_span(spec: &Spec, table: TableId, group: u64) -> bool {
    let mut wires = spec.containers().flat_map(|container| container.table_wires(table));
    wires.any(|wire| match wire {
        Wire::Spans { spans, .. } => spans.iter().any(|span| span.keys_of == Some(group)),
        _ => false,
    })
}
