//! Lowers the omission of the sections that the version being written does not allow.

use std::collections::BTreeMap;

use super::builder::{FunctionBuilder, all_of, any_of, call, has_bits, negate};
use super::syntax::Operator::NotEqual;
use super::syntax::{Access, Expr, Label, Local};
use crate::ir::{Directory, FieldId, SectionId};
use crate::loss::{ConditionalSection, find_conditional_section};

/// The kinds of section that a writer can omit.
pub(super) struct OmittedSections {
    sections: BTreeMap<SectionId, ConditionalSection>,
    /// For each kind whose omission also omits an index section, the variable that counts the
    /// sections of that kind in the file.
    counts: BTreeMap<u64, Local>,
}

impl OmittedSections {
    /// Appends the statements that the result of `lower_test` depends on.
    pub fn declare(builder: &mut FunctionBuilder<'_>) -> Self {
        let spec = builder.spec;
        let ids = || (0..spec.sections.len()).map(SectionId);
        let sections: BTreeMap<_, _> =
            ids().filter_map(|id| Some((id, find_conditional_section(spec, &spec[id])?))).collect();
        let mut counts = BTreeMap::new();
        for case in sections.values().flat_map(|section| &section.cases) {
            for &kind in &case.indexed_kinds {
                counts.entry(kind).or_insert_with(|| builder.declare_number("stream_count", 0));
            }
        }
        if !counts.is_empty() {
            builder.build_section_loop(|builder, _, section| {
                if let Some(&count) = section.and_then(|id| counts.get(&spec[id].kind)) {
                    builder.increase(count, 1);
                }
            });
        }
        Self { sections, counts }
    }

    /// Returns whether every version stores every section.
    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    /// Returns the test for whether sections of the kind `section` are omitted.
    pub fn lower_test(&self, builder: &FunctionBuilder<'_>, section: Option<SectionId>) -> Expr {
        let conditional = section.and_then(|id| self.sections.get(&id));
        any_of(conditional.iter().flat_map(|conditional| &conditional.cases).map(|case| {
            let is_forbidden = negate(builder.lower_condition(&case.stored_if));
            if case.indexed_kinds.is_empty() {
                return is_forbidden;
            }
            let tests = case.indexed_kinds.iter().map(|kind| NotEqual.apply(self.counts[kind], 0));
            all_of([is_forbidden, any_of(tests)])
        }))
    }

    /// Reports each omitted section that has a non-default value, or a flag outside its group.
    pub fn lower_loss_checks(&self, builder: &mut FunctionBuilder<'_>, directory: &Directory) {
        if self.is_empty() {
            return;
        }
        let spec = builder.spec;
        builder.build_section_loop(|builder, _, section| {
            let Some((&id, conditional)) = section.and_then(|id| self.sections.get_key_value(&id))
            else {
                return;
            };
            let content = &spec[id].content;
            let has_flags = has_bits(Access::SectionFlags, !directory.group_mask());
            let field_tests = (0..content.fields.len())
                .map(|field| Expr::IsSet(Access::SectionField(id, FieldId(field))));
            let has_data = any_of([has_flags].into_iter().chain(field_tests));
            builder.build_if(all_of([self.lower_test(builder, section), has_data]), |builder| {
                let (label, message) = (Label::new(&content.name), conditional.message.as_str());
                builder.push_call(call!(ReportLoss, label, "", message, 1));
            });
        });
    }
}
