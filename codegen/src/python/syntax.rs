//! Prints type names and docstrings in Python syntax.

use sampleprof_spec::ir::{Shape, TableId, TypeId};

use crate::port::context::TargetContext;
use crate::port::text::{Style, doc_lines};

pub(super) const STYLE: Style = Style { indent: "    ", trailing_comma: "," };

/// Returns the type of `shape`. A generated class is qualified with `module_prefix`.
pub(super) fn type_annotation(port: &TargetContext, shape: &Shape, module_prefix: &str) -> String {
    let class = |ty: TypeId| format!("{module_prefix}{}", port.names.types[ty.0].name);
    match shape {
        Shape::Int(_) => "int".to_owned(),
        Shape::String => "str".to_owned(),
        Shape::Bytes => "bytes".to_owned(),
        Shape::Ref(table) => entry_type(port, *table, module_prefix),
        Shape::Record(ty) => class(*ty),
        Shape::List(element) => format!("list[{}]", type_annotation(port, element, module_prefix)),
        Shape::Table(table) => format!("list[{}]", entry_type(port, *table, module_prefix)),
        Shape::Stream(form) => format!("list[{}]", class(port.spec[*form].of)),
    }
}

/// Returns the entry type of `table`. A generated class is qualified with `module_prefix`.
pub(super) fn entry_type(port: &TargetContext, table: TableId, module_prefix: &str) -> String {
    match port.spec[table].entry {
        Some(ty) => format!("{module_prefix}{}", port.names.types[ty.0].name),
        None if port.may_be_hashed(table) => "rt.Name".to_owned(),
        None => "str".to_owned(),
    }
}

/// Emits `doc` as a docstring that ends in a newline, or nothing if `doc` is empty.
pub(super) fn emit_docstring(doc: &str) -> String {
    let text = doc_lines(doc).collect::<Vec<_>>().join("\n");
    let text = text.replace('\\', "\\\\").replace("\"\"\"", "\\\"\\\"\\\"");
    if text.is_empty() {
        text
    } else if text.contains('\n') || text.ends_with('"') {
        format!("\"\"\"{text}\n\"\"\"\n")
    } else {
        format!("\"\"\"{text}\"\"\"\n")
    }
}
