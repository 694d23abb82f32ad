//! Flattens a plan into a list of steps with path conditions, so that the passes need not walk
//! trees or evaluate conditions. See the [terminology](crate#terminology) for plan and window.

use std::collections::BTreeMap;
use std::slice;

use super::bdd::{Bdd, BddRef, FALSE, TRUE};
use crate::ir::{Container, Spec, SwitchId, SwitchSource};
use crate::plan::{Condition, Step, Wire};
use crate::source::Span;
use crate::span_map::PlanOwner;

/// A step with its source span, path condition and enclosing window.
pub(super) struct GuardedStep<'a> {
    pub step: &'a Step,
    pub span: Span,
    /// The path condition: true if the step runs.
    pub guard: BddRef,
    /// The id of the enclosing window; 0 is the window in which the plan starts.
    pub window: usize,
    /// The window id of the innermost enclosing block, or 0.
    pub block: usize,
    /// For an `if`: each atomic test, with the path condition under which it is evaluated.
    pub tests: Vec<(&'a Condition, BddRef)>,
}

impl<'a> GuardedStep<'a> {
    pub fn wire(&self) -> Option<&'a Wire> {
        match self.step {
            Step::Field { wire, .. } => Some(wire),
            _ => None,
        }
    }
}

/// Returns the steps of `owner`'s plan in preorder, which is also the order of `spans`.
pub(super) fn collect_guarded_steps<'a>(
    spec: &'a Spec,
    owner: PlanOwner,
    spans: &[Span],
    bdd: &mut Bdd,
) -> Vec<GuardedStep<'a>> {
    bdd.start_plan();
    let guard = build_entry_guard(spec, owner, bdd);
    let mut collector =
        StepCollector { bdd, spans: spans.iter(), steps: Vec::new(), window_count: 0 };
    collector.visit_steps(owner.plan(spec), guard, 0, 0);
    collector.steps
}

/// Returns the condition under which the plan of `owner` can run.
pub(super) fn build_entry_guard(spec: &Spec, owner: PlanOwner, bdd: &mut Bdd) -> BddRef {
    match owner {
        PlanOwner::Form(_) => TRUE,
        PlanOwner::File(file) => build_file_guard(spec, &spec.files[file], bdd),
        PlanOwner::Section(section) => {
            let file = spec.files.iter().find(|file| file.has_directory());
            let guard = file.map_or(TRUE, |file| build_file_guard(spec, file, bdd));
            spec[section]
                .allowed
                .as_ref()
                .map_or(guard, |allowed| bdd.and_condition(guard, allowed))
        }
    }
}

/// Restricts the version to those that `file` accepts, and forces off each switch that `file`
/// cannot turn on. Returns the resulting condition.
fn build_file_guard(spec: &Spec, file: &Container, bdd: &mut Bdd) -> BddRef {
    let mut guard = file.versions().map_or(TRUE, |accepted| bdd.build_version_set(accepted));
    for (id, switch) in spec.switches.iter().enumerate().rev() {
        let can_be_on = match switch.source {
            SwitchSource::Caller => true,
            SwitchSource::ByteOrder => file.magics().len() > 1,
            SwitchSource::Flag { .. } => file.has_directory(),
        };
        if !can_be_on {
            let is_on = bdd.build_condition(&Condition::Switch(SwitchId(id)));
            guard = bdd.and_not(guard, is_on);
        }
    }
    guard
}

struct StepCollector<'a, 'w> {
    bdd: &'w mut Bdd,
    spans: slice::Iter<'w, Span>,
    steps: Vec<GuardedStep<'a>>,
    window_count: usize,
}

impl<'a> StepCollector<'a, '_> {
    fn visit_steps(&mut self, steps: &'a [Step], guard: BddRef, window: usize, block: usize) {
        for step in steps {
            let span = *self.spans.next().expect("lowering records a span for every step");
            let mut guarded = GuardedStep { step, span, guard, window, block, tests: Vec::new() };
            if let Step::If { condition, then, otherwise } = step {
                let if_true = self.visit_condition(condition, guard, &mut guarded.tests);
                self.steps.push(guarded);
                self.visit_steps(then, if_true, window, block);
                let if_false = self.bdd.and_not(guard, if_true);
                self.visit_steps(otherwise, if_false, window, block);
                continue;
            }
            self.steps.push(guarded);
            for inner in step.branches() {
                self.window_count += 1;
                let block =
                    if matches!(step, Step::Blocks { .. }) { self.window_count } else { block };
                self.visit_steps(inner, guard, self.window_count, block);
            }
        }
    }

    /// Appends the atomic tests of `condition` to `tests`, with short-circuit path conditions.
    /// Returns the conjunction of `guard` and `condition`.
    fn visit_condition(
        &mut self,
        condition: &'a Condition,
        guard: BddRef,
        tests: &mut Vec<(&'a Condition, BddRef)>,
    ) -> BddRef {
        let if_false = match condition {
            Condition::All(all) => {
                return all
                    .iter()
                    .fold(guard, |undecided, test| self.visit_condition(test, undecided, tests));
            }
            Condition::Any(any) => any.iter().fold(guard, |undecided, test| {
                let if_true = self.visit_condition(test, undecided, tests);
                self.bdd.and_not(undecided, if_true)
            }),
            Condition::Not(test) => self.visit_condition(test, guard, tests),
            atom => {
                tests.push((atom, guard));
                return self.bdd.and_condition(guard, atom);
            }
        };
        self.bdd.and_not(guard, if_false)
    }
}

/// For each key, finds the first two steps that have that key and can run on the same path. Returns
/// the key and the spans of both steps.
pub(super) fn find_duplicates<'a, K: Copy + Ord>(
    steps: &[GuardedStep<'a>],
    get_key: impl Fn(&GuardedStep<'a>) -> Option<K>,
    bdd: &mut Bdd,
) -> Vec<(K, Span, Span)> {
    let mut groups: BTreeMap<K, Vec<&GuardedStep<'_>>> = BTreeMap::new();
    for guarded in steps {
        if let Some(key) = get_key(guarded) {
            groups.entry(key).or_default().push(guarded);
        }
    }
    let pairs = groups.into_iter().filter_map(|(key, group)| {
        let mut covered = FALSE;
        let second = group.iter().find(|guarded| bdd.or_assign(&mut covered, guarded.guard))?;
        let first = group.iter().find(|guarded| bdd.and(guarded.guard, second.guard) != FALSE)?;
        Some((key, first.span, second.span))
    });
    pairs.collect()
}
