//! Emits the structs of records, options and sections.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{Field, FieldId, SectionId};

use super::context::Context;
use crate::rust::expressions::{emit_doc, emit_number};
use crate::rust::names;

impl Context<'_> {
    pub(super) fn emit_fields(
        &self,
        fields: &[Field],
        get_ident: impl Fn(FieldId) -> Ident,
    ) -> TokenStream {
        let emit_field = |(index, field): (usize, &Field)| {
            let doc = emit_doc(self.spec.field_doc(field), &field.name);
            let (name, ty) = (get_ident(FieldId(index)), self.emit_type(&field.shape));
            quote!(#doc pub #name: #ty,)
        };
        fields.iter().enumerate().map(emit_field).collect()
    }

    /// Emits a record or a section. The derived order is the order of a sorted table.
    fn emit_struct(&self, doc: &TokenStream, name: &Ident, fields: &[Field]) -> TokenStream {
        let fields = self.emit_fields(fields, |id| names::field_ident(&fields[id.0].name));
        let serde = self.emit_serde_derive(true);
        quote! {
            #doc
            #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #serde
            pub struct #name { #fields }
        }
    }

    pub(super) fn emit_records(&self) -> TokenStream {
        let records = self.spec.types.iter().map(|ty| {
            self.emit_struct(&emit_doc(&ty.doc, &ty.name), &self.struct_ident(&ty.name), &ty.fields)
        });
        records.collect()
    }

    pub(super) fn emit_options(&self) -> TokenStream {
        if !self.has_options() {
            return TokenStream::new();
        }
        let fields = self.spec.options().map(|id| {
            let option = &self.spec[id];
            let (doc, name) =
                (emit_doc(&option.doc, &option.name), names::field_ident(&option.name));
            quote!(#doc pub #name: bool,)
        });
        let serde = self.emit_serde_derive(true);
        quote! {
            /// The properties of a file that the caller supplies, because the file does not store them.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            #serde
            pub struct Options { #(#fields)* }
        }
    }

    pub(super) fn emit_sections(&self) -> TokenStream {
        let spec = self.spec;
        let Some(directory) = &spec.directory else { return TokenStream::new() };
        let ids = || (0..spec.sections.len()).map(SectionId);
        let variants: Vec<_> = ids().map(|id| self.section_ident(id)).collect();
        let docs = ids().map(|id| emit_doc(&spec[id].content.doc, &spec[id].content.name));
        let structs = ids().map(|id| self.enter_submodule().emit_section(id));
        let flags = directory.flags.iter().map(|flag| emit_flag(&flag.doc, &flag.name, flag.bit));
        let serde = self.emit_serde_derive(false);
        quote! {
            /// The content of a section.
            #[derive(Clone, Debug, PartialEq, Eq, Hash)]
            #serde
            pub enum Section {
                #(#docs #variants(section::#variants),)*
                /// A section of a kind that the spec does not declare.
                Opaque(codec::owned::UnknownSection),
            }

            /// The fields of each kind of section, and the masks of the flags.
            pub mod section {
                use super::codec;

                #(#flags)*
                #(#structs)*
            }
        }
    }

    fn emit_section(&self, id: SectionId) -> TokenStream {
        let (spec, name) = (self.spec, self.section_ident(id));
        let content = &spec[id].content;
        let item = self.emit_struct(&emit_doc(&content.doc, &content.name), &name, &content.fields);
        let flags = (spec.section_flags(&spec[id]))
            .map(|(switch, name, bit)| emit_flag(&spec[switch].doc, name, bit));
        let body =
            quote!(if let super::Section::#name(content) = section { Some(content) } else { None });
        quote! {
            #item

            impl #name { #(#flags)* }

            impl From<#name> for super::Section {
                fn from(content: #name) -> Self {
                    Self::#name(content)
                }
            }

            impl codec::owned::SectionOf<super::Section> for #name {
                fn from_section(section: &super::Section) -> Option<&Self> { #body }
                fn from_section_mut(section: &mut super::Section) -> Option<&mut Self> { #body }
            }
        }
    }
}

fn emit_flag(doc: &str, name: &str, bit: u8) -> TokenStream {
    let (doc, name, bit) = (emit_doc(doc, name), names::constant_ident(name), emit_number(bit));
    quote!(#doc pub const #name: u64 = 1 << #bit;)
}
