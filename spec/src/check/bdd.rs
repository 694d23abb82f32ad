//! Binary decision diagrams (BDDs) over the inputs of conditions: the version, the switches
//! (options, section flags and the byte order), and the tested fields of a record.
//!
//! BDDs are canonical, so equivalent conditions have equal handles and the checks are exact: `a: u8
//! if x` and `a: u16 if not x` are proved disjoint. BDDs can grow exponentially, so the work is
//! bounded. Once [`Bdd::is_exhausted`] returns `true`, all results are meaningless.

use std::collections::{HashMap, HashSet};

use crate::ir::{FieldId, Spec, SwitchId};
use crate::plan::Condition;

/// Bounds the number of nodes plus cached operations.
const MAX_ENTRIES: usize = 300_000;
/// Bounds the depth of a BDD, and therefore the depth of the recursion in this module.
const MAX_VARIABLES: usize = 1024;

/// A Boolean function: a handle to a node of the [`Bdd`] that created it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct BddRef(usize);

pub(super) const FALSE: BddRef = BddRef(0);
pub(super) const TRUE: BddRef = BddRef(1);

/// A decision variable. The derived order is the variable order, so record fields come last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum BddVariable {
    /// The file's version is `versions[index]`. Tested only if the variables of all lower indexes
    /// are false, which makes the versions mutually exclusive.
    Version(usize),
    Switch(SwitchId),
    /// The field equals `compared_values[field][index]`. Tested only if the variables of all lower
    /// indexes are false, which makes the values mutually exclusive.
    Value(FieldId, usize),
    Bit(FieldId, u32),
    /// The pseudo-variable of `FALSE` and `TRUE`.
    Terminal,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    variable: BddVariable,
    high: BddRef,
    low: BddRef,
}

/// Owns the nodes, and memoizes the operations on them.
pub(super) struct Bdd {
    versions: Vec<u64>,
    /// The values that each field is compared with.
    compared_values: HashMap<FieldId, Vec<u64>>,
    variables: HashSet<BddVariable>,
    nodes: Vec<Node>,
    unique_table: HashMap<Node, BddRef>,
    ite_cache: HashMap<[BddRef; 3], BddRef>,
    exists_cache: HashMap<BddRef, BddRef>,
}

impl Bdd {
    pub fn new(spec: &Spec) -> Bdd {
        let terminal =
            |function| Node { variable: BddVariable::Terminal, high: function, low: function };
        Bdd {
            versions: spec.versions.iter().map(|version| version.number).collect(),
            compared_values: HashMap::new(),
            variables: HashSet::new(),
            nodes: vec![terminal(FALSE), terminal(TRUE)],
            unique_table: HashMap::new(),
            ite_cache: HashMap::new(),
            exists_cache: HashMap::new(),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.ite_cache.len() + self.nodes.len() > MAX_ENTRIES
            || self.variables.len() > MAX_VARIABLES
    }

    /// Starts a new plan, whose field ids are unrelated to those of earlier plans.
    pub fn start_plan(&mut self) {
        self.compared_values.clear();
    }

    /// Returns the BDD of `condition`.
    pub fn build_condition(&mut self, condition: &Condition) -> BddRef {
        if self.is_exhausted() {
            return FALSE;
        }
        match condition {
            Condition::Switch(switch) => {
                self.intern_node(BddVariable::Switch(*switch), TRUE, FALSE)
            }
            Condition::Version(numbers) => self.build_version_set(numbers),
            Condition::Equals(field, value) => {
                let compared_values = self.compared_values.entry(*field).or_default();
                let value_index = compared_values
                    .iter()
                    .position(|compared| compared == value)
                    .unwrap_or_else(|| {
                        compared_values.push(*value);
                        compared_values.len() - 1
                    });
                let equals = self.intern_node(BddVariable::Value(*field, value_index), TRUE, FALSE);
                let earlier = (0..value_index).rev().map(|index| BddVariable::Value(*field, index));
                earlier.fold(equals, |rest, variable| self.intern_node(variable, FALSE, rest))
            }
            Condition::HasBits(field, mask) => {
                let bits = (0..u64::BITS).rev().filter(|bit| mask >> bit & 1 == 1);
                bits.fold(FALSE, |rest, bit| {
                    self.intern_node(BddVariable::Bit(*field, bit), TRUE, rest)
                })
            }
            Condition::Not(test) => {
                let operand = self.build_condition(test);
                self.and_not(TRUE, operand)
            }
            Condition::All(tests) => {
                tests.iter().fold(TRUE, |all, test| self.and_condition(all, test))
            }
            Condition::Any(tests) => tests.iter().fold(FALSE, |any, test| {
                let operand = self.build_condition(test);
                self.or(any, operand)
            }),
        }
    }

    /// Returns the BDD that is true if the file's version is in `numbers`.
    pub fn build_version_set(&mut self, numbers: &[u64]) -> BddRef {
        let numbers: HashSet<_> = numbers.iter().collect();
        let value_of = |number| {
            if numbers.contains(number) { TRUE } else { FALSE }
        };
        let mut terminals: Vec<_> = self.versions.iter().map(value_of).collect();
        let last = terminals.pop().unwrap_or(TRUE);
        let earlier = terminals.into_iter().enumerate().rev();
        earlier.fold(last, |rest, (index, terminal)| {
            self.intern_node(BddVariable::Version(index), terminal, rest)
        })
    }

    /// Returns the conjunction of `function` and `condition`.
    pub fn and_condition(&mut self, function: BddRef, condition: &Condition) -> BddRef {
        let operand = self.build_condition(condition);
        self.and(function, operand)
    }

    pub fn and(&mut self, a: BddRef, b: BddRef) -> BddRef {
        self.apply_ite(a, b, FALSE)
    }

    pub fn or(&mut self, a: BddRef, b: BddRef) -> BddRef {
        self.apply_ite(a, TRUE, b)
    }

    pub fn and_not(&mut self, a: BddRef, b: BddRef) -> BddRef {
        self.apply_ite(b, FALSE, a)
    }

    /// Sets `accumulator` to `accumulator or operand`, and returns whether `operand` and the old
    /// `accumulator` can both be true.
    pub fn or_assign(&mut self, accumulator: &mut BddRef, operand: BddRef) -> bool {
        let overlap = self.and(*accumulator, operand) != FALSE;
        *accumulator = self.or(*accumulator, operand);
        overlap
    }

    /// Existentially quantifies the field variables. The result depends only on the version and the
    /// switches, so it is meaningful outside the record.
    pub fn exists_fields(&mut self, function: BddRef) -> BddRef {
        let Node { variable, high, low } = self.nodes[function.0];
        match variable {
            BddVariable::Terminal => function,
            BddVariable::Value(..) | BddVariable::Bit(..) => TRUE,
            BddVariable::Version(_) | BddVariable::Switch(_) => {
                if let Some(&cached) = self.exists_cache.get(&function) {
                    return cached;
                }
                let (high, low) = (self.exists_fields(high), self.exists_fields(low));
                let quantified = self.intern_node(variable, high, low);
                self.exists_cache.insert(function, quantified);
                quantified
            }
        }
    }

    /// Returns the versions and switches under which some field values make `function` false.
    pub fn exists_fields_not(&mut self, function: BddRef) -> BddRef {
        let complement = self.and_not(TRUE, function);
        self.exists_fields(complement)
    }

    fn intern_node(&mut self, variable: BddVariable, high: BddRef, low: BddRef) -> BddRef {
        if high == low {
            return high;
        }
        self.variables.insert(variable);
        *self.unique_table.entry(Node { variable, high, low }).or_insert_with_key(|node| {
            self.nodes.push(*node);
            BddRef(self.nodes.len() - 1)
        })
    }

    /// Returns the two cofactors of `function`: first for `variable` true, then for `variable`
    /// false. No variable of `function` may precede `variable`.
    fn get_cofactors(&self, function: BddRef, variable: BddVariable) -> (BddRef, BddRef) {
        let node = self.nodes[function.0];
        if node.variable == variable { (node.high, node.low) } else { (function, function) }
    }

    /// The if-then-else operator, from which the other operators are derived.
    fn apply_ite(&mut self, condition: BddRef, then: BddRef, otherwise: BddRef) -> BddRef {
        let key = [condition, then, otherwise];
        if condition == TRUE || then == otherwise {
            return then;
        } else if condition == FALSE {
            return otherwise;
        } else if let Some(&cached) = self.ite_cache.get(&key) {
            return cached;
        } else if self.is_exhausted() {
            return FALSE;
        }
        let [a, b, c] = key.map(|function| self.nodes[function.0].variable);
        let top_variable = a.min(b).min(c);
        // Recursing from `array::map` would multiply the stack usage of an unoptimized build.
        let [a, b, c] = key.map(|function| self.get_cofactors(function, top_variable));
        let high = self.apply_ite(a.0, b.0, c.0);
        let low = self.apply_ite(a.1, b.1, c.1);
        let result = self.intern_node(top_variable, high, low);
        self.ite_cache.insert(key, result);
        result
    }
}
