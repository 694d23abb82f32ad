//! The macro that turns a `.spec` file into a typed reader and writer.
//!
//! The generated code depends on `sampleprof-runtime`. The crate `sampleprof-codec` bundles the
//! macro with a runtime.

use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_codegen::rust::{self, OwnedModule, Paths};
use syn::parse::{Parse, ParseStream};
use syn::{Ident, LitBool, LitStr, Token};

/// Expands to the reader and writer of a spec. Invoke it in a module of its own.
///
/// ```text
/// mod archive {
///     sampleprof_macros::spec!("formats/archive.spec");
/// }
/// ```
///
/// The first argument is a path relative to the crate's manifest directory, or the unquoted name of
/// a shipped spec. Editing the spec or one of its imports rebuilds the crate. The optional
/// arguments are:
///
/// - `runtime = PATH`: the path of the `sampleprof-runtime` crate, if it is renamed.
/// - `hooks = PATH`: a module with one submodule per hook of the spec. It replaces the runtime's
///   hooks.
/// - `owned = false`: omits the module `owned`, so a crate that uses only arenas builds faster.
///
/// Errors in the spec become a compile error that quotes the spec's source lines.
#[proc_macro]
pub fn spec(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let expanded = syn::parse(input).and_then(expand_spec);
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

struct Arguments {
    source: SpecSource,
    paths: Paths,
    has_owned_module: bool,
}

enum SpecSource {
    File(LitStr),
    Shipped(Ident),
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let lookahead = input.lookahead1();
        let source = if lookahead.peek(LitStr) {
            SpecSource::File(input.parse()?)
        } else if lookahead.peek(Ident) {
            SpecSource::Shipped(input.parse()?)
        } else {
            return Err(lookahead.error());
        };
        let (mut paths, mut has_owned_module) = (Paths::default(), true);
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            input.parse::<Token![=]>()?;
            match key.to_string().as_str() {
                "runtime" => paths.runtime = input.parse()?,
                "hooks" => paths.hooks = Some(input.parse()?),
                "owned" => has_owned_module = input.parse::<LitBool>()?.value,
                _ => {
                    return Err(syn::Error::new(
                        key.span(),
                        "expected `runtime`, `hooks` or `owned`",
                    ));
                }
            }
        }
        Ok(Self { source, paths, has_owned_module })
    }
}

fn expand_spec(
    Arguments { source, paths, has_owned_module }: Arguments,
) -> syn::Result<TokenStream> {
    let (compiled, span) = match source {
        SpecSource::File(path) => {
            let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
            (sampleprof_spec::compile_file(&root.join(path.value())), path.span())
        }
        SpecSource::Shipped(name) => {
            (sampleprof_spec::compile_shipped(&name.to_string()), name.span())
        }
    };
    let compiled = compiled.map_err(|diagnostics| {
        syn::Error::new(span, format!("the spec has errors\n\n{diagnostics}"))
    })?;
    let files = compiled.files.iter().map(|file| file.display().to_string());
    let owned_module = match (has_owned_module, cfg!(feature = "serde")) {
        (false, _) => OwnedModule::Omitted,
        (true, false) => OwnedModule::Plain,
        (true, true) => OwnedModule::Serde,
    };
    let items = rust::emit_tokens(&compiled.spec, &paths, owned_module);
    // `include_bytes!` makes Cargo rebuild the crate when one of the files changes.
    Ok(quote!(#(const _: &[u8] = include_bytes!(#files);)* #items))
}
