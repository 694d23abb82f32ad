//! Emits the headers that suspend macros while a generated header is compiled.
//!
//! The names in `system_macros.txt` get a suffix, but no list covers every platform and library.
//! Each generated header therefore also undefines the identifiers that come from the spec, and
//! restores their definitions at its end.

use std::collections::BTreeSet;

use crate::port::context::TargetContext;

use super::syntax::emit_comment;

pub(super) fn emit_push_header(port: &TargetContext) -> String {
    let doc = "Saves and undefines each macro that has the name of an identifier of the format.";
    emit_directives(port, doc, |name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"))
}

pub(super) fn emit_pop_header(port: &TargetContext) -> String {
    let doc = "Restores the macros that push_macros.hpp saved.";
    emit_directives(port, doc, |name| format!("#pragma pop_macro(\"{name}\")\n"))
}

fn emit_directives(port: &TargetContext, doc: &str, emit: fn(&str) -> String) -> String {
    let directives: String = collect_identifiers(port).iter().map(|name| emit(name)).collect();
    emit_comment("//", &format!("{}\n\n{doc}", port.banner("cpp"))) + "\n" + &directives
}

fn collect_identifiers(port: &TargetContext) -> BTreeSet<String> {
    let names = &port.names;
    let containers = || names.sections.iter().chain(&names.files);
    let classes = names.types.iter().chain(containers().map(|container| &container.class));
    let methods = containers().flat_map(|container| {
        container.flags.iter().map(|flag| &flag.name).chain(&container.accessors)
    });
    (classes.flat_map(|class| class.fields.iter().chain([&class.name])))
        .chain(methods)
        .chain([&names.layouts, &names.switches, &names.tables].into_iter().flatten())
        // The preprocessor operator cannot be a macro, and `#undef` rejects it.
        .filter(|name| *name != "defined")
        .cloned()
        .collect()
}
