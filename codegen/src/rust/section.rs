//! Emits the struct, reader and writer of one kind of section.

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::{Section, Shape};
use sampleprof_spec::loss::find_conditional_section;

use super::container::emit_unknown_blocks_test;
use super::expressions::{emit_doc, emit_lint_allowances, emit_number};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_section_struct(&self, section: &Section) -> TokenStream {
        let content = &section.content;
        let doc = emit_doc(&content.doc, &content.name);
        let name = names::type_ident(&content.name);
        // A section may have the same name as a record.
        let members = Generator { in_submodule: true, ..*self }.emit_members(content);
        quote!(#doc #[derive(Clone, Debug, Default)] pub struct #name { #members })
    }

    pub(super) fn emit_section_codec(&self, section: &Section) -> TokenStream {
        let content = &section.content;
        let label = &content.name;
        let name = names::type_ident(&content.name);
        let kind = emit_number(section.kind);
        let (read, write) = (self.emit_read_container(content), self.emit_write_container(content));
        let lengths = section.needs.iter().map(|&table| self.emit_length_update(table));
        let streams = content.fields.iter().filter(|field| matches!(field.shape, Shape::Stream(_)));
        let streams = streams.map(|field| names::member_ident(&field.name));
        let numberings = self.emit_table_numberings(content);
        let has_unknown_blocks = emit_unknown_blocks_test(content);
        let omit = find_conditional_section(self.spec, section).map(|_| {
            let body = self.emit_section_omission(content);
            quote! {
                fn omit_content(&self, tables: &mut codec::Tables) -> codec::Result<codec::OmittedContent> {
                    #body
                }
            }
        });
        let allow = emit_lint_allowances();
        quote! {
            impl From<section::#name> for Section {
                fn from(content: section::#name) -> Self {
                    Self::#name(content)
                }
            }

            impl codec::Content<Section> for section::#name {
                const KIND: u64 = #kind;

                fn from_section(section: &Section) -> Option<&Self> {
                    match section {
                        Section::#name(content) => Some(content),
                        _ => None,
                    }
                }
            }

            #allow
            impl section::#name {
                fn read(
                    directory: &codec::Directory<Section>,
                    section_index: usize,
                    input: &mut codec::Cursor,
                    source: &codec::Bytes,
                    scope: &mut Scope,
                ) -> codec::Result<Self> {
                    let is_eager = directory.is_eager();
                    #(#lengths)*
                    #read
                    #(row.#streams.set_section_name(#label, directory.is_packed(section_index));)*
                    Ok(row)
                }

                fn has_unknown_blocks(&self) -> bool {
                    #has_unknown_blocks
                }

                fn number_tables(&self, scope: &Scope, tables: &mut codec::Tables) -> codec::Result<()> {
                    let (row, arena) = (self, &self.arena);
                    #numberings
                    Ok(())
                }

                #omit

                fn write(
                    &self,
                    directory: &codec::Directory<Section>,
                    section_index: usize,
                    context: &codec::WriteContext<Scope>,
                    output: &mut codec::Sink,
                ) -> codec::Result<()> {
                    let scope = &context.scopes[section_index];
                    #write
                    Ok(())
                }
            }
        }
    }
}
