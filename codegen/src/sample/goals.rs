//! Lists the coverage goals of a spec: everything that at least one sample should contain.

use std::collections::BTreeMap;
use std::ptr;

use sampleprof_spec::ir::{Container, Field, FormId, Role, SectionId, Shape, Spec, SwitchId};
use sampleprof_spec::loss::find_conditional_fields;
use sampleprof_spec::notation::IrPrinter;
use sampleprof_spec::plan::{Block, Extent, Step, Wire};

use super::conditions::{
    Translator, get_range, has_either_order, require_file, require_section, require_switch,
};
use super::solver::{Constraint, Formula, Owner, Variable};

/// An index into [`Goals::list`].
pub(super) type GoalId = usize;

/// Identifies a step or a block by its address. The order of addresses never affects a sample.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NodeId(usize);

impl NodeId {
    pub fn of<T>(node: &T) -> Self {
        NodeId(ptr::from_ref(node).addr())
    }
}

/// A property that a file can have. Each `bool` is the outcome: on, true or present.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Feature {
    /// An index into the spec's files, and a version.
    FileVersion(usize, u64),
    BigEndian(usize, bool),
    Option(SwitchId, bool),
    Layout(usize),
    Section(SectionId),
    UnknownSection,
    /// A flag of a section kind, or a flag of the directory, with its bit index.
    Flag(Option<SectionId>, u8, bool),
    Branch(NodeId, bool),
    Block(NodeId, bool),
    Value(NodeId, ValueClass),
}

/// A class of values of a field, or of its elements.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ValueClass {
    Minimum,
    Maximum,
    EmptyString,
    NonUtf8,
    EmptyList,
    /// A nested record, or a list, stream or index that has an element.
    NonEmpty,
}

pub(super) struct Goal {
    pub feature: Feature,
    /// The text that reports the goal as uncovered. A goal for a value class has no description and
    /// is never reported, because the size of a window can make the value impossible.
    pub description: Option<String>,
    /// The declaration whose plan must run.
    pub owner: Option<Owner>,
    /// The condition under which a run of that plan reaches the goal.
    pub guard: Formula,
    /// The blocks that must be present.
    pub blocks: Vec<NodeId>,
}

#[derive(Default)]
pub(super) struct Goals {
    pub list: Vec<Goal>,
    pub by_feature: BTreeMap<Feature, GoalId>,
    /// The goals for the branches and blocks of each plan.
    pub branches: BTreeMap<Owner, Vec<GoalId>>,
    /// For each form, the [`ValueClass::NonEmpty`] goals of the fields that store it.
    pub uses: BTreeMap<FormId, Vec<GoalId>>,
}

impl Owner {
    /// Returns the name, the fields and the plan of the declaration.
    pub fn get_declaration(self, spec: &Spec) -> (&str, &[Field], &[Step]) {
        let container = match self {
            Owner::File(index) => &spec.files[index],
            Owner::Section(id) => &spec[id].content,
            Owner::Form(id) => return (&spec[id].name, &spec[spec[id].of].fields, &spec[id].plan),
        };
        (&container.name, &container.fields, &container.plan)
    }
}

impl Goals {
    pub fn new(spec: &Spec) -> Self {
        let mut goals = Goals::default();
        goals.add_file_goals(spec);
        goals.add_directory_goals(spec);
        let files = (0..spec.files.len()).map(Owner::File);
        let sections = (0..spec.sections.len()).map(|id| Owner::Section(SectionId(id)));
        let forms = (0..spec.forms.len()).map(FormId).filter(|&id| !spec[id].synthetic);
        for owner in files.chain(sections).chain(forms.map(Owner::Form)) {
            let (name, fields, plan) = owner.get_declaration(spec);
            let mut collector = PlanCollector {
                goals: &mut goals,
                owner,
                name,
                printer: IrPrinter { spec, fields },
                translator: Translator::new(spec, owner),
                blocks: Vec::new(),
            };
            collector.add_steps(plan, &Formula::all([]));
        }
        goals
    }

    fn push(&mut self, goal: Goal) -> GoalId {
        self.by_feature.insert(goal.feature, self.list.len());
        self.list.push(goal);
        self.list.len() - 1
    }

    /// Adds a goal that is not part of a plan.
    fn add_global(&mut self, feature: Feature, description: String, guard: Formula) {
        let owner = match feature {
            Feature::Section(id) | Feature::Flag(Some(id), ..) => Some(Owner::Section(id)),
            _ => None,
        };
        self.push(Goal { feature, description: Some(description), owner, guard, blocks: vec![] });
    }

    fn add_file_goals(&mut self, spec: &Spec) {
        for (index, file) in spec.files.iter().enumerate() {
            let (name, is_file) = (&file.name, Variable::File.equals(index as u64));
            for &version in file.versions().unwrap_or(&[spec.default_version]) {
                let suffix = file.versions().map(|_| format!(", version {version}"));
                let description = format!("file {name}{}", suffix.unwrap_or_default());
                let guard = is_file.and(Variable::Version.equals(version));
                self.add_global(Feature::FileVersion(index, version), description, guard);
            }
            if let Some(switch) = spec.byte_order_switch().filter(|_| has_either_order(file)) {
                for (is_big, order) in [(false, "little"), (true, "big")] {
                    let description = format!("file {name}, {order} endian");
                    let guard = is_file.and(require_switch(spec, switch, is_big));
                    self.add_global(Feature::BigEndian(index, is_big), description, guard);
                }
            }
        }
        for option in spec.options() {
            for (is_on, state) in [(false, "disabled"), (true, "enabled")] {
                let description = format!("option {} {state}", spec[option].name);
                let guard = require_switch(spec, option, is_on);
                self.add_global(Feature::Option(option, is_on), description, guard);
            }
        }
    }

    fn add_directory_goals(&mut self, spec: &Spec) {
        const FLAG_STATES: [(bool, &str); 2] = [(false, "clear"), (true, "set")];
        let Some(directory) = &spec.directory else { return };
        let has_directory = require_file(spec, Container::has_directory);
        for (index, layout) in spec.layouts.iter().enumerate() {
            let slots = layout.slots.iter().map(|slot| require_section(spec, slot.section));
            let guard = has_directory.and(Formula::all(slots));
            self.add_global(Feature::Layout(index), format!("layout {}", layout.name), guard);
        }
        for (id, section) in (0..).map(SectionId).zip(&spec.sections) {
            let name = &section.content.name;
            self.add_global(Feature::Section(id), format!("section {name}"), Formula::all([]));
            for (switch, flag, bit) in spec.section_flags(section) {
                for (is_on, state) in FLAG_STATES {
                    let description = format!("flag {name}.{flag} {state}");
                    let guard = require_switch(spec, switch, is_on);
                    self.add_global(Feature::Flag(Some(id), bit, is_on), description, guard);
                }
            }
        }
        for flag in &directory.flags {
            for (is_on, state) in FLAG_STATES {
                let feature = Feature::Flag(None, flag.bit, is_on);
                let description = format!("flag {} {state}", flag.name);
                self.add_global(feature, description, has_directory.clone());
            }
        }
        if spec.sections.len() as u64 <= get_entry_maximum(spec, Role::Kind) {
            self.add_global(Feature::UnknownSection, "an unknown section".into(), has_directory);
        }
    }
}

/// Returns the maximum of a field of a directory entry, or 0 if entries have no such field.
pub(super) fn get_entry_maximum(spec: &Spec, role: Role) -> u64 {
    let mut fields = spec.directory.iter().flat_map(|directory| &directory.entry);
    fields.find(|(other, _)| *other == role).map_or(0, |(_, int)| int.max_value())
}

/// Adds the goals of one plan.
struct PlanCollector<'a> {
    goals: &'a mut Goals,
    owner: Owner,
    name: &'a str,
    printer: IrPrinter<'a>,
    translator: Translator<'a>,
    /// The blocks that enclose the current step.
    blocks: Vec<NodeId>,
}

impl PlanCollector<'_> {
    fn add_goal(&mut self, feature: Feature, detail: Option<String>, guard: &Formula) -> GoalId {
        let description = detail.map(|detail| format!("{}: {detail}", self.name));
        let (owner, blocks) = (Some(self.owner), self.blocks.clone());
        self.goals.push(Goal { feature, description, owner, guard: guard.clone(), blocks })
    }

    fn add_branch_goal(&mut self, feature: Feature, detail: String, guard: &Formula) {
        let id = self.add_goal(feature, Some(detail), guard);
        self.goals.branches.entry(self.owner).or_default().push(id);
    }

    fn add_value_goal(&mut self, step: &Step, class: ValueClass, guard: &Formula) -> GoalId {
        self.add_goal(Feature::Value(NodeId::of(step), class), None, guard)
    }

    fn add_steps(&mut self, steps: &[Step], guard: &Formula) {
        for step in steps {
            match step {
                Step::Field { .. } => self.add_field(step, guard),
                Step::If { condition, then, otherwise } => {
                    let text = self.printer.format_condition(condition);
                    let branches = [(true, then), (false, otherwise)].map(|(outcome, steps)| {
                        (outcome, steps, guard.and(self.translator.translate(condition, outcome)))
                    });
                    for (outcome, steps, guard) in branches {
                        let feature = Feature::Branch(NodeId::of(step), outcome);
                        self.add_branch_goal(feature, format!("`{text}` is {outcome}"), &guard);
                        self.add_steps(steps, &guard);
                    }
                }
                Step::Sized { steps, .. } => self.add_steps(steps, guard),
                Step::Blocks { blocks, .. } => {
                    blocks.iter().for_each(|block| self.add_block(block, guard));
                }
                Step::Index(_) => _ = self.add_value_goal(step, ValueClass::NonEmpty, guard),
                _ => {}
            }
        }
    }

    fn add_block(&mut self, block: &Block, guard: &Formula) {
        let (node, name) = (NodeId::of(block), &block.name);
        self.add_branch_goal(Feature::Block(node, false), format!("block {name} absent"), guard);
        let guard = guard.and(self.require_presence(block));
        self.blocks.push(node);
        self.add_branch_goal(Feature::Block(node, true), format!("block {name} present"), &guard);
        self.add_steps(&block.steps, &guard);
        self.blocks.pop();
    }

    /// Returns a formula that is true if `block` can store a non-default value. A writer omits the
    /// block otherwise.
    fn require_presence(&self, block: &Block) -> Formula {
        let IrPrinter { spec, fields } = self.printer;
        let conditional = find_conditional_fields(spec, fields, &block.steps);
        Formula::any(block.fields.iter().map(|&field| {
            let is_stored = (conditional.iter().find(|candidate| candidate.field == field))
                .map(|conditional| self.translator.translate(&conditional.stored_if, true));
            let is_nonzero = matches!(fields[field.0].shape, Shape::Int(_))
                .then(|| self.translator.constrain_field(field, Constraint::NoneOf(vec![0])));
            Formula::all(is_stored.into_iter().chain(is_nonzero))
        }))
    }

    fn add_field(&mut self, step: &Step, guard: &Formula) {
        let Step::Field { field, wire, .. } = step else { return };
        if let Some(range @ (minimum, maximum)) = get_range(wire.element_wire()) {
            self.translator.add_statement(*field, guard, range);
            for (class, value) in [(ValueClass::Minimum, minimum), (ValueClass::Maximum, maximum)] {
                let has_value = Variable::Field(self.owner, *field).equals(value);
                self.add_value_goal(step, class, &guard.and(has_value));
            }
        }
        if let Wire::CString | Wire::Bytes(_) = wire.element_wire() {
            self.add_value_goal(step, ValueClass::NonUtf8, guard);
            if !matches!(wire.element_wire(), Wire::Bytes(Extent::Fixed(_))) {
                self.add_value_goal(step, ValueClass::EmptyString, guard);
            }
        }
        match wire {
            Wire::List { count: Extent::Fixed(1..), .. } | Wire::Record(_) => {}
            Wire::List { count: Extent::Fixed(0), .. } => return,
            Wire::List { .. } | Wire::Spans { .. } | Wire::Stream(_) => {
                self.add_value_goal(step, ValueClass::EmptyList, guard);
            }
            _ => return,
        }
        let id = self.add_value_goal(step, ValueClass::NonEmpty, guard);
        if let Some(form) = wire.record_form() {
            self.goals.uses.entry(form).or_default().push(id);
        }
    }
}
