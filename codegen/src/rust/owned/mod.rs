//! Emits the module `owned`: plain structs, and the reader and writer programs that fill them.

mod context;
mod files;
mod functions;
mod primitives;
mod types;

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::Spec;
use sampleprof_spec::program::{lower_reader, lower_writer};

use context::Context;
use functions::{Direction, emit_functions};

/// Emits the module. Its parent must have `codec` and, if the spec has hooks, `hooks`.
pub(super) fn emit_module(spec: &Spec, derives_serde: bool) -> TokenStream {
    let context = Context::new(spec, derives_serde);
    let items = [
        context.emit_records(),
        context.emit_options(),
        context.emit_files(),
        context.emit_sections(),
    ];
    let readers = emit_functions(context, &lower_reader(spec), Direction::Read);
    let writers = emit_functions(context, &lower_writer(spec), Direction::Write);
    // The programs have statements that only a lazy reader needs, and conditions of any form.
    let allow =
        quote!(#[allow(unused, unused_comparisons, non_snake_case, clippy::all, clippy::pedantic)]);
    quote! {
        /// The records and files as plain structs that own their strings and lists.
        #[allow(dead_code, unused_imports, clippy::all)]
        pub mod owned {
            use super::codec;

            #(#items)*

            #allow
            mod read {
                use super::codec::owned::{Reader, Ref, SectionEntry, UnknownSection};
                use super::codec::{self, ErrorKind, Int, Result};
                #readers
            }

            #allow
            mod write {
                use super::codec::owned::{Entry, Ref, Writer};
                use super::codec::program::TableOptions;
                use super::codec::{self, ErrorKind, Int, Result};
                #writers
            }
        }
    }
}
