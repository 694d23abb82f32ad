//! Prints literals, type names and comments in C++ syntax.

use sampleprof_spec::ir::{Shape, TableId};

use crate::port::context::TargetContext;
use crate::port::text::{self, Style, doc_lines};

pub(super) const STYLE: Style = Style { indent: "  ", trailing_comma: "" };

pub(super) fn format_integer(value: u64) -> String {
    let suffix = if value > i32::MAX as u64 { "u" } else { "" };
    text::format_integer(value) + suffix
}

/// Returns the entry type of `table`.
pub(super) fn entry_type(port: &TargetContext, table: TableId) -> String {
    match port.spec[table].entry {
        Some(ty) => format!("Ref<{}>", port.names.types[ty.0].name),
        None => "Name".to_owned(),
    }
}

/// Returns the type of a value of `shape`.
pub(super) fn type_name(port: &TargetContext, shape: &Shape) -> String {
    let list = |element: &Shape| format!("std::vector<{}>", type_name(port, element));
    match shape {
        Shape::Int(bits) => format!("std::uint{bits}_t"),
        Shape::String => "std::string".to_owned(),
        Shape::Bytes => "rt::Bytes".to_owned(),
        Shape::Ref(table) => entry_type(port, *table),
        Shape::Record(ty) => port.names.types[ty.0].name.clone(),
        Shape::List(element) => list(element),
        Shape::Table(table) => list(&Shape::Ref(*table)),
        Shape::Stream(form) => list(&Shape::Record(port.spec[*form].of)),
    }
}

/// Emits `doc` as lines that start with `marker`, or nothing if `doc` is empty.
pub(super) fn emit_comment(marker: &str, doc: &str) -> String {
    let line = |text: String| {
        // A trailing backslash, or its trigraph, would continue the comment on the next line.
        let guard = if text.ends_with('\\') || text.ends_with("??/") { " //" } else { "" };
        format!("{marker} {text}{guard}").trim_end().to_owned() + "\n"
    };
    doc_lines(doc).map(line).collect()
}
