//! Derives the properties that depend on all plans, so that back ends need not compute them:
//! `Form::recursive`, `Table::referenced` and `Section::needs`.

use std::collections::BTreeSet;

use crate::ir::{FieldId, FormId, Shape, Spec, TableId};
use crate::plan::Step;

/// The forms and tables that one plan references directly.
struct References {
    forms: BTreeSet<FormId>,
    tables: BTreeSet<TableId>,
}

impl References {
    fn from_plan(plan: &[Step]) -> References {
        References {
            forms: Step::stored_fields(plan).filter_map(|(_, wire)| wire.record_form()).collect(),
            tables: Step::walk_preorder(plan).filter_map(Step::referenced_table).collect(),
        }
    }

    /// Returns the forms that the plan contains at any depth, given the references of every form.
    fn find_reachable_forms(&self, forms: &[References]) -> Vec<FormId> {
        let mut is_reachable = vec![false; forms.len()];
        let mut pending = vec![self];
        let mut reachable = Vec::new();
        while let Some(references) = pending.pop() {
            for &form in &references.forms {
                if !std::mem::replace(&mut is_reachable[form.0], true) {
                    pending.push(&forms[form.0]);
                    reachable.push(form);
                }
            }
        }
        reachable
    }
}

pub(super) fn derive_properties(spec: &mut Spec) {
    let forms: Vec<_> = spec.forms.iter().map(|form| References::from_plan(&form.plan)).collect();
    for (id, form) in spec.forms.iter_mut().enumerate() {
        form.recursive = forms[id].find_reachable_forms(&forms).contains(&FormId(id));
    }

    let containers: Vec<_> =
        spec.containers().map(|container| References::from_plan(&container.plan)).collect();
    for table in forms.iter().chain(&containers).flat_map(|references| &references.tables) {
        spec.tables[table.0].referenced = true;
    }

    let section_tables: BTreeSet<_> =
        spec.sections.iter().flat_map(|section| section.content.tables()).collect();
    for (section, references) in spec.sections.iter_mut().zip(&containers[spec.files.len()..]) {
        let nested = references.find_reachable_forms(&forms).into_iter().map(|form| &forms[form.0]);
        let referenced =
            nested.chain([references]).flat_map(|references| &references.tables).copied().collect();
        let content = &section.content;
        let always_stored = (content.fields.iter().enumerate())
            .filter(|&(field, _)| always_stores(&content.plan, FieldId(field)))
            .filter_map(|(_, field)| match field.shape {
                Shape::Table(table) => Some(table),
                _ => None,
            });
        let stored_elsewhere = &section_tables - &always_stored.collect();
        section.needs = stored_elsewhere.intersection(&referenced).copied().collect();
    }
}

fn always_stores(plan: &[Step], target: FieldId) -> bool {
    plan.iter().any(|step| match step {
        Step::Field { field, .. } => *field == target,
        Step::If { .. } | Step::Sized { .. } => {
            (step.branches().iter()).all(|branch| always_stores(branch, target))
        }
        _ => false,
    })
}
