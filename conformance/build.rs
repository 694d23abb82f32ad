//! Generates the Rust code that the tests include: the code blocks of manual pages, and the field
//! lists of every spec that `tests/ports` runs.

use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use sampleprof_codegen::rust;
use sampleprof_spec::ir::{Field, Spec};
use sampleprof_spec::{compile_file, compile_shipped, shipped};
use syn::{Item, ItemStruct};

fn main() {
    let output_directory = env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
    let write_source = |name: &str, code: String| {
        fs::write(Path::new(&output_directory).join(format!("{name}.rs")), code)
            .expect("OUT_DIR is writable");
    };
    for (page, directory) in [("library", "../docs"), ("limits", "../docs"), ("README", "..")] {
        write_source(page, extract_rust_blocks(&format!("{directory}/{page}.md")));
    }
    write_source("suites", emit_suites().to_string());
}

/// Concatenates the Rust code blocks of the page at `path`, for `tests/manual/library.rs`.
fn extract_rust_blocks(path: &str) -> String {
    println!("cargo::rerun-if-changed={path}");
    // The manual is absent from a packaged copy of this crate.
    let text = fs::read_to_string(path).unwrap_or_default();
    text.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next()).collect()
}

/// Emits a call of the macro `suites!` with each vector spec and each shipped spec, so that a new
/// spec needs no change to the tests. `rust.rs` and `owned.rs` in `tests/ports` define that macro.
fn emit_suites() -> TokenStream {
    println!("cargo::rerun-if-changed=vectors");
    let entries = fs::read_dir("vectors").expect("the vectors are in this crate");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a readable entry").path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "spec"));
    paths.sort();
    let vector_suites = paths.iter().map(|path| {
        let compiled = compile_file(path).unwrap_or_else(|diagnostics| panic!("{diagnostics}"));
        let path = path.to_str().expect("a UTF-8 path");
        emit_suite(&compiled.spec, &quote!(#path))
    });
    let shipped_suites = shipped::NAMES.iter().map(|name| {
        let compiled = compile_shipped(name).expect("a shipped spec compiles");
        let name = format_ident!("{name}");
        emit_suite(&compiled.spec, &quote!(#name))
    });
    quote!(suites! { #(#vector_suites)* #(#shipped_suites)* })
}

/// Lists the Rust names of the options, records, sections and files of `spec`. `source` is the
/// argument of `spec!`. The names come from the generated structs, which are in spec order.
fn emit_suite(spec: &Spec, source: &TokenStream) -> TokenStream {
    let generated: syn::File =
        syn::parse2(rust::emit_tokens(spec, &rust::Paths::default(), rust::OwnedModule::Omitted))
            .expect("the generated code is valid Rust");
    let mut structs = list_structs(&generated.items);
    let scope = structs.next().expect("`Scope` is the first struct");
    let options = spec.options().map(|option| {
        // The switches follow the field `version`.
        let field = &scope.fields.iter().nth(1 + option.0).expect("a field for each switch").ident;
        let name = &spec[option].name;
        quote!(#name #field)
    });
    let records = spec.types.iter().zip(structs.by_ref());
    let records: Vec<_> = records.map(|(row, item)| list_fields(item, 0, &row.fields)).collect();
    // `Arena` precedes the files, and the first field of a file is its `scope`.
    let files = spec.files.iter().zip(structs.skip(1)).map(|(file, item)| {
        let (name, fields) = (&file.name, list_fields(item, 1, &file.fields));
        let directory = file.has_directory().then(|| quote!(directory));
        quote!(#name #fields #directory,)
    });
    let sections = generated.items.iter().find_map(|item| match item {
        Item::Mod(module) if module.ident == "section" => {
            let sections = spec.sections.iter().zip(list_structs(&module.content.as_ref()?.1));
            let fields =
                sections.map(|(section, item)| list_fields(item, 0, &section.content.fields));
            Some(quote!(sections { #(#fields)* }))
        }
        _ => None,
    });
    let (name, module) = (&spec.name, format_ident!("{}_format", spec.name));
    quote! {
        #name #module = #source {
            options { #(#options)* } records { #(#records)* } #sections files { #(#files)* }
        }
    }
}

fn list_structs(items: &[Item]) -> impl Iterator<Item = &ItemStruct> {
    items.iter().filter_map(|item| if let Item::Struct(item) = item { Some(item) } else { None })
}

/// Emits the name of `item` and the Rust names of `fields`, which start at `first_index` in `item`.
fn list_fields(item: &ItemStruct, first_index: usize, fields: &[Field]) -> TokenStream {
    let names = item.fields.iter().skip(first_index).take(fields.len()).map(|field| &field.ident);
    let name = &item.ident;
    quote!(#name [#(#names)*])
}
