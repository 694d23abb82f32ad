//! Checks that each table is read before any reference to the table, and that the version is read
//! before any condition tests the version. Sections are read in the directory order of each layout.
//!
//! A layout may omit the section that stores a table, if the table is needed only under some
//! condition. That layout then supports only the files that do not need the table.

use std::collections::{BTreeMap, BTreeSet};

use super::bdd::{Bdd, BddRef, FALSE};
use super::context::CheckContext;
use super::guarded::{GuardedStep, build_entry_guard};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::ir::{SectionId, Shape, Spec, TableId};
use crate::plan::{Condition, Step, Wire};
use crate::source::Span;
use crate::span_map::PlanOwner;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependency {
    Table(TableId),
    Version,
}

/// The condition under which a dependency is needed, and the first statement that needs it.
#[derive(Clone, Copy)]
struct Use {
    guard: BddRef,
    use_span: Span,
}

type DependencyUses = BTreeMap<Dependency, Use>;
type ProvidedDependencies = BTreeMap<Dependency, BddRef>;

/// The dependencies that a file or section provides by storing them, and the *unmet* dependencies,
/// which it can use without having stored them. Each unmet dependency has the span of the
/// container's statement that leads to it.
#[derive(Default)]
struct DependencySummary {
    provided: ProvidedDependencies,
    unmet: Vec<(Dependency, Use, Span)>,
}

pub(super) fn check_dependencies(
    context: &CheckContext<'_>,
    bdd: &mut Bdd,
    sink: &mut DiagnosticSink,
) {
    let spec = context.spec;
    let forms = compute_form_dependencies(context, bdd);
    let sections: Vec<_> = (0..spec.sections.len())
        .map(|section| {
            summarize_container(context, PlanOwner::Section(SectionId(section)), &forms, bdd)
        })
        .collect();
    for (id, file) in spec.files.iter().enumerate() {
        let DependencySummary { provided, unmet } =
            summarize_container(context, PlanOwner::File(id), &forms, bdd);
        for (dependency, usage, span) in unmet {
            sink.report(unmet_error(spec, dependency, span, usage.use_span));
        }
        if file.has_directory() {
            check_layouts(context, &provided, &sections, bdd, sink);
        }
    }
}

fn check_layouts(
    context: &CheckContext<'_>,
    header: &ProvidedDependencies,
    sections: &[DependencySummary],
    bdd: &mut Bdd,
    sink: &mut DiagnosticSink,
) {
    let spec = context.spec;
    for (layout, spans) in spec.layouts.iter().zip(context.slot_spans) {
        let mut provided = header.clone();
        for (slot, &slot_span) in layout.slots.iter().zip(spans) {
            let section_guard = build_entry_guard(spec, PlanOwner::Section(slot.section), bdd);
            let section = &sections[slot.section.0];
            if spec[slot.section].allowed.is_some() && !header.contains_key(&Dependency::Version) {
                sink.report(unmet_error(spec, Dependency::Version, slot_span, slot_span));
            }
            for &(dependency, Use { guard, use_span }, span) in &section.unmet {
                let provides =
                    |section: &DependencySummary| section.provided.contains_key(&dependency);
                let has_slot = layout.slots.iter().any(|slot| provides(&sections[slot.section.0]));
                let is_optional =
                    !has_slot && guard != section_guard && sections.iter().any(provides);
                let unmet = bdd.and_not(guard, provided.get(&dependency).copied().unwrap_or(FALSE));
                if unmet != FALSE && !is_optional {
                    let is_misordered = sections.iter().any(provides) && !provides(section);
                    let span = if is_misordered { slot_span } else { span };
                    sink.report(unmet_error(spec, dependency, span, use_span));
                }
            }
            for (&dependency, &guard) in &section.provided {
                bdd.or_assign(provided.entry(dependency).or_default(), guard);
            }
        }
    }
}

fn unmet_error(spec: &Spec, dependency: Dependency, span: Span, use_span: Span) -> Diagnostic {
    let (diagnostic, label) = match dependency {
        Dependency::Table(table) => {
            let name = &spec[table].name;
            let message = format!("table `{name}` is not always stored before this");
            let help = format!(
                "if the format stores it earlier, name that field `{name}`; the language cannot \
                 express a reference that precedes its table yet"
            );
            (Fault::TableNotStored.at(span, message).with_help(help), "referenced here")
        }
        Dependency::Version => {
            let error =
                Fault::TestedTooEarly.at(span, "the file's version is not stored before this");
            (
                error.with_help(
                    "if the format stores it earlier, describe it there with `version INT`",
                ),
                "tested here",
            )
        }
    };
    if span == use_span { diagnostic } else { diagnostic.with_related(use_span, label) }
}

fn summarize_container(
    context: &CheckContext<'_>,
    owner: PlanOwner,
    forms: &[DependencyUses],
    bdd: &mut Bdd,
) -> DependencySummary {
    let mut summary = DependencySummary::default();
    for guarded in &context.plans[&owner] {
        for (dependency, Use { guard, use_span }) in step_dependencies(guarded, forms, bdd) {
            let guard =
                bdd.and_not(guard, summary.provided.get(&dependency).copied().unwrap_or(FALSE));
            if guard != FALSE {
                let guard = bdd.exists_fields(guard);
                summary.unmet.push((dependency, Use { guard, use_span }, guarded.span));
            }
        }
        let dependency = match guarded.step {
            Step::Version { .. } => Dependency::Version,
            Step::Field { field, .. } => match owner.fields(context.spec)[field.0].shape {
                Shape::Table(table) => Dependency::Table(table),
                _ => continue,
            },
            _ => continue,
        };
        bdd.or_assign(summary.provided.entry(dependency).or_default(), guarded.guard);
    }
    // A test of this container's fields is meaningless in another container, so keep only the
    // versions and switches under which the dependency is provided for all field values.
    for guard in summary.provided.values_mut() {
        let not_provided = bdd.exists_fields_not(*guard);
        *guard = bdd.and_not(*guard, not_provided);
    }
    summary
}

/// Computes the transitive dependencies of each form (record encoding). Forms can be mutually
/// recursive, so this iterates to a fixed point: a form is revisited when the dependencies of a
/// nested form grow.
fn compute_form_dependencies(context: &CheckContext<'_>, bdd: &mut Bdd) -> Vec<DependencyUses> {
    let mut forms = vec![DependencyUses::new(); context.spec.forms.len()];
    let mut parents = vec![BTreeSet::new(); forms.len()];
    let mut pending = BTreeSet::new();
    for (owner, steps) in &context.plans {
        let PlanOwner::Form(form) = *owner else {
            continue;
        };
        pending.insert(form);
        for nested in steps.iter().filter_map(|guarded| guarded.wire()?.record_form()) {
            parents[nested.0].insert(form);
        }
    }
    while let Some(form) = pending.pop_last().filter(|_| !bdd.is_exhausted()) {
        for guarded in &context.plans[&PlanOwner::Form(form)] {
            for (dependency, Use { guard, use_span }) in step_dependencies(guarded, &forms, bdd) {
                let usage =
                    forms[form.0].entry(dependency).or_insert(Use { guard: FALSE, use_span });
                let (before, guard) = (usage.guard, bdd.exists_fields(guard));
                bdd.or_assign(&mut usage.guard, guard);
                if usage.guard != before {
                    pending.extend(&parents[form.0]);
                }
            }
        }
    }
    forms
}

fn step_dependencies(
    guarded: &GuardedStep<'_>,
    forms: &[DependencyUses],
    bdd: &mut Bdd,
) -> Vec<(Dependency, Use)> {
    let (mut dependencies, use_span) = (Vec::new(), guarded.span);
    if let Some(table) = guarded.step.referenced_table() {
        let guard = guarded.guard;
        dependencies.push((Dependency::Table(table), Use { guard, use_span }));
    }
    for &(test, guard) in &guarded.tests {
        if let Condition::Version(_) = test {
            dependencies.push((Dependency::Version, Use { guard, use_span }));
        }
    }
    if let Some(nested) = guarded.wire().and_then(Wire::record_form) {
        for (&dependency, &Use { guard, use_span }) in &forms[nested.0] {
            let guard = bdd.and(guard, guarded.guard);
            dependencies.push((dependency, Use { guard, use_span }));
        }
    }
    dependencies
}
