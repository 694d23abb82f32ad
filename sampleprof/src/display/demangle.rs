//! Demangling and abbreviation of names. Demangling is slow, so it runs only when a name is shown.

use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;

/// A short mangled name can expand to gigabytes, so demangling fails beyond this length.
const MAX_DEMANGLED_BYTES: usize = 64 << 10;

/// Demangles a C++ or Rust linkage name. Returns `None` for any other name, or if the result would
/// exceed 64 KiB.
///
/// ```
/// use sampleprof::demangle;
///
/// assert_eq!(demangle("_ZN4base3runEi.__uniq.1234.cold.1").unwrap(), "base::run(int) [.cold.1]");
/// assert_eq!(demangle("_RNvCs1234_5crate4work").unwrap(), "crate::work");
/// assert_eq!(demangle("main"), None);
/// ```
pub fn demangle(name: &str) -> Option<String> {
    if !name.starts_with("_Z") && !name.starts_with("_R") {
        return None;
    }
    if let Ok(rust_name) = rustc_demangle::try_demangle(name) {
        let mut text = BoundedString(String::new());
        return write!(text, "{rust_name:#}").ok().map(|()| text.0);
    }
    let (name, suffix) = name.split_at(name.find('.').unwrap_or(name.len()));
    let text = demangle_itanium(name.as_bytes(), DemangleOptions::new())?;
    // The hash in a `.__uniq.` suffix has about 40 digits and does not help the user.
    let suffix = (suffix.strip_prefix(".__uniq."))
        .map_or(suffix, |unique| unique.trim_start_matches(|digit: char| digit.is_ascii_digit()));
    Some(match suffix {
        "" => text,
        _ => format!("{text} [{suffix}]"),
    })
}

/// Demangles a C++ linkage name, including only the parts that `options` select.
pub(crate) fn demangle_itanium(name: &[u8], options: DemangleOptions) -> Option<String> {
    let mut text = BoundedString(String::new());
    let symbol = cpp_demangle::Symbol::new(name).ok()?;
    symbol.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

/// Elides bracketed parts of `name`, innermost first, until `fits` accepts the result or all
/// bracketed parts are elided. Truncating would often lose the identifier, which follows long
/// template arguments.
#[cfg(feature = "report")]
pub(crate) fn abbreviate_name(name: &str, fits: impl Fn(&str) -> bool) -> String {
    let mut abbreviated = name.to_owned();
    for depth in (1..=3).rev() {
        if !fits(&abbreviated) {
            abbreviated = elide_brackets(name, depth);
        }
    }
    abbreviated
}

/// Replaces the parts of `text` that are nested in at least `elided_depth` brackets with `…`.
#[cfg(feature = "report")]
fn elide_brackets(text: &str, elided_depth: usize) -> String {
    let (mut result, mut depth) = (String::new(), 0usize);
    for character in text.chars() {
        depth = depth.saturating_sub(usize::from(matches!(character, '>' | ')')));
        if depth < elided_depth {
            result.push(character);
        } else if !result.ends_with('…') {
            result.push('…');
        }
        let is_operator = result.trim_end_matches('<').ends_with("operator");
        depth += usize::from(character == '(' || character == '<' && !is_operator);
    }
    result
}

struct BoundedString(String);

impl Write for BoundedString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        (self.0.len() <= MAX_DEMANGLED_BYTES).then_some(()).ok_or(fmt::Error)
    }
}
