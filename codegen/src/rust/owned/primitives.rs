//! Prints the call of a primitive. Most primitives are a method of the same name and parameters.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sampleprof_spec::ir::{Spec, Table};
use sampleprof_spec::program::{Expr, Primitive};

/// The arguments of a call, and their printed form.
pub(super) struct Arguments<'a> {
    pub exprs: &'a [Expr],
    pub tokens: Vec<TokenStream>,
}

impl Arguments<'_> {
    fn get_table<'s>(&self, spec: &'s Spec) -> &'s Table {
        let table = self.exprs.iter().find_map(|expr| match expr {
            Expr::Table(table) => Some(&spec[*table]),
            _ => None,
        });
        table.expect("the primitive has a table parameter")
    }

    fn emit_optional_hook(&self, index: usize) -> TokenStream {
        let hook = &self.tokens[index];
        if let Expr::Hook(None) = self.exprs[index] { quote!(None) } else { quote!(Some(#hook)) }
    }
}

/// Emits the call of `primitive` on the variable `runtime`.
pub(super) fn emit_call(
    spec: &Spec,
    runtime: &Ident,
    primitive: Primitive,
    arguments: &Arguments,
) -> TokenStream {
    let tokens = &arguments.tokens[..];
    let call = emit_state_access(runtime, primitive, tokens)
        .or_else(|| emit_table_call(spec, runtime, primitive, arguments))
        .unwrap_or_else(|| emit_method_call(runtime, primitive, tokens));
    if primitive.can_fail() { quote!(#call?) } else { call }
}

/// Emits the primitives that only use the `State` or the `Input`.
fn emit_state_access(
    runtime: &Ident,
    primitive: Primitive,
    arguments: &[TokenStream],
) -> Option<TokenStream> {
    let state = quote!(#runtime.state);
    Some(match (primitive, arguments) {
        (Primitive::IsEnabled, [switch]) => quote!(#state.switches[#switch]),
        (Primitive::SetSwitch, [switch, value]) => quote!(#state.switches[#switch] = #value),
        (Primitive::IsBigEndian, _) => quote!(#state.is_big_endian),
        (Primitive::VersionIn, [versions]) => quote!(<[u64]>::contains(#versions, &#state.version)),
        (Primitive::LeaveRecord, _) => quote!(#state.leave_record()),
        (Primitive::EnterElement, _) => quote!(#state.path.push_element(#(#arguments),*)),
        (Primitive::LeaveElement, _) => quote!(#state.path.pop()),
        (Primitive::GetSectionLimit, _) => quote!((#state.limits.sections as u64)),
        (Primitive::GetUnpackedLimit, _) => quote!(#state.limits.unpacked_bytes),
        (Primitive::GetGroup, _) => quote!(#state.group),
        (Primitive::IsLazy, _) => quote!(false),
        (Primitive::GetRemaining, _) => quote!(#runtime.input.remaining()),
        (Primitive::SkipRest, _) => quote!(#runtime.input.skip_rest()),
        (Primitive::PeekUint, _) => quote!(#runtime.input.peek_uint(#(#arguments),*).unwrap_or(0)),
        _ => return None,
    })
}

/// Emits the primitives that convert between owned values and the runtime's table entries.
fn emit_table_call(
    spec: &Spec,
    runtime: &Ident,
    primitive: Primitive,
    arguments: &Arguments,
) -> Option<TokenStream> {
    let table_name = || &arguments.get_table(spec).name;
    let to_references = |entries: &TokenStream| {
        let wrap = arguments.get_table(spec).entry.map(|_| quote!(.map(Ref::from)));
        quote!(<[_]>::iter(#entries).cloned()#wrap)
    };
    Some(match (primitive, &arguments.tokens[..]) {
        (Primitive::GetSpanStart, [table, group]) => quote!(#runtime.find_span(#table, #group).0),
        (Primitive::GetSpanLength, [table, group]) => quote!(#runtime.find_span(#table, #group).1),
        (Primitive::RegisterTable, [table, _, entries]) => {
            let entries = to_references(entries);
            quote!(#runtime.register_table(#table, #entries))
        }
        (Primitive::PrepareTable, [table, _, _, sorted, refers_to_hashes, groups, entries]) => {
            let [digest, arrange] = [1, 2].map(|index| arguments.emit_optional_hook(index));
            let options = quote! {
                TableOptions {
                    digest: #digest,
                    arrange: #arrange,
                    is_sorted: #sorted,
                    refers_to_hashes: #refers_to_hashes,
                }
            };
            let entries = to_references(entries);
            quote!(#runtime.prepare_table(#table, #options, #groups, #entries.map(Entry::from)))
        }
        (Primitive::WriteEntries, [label, function, table]) => {
            let write = quote!(|writer, entry| #function(writer, entry.downcast()));
            quote!(#runtime.write_entries(#label, #write, #table))
        }
        (Primitive::WriteRef, [label, table, int, value]) => {
            let name = table_name();
            quote!(#runtime.write_ref(#label, (#table, #name), #int, Clone::clone(#value).into()))
        }
        (Primitive::SaveKey, [_, value]) => quote!(#runtime.save_key(Clone::clone(#value).into())),
        (Primitive::ResolveKey, [label, table, handle]) => {
            let name = table_name();
            quote!(#runtime.resolve_key(#label, (#table, #name), #handle))
        }
        _ => return None,
    })
}

fn emit_method_call(
    runtime: &Ident,
    primitive: Primitive,
    arguments: &[TokenStream],
) -> TokenStream {
    let method = format_ident!("{}", primitive.name());
    match (primitive, arguments) {
        (Primitive::ReadStream, [label, function, _]) => {
            quote!(#runtime.read_list_to_end(#label, #function, 1))
        }
        // The index and the ordinal of a section are only for lazy readers and for writers.
        (Primitive::EnterSection, [name, _, group, _, offset, size]) => {
            quote!(#runtime.#method(#name, #group, #offset, #size))
        }
        (Primitive::Fail, _) => quote!(#runtime.fail::<()>(#(#arguments),*)),
        (
            Primitive::WriteCstring | Primitive::WriteString | Primitive::WriteHash,
            [rest @ .., string],
        ) => quote!(#runtime.#method(#(#rest,)* codec::owned::Text::as_name(#string))),
        _ => quote!(#runtime.#method(#(#arguments),*)),
    }
}
