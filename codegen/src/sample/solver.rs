//! Finds a file kind, a version, switches and field values under which conditions are true.

use std::collections::BTreeMap;
use std::rc::Rc;

use sampleprof_spec::ir::{FieldId, FormId, SectionId, SwitchId};

use super::random::Random;

/// The number of steps after which one call of [`solve`] fails with [`Unsolved::StepLimit`].
const MAX_STEPS: u32 = 50_000;

/// A declaration that has a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    /// An index into the spec's files.
    File(usize),
    Section(SectionId),
    Form(FormId),
}

/// An unknown integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variable {
    /// An index into the spec's files.
    File,
    Version,
    /// 1 if the switch is on, and 0 if it is off.
    Switch(SwitchId),
    Field(Owner, FieldId),
}

/// A constraint on the value of one variable.
pub(super) enum Constraint {
    OneOf(Vec<u64>),
    NoneOf(Vec<u64>),
    AnyBitSet(u64),
    NoBitSet(u64),
    InRange(u64, u64),
}

/// A Boolean formula without negation. Cloning is cheap.
#[derive(Clone)]
pub(super) enum Formula {
    Atom(Variable, Rc<Constraint>),
    All(Rc<[Formula]>),
    Any(Rc<[Formula]>),
}

/// A value for each constrained variable.
pub(super) type Assignment = BTreeMap<Variable, u64>;

/// The reason why there is no assignment. If several alternatives fail, `StepLimit` takes
/// precedence over `Unsatisfiable`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unsolved {
    Unsatisfiable,
    /// The search stopped early, so an assignment may exist.
    StepLimit,
}

impl Variable {
    pub fn constrain(self, constraint: Constraint) -> Formula {
        Formula::Atom(self, Rc::new(constraint))
    }

    pub fn equals(self, value: u64) -> Formula {
        self.constrain(Constraint::OneOf(vec![value]))
    }
}

impl Formula {
    pub fn all(operands: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::All(operands.into_iter().collect())
    }

    pub fn any(operands: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::Any(operands.into_iter().collect())
    }

    pub fn and(&self, other: Formula) -> Formula {
        Formula::all([self.clone(), other])
    }
}

impl Constraint {
    fn accepts(&self, value: u64) -> bool {
        match self {
            Constraint::OneOf(values) => values.contains(&value),
            Constraint::NoneOf(values) => !values.contains(&value),
            Constraint::AnyBitSet(mask) => value & mask != 0,
            Constraint::NoBitSet(mask) => value & mask == 0,
            Constraint::InRange(minimum, maximum) => (*minimum..=*maximum).contains(&value),
        }
    }

    /// Returns false only if the constraint rejects every value that has all bits of `required` and
    /// no bits outside `allowed`.
    fn may_accept(&self, required: u64, allowed: u64) -> bool {
        match *self {
            Constraint::AnyBitSet(mask) => allowed & mask != 0,
            Constraint::InRange(minimum, maximum) => minimum <= allowed && required <= maximum,
            _ => required != allowed || self.accepts(required),
        }
    }
}

/// Returns a random assignment that satisfies `formula`. Variables in `fixed` keep their values,
/// and are not part of the result.
pub(super) fn solve(
    formula: &Formula,
    fixed: &Assignment,
    random: &mut Random,
) -> Result<Assignment, Unsolved> {
    let mut solver = Solver { fixed, random, atoms: Vec::new(), step_count: 0 };
    solver.search(formula, Vec::new()).ok_or(if solver.step_count > MAX_STEPS {
        Unsolved::StepLimit
    } else {
        Unsolved::Unsatisfiable
    })
}

/// A backtracking search over the operands of disjunctions.
struct Solver<'f> {
    fixed: &'f Assignment,
    random: &'f mut Random,
    /// The constraints that the current branch of the search has assumed.
    atoms: Vec<(Variable, &'f Constraint)>,
    step_count: u32,
}

impl<'f> Solver<'f> {
    /// Fails once the step limit is exceeded.
    fn count_step(&mut self) -> Option<()> {
        self.step_count += 1;
        (self.step_count <= MAX_STEPS).then_some(())
    }

    /// Satisfies `formula`, and one operand of each of `disjunctions`.
    fn search(
        &mut self,
        formula: &'f Formula,
        mut disjunctions: Vec<&'f [Formula]>,
    ) -> Option<Assignment> {
        let mut pending = vec![formula];
        while let Some(formula) = pending.pop() {
            self.count_step()?;
            match formula {
                Formula::All(operands) => pending.extend(operands.iter()),
                Formula::Any(operands) => disjunctions.push(operands),
                Formula::Atom(variable, constraint) => {
                    self.find_value(*variable, Some(constraint))?;
                    self.atoms.push((*variable, constraint));
                }
            }
        }
        // Branching on the disjunction with the fewest candidates finds a contradiction soonest.
        let candidates = disjunctions.iter().map(|operands| {
            Vec::from_iter(operands.iter().filter(|operand| self.may_hold(operand)))
        });
        let Some((index, mut candidates)) =
            candidates.enumerate().min_by_key(|(_, candidates)| candidates.len())
        else {
            return self.build_assignment();
        };
        disjunctions.swap_remove(index);
        self.random.shuffle(&mut candidates);
        let atom_count = self.atoms.len();
        candidates.into_iter().find_map(|candidate| {
            self.atoms.truncate(atom_count);
            self.search(candidate, disjunctions.clone())
        })
    }

    /// Returns false only if `formula` contradicts the assumed constraints, or at the step limit.
    fn may_hold(&mut self, formula: &Formula) -> bool {
        self.count_step().is_some()
            && match formula {
                Formula::All(operands) => operands.iter().all(|operand| self.may_hold(operand)),
                Formula::Any(_) => true,
                Formula::Atom(variable, constraint) => {
                    self.find_value(*variable, Some(constraint)).is_some()
                }
            }
    }

    fn build_assignment(&mut self) -> Option<Assignment> {
        let mut assignment = Assignment::new();
        for (variable, _) in self.atoms.clone() {
            if !self.fixed.contains_key(&variable) && !assignment.contains_key(&variable) {
                assignment.insert(variable, self.find_value(variable, None)?);
            }
        }
        Some(assignment)
    }

    /// Returns a random value that satisfies the assumed constraints on `variable`, and `added`.
    fn find_value(&mut self, variable: Variable, added: Option<&Constraint>) -> Option<u64> {
        if let Some(&value) = self.fixed.get(&variable) {
            return added.is_none_or(|constraint| constraint.accepts(value)).then_some(value);
        }
        let assumed = self.atoms.iter().filter(|(other, _)| *other == variable);
        let constraints: Vec<_> = assumed.map(|(_, constraint)| *constraint).chain(added).collect();
        let is_accepted = |value: &u64| constraints.iter().all(|other| other.accepts(*value));
        let (mut allowed_bits, mut minimum, mut maximum) = (u64::MAX, 0, u64::MAX);
        for constraint in &constraints {
            match constraint {
                Constraint::OneOf(values) => {
                    let accepted: Vec<_> = values.iter().copied().filter(is_accepted).collect();
                    return self.random.choose(&accepted).copied();
                }
                Constraint::NoBitSet(mask) => allowed_bits &= !mask,
                Constraint::InRange(low, high) => {
                    (minimum, maximum) = (minimum.max(*low), maximum.min(*high));
                }
                Constraint::NoneOf(_) | Constraint::AnyBitSet(_) => {}
            }
        }
        if minimum > maximum {
            return None;
        }
        allowed_bits &= u64::MAX.unbounded_shr(maximum.leading_zeros());
        let preferred = self.random.next_integer(minimum, maximum);
        if is_accepted(&preferred) {
            return Some(preferred);
        }
        self.search_bits(&constraints, preferred, 0, allowed_bits)
    }

    /// Extends `value` with a subset of the `undecided` bits, from the highest to the lowest. Each
    /// bit is first tried as it is in `preferred`.
    fn search_bits(
        &mut self,
        constraints: &[&Constraint],
        preferred: u64,
        value: u64,
        undecided: u64,
    ) -> Option<u64> {
        self.count_step()?;
        if !constraints.iter().all(|constraint| constraint.may_accept(value, value | undecided)) {
            return None;
        }
        let Some(bit) = undecided.checked_ilog2().map(|index| 1 << index) else {
            return Some(value);
        };
        [preferred & bit, !preferred & bit].into_iter().find_map(|choice| {
            self.search_bits(constraints, preferred, value | choice, undecided & !bit)
        })
    }
}
