//! Response files: `@FILE` expands to the arguments in the file.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, ensure};
use clap_lex::OsStrExt;

use crate::io::{lists, read_file};

/// Response files may be nested, so this limit terminates cycles.
const MAX_RESPONSE_FILES: usize = 1000;

/// Expands each `@FILE` recursively. If the file does not exist, the argument is kept unchanged.
pub(super) fn expand_response_files(
    arguments: impl Iterator<Item = OsString>,
) -> anyhow::Result<Vec<OsString>> {
    let mut pending: Vec<_> = arguments.collect();
    pending.reverse();
    let (mut expanded, mut file_count) = (Vec::new(), 0);
    while let Some(argument) = pending.pop() {
        let path = argument.strip_prefix("@").map(Path::new);
        let Some(path) = path.filter(|path| path.exists()) else {
            expanded.push(argument);
            continue;
        };
        file_count += 1;
        ensure!(
            file_count <= MAX_RESPONSE_FILES,
            "{}: response files include each other, or their number exceeds {MAX_RESPONSE_FILES}",
            path.display()
        );
        let arguments =
            split_arguments(&read_file(path)?).with_context(|| path.display().to_string())?;
        pending.extend(arguments.into_iter().rev());
    }
    Ok(expanded)
}

/// Splits `text` at whitespace, as GCC and LLVM do. Single or double quotes group, and a backslash
/// escapes the next byte, even inside quotes.
fn split_arguments(text: &[u8]) -> anyhow::Result<Vec<OsString>> {
    let mut bytes = lists::validate_text(text)?.iter().copied();
    let (mut arguments, mut argument, mut quote) = (Vec::new(), Vec::new(), None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => argument.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            (_, None) if byte.is_ascii_whitespace() => {
                arguments.push(std::mem::take(&mut argument))
            }
            _ => argument.push(byte),
        }
    }
    ensure!(quote.is_none(), "a quote is not closed");
    arguments.push(argument);
    arguments.retain(|argument| !argument.is_empty());
    Ok(arguments.iter().map(|argument| lists::to_os_string(argument)).collect())
}
