//! Finds the parts of a valid spec that are likely unintended: versions that no file can have,
//! unused records, conditions that are always false, and file kinds that readers cannot detect.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::bdd::{Bdd, BddRef, FALSE, TRUE};
use super::guarded::{GuardedStep, collect_guarded_steps};
use super::magics::find_ambiguous_file_kinds;
use crate::ast::{Declaration, Item};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::ir::{Container, FieldId, FormId, SectionId, Spec};
use crate::plan::{Condition, Step, Wire};
use crate::source::Span;
use crate::span_map::{PlanOwner, SpanMap};

/// For each plan, the versions and switches under which it runs.
type Reachability = BTreeMap<PlanOwner, BddRef>;

/// Returns the warnings for `spec`, which has passed every check.
pub(crate) fn collect_warnings(
    spec: &Spec,
    span_map: &SpanMap,
    declarations: &[Item<Declaration>],
) -> DiagnosticSink {
    let mut pass = WarningPass::new(spec, span_map);
    let mut warnings = pass.find_false_conditions();
    warnings.extend((0..spec.files.len()).filter_map(|file| pass.find_excluded_version(file)));
    if pass.bdd.is_exhausted() {
        warnings.clear();
    }
    // A spec without files is a library for other specs, which may use all of it.
    if !spec.files.is_empty() {
        warnings.extend(pass.find_unreachable_versions(declarations));
        warnings.extend(find_unused_records(spec, declarations));
        warnings.extend(find_ambiguous_file_kinds(spec, declarations));
    }
    let mut sink = DiagnosticSink::default();
    warnings.into_iter().for_each(|warning| sink.report(warning));
    sink
}

struct WarningPass<'a> {
    spec: &'a Spec,
    /// Separate from the BDD of the checks, so that exceeding the BDD's size limit here cannot
    /// reject a valid spec.
    bdd: Bdd,
    plans: BTreeMap<PlanOwner, Vec<GuardedStep<'a>>>,
    /// Each `if`, with the path conditions under which it is evaluated and under which it is true.
    branches: Vec<(PlanOwner, Span, [BddRef; 2])>,
}

impl<'a> WarningPass<'a> {
    fn new(spec: &'a Spec, span_map: &SpanMap) -> Self {
        let (mut bdd, mut plans, mut branches) = (Bdd::new(spec), BTreeMap::new(), Vec::new());
        for (&owner, spans) in &span_map.steps {
            let steps = collect_guarded_steps(spec, owner, spans, &mut bdd);
            let constraints = build_field_constraints(&steps, &mut bdd);
            for guarded in &steps {
                if let Step::If { condition, .. } = guarded.step {
                    let evaluated = bdd.and(guarded.guard, constraints);
                    let taken = bdd.and_condition(evaluated, condition);
                    branches.push((owner, guarded.span, [evaluated, taken]));
                }
            }
            plans.insert(owner, steps);
        }
        WarningPass { spec, bdd, plans, branches }
    }

    /// Propagates `entry_guard` from the plans of `roots` to the records that they contain.
    fn compute_reachability(&mut self, roots: Vec<PlanOwner>, entry_guard: BddRef) -> Reachability {
        let mut reachability: Reachability =
            roots.iter().map(|&root| (root, entry_guard)).collect();
        let mut pending = BTreeSet::from_iter(roots);
        while let Some(owner) = pending.pop_first().filter(|_| !self.bdd.is_exhausted()) {
            for guarded in &self.plans[&owner] {
                let Some(form) = guarded.wire().and_then(Wire::record_form) else {
                    continue;
                };
                let guard = self.bdd.and(reachability[&owner], guarded.guard);
                let guard = self.bdd.exists_fields(guard);
                let known = reachability.entry(PlanOwner::Form(form)).or_insert(FALSE);
                let merged = self.bdd.or(*known, guard);
                if std::mem::replace(known, merged) != merged {
                    pending.insert(PlanOwner::Form(form));
                }
            }
        }
        reachability
    }

    /// Returns a warning for each condition that is always false. A condition in a `group` is
    /// reported only if it is false in every expansion of the group.
    fn find_false_conditions(&mut self) -> Vec<Diagnostic> {
        let owners = self.plans.keys().copied();
        let containers = owners.filter(|owner| !matches!(owner, PlanOwner::Form(_))).collect();
        let reachability = self.compute_reachability(containers, TRUE);
        let mut can_be_true = BTreeMap::new();
        for &(owner, span, guards) in &self.branches {
            let entry_guard = reachability.get(&owner).copied().unwrap_or(TRUE);
            let [is_evaluated, is_taken] =
                guards.map(|guard| self.bdd.and(guard, entry_guard) != FALSE);
            if is_evaluated {
                *can_be_true.entry(span).or_insert(false) |= is_taken;
            }
        }
        let help = "compare it with the enclosing conditions, the range of each tested field, and \
                    the versions in which this statement is used";
        let spans = can_be_true.into_iter().filter(|&(_, can_be_true)| !can_be_true);
        spans
            .map(|(span, _)| {
                Fault::AlwaysFalse.at(span, "this condition is always false").with_help(help)
            })
            .collect()
    }

    fn find_unreachable_versions(&self, declarations: &[Item<Declaration>]) -> Vec<Diagnostic> {
        let versions = declarations.iter().flat_map(|item| match &item.kind {
            Declaration::Versions(versions) => &versions[..],
            _ => &[],
        });
        let statements: Vec<_> = (0..self.spec.files.len())
            .filter_map(|file| self.find_version_statement(file))
            .collect();
        let help = if statements.is_empty() {
            "if the format stores its version, describe it with `version INT`"
        } else {
            "extend the range of each file kind that has this version"
        };
        let numbers = versions.map(|version| version.kind.number);
        let warnings = numbers.filter(|number| !self.is_accepted(number.value)).map(|number| {
            let message = format!("no file can have version {number}");
            let warning = Fault::UnreachableVersion.at(number.span, message).with_help(help);
            let label = format!("this range excludes {number}");
            statements.iter().fold(warning, |warning, &span| warning.with_related(span, &label))
        });
        warnings.collect()
    }

    /// Returns a warning if the version range of `file` ends just before a version that would
    /// change the encoding of `file`. If that next version is older than the default version,
    /// `file` is assumed to be a legacy kind and is not reported.
    fn find_excluded_version(&mut self, file: usize) -> Option<Diagnostic> {
        let spec = self.spec;
        let accepted = spec.files[file].versions()?;
        let find_index = |number| spec.versions.iter().position(|version| version.number == number);
        let last = *accepted.last()?;
        let next_index = find_index(last)? + 1;
        let next = spec.versions.get(next_index)?.number;
        if next_index < find_index(spec.default_version)? || !self.is_accepted(next) {
            return None;
        }
        let name = &spec.files[file].name;
        let message = format!("file `{name}` excludes version {next}, which changes its encoding");
        let help = format!("if `{name}` has version {next}, use `in {}..{next}`", accepted[0]);
        let warning =
            Fault::ExcludedVersion.at(self.find_version_statement(file)?, message).with_help(help);

        let is_changed = |condition: &Condition| {
            matches!(condition, Condition::Version(versions)
                if versions.contains(&last) != versions.contains(&next))
        };
        let section_count = if spec.files[file].has_directory() { spec.sections.len() } else { 0 };
        let sections = (0..section_count).map(|section| PlanOwner::Section(SectionId(section)));
        let entry_guard = self.bdd.build_version_set(&[last]);
        let roots = sections.chain([PlanOwner::File(file)]).collect();
        for (owner, entry_guard) in self.compute_reachability(roots, entry_guard) {
            for guarded in &self.plans[&owner] {
                let mut tests = guarded.tests.iter();
                if tests.any(|&(test, guard)| {
                    is_changed(test) && self.bdd.and(guard, entry_guard) != FALSE
                }) {
                    let label = format!("this differs between versions {last} and {next}");
                    return Some(warning.with_related(guarded.span, label));
                }
            }
        }
        let mut sections = spec.sections[..section_count].iter();
        let section = sections.find(|section| section.allowed.as_ref().is_some_and(is_changed))?;
        let name = &section.content.name;
        Some(
            warning
                .with_label(format!("only one of versions {last} and {next} has section `{name}`")),
        )
    }

    fn is_accepted(&self, version: u64) -> bool {
        let mut ranges = self.spec.files.iter().filter_map(Container::versions);
        ranges.any(|accepted| accepted.contains(&version))
    }

    fn find_version_statement(&self, file: usize) -> Option<Span> {
        let mut steps = self.plans[&PlanOwner::File(file)].iter();
        Some(steps.find(|guarded| matches!(guarded.step, Step::Version { .. }))?.span)
    }
}

/// Returns two constraints on the tested fields that the BDD variables do not encode: a field's
/// value is within the range of one of its encodings, and `field == N` determines the result of
/// `field & MASK`.
fn build_field_constraints(steps: &[GuardedStep<'_>], bdd: &mut Bdd) -> BddRef {
    let mut ranges: HashMap<FieldId, Vec<_>> = HashMap::new();
    let mut masks: HashMap<FieldId, BTreeSet<u64>> = HashMap::new();
    let mut values = BTreeSet::new();
    for guarded in steps {
        if let Step::Field { field, wire: Wire::Int { int, range }, .. } = guarded.step {
            let (minimum, maximum) = range.unwrap_or((0, int.max_value()));
            ranges.entry(*field).or_default().push(minimum..=maximum);
        }
        for &(test, _) in &guarded.tests {
            match *test {
                Condition::Equals(field, value) => _ = values.insert((field, value)),
                Condition::HasBits(field, mask) => _ = masks.entry(field).or_default().insert(mask),
                _ => {}
            }
        }
    }
    let mut constraints = TRUE;
    for (field, value) in values {
        let equals = bdd.build_condition(&Condition::Equals(field, value));
        let is_in_range =
            ranges.get(&field).into_iter().flatten().any(|range| range.contains(&value));
        let mut implied = if is_in_range { TRUE } else { FALSE };
        for &mask in masks.get(&field).into_iter().flatten() {
            let has_bits = bdd.build_condition(&Condition::HasBits(field, mask));
            implied = if value & mask == 0 {
                bdd.and_not(implied, has_bits)
            } else {
                bdd.and(implied, has_bits)
            };
        }
        let contradiction = bdd.and_not(equals, implied);
        constraints = bdd.and_not(constraints, contradiction);
    }
    constraints
}

/// Returns a warning for each unused record. Record `A` is used if a file or section contains
/// either `A` or a `record B as A`.
fn find_unused_records(spec: &Spec, declarations: &[Item<Declaration>]) -> Vec<Diagnostic> {
    let mut used_forms = BTreeSet::<FormId>::new();
    let mut pending: Vec<_> = spec.containers().map(|container| &container.plan).collect();
    while let Some(plan) = pending.pop() {
        let forms = Step::stored_fields(plan).filter_map(|(_, wire)| wire.record_form());
        pending.extend(forms.filter(|&form| used_forms.insert(form)).map(|form| &spec[form].plan));
    }
    let used_names: BTreeSet<_> =
        used_forms.iter().flat_map(|&form| [&spec[form].name, &spec[spec[form].of].name]).collect();
    let warnings =
        declarations.iter().filter_map(|item| match &item.kind {
            Declaration::Record { name, .. } if !used_names.contains(&name.value) => {
                let warning =
                    Fault::UnusedRecord.at(name.span, format!("record `{name}` is never used"));
                Some(warning.with_help(
                    "no file or section contains it, so removing it changes no encoding",
                ))
            }
            _ => None,
        });
    warnings.collect()
}
