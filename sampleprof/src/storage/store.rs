//! Encoded functions, and the tables that they refer to.
//!
//! The records are either slices of an input file or were encoded in memory. Every record of a
//! `Profile` has been decoded once, so decoding it again cannot fail.

use sampleprof_runtime::codec::{self, ErrorKind, Form, Stream};

use super::buffer::RecordBuffer;
use super::contexts::ContextTable;
use super::encoder::FunctionEncoder;
use super::entry::Entry;
use crate::codecs::Names;
use crate::codecs::llvm::{Arena, Function, Scope, form};

#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionStore {
    pub names: Names,
    pub contexts: ContextTable,
    pub entries: Vec<Entry>,
    pub buffers: Vec<RecordBuffer>,
    /// Whether any function may have vtable counts.
    pub has_vtables: bool,
}

pub(crate) struct DecodedFunction {
    pub function: Function,
    /// Whether encoding the function again would reproduce its record.
    pub is_verbatim: bool,
}

impl FunctionStore {
    /// Whether any inlinee may have a checksum or an attribute.
    pub fn has_inlinee_metadata(&self) -> bool {
        self.entries.iter().any(|entry| entry.has_inlinee_metadata)
    }

    /// Decodes a function. Fails only if `entry` is [unvalidated](Entry::from_offset_table).
    #[inline]
    pub fn decode(&self, entry: &Entry, arena: &mut Arena) -> codec::Result<DecodedFunction> {
        let record =
            self.buffers[entry.buffer_index as usize].read_record(entry.span.start, arena)?;
        let mut function = record.row;
        let keys = [(function.name, function.context), (entry.name, entry.context)];
        if entry.is_unvalidated && (record.span != entry.span || keys[0] != keys[1]) {
            return Err(codec::Error::new(
                ErrorKind::Malformed,
                "the offset table does not match the record",
            ));
        }
        let is_key_unchanged = function.context == entry.context
            && (function.name == entry.name || self.contexts.len() > 0);
        (function.name, function.context) = keys[1];
        if entry.has_inlinee_metadata {
            let inlinee_row_count = arena.functions.len();
            let buffer = &self.buffers[entry.metadata_buffer_index as usize];
            let metadata = buffer.read_record(entry.metadata_offset, arena)?;
            function.apply_metadata(&metadata.row, arena);
            arena.functions.truncate(inlinee_row_count);
        }
        (function.checksum, function.attributes) = (entry.checksum, entry.attributes);
        Ok(DecodedFunction { function, is_verbatim: is_key_unchanged && !record.has_padded_varint })
    }

    /// The record of `entry`, if its encoding is the one that `scope` selects.
    pub fn get_encoded_record(&self, entry: &Entry, scope: &Scope) -> Option<&[u8]> {
        match &self.buffers[entry.buffer_index as usize] {
            RecordBuffer::Functions(stream)
                if form::Function::same_encoding(stream.scope(), scope) =>
            {
                Some(&stream.bytes()[entry.span.clone()])
            }
            _ => None,
        }
    }

    /// Returns a store with `entries`, which shares the tables and buffers of this one.
    pub fn with_entries(&self, entries: Vec<Entry>) -> Self {
        Self {
            names: self.names.clone(),
            contexts: self.contexts.clone(),
            entries,
            buffers: self.buffers.clone(),
            has_vtables: self.has_vtables,
        }
    }

    /// Appends the functions of `encoder`.
    pub fn append_encoded(&mut self, encoder: FunctionEncoder) {
        let base_index = self.buffers.len() as u32;
        self.has_vtables |= encoder.has_vtables();
        let (entries, buffers) = encoder.finish();
        if !entries.is_empty() {
            self.buffers.extend(buffers);
        }
        self.entries.extend(entries.into_iter().map(|entry| Entry {
            buffer_index: base_index + entry.buffer_index,
            metadata_buffer_index: base_index + entry.metadata_buffer_index,
            ..entry
        }));
    }

    /// Frees the buffers that no entry refers to. One may keep a whole input in memory.
    pub fn free_unused_buffers(&mut self) {
        let mut is_used = vec![false; self.buffers.len()];
        for entry in &self.entries {
            is_used[entry.buffer_index as usize] = true;
            is_used[entry.metadata_buffer_index as usize] |= entry.has_inlinee_metadata;
        }
        for (buffer, _) in self.buffers.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
            *buffer = RecordBuffer::Metadata(Stream::default());
        }
    }

    /// Whether decoding can fail.
    pub fn has_unvalidated_entries(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_unvalidated)
    }

    /// The approximate memory usage in bytes.
    pub fn estimate_memory_bytes(&self) -> usize {
        let buffer_sizes = self.buffers.iter().map(|buffer| buffer.bytes().len());
        let table_bytes = self.names.text().len()
            + 32 * self.names.len()
            + size_of_val(&self.contexts.frames[..]);
        buffer_sizes.sum::<usize>() + table_bytes + size_of_val(&*self.entries)
    }
}
