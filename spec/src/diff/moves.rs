//! Detects moved steps. Alignment preserves order, so it finds a moved step twice: as removed from
//! the old plan, and as added to the new plan.

use std::collections::HashMap;

use super::changes::Effects;
use super::names::{NameMatcher, Revision};
use super::report::Difference;

/// A change of one plan, before moves are detected.
pub(super) struct PlanChange {
    pub difference: Difference,
    pub effects: Effects,
    /// The step, if the change adds or removes one.
    pub unpaired: Option<UnpairedStep>,
}

/// A step that was not aligned with a step of the other plan.
pub(super) struct UnpairedStep {
    pub revision: Revision,
    /// The step in spec notation.
    pub text: String,
    /// The dotted path of the step, if it has a name.
    pub path: Option<String>,
    /// The paths of the nested steps. They identify a step that has no name, such as `sized`.
    pub nested_paths: Vec<String>,
    /// The conditions under which the step is unpaired.
    pub conditions: Vec<String>,
}

impl UnpairedStep {
    /// Returns a key that is equal for both occurrences of a moved step.
    fn get_lookup_key(&self) -> (&str, &[String]) {
        let name = self.path.as_deref().and_then(|path| path.rsplit('.').next());
        (name.unwrap_or(&self.text), &self.conditions)
    }
}

/// Replaces the removal and the addition of the same step, under the same conditions, with one
/// change that describes the move.
pub(super) fn merge_moves(
    changes: &[PlanChange],
    names: &NameMatcher<'_>,
) -> Vec<(Difference, Effects)> {
    let mut candidates: HashMap<_, Vec<_>> = HashMap::new();
    for step in changes.iter().filter_map(|change| change.unpaired.as_ref()) {
        candidates.entry(step.get_lookup_key()).or_default().push(step);
    }
    let is_move = |old: &UnpairedStep, new: &UnpairedStep| match (&old.path, &new.path) {
        _ if (old.revision, new.revision) != (Revision::Old, Revision::New) => false,
        (Some(old), Some(new)) => names.is_same_name(old, new),
        _ => old.path == new.path && old.nested_paths == new.nested_paths,
    };
    let mut merged = Vec::new();
    for PlanChange { difference, effects, unpaired } in changes {
        let mut difference = difference.clone();
        if let Some(step) = unpaired {
            let candidates = &candidates[&step.get_lookup_key()];
            if candidates.iter().any(|new| is_move(step, new)) {
                continue;
            }
            if let Some(old) = candidates.iter().find(|old| is_move(old, step)) {
                difference.description = describe_move(&old.text, &step.text);
            }
        }
        merged.push((difference, *effects));
    }
    merged
}

fn describe_move(before: &str, after: &str) -> String {
    if before == after {
        format!("`{before}` is moved")
    } else {
        format!("`{before}` is moved and becomes `{after}`")
    }
}
