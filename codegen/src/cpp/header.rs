//! The include guard, includes and namespace of a generated header.

use heck::ToSnakeCase;

use crate::port::context::TargetContext;

use super::syntax;

/// The text that surrounds the definitions in a header.
pub(super) struct Header<'a> {
    pub doc: &'a str,
    /// Distinguishes this header's include guard from the others in the package. It is empty for
    /// the public header.
    pub guard_suffix: &'a str,
    pub includes: &'a [&'a str],
    /// The nested namespace, such as `::detail`, or an empty string.
    pub nested_namespace: &'a str,
}

impl Header<'_> {
    pub(super) fn wrap_body(&self, port: &TargetContext, body: &str) -> String {
        let Self { doc, guard_suffix, includes, nested_namespace } = self;
        let package = &port.names.package;
        let comment =
            syntax::emit_comment("//", format!("{}\n\n{doc}", port.banner("cpp")).trim_end());
        let guard = format!("{package}_{guard_suffix}_hpp").to_snake_case().to_uppercase();
        let includes: String =
            includes.iter().map(|path| format!("#include \"{path}\"\n")).collect();
        // The public header is outside the directory of the other generated headers.
        let directory = if guard_suffix.is_empty() { format!("{package}/") } else { String::new() };
        format!(
            "{comment}
#ifndef {guard}
#define {guard}

{includes}
#include \"{directory}push_macros.hpp\"

namespace {package}{nested_namespace} {{

{body}
}}  // namespace {package}{nested_namespace}

#include \"{directory}pop_macros.hpp\"

#endif
"
        )
    }
}
