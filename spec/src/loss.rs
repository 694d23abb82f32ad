//! Finds the fields that a [plan](crate::plan) serializes only under some condition. Writing a
//! non-default value of such a field while its condition is false is a `data_loss` error. The same
//! holds for a section that only some versions allow.

use std::collections::BTreeMap;

use crate::ir::{Field, FieldId, Section, Spec};
use crate::notation::IrPrinter;
use crate::plan::{Condition, Step};

/// A field that a plan stores on some paths, but not on all.
#[derive(Clone, Debug, PartialEq)]
pub struct ConditionalField {
    /// The field.
    pub field: FieldId,
    /// The condition under which the field is stored. An enclosing tagged block adds nothing to the
    /// condition, because a writer omits only a block whose fields have their default values.
    pub stored_if: Condition,
    /// The message of the `data_loss` error. It names the first version that stores the field, the
    /// condition, or both.
    pub message: String,
}

/// Describes when a writer omits the sections of one kind.
#[derive(Clone, Debug, PartialEq)]
pub struct ConditionalSection {
    /// The section is omitted if any of these cases applies.
    pub cases: Vec<OmissionCase>,
    /// The message of the `data_loss` error. It names the section, and the first version that
    /// stores it.
    pub message: String,
}

/// One reason to omit a section.
#[derive(Clone, Debug, PartialEq)]
pub struct OmissionCase {
    /// The case applies only if this condition is false. It tests only the version.
    pub stored_if: Condition,
    /// If not empty, the case applies only if the file has a section of one of these kinds.
    pub indexed_kinds: Vec<u64>,
}

/// Returns when a writer omits `section`, or `None` if it never does. A section is omitted if the
/// version does not allow it, or if it has no fields and only indexes sections that are omitted.
pub fn find_conditional_section(spec: &Spec, section: &Section) -> Option<ConditionalSection> {
    let own_case = (section.allowed.clone())
        .map(|stored_if| OmissionCase { stored_if, indexed_kinds: Vec::new() });
    let cases: Vec<_> = own_case.into_iter().chain(find_index_case(spec, section)).collect();
    if cases.is_empty() {
        return None;
    }
    let stored_if = Condition::All(cases.iter().map(|case| case.stored_if.clone()).collect());
    let requirement = format_requirement(IrPrinter { spec, fields: &[] }, &stored_if);
    let name = &section.content.name;
    let message = format!("section {name} would be lost: storing it requires {requirement}");
    Some(ConditionalSection { cases, message })
}

fn find_index_case(spec: &Spec, section: &Section) -> Option<OmissionCase> {
    let indexed: BTreeMap<_, _> = (section.content.indexes())
        .map(|index| {
            let indexed = &spec[index.section?];
            Some((indexed.kind, indexed.allowed.clone()?))
        })
        .collect::<Option<_>>()?;
    let is_redundant = indexed.values().all(|allowed| Some(allowed) == section.allowed.as_ref());
    let (indexed_kinds, conditions) = indexed.into_iter().unzip();
    (section.content.fields.is_empty() && !is_redundant)
        .then_some(OmissionCase { stored_if: Condition::Any(conditions), indexed_kinds })
}

/// For each field in a plan, the condition under which the field is stored, or `None` if it is
/// always stored.
type StorageConditions = BTreeMap<FieldId, Option<Condition>>;

/// Lists the conditional fields of `plan` by ascending id. `fields` must be the field list of the
/// type or container that owns `plan`.
pub fn find_conditional_fields(
    spec: &Spec,
    fields: &[Field],
    plan: &[Step],
) -> Vec<ConditionalField> {
    let conditional = collect_conditions(plan).into_iter().filter_map(|(field, stored_if)| {
        let stored_if = stored_if?;
        let requirement = format_requirement(IrPrinter { spec, fields }, &stored_if);
        let message = format!("the value would be lost: storing it requires {requirement}");
        Some(ConditionalField { field, stored_if, message })
    });
    conditional.collect()
}

fn collect_conditions(plan: &[Step]) -> StorageConditions {
    let mut conditions = StorageConditions::new();
    let mut add_alternative = |field, added: Option<Condition>| {
        let merged = match conditions.remove(&field) {
            None => added,
            Some(earlier) => earlier.zip(added).map(|pair| match pair {
                (Condition::Any(mut tests), added) => {
                    tests.push(added);
                    Condition::Any(tests)
                }
                (earlier, added) => Condition::Any(vec![earlier, added]),
            }),
        };
        conditions.insert(field, merged);
    };
    for step in plan {
        match step {
            Step::Field { field, .. } => add_alternative(*field, None),
            Step::If { condition, then, otherwise } => {
                let mut otherwise = collect_conditions(otherwise);
                for (field, inner) in collect_conditions(then) {
                    if inner.is_none() && otherwise.get(&field) == Some(&None) {
                        otherwise.remove(&field);
                        add_alternative(field, None);
                    } else {
                        add_alternative(field, Some(conjoin(condition.clone(), inner)));
                    }
                }
                for (field, inner) in otherwise {
                    let negated = Condition::Not(Box::new(condition.clone()));
                    add_alternative(field, Some(conjoin(negated, inner)));
                }
            }
            _ => {
                for (field, inner) in step.branches().into_iter().flat_map(collect_conditions) {
                    add_alternative(field, inner);
                }
            }
        }
    }
    conditions
}

fn conjoin(outer: Condition, inner: Option<Condition>) -> Condition {
    match inner {
        None => outer,
        Some(Condition::All(tests)) => Condition::All([vec![outer], tests].concat()),
        Some(inner) => Condition::All(vec![outer, inner]),
    }
}

fn format_requirement(printer: IrPrinter<'_>, stored_if: &Condition) -> String {
    let outcomes: Vec<_> = (printer.spec.versions.iter())
        .map(|version| (version.number, stored_if.evaluate_for_version(version.number)))
        .collect();
    let is_restricted = outcomes.iter().any(|(_, outcome)| *outcome == Some(false));
    let first = outcomes.iter().find(|(_, outcome)| is_restricted && *outcome != Some(false));
    let condition = printer.format_condition(stored_if);
    match first {
        Some((version, Some(true))) => format!("version {version}"),
        Some((version, _)) => format!("version {version} and the condition `{condition}`"),
        None => format!("the condition `{condition}`"),
    }
}
