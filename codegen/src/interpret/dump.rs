//! Prints events as text or as JSON lines. Both styles escape all control characters.

use std::io::{self, Write};
use std::iter;
use std::ops::Range;

use serde_json::json;

use super::document::escape_controls;
use super::error::Error;
use super::event::{Event, SectionRef};
use super::interpreter::Interpreter;
use super::value::{Value, format_hex, hex_digits};

/// Width in bytes of the hexadecimal column of a text line.
const MAX_SHOWN_BYTES: usize = 8;

/// The output format of [`Interpreter::dump`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Columns of offset, bytes and `PATH = VALUE`, with a heading for each section.
    Text,
    /// One JSON object per line. After a decode error, the last line is `{"error": ...}`.
    Json,
}

impl Interpreter<'_> {
    /// Prints one line per event, and flushes `writer`.
    ///
    /// # Errors
    /// As for [`events`](Self::events). All events before the error are printed.
    pub fn dump(&self, bytes: &[u8], style: Style, writer: impl Write) -> Result<(), Error> {
        self.dump_concatenated(bytes, iter::once(0..bytes.len()), style, writer)
    }

    /// Like [`dump`](Self::dump), for several files concatenated in `bytes`. Bytes outside the
    /// ranges in `files` are padding. Offsets are relative to the start of `bytes`.
    ///
    /// # Errors
    /// At the first decode error in any file.
    ///
    /// # Panics
    /// If a range in `files` is out of bounds for `bytes`.
    pub fn dump_concatenated(
        &self,
        bytes: &[u8],
        files: impl IntoIterator<Item = Range<usize>>,
        style: Style,
        mut writer: impl Write,
    ) -> Result<(), Error> {
        let mut section_ref = None;
        let result = self.visit_concatenated(bytes, files, |event| {
            if style == Style::Json {
                return write_json_event(event, &mut writer);
            }
            if event.section != section_ref.as_ref() {
                section_ref = event.section.cloned();
                if let Some(section_ref) = &section_ref {
                    write_heading(section_ref, &mut writer)?;
                }
            }
            write_text_line(event, &mut writer)
        });
        if let (Err(Error::Decode(error)), Style::Json) = (&result, style) {
            let mut object = location_to_json(error.section.as_ref(), error.offset, &error.path);
            (object["kind"], object["message"]) = (json!(error.kind_name()), json!(error.message));
            write_json_line(&json!({ "error": object }), &mut writer).map_err(Error::Io)?;
        }
        writer.flush().map_err(Error::Io).and(result)
    }
}

fn write_heading(section_ref: &SectionRef, writer: &mut impl Write) -> io::Result<()> {
    let unpacked = if section_ref.unpacked { ", unpacked" } else { "" };
    writeln!(writer, "\nsection {} (entry {}{unpacked})", section_ref.name, section_ref.index)
}

fn write_text_line(event: &Event<'_>, writer: &mut impl Write) -> io::Result<()> {
    let mut column = [[b' '; 3]; MAX_SHOWN_BYTES];
    for (cell, &byte) in column.iter_mut().zip(event.bytes) {
        cell[..2].copy_from_slice(&hex_digits(byte));
    }
    if event.bytes.len() > MAX_SHOWN_BYTES {
        column[MAX_SHOWN_BYTES - 1] = *b".. ";
    }
    write!(writer, "{:>8}  ", event.offset)?;
    writer.write_all(column.as_flattened())?;
    write!(writer, " {}", event.path)?;
    match event.value {
        Value::Empty if event.bytes.len() == 1 => write!(writer, " (1 byte)")?,
        Value::Empty => write!(writer, " ({} bytes)", event.bytes.len())?,
        value => write!(writer, " = {value}")?,
    }
    if !event.note.is_empty() {
        write!(writer, " ({})", event.note)?;
    }
    writeln!(writer)
}

fn write_json_event(event: &Event<'_>, writer: &mut impl Write) -> io::Result<()> {
    let mut line = location_to_json(event.section, event.offset, event.path);
    (line["bytes"], line["value"]) = (json!(format_hex(event.bytes)), event.value.to_json());
    if !event.note.is_empty() {
        line["note"] = json!(event.note);
    }
    write_json_line(&line, writer)
}

fn write_json_line(object: &serde_json::Value, writer: &mut impl Write) -> io::Result<()> {
    writeln!(writer, "{}", escape_controls(&object.to_string()))
}

fn location_to_json(section: Option<&SectionRef>, offset: u64, path: &str) -> serde_json::Value {
    let mut object = json!({ "offset": offset, "path": path });
    if let Some(SectionRef { index, name, unpacked }) = section {
        (object["section"], object["entry"], object["unpacked"]) =
            (json!(name), json!(index), json!(unpacked));
    }
    object
}
