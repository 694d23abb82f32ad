//! The C++ back end: C++17 headers that need only zlib.

mod api;
mod functions;
mod header;
mod macros;
mod syntax;
mod types;

use std::path::{Path, PathBuf};

use sampleprof_spec::ir::{Spec, SwitchSource, TableId};

use crate::port::context::TargetContext;
use crate::port::names::Reserved;
use crate::port::text::Doc;
use header::Header;
use syntax::STYLE;

const RESERVED: Reserved = Reserved {
    // Keywords of C++17 to C++26, the base classes, whose names a struct inherits, and the
    // lowercase macros of compilers, zlib and the POSIX headers.
    everywhere: concat!(
        "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
        char16_t char32_t class co_await co_return co_yield compl concept const const_cast \
        consteval constexpr constinit continue contract_assert decltype default delete do double \
        dynamic_cast else enum explicit export extern false float for friend goto if inline int \
        long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected \
        public register reinterpret_cast requires return short signed sizeof static static_assert \
        static_cast struct switch template this thread_local throw true try typedef typeid \
        typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq \
        File SectionedFile ",
        include_str!("system_macros.txt"),
    ),
    members: "has_flag set_flag tie",
};

const RUNTIME: [(&str, &str); 9] = [
    ("cursor.hpp", include_str!("runtime/cursor.hpp")),
    ("hooks.hpp", include_str!("runtime/hooks.hpp")),
    ("lazy.hpp", include_str!("runtime/lazy.hpp")),
    ("model.hpp", include_str!("runtime/model.hpp")),
    ("reader.hpp", include_str!("runtime/reader.hpp")),
    ("sink.hpp", include_str!("runtime/sink.hpp")),
    ("tables.hpp", include_str!("runtime/tables.hpp")),
    ("values.hpp", include_str!("runtime/values.hpp")),
    ("writer.hpp", include_str!("runtime/writer.hpp")),
];

/// Generates the headers, as paths relative to an include directory and file contents.
///
/// For `NAME.spec`, a program includes `NAME_format.hpp` and uses the namespace `NAME_format`.
/// Several specs can share the directory.
pub fn files(spec: &Spec) -> Vec<(PathBuf, String)> {
    let port = &TargetContext::new(spec, &RESERVED);
    let package = &port.names.package;
    let generated = [
        ("pop_macros.hpp", macros::emit_pop_header(port)),
        ("push_macros.hpp", macros::emit_push_header(port)),
        ("read.hpp", functions::emit_readers(port)),
        ("schema.hpp", emit_schema(port)),
        ("types.hpp", types::emit_header(port)),
        ("write.hpp", functions::emit_writers(port)),
    ];
    let mut files = vec![(format!("{package}.hpp").into(), api::emit_header(port))];
    files.extend(generated.map(|(name, text)| (Path::new(package).join(name), text)));
    files.extend(RUNTIME.map(|(name, text)| (Path::new("specgen").join(name), text.to_owned())));
    files
}

fn emit_schema(port: &TargetContext) -> String {
    let TargetContext { spec, names } = port;
    let mut body = String::new();
    let mut define_constant = |ty: &str, constant: &str, number: usize, name: &str| {
        let members = [number.to_string().into(), format!("\"{name}\"").into()];
        let definition = Doc::list(format!("inline constexpr {ty} {constant}{{"), members, "};");
        body += &STYLE.render_lines(definition, 0);
    };
    for (id, switch) in spec.switches.iter().enumerate() {
        if switch.source != SwitchSource::ByteOrder {
            define_constant("rt::Switch", &names.switches[id], id, &switch.name);
        }
    }
    for (id, table) in spec.tables.iter().enumerate() {
        let ty = format!("rt::Table<{}>", syntax::entry_type(port, TableId(id)));
        define_constant(&ty, &names.tables[id], id, &table.name);
    }
    let options = port.options().map(|option| option.constant.into());
    let options = Doc::list("inline const std::vector<rt::Switch> OPTIONS = {", options, "};");
    body += &STYLE.render_lines(options, 0);
    let header = Header {
        doc: "Format descriptors for the runtime.",
        guard_suffix: "schema",
        includes: &["../specgen/model.hpp", "types.hpp"],
        nested_namespace: "::schema",
    };
    header.wrap_body(port, &body)
}
