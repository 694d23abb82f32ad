//! Functions and symbols in the text format of `llvm-profdata show`.

use std::io::{self, Write};

use sampleprof_runtime::codec::Name;

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function, Location, Target, VtableSite};
use crate::display::escape::{EscapeSyntax, push_escaped};
use crate::display::primitives::{
    print_frame_separator, print_location, print_name, print_number, print_spaces,
};
use crate::display::printing::write_entries;
use crate::error::Result;
use crate::parallel::ChunkBuffer;
use crate::profile::Profile;
use crate::storage::Entry;

/// Writes `entries` as `llvm-profdata show` does. Fails if `out` does. May panic if `entries`
/// belong to another profile.
///
/// ```
/// let profile = sampleprof::Profile::from_bytes("main:30:1\n 2.1: 30 parse:7\n")?;
/// let mut out = Vec::new();
/// sampleprof::show::write_functions(&profile, profile.functions(), &mut out)?;
/// assert!(String::from_utf8_lossy(&out).contains("  2.1: 30, calls: parse:7\n"));
/// # Ok::<(), sampleprof::Error>(())
/// ```
pub fn write_functions(
    profile: &Profile,
    entries: &[Entry],
    out: &mut (dyn Write + Send),
) -> Result<()> {
    write_function_text(profile, entries, false, out)
}

pub(super) fn write_function_text(
    profile: &Profile,
    entries: &[Entry],
    escape_names: bool,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    write_entries(profile.store(), entries, out, |entry, function, arena, buffer| {
        let mut printer = Printer { profile, arena, escape_names, buffer };
        printer.print_str("Function: ");
        for caller in profile.callers(entry) {
            printer.print_name(caller.name);
            print_frame_separator(caller.location, &mut printer.buffer.bytes);
        }
        printer.print_name(entry.name);
        printer.print_function(function, 0);
        Ok(())
    })
}

pub(super) fn write_symbols(
    profile: &Profile,
    escape_names: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "======== Dump profile symbol list ========")?;
    let mut line = Vec::new();
    profile.symbols().iter().try_for_each(|symbol| {
        line.clear();
        append_name(symbol, escape_names, &mut line);
        line.push(b'\n');
        out.write_all(&line)
    })
}

#[inline]
fn append_name(name: Name, is_escaped: bool, out: &mut Vec<u8>) {
    match name {
        Name::Text(text) if is_escaped => push_escaped(text, EscapeSyntax::Rust, out),
        _ => print_name(name, out),
    }
}

struct Printer<'a, 'b> {
    profile: &'a Profile,
    arena: &'a Arena,
    escape_names: bool,
    buffer: &'a mut ChunkBuffer<'b>,
}

impl Printer<'_, '_> {
    /// Prints everything that follows the name of `function`.
    fn print_function(&mut self, function: &Function, indent: usize) {
        self.print_str(": ");
        if function.checksum != 0 {
            self.print_str("CFG checksum ");
            self.print_number(function.checksum, "\n");
        }
        self.print_number(function.total, ", ");
        self.print_number(function.head, ", ");
        self.print_number(function.lines.len() as u64, " sampled lines\n");
        self.print_lines(function, indent);
        self.print_inlinees(function, indent);
    }

    fn print_lines(&mut self, function: &Function, indent: usize) {
        let arena = self.arena;
        // LLVM omits vtable counts at a location that has neither a line nor an inlinee.
        let mut unattached_sites = function.standalone_vtable_sites(arena).peekable();
        self.print_indent(indent);
        if function.lines.is_empty() && unattached_sites.peek().is_none() {
            return self.print_str("No samples collected in the function's body\n");
        }
        self.print_str("Samples collected in the function's body {\n");
        for line in &arena[function.lines] {
            self.start_item(indent, line.location);
            print_number(line.count, &mut self.buffer.bytes);
            if !line.targets.is_empty() {
                self.print_str(", calls:");
                self.print_targets(&arena[line.targets]);
            }
            self.print_str("\n");
            self.print_vtables(function.find_vtable_site(arena, line.location), indent);
        }
        unattached_sites.for_each(|site| self.print_vtables(Some(site), indent));
        self.print_indent(indent);
        self.print_str("}\n");
    }

    fn print_inlinees(&mut self, function: &Function, indent: usize) {
        let arena = self.arena;
        self.print_indent(indent);
        if function.inlinees.is_empty() {
            return self.print_str("No inlined callsites in this function\n");
        }
        self.print_str("Samples collected in inlined callsites {\n");
        for callsite_inlinees in arena[function.inlinees].chunk_by(|a, b| a.location == b.location)
        {
            for inlinee in callsite_inlinees {
                self.start_item(indent, inlinee.location);
                self.print_str("inlined callee: ");
                self.print_name(inlinee.name);
                self.print_function(inlinee, indent + 4);
            }
            self.print_vtables(
                function.find_vtable_site(arena, callsite_inlinees[0].location),
                indent,
            );
        }
        self.print_indent(indent);
        self.print_str("}\n");
    }

    #[inline]
    fn print_vtables(&mut self, site: Option<&VtableSite>, indent: usize) {
        if let Some(site) = site.filter(|site| !site.types.is_empty()) {
            self.start_item(indent, site.location);
            self.print_str("vtables:");
            self.print_targets(&self.arena[site.types]);
            self.print_str(" \n");
        }
    }

    fn print_targets(&mut self, targets: &[Target]) {
        for target in targets {
            self.print_str(" ");
            self.print_name(target.name);
            self.print_str(":");
            print_number(target.count, &mut self.buffer.bytes);
        }
    }

    #[inline]
    fn print_name(&mut self, id: NameId) {
        self.buffer.flush_if_full();
        append_name(self.profile.name(id), self.escape_names, &mut self.buffer.bytes);
    }

    #[inline]
    fn start_item(&mut self, indent: usize, location: Location) {
        self.buffer.flush_if_full();
        self.print_indent(indent + 2);
        print_location(location, &mut self.buffer.bytes);
        self.print_str(": ");
    }

    #[inline]
    fn print_indent(&mut self, indent: usize) {
        print_spaces(indent, &mut self.buffer.bytes);
    }

    #[inline]
    fn print_number(&mut self, number: u64, suffix: &str) {
        print_number(number, &mut self.buffer.bytes);
        self.print_str(suffix);
    }

    #[inline]
    fn print_str(&mut self, text: &str) {
        self.buffer.bytes.extend_from_slice(text.as_bytes());
    }
}
