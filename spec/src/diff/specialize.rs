//! Partially evaluates a spec's conditions for a given version and set of options.

use std::cell::Cell;

use super::side::Side;
use crate::ir::{Spec, SwitchSource};
use crate::plan::Condition;

/// Approximate number of bytes that inlined records may occupy, for one side at one version.
const INLINING_BUDGET: usize = 16 << 20;

/// One side of a comparison, at one version.
pub(super) struct SpecializedSpec<'a> {
    pub spec: &'a Spec,
    pub version: Option<u64>,
    /// The file kinds that accept `fallback_version` are compared even if they reject `version`.
    pub fallback_version: Option<u64>,
    /// The remaining part of [`INLINING_BUDGET`]. Inlining can grow a plan exponentially.
    pub inlining_budget: Cell<usize>,
    /// The value of each switch, or `None` if both values are compared.
    switches: Vec<Option<bool>>,
}

impl<'a> SpecializedSpec<'a> {
    pub fn new(side: Side<'a>, version: Option<u64>, other: Side<'_>) -> Self {
        let switches = side.spec.switches.iter().map(|switch| {
            let is_on = side.options.contains(&switch.name);
            let is_unconstrained = other.spec.find_option(&switch.name).is_some()
                && !other.options.contains(&switch.name);
            (switch.source == SwitchSource::Caller && (is_on || !is_unconstrained)).then_some(is_on)
        });
        SpecializedSpec {
            spec: side.spec,
            version,
            fallback_version: None,
            inlining_budget: Cell::new(INLINING_BUDGET),
            switches: switches.collect(),
        }
    }

    pub fn has_version_in(&self, versions: &[u64]) -> bool {
        self.version.is_none_or(|version| versions.contains(&version))
    }

    /// Returns the value of an atomic test, if the version or the options determine it.
    pub fn evaluate_atom(&self, atom: &Condition) -> Option<bool> {
        match atom {
            Condition::Version(versions) => Some(self.has_version_in(versions)),
            Condition::Switch(switch) => self.switches[switch.0],
            _ => None,
        }
    }
}

/// Returns the value of `condition`, or `Err` with the part that `evaluate_atom` leaves undecided.
pub(super) fn evaluate_condition(
    condition: &Condition,
    evaluate_atom: &impl Fn(&Condition) -> Option<bool>,
) -> Result<bool, Condition> {
    let (operands, operator, short_circuit_value): (_, fn(_) -> _, _) = match condition {
        Condition::All(operands) => (operands, Condition::All, false),
        Condition::Any(operands) => (operands, Condition::Any, true),
        Condition::Not(operand) => {
            return evaluate_condition(operand, evaluate_atom)
                .map(|is_true| !is_true)
                .map_err(|undecided| Condition::Not(Box::new(undecided)));
        }
        atom => return evaluate_atom(atom).ok_or_else(|| atom.clone()),
    };
    let mut residual = Vec::new();
    for operand in operands {
        match evaluate_condition(operand, evaluate_atom) {
            Ok(value) if value == short_circuit_value => return Ok(value),
            Ok(_) => {}
            Err(undecided) => residual.push(undecided),
        }
    }
    match residual.len() {
        0 => Ok(!short_circuit_value),
        1 => Err(residual.remove(0)),
        _ => Err(operator(residual)),
    }
}

/// Returns the first atomic test of `condition`.
pub(super) fn find_first_atom(condition: &Condition) -> &Condition {
    match condition {
        Condition::Not(operand) => find_first_atom(operand),
        Condition::All(operands) | Condition::Any(operands) => find_first_atom(&operands[0]),
        atom => atom,
    }
}
