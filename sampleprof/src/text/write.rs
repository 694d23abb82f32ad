//! The writer of the text format.

use std::io::Write;

use rayon::prelude::*;

use super::field_comment::print_field_comments;
use super::flags_comment::{FLAGS_COMMENT, format_flag_words};
use super::name_syntax::{self, Role};
use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function, Location, Target, VtableSite};
use crate::display::primitives::{
    print_frame_separator, print_location, print_name, print_number, print_spaces,
};
use crate::display::printing::write_entries;
use crate::error::{Error, Result, UnsupportedData};
use crate::format::Format;
use crate::parallel::ChunkBuffer;
use crate::profile::Profile;
use crate::storage::Entry;

/// The variations of the text format.
#[derive(Clone, Copy)]
pub(crate) struct TextOptions {
    /// Write `!Flat` for each function without inlinees.
    pub mark_flat: bool,
    /// Write the checksums of inlinees.
    pub inlinee_checksums: bool,
    /// Write `!Attributes: 0` for top-level functions.
    pub zero_attributes: bool,
}

/// Writes `profile`, which must already be legalized.
pub(crate) fn write_text(
    profile: &Profile,
    options: TextOptions,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    if profile.is_empty() {
        return Ok(writeln!(out, "{FLAGS_COMMENT} {}", format_flag_words(profile))?);
    }
    let printer = Printer::new(profile, options);
    write_entries(profile.store(), profile.functions(), out, |entry, function, arena, out| {
        printer.print_function(entry, function, arena, out)
    })
}

struct Printer<'a> {
    profile: &'a Profile,
    options: TextOptions,
    flags_comment: String,
    /// For each name, whether it round-trips in every role.
    is_plain: Vec<bool>,
}

impl<'a> Printer<'a> {
    fn new(profile: &'a Profile, options: TextOptions) -> Self {
        let name_ids = (0..profile.names().len()).into_par_iter().map(NameId::new);
        let flags = format_flag_words(profile);
        Self {
            profile,
            options,
            flags_comment: if flags.is_empty() {
                flags
            } else {
                format!(" {FLAGS_COMMENT} {flags}\n")
            },
            is_plain: name_ids.map(|id| name_syntax::is_plain(profile.name(id))).collect(),
        }
    }

    /// Prints a top-level function. Fails if one of its names would not round-trip.
    fn print_function(
        &self,
        entry: &Entry,
        function: &Function,
        arena: &Arena,
        out: &mut ChunkBuffer,
    ) -> Result<()> {
        if let Some((leaf, callers)) = self.profile.frames(entry).split_last() {
            out.bytes.push(b'[');
            for caller in callers {
                self.print_checked_name(caller.name, Role::Caller, out)?;
                print_frame_separator(caller.location, &mut out.bytes);
            }
            self.print_checked_name(leaf.name, Role::Leaf, out)?;
            out.bytes.push(b']');
        } else {
            self.print_checked_name(function.name, Role::Header, out)?;
        }
        for number in [function.total, function.head] {
            out.bytes.push(b':');
            print_number(number, &mut out.bytes);
        }
        out.bytes.push(b'\n');
        if std::ptr::eq(entry, &self.profile.functions()[0]) {
            out.bytes.extend_from_slice(self.flags_comment.as_bytes());
        }
        self.print_body(function, arena, 1, out)?;
        if self.options.mark_flat && function.inlinees.is_empty() {
            out.bytes.extend_from_slice(b" !Flat\n");
        }
        Ok(())
    }

    fn print_body(
        &self,
        function: &Function,
        arena: &Arena,
        indent: usize,
        out: &mut ChunkBuffer,
    ) -> Result<()> {
        let (lines, inlinees) = (&arena[function.lines], &arena[function.inlinees]);
        print_field_comments(&[*function], indent, &mut out.bytes);

        // Vtable counts are printed after the body sample with the same location, or else after the
        // last inlinee there. Sites with neither are printed after all body samples.
        for line in lines {
            start_line(indent, line.location, out);
            print_number(line.count, &mut out.bytes);
            self.print_targets(&arena[line.targets], out)?;
            out.bytes.push(b'\n');
            print_field_comments(&[*line], indent, &mut out.bytes);
            print_field_comments(&arena[line.targets], indent, &mut out.bytes);
            if let Some(site) = function.find_vtable_site(arena, line.location) {
                self.print_vtables(site, arena, indent, out)?;
            }
        }
        for site in function.standalone_vtable_sites(arena) {
            self.print_vtables(site, arena, indent, out)?;
        }
        for callsite_inlinees in inlinees.chunk_by(|a, b| a.location == b.location) {
            for inlinee in callsite_inlinees {
                start_line(indent, inlinee.location, out);
                self.print_checked_name(inlinee.name, Role::Inlinee, out)?;
                out.bytes.push(b':');
                print_number(inlinee.total, &mut out.bytes);
                out.bytes.push(b'\n');
                self.print_body(inlinee, arena, indent + 1, out)?;
            }
            if let Some(site) = function
                .find_vtable_site(arena, callsite_inlinees[0].location)
                .filter(|site| !function.has_line(arena, site.location))
            {
                self.print_vtables(site, arena, indent, out)?;
            }
        }

        let mut print_metadata = |key: &str, value: u64| {
            print_spaces(indent, &mut out.bytes);
            out.bytes.extend_from_slice(key.as_bytes());
            print_number(value, &mut out.bytes);
            out.bytes.push(b'\n');
        };
        if self.profile.flags().probes && (indent == 1 || self.options.inlinee_checksums) {
            print_metadata("!CFGChecksum: ", function.checksum);
        }
        if function.attributes != 0 || (indent == 1 && self.options.zero_attributes) {
            print_metadata("!Attributes: ", function.attributes.into());
        }
        Ok(())
    }

    fn print_vtables(
        &self,
        site: &VtableSite,
        arena: &Arena,
        indent: usize,
        out: &mut ChunkBuffer,
    ) -> Result<()> {
        start_line(indent, site.location, out);
        out.bytes.extend_from_slice(b"vtables");
        self.print_targets(&arena[site.types], out)?;
        // LLVM ends the line with a space.
        out.bytes.extend_from_slice(b" \n");
        print_field_comments(&arena[site.types], indent, &mut out.bytes);
        Ok(())
    }

    #[inline]
    fn print_targets(&self, targets: &[Target], out: &mut ChunkBuffer) -> Result<()> {
        for target in targets {
            out.bytes.push(b' ');
            self.print_checked_name(target.name, Role::Target, out)?;
            out.bytes.push(b':');
            print_number(target.count, &mut out.bytes);
        }
        Ok(())
    }

    #[inline]
    fn print_checked_name(&self, id: NameId, role: Role, out: &mut ChunkBuffer) -> Result<()> {
        out.flush_if_full();
        print_name(self.profile.name(id), &mut out.bytes);
        self.check_round_trip(id, role)
    }

    #[inline]
    fn check_round_trip(&self, id: NameId, role: Role) -> Result<()> {
        if self.is_plain[id.index()] || name_syntax::can_round_trip(self.profile.name(id), role) {
            return Ok(());
        }
        Err(Error::UnsupportedByFormat {
            format: Format::Text,
            data: UnsupportedData::Name(format!("{:?}", self.profile.name(id))),
        })
    }
}

#[inline]
fn start_line(indent: usize, location: Location, out: &mut ChunkBuffer) {
    out.flush_if_full();
    print_spaces(indent, &mut out.bytes);
    print_location(location, &mut out.bytes);
    out.bytes.extend_from_slice(b": ");
}
