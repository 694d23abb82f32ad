//! Decides which names of an old plan and a new plan denote the same value.
//!
//! Names are not encoded, so a value may be renamed or change its enclosing record. But if a name
//! of the old plan appears at another position of the new plan, the value has moved.

use std::collections::{HashMap, HashSet};

use super::flatten::{FlatPlan, Node, Scope};
use crate::ir::{Spec, SwitchId, SwitchSource};
use crate::notation::IrPrinter;
use crate::plan::Condition;

/// One of the two sides. As a `usize`, it indexes the `[old, new]` arrays of this module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Revision {
    Old,
    New,
}

/// A condition without `and`, `or` or `not`, with canonical names. An old and a new `Test` are
/// equal if they apply the same test to the same stored value.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Test {
    Switch(String),
    Equals(Variable, u64),
    HasBits(Variable, u64),
}

/// The canonical name of a field or measure: a path, and the side that it belongs to.
pub(super) type Variable = (Revision, String);

/// The correspondence between the paths of two plans.
pub(super) struct NameMatcher<'a> {
    old_spec: &'a Spec,
    plans: [&'a FlatPlan<'a>; 2],
    /// For each side, the components of the paths that the other side lacks.
    changed_components: [HashSet<&'a str>; 2],
    /// For each side, the paths with which each path has been paired so far.
    counterparts: [HashMap<&'a str, HashSet<&'a str>>; 2],
}

impl<'a> NameMatcher<'a> {
    pub fn new(old_spec: &'a Spec, old: &'a FlatPlan<'a>, new: &'a FlatPlan<'a>) -> Self {
        let changed_components = [(old, new), (new, old)].map(|(plan, other)| {
            plan.paths.difference(&other.paths).flat_map(|path| path.split('.')).collect()
        });
        let counterparts = Default::default();
        NameMatcher { old_spec, plans: [old, new], changed_components, counterparts }
    }

    /// Returns whether the paths `old` and `new` can denote the same value.
    pub fn can_pair(&self, old: &str, new: &str) -> bool {
        let is_old_unique = !self.plans[1].paths.contains(old);
        let is_new_unique = !self.plans[0].paths.contains(new);
        if differs_only_in_nesting(old, new) {
            return old == new || is_old_unique || is_new_unique;
        }
        let has_moved = |path: &str, counterpart: &str, revision: Revision| {
            path.split('.').any(|name| {
                !counterpart.split('.').any(|other| other == name)
                    && self.changed_components[revision as usize].contains(name)
            })
        };
        is_old_unique
            && is_new_unique
            && !has_moved(old, new, Revision::New)
            && !has_moved(new, old, Revision::Old)
    }

    /// Returns whether `old` and `new` are the same path, or become the same path by extracting or
    /// inlining a record.
    pub fn is_same_name(&self, old: &str, new: &str) -> bool {
        old == new
            || differs_only_in_nesting(old, new)
                && !self.plans[1].paths.contains(old)
                && !self.plans[0].paths.contains(new)
    }

    /// Records that the paths `old` and `new` are stored at the same position.
    pub fn insert_pair(&mut self, old: &'a str, new: &'a str) {
        self.counterparts[0].entry(old).or_default().insert(new);
        self.counterparts[1].entry(new).or_default().insert(old);
    }

    /// Returns the renames that pairing `old` with `new` implies, each as
    /// `(new_scope, old_name, new_name)`. Renames of the enclosing record fields are included.
    pub fn find_renames(
        &self,
        old: &'a Node<'a>,
        new: &'a Node<'a>,
    ) -> Vec<(&'a Scope<'a>, &'a str, &'a str)> {
        let Some((old_path, new_path)) = old.path.as_deref().zip(new.path.as_deref()) else {
            return Vec::new();
        };
        if differs_only_in_nesting(old_path, new_path) {
            return Vec::new();
        }
        let mut paths = vec![(&*new.scope, old_path, new_path)];
        if old.scope.iter_ancestors().count() == new.scope.iter_ancestors().count() {
            for (old, new) in old.scope.iter_ancestors().zip(new.scope.iter_ancestors()) {
                if let Some((parent, _)) = &new.parent
                    && !self.plans[1].record_paths.contains(&old.path)
                    && !self.plans[0].record_paths.contains(&new.path)
                {
                    paths.push((parent, &old.path, &new.path));
                }
            }
        }
        let get_name = |path: &'a str| path.rsplit_once('.').map_or(path, |(_, name)| name);
        let names =
            paths.into_iter().map(|(scope, old, new)| (scope, get_name(old), get_name(new)));
        names.filter(|(_, old, new)| old != new).collect()
    }

    /// Returns the canonical name of the field or measure `name` of `scope`.
    ///
    /// A value is stored at most once, and before it is used. So if all statements that store one
    /// variable are paired with the same other variable, the two are equal wherever both are used.
    pub fn resolve_variable(&self, revision: Revision, scope: &Scope<'_>, name: &str) -> Variable {
        let path = scope.qualify_name(name);
        let resolve_new = |path: &str| match self.counterparts[1].get(path) {
            Some(counterparts) if counterparts.len() > 1 => (Revision::New, path.to_owned()),
            counterparts => {
                let counterpart = counterparts.and_then(|paths| paths.iter().next());
                (Revision::Old, counterpart.map_or(path, |old| old).to_owned())
            }
        };
        match (revision, self.counterparts[0].get(&*path)) {
            (Revision::New, _) => resolve_new(&path),
            (Revision::Old, Some(counterparts))
                if counterparts.len() == 1
                    && let Some(new) = counterparts.iter().next() =>
            {
                resolve_new(new)
            }
            (Revision::Old, _) => (Revision::Old, path),
        }
    }

    /// Returns the canonical form of the atomic test `atom` of `scope`.
    pub fn resolve_test(
        &self,
        revision: Revision,
        scope: &Scope<'_>,
        atom: &Condition,
    ) -> Option<Test> {
        let resolve_field = |index: usize| {
            self.resolve_variable(revision, scope, &scope.printer.fields[index].name)
        };
        Some(match *atom {
            Condition::Switch(switch) => Test::Switch(self.resolve_switch(scope.printer, switch)),
            Condition::Equals(field, value) => Test::Equals(resolve_field(field.0), value),
            Condition::HasBits(field, mask) => Test::HasBits(resolve_field(field.0), mask),
            _ => return None,
        })
    }

    /// Returns the name that `switch` has in the old spec. A flag is looked up in the old section
    /// of the same kind: by name first, and by bit index if no name matches.
    fn resolve_switch(&self, printer: IrPrinter<'_>, switch: SwitchId) -> String {
        if let SwitchSource::Flag { section, name, bit } = &printer.spec[switch].source
            && let kind = printer.spec[*section].kind
            && let Some(section) = self.old_spec.sections.iter().find(|old| old.kind == kind)
            && let flags = self.old_spec.section_flags(section).collect::<Vec<_>>()
            && let same_name = flags.iter().find(|flag| flag.1 == name)
            && let Some(&(old_switch, ..)) = same_name.or(flags.iter().find(|flag| flag.2 == *bit))
        {
            return IrPrinter::new(self.old_spec).format_switch(old_switch);
        }
        printer.format_switch(switch)
    }

    /// Returns whether two conditions apply the same operators to the same tests.
    pub fn is_same_condition(
        &self,
        scopes: [&Scope<'_>; 2],
        old: &Condition,
        new: &Condition,
    ) -> bool {
        match (old, new) {
            (Condition::Not(old), Condition::Not(new)) => self.is_same_condition(scopes, old, new),
            (Condition::All(old), Condition::All(new))
            | (Condition::Any(old), Condition::Any(new)) => {
                old.len() == new.len()
                    && old
                        .iter()
                        .zip(new)
                        .all(|(old, new)| self.is_same_condition(scopes, old, new))
            }
            _ => self
                .resolve_test(Revision::Old, scopes[0], old)
                .is_some_and(|old| Some(old) == self.resolve_test(Revision::New, scopes[1], new)),
        }
    }
}

/// Returns whether one path results from the other by inserting components, as extracting a record
/// does.
fn differs_only_in_nesting(a: &str, b: &str) -> bool {
    let is_subsequence = |short: &str, long: &str| {
        let mut components = long.split('.');
        short.split('.').all(|name| components.any(|other| other == name))
    };
    a == b || is_subsequence(a, b) || is_subsequence(b, a)
}
