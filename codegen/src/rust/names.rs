//! Converts spec names to Rust identifiers. A keyword or reserved name gets a trailing `_`.

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::Ident;
use quote::format_ident;

const RESERVED_TYPES: &[&str] = &[
    "Arena", "Clone", "Copy", "Debug", "Default", "Err", "From", "Into", "Iterator", "Layout",
    "Lengths", "None", "Ok", "Opaque", "Option", "Scope", "Section", "Some", "Vec",
];

/// A type or variant.
pub fn type_ident(name: &str) -> Ident {
    escape_reserved(name.to_upper_camel_case(), RESERVED_TYPES)
}

/// A variant of `Layout`, which has no reserved names.
pub fn layout_ident(name: &str) -> Ident {
    escape_reserved(name.to_upper_camel_case(), &[])
}

/// A field of a row, or a module.
pub fn field_ident(name: &str) -> Ident {
    escape_reserved(name.to_snake_case(), &[])
}

/// A field of a file or section.
pub fn member_ident(name: &str) -> Ident {
    escape_reserved(name.to_snake_case(), &["arena", "directory", "index", "scope"])
}

/// A field of `Scope`.
pub fn switch_ident(name: &str) -> Ident {
    escape_reserved(name.to_snake_case(), &["lengths", "version"])
}

/// A constant.
pub fn constant_ident(name: &str) -> Ident {
    escape_reserved(name.to_snake_case().to_uppercase(), &[])
}

/// A local or method: `name` with a `prefix` and `suffix` that prevent collisions.
pub fn affixed_ident(prefix: &str, name: &str, suffix: &str) -> Ident {
    escape_reserved(format!("{prefix}{}{suffix}", name.to_snake_case()), &[])
}

/// The function that returns the `table` that a section refers to.
pub fn table_accessor(table: &str) -> Ident {
    affixed_ident("", table, "_before")
}

/// The local that stores the encoded `stream` and its offset.
pub fn written_stream_local(stream: &str) -> Ident {
    affixed_ident("", stream, "_written")
}

/// The local that stores the file offset that an index assumes for `stream`.
pub fn stream_base_local(stream: &str) -> Ident {
    affixed_ident("", stream, "_base")
}

/// The local that stores the value or the fixup of a measure.
pub fn measure_local(measure: &str) -> Ident {
    affixed_ident("", measure, "_measure")
}

/// The field of `Scope` that stores the spans of `table`. No switch has this suffix.
pub fn header_spans_field(table: &str) -> Ident {
    affixed_ident("", table, "_spans_")
}

fn escape_reserved(name: String, reserved: &[&str]) -> Ident {
    if !name.starts_with(char::is_alphabetic) {
        return format_ident!("_{name}_");
    }
    // `gen` is newer than syn's list of keywords.
    match syn::parse_str(&name) {
        Ok(ident) if name != "gen" && !reserved.contains(&name.as_str()) => ident,
        _ => format_ident!("{name}_"),
    }
}
