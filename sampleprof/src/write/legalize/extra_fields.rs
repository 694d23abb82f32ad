//! Legalizes the [extra fields](crate::codecs::ExtraFields) of a profile.

use sampleprof_runtime::codec::{Form, Limits, StreamBuilder};

use super::legalizer::Legalizer;
use crate::codecs::llvm::{
    Arena, CompactBinary, ExtBinary, Function, Line, Location, RawBinary, Scope, Target, form,
};
use crate::codecs::{FieldRule, NameId, TextRule};
use crate::error::{Error, Result};
use crate::format::Format;

impl Legalizer {
    /// Omits each field that the selected format or version cannot store. Fails instead if no
    /// version was selected, and another version of the format can store the field.
    pub(super) fn legalize_extra_fields(&mut self) -> Result<()> {
        let version = self.options.version_or_default();
        let is_pinned = self.options.version.is_some() || self.options.target_release.is_some();
        for rule in self.profile.statistics().extra_fields.clone() {
            let versions = self.list_versions_storing(rule);
            let is_stored = match self.options.format {
                Format::Text => rule.text == TextRule::Comment,
                _ => versions.contains(&version),
            };
            let description = match versions.first() {
                _ if is_stored => continue,
                Some(&required_version) if !is_pinned => {
                    return Err(Error::FieldRequiresVersion { field: rule.name, required_version });
                }
                Some(required) => format!("`{}`, which requires version {required}", rule.name),
                None => format!("`{}`", rule.name),
            };
            self.warn_omitted(true, &description);
            self.profile = self.profile.transform(|mut function, arena, encoder| {
                let fields = function.all_extra_fields_mut(arena);
                fields.filter(|field| field.0 == rule).for_each(|(_, value)| *value = 0);
                encoder.push(&function, arena)
            })?;
        }
        Ok(())
    }

    fn list_versions_storing(&self, rule: FieldRule) -> Vec<u64> {
        let versions = match self.options.format {
            Format::ExtBinary => ExtBinary::VERSIONS,
            // Version 100 has its own records.
            Format::RawBinary => &RawBinary::VERSIONS[1..],
            Format::CompactBinary => CompactBinary::VERSIONS,
            Format::Text | Format::Gcc => &[],
        };
        let is_composite = self.options.composite && self.options.format == Format::ExtBinary;
        let is_stored = if is_composite {
            is_field_stored::<form::CompositeFunction>
        } else {
            is_field_stored::<form::Function>
        };
        versions.iter().copied().filter(|&version| is_stored(rule, version)).collect()
    }
}

/// Whether a value of the field survives a round trip through the form `F` in `version`. Asking the
/// codec keeps the spec the only description of what each version stores.
fn is_field_stored<F>(rule: FieldRule, version: u64) -> bool
where
    F: Form<Row = Function, Arena = Arena, Scope = Scope>,
{
    let (mut arena, name) = (Arena::default(), NameId::new(0));
    let targets = arena.store([Target::new(name, 1)]);
    let mut function = Function {
        name,
        lines: arena.store([Line::new(Location::default(), 1, targets)]),
        inlinees: arena.store([Function { name, ..Function::default() }]),
        ..Function::default()
    };
    let fields = function.all_extra_fields_mut(&mut arena);
    fields.filter(|field| field.0 == rule).for_each(|(_, value)| *value = 1);

    let scope = Scope { version, ..Scope::default() };
    let mut builder = StreamBuilder::<F>::with_limits(scope, Limits::NONE);
    let is_encoded = builder.push(&function, &arena).is_ok();
    arena.clear();
    is_encoded
        && builder.finish().read_at(0, &mut arena).is_ok_and(|mut record| {
            let mut fields = record.row.all_extra_fields_mut(&mut arena);
            fields.all(|(field_rule, value)| field_rule != rule || *value == 1)
        })
}
