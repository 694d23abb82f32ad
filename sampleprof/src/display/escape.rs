//! Escaping of control characters (C0, DEL and C1), which a terminal would interpret as commands.

/// The notation for an escaped character.
#[derive(Clone, Copy)]
pub(crate) enum EscapeSyntax {
    /// `\t` or `\u{1b}`.
    Rust,
    /// `\u001b`, which keeps a JSON string valid.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    Json,
}

/// Appends `bytes` to `out` with every control character escaped. Bytes that are not UTF-8 are
/// escaped as in `\x9b`, because an 8-bit terminal interprets some of them as C1 controls.
pub(crate) fn push_escaped(bytes: &[u8], syntax: EscapeSyntax, out: &mut Vec<u8>) {
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        while let Some((index, control)) = rest.char_indices().find(|(_, c)| c.is_control()) {
            out.extend_from_slice(&rest.as_bytes()[..index]);
            let escaped = match syntax {
                EscapeSyntax::Rust => control.escape_default().to_string(),
                EscapeSyntax::Json => format!("\\u{:04x}", u32::from(control)),
            };
            out.extend_from_slice(escaped.as_bytes());
            rest = &rest[index + control.len_utf8()..];
        }
        out.extend_from_slice(rest.as_bytes());
        out.extend(chunk.invalid().escape_ascii());
    }
}
