//! Emits the struct of each kind of file, with the methods that read and write it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use sampleprof_spec::ir::{Container, FieldId, Layout, SwitchSource};
use sampleprof_spec::program::FunctionId;

use super::context::Context;
use crate::rust::expressions::{emit_doc, emit_number};
use crate::rust::names;

impl Context<'_> {
    pub(super) fn emit_files(&self) -> TokenStream {
        (0..self.spec.files.len()).map(|index| self.emit_file(index)).collect()
    }

    fn emit_file(&self, index: usize) -> TokenStream {
        let (file, id) = (&self.spec.files[index], FunctionId::File(index));
        let (doc, name) = (emit_doc(&file.doc, &file.name), self.struct_ident(&file.name));
        let fields = self.emit_fields(&file.fields, |field| self.field_ident(id, field));
        let field_names = (0..file.fields.len()).map(|field| self.field_ident(id, FieldId(field)));
        let (properties, defaults): (Vec<_>, Vec<_>) = self
            .list_properties(file)
            .into_iter()
            .map(|name| self.emit_property(file, name))
            .unzip();
        let serde = self.emit_serde_derive(true);
        let (read, write) = (self.emit_read_methods(file, id), self.emit_write_methods(file, id));
        let section_methods = file.has_directory().then(|| self.emit_section_methods());
        quote! {
            #doc
            #[derive(Clone, Debug, PartialEq, Eq, Hash)]
            #serde
            pub struct #name { #(#properties)* #fields }

            impl Default for #name {
                fn default() -> Self {
                    Self { #(#defaults,)* #(#field_names: Default::default(),)* }
                }
            }

            impl #name { #read #write #section_methods }
        }
    }

    /// Emits the declaration and the initializer of one of `list_properties`.
    fn emit_property(&self, file: &Container, name: &str) -> (TokenStream, TokenStream) {
        let version = emit_number(self.spec.default_file_version(file));
        let (doc, ty, default) = match name {
            "version" => {
                (" The version that was read, or to write.", quote!(u64), quote!(#version))
            }
            "big_endian" => (" Whether the file is big endian.", quote!(bool), quote!(false)),
            "options" => (
                " The options that the file was read with, or to write it with.",
                quote!(Options),
                quote!(Options::default()),
            ),
            "skipped" => (
                " The number of unknown blocks that were read. Unless it is 0, writing loses data.",
                quote!(u64),
                quote!(0),
            ),
            _ => (
                " The sections, in directory order.",
                quote!(Vec<codec::owned::SectionEntry<Section>>),
                match self.spec.layouts.first() {
                    Some(_) => quote!(Self::create_sections(super::Layout::default())),
                    None => quote!(Vec::new()),
                },
            ),
        };
        let name = format_ident!("{name}");
        (quote!(#[doc = #doc] pub #name: #ty,), quote!(#name: #default))
    }

    /// Emits the initial value of each switch, given the expression of the `Options`.
    fn emit_switches(&self, options: &TokenStream) -> TokenStream {
        let values = self.spec.switches.iter().map(|switch| {
            let name = names::field_ident(&switch.name);
            if switch.source == SwitchSource::Caller {
                quote!(#options.#name)
            } else {
                quote!(false)
            }
        });
        quote!([#(#values),*].into())
    }

    fn emit_read_methods(&self, file: &Container, id: FunctionId) -> TokenStream {
        let (function, switches) = (self.function_ident(id), self.emit_switches(&quote!(options)));
        let version = emit_number(self.spec.default_version);
        let properties = self.list_properties(file).into_iter().map(|name| match name {
            "version" => quote!(version: reader.state.version,),
            "big_endian" => quote!(big_endian: reader.state.is_big_endian,),
            "options" => quote!(options,),
            "skipped" => quote!(skipped: reader.skipped_blocks,),
            _ => quote!(),
        });
        let mut body = quote! {
            let state = codec::program::State::new(*limits, #version, #switches);
            let mut reader = codec::owned::Reader::new(bytes, state);
            let file = read::#function(&mut reader)?;
            reader.expect_end()?;
            Ok(Self { #(#properties)* ..file })
        };
        let read_with_options = self.has_options().then(|| {
            let delegate = quote!(Self::read_with_options(bytes, Options::default(), limits));
            let body = std::mem::replace(&mut body, delegate);
            quote! {
                /// Reads a file with the spec's `options`, within `limits`.
                pub fn read_with_options(
                    bytes: &[u8],
                    options: Options,
                    limits: &codec::Limits,
                ) -> codec::Result<Self> { #body }
            }
        });
        quote! {
            /// Reads and validates a whole file.
            pub fn read(bytes: &[u8]) -> codec::Result<Self> {
                Self::read_with_limits(bytes, &codec::Limits::default())
            }

            /// Reads a file within `limits`.
            pub fn read_with_limits(bytes: &[u8], limits: &codec::Limits) -> codec::Result<Self> {
                #body
            }

            #read_with_options
        }
    }

    fn emit_write_methods(&self, file: &Container, id: FunctionId) -> TokenStream {
        let function = self.function_ident(id);
        let switches = self.emit_switches(&quote!(self.options));
        let (properties, default) = (self.list_properties(file), self.spec.default_version);
        let version = if properties.contains(&"version") {
            quote!(self.version)
        } else {
            let version = emit_number(default);
            quote!(#version)
        };
        let mut state =
            quote!(let state = codec::program::State::new(limits, #version, #switches););
        if properties.contains(&"big_endian") {
            state = quote! {
                let mut state = codec::program::State::new(limits, #version, #switches);
                state.is_big_endian = self.big_endian;
            };
        }
        quote! {
            /// Encodes the file, with its tables completed and sorted. Fails if a value would be lost.
            pub fn write(&self) -> codec::Result<Vec<u8>> {
                Ok(self.write_with_options(&codec::WriteOptions::default())?.0)
            }

            /// Encodes the file. If `options` allows loss, also returns what was omitted.
            pub fn write_with_options(
                &self,
                options: &codec::WriteOptions,
            ) -> codec::Result<(Vec<u8>, Vec<codec::Omission>)> {
                let limits = options.limits.unwrap_or_default();
                #state
                codec::owned::write_file(&state, options, &|writer| write::#function(writer, self))
            }
        }
    }

    fn emit_section_methods(&self) -> TokenStream {
        let arms = self.spec.layouts.iter().map(|layout| self.emit_layout_arm(layout));
        let create_sections = (!self.spec.layouts.is_empty()).then(|| {
            quote! {
                /// Returns the sections of `layout`, with default fields.
                pub fn create_sections(layout: super::Layout) -> Vec<codec::owned::SectionEntry<Section>> {
                    let entry = |flags, rank, content| codec::owned::SectionEntry { flags, rank, content };
                    match layout { #(#arms)* }
                }
            }
        });
        quote! {
            /// The first section of the kind `T`.
            pub fn section<T: codec::owned::SectionOf<Section>>(&self) -> Option<&T> {
                self.sections.iter().find_map(|entry| T::from_section(&entry.content))
            }

            /// The first section of the kind `T`, for editing.
            pub fn section_mut<T: codec::owned::SectionOf<Section>>(&mut self) -> Option<&mut T> {
                self.sections.iter_mut().find_map(|entry| T::from_section_mut(&mut entry.content))
            }

            #create_sections
        }
    }

    fn emit_layout_arm(&self, layout: &Layout) -> TokenStream {
        let entries = layout.slots.iter().enumerate().map(|(index, slot)| {
            let rank = layout.byte_order.iter().take_while(|&&other| other != index).count();
            let (flags, rank) = (emit_number(slot.group), emit_number(rank as u64));
            let variant = self.section_ident(slot.section);
            quote!(entry(#flags, #rank, Section::#variant(Default::default())))
        });
        let name = names::layout_ident(&layout.name);
        quote!(super::Layout::#name => [#(#entries),*].into(),)
    }
}
