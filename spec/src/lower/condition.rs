//! Lowers conditions. A version range becomes the list of its versions in declaration order, so
//! version numbers need not be ascending.

use super::context::Lowerer;
use super::statement::PlanBuilder;
use crate::ast::{self, Name, Number, VersionRange};
use crate::diagnostic::Fault;
use crate::ir::{FieldId, SectionId, Shape, SwitchId};
use crate::plan::{Condition, Encoding, Int};

impl PlanBuilder<'_, '_> {
    pub(super) fn lower_condition(&mut self, condition: &ast::Condition) -> Option<Condition> {
        Some(match condition {
            ast::Condition::Equals(name, _) | ast::Condition::HasBits(name, _)
                if let Some(measure) = self.measures.get(&name.value) =>
            {
                let message = format!("`{name}` is a measure, which a condition cannot test");
                let error = Fault::UnknownField.at(name.span, message);
                let help = "the language cannot express a condition on a count, size or offset yet";
                return self
                    .fail(error.with_related(measure.span, "declared here").with_help(help));
            }
            ast::Condition::Switch { section: None, name } if self.is_field(name) => {
                let message = format!("expected an option or flag, found field `{name}`");
                let help = format!("test its value, as in `{name} != 0`");
                return self.fail(Fault::UnknownSwitch.at(name.span, message).with_help(help));
            }
            ast::Condition::Switch { section, name } => Condition::Switch(
                self.lowerer.resolve_switch(section.as_ref(), name, self.current_section())?,
            ),
            ast::Condition::Versions(range) => {
                Condition::Version(self.lowerer.lower_version_range(*range)?)
            }
            ast::Condition::Equals(field, value) => {
                Condition::Equals(self.resolve_tested_field(field, *value)?, value.value)
            }
            ast::Condition::HasBits(field, mask) => {
                Condition::HasBits(self.resolve_tested_field(field, *mask)?, mask.value)
            }
            ast::Condition::Not(test) => Condition::Not(Box::new(self.lower_condition(test)?)),
            ast::Condition::All(tests) => Condition::All(self.lower_conditions(tests)?),
            ast::Condition::Any(tests) => Condition::Any(self.lower_conditions(tests)?),
        })
    }

    fn lower_conditions(&mut self, tests: &[ast::Condition]) -> Option<Vec<Condition>> {
        let lowered: Vec<_> = tests.iter().map(|test| self.lower_condition(test)).collect();
        lowered.into_iter().collect()
    }

    fn is_field(&self, name: &Name) -> bool {
        self.fields.names.get(&name.value).is_some()
            && self.lowerer.find_unqualified_switch(name, self.current_section()).is_none()
    }

    /// Resolves the field that a condition compares with `number`, and checks that `number` fits in
    /// the field's width.
    fn resolve_tested_field(&mut self, name: &Name, number: Number) -> Option<FieldId> {
        let Some(found) = self.fields.names.get(&name.value) else {
            let message = format!("no field `{name}` precedes this condition");
            let error = Fault::UnknownField.at(name.span, message);
            let help = "a condition can test only an earlier integer field of the same record";
            let error =
                error.with_help(help).with_suggestion(&name.value, self.fields.names.iter_names());
            return self.fail(error);
        };
        let (field, wire) = found?;
        let Shape::Int(bits) = self.fields.list[field.0].shape else {
            let message = format!("field `{name}` is not an integer");
            let error = Fault::ShapeMismatch.at(name.span, message);
            return self.fail(error.with_related(wire, "its wire is declared here"));
        };
        self.lowerer.check_fits(number, Int { bits, encoding: Encoding::Uleb })?;
        Some(field)
    }
}

impl Lowerer<'_> {
    /// Looks up an unqualified name: first among the flags of `current_section`, then among the
    /// options.
    fn find_unqualified_switch(
        &self,
        name: &Name,
        current_section: Option<SectionId>,
    ) -> Option<SwitchId> {
        let flag = current_section.and_then(|section| self.flags[section.0].get(&name.value));
        flag.or_else(|| self.options.get(&name.value))
    }

    fn resolve_switch(
        &mut self,
        section: Option<&Name>,
        name: &Name,
        current_section: Option<SectionId>,
    ) -> Option<SwitchId> {
        if let Some(section) = section {
            let section = self.sections.resolve(section, Fault::UnknownSection, self.sink)?;
            return self.flags[section.0].resolve(name, Fault::UnknownSwitch, self.sink);
        }
        if let Some(switch) = self.find_unqualified_switch(name, current_section) {
            return Some(switch);
        }
        let message = format!("unknown option or flag `{name}`");
        let section_flags =
            current_section.into_iter().flat_map(|section| self.flags[section.0].iter_names());
        let error = Fault::UnknownSwitch.at(name.span, message);
        let error = match self.flags.iter().position(|flags| flags.get(&name.value).is_some()) {
            Some(declaring_section) => {
                let declaring_section = &self.spec.sections[declaring_section].content.name;
                error.with_help(format!("did you mean `{declaring_section}.{name}`?"))
            }
            None => {
                error.with_suggestion(&name.value, self.options.iter_names().chain(section_flags))
            }
        };
        self.sink.fail(error)
    }

    /// Returns the versions from `since` to `until`, inclusive.
    pub(super) fn lower_version_range(
        &mut self,
        VersionRange { since, until }: VersionRange,
    ) -> Option<Vec<u64>> {
        let declared: Vec<u64> = self.spec.versions.iter().map(|version| version.number).collect();
        let first = since.map_or(Some(0), |since| self.resolve_version_index(since, &declared));
        let end = until.map_or(Some(declared.len()), |until| {
            Some(self.resolve_version_index(until, &declared)? + 1)
        });
        let (first, end) = (first?, end?);
        if let (Some(since), Some(until)) = (since, until)
            && first >= end
        {
            let message = format!("empty version range: {since} is declared after {until}");
            return self.fail(Fault::EmptyRange.at(since.span.to(until.span), message));
        }
        Some(declared[first..end].to_vec())
    }

    fn resolve_version_index(&mut self, version: Number, declared: &[u64]) -> Option<usize> {
        declared.iter().position(|&number| number == version.value).or_else(|| {
            let numbers: Vec<_> = declared.iter().map(u64::to_string).collect();
            let help = match numbers.as_slice() {
                [] => "list the format's versions in `versions { ... }`".to_owned(),
                numbers => format!("the declared versions are {}", numbers.join(", ")),
            };
            let message = format!("version {version} is not declared");
            self.fail(Fault::UnknownVersion.at(version.span, message).with_help(help))
        })
    }
}
