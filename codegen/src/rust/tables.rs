//! Emits a marker type for each table, and accessors for the tables that sections store.

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::{Field, Section, Shape, TableId};

use super::expressions::{emit_doc, emit_number, emit_number_array};
use super::generator::Generator;
use super::names;

impl<'a> Generator<'a> {
    pub(super) fn emit_table_markers(&self) -> TokenStream {
        let tables = &self.spec.tables;
        let docs: Vec<_> = tables.iter().map(|table| emit_doc(&table.doc, &table.name)).collect();
        let markers = tables.iter().map(|table| names::type_ident(&table.name));
        let fields: Vec<_> = tables.iter().map(|table| names::field_ident(&table.name)).collect();
        let implementations = (0..tables.len()).map(|index| {
            let marker = self.emit_table_path(TableId(index));
            let index = emit_number(index as u64);
            quote! {
                impl codec::Table for #marker {
                    const INDEX: usize = #index;
                }
            }
        });
        quote! {
            #(#implementations)*

            /// A marker type for each table, so that ids of different tables cannot be mixed.
            pub mod table {
                #(
                    #docs
                    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
                    pub struct #markers {}
                )*

                /// The number of entries in each table.
                #[derive(Clone, Copy, Debug)]
                pub struct Lengths {
                    #(#docs pub #fields: u32,)*
                }

                impl Lengths {
                    /// Sets the length of every table to `length`.
                    #[allow(unused_variables)]
                    pub fn all(length: u32) -> Self {
                        Self { #(#fields: length,)* }
                    }
                }
            }
        }
    }

    /// The sections that store `table`, each with the field that stores it.
    pub(super) fn sections_storing(
        &self,
        table: TableId,
    ) -> impl Iterator<Item = (&'a Section, &'a Field)> + Clone + use<'a> {
        self.spec.sections.iter().filter_map(move |section| {
            let mut fields = section.content.fields.iter();
            Some((section, fields.find(|field| field.shape == Shape::Table(table))?))
        })
    }

    /// Emits the type of a borrowed `table`.
    fn emit_table_handle_type(&self, table: TableId) -> TokenStream {
        match self.spec[table].entry {
            Some(entry) => {
                let entry = self.emit_type(&Shape::Record(entry));
                quote!((&[#entry], &Arena))
            }
            None => {
                let names = self.emit_type(&Shape::Table(table));
                quote!(&#names)
            }
        }
    }

    /// Emits the method that returns the last `table` in a file.
    pub(super) fn emit_last_table_method(&self, table: TableId) -> Option<TokenStream> {
        self.sections_storing(table).next()?;
        let name = &self.spec[table].name;
        let (method, accessor) =
            (names::affixed_ident("", name, "_table"), names::table_accessor(name));
        let handle = self.emit_table_handle_type(table);
        let doc = format!(
            " The last `{name}` table in the file. Fails if its section cannot be decoded."
        );
        Some(quote! {
            #[doc = #doc]
            pub fn #method(&self) -> codec::Result<Option<#handle>> {
                Section::#accessor(&self.directory, usize::MAX)
            }
        })
    }

    /// Emits the function that returns the `table` that a section refers to.
    pub(super) fn emit_table_accessor(&self, table: TableId) -> Option<TokenStream> {
        self.sections_storing(table).next()?;
        let kinds: Vec<_> = self.sections_storing(table).map(|(section, _)| section.kind).collect();
        let arms = self.sections_storing(table).map(|(section, field)| {
            let variant = names::type_ident(&section.content.name);
            let field = names::member_ident(&field.name);
            let handle = match self.spec[table].entry {
                Some(_) => quote!((&content.arena[content.#field], &content.arena)),
                None => quote!(&content.#field),
            };
            quote!(Self::#variant(content) => Some(#handle),)
        });
        let name = &self.spec[table].name;
        let method = names::table_accessor(name);
        let handle = self.emit_table_handle_type(table);
        let kinds = emit_number_array(&kinds);
        let doc = format!(" The `{name}` table that section `section_index` refers to.");
        Some(quote! {
            #[doc = #doc]
            pub fn #method(directory: &codec::Directory<Self>, section_index: usize) -> codec::Result<Option<#handle>> {
                directory.find_last_before(section_index, &#kinds, |section| match section {
                    #(#arms)*
                    _ => None,
                })
            }
        })
    }
}
