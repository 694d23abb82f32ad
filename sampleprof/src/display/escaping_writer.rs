//! The stream adapter for all output to a terminal.

use std::io::{self, Write};

use super::escape::{EscapeSyntax, push_escaped};

/// A writer that escapes every control character except the line feed.
pub(crate) struct EscapingWriter<W> {
    out: W,
    syntax: EscapeSyntax,
    /// The start of a UTF-8 sequence that the next write may complete.
    pending: Vec<u8>,
}

impl<W: Write> EscapingWriter<W> {
    pub fn new(out: W, syntax: EscapeSyntax) -> Self {
        let pending = Vec::new();
        Self { out, syntax, pending }
    }

    /// Escapes and writes the first `length` pending bytes.
    fn write_pending(&mut self, length: usize) -> io::Result<()> {
        let mut escaped = Vec::with_capacity(length + 1);
        for line in self.pending[..length].split(|&byte| byte == b'\n') {
            push_escaped(line, self.syntax, &mut escaped);
            escaped.push(b'\n');
        }
        escaped.pop();
        self.pending.drain(..length);
        self.out.write_all(&escaped)
    }
}

impl<W: Write> Write for EscapingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        let last_chunk = self.pending.utf8_chunks().last();
        let incomplete_length = last_chunk.map_or(0, |chunk| chunk.invalid().len());
        self.write_pending(self.pending.len() - incomplete_length)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write_pending(self.pending.len())?;
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaping_does_not_depend_on_write_boundaries() {
        let input = ["a\x1b[2J\t\x7f\n\u{9b}é€".as_bytes(), b"\x9b\r\n\xc2"].concat();
        let expected = "a\\u{1b}[2J\\t\\u{7f}\n\\u{9b}é€\\x9b\\r\n\\xc2";
        for write_size in 1..=input.len() {
            let mut writer = EscapingWriter::new(Vec::new(), EscapeSyntax::Rust);
            (input.chunks(write_size)).for_each(|bytes| writer.write_all(bytes).unwrap());
            writer.flush().unwrap();
            assert_eq!(str::from_utf8(&writer.out), Ok(expected));
        }
    }
}
