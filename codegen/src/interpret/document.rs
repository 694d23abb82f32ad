//! Converts files to and from JSON text, within limits on its nesting depth and size.

use std::fmt::{self, Write};

use serde_json::Value as Json;

use super::error::{EncodeError, Error};
use super::interpreter::Interpreter;
use super::json::{MAX_JSON_DEPTH, MAX_JSON_MEMORY, OBJECT_MEMORY, VALUE_MEMORY};
use super::writer::Encoded;

/// The settings of [`Interpreter::encode_text`].
#[derive(Clone, Copy, Debug, Default)]
pub struct EncodeOptions {
    /// The version to write, instead of the version in the JSON.
    pub version: Option<u64>,
    /// Whether to omit and list the values that the file cannot store, instead of failing.
    pub allow_loss: bool,
}

/// An error of [`Interpreter::encode_text`].
#[derive(Debug)]
pub enum TextError {
    /// The text is not JSON, or it exceeds a limit. The message names the line.
    Syntax(String),
    /// The JSON does not describe a file that the format can store.
    Encode(Box<EncodeError>),
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TextError::Syntax(message) => f.write_str(message),
            TextError::Encode(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for TextError {}

impl Interpreter<'_> {
    /// Returns the result of [`decode`](Self::decode) as indented JSON text.
    ///
    /// # Errors
    /// As for [`decode`](Self::decode).
    pub fn decode_to_text(&self, bytes: &[u8]) -> Result<String, Error> {
        self.decode(bytes).map(|json| format_json(&json))
    }

    /// Encodes JSON text, which may start with a byte order mark. If [`file`](Self::file) or
    /// [`options`](Self::options) is set, it replaces the corresponding key of the JSON.
    ///
    /// The stack must be large enough for [`MAX_JSON_DEPTH`] levels of recursion.
    ///
    /// # Errors
    /// If `text` is not JSON, and as for [`encode`](Self::encode).
    pub fn encode_text(&self, text: &[u8], options: EncodeOptions) -> Result<Encoded, TextError> {
        let mut json = parse_json(text).map_err(TextError::Syntax)?;
        if let Some(object) = json.as_object_mut() {
            object.extend(options.version.map(|version| ("version".to_owned(), version.into())));
            if self.file.is_some() {
                object.remove("file");
            }
            if !self.options.is_empty() {
                object.remove("options");
            }
        }
        self.encode(&json, options.allow_loss).map_err(TextError::Encode)
    }
}

/// Returns `json` as indented text that ends with a newline and is safe to print to a terminal.
pub fn format_json(json: &Json) -> String {
    escape_controls(&format!("{json:#}\n"))
}

/// Escapes DEL and the C1 controls in JSON text. Terminals interpret these characters, but
/// `serde_json` escapes only U+0000 to U+001F.
pub(super) fn escape_controls(text: &str) -> String {
    let (mut escaped, mut start) = (String::with_capacity(text.len()), 0);
    for (offset, control) in text.char_indices().filter(|(_, c)| ('\x7f'..='\u{9f}').contains(c)) {
        let _ = write!(escaped, "{}\\u{:04x}", &text[start..offset], u32::from(control));
        start = offset + control.len_utf8();
    }
    escaped + &text[start..]
}

fn parse_json(text: &[u8]) -> Result<Json, String> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    check_text_limits(text)?;
    let mut deserializer = serde_json::Deserializer::from_slice(text);
    // The limit of `serde_json` is 128 levels, which is less than a valid file can have.
    deserializer.disable_recursion_limit();
    let json = serde::Deserialize::deserialize(&mut deserializer);
    json.and_then(|json| deserializer.end().map(|()| json)).map_err(|error| error.to_string())
}

/// Fails if parsing `text` would need too much stack or memory. Accepts all output of `decode`.
fn check_text_limits(text: &[u8]) -> Result<(), String> {
    let (mut line, mut depth, mut memory) = (1_u64, 0_usize, 0);
    let (mut is_in_string, mut is_escaped) = (false, false);
    for &byte in text {
        match byte {
            b'\n' => line += 1,
            _ if is_escaped => is_escaped = false,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => is_escaped = byte == b'\\',
            b'{' => (depth, memory) = (depth + 1, memory + OBJECT_MEMORY),
            b'[' => (depth, memory) = (depth + 1, memory + VALUE_MEMORY),
            b',' => memory += VALUE_MEMORY,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_JSON_DEPTH {
            return Err(format!(
                "the JSON nests deeper than {MAX_JSON_DEPTH} levels at line {line}"
            ));
        }
        // The factor accounts for the keys of files and sections, which `decode` does not count.
        if memory > 2 * MAX_JSON_MEMORY {
            return Err(format!("the JSON exceeds the limit on its size in memory at line {line}"));
        }
    }
    Ok(())
}
