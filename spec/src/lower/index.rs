//! Lowers indexes, and creates the *synthetic forms*: generated record encodings that decode only a
//! prefix of a record.

use heck::ToUpperCamelCase;

use super::context::Lowerer;
use super::statement::PlanBuilder;
use crate::ast::{self, Name};
use crate::diagnostic::Fault;
use crate::ir::{FieldId, Form, FormId, SectionId, Shape};
use crate::plan::{Index, IndexEntries, Step};
use crate::source::Span;
use crate::span_map::PlanOwner;

impl PlanBuilder<'_, '_> {
    pub(super) fn lower_index(
        &mut self,
        index: &ast::Index,
        doc: String,
        span: Span,
    ) -> Option<Index> {
        if self.is_in_record() {
            let message = "an index is allowed only in a file or section";
            return self.fail(Fault::Misplaced.at(span, message));
        }
        let (section, stream, form) = self.resolve_stream(index)?;
        let lowerer = &mut *self.lowerer;
        let (key, (_, last)) = lowerer.find_storing_steps(form, &index.key)?;
        let Shape::Ref(table) = lowerer.spec[lowerer.spec[form].of].fields[key.0].shape else {
            let message = format!("index key `{}` must be a `ref` field", index.key.value);
            return lowerer.fail(Fault::BadIndex.at(index.key.span, message));
        };
        let key_suffix = format!("KeyBy{}", index.key.value.to_upper_camel_case());
        let key_form = lowerer.intern_prefix_form(form, last, key_suffix);

        let (offset, entries, from_file, lead) = match &index.entries {
            ast::IndexEntries::Parallel { .. } if section.is_none() => {
                let message = "an `index[span]` must name the stream of another section";
                return lowerer.fail(Fault::BadIndex.at(index.stream.span, message));
            }
            ast::IndexEntries::Parallel { absent } => {
                let offset =
                    lowerer.resolve_fixed_int(&index.offset, "the offset of an `index[span]`")?;
                let absent = lowerer.check_fits(*absent, offset)?;
                (offset, IndexEntries::Parallel { absent }, false, None)
            }
            ast::IndexEntries::Pairs { from_file: true, .. }
                if !matches!(self.owner, PlanOwner::File(_)) =>
            {
                let message = "offsets in a section must be relative to the start of their stream";
                let error = Fault::BadIndex.at(index.offset.span, message);
                let help = "the language cannot express `from file` offsets in a section yet";
                return lowerer.fail(error.with_help(help));
            }
            ast::IndexEntries::Pairs { count, key, sorted, from_file, after } => {
                let [count, key, offset] =
                    [count, key, &index.offset].map(|int| lowerer.resolve_int(int));
                let lead = match after {
                    Some(after) => {
                        let (_, (first, _)) = lowerer.find_storing_steps(form, after)?;
                        Some(lowerer.intern_prefix_form(form, first, "Lead".to_owned()))
                    }
                    None => None,
                };
                let entries = IndexEntries::Pairs { count: count?, key: key?, sorted: *sorted };
                (offset?, entries, *from_file, lead)
            }
        };
        Some(Index {
            doc,
            section,
            stream,
            form,
            key,
            table,
            key_form,
            offset,
            from_file,
            lead,
            entries,
        })
    }

    /// Returns the section of the indexed stream (`None` for the current container), the stream
    /// field, and the form of its records.
    fn resolve_stream(
        &mut self,
        index: &ast::Index,
    ) -> Option<(Option<SectionId>, FieldId, FormId)> {
        let current_section = self.current_section();
        let Lowerer { sections, section_fields, sink, .. } = self.lowerer;
        let section = match &index.section {
            Some(name) if current_section.is_none() => {
                let message = "only an index in a section can name the stream of another section";
                return sink.fail(Fault::BadIndex.at(name.span, message));
            }
            Some(name) => Some(sections.resolve(name, Fault::UnknownSection, sink)?),
            None => None,
        };
        let section = section.filter(|_| section != current_section);
        let fields = section.map_or(&*self.fields, |section| &section_fields[section.0]);
        let (stream, wire) = fields.names.resolve(&index.stream, Fault::UnknownField, sink)??;
        let Shape::Stream(form) = fields.list[stream.0].shape else {
            let message = format!("`{}` is not a stream", index.stream.value);
            let error = Fault::BadIndex.at(index.stream.span, message);
            return sink.fail(error.with_related(wire, "its wire is declared here"));
        };
        Some((section, stream, form))
    }
}

impl Lowerer<'_> {
    /// Returns the field called `name`, and the indexes of the first and last top-level steps of
    /// `form` that can store it.
    fn find_storing_steps(
        &mut self,
        form: FormId,
        name: &Name,
    ) -> Option<(FieldId, (usize, usize))> {
        // The caller copies a prefix of the form, which counts toward the duplication limit.
        let step_spans = self.span_map.steps.get(&PlanOwner::Form(form))?.iter();
        self.count_duplicated_bytes(step_spans.map(|span| span.range().len()).sum(), name.span)?;
        let form = &self.spec[form];
        let (field, _) =
            self.type_fields[form.of.0].names.resolve(name, Fault::UnknownField, self.sink)??;
        let stores_field =
            |step| Step::stored_fields(std::slice::from_ref(step)).any(|stored| stored.0 == field);
        let step_range =
            form.plan.iter().position(stores_field).zip(form.plan.iter().rposition(stores_field));
        step_range.map(|step_range| (field, step_range)).or_else(|| {
            let message = format!("`{}` does not store `{name}`", form.name);
            self.sink.fail(Fault::BadIndex.at(name.span, message))
        })
    }

    /// Returns a form with the steps of `original` up to and including the step at index `last`.
    /// The form's name is the name of `original` followed by `suffix`.
    fn intern_prefix_form(&mut self, original: FormId, last: usize, suffix: String) -> FormId {
        let Lowerer { spec, records, prefix_forms, .. } = self;
        *prefix_forms.entry((original, last, suffix)).or_insert_with_key(|(.., suffix)| {
            let original = &spec[original];
            let is_unused = |name: &String| {
                records.find_collision(name).is_none()
                    && spec.forms.iter().all(|form| form.name != *name)
            };
            let numbered = (2..).map(|number| format!("{}{suffix}{number}", original.name));
            let mut names = std::iter::once(format!("{}{suffix}", original.name)).chain(numbered);
            let form = Form {
                name: names.find(is_unused).unwrap_or_default(),
                doc: format!("The start of `{}`, which an index reads.", original.name),
                of: original.of,
                plan: original.plan[..=last].to_vec(),
                recursive: false,
                synthetic: true,
            };
            spec.forms.push(form);
            FormId(spec.forms.len() - 1)
        })
    }
}
