//! Emits `Scope`, the parameters of the encoding.

use proc_macro2::TokenStream;
use quote::quote;

use super::expressions::{emit_doc, emit_number};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_scope(&self) -> TokenStream {
        let spec = self.spec;
        let switches: Vec<_> =
            spec.switches.iter().map(|switch| names::switch_ident(&switch.name)).collect();
        let docs = spec.switches.iter().map(|switch| emit_doc(&switch.doc, &switch.name));
        let (spans, groups): (Vec<_>, Vec<_>) = (self.header_tables())
            .map(|table| (table.field, emit_number(table.groups.len() as u64)))
            .unzip();
        let version = emit_number(spec.default_version);
        quote! {
            /// The parameters of the encoding. The reader sets them, and the writer uses them.
            #[derive(Clone, Copy, Debug)]
            pub struct Scope {
                /// The version of the format.
                pub version: u64,
                #(#docs pub #switches: bool,)*
                /// The table lengths that the reader checks references against.
                pub lengths: table::Lengths,
                #(#[doc(hidden)] pub #spans: [(u32, u32); #groups],)*
            }

            impl Default for Scope {
                fn default() -> Self {
                    Self {
                        version: #version,
                        #(#switches: false,)*
                        lengths: table::Lengths::all(u32::MAX),
                        #(#spans: [(0, 0); #groups],)*
                    }
                }
            }
        }
    }
}
