//! Aligns the nodes of two flat plans, and reports the differences.
//!
//! Nodes are aligned by their dotted field path, and the remaining nodes by position. Where `if`
//! nodes do not align, the comparison performs a *case split*: it assumes that one atomic test is
//! true, then that it is false, and aligns the nodes in each case, so equivalent conditions are not
//! reported as a change.

use std::iter;
use std::mem::discriminant;

use similar::{Algorithm, capture_diff_slices};

use super::changes::{BREAKING, COMPATIBLE, ChangeSet, Effects, SKIPPED_BY_NEW, SKIPPED_BY_OLD};
use super::encodings::{Correspondence, EncodingComparison};
use super::flatten::{FlatPlan, Node, Scope};
use super::moves::{PlanChange, UnpairedStep, merge_moves};
use super::names::{NameMatcher, Revision, Test};
use super::pairing::{Pairing, pair_items};
use super::report::Difference;
use super::specialize::{evaluate_condition, find_first_atom};
use crate::ir::Shape;
use crate::plan::{Block, Condition, Step};

/// Maximum number of case splits per plan, and their maximum nesting depth. Beyond either limit, an
/// `if` that does not align is reported as a break.
const MAX_CASE_SPLITS: usize = 2048;
const MAX_ASSUMPTIONS: usize = 128;

pub(super) fn compare_plans<'a>(
    old: &'a FlatPlan<'a>,
    new: &'a FlatPlan<'a>,
    correspondence: &mut Correspondence<'_>,
    changes: &mut ChangeSet,
) {
    let names = NameMatcher::new(correspondence.old.spec, old, new);
    let (assumptions, when) = (Vec::new(), Vec::new());
    let mut comparison = PlanComparison {
        names,
        correspondence,
        changes: Vec::new(),
        assumptions,
        when,
        split_count: 0,
    };
    comparison.compare_nodes(&old.nodes, &new.nodes);
    for (difference, effects) in merge_moves(&comparison.changes, &comparison.names) {
        changes.record_difference(difference, effects);
    }
}

/// A node and, for an `if`, the part of its condition that the assumptions leave undecided.
struct ResidualNode<'a> {
    node: &'a Node<'a>,
    condition: Option<Condition>,
}

/// A condition that encloses the current nodes, for the report.
struct EnclosingCondition<'a> {
    text: String,
    /// The declaration that contains the `if`, when both sides have that `if`. The condition is
    /// then reported only with changes in this declaration, and not with changes inside a nested
    /// record.
    declaration: Option<&'a str>,
}

struct PlanComparison<'a, 'c, 's> {
    names: NameMatcher<'a>,
    correspondence: &'c mut Correspondence<'s>,
    changes: Vec<PlanChange>,
    /// The tests that the enclosing case splits assume, each with its assumed value.
    assumptions: Vec<(Test, bool)>,
    when: Vec<EnclosingCondition<'a>>,
    split_count: usize,
}

impl<'a> PlanComparison<'a, '_, '_> {
    fn record_change(&mut self, scope: &Scope<'_>, description: String, effects: Effects) {
        let difference = self.build_difference(scope, description);
        self.changes.push(PlanChange { difference, effects, unpaired: None });
    }

    fn build_difference(&self, scope: &Scope<'_>, description: String) -> Difference {
        let relevant = self.when.iter().filter(|condition| {
            condition.declaration.is_none_or(|declaration| declaration == scope.declaration)
        });
        let when = relevant.map(|condition| condition.text.clone()).collect();
        Difference { declaration: scope.declaration.clone(), description, when }
    }

    /// Returns `nodes` with each `if` that the assumptions decide replaced by its branch.
    fn apply_assumptions(
        &self,
        revision: Revision,
        nodes: impl IntoIterator<Item = &'a Node<'a>>,
    ) -> Vec<ResidualNode<'a>> {
        let mut residual = Vec::new();
        for node in nodes {
            let evaluate_atom = |atom: &Condition| {
                self.find_assumed_value(&self.names.resolve_test(revision, &node.scope, atom)?)
            };
            match node.condition.as_ref().map(|test| evaluate_condition(test, &evaluate_atom)) {
                Some(Ok(is_true)) => residual.extend(
                    self.apply_assumptions(revision, &node.branches[usize::from(!is_true)]),
                ),
                undecided => {
                    residual
                        .push(ResidualNode { node, condition: undecided.and_then(Result::err) });
                }
            }
        }
        residual
    }

    fn find_assumed_value(&self, test: &Test) -> Option<bool> {
        self.assumptions.iter().find_map(|(assumed, is_true)| match (assumed, test) {
            _ if assumed == test => Some(*is_true),
            (Test::Equals(a, _), Test::Equals(b, _)) if *is_true && a == b => Some(false),
            (Test::Equals(a, value), Test::HasBits(b, mask)) if *is_true && a == b => {
                Some(value & mask != 0)
            }
            _ => None,
        })
    }

    fn compare_nodes(
        &mut self,
        old: impl IntoIterator<Item = &'a Node<'a>>,
        new: impl IntoIterator<Item = &'a Node<'a>>,
    ) {
        let old = self.apply_assumptions(Revision::Old, old);
        let new = self.apply_assumptions(Revision::New, new);
        let [old_keys, new_keys] =
            [&old, &new].map(|nodes| nodes.iter().map(build_alignment_key).collect::<Vec<_>>());
        for hunk in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            self.compare_hunk(&old[hunk.old_range()], &new[hunk.new_range()]);
        }
    }

    /// Compares as many leading nodes as possible without a case split. Then splits cases on the
    /// remaining nodes or, if that is impossible, reports them as removed and added.
    fn compare_hunk(&mut self, mut old: &[ResidualNode<'a>], mut new: &[ResidualNode<'a>]) {
        while let ([old_first, old_rest @ ..], [new_first, new_rest @ ..]) = (old, new) {
            if self.can_pair(old_first, new_first) && self.can_compare_separately(old, new) {
                self.compare_pair(old_first, new_first);
                (old, new) = (old_rest, new_rest);
                continue;
            }
            let removed = old.chunks(1).take_while(|node| !self.can_pair_any(node, new)).count();
            let added = new.chunks(1).take_while(|node| !self.can_pair_any(old, node)).count();
            if removed + added == 0 {
                break;
            }
            self.report_unpaired(Revision::Old, &old[..removed]);
            self.report_unpaired(Revision::New, &new[..added]);
            (old, new) = (&old[removed..], &new[added..]);
        }
        if old.is_empty() || new.is_empty() || !self.split_cases(old, new) {
            self.report_unpaired(Revision::Old, old);
            self.report_unpaired(Revision::New, new);
        }
    }

    fn can_pair(&self, old: &ResidualNode<'a>, new: &ResidualNode<'a>) -> bool {
        let scopes = [&*old.node.scope, &*new.node.scope];
        match (&old.condition, &new.condition) {
            (Some(old), Some(new)) => self.names.is_same_condition(scopes, old, new),
            _ => self.is_same_kind_and_name(old.node, new.node),
        }
    }

    fn is_same_kind_and_name(&self, old: &Node<'_>, new: &Node<'_>) -> bool {
        let has_same_kind = discriminant(old.step) == discriminant(new.step);
        match (&old.path, &new.path) {
            (Some(old), Some(new)) => old == new || has_same_kind && self.names.can_pair(old, new),
            _ => has_same_kind,
        }
    }

    /// Returns whether `old[0]` and `new[0]` can be compared independently of the following nodes.
    /// This is false for an `if` when steps may have moved between its branches and the following
    /// nodes.
    fn can_compare_separately(&self, old: &[ResidualNode<'a>], new: &[ResidualNode<'a>]) -> bool {
        let has_same_structure = || {
            let mut pairs = iter::zip(old[0].node.walk_preorder(), new[0].node.walk_preorder());
            pairs.all(|(old, new)| {
                self.is_same_kind_and_name(old, new)
                    && old.branches.iter().map(Vec::len).eq(new.branches.iter().map(Vec::len))
            })
        };
        old[0].condition.is_none()
            || has_same_structure()
            || !self.can_pair_any(&old[..1], &new[1..]) && !self.can_pair_any(&old[1..], &new[..1])
    }

    /// Returns whether some step of `old`, at any depth, can correspond to some step of `new`.
    fn can_pair_any(&self, old: &[ResidualNode<'a>], new: &[ResidualNode<'a>]) -> bool {
        iter_stored_nodes(old)
            .any(|old| iter_stored_nodes(new).any(|new| self.is_same_kind_and_name(old, new)))
    }

    /// Compares the nodes once for each value of their first undecided test. Returns `false` if
    /// there is no such test, or if the limits are reached.
    fn split_cases(&mut self, old: &[ResidualNode<'a>], new: &[ResidualNode<'a>]) -> bool {
        let first_test = [(Revision::Old, old), (Revision::New, new)].into_iter().find_map(
            |(revision, nodes)| {
                nodes.iter().find_map(|ResidualNode { node, condition }| {
                    let atom = find_first_atom(condition.as_ref()?);
                    let test = self.names.resolve_test(revision, &node.scope, atom)?;
                    Some((test, node.scope.printer.format_condition(atom)))
                })
            },
        );
        let Some((test, text)) = first_test.filter(|_| {
            self.split_count < MAX_CASE_SPLITS && self.assumptions.len() < MAX_ASSUMPTIONS
        }) else {
            return false;
        };
        self.split_count += 1;
        for (is_true, text) in [(true, text.clone()), (false, format!("not {text}"))] {
            self.when.push(EnclosingCondition { text, declaration: None });
            self.assumptions.push((test.clone(), is_true));
            self.compare_nodes(
                old.iter().map(|residual| residual.node),
                new.iter().map(|residual| residual.node),
            );
            self.assumptions.pop();
            self.when.pop();
        }
        true
    }

    /// Reports consecutive nodes that only `revision` has. If `nodes` includes all nodes of an
    /// inlined record, the field that holds the record is reported instead.
    fn report_unpaired(&mut self, revision: Revision, nodes: &[ResidualNode<'a>]) {
        let Some((first, last)) = nodes.first().zip(nodes.last()) else {
            return;
        };
        let is_covered = |scope: &&Scope<'_>| {
            let (start, end) = scope.positions.get();
            first.node.positions.start <= start && end <= last.node.positions.end
        };
        for residual in nodes {
            let node = residual.node;
            let covered_scopes = node.scope.iter_ancestors().take_while(is_covered);
            let record_field = covered_scopes.filter_map(|scope| scope.parent.as_ref()).last();
            if record_field.is_none() && residual.condition.is_some() {
                let (residual, none) = (std::slice::from_ref(residual), &[][..]);
                let (old, new) =
                    if revision == Revision::Old { (residual, none) } else { (none, residual) };
                if self.split_cases(old, new) {
                    continue;
                }
            }
            let (scope, step) =
                record_field.map_or((&node.scope, node.step), |(scope, step)| (scope, *step));
            let verb = if revision == Revision::Old { "removed" } else { "added" };
            let text = scope.printer.format_step(step);
            let difference = self.build_difference(scope, format!("`{text}` is {verb}"));
            let unpaired = Some(UnpairedStep {
                revision,
                text,
                path: scope.printer.step_name(step).map(|name| scope.qualify_name(name)),
                nested_paths: node
                    .walk_preorder()
                    .skip(1)
                    .filter_map(|node| node.path.clone())
                    .collect(),
                conditions: self.when.iter().map(|condition| condition.text.clone()).collect(),
            });
            self.changes.push(PlanChange { difference, effects: BREAKING, unpaired });
        }
    }

    fn compare_pair(&mut self, old: &ResidualNode<'a>, new: &ResidualNode<'a>) {
        if let Some(condition) = &new.condition {
            return self.compare_branches(old.node, new.node, condition);
        }
        let (old, new) = (old.node, new.node);
        self.pair_names(old, new);
        let (correspondence, names) = (&mut *self.correspondence, &self.names);
        if let Some(effects) =
            (EncodingComparison { correspondence, names, old, new }).compare_steps()
        {
            let [before, after] = [old, new].map(|node| node.scope.printer.format_step(node.step));
            self.record_change(&new.scope, format!("`{before}` becomes `{after}`"), effects);
        }
        match (old.step, new.step) {
            (Step::Sized { .. }, Step::Sized { .. }) => {
                self.compare_nodes(&old.branches[0], &new.branches[0]);
            }
            (Step::Blocks { blocks: old_blocks, .. }, Step::Blocks { blocks: new_blocks, .. }) => {
                let [old_blocks, new_blocks] = [(old_blocks, old), (new_blocks, new)]
                    .map(|(blocks, node)| iter::zip(blocks, &node.branches).collect::<Vec<_>>());
                self.compare_blocks(&new.scope, &old_blocks, &new_blocks);
            }
            _ => {}
        }
    }

    /// Records that two nodes store the same value, and reports the renames.
    fn pair_names(&mut self, old: &'a Node<'a>, new: &'a Node<'a>) {
        if let (Some(old_path), Some(new_path)) = (&old.path, &new.path) {
            self.names.insert_pair(old_path, new_path);
        }
        // A renamed table is reported once, not for each container that stores it.
        let stores_table = |node: &Node<'_>| {
            node.get_field().is_some_and(|field| matches!(field.shape, Shape::Table(_)))
        };
        if stores_table(old) && stores_table(new) {
            return;
        }
        for (scope, old_name, new_name) in self.names.find_renames(old, new) {
            let description = format!("`{old_name}` is renamed `{new_name}`");
            let declaration = scope.type_declaration.clone();
            let difference = Difference { declaration, description, when: Vec::new() };
            self.changes.push(PlanChange { difference, effects: COMPATIBLE, unpaired: None });
        }
    }

    /// Compares the branches of two `if` nodes that both have `condition`.
    fn compare_branches(&mut self, old: &'a Node<'a>, new: &'a Node<'a>, condition: &Condition) {
        let conditions = [condition.clone(), Condition::Not(Box::new(condition.clone()))];
        for (index, condition) in conditions.into_iter().enumerate() {
            let text = new.scope.printer.format_condition(&Condition::All(vec![condition]));
            self.when.push(EnclosingCondition { text, declaration: Some(&new.scope.declaration) });
            self.compare_nodes(&old.branches[index], &new.branches[index]);
            self.when.pop();
        }
    }

    fn compare_blocks(
        &mut self,
        scope: &Scope<'_>,
        old: &[(&Block, &'a Vec<Node<'a>>)],
        new: &[(&Block, &'a Vec<Node<'a>>)],
    ) {
        for pairing in pair_items(old, new, |old, new| old.0.tag == new.0.tag) {
            let (Block { name, tag, .. }, verb, effects) = match pairing {
                Pairing::Both(old, new) => {
                    self.compare_nodes(old.1, new.1);
                    continue;
                }
                Pairing::Removed(old) => (old.0, "removed", SKIPPED_BY_NEW),
                Pairing::Added(new) => (new.0, "added", SKIPPED_BY_OLD),
            };
            self.record_change(scope, format!("block `{name} = {tag}` is {verb}"), effects);
        }
    }
}

/// Returns the label of a node and, for an `if`, the labels of its descendants.
fn build_alignment_key(residual: &ResidualNode<'_>) -> Vec<String> {
    let format_label = |node: &Node<'_>| match &node.path {
        Some(path) => format!("{path}:"),
        None => {
            let text = node.scope.printer.format_step(node.step);
            text.chars().take_while(char::is_ascii_alphabetic).collect()
        }
    };
    let ResidualNode { node, condition: Some(condition) } = residual else {
        return vec![format_label(residual.node)];
    };
    let condition = node.scope.printer.format_condition(condition);
    iter::once(condition).chain(node.walk_preorder().map(format_label)).collect()
}

/// Iterates over `nodes` and their descendants, except the `if` nodes, which occupy no bytes.
fn iter_stored_nodes<'a>(nodes: &[ResidualNode<'a>]) -> impl Iterator<Item = &'a Node<'a>> {
    let descendants = nodes.iter().flat_map(|residual| residual.node.walk_preorder());
    descendants.filter(|node| node.condition.is_none())
}
