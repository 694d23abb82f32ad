//! Encodes the sections of a file and the section directory.

use std::borrow::Cow;

use super::directory::{Content, Directory, Entry, Role, Section, WriteContext};
use super::error::{Error, ErrorContext, ErrorKind, FieldName, Result};
use super::limits::section_limit_error;
use super::options::{Omission, WriteOptions};
use super::sink::{Output, Sink};
use super::stream::{Form, Stream};
use super::tables::SectionPosition;
use crate::parallel;

struct EncodedSection {
    entry: Entry,
    stored: Output,
    /// The size that counts against [`Limits::unpacked_bytes`](super::limits::Limits).
    unpacked_size: u64,
    omissions: Vec<Omission>,
}

impl<S: Section> Directory<S> {
    /// Writes the entries and the sections, with section-specific flags taken from `scope`. Fails
    /// if a section cannot be decoded or encoded.
    pub fn write(&self, scope: &S::Scope, output: &mut Sink) -> Result<()> {
        self.decode_all()?;
        let options = *output.options();
        let limits = options.limits.unwrap_or(self.limits);
        let is_written = |&index: &usize| self.find_omission_message(index, scope).is_none();
        let written_indexes: Vec<_> = (0..self.slots.len()).filter(is_written).collect();
        if written_indexes.len() > limits.sections {
            return Err(section_limit_error(limits.sections).within("directory"));
        }
        let context = self.create_write_context(scope, output)?;
        self.report_omitted_sections(scope, &context, output)?;
        let mut sections = parallel::map_indexes(written_indexes.len(), 1, |index| {
            self.encode_section(written_indexes[index], &context, &options)
        });
        let mut write_order: Vec<_> = (0..sections.len()).collect();
        write_order.sort_by_key(|&index| self.get_write_rank(written_indexes[index]));
        let mut unpacked_bytes = 0;
        for index in write_order {
            let section = sections[index].as_mut().map_err(|error| error.clone())?;
            let locate = |error: Error| error.in_section(S::name(section.entry.kind), false);
            limits
                .check_section_size(&mut unpacked_bytes, section.unpacked_size)
                .or_else(|error| output.tables().defer_error(locate(error)))?;
            output.omissions.merge(std::mem::take(&mut section.omissions), locate);
        }
        let mut sections = sections.into_iter().collect::<Result<Vec<_>>>()?;

        let format = S::directory_format(scope);
        output.write_uint(format.count, sections.len() as u64)?;
        let stores_flags = format.entry.iter().any(|(role, _)| matches!(role, Role::Flags));
        let entry_size: usize = format.entry.iter().map(|(_, encoding)| encoding.width()).sum();
        let mut offset = output.offset() + (sections.len() * entry_size) as u64;
        let byte_order: Vec<_> = (self.byte_order.iter())
            .filter_map(|index| written_indexes.binary_search(index).ok())
            .collect();
        for &index in &byte_order {
            let entry = &mut sections[index].entry;
            entry.offset = offset;
            offset += entry.size;
        }
        output
            .write_each(&mut sections, |output, section| {
                if !stores_flags && section.entry.flags != 0 {
                    let message = "the section has flags, but the directory stores none";
                    return Err(Error::new(ErrorKind::OutOfRange, message));
                }
                (format.entry.iter()).try_for_each(|&(role, encoding)| {
                    output.write_uint(encoding, *section.entry.field_mut(role))
                })
            })
            .within("directory")?;
        for &index in &byte_order {
            std::mem::take(&mut sections[index].stored).append_to(output);
        }
        Ok(())
    }

    /// Returns the stream that the index in section `index` covers, as it is written. It is empty
    /// if no such section is written, or `select` returns `None` because the stream is not stored.
    ///
    /// `field_name` names the stream. `preceding_tables` are the indexes of the tables that precede
    /// the stream in the stream's section.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn encode_indexed_stream<'a, C: Content<S> + 'a, F: Form<Scope = S::Scope> + Clone>(
        &'a self,
        index: usize,
        context: &WriteContext<S::Scope>,
        output: &Sink,
        field_name: &'static str,
        preceding_tables: &[usize],
        select: impl FnOnce(&'a C, &S::Scope) -> Option<&'a Stream<F>>,
    ) -> Result<Cow<'a, Stream<F>>> {
        let paired = self.find_paired::<C>(index)?;
        let Some((paired, content)) = paired.filter(|&(index, _)| context.omitted[index].is_none())
        else {
            return Ok(Cow::default());
        };
        let scope = &context.scopes[paired];
        let Some(stream) = select(content, scope) else {
            return Ok(Cow::default());
        };
        let mut tables = context.tables[paired].clone();
        tables.copy_from(&context.tables[paired + 1], preceding_tables);
        // The section of the stream reports the omissions.
        let (stream, _) = (stream.transcode(scope, output.options(), tables))
            .map_err(|error| error.within(field_name).in_section(S::name(C::KIND), false))?;
        Ok(stream)
    }

    fn find_omission_message(&self, index: usize, scope: &S::Scope) -> Option<&'static str> {
        S::find_omission_message(self, self.entry(index).kind, scope)
    }

    /// Reports each omitted section that has a non-default value, or a flag outside its group.
    fn report_omitted_sections(
        &self,
        scope: &S::Scope,
        context: &WriteContext<S::Scope>,
        output: &mut Sink,
    ) -> Result<()> {
        for (index, content) in context.omitted.iter().enumerate() {
            let Some((content, message)) = content.zip(self.find_omission_message(index, scope))
            else {
                continue;
            };
            output.omit_blocks(content.unknown_block_count)?;
            let entry = self.create_entry(index, self.scope_at(index, scope));
            if content.has_values || entry.flags & !S::GROUP_MASK != 0 {
                let name = S::name(entry.kind).expect("an omitted section has a known kind");
                output.omit_field(&FieldName::new("", name), message)?;
            }
        }
        Ok(())
    }

    /// Returns the entry of section `index`, with the section-specific flags of `scope`.
    fn create_entry(&self, index: usize, mut scope: S::Scope) -> Entry {
        let mut entry = *self.entry(index);
        for (&mut is_set, mask) in S::flags(entry.kind, &mut scope) {
            entry.flags = if is_set { entry.flags | mask } else { entry.flags & !mask };
        }
        entry
    }

    /// Numbers the tables of all sections in order, so that the sections can be encoded in parallel.
    fn create_write_context(
        &self,
        scope: &S::Scope,
        output: &Sink,
    ) -> Result<WriteContext<S::Scope>> {
        // If the file has no section of a kind, a reader sees that kind's flags as clear.
        let mut scope = *scope;
        for &kind in S::KINDS {
            let is_omitted = S::find_omission_message(self, kind, &scope).is_some();
            if is_omitted || self.entries().all(|entry| entry.kind != kind) {
                S::flags(kind, &mut scope).into_iter().for_each(|(is_set, _)| *is_set = false);
            }
        }
        let scopes: Vec<_> =
            (0..self.slots.len()).map(|index| self.scope_at(index, &scope)).collect();
        let (mut tables, mut following) = (Vec::new(), output.tables().clone());
        let mut omitted = vec![None; scopes.len()];
        for (index, scope) in scopes.iter().enumerate() {
            let (group, write_rank) = (self.group(index), self.get_write_rank(index));
            following = following.with_section(SectionPosition { index, group, write_rank });
            tables.push(following.clone());
            let default_content = self.create_default_content(index, output.options())?;
            let section = default_content.as_ref().map_or(self.section(index), Ok)?;
            let locate = |error: Error| error.in_section(S::name(self.entry(index).kind), false);
            if self.find_omission_message(index, scope).is_some() {
                omitted[index] = Some(section.omit_content(&mut following).map_err(locate)?);
            } else {
                section.number_tables(scope, &mut following).map_err(locate)?;
            }
        }
        tables.push(following);
        Ok(WriteContext { scopes, tables, omitted })
    }

    /// Returns the sort key of section `index`, which orders errors, omissions and added table
    /// entries. A section that indexes another section ranks after the sections that do not,
    /// because it depends on their output.
    fn get_write_rank(&self, index: usize) -> usize {
        let is_index = S::INDEX_KINDS.contains(&self.entry(index).kind);
        index + if is_index { self.slots.len() } else { 0 }
    }

    /// Returns the default values that section `index` is written with, if it has a known kind and
    /// was read with size 0. A prevalidated write keeps such a section empty.
    fn create_default_content(&self, index: usize, options: &WriteOptions) -> Result<Option<S>> {
        let kind = self.entry(index).kind;
        let is_empty = self.section(index)?.opaque_bytes().is_some_and(|bytes| bytes.is_empty());
        Ok((is_empty && !options.is_prevalidated).then(|| S::new_empty(kind)))
    }

    /// Encodes section `index`. The offset in the resulting entry is not yet updated.
    fn encode_section(
        &self,
        index: usize,
        context: &WriteContext<S::Scope>,
        options: &WriteOptions,
    ) -> Result<EncodedSection> {
        let scope = context.scopes[index];
        let mut entry = self.create_entry(index, scope);
        let default_content = self.create_default_content(index, options)?;
        let section = default_content.as_ref().map_or(self.section(index), Ok)?;
        let name = S::name(entry.kind);
        if name.is_some() && section.opaque_bytes().is_some_and(|bytes| !bytes.is_empty()) {
            let message = "a section of a known kind cannot contain opaque bytes";
            return Err(Error::new(ErrorKind::Malformed, message).in_section(name, false));
        }
        let (content, omissions) =
            Sink::with_options(options, self.limits, context.tables[index].clone())
                .encode_all(|output| section.write(self, index, context, output))
                .map_err(|error| error.in_section(name, false))?;
        let unpacked_size = content.len();
        let stored = match S::directory_format(&scope).packing_of(&entry) {
            Some(packing) if !self.slots[index].is_verbatim => packing.write(content)?,
            _ => content,
        };
        entry.size = stored.len();
        Ok(EncodedSection { entry, stored, unpacked_size, omissions })
    }
}
