//! Diagnostics on standard error. Messages can quote names, so control characters are escaped.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

use super::progress;
use crate::display::escape::EscapeSyntax;
use crate::display::escaping_writer::EscapingWriter;

pub(super) fn print_error(message: impl Display) {
    print_diagnostic(AnsiColor::Red, "error", format_args!("{message:#}"));
}

pub(super) fn print_warnings(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        print_diagnostic(AnsiColor::Yellow, "warning", warning);
    }
}

pub(super) fn print_note(message: impl Display) {
    print_diagnostic(AnsiColor::Cyan, "note", message);
}

pub(super) fn print_message(message: impl Display) {
    print_with_prefix("", message);
}

fn print_diagnostic(color: AnsiColor, severity: &str, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(color.into()));
    print_with_prefix(&format!("{style}{severity}:{style:#} "), message);
}

fn print_with_prefix(styled_prefix: &str, message: impl Display) {
    let mut line = Vec::from(styled_prefix);
    // A failure to write to standard error cannot be reported.
    let _ = writeln!(EscapingWriter::new(&mut line, EscapeSyntax::Rust), "{message}");
    progress::suspend_while(|| drop(anstream::stderr().write_all(&line)));
}
