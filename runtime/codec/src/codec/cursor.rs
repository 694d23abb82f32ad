//! Bounds-checked decoding of a byte slice.
//!
//! Inlining is forced only in release builds. Without optimization, inlining enlarges the stack
//! frames of recursive readers so much that the stack overflows before the depth limit is reached.

use std::collections::BTreeSet;

use super::arena::{ArenaRange, ArenaStorage, Id};
use super::error::{Error, ErrorContext, ErrorKind, Result};
use super::int::{CONTINUATION_BITS, Encoding, Int, join_groups, out_of_range_error};
use super::limits::{Limits, depth_limit_error, list_limit_error, string_limit_error};

/// A read position in a window of bytes.
///
/// Each `read_*` method fails with the current offset if the bytes are truncated, are invalid, or
/// exceed the [`Limits`].
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    remaining: &'a [u8],
    /// The offsets of the start and the end of the window.
    start: u64,
    end: u64,
    depth: u32,
    skipped_blocks: u32,
    saw_padded_varint: bool,
    limits: &'a Limits,
}

/// How the length of a list is determined.
#[derive(Clone, Copy, Debug)]
pub enum Count {
    /// The element count precedes the elements.
    Prefix(Int),
    /// The element count is already known.
    Exactly(u64),
    /// The list ends when fewer than `alignment` bytes remain in the window. The remaining bytes
    /// are skipped.
    ToEnd {
        /// 1 if there is no padding.
        alignment: usize,
    },
}

impl<'a> Cursor<'a> {
    /// Creates a cursor at the start of `bytes`. `offset` is the offset of `bytes[0]` in error
    /// locations.
    #[inline]
    pub fn new(bytes: &'a [u8], offset: u64, limits: &'a Limits) -> Self {
        Self {
            remaining: bytes,
            start: offset,
            end: offset + bytes.len() as u64,
            depth: 0,
            skipped_blocks: 0,
            saw_padded_varint: false,
            limits,
        }
    }

    /// The offset of the next byte.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.end - self.remaining.len() as u64
    }

    /// The unread bytes of the window.
    #[inline]
    pub fn remaining(&self) -> &'a [u8] {
        self.remaining
    }

    /// The limits that the cursor enforces.
    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    /// The number of blocks with unknown tags that were skipped.
    pub fn skipped_blocks(&self) -> u32 {
        self.skipped_blocks
    }

    /// Whether any varint that was read had a non-minimal encoding.
    pub fn saw_padded_varint(&self) -> bool {
        self.saw_padded_varint
    }

    /// Creates an error at the current offset.
    #[cold]
    pub fn make_error(&self, kind: ErrorKind, message: impl std::fmt::Display) -> Error {
        Error::new(kind, message).at(self.offset())
    }

    /// Reads an unsigned integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_uint(&mut self, encoding: Int) -> Result<u64> {
        self.read_uint_in_range(encoding, 0, encoding.max())
    }

    /// Reads an unsigned integer in `minimum..=maximum`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_uint_in_range(&mut self, encoding: Int, minimum: u64, maximum: u64) -> Result<u64> {
        let (value, remaining) = self.peek_uint(encoding)?;
        if value < minimum || value > maximum {
            return Err(out_of_range_error(value, minimum, maximum).at(self.offset()));
        }
        self.remaining = remaining;
        Ok(value)
    }

    /// Reads an unsigned integer that must equal `expected`.
    pub fn read_constant(&mut self, encoding: Int, expected: u64) -> Result<()> {
        let (found, remaining) = self.peek_uint(encoding)?;
        if found != expected {
            let message = format!("expected {expected:#x}, found {found:#x}");
            return Err(self.make_error(ErrorKind::WrongConstant, message));
        }
        self.remaining = remaining;
        Ok(())
    }

    /// Reads bytes that must equal `magic`.
    pub fn read_magic(&mut self, magic: &[u8]) -> Result<()> {
        if magic.iter().zip(self.remaining).any(|(a, b)| a != b) {
            return Err(self.make_error(
                ErrorKind::BadMagic,
                "the magic bytes do not match this kind of file",
            ));
        }
        self.read_bytes(magic.len() as u64).map(drop)
    }

    /// Reads a version, which must be one of `accepted`.
    pub fn read_version(&mut self, encoding: Int, accepted: &[u64]) -> Result<u64> {
        let offset = self.offset();
        let version = self.read_uint(encoding)?;
        if !accepted.contains(&version) {
            return Err(Error::unsupported_version(version, accepted).at(offset));
        }
        Ok(version)
    }

    /// Reads an index into a table of `entry_count` entries.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_reference<T>(&mut self, encoding: Int, entry_count: u32) -> Result<Id<T>> {
        let (index, remaining) = self.peek_uint(encoding)?;
        if index >= u64::from(entry_count) || index > encoding.max() {
            return Err(self.reference_error(index, encoding, entry_count));
        }
        self.remaining = remaining;
        Ok(Id::new(index as usize))
    }

    /// Reads `len` bytes.
    #[inline]
    pub fn read_bytes(&mut self, len: u64) -> Result<&'a [u8]> {
        if len > self.remaining.len() as u64 {
            return Err(self.truncation_error(len));
        }
        let (bytes, remaining) = self.remaining.split_at(len as usize);
        self.remaining = remaining;
        Ok(bytes)
    }

    /// Reads a byte string whose length is given by `count`.
    #[inline]
    pub fn read_counted_bytes(&mut self, count: Count) -> Result<&'a [u8]> {
        let len = self.read_count(count)?.unwrap_or(self.remaining.len() as u64);
        self.read_bytes(len)
    }

    /// Reads a NUL-terminated string and returns it without the terminator.
    #[inline]
    pub fn read_cstring(&mut self) -> Result<&'a [u8]> {
        let Some(len) = memchr::memchr(0, self.remaining) else {
            return Err(self.make_error(ErrorKind::Truncated, "the string has no NUL terminator"));
        };
        if len > self.limits.string_bytes {
            return Err(string_limit_error(len, self.limits.string_bytes).at(self.offset()));
        }
        Ok(&self.read_bytes(len as u64 + 1)?[..len])
    }

    /// Skips to the next multiple of `alignment`, relative to the start of the window.
    pub fn skip_padding(&mut self, alignment: u64) -> Result<()> {
        let used = self.offset() - self.start;
        self.read_bytes((alignment - used % alignment) % alignment).map(drop)
    }

    /// Converts a serialized size to bytes: `(stored - plus) * unit`. Fails if `stored < plus`.
    pub fn decode_size(&self, stored: u64, unit: u64, plus: u64) -> Result<u64> {
        let units = stored.checked_sub(plus);
        let units =
            units.ok_or_else(|| out_of_range_error(stored, plus, u64::MAX).at(self.offset()))?;
        Ok(units.saturating_mul(unit))
    }

    /// The number of bytes up to `offset`. Fails if the cursor is past `offset`.
    pub fn distance_to(&self, offset: u64) -> Result<u64> {
        offset.checked_sub(self.offset()).ok_or_else(|| {
            let message =
                format!("the declared end offset {offset} precedes the start of the data");
            self.make_error(ErrorKind::Malformed, message)
        })
    }

    /// Calls `read` with the next `len` bytes as the window. Fails unless it consumes all of them.
    #[inline]
    pub fn read_window(
        &mut self,
        len: u64,
        read: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let start = self.offset();
        let inner = self.read_bytes(len)?;
        let outer = (self.remaining, self.start, self.end);
        (self.remaining, self.start, self.end) = (inner, start, start + len);
        read(self)?;
        self.expect_end()?;
        (self.remaining, self.start, self.end) = outer;
        Ok(())
    }

    /// Fails if the window has unread bytes.
    #[inline]
    pub fn expect_end(&self) -> Result<()> {
        match self.remaining.len() {
            0 => Ok(()),
            remaining_len => Err(self.make_error(
                ErrorKind::LeftOver,
                format_args!("bytes left over after the last field: {remaining_len}"),
            )),
        }
    }

    /// Reads tag-size-payload blocks. Calls `read` with the payload of each block whose tag is in
    /// `known`, and returns the number of blocks with unknown tags, which are skipped. Fails if a
    /// tag repeats.
    #[inline]
    pub fn read_blocks<const KNOWN: usize>(
        &mut self,
        [count, tag, size]: [Int; 3],
        known: [u64; KNOWN],
        mut read: impl FnMut(&mut Self, u64) -> Result<()>,
    ) -> Result<u64> {
        let mut seen = [false; KNOWN];
        let mut unknown = BTreeSet::new();
        for _ in 0..self.read_uint(count)? {
            let offset = self.offset();
            let (tag, size) = (self.read_uint(tag)?, self.read_uint(size)?);
            let index = known.iter().position(|&known| known == tag);
            let repeated = match index {
                Some(index) => std::mem::replace(&mut seen[index], true),
                None => !unknown.insert(tag),
            };
            if repeated {
                let message = format!("the record has a second block with tag {tag}");
                return Err(Error::new(ErrorKind::DuplicateBlock, message).at(offset));
            }
            if index.is_some() {
                self.read_window(size, |input| read(input, tag))?;
            } else {
                self.read_bytes(size)?;
                self.skipped_blocks = self.skipped_blocks.saturating_add(1);
            }
        }
        Ok(unknown.len() as u64)
    }

    /// Increments the nesting depth. Fails if it would exceed [`Limits::depth`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn enter_record(&mut self) -> Result<()> {
        if self.depth == self.limits.depth {
            return Err(depth_limit_error(self.depth).at(self.offset()));
        }
        self.depth += 1;
        Ok(())
    }

    /// Undoes [`enter_record`](Self::enter_record).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn leave_record(&mut self) {
        self.depth -= 1;
    }

    /// Calls `read_element` once for each element of a list.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_each(
        &mut self,
        count: Count,
        mut read_element: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match self.resolve_count(count)? {
            Count::Exactly(count) => {
                for index in 0..count {
                    read_element(self).within_element(index as usize)?;
                }
            }
            Count::ToEnd { alignment } => {
                let mut index = 0;
                while self.remaining.len() >= alignment {
                    self.check_list_length(index as u64, 1)?;
                    read_element(self).within_element(index)?;
                    index += 1;
                }
                self.remaining = &self.remaining[self.remaining.len()..];
            }
            Count::Prefix(_) => unreachable!("the prefix has been read"),
        }
        Ok(())
    }

    /// Reads a list into `arena`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_list<A: ArenaStorage<T>, T>(
        &mut self,
        count: Count,
        arena: &mut A,
        mut read_element: impl FnMut(&mut Self, &mut A) -> Result<T>,
    ) -> Result<ArenaRange<T>> {
        let start = arena.rows().len();
        self.read_each(
            count,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |input| read_element(input, arena).map(|row| arena.rows_mut().push(row)),
        )?;
        self.make_range(start, arena.rows().len(), arena)
    }

    /// Reads a list whose elements can contain lists of the same type. Keeps the rows of the outer
    /// list contiguous.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_nested_list<A: ArenaStorage<T>, T: Copy + Default>(
        &mut self,
        count: Count,
        arena: &mut A,
        read_element: impl FnMut(&mut Self, &mut A) -> Result<T>,
    ) -> Result<ArenaRange<T>> {
        /// Bounds the allocation that an unvalidated element count can cause.
        const MAX_PREALLOCATED_ROWS: u64 = 64;
        match self.resolve_count(count)? {
            Count::Exactly(0) => Ok(ArenaRange::default()),
            Count::Exactly(count @ ..=MAX_PREALLOCATED_ROWS) => {
                self.read_list_in_place(count as usize, arena, read_element)
            }
            count => self.read_list_buffered(count, arena, read_element),
        }
    }

    /// Reads rows into preallocated slots of the arena.
    ///
    /// This is the only non-inlined call in the recursion, so each row is written directly from
    /// registers to its slot, and reading a leaf record needs no function call.
    #[inline(never)]
    fn read_list_in_place<A: ArenaStorage<T>, T: Copy + Default>(
        &mut self,
        count: usize,
        arena: &mut A,
        mut read_element: impl FnMut(&mut Self, &mut A) -> Result<T>,
    ) -> Result<ArenaRange<T>> {
        let start = arena.rows().len();
        // `resize` is slower for the typical count of one or two, because its loop is unrolled.
        for _ in 0..count {
            arena.rows_mut().push(T::default());
        }
        for index in 0..count {
            arena.rows_mut()[start + index] = read_element(self, arena).within_element(index)?;
        }
        self.make_range(start, start + count, arena)
    }

    /// Reads rows into a temporary vector and then appends them to the arena.
    #[inline(never)]
    fn read_list_buffered<A: ArenaStorage<T>, T>(
        &mut self,
        count: Count,
        arena: &mut A,
        mut read_element: impl FnMut(&mut Self, &mut A) -> Result<T>,
    ) -> Result<ArenaRange<T>> {
        let mut rows = Vec::new();
        self.read_each(count, |input| read_element(input, arena).map(|row| rows.push(row)))?;
        let start = arena.rows().len();
        arena.rows_mut().append(&mut rows);
        self.make_range(start, arena.rows().len(), arena)
    }

    /// Appends `bytes` to `arena`. Fails if the arena would exceed `u32::MAX` bytes.
    #[inline]
    pub fn copy_to_arena(
        &self,
        bytes: &[u8],
        arena: &mut impl ArenaStorage<u8>,
    ) -> Result<ArenaRange<u8>> {
        let start = arena.rows().len();
        let range = self.make_range(start, start + bytes.len(), arena)?;
        arena.rows_mut().extend_from_slice(bytes);
        Ok(range)
    }

    /// Returns the element count, or `None` if the list extends to the end of the window.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn read_count(&mut self, count: Count) -> Result<Option<u64>> {
        match count {
            Count::Prefix(encoding) => self.read_uint(encoding).map(Some),
            Count::Exactly(count) => Ok(Some(count)),
            Count::ToEnd { .. } => Ok(None),
        }
    }

    /// Replaces [`Count::Prefix`] with the count that it reads, and checks the length limit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn resolve_count(&mut self, count: Count) -> Result<Count> {
        let Some(count) = self.read_count(count)? else {
            return Ok(count);
        };
        self.check_list_length(0, count).map(|()| Count::Exactly(count))
    }

    /// Fails if `read_count + pending_count` exceeds [`Limits::list_elements`]. A `pending_count`
    /// that cannot fit in the window passes this check, so that it is reported later as truncation.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn check_list_length(&self, read_count: u64, pending_count: u64) -> Result<()> {
        let limit = self.limits.list_elements;
        if read_count + pending_count > limit.into() && pending_count <= self.remaining.len() as u64
        {
            return Err(list_limit_error(limit).at(self.offset()));
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn make_range<T>(
        &self,
        start: usize,
        end: usize,
        arena: &impl ArenaStorage<T>,
    ) -> Result<ArenaRange<T>> {
        self.check_element_count(end)?;
        Ok(ArenaRange::in_arena(start..end, arena))
    }

    /// Fails if `element_count` exceeds the capacity of a pool or table.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_element_count(&self, element_count: usize) -> Result<()> {
        if element_count > u32::MAX as usize {
            return Err(self.make_error(ErrorKind::TooLarge, "more than 2^32 elements"));
        }
        Ok(())
    }

    /// Returns the next integer and the bytes after it, without advancing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn peek_uint(&mut self, encoding: Int) -> Result<(u64, &'a [u8])> {
        if encoding.scheme == Encoding::Uleb {
            return self.peek_uleb();
        }
        let width = encoding.width();
        let Some((bytes, remaining)) = self.remaining.split_at_checked(width) else {
            return Err(self.truncation_error(width as u64));
        };
        let mut word = [0; 8];
        word[..width].copy_from_slice(bytes);
        Ok(match encoding.scheme {
            Encoding::Big => (u64::from_be_bytes(word) >> (64 - 8 * width), remaining),
            _ => (u64::from_le_bytes(word), remaining),
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn peek_uleb(&mut self) -> Result<(u64, &'a [u8])> {
        if let Some(&word) = self.remaining.first_chunk() {
            let word = u64::from_le_bytes(word);
            if word & 0x80 == 0 {
                return Ok((word & 0x7f, &self.remaining[1..]));
            }
            let last_bytes = !word & CONTINUATION_BITS;
            let bytes = word & (last_bytes ^ last_bytes.wrapping_sub(1));
            let top_bit = last_bytes.trailing_zeros();
            if top_bit < 64 && bytes >> (top_bit - 7) != 0 {
                return Ok((join_groups(bytes), &self.remaining[top_bit as usize / 8 + 1..]));
            }
        }
        let (value, remaining) = decode_uleb_slow(self.remaining, self.end)?;
        self.saw_padded_varint |=
            matches!(self.remaining[..self.remaining.len() - remaining.len()], [_, .., 0]);
        Ok((value, remaining))
    }

    #[cold]
    fn truncation_error(&self, expected: u64) -> Error {
        let remaining_len = self.remaining.len();
        self.make_error(
            ErrorKind::Truncated,
            format_args!("truncated: expected {expected} bytes, but {remaining_len} are left"),
        )
    }

    #[cold]
    fn reference_error(&self, index: u64, encoding: Int, entry_count: u32) -> Error {
        if index > encoding.max() {
            return out_of_range_error(index, 0, encoding.max()).at(self.offset());
        }
        Error::dangling_reference(index, entry_count.into()).at(self.offset())
    }
}

/// Decodes a varint that is padded, longer than 8 bytes, or near the end of the window. `end` is
/// the offset of the end of `bytes`.
#[cold]
fn decode_uleb_slow(bytes: &[u8], end: u64) -> Result<(u64, &[u8])> {
    let error = |kind, message| Err(Error::new(kind, message).at(end - bytes.len() as u64));
    let mut value = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        if index == 9 && byte > 1 {
            return error(ErrorKind::OutOfRange, "the number needs more than 64 bits");
        }
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Ok((value, &bytes[index + 1..]));
        }
    }
    error(ErrorKind::Truncated, "truncated: expected a number")
}
