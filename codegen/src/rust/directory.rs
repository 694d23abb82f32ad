//! Emits `Section`, the enum of all section kinds that the runtime's directory stores.

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::{Directory, TableId};
use sampleprof_spec::loss::find_conditional_section;

use super::expressions::{
    RowContext, emit_doc, emit_lint_allowances, emit_number, emit_number_array,
};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_directory(&self) -> TokenStream {
        let Some(directory) = &self.spec.directory else {
            return quote!();
        };
        let sections = &self.spec.sections;
        let docs =
            sections.iter().map(|section| emit_doc(&section.content.doc, &section.content.name));
        let variants = sections.iter().map(|section| names::type_ident(&section.content.name));
        let flags = directory.flags.iter().map(|flag| {
            let doc = emit_doc(&flag.doc, &flag.name);
            let name = names::constant_ident(&flag.name);
            let bit = emit_number(flag.bit);
            quote!(#doc pub const #name: u64 = 1 << #bit;)
        });
        let contents = sections.iter().map(|section| self.emit_section_struct(section));
        let codecs = sections.iter().map(|section| self.emit_section_codec(section));
        let tables =
            (0..self.spec.tables.len()).map(|table| self.emit_table_accessor(TableId(table)));
        let (dispatch, layouts) = (self.emit_section_trait_impl(directory), self.emit_layouts());
        quote! {
            /// The content of a section.
            #[derive(Clone, Debug)]
            #[allow(clippy::large_enum_variant)]
            pub enum Section {
                #(#docs #variants(section::#variants),)*
                /// The bytes of an empty section, or of a section of an unknown kind.
                Opaque(codec::Bytes),
            }

            impl Section {
                #(#flags)*
                #(#tables)*
            }

            /// The content of each kind of section.
            pub mod section {
                #[allow(unused_imports)]
                use super::{Arena, codec, form, table};
                #(#contents)*
            }

            #(#codecs)*
            #dispatch
            #layouts
        }
    }

    /// Emits the methods of a file that has a directory.
    pub(super) fn emit_directory_methods(&self) -> TokenStream {
        let set_layout = (!self.spec.layouts.is_empty()).then(|| {
            quote! {
                /// Reorders the sections and adds the missing ones. Sections that are not in
                /// `layout` move to the end. Fails if a section cannot be decoded.
                pub fn set_layout(&mut self, layout: Layout) -> codec::Result<()> {
                    self.directory.arrange(layout.slots(), layout.byte_order())
                }
            }
        });
        let tables =
            (0..self.spec.tables.len()).map(|table| self.emit_last_table_method(TableId(table)));
        let lookups = self.emit_lookups();
        quote!(#set_layout #(#tables)* #lookups)
    }

    /// Emits the methods of `codec::Section` that omit sections, unless no section can be omitted.
    fn emit_omission_methods(&self) -> Option<TokenStream> {
        let (mut message_arms, mut variants) = (Vec::new(), Vec::new());
        for section in &self.spec.sections {
            let Some(conditional) = find_conditional_section(self.spec, section) else {
                continue;
            };
            let tests = conditional.cases.iter().map(|case| {
                let is_stored = self.emit_condition(&case.stored_if, RowContext::NONE);
                let kinds = emit_number_array(&case.indexed_kinds);
                let has_stream = (!case.indexed_kinds.is_empty()).then(
                    || quote!(&& directory.entries().any(|entry| #kinds.contains(&entry.kind))),
                );
                quote!(!(#is_stored) #has_stream)
            });
            let (kind, message) = (emit_number(section.kind), &conditional.message);
            message_arms.push(quote!(#kind if #(#tests)||* => Some(#message),));
            variants.push(names::type_ident(&section.content.name));
        }
        (!variants.is_empty()).then(|| {
            quote! {
                fn find_omission_message(
                    directory: &codec::Directory<Self>,
                    kind: u64,
                    scope: &Scope,
                ) -> Option<&'static str> {
                    match kind { #(#message_arms)* _ => None }
                }

                fn omit_content(&self, tables: &mut codec::Tables) -> codec::Result<codec::OmittedContent> {
                    match self {
                        #(Self::#variants(content) => content.omit_content(tables),)*
                        _ => Ok(Default::default()),
                    }
                }
            }
        })
    }

    /// Emits the implementation of `codec::Section`.
    fn emit_section_trait_impl(&self, directory: &Directory) -> TokenStream {
        let sections = &self.spec.sections;
        let kinds: Vec<_> = sections.iter().map(|section| emit_number(section.kind)).collect();
        let variants: Vec<_> =
            sections.iter().map(|section| names::type_ident(&section.content.name)).collect();
        let index_kinds = (sections.iter())
            .filter(|section| section.content.indexes().any(|index| index.section.is_some()))
            .map(|section| emit_number(section.kind));
        let labels = sections.iter().map(|section| &section.content.name);
        let groups = emit_number(directory.group_mask());
        let format = self.emit_directory_format(directory);
        let restricted = sections.iter().zip(&kinds).filter_map(|(section, kind)| {
            let allowed = self.emit_condition(section.allowed.as_ref()?, RowContext::NONE);
            Some(quote!(#kind => #allowed,))
        });
        let flags = sections.iter().map(|section| {
            let flags = self.spec.section_flags(section).map(|(flag, _, bit)| {
                let (switch, bit) = (self.emit_switch(flag), emit_number(bit));
                quote!((&mut #switch, 1 << #bit))
            });
            quote!(Vec::from([#(#flags),*]))
        });
        let omission_methods = self.emit_omission_methods();
        let allow = emit_lint_allowances();
        quote! {
            #allow
            impl codec::Section for Section {
                type Scope = Scope;

                const GROUP_MASK: u64 = #groups;
                const KINDS: &[u64] = &[#(#kinds),*];
                const INDEX_KINDS: &[u64] = &[#(#index_kinds),*];

                fn directory_format(scope: &Scope) -> codec::DirectoryFormat {
                    #format
                }

                fn name(kind: u64) -> Option<&'static str> {
                    match kind { #(#kinds => Some(#labels),)* _ => None }
                }

                fn is_allowed(kind: u64, scope: &Scope) -> bool {
                    match kind { #(#restricted)* _ => true }
                }

                fn flags(kind: u64, scope: &mut Scope) -> Vec<(&mut bool, u64)> {
                    match kind { #(#kinds => #flags,)* _ => Vec::new() }
                }

                fn new_empty(kind: u64) -> Self {
                    match kind {
                        #(#kinds => Self::#variants(Default::default()),)*
                        _ => Self::Opaque(Default::default()),
                    }
                }

                fn from_opaque_bytes(bytes: codec::Bytes) -> Self {
                    Self::Opaque(bytes)
                }

                fn opaque_bytes(&self) -> Option<&codec::Bytes> {
                    match self {
                        Self::Opaque(bytes) => Some(bytes),
                        #(Self::#variants(_) => None,)*
                    }
                }

                fn read(
                    directory: &codec::Directory<Self>,
                    section_index: usize,
                    input: &mut codec::Cursor,
                    source: &codec::Bytes,
                    scope: &mut Scope,
                ) -> codec::Result<Self> {
                    match directory.entry(section_index).kind {
                        #(#kinds => section::#variants::read(directory, section_index, input, source, scope).map(Self::#variants),)*
                        _ => Ok(Self::Opaque(source.clone())),
                    }
                }

                fn has_unknown_blocks(&self) -> bool {
                    match self {
                        #(Self::#variants(content) => content.has_unknown_blocks(),)*
                        Self::Opaque(_) => false,
                    }
                }

                fn number_tables(&self, scope: &Scope, tables: &mut codec::Tables) -> codec::Result<()> {
                    match self {
                        #(Self::#variants(content) => content.number_tables(scope, tables),)*
                        Self::Opaque(_) => Ok(()),
                    }
                }

                #omission_methods

                fn write(
                    &self,
                    directory: &codec::Directory<Self>,
                    section_index: usize,
                    context: &codec::WriteContext<Scope>,
                    output: &mut codec::Sink,
                ) -> codec::Result<()> {
                    match self {
                        #(Self::#variants(content) => content.write(directory, section_index, context, output)?,)*
                        Self::Opaque(bytes) => output.write_shared(bytes.clone()),
                    }
                    Ok(())
                }
            }
        }
    }

    fn emit_directory_format(&self, directory: &Directory) -> TokenStream {
        let count = self.emit_int(directory.count);
        let entry = directory.entry.iter().map(|(role, int)| {
            let (role, int) = (names::type_ident(role.keyword()), self.emit_int(*int));
            quote!((codec::Role::#role, #int))
        });
        let packing = directory.packing.as_ref().map_or(quote!(None), |packing| {
            let (bit, hook) = (emit_number(packing.bit), self.emit_hook_path(packing.hook));
            let unpacked_size = self.emit_int(packing.unpacked_size);
            let packed_size = self.emit_int(packing.packed_size);
            quote!(Some(codec::Packing {
                flag: 1 << #bit,
                unpacked_size: #unpacked_size,
                packed_size: #packed_size,
                pack: #hook::pack,
                unpack: #hook::unpack,
            }))
        });
        quote!(codec::DirectoryFormat { count: #count, entry: Vec::from([#(#entry),*]), packing: #packing })
    }
}
