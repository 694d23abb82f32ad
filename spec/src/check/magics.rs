//! Checks that the leading bytes identify the file kind: no magic is a prefix of another, and
//! every kind has a magic if there are several kinds.

use super::context::CheckContext;
use crate::ast::{Declaration, Item, Name};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::ir::Spec;
use crate::plan::Step;

pub(super) fn check_magics(context: &CheckContext<'_>, sink: &mut DiagnosticSink) {
    let mut magics = Vec::new();
    for guarded in context.plans.values().filter_map(|steps| steps.first()) {
        if let Step::Magic { bytes, swapped } = guarded.step {
            let orders = swapped.iter().map(|swapped| &swapped.0).chain([bytes]);
            magics.extend(orders.map(|bytes| (bytes, guarded.span)));
        }
    }
    magics.sort();
    for &[(short, first), (long, second)] in magics.array_windows() {
        if long.starts_with(short) {
            let error =
                Fault::AmbiguousMagic.at(second, "two file kinds can start with these bytes");
            let help =
                "describe both in one `file`, with conditions on the values that distinguish them";
            sink.report(error.with_related(first, "conflicting magic").with_help(help));
        }
    }
}

/// Returns a warning for each file kind without a magic whose files a reader can detect as another
/// kind, or that a reader can select for the files of another kind.
///
/// The interpreter selects the kind whose magic matches, and otherwise the first kind without one.
/// Python and C++ readers select the first declared kind whose magic and version match.
pub(super) fn find_ambiguous_file_kinds(
    spec: &Spec,
    declarations: &[Item<Declaration>],
) -> Vec<Diagnostic> {
    // `spec.files` is in declaration order.
    let names = declarations.iter().filter_map(|item| match &item.kind {
        Declaration::File { name, .. } => Some(name),
        _ => None,
    });
    let (mut with_magic, mut without_magic) = (Vec::new(), Vec::new());
    for (name, file) in names.zip(&spec.files) {
        if file.magics().is_empty() { &mut without_magic } else { &mut with_magic }.push(name);
    }
    let Some((fallback, shadowed)) = without_magic.split_first() else {
        return Vec::new();
    };
    let earlier_magic_count =
        spec.files.iter().take_while(|file| !file.magics().is_empty()).count();
    let build_warning = |name: &Name, consequence: String| {
        let message = format!("file `{name}` has no magic, so detection can select {consequence}");
        let help = format!(
            "add a `magic` to `{name}`; otherwise the caller must select the file kind to read it"
        );
        Fault::AmbiguousFileKind.at(name.span, message).with_help(help)
    };
    let mut warnings = Vec::new();
    if !with_magic.is_empty() {
        let kinds: Vec<_> = with_magic.iter().map(|name| format!("`{name}`")).collect();
        let kinds = kinds.join(" or ");
        let consequence = format!("{kinds} if the data starts with that kind's magic");
        let label = format!(
            "Python and C++ readers try `{fallback}` before this kind, and select `{fallback}` \
             unless its version does not match"
        );
        let warning = build_warning(fallback, consequence);
        let later_kinds = with_magic[earlier_magic_count..].iter();
        warnings.push(
            later_kinds.fold(warning, |warning, name| warning.with_related(name.span, &label)),
        );
    }
    warnings.extend(shadowed.iter().map(|name| {
        build_warning(name, format!("`{fallback}` instead"))
            .with_related(fallback.span, "the first file kind without a magic")
    }));
    warnings
}
