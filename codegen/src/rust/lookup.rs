//! Emits methods that fetch a single record through the indexes in a file's sections.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{Section, Shape};
use sampleprof_spec::plan::Index;

use super::generator::Generator;
use super::names;

impl Generator<'_> {
    /// Emits one method per indexed record type and key.
    pub(super) fn emit_lookups(&self) -> TokenStream {
        let mut lookups: BTreeMap<Ident, Vec<(&Section, &Index)>> = BTreeMap::new();
        for index_section in &self.spec.sections {
            let supports_lookup = |index: &&Index| index.lead.is_none() && !index.from_file;
            for index in index_section.content.indexes().filter(supports_lookup) {
                let record_type = &self.spec[self.spec[index.form].of];
                let name =
                    format!("{} by {}", record_type.name, self.spec.index_key_field(index).name);
                let indexes = lookups.entry(names::affixed_ident("find_", &name, "")).or_default();
                if indexes.last().is_none_or(|last| last.0.kind != index_section.kind) {
                    indexes.push((index_section, index));
                }
            }
        }
        lookups.iter().map(|(name, indexes)| self.emit_lookup(name, indexes)).collect()
    }

    fn emit_lookup(&self, name: &Ident, indexes: &[(&Section, &Index)]) -> TokenStream {
        let (_, index) = indexes[0];
        let row = self.emit_type(&Shape::Record(self.spec[index.form].of));
        let (id, key_of) = (self.emit_type(&Shape::Ref(index.table)), self.emit_key_closure(index));
        let searches = indexes.iter().map(|&(index_section, index)| {
            let target = &index.section.map_or(index_section, |target| &self.spec[target]).content;
            let stream = names::member_ident(&target.fields[index.stream.0].name);
            let (index_section, target) = (names::type_ident(&index_section.content.name), names::type_ident(&target.name));
            quote! {
                for index_section in self.directory.all::<section::#index_section>() {
                    let (section_index, index_section) = index_section?;
                    if let Some(offset) = index_section.index.offset_of(key.index() as u32) {
                        let target = self.directory.find_paired::<section::#target>(section_index)?;
                        let record = target.map(|(_, target)| target.#stream.fetch(offset, key, #key_of, arena));
                        return record.transpose();
                    }
                }
            }
        });
        quote! {
            /// Looks up `key` in the index, decodes only that record, and appends its lists to
            /// `arena`.
            ///
            /// # Errors
            /// If the index or the record is corrupt.
            pub fn #name(&self, key: #id, arena: &mut Arena) -> codec::Result<Option<#row>> {
                #(#searches)*
                Ok(None)
            }
        }
    }
}
