//! The header and imports of a generated module.

use crate::port::context::TargetContext;

use super::syntax;

/// Emits a private module that imports only the modules that `body` uses.
pub(super) fn emit_private_module(port: &TargetContext, doc: &str, body: &str) -> String {
    let imports = [("_runtime", "rt"), ("_schema", "schema"), ("_types", "types")];
    let imports: String = (imports.iter())
        .filter(|(_, alias)| {
            [" ", "(", "[", "{"].iter().any(|before| body.contains(&format!("{before}{alias}.")))
        })
        .map(|(module, alias)| format!("from . import {module} as {alias}\n"))
        .collect();
    let gap = if body.starts_with("def ") { "\n\n" } else { "\n" };
    format!("{}{imports}{gap}{body}", emit_module_header(port, doc))
}

/// Emits the generated-file notice and the module docstring.
pub(super) fn emit_module_header(port: &TargetContext, doc: &str) -> String {
    format!("# {}\n{}\n", port.banner("python"), syntax::emit_docstring(doc))
}
