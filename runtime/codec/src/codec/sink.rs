//! Encoding into a growable buffer that includes large shared chunks without copying them.

use std::io;
use std::sync::Arc;

use bytes::Bytes;

use super::arena::{Arena, ArenaRange, ArenaStorage, Id};
use super::error::{Error, ErrorContext, ErrorKind, FieldName, Result};
use super::int::{CONTINUATION_BITS, Encoding, Int, out_of_range_error, spread_groups};
use super::limits::{Limits, depth_limit_error, list_limit_error, string_limit_error};
use super::options::{Omission, OmissionLog, UNKNOWN_BLOCKS_MESSAGE, WriteOptions};
use super::stored_table::EntryKey;
use super::tables::{Numbering, RecordOrigin, Table, Tables};
use super::write_pass::WritePass;

/// An output buffer. A method that returns a `Result` fails if the value cannot be encoded.
#[derive(Debug)]
pub struct Sink {
    buffer: Vec<u8>,
    /// Shared chunks, each with the offset in `buffer` at which it is inserted.
    shared: Vec<(usize, Bytes)>,
    shared_len: u64,
    window_start: u64,
    depth: u32,
    limits: Limits,
    options: WriteOptions,
    tables: Tables,
    /// An id below this bound is written without consulting `tables`. The bound is 0 if references
    /// are checked. Otherwise every id except the unset id is below the bound.
    unchecked_id_bound: u32,
    pub(super) omissions: OmissionLog,
}

/// Reserved bytes for an integer whose value is written later.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    offset: usize,
    encoding: Int,
}

/// The start of a window in a [`Sink`].
#[derive(Debug)]
pub struct Window {
    buffer_offset: usize,
    shared_index: usize,
    outer_start: u64,
}

/// Encoded bytes, as a list of chunks.
#[derive(Clone, Debug, Default)]
pub struct Output(Vec<Bytes>);

impl Default for Sink {
    fn default() -> Self {
        Self::new(&Limits::default())
    }
}

impl Sink {
    /// Creates an empty sink that enforces `limits`. The sink has no tables to check references
    /// against, so it accepts every reference that is set.
    pub fn new(limits: &Limits) -> Self {
        Self::with_options(&WriteOptions::default(), *limits, Tables::default())
    }

    /// Creates an empty sink. It enforces `default_limits` unless `options` has limits.
    pub(super) fn with_options(
        options: &WriteOptions,
        default_limits: Limits,
        tables: Tables,
    ) -> Self {
        Self {
            buffer: Vec::new(),
            shared: Vec::new(),
            shared_len: 0,
            window_start: 0,
            depth: 0,
            limits: options.limits.unwrap_or(default_limits),
            options: *options,
            unchecked_id_bound: if tables.validates_data() { 0 } else { u32::MAX },
            tables,
            omissions: OmissionLog::default(),
        }
    }

    /// Encodes a file by calling `write`, and returns its bytes and the omitted fields. Calls
    /// `write` again if a table gains entries or its spans change.
    pub fn encode_file(
        options: &WriteOptions,
        mut write: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<(Output, Vec<Omission>)> {
        let limits = options.limits.unwrap_or_default();
        let mut pass = Arc::new(WritePass::default());
        loop {
            let tables = if options.is_prevalidated {
                Tables::default()
            } else {
                Tables::new_checked(pass.clone(), limits.depth)
            };
            let encoded = Self::with_options(options, limits, tables).encode_all(&mut write)?;
            match pass.create_next_pass() {
                Some(next_pass) => pass = next_pass.into(),
                None => return Ok(encoded),
            }
        }
    }

    /// Calls `write` to encode the whole output, and returns its bytes and the omitted fields.
    pub(super) fn encode_all(
        mut self,
        write: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<(Output, Vec<Omission>)> {
        self.write_with_retry(write)?;
        let omissions = std::mem::take(&mut self.omissions.0);
        Ok((self.finish(), omissions))
    }

    /// Calls `write` outside any record. If loss is permitted, undoes and repeats the call after
    /// the first occurrence of each omitted field. See [`OmissionLog`].
    #[inline(never)]
    pub(super) fn write_with_retry(
        &mut self,
        mut write: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (buffer_len, chunk_count) = (self.buffer.len(), self.shared.len());
        let position = (self.shared_len, self.window_start, self.depth);
        let (tables, counts) = (self.tables.clone(), self.omissions.save_counts());
        while let Err(error) = write(self) {
            if !self.options.allow_loss {
                return Err(error);
            }
            self.omissions.register(error)?;
            self.omissions.restore_counts(&counts);
            self.buffer.truncate(buffer_len);
            self.shared.truncate(chunk_count);
            (self.shared_len, self.window_start, self.depth) = position;
            self.tables = tables.clone();
        }
        Ok(())
    }

    /// Reports a non-default value of `field` that is not serialized. Fails with `message` unless
    /// the loss is permitted.
    #[cold]
    pub fn omit_field(&mut self, field: &FieldName, message: &'static str) -> Result<()> {
        self.count_omission(field, 1, message)
    }

    /// Reports the unknown tagged blocks that were skipped when `arena` was filled. Fails unless
    /// there are none or the loss is permitted.
    #[inline]
    pub fn omit_unknown_blocks(&mut self, arena: &impl Arena) -> Result<()> {
        self.omit_blocks(arena.state().skipped_blocks)
    }

    /// Reports `block_count` unknown blocks. Fails unless it is 0 or the loss is permitted.
    #[inline]
    pub(super) fn omit_blocks(&mut self, block_count: u64) -> Result<()> {
        match block_count {
            0 => Ok(()),
            count => self.count_omission(&FieldName::UNKNOWN_BLOCKS, count, UNKNOWN_BLOCKS_MESSAGE),
        }
    }

    #[cold]
    fn count_omission(&mut self, field: &FieldName, count: u64, message: &str) -> Result<()> {
        if self.options.ignored_fields.contains(field) || self.omissions.add_count(*field, count) {
            return Ok(());
        }
        Err(Error::data_loss(*field, message))
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.limits
    }

    #[inline]
    pub(super) fn options(&self) -> &WriteOptions {
        &self.options
    }

    /// The tables that have been written.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Makes later references into the table `T` use `numbering`.
    pub fn insert_table<T: Table>(&mut self, numbering: Numbering) {
        self.tables.insert::<T>(numbering);
    }

    /// The number of bytes written.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.buffer.len() as u64 + self.shared_len
    }

    /// Writes an unsigned integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_uint(&mut self, encoding: Int, value: u64) -> Result<()> {
        self.write_uint_in_range(encoding, 0, encoding.max(), value)
    }

    /// Writes an unsigned integer that must be in `minimum..=maximum`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_uint_in_range(
        &mut self,
        encoding: Int,
        minimum: u64,
        maximum: u64,
        value: u64,
    ) -> Result<()> {
        if value < minimum || value > maximum {
            return Err(out_of_range_error(value, minimum, maximum));
        }
        match encoding.scheme {
            Encoding::Uleb => self.write_uleb(value),
            Encoding::Little => self.write_bytes(&value.to_le_bytes()[..encoding.width()]),
            Encoding::Big => self.write_bytes(&value.to_be_bytes()[8 - encoding.width()..]),
        }
        Ok(())
    }

    /// Writes the output index of the table entry `id`. Fails if `id` is dangling. Also fails if
    /// `id` is unset, unless the sink writes a file and `T` is a table of strings. In that case,
    /// writes a reference to the empty string.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_reference<T: Table>(&mut self, encoding: Int, id: Id<T>) -> Result<()> {
        let index = if id.index() < self.unchecked_id_bound as usize {
            id.index() as u32
        } else {
            self.tables.translate_id(id)?
        };
        self.write_uint(encoding, index.into())
    }

    /// Writes a version, which must be one of `accepted`.
    pub fn write_version(&mut self, encoding: Int, accepted: &[u64], version: u64) -> Result<()> {
        if !accepted.contains(&version) {
            return Err(Error::unsupported_version(version, accepted));
        }
        self.write_uint(encoding, version)
    }

    /// Writes bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// Writes bytes without copying them.
    pub fn write_shared(&mut self, bytes: Bytes) {
        self.shared_len += bytes.len() as u64;
        self.shared.push((self.buffer.len(), bytes));
    }

    /// Writes `text` and a NUL terminator. Fails if `text` contains a NUL or exceeds the limit.
    pub fn write_cstring(&mut self, text: &[u8]) -> Result<()> {
        if memchr::memchr(0, text).is_some() {
            return Err(Error::new(ErrorKind::Malformed, "the string contains a NUL"));
        }
        if text.len() > self.limits.string_bytes {
            return Err(string_limit_error(text.len(), self.limits.string_bytes));
        }
        self.write_bytes(text);
        self.buffer.push(0);
        Ok(())
    }

    /// Writes zeros up to the next multiple of `alignment`, relative to the start of the window.
    pub fn write_padding(&mut self, alignment: u64) {
        let used = self.offset() - self.window_start;
        let padding = used.next_multiple_of(alignment) - used;
        self.buffer.resize(self.buffer.len() + padding as usize, 0);
    }

    /// Fails if a list of `len` elements exceeds [`Limits::list_elements`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_list_length(&self, len: usize) -> Result<()> {
        if len > self.limits.list_elements as usize {
            return Err(list_limit_error(self.limits.list_elements));
        }
        Ok(())
    }

    /// The elements of `list`. Fails if it is not from `arena`, or exceeds the length limit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn resolve_list<'a, T>(
        &self,
        list: ArenaRange<T>,
        arena: &'a impl ArenaStorage<T>,
    ) -> Result<&'a [T]> {
        // Most lists are empty, and the compiler merges this test with the condition of the
        // caller's loop.
        if list.is_empty() {
            return Ok(&[]);
        }
        self.check_list_length(list.len())?;
        list.try_resolve(arena)
    }

    /// Writes each of `elements`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_each<T>(
        &mut self,
        elements: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        for (index, element) in elements.into_iter().enumerate() {
            write(self, element).within_element(index)?;
        }
        Ok(())
    }

    /// Like [`write_each`](Self::write_each), for elements that can contain lists of the same type.
    /// This method makes the only non-inlined call in the recursion, so writing a leaf record needs
    /// no function call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn write_each_nested<T>(
        &mut self,
        elements: &[T],
        write: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        #[inline(never)]
        fn write_out_of_line<T>(
            sink: &mut Sink,
            elements: &[T],
            write: impl FnMut(&mut Sink, &T) -> Result<()>,
        ) -> Result<()> {
            sink.write_each(elements, write)
        }
        if elements.is_empty() { Ok(()) } else { write_out_of_line(self, elements, write) }
    }

    /// Writes the entries of a table of records in the order of `numbering`, which was created from
    /// `rows` and `arena`. `write` receives each row with the arena of its lists.
    pub fn write_table_rows<R: 'static, A: 'static>(
        &mut self,
        numbering: &Numbering,
        rows: &[R],
        arena: &A,
        mut write: impl FnMut(&mut Self, &R, &A) -> Result<()>,
    ) -> Result<()> {
        self.check_list_length(numbering.count_entries(rows))?;
        let Some(stored) = &numbering.stored else {
            return self.write_each(rows, |output, row| write(output, row, arena));
        };
        self.write_each(&stored.entries, |output, entry| {
            let EntryKey::Record(key) = entry else {
                unreachable!("`numbering` is for a table of strings");
            };
            let origin = key.origin.as_ref().and_then(|origin| origin.downcast_ref());
            let Some(origin): Option<&RecordOrigin<R, A>> = origin else {
                return write(output, &rows[key.row_index], arena);
            };
            let adapted = output.tables.adapt_to_origin(origin);
            let outer_tables = adapted.map(|tables| std::mem::replace(&mut output.tables, tables));
            write(output, &origin.rows[key.row_index], &origin.arena)?;
            if let Some(tables) = outer_tables {
                output.tables = tables;
            }
            Ok(())
        })
    }

    /// Fails unless the length `found` equals the fixed length `expected`.
    pub fn check_length(&self, expected: u64, found: u64) -> Result<()> {
        if found != expected {
            let message = format!("expected a length of {expected}, found {found}");
            return self.tables.defer_error(Error::new(ErrorKind::OutOfRange, message));
        }
        Ok(())
    }

    /// Reserves a fixed-width integer, to be set by [`apply_fixup`](Self::apply_fixup).
    pub fn reserve_fixup(&mut self, encoding: Int) -> Fixup {
        let offset = self.buffer.len();
        self.buffer.resize(offset + encoding.width(), 0);
        Fixup { offset, encoding }
    }

    /// Writes `value` into the bytes that `fixup` reserved.
    ///
    /// # Panics
    /// May panic if `fixup` came from another sink.
    pub fn apply_fixup(&mut self, fixup: Option<Fixup>, value: u64) -> Result<()> {
        let Some(Fixup { offset, encoding }) = fixup else {
            // This version does not store the measure, so readers assume zero.
            return self.check_length(0, value);
        };
        let end = self.buffer.len();
        self.write_uint(encoding, value)?;
        self.buffer.copy_within(end.., offset);
        self.buffer.truncate(end);
        Ok(())
    }

    /// Calls `write` in a new window, and returns the window and its size in bytes.
    #[inline]
    pub fn write_window(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<(Window, u64)> {
        let start = self.offset();
        let window = Window {
            buffer_offset: self.buffer.len(),
            shared_index: self.shared.len(),
            outer_start: std::mem::replace(&mut self.window_start, start),
        };
        write(self)?;
        self.window_start = window.outer_start;
        Ok((window, self.offset() - start))
    }

    /// Inserts `value` before `window`, which must be the last data written.
    ///
    /// # Panics
    /// May panic if `window` came from another sink.
    #[inline]
    pub fn insert_prefix(&mut self, window: Window, encoding: Int, value: u64) -> Result<()> {
        let end = self.buffer.len();
        self.write_uint(encoding, value)?;
        let width = self.buffer.len() - end;
        self.buffer[window.buffer_offset..].rotate_right(width);
        for (offset, _) in &mut self.shared[window.shared_index..] {
            *offset += width;
        }
        Ok(())
    }

    /// Converts `bytes` to a serialized size: `bytes / unit + plus`. Fails if `unit` does not
    /// divide `bytes`.
    pub fn encode_size(&self, bytes: u64, unit: u64, plus: u64) -> Result<u64> {
        if !bytes.is_multiple_of(unit) {
            let message = format!("{bytes} bytes are not a multiple of {unit}");
            self.tables.defer_error(Error::new(ErrorKind::Malformed, message))?;
        }
        Ok((bytes / unit).saturating_add(plus))
    }

    /// Increments the nesting depth. Fails if it would exceed [`Limits::depth`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter_record(&mut self) -> Result<()> {
        if self.depth == self.limits.depth {
            return Err(depth_limit_error(self.depth));
        }
        self.depth += 1;
        Ok(())
    }

    /// Undoes [`enter_record`](Self::enter_record).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn leave_record(&mut self) {
        self.depth -= 1;
    }

    /// Returns the bytes written.
    pub fn finish(mut self) -> Output {
        self.buffer.shrink_to_fit();
        let buffer = Bytes::from(self.buffer);
        let mut chunks = Vec::new();
        let mut start = 0;
        for (offset, shared) in self.shared {
            chunks.extend([buffer.slice(start..offset), shared]);
            start = offset;
        }
        chunks.push(buffer.slice(start..));
        chunks.retain(|chunk| !chunk.is_empty());
        Output(chunks)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_uleb(&mut self, value: u64) {
        if value < 0x80 {
            self.buffer.push(value as u8);
        } else if value < 1 << 56 {
            let word = spread_groups(value);
            let unused = word.leading_zeros() as usize / 8;
            let end = self.buffer.len() + 8 - unused;
            self.write_bytes(&(word | CONTINUATION_BITS >> 8 >> (8 * unused)).to_le_bytes());
            self.buffer.truncate(end);
        } else {
            self.write_long_uleb(value);
        }
    }

    #[cold]
    fn write_long_uleb(&mut self, value: u64) {
        self.write_bytes(&(spread_groups(value) | CONTINUATION_BITS).to_le_bytes());
        self.write_uleb(value >> 56);
    }
}

impl Output {
    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.0.iter().map(|chunk| chunk.len() as u64).sum()
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes the bytes in order, without seeking. Fails if `writer` does.
    pub fn write_to(&self, mut writer: impl io::Write) -> io::Result<()> {
        self.0.iter().try_for_each(|chunk| writer.write_all(chunk))
    }

    /// Returns the bytes as one contiguous buffer.
    pub fn into_bytes(mut self) -> Bytes {
        match self.0.len() {
            1 => self.0.remove(0),
            _ => self.0.concat().into(),
        }
    }

    /// Appends the bytes to `sink` without copying them.
    pub fn append_to(self, sink: &mut Sink) {
        self.0.into_iter().for_each(|chunk| sink.write_shared(chunk));
    }
}
