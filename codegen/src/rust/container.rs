//! Emits the struct of each file, and the parts that files and sections have in common.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{Container, Shape};

use super::expressions::{
    RowContext, emit_doc, emit_lint_allowances, emit_number, emit_number_array,
};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_files(&self) -> TokenStream {
        self.spec.files.iter().map(|file| self.emit_file(file)).collect()
    }

    /// Emits the fields of the struct of a file or section.
    pub(super) fn emit_members(&self, container: &Container) -> TokenStream {
        let fields = self.emit_fields(RowContext::new(container));
        let index = container.indexes().next().map(|_| {
            quote! {
                /// The index that was read. The writer ignores it and derives a new one.
                pub index: codec::Index,
            }
        });
        quote! {
            #fields
            #index
            /// Storage for the lists of the other fields.
            pub arena: Arena,
        }
    }

    /// Emits the body of a function that reads `container` from `input`.
    pub(super) fn emit_read_container(&self, container: &Container) -> TokenStream {
        let steps = self.emit_read_plan(&container.plan, RowContext::new(container));
        quote! {
            let mut row = Self::default();
            let arena = &mut row.arena;
            #steps
        }
    }

    /// Emits the body of a method that writes `container` to `output`.
    pub(super) fn emit_write_container(&self, container: &Container) -> TokenStream {
        let steps =
            self.emit_write_plan(&container.name, &container.plan, RowContext::new(container));
        quote! {
            let (row, arena) = (self, &self.arena);
            #steps
        }
    }

    /// Emits statements that return the bytes of `file` and the omitted fields.
    ///
    /// A variable-width size prefix can shift a stream after its index was written. The emitted
    /// code then writes the file again with the new stream offset.
    fn emit_write_file(&self, file: &Container) -> TokenStream {
        let steps = self.emit_write_container(file);
        let has_unknown_blocks = emit_unknown_blocks_test(file);
        // An unsupported version takes precedence over unknown blocks.
        let is_supported =
            file.versions().map(|_| quote!(Self::VERSIONS.contains(&scope.version) &&));
        let select_error = quote! {
            .map_err(|error| options.select_error(error, || #is_supported (#has_unknown_blocks)))
        };
        let from_file = file.indexes().filter(|index| index.from_file);
        let streams: BTreeSet<_> =
            from_file.map(|index| &file.fields[index.stream.0].name).collect();
        if streams.is_empty() {
            return quote!(codec::Sink::encode_file(options, |output| { #steps Ok(()) }) #select_error);
        }
        let bases: Vec<_> = streams.iter().map(|stream| names::stream_base_local(stream)).collect();
        let written: Vec<_> =
            streams.iter().map(|stream| names::written_stream_local(stream)).collect();
        quote! {
            #(let mut #bases = 0;)*
            loop {
                let mut has_converged = false;
                let encoded = codec::Sink::encode_file(options, |output| {
                    #steps
                    has_converged = #(#bases == #written.1)&&*;
                    #(#bases = #written.1;)*
                    Ok(())
                }) #select_error?;
                if has_converged {
                    return Ok(encoded);
                }
            }
        }
    }

    fn emit_file(&self, file: &Container) -> TokenStream {
        let (doc, name) = (emit_doc(&file.doc, &file.name), names::type_ident(&file.name));
        let members = self.emit_members(file);
        let read = self.emit_read_container(file);
        let write = self.emit_write_file(file);
        let has_directory = file.has_directory();
        let directory = has_directory.then(|| {
            quote! {
                /// The sections.
                pub directory: codec::Directory<Section>,
            }
        });
        let directory_methods = has_directory.then(|| self.emit_directory_methods());
        let default_version = emit_number(self.spec.default_file_version(file));
        let version_methods = file.versions().map(emit_version_methods);
        let default_layout = (has_directory && !self.spec.layouts.is_empty())
            .then(|| quote!(file.set_layout(Layout::default()).expect("a new file has no sections to decode");));
        let matches = emit_matches_method(file);
        let allow = emit_lint_allowances();
        quote! {
            #doc
            #[derive(Clone, Debug, Default)]
            pub struct #name {
                /// The version and the switches that were read, or that will be written.
                pub scope: Scope,
                #members
                #directory
            }

            #allow
            impl #name {
                #version_methods

                /// Creates an empty file with the default version and layout.
                pub fn new() -> Self {
                    let mut file = Self::default();
                    file.scope.version = #default_version;
                    #default_layout
                    file
                }

                #matches

                /// Reads a file. Streams and sections are decoded on demand.
                ///
                /// # Errors
                /// If the bytes do not conform to the spec. The error has the offset and the field.
                pub fn read(bytes: impl Into<codec::Bytes>) -> codec::Result<Self> {
                    Self::read_with(bytes, Scope::default(), &codec::Limits::default())
                }

                /// Like [`read`](Self::read), with the options in `scope` and custom `limits`.
                pub fn read_with(
                    bytes: impl Into<codec::Bytes>,
                    scope: Scope,
                    limits: &codec::Limits,
                ) -> codec::Result<Self> {
                    Self::read_source(&bytes.into(), scope, limits, false)
                }

                /// Like [`read_with`](Self::read_with), and also decodes every section and every
                /// stream record. If the file has several errors, this method reports the same one
                /// as the other back ends.
                pub fn read_eagerly(
                    bytes: impl Into<codec::Bytes>,
                    scope: Scope,
                    limits: &codec::Limits,
                ) -> codec::Result<Self> {
                    Self::read_source(&bytes.into(), scope, limits, true)
                }

                #[inline]
                fn read_source(
                    source: &codec::Bytes,
                    mut scope: Scope,
                    limits: &codec::Limits,
                    is_eager: bool,
                ) -> codec::Result<Self> {
                    let scope = &mut scope;
                    let input = &mut codec::Cursor::new(source, 0, limits);
                    scope.lengths = table::Lengths::all(0);
                    #read
                    input.expect_end()?;
                    row.scope = *scope;
                    Ok(row)
                }

                /// Encodes the file. A `sorted` table is written in order, with its references
                /// renumbered.
                ///
                /// # Errors
                /// If the spec cannot represent a value, data would be lost, a reference is
                /// dangling, a reference to a record is unset, or a list is detectably from another
                /// arena. The error has the field.
                pub fn write(&self) -> codec::Result<codec::Output> {
                    Ok(self.write_with_options(&codec::WriteOptions::default())?.0)
                }

                /// Like [`write`](Self::write), for a reader with custom `limits`.
                pub fn write_with(&self, limits: &codec::Limits) -> codec::Result<codec::Output> {
                    Ok(self.write_with_options(&codec::WriteOptions::with_limits(*limits))?.0)
                }

                /// Like [`write`](Self::write), with custom `options`. Also returns the fields that
                /// [`allow_loss`](codec::WriteOptions::allow_loss) permitted to omit.
                pub fn write_with_options(
                    &self,
                    options: &codec::WriteOptions,
                ) -> codec::Result<(codec::Output, Vec<codec::Omission>)> {
                    let scope = &Scope { lengths: Scope::default().lengths, ..self.scope };
                    #write
                }

                #directory_methods
            }
        }
    }
}

/// Emits an expression that is true if `self`, a value of `container`, has an unknown block.
pub(super) fn emit_unknown_blocks_test(container: &Container) -> TokenStream {
    let streams = container.fields.iter().filter(|field| matches!(field.shape, Shape::Stream(_)));
    let streams = streams.map(|field| names::member_ident(&field.name));
    let sections =
        container.has_directory().then(|| quote!(|| self.directory.has_unknown_blocks()));
    quote! {
        self.arena.state.skipped_blocks > 0 #(|| self.#streams.check_records().unwrap_or(false))* #sections
    }
}

/// Emits the items of a file that has a version field.
fn emit_version_methods(accepted: &[u64]) -> TokenStream {
    let accepted = emit_number_array(accepted);
    quote! {
        /// The supported versions, oldest first.
        pub const VERSIONS: &[u64] = &#accepted;

        /// Sets the version to write. Fails unless it is in [`VERSIONS`](Self::VERSIONS).
        #[doc(alias = "setFormatVersion")]
        pub fn set_format_version(&mut self, version: u64) -> codec::Result<()> {
            if !Self::VERSIONS.contains(&version) {
                return Err(codec::Error::unsupported_version(version, Self::VERSIONS));
            }
            self.scope.version = version;
            Ok(())
        }
    }
}

fn emit_matches_method(file: &Container) -> Option<TokenStream> {
    let magics = file.magics();
    if magics.is_empty() {
        return None;
    }
    let magics = magics.into_iter().map(Literal::byte_string);
    Some(quote! {
        /// Whether `bytes` starts with the magic, or is a non-empty prefix of it.
        pub fn matches(bytes: &[u8]) -> bool {
            let has_common_prefix = |magic: &[u8]| magic.iter().zip(bytes).all(|(a, b)| a == b);
            !bytes.is_empty() && (#(has_common_prefix(#magics))||*)
        }
    })
}
