//! Lowers the syntax tree to the IR: resolves names, expands groups, and reports every error that
//! is local to one statement. `check` reports the errors that depend on the paths through a plan.
//! See the [terminology](crate#terminology) for plan, form, wire, extent and measure.
//!
//! Lowering continues after an error in order to find more errors, but the resulting IR is invalid.

mod condition;
mod context;
mod declare;
mod derive;
mod directory;
mod header;
mod index;
mod int;
mod statement;
mod symbols;
mod table;
mod wire;

use crate::ast::{Body, Declaration, Item};
use crate::diagnostic::DiagnosticSink;
use crate::ir::{Container, FormId, SectionId, Spec};
use crate::load::LoadedSpec;
use crate::plan::{Condition, Step};
use crate::span_map::{PlanOwner, SpanMap};
use context::{FieldTable, Lowerer};
use statement::PlanBuilder;

pub(crate) fn lower_spec<'a>(
    loaded: &'a LoadedSpec,
    sink: &'a mut DiagnosticSink,
) -> (Spec, SpanMap) {
    let mut lowerer = Lowerer::new(loaded, sink);
    let declarations = &loaded.declarations;
    lowerer.declare_all(declarations);
    lowerer.lower_directory_and_layouts(declarations);
    lowerer.lower_records(declarations);
    lowerer.lower_sections(declarations);
    lowerer.lower_files(declarations);
    if lowerer.sink.is_empty() {
        derive::derive_properties(&mut lowerer.spec);
    }
    (lowerer.spec, lowerer.span_map)
}

impl<'a> Lowerer<'a> {
    fn lower_plan(
        &mut self,
        owner: PlanOwner,
        fields: &mut FieldTable,
        body: &'a Body,
    ) -> Vec<Step> {
        PlanBuilder::new(self, owner, fields).build_plan(body)
    }

    /// Lowers the records declared without `as` first, so that the fields of `record A` precede the
    /// fields that `record B as A` adds.
    fn lower_records(&mut self, declarations: &'a [Item<Declaration>]) {
        let mut records: Vec<_> = declarations
            .iter()
            .filter_map(|item| match &item.kind {
                Declaration::Record { base, body, .. } => Some((base.is_some(), body)),
                _ => None,
            })
            .enumerate()
            .collect();
        records.sort_by_key(|&(_, (has_base, _))| has_base);
        self.type_fields.resize_with(self.spec.types.len(), FieldTable::default);
        for (form, (_, body)) in records {
            let type_index = self.spec.forms[form].of.0;
            let mut fields = std::mem::take(&mut self.type_fields[type_index]);
            self.spec.forms[form].plan =
                self.lower_plan(PlanOwner::Form(FormId(form)), &mut fields, body);
            self.type_fields[type_index] = fields;
        }
        for (record_type, fields) in self.spec.types.iter_mut().zip(&self.type_fields) {
            record_type.fields.clone_from(&fields.list);
        }
    }

    /// Lowers the sections twice. An index can name the stream of any section, so the first pass
    /// collects all fields, and its diagnostics are discarded.
    fn lower_sections(&mut self, declarations: &'a [Item<Declaration>]) {
        self.section_fields.resize_with(self.spec.sections.len(), FieldTable::default);
        let saved = (std::mem::take(self.sink), self.duplicated_bytes);
        self.run_section_pass(declarations);
        (*self.sink, self.duplicated_bytes) = saved;
        self.run_section_pass(declarations);
    }

    fn run_section_pass(&mut self, declarations: &'a [Item<Declaration>]) {
        let sections = declarations.iter().filter_map(|item| match &item.kind {
            Declaration::Section { allowed, body, .. } => Some((allowed, body)),
            _ => None,
        });
        for (id, (allowed, body)) in sections.enumerate() {
            let mut fields = FieldTable::default();
            let plan = self.lower_plan(PlanOwner::Section(SectionId(id)), &mut fields, body);
            let allowed =
                allowed.and_then(|range| self.lower_version_range(range)).map(Condition::Version);
            let section = &mut self.spec.sections[id];
            (section.allowed, section.content.plan) = (allowed, plan);
            section.content.fields.clone_from(&fields.list);
            self.section_fields[id] = fields;
        }
    }

    fn lower_files(&mut self, declarations: &'a [Item<Declaration>]) {
        for item in declarations {
            let Declaration::File { name, body } = &item.kind else {
                continue;
            };
            let mut fields = FieldTable::default();
            let plan = self.lower_plan(PlanOwner::File(self.spec.files.len()), &mut fields, body);
            let (name, doc) = (name.value.clone(), item.doc.clone());
            self.spec.files.push(Container { name, doc, fields: fields.list, plan });
        }
    }
}
