//! Generates a record: selects its branches, and runs its steps.

use sampleprof_spec::ir::{Field, FieldId};
use sampleprof_spec::plan::{Block, Condition, Extent, Index, IndexEntries, Step};

use super::value::Request;
use super::{Generated, Generator, Result};
use crate::sample::goals::{Feature, GoalId, NodeId, ValueClass};
use crate::sample::solver::{Assignment, Formula, Owner, Variable, solve};

const MAX_RECORD_ATTEMPTS: u32 = 6;
/// The number of branches and blocks that one record tries to reach.
const MAX_SELECTED_GOALS: usize = 8;
/// The maximum number of times that one form can be nested in itself.
const MAX_RECURSION: usize = 4;
/// The maximum nesting depth of records, which bounds stack usage.
const MAX_NESTING: usize = 1_000;
/// The cost of one step or one call of the solver, relative to one byte.
const STEP_COST: u64 = 8;

/// The record that is being generated.
pub(super) struct Frame<'a, 'r> {
    owner: Owner,
    fields: &'a [Field],
    /// The rest of the route, if this record is on it. The first goal belongs to this record.
    route: &'r [GoalId],
    /// The field values and the blocks that the selected goals require.
    assignment: Assignment,
    required_blocks: Vec<NodeId>,
    pub values: Vec<(FieldId, Generated)>,
}

impl<'a> Generator<'a, '_> {
    /// Runs the plan of `owner`. After a failure, tries again with other branches.
    pub(super) fn generate_record(&mut self, owner: Owner, route: &[GoalId]) -> Result<Generated> {
        if self.count_open(owner) == MAX_RECURSION || self.open_owners.len() == MAX_NESTING {
            return Err("the records nest too deeply");
        }
        let (_, fields, plan) = owner.get_declaration(self.spec);
        self.progress.record_count += 1;
        let (progress, added_count) = (self.progress, self.coverage.added_count());
        let has_branches = self.coverage.goals.branches.contains_key(&owner);
        let mut attempt = 1;
        loop {
            let (assignment, required_blocks) = self.select_goals(owner, route, attempt == 1)?;
            let values = Vec::new();
            let mut frame = Frame { owner, fields, route, assignment, required_blocks, values };
            self.open_owners.push(owner);
            let result = self.generate_steps(plan, &mut frame);
            self.open_owners.pop();
            if result.is_ok() || !has_branches || attempt == MAX_RECORD_ATTEMPTS {
                let is_set = frame.values.iter().any(|(_, value)| value.is_set);
                let entries = frame.values.into_iter();
                let json = entries.map(|(id, value)| (&fields[id.0].name, value.json)).collect();
                return result.map(|()| Generated { json, is_set });
            }
            (self.progress, attempt) = (progress, attempt + 1);
            self.coverage.roll_back(added_count);
        }
    }

    /// Returns the number of enclosing records that `owner` declares.
    pub(super) fn count_open(&self, owner: Owner) -> usize {
        self.open_owners.iter().filter(|&&open| open == owner).count()
    }

    /// Selects compatible goals of `owner`, starting with the first of `route`. Returns the field
    /// values and the blocks that those goals require.
    fn select_goals(
        &mut self,
        owner: Owner,
        route: &[GoalId],
        prefers_uncovered: bool,
    ) -> Result<(Assignment, Vec<NodeId>)> {
        let goals = &self.coverage.goals;
        let mut candidates = goals.branches.get(&owner).cloned().unwrap_or_default();
        let mut random = self.random.fork();
        random.shuffle(&mut candidates);
        if prefers_uncovered && self.scale > 0 {
            candidates.sort_by_key(|&id| self.coverage.is_covered(id));
        }
        let selected = route.first().into_iter().chain(candidates.iter().take(MAX_SELECTED_GOALS));
        let (mut guard, mut assignment) = (Formula::all([]), Assignment::new());
        let (mut blocks, mut cost) = (Vec::new(), STEP_COST + candidates.len() as u64);
        for goal in selected.map(|&id| &goals.list[id]) {
            let combined = guard.and(goal.guard.clone());
            if let Ok(solution) = solve(&combined, &self.settings, &mut random) {
                (guard, assignment) = (combined, solution);
                blocks.extend(&goal.blocks);
            }
            cost += STEP_COST;
        }
        self.spend_budget(cost).map(|()| (assignment, blocks))
    }

    pub(super) fn generate_steps(
        &mut self,
        steps: &'a [Step],
        frame: &mut Frame<'a, '_>,
    ) -> Result<()> {
        for step in steps {
            self.spend_budget(STEP_COST)?;
            match step {
                Step::Magic { bytes, .. } => self.advance_offset(bytes.len() as u64)?,
                Step::Version { int, .. } => {
                    self.advance_by_integer(*int, self.settings[&Variable::Version])?;
                }
                Step::Constant { int, value, .. } => self.advance_by_integer(*int, *value)?,
                Step::Measure { int, .. } => self.advance_by_integer(*int, 0)?,
                Step::Field { field, wire, .. } => {
                    let node = NodeId::of(step);
                    let is_on_route = frame.route.first().is_some_and(|&id| {
                        let feature = self.coverage.goals.list[id].feature;
                        matches!(feature, Feature::Value(other, class)
                            if other == node && class != ValueClass::EmptyList)
                    });
                    let request = Request {
                        node,
                        shape: &frame.fields[field.0].shape,
                        number: frame
                            .assignment
                            .get(&Variable::Field(frame.owner, *field))
                            .copied(),
                        route: is_on_route.then(|| &frame.route[1..]),
                    };
                    frame.values.push((*field, self.generate_field(wire, request)?));
                }
                Step::If { condition, then, otherwise } => {
                    let outcome = self.evaluate(condition, frame);
                    self.coverage.add(Feature::Branch(NodeId::of(step), outcome));
                    self.generate_steps(if outcome { then } else { otherwise }, frame)?;
                }
                Step::Sized { size, unit, plus, steps } => {
                    self.generate_window(size, (*unit, *plus), steps, frame)?;
                }
                Step::Align(alignment) => self.align_to(*alignment)?,
                Step::Blocks { count, tag, size, blocks } => {
                    self.advance_by_integer(*count, 0)?;
                    for block in blocks {
                        if self.generate_block(block, &Extent::Prefix(*size), frame)? {
                            self.advance_by_integer(*tag, block.tag)?;
                        }
                    }
                }
                Step::Index(index) => self.advance_by_index(step, index, frame.owner)?,
                Step::Directory => {}
            }
        }
        Ok(())
    }

    fn evaluate(&self, condition: &Condition, frame: &Frame<'_, '_>) -> bool {
        let get_number = |field: &FieldId| {
            let stored = frame.values.iter().rfind(|(id, _)| id == field);
            stored.and_then(|(_, value)| value.json.as_u64()).unwrap_or(0)
        };
        match condition {
            Condition::Switch(switch) => self.settings[&Variable::Switch(*switch)] != 0,
            Condition::Version(versions) => versions.contains(&self.settings[&Variable::Version]),
            Condition::Equals(field, value) => get_number(field) == *value,
            Condition::HasBits(field, mask) => get_number(field) & mask != 0,
            Condition::Not(operand) => !self.evaluate(operand, frame),
            Condition::All(operands) => operands.iter().all(|test| self.evaluate(test, frame)),
            Condition::Any(operands) => operands.iter().any(|test| self.evaluate(test, frame)),
        }
    }

    /// Generates a tagged block, and returns whether a writer serializes it. A writer omits a block
    /// whose values are all defaults.
    fn generate_block(
        &mut self,
        block: &'a Block,
        size: &Extent,
        frame: &mut Frame<'a, '_>,
    ) -> Result<bool> {
        let node = NodeId::of(block);
        let is_required = frame.required_blocks.contains(&node);
        let is_on_route = (frame.route.first())
            .is_some_and(|&id| self.coverage.goals.list[id].blocks.contains(&node));
        let is_omitted = !is_on_route
            && (self.should_cover(Feature::Block(node, false))
                || self.scale == 0
                || self.random.one_in(if is_required { 4 } else { 2 }));
        let (progress, added_count) = (self.progress, self.coverage.added_count());
        let value_count = frame.values.len();
        if !is_omitted {
            self.generate_window(size, (1, 0), &block.steps, frame)?;
        }
        let is_present = frame.values[value_count..].iter().any(|(_, value)| value.is_set);
        if !is_present {
            self.progress = progress;
            self.coverage.roll_back(added_count);
            frame.values.truncate(value_count);
        }
        self.coverage.add(Feature::Block(node, is_present));
        Ok(is_present)
    }

    fn advance_by_index(&mut self, step: &Step, index: &Index, owner: Owner) -> Result<()> {
        let own_section = if let Owner::Section(id) = owner { Some(id) } else { None };
        let section = index.section.or(own_section);
        let length = self.stream_lengths.get(&section).copied().unwrap_or(0);
        if length > 0 {
            self.coverage.add(Feature::Value(NodeId::of(step), ValueClass::NonEmpty));
        }
        if let IndexEntries::Pairs { count, key, .. } = index.entries {
            self.advance_by_integer(count, length)?;
            (0..length).try_for_each(|_| self.advance_by_integer(key, 0))?;
        }
        (0..length).try_for_each(|_| self.advance_by_integer(index.offset, 0))
    }
}
