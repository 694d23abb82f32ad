//! Converts a [plan](crate::plan) to the sequence of values that it serializes at one version. Each
//! `if` that the version and options decide is replaced by its taken branch. Nested records are
//! inlined, because a record boundary occupies no bytes.
//!
//! The elements of lists and streams are not inlined, so flattening terminates for recursive
//! records.

use std::cell::Cell;
use std::collections::HashSet;
use std::iter;
use std::ops::Range;
use std::rc::Rc;

use super::specialize::{SpecializedSpec, evaluate_condition};
use crate::ir::{Container, Field, FormId};
use crate::notation::IrPrinter;
use crate::plan::{Condition, Step, Wire};

/// Nesting depth beyond which records are not inlined. It bounds the recursion over nodes.
const MAX_INLINING_DEPTH: usize = 64;

/// The sequence of values that a file, section or record serializes.
pub(super) struct FlatPlan<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The path of every named node, including those of other versions.
    pub paths: HashSet<String>,
    /// The path of every inlined record field.
    pub record_paths: HashSet<String>,
}

/// A step of a [`FlatPlan`].
pub(super) struct Node<'a> {
    pub step: &'a Step,
    pub scope: Rc<Scope<'a>>,
    /// For a field, constant or measure: its dotted path from the root, as in `location.line`.
    pub path: Option<String>,
    /// For an `if`: the part of its condition that the version and the options leave undecided.
    pub condition: Option<Condition>,
    /// The nested nodes, in the order of [`Step::branches`].
    pub branches: Vec<Vec<Node<'a>>>,
    /// The preorder positions of the node and its descendants.
    pub positions: Range<usize>,
}

/// The root of a [`FlatPlan`], or one inlined record.
pub(super) struct Scope<'a> {
    pub printer: IrPrinter<'a>,
    /// The declaration that contains the steps, such as `record Header`.
    pub declaration: String,
    /// The declaration that owns the fields. For `record B as A`, it is `record A`.
    pub type_declaration: String,
    /// The path of the record field. Empty for the root.
    pub path: String,
    /// The enclosing scope, and its step that stores this record.
    pub parent: Option<(Rc<Scope<'a>>, &'a Step)>,
    /// The half-open range of the preorder positions of the scope's nodes.
    pub positions: Cell<(usize, usize)>,
}

impl<'a> Scope<'a> {
    fn new(printer: IrPrinter<'a>, [declaration, type_declaration]: [String; 2]) -> Self {
        let (path, positions) = (String::new(), Cell::default());
        Scope { printer, declaration, type_declaration, path, parent: None, positions }
    }

    fn from_form(specialized: &SpecializedSpec<'a>, form: FormId) -> Self {
        let spec = specialized.spec;
        let (form, record_type) = (&spec[form], &spec[spec[form].of]);
        let declarations = [&form.name, &record_type.name].map(|name| format!("record {name}"));
        Scope::new(IrPrinter { spec, fields: &record_type.fields }, declarations)
    }

    /// Returns the path of this scope's field or measure `name`.
    pub fn qualify_name(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}.{name}", self.path) }
    }

    /// Iterates over this scope and the scopes that enclose it, innermost first.
    pub fn iter_ancestors(&self) -> impl Iterator<Item = &Scope<'a>> {
        iter::successors(Some(self), |scope| scope.parent.as_ref().map(|(parent, _)| &**parent))
    }
}

impl<'a> Node<'a> {
    /// Returns the field that the node stores.
    pub fn get_field(&self) -> Option<&'a Field> {
        match self.step {
            Step::Field { field, .. } => Some(&self.scope.printer.fields[field.0]),
            _ => None,
        }
    }

    /// Iterates over the node and its descendants, in preorder.
    pub fn walk_preorder(&self) -> impl Iterator<Item = &Node<'a>> {
        let mut pending = vec![self];
        iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.branches.iter().flatten().rev());
            Some(node)
        })
    }
}

impl<'a> FlatPlan<'a> {
    pub fn from_form(specialized: &SpecializedSpec<'a>, form: FormId) -> Self {
        Self::new(specialized, Scope::from_form(specialized, form), &specialized.spec[form].plan)
    }

    pub fn from_container(
        specialized: &SpecializedSpec<'a>,
        container: &'a Container,
        declaration: &str,
    ) -> Self {
        let printer = IrPrinter { spec: specialized.spec, fields: &container.fields };
        let scope = Scope::new(printer, [declaration; 2].map(str::to_owned));
        Self::new(specialized, scope, &container.plan)
    }

    fn new(specialized: &SpecializedSpec<'a>, root: Scope<'a>, steps: &'a [Step]) -> Self {
        let (paths, record_paths) = Default::default();
        let plan = FlatPlan { nodes: Vec::new(), paths, record_paths };
        let mut flattener = Flattener { specialized, plan, next_position: 0 };
        let nodes = flattener.flatten_steps(steps, &Rc::new(root), 0);
        FlatPlan { nodes, ..flattener.plan }
    }

    /// Returns the positions of the nodes at which the root's field `name` ends.
    pub fn find_end_positions(&self, name: &str) -> Vec<usize> {
        let nodes = self.nodes.iter().flat_map(Node::walk_preorder);
        let ends = nodes.filter_map(|node| {
            let record = node.scope.iter_ancestors().find(|scope| scope.path == name);
            let field_end = (node.path.as_deref() == Some(name)).then_some(node.positions.end);
            field_end.or(record.map(|scope| scope.positions.get().1))
        });
        let mut ends: Vec<_> = ends.collect();
        ends.dedup();
        ends
    }
}

struct Flattener<'a, 's> {
    specialized: &'s SpecializedSpec<'a>,
    plan: FlatPlan<'a>,
    next_position: usize,
}

impl<'a> Flattener<'a, '_> {
    fn flatten_steps(
        &mut self,
        steps: &'a [Step],
        scope: &Rc<Scope<'a>>,
        depth: usize,
    ) -> Vec<Node<'a>> {
        let mut nodes = Vec::new();
        for step in steps {
            let path = scope.printer.step_name(step).map(|name| scope.qualify_name(name));
            let budget = &self.specialized.inlining_budget;
            if scope.parent.is_some() {
                let cost = size_of::<Node<'_>>() + 2 * path.as_ref().map_or(0, String::len);
                budget.update(|remaining| remaining.saturating_sub(cost));
            }
            match (step, path) {
                (Step::If { condition, then, otherwise }, _) => {
                    match evaluate_condition(condition, &|atom| {
                        self.specialized.evaluate_atom(atom)
                    }) {
                        Ok(is_true) => {
                            let [taken, skipped] =
                                if is_true { [then, otherwise] } else { [otherwise, then] };
                            // A field of another version contributes its path, so that it is not
                            // mistaken for the old name of a renamed field.
                            let position = self.next_position;
                            self.flatten_steps(skipped, scope, depth + 1);
                            self.next_position = position;
                            nodes.extend(self.flatten_steps(taken, scope, depth + 1));
                        }
                        Err(undecided) => {
                            let node = self.create_node(step, None, scope, depth);
                            nodes.push(Node { condition: Some(undecided), ..node });
                        }
                    }
                }
                (Step::Field { wire: Wire::Record(form), .. }, Some(path))
                    if budget.get() > 0 && depth < MAX_INLINING_DEPTH =>
                {
                    self.plan.record_paths.insert(path.clone());
                    let parent = Some((Rc::clone(scope), step));
                    let inner = Rc::new(Scope {
                        path,
                        parent,
                        ..Scope::from_form(self.specialized, *form)
                    });
                    let start = self.next_position;
                    let steps = &self.specialized.spec[*form].plan;
                    nodes.extend(self.flatten_steps(steps, &inner, depth + 1));
                    inner.positions.set((start, self.next_position));
                }
                (_, path) => nodes.push(self.create_node(step, path, scope, depth)),
            }
        }
        nodes
    }

    fn create_node(
        &mut self,
        step: &'a Step,
        path: Option<String>,
        scope: &Rc<Scope<'a>>,
        depth: usize,
    ) -> Node<'a> {
        self.plan.paths.extend(path.clone());
        let start = self.next_position;
        self.next_position += 1;
        let branches = step.branches().into_iter();
        let branches = branches.map(|steps| self.flatten_steps(steps, scope, depth + 1)).collect();
        let positions = start..self.next_position;
        Node { step, scope: Rc::clone(scope), path, condition: None, branches, positions }
    }
}
