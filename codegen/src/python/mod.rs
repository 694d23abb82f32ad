//! The Python back end: a typed package with no dependencies.

mod api;
mod functions;
mod module;
mod syntax;
mod types;

use std::path::{Path, PathBuf};

use sampleprof_spec::ir::{Spec, SwitchSource, TableId};

use crate::port::context::TargetContext;
use crate::port::names::Reserved;
use crate::port::text::Doc;
use module::emit_private_module;
use syntax::STYLE;

const RESERVED: Reserved = Reserved {
    // Keywords, and the single letters that linters reject as ambiguous.
    everywhere: "False None True and as assert async await break class continue def del elif else \
        except finally for from global if import in is lambda nonlocal not or pass raise return try \
        while with yield I O l",
    // Names used in class bodies, which a member would shadow.
    members: "bytes dataclasses int list property rt str",
};

const RUNTIME: [(&str, &str); 6] = [
    ("__init__.py", include_str!("runtime/__init__.py")),
    ("hooks.py", include_str!("runtime/hooks.py")),
    ("model.py", include_str!("runtime/model.py")),
    ("reader.py", include_str!("runtime/reader.py")),
    ("tables.py", include_str!("runtime/tables.py")),
    ("writer.py", include_str!("runtime/writer.py")),
];

/// Generates a pip-installable project, as relative paths and file contents. The package of
/// `NAME.spec` is `NAME_format`.
pub fn files(spec: &Spec) -> Vec<(PathBuf, String)> {
    let port = &TargetContext::new(spec, &RESERVED);
    let package = Path::new(&port.names.package);
    let generated = [
        ("__init__.py", api::emit_module(port)),
        ("_read.py", functions::emit_readers(port)),
        ("_schema.py", emit_schema(port)),
        ("_types.py", types::emit_module(port)),
        ("_write.py", functions::emit_writers(port)),
        ("py.typed", String::new()),
    ];
    let mut files = vec![("pyproject.toml".into(), emit_pyproject(port))];
    files.extend(generated.map(|(name, text)| (package.join(name), text)));
    files
        .extend(RUNTIME.map(|(name, text)| (package.join("_runtime").join(name), text.to_owned())));
    files
}

fn emit_pyproject(port: &TargetContext) -> String {
    let (banner, package) = (port.banner("python"), &port.names.package);
    let project = package.replace('_', "-");
    format!(
        r#"# {banner}

[build-system]
requires = ["flit_core >=3.4,<4"]
build-backend = "flit_core.buildapi"

[project]
name = "{project}"
version = "0.1.0"
description = "Reads and writes a binary format"
requires-python = ">=3.10"
"#
    )
}

fn emit_schema(port: &TargetContext) -> String {
    let mut body = String::new();
    for (switch, constant) in port.spec.switches.iter().zip(&port.names.switches) {
        if switch.source != SwitchSource::ByteOrder {
            body += &format!("{constant} = rt.Switch(\"{}\")\n", switch.name);
        }
    }
    for (id, (table, constant)) in port.spec.tables.iter().zip(&port.names.tables).enumerate() {
        let entry = syntax::entry_type(port, TableId(id), "types.");
        body += &format!("{constant} = rt.Table[{entry}](\"{}\")\n", table.name);
    }
    let options = port.options().map(|option| option.constant.into());
    body += &STYLE.render_lines(Doc::list("OPTIONS: list[rt.Switch] = [", options, "]"), 0);
    emit_private_module(port, "Format descriptors for the runtime.", &body)
}
