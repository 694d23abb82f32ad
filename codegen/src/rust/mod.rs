//! The Rust back end, which the `spec!` macro and `specgen emit --lang rust` share.
//!
//! The output is the items of one module. Rows, `Arena`, `Scope` and the files are at its top
//! level. `view`, `form`, `table` and `section` are submodules, so that generated names cannot
//! collide with names from the spec. The submodule `owned` is a second API, of plain structs.

mod arena;
mod container;
mod directory;
mod expressions;
mod forms;
mod generator;
mod layouts;
mod lookup;
mod loss;
mod names;
mod owned;
mod read;
mod scope;
mod section;
mod sorting;
mod table_lookup;
mod tables;
mod types;
mod views;
mod write;

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::Spec;

use generator::Generator;

/// The paths through which generated code refers to hand-written code.
#[derive(Clone)]
pub struct Paths {
    /// The `sampleprof-runtime` crate.
    pub runtime: syn::Path,
    /// A module with one submodule per hook. Defaults to the runtime's `hooks`.
    pub hooks: Option<syn::Path>,
}

impl Default for Paths {
    fn default() -> Self {
        Self { runtime: syn::parse_quote!(::sampleprof_runtime), hooks: None }
    }
}

/// Whether the output has the module `owned`, and what its types derive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnedModule {
    /// The output has only the arena code.
    Omitted,
    /// The types derive the traits of the standard library.
    Plain,
    /// The types also derive serde's traits. The runtime must have its `serde` feature.
    Serde,
}

/// Emits the reader and writer of `spec` as the items of a module.
pub fn emit_tokens(spec: &Spec, paths: &Paths, owned_module: OwnedModule) -> TokenStream {
    let runtime = &paths.runtime;
    let hooks = (!spec.hooks.is_empty()).then(|| match &paths.hooks {
        Some(hooks) => quote!(use #hooks as hooks;),
        None => {
            let names = spec.hooks.iter().map(|hook| names::field_ident(&hook.name));
            quote!(use #runtime::hooks; #(#runtime::hooks::require_hook!(#names);)*)
        }
    });
    let generator = Generator { spec, in_submodule: false };
    let parts = [
        generator.emit_scope(),
        generator.emit_rows(),
        generator.emit_arena(),
        generator.emit_files(),
        generator.emit_directory(),
        generator.emit_table_markers(),
        generator.emit_sort_keys(),
        generator.emit_views(),
        generator.emit_forms(),
    ];
    let owned = (owned_module != OwnedModule::Omitted)
        .then(|| owned::emit_module(spec, owned_module == OwnedModule::Serde));
    quote! {
        pub use #runtime::codec;
        #hooks
        #[allow(unused_imports)]
        use codec::{Form as _, ErrorContext as _};
        #(#parts)*
        #owned
    }
}

/// Like [`emit_tokens`], formatted as a source file.
#[cfg(feature = "rust")]
pub fn emit_source(spec: &Spec) -> String {
    let doc = expressions::escape_doc_lines(&spec.doc);
    let items = emit_tokens(spec, &Paths::default(), OwnedModule::Plain);
    let file = syn::parse_quote!(#(#![doc = #doc])* #items);
    let name = spec.name.escape_debug();
    format!(
        "// Generated from {name}.spec by `specgen emit --lang rust`. Do not edit.\n\n{}",
        prettyplease::unparse(&file)
    )
}
