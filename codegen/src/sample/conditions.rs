//! Translates the conditions of a spec to formulas for the solver.

use std::collections::BTreeMap;

use sampleprof_spec::ir::{Container, FieldId, SectionId, Spec, SwitchId, SwitchSource};
use sampleprof_spec::plan::{Condition, Wire};

use super::solver::{Constraint, Formula, Owner, Variable};

/// The guard and the inclusive range of a statement that stores an integer.
type Statement = (Formula, (u64, u64));

/// Translates the conditions of one plan.
pub(super) struct Translator<'a> {
    spec: &'a Spec,
    owner: Owner,
    /// The statements so far that store each integer field.
    statements: BTreeMap<FieldId, Vec<Statement>>,
}

impl<'a> Translator<'a> {
    pub fn new(spec: &'a Spec, owner: Owner) -> Self {
        Translator { spec, owner, statements: BTreeMap::new() }
    }

    /// Records that `field` has a value in `range` whenever `guard` is true.
    pub fn add_statement(&mut self, field: FieldId, guard: &Formula, range: (u64, u64)) {
        self.statements.entry(field).or_default().push((guard.clone(), range));
    }

    /// Returns a formula that is true if `condition` evaluates to `outcome`.
    pub fn translate(&self, condition: &Condition, outcome: bool) -> Formula {
        let membership = if outcome { Constraint::OneOf } else { Constraint::NoneOf };
        let bit_test = if outcome { Constraint::AnyBitSet } else { Constraint::NoBitSet };
        match condition {
            Condition::Switch(switch) => require_switch(self.spec, *switch, outcome),
            Condition::Version(versions) => {
                Variable::Version.constrain(membership(versions.clone()))
            }
            Condition::Equals(field, value) => {
                self.constrain_field(*field, membership(vec![*value]))
            }
            Condition::HasBits(field, mask) => self.constrain_field(*field, bit_test(*mask)),
            Condition::Not(operand) => self.translate(operand, !outcome),
            Condition::All(operands) | Condition::Any(operands) => {
                let operands = operands.iter().map(|operand| self.translate(operand, outcome));
                let is_conjunction = matches!(condition, Condition::All(_)) == outcome;
                if is_conjunction { Formula::all(operands) } else { Formula::any(operands) }
            }
        }
    }

    /// Returns a formula that is true if `field` satisfies `constraint` and its wire's range.
    pub fn constrain_field(&self, field: FieldId, constraint: Constraint) -> Formula {
        let variable = Variable::Field(self.owner, field);
        let in_range =
            |&(low, high): &(u64, u64)| variable.constrain(Constraint::InRange(low, high));
        let statements = self.statements.get(&field).map_or(&[][..], Vec::as_slice);
        let range = match statements {
            [] => Formula::all([]),
            [(_, first), rest @ ..] if rest.iter().all(|(_, range)| range == first) => {
                in_range(first)
            }
            _ => Formula::any(statements.iter().map(|(guard, range)| guard.and(in_range(range)))),
        };
        range.and(variable.constrain(constraint))
    }
}

/// Returns the inclusive range of an integer or a hash, or `None` for any other wire.
pub(super) fn get_range(wire: &Wire) -> Option<(u64, u64)> {
    match wire {
        Wire::Int { range: Some(range), .. } => Some(*range),
        Wire::Int { int, .. } | Wire::Hash { int, .. } => Some((0, int.max_value())),
        _ => None,
    }
}

/// Returns a formula that is true if the file kind accepts the version.
pub(super) fn require_valid_version(spec: &Spec) -> Formula {
    Formula::any((0..).zip(&spec.files).map(|(index, file)| {
        let versions = file.versions().map_or(vec![spec.default_version], <[u64]>::to_vec);
        Variable::File.equals(index).and(Variable::Version.constrain(Constraint::OneOf(versions)))
    }))
}

/// Returns a formula that is true if the file kind satisfies `predicate`.
pub(super) fn require_file(spec: &Spec, predicate: impl Fn(&Container) -> bool) -> Formula {
    let files = (0..).zip(&spec.files).filter(|(_, file)| predicate(file));
    Variable::File.constrain(Constraint::OneOf(files.map(|(index, _)| index).collect()))
}

/// Returns a formula that is true if the file can contain `section`.
pub(super) fn require_section(spec: &Spec, section: SectionId) -> Formula {
    let translator = Translator::new(spec, Owner::Section(section));
    let allowed = spec[section].allowed.iter().map(|allowed| translator.translate(allowed, true));
    Formula::all(allowed.chain([require_file(spec, Container::has_directory)]))
}

/// Returns a formula that is true if `switch` has the value `is_on` in a file that can store it.
pub(super) fn require_switch(spec: &Spec, switch: SwitchId, is_on: bool) -> Formula {
    let value = Variable::Switch(switch).equals(is_on.into());
    match spec[switch].source {
        SwitchSource::ByteOrder if is_on => value.and(require_file(spec, has_either_order)),
        SwitchSource::Flag { section, .. } if is_on => value.and(require_section(spec, section)),
        _ => value,
    }
}

pub(super) fn has_either_order(file: &Container) -> bool {
    file.magics().len() == 2
}
