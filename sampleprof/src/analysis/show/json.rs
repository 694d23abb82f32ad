//! Functions as JSON, with LLVM's keys and layout, and extra keys only for data that LLVM omits.
//!
//! The output is about 50 times the size of the input file, so it is printed in parallel without
//! serde.

use std::io::{self, Write};

use rayon::prelude::*;
use sampleprof_runtime::codec::Name;
use serde::{Serialize, Serializer as _};
use serde_json::ser::{Formatter, PrettyFormatter, Serializer};

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Frame, Function, Location, Target};
use crate::display::Label;
use crate::display::primitives::{print_name, print_number, print_spaces};
use crate::display::printing::write_entries;
use crate::error::Result;
use crate::parallel::ChunkBuffer;
use crate::profile::Profile;
use crate::storage::Entry;

/// Writes `entries` as one JSON array. Fails if writing to `out` fails. May panic if `entries`
/// belong to another profile.
///
/// ```
/// let profile = sampleprof::Profile::from_bytes("[main:3 @ parse]:30:1\n 1: 30\n")?;
/// let mut out = Vec::new();
/// sampleprof::show::write_json(&profile, profile.functions(), &mut out)?;
/// let json: serde_json::Value = serde_json::from_slice(&out)?;
/// assert_eq!(json[0]["name"], "parse");
/// assert_eq!(json[0]["context"][0]["name"], "main");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_json(
    profile: &Profile,
    entries: &[Entry],
    out: &mut (dyn Write + Send),
) -> Result<()> {
    write_array(profile, entries, 0, out)?;
    Ok(writeln!(out)?)
}

/// Streams the members of a JSON object.
pub(super) struct ObjectWriter<'a> {
    out: &'a mut (dyn Write + Send),
    formatter: PrettyFormatter<'static>,
    is_empty: bool,
}

impl<'a> ObjectWriter<'a> {
    pub fn new(out: &'a mut (dyn Write + Send)) -> io::Result<Self> {
        let mut formatter = PrettyFormatter::new();
        formatter.begin_object(out)?;
        Ok(Self { out, formatter, is_empty: true })
    }

    pub fn write_member(&mut self, key: &str, value: &impl Serialize) -> io::Result<()> {
        self.write_key(key)?;
        let formatter = self.formatter.clone();
        Ok(value.serialize(&mut Serializer::with_formatter(&mut self.out, formatter))?)
    }

    /// Writes an array member without collecting `elements`.
    pub fn write_sequence(
        &mut self,
        key: &str,
        elements: impl Iterator<Item: Serialize>,
    ) -> io::Result<()> {
        self.write_key(key)?;
        let formatter = self.formatter.clone();
        Ok(Serializer::with_formatter(&mut self.out, formatter).collect_seq(elements)?)
    }

    pub fn write_functions(&mut self, profile: &Profile, entries: &[Entry]) -> Result<()> {
        self.write_key("functions")?;
        write_array(profile, entries, INDENT_WIDTH, self.out)
    }

    pub fn finish(self) -> io::Result<()> {
        writeln!(self.out, "\n}}")
    }

    fn write_key(&mut self, key: &str) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        self.formatter.begin_object_key(self.out, is_first)?;
        write!(self.out, "\"{key}\": ")
    }
}

/// Spaces per nesting level.
const INDENT_WIDTH: usize = 2;

fn write_array(
    profile: &Profile,
    entries: &[Entry],
    indent: usize,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let Some(first) = entries.first() else {
        return Ok(write!(out, "[]")?);
    };
    let ids = (0..profile.names().len()).into_par_iter().map(NameId::new);
    let is_plain: Vec<_> = ids.map(|id| is_plain(profile.name(id))).collect();
    write!(out, "[")?;
    write_entries(profile.store(), entries, out, |entry, function, arena, buffer| {
        let mut printer = Printer {
            profile,
            is_plain: &is_plain,
            arena,
            buffer,
            indent: indent + INDENT_WIDTH,
            is_first: std::ptr::eq(entry, first),
        };
        printer.print_object(|printer| printer.print_function(function, Some(entry)));
        Ok(())
    })?;
    Ok(write!(out, "\n{:indent$}]", "")?)
}

/// Whether `name` needs no escaping in a JSON string.
fn is_plain(name: Name) -> bool {
    let needs_escape = |byte: u8| !(b' '..=b'~').contains(&byte) | (byte == b'"') | (byte == b'\\');
    match name {
        Name::Hash(_) => true,
        // Unlike `any`, `fold` has no early exit and so is vectorized.
        Name::Text(text) => !text.iter().fold(false, |found, &byte| found | needs_escape(byte)),
    }
}

struct Printer<'a, 'b> {
    profile: &'a Profile,
    is_plain: &'a [bool],
    arena: &'a Arena,
    buffer: &'a mut ChunkBuffer<'b>,
    indent: usize,
    /// Whether the innermost array or object is still empty.
    is_first: bool,
}

impl Printer<'_, '_> {
    /// Prints the members of `function`. `entry` is `None` for an inlinee.
    fn print_function(&mut self, function: &Function, entry: Option<&Entry>) {
        let arena = self.arena;
        self.print_name("name", function.name);
        self.print_number("total", function.total);
        if let Some(entry) = entry {
            self.print_number("head", function.head);
            self.print_context(self.profile.frames(entry));
        }
        if self.profile.flags().probes {
            self.print_number("checksum", function.checksum);
        }
        if function.attributes != 0 {
            self.print_number("attributes", function.attributes);
        }
        self.print_array("body", &arena[function.lines], |printer, line| {
            printer.print_location(line.location);
            printer.print_number("samples", line.count);
            printer.print_targets("calls", "function", &arena[line.targets]);
        });
        self.print_array("callsites", &arena[function.inlinees], |printer, inlinee| {
            printer.print_location(inlinee.location);
            printer.print_array("samples", std::slice::from_ref(inlinee), |printer, _| {
                printer.print_function(inlinee, None);
            });
        });
        self.print_array("vtables", &arena[function.vtables], |printer, site| {
            printer.print_location(site.location);
            printer.print_targets("types", "name", &arena[site.types]);
        });
    }

    fn print_context(&mut self, frames: &[Frame]) {
        self.print_array("context", frames, |printer, frame| {
            printer.print_name("name", frame.name);
            if !std::ptr::eq(frame, &frames[frames.len() - 1]) {
                printer.print_location(frame.location);
            }
        });
    }

    #[inline(always)]
    fn print_targets(&mut self, key: &str, name_key: &str, targets: &[Target]) {
        self.print_array(key, targets, |printer, target| {
            printer.print_name(name_key, target.name);
            printer.print_number("samples", target.count);
        });
    }

    #[inline(always)]
    fn print_location(&mut self, location: Location) {
        self.print_number("line", location.line);
        if location.discriminator != 0 {
            self.print_number("discriminator", location.discriminator);
        }
    }

    /// Prints a name, followed by the `md5` or `bytes` member that a [`Label`] would have.
    #[inline(always)]
    fn print_name(&mut self, key: &str, id: NameId) {
        let name = self.profile.name(id);
        self.print_key(key);
        if !self.is_plain[id.index()] {
            return self.print_escaped_name(&name.into());
        }
        self.buffer.bytes.push(b'"');
        print_name(name, &mut self.buffer.bytes);
        self.buffer.bytes.push(b'"');
        if let Name::Hash(_) = name {
            self.print_key("md5");
            self.buffer.bytes.extend_from_slice(b"true");
        }
    }

    #[cold]
    fn print_escaped_name(&mut self, label: &Label) {
        self.print_string(&label.text());
        if let Some(hex) = label.to_hex_if_invalid() {
            self.print_key("bytes");
            self.print_string(&hex);
        }
    }

    fn print_string(&mut self, text: &str) {
        serde_json::to_writer(&mut self.buffer.bytes, text).expect("writing to a Vec cannot fail");
    }

    #[inline(always)]
    fn print_number(&mut self, key: &str, number: impl Into<u64>) {
        self.print_key(key);
        print_number(number, &mut self.buffer.bytes);
    }

    /// Prints an array with one object per item. Omits the member if `items` is empty.
    #[inline(always)]
    fn print_array<T>(&mut self, key: &str, items: &[T], print_members: impl Fn(&mut Self, &T)) {
        if !items.is_empty() {
            self.print_key(key);
            self.print_delimited(*b"[]", |printer| {
                for item in items {
                    printer.print_object(|printer| print_members(printer, item));
                }
            });
        }
    }

    #[inline(always)]
    fn print_object(&mut self, print_members: impl FnOnce(&mut Self)) {
        self.buffer.flush_if_full();
        self.start_element();
        self.print_delimited(*b"{}", print_members);
    }

    #[inline(always)]
    fn print_delimited(&mut self, [open, close]: [u8; 2], print_content: impl FnOnce(&mut Self)) {
        self.buffer.bytes.push(open);
        (self.indent, self.is_first) = (self.indent + INDENT_WIDTH, true);
        print_content(self);
        self.indent -= INDENT_WIDTH;
        self.print_newline();
        self.buffer.bytes.push(close);
    }

    #[inline(always)]
    fn print_key(&mut self, key: &str) {
        self.start_element();
        self.buffer.bytes.push(b'"');
        self.buffer.bytes.extend_from_slice(key.as_bytes());
        self.buffer.bytes.extend_from_slice(b"\": ");
    }

    /// Starts an array element or an object member.
    #[inline(always)]
    fn start_element(&mut self) {
        if !std::mem::take(&mut self.is_first) {
            self.buffer.bytes.push(b',');
        }
        self.print_newline();
    }

    #[inline(always)]
    fn print_newline(&mut self) {
        self.buffer.bytes.push(b'\n');
        print_spaces(self.indent, &mut self.buffer.bytes);
    }
}
