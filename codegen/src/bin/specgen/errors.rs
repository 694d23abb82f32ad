//! Reporting of errors and warnings.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sampleprof_codegen::interpret::Loss;
use sampleprof_spec::Diagnostics;

/// Calls `action` for every path and reports each failure, so that one run shows all errors.
pub fn run_for_each_path(
    paths: &[PathBuf],
    action: impl Fn(&Path) -> anyhow::Result<()>,
) -> ExitCode {
    let failures = paths.iter().filter_map(|path| action(path).err()).inspect(report_error);
    ExitCode::from(u8::from(failures.count() > 0))
}

pub fn report_error(error: &anyhow::Error) {
    let text = match error.downcast_ref::<Diagnostics>() {
        Some(diagnostics) => diagnostics.render_colored(),
        None => format!("error: {error:#}"),
    };
    print_to_stderr(&text);
}

pub fn report_warnings(warnings: &Diagnostics) {
    print_to_stderr(&warnings.render_colored());
}

/// Describes the values of one field, or the sections of one kind, that a writer omitted.
pub fn format_loss(loss: &Loss) -> String {
    let Loss { type_name, field_name, path, count, .. } = loss;
    let plural = if *count == 1 { "" } else { "s" };
    if field_name == "#unknown" {
        return format!("omitted {count} unknown block{plural}");
    }
    if type_name.is_empty() {
        return format!("omitted {count} section{plural} of kind {field_name}");
    }
    let section = loss.section.as_ref().map(|name| format!("section {name}, ")).unwrap_or_default();
    format!(
        "omitted {count} value{plural} of {type_name}.{field_name}, first at {section}field {path}"
    )
}

pub fn print_to_stderr(text: &str) {
    // A failure to write to stderr cannot be reported.
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// Treats a closed pipe as success, because a consumer such as `head` closes it on purpose.
pub fn ignore_broken_pipe(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}
