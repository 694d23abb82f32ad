//! Tables of strings, which a file may store as hashes.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use bytes::Bytes;

use super::arena::Id;
use super::cursor::{Count, Cursor};
use super::error::{Error, ErrorKind, Result};
use super::int::Int;
use super::sink::Sink;
use super::stored_table::{Digest, EntryKey, Order, TableFormat};
use super::tables::{Numbering, Table, Tables};
use crate::parallel;

/// A string, or only its hash. Hashes sort first, by value. Strings sort as unsigned bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name<'a> {
    /// The hash of an unknown string.
    Hash(u64),
    /// Bytes, which need not be UTF-8.
    Text(&'a [u8]),
}

impl Name<'_> {
    /// Returns the stored hash, or applies `digest` to the text.
    #[inline]
    pub fn hash_with(self, digest: Digest) -> u64 {
        match self {
            Self::Hash(hash) => hash,
            Self::Text(text) => digest(text),
        }
    }

    /// Loads the text into the cache. Calling it for a batch of names overlaps their cache misses.
    #[inline]
    pub fn prefetch(self) {
        if let Self::Text(text @ [first, .., last]) = self {
            std::hint::black_box(first ^ text[text.len() / 2] ^ last);
        }
    }
}

/// Prints a hash in decimal, and replaces invalid UTF-8 with U+FFFD.
impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hash(hash) => hash.fmt(f),
            Self::Text(text) => String::from_utf8_lossy(text).fmt(f),
        }
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hash(hash) => write!(f, "#{hash}"),
            Self::Text(text) => write!(f, "\"{}\"", text.escape_ascii()),
        }
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.as_bytes())
    }
}

/// The entries of the table `T`: all hashes, followed by all strings.
///
/// Hashes and strings are each kept in their usual serialized representation, so reading and
/// writing need no copy.
#[derive(Clone, Debug, Default)]
pub struct NameTable<T> {
    /// Little-endian words.
    hashes: Bytes,
    /// Strings, each followed by a NUL.
    text: Bytes,
    /// The offset in `text` of each NUL terminator.
    ends: Vec<usize>,
    /// The end index of each searchable span of `hashes`, and the order within a span.
    spans: Option<(Vec<u32>, Order)>,
    table: PhantomData<T>,
}

impl<T> NameTable<T> {
    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.hashes().len() + self.ends.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether any entry is only a hash.
    pub fn has_hashes(&self) -> bool {
        !self.hashes.is_empty()
    }

    /// All strings, each followed by a NUL.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The entry with `id`, or the empty string if `id` is unset.
    ///
    /// # Panics
    /// If `id` is out of bounds, which can happen if it came from another table.
    #[inline]
    pub fn get(&self, id: Id<T>) -> Name<'_> {
        let Some(index) = id.index().checked_sub(self.hashes().len()) else {
            return Name::Hash(u64::from_le_bytes(self.hashes()[id.index()]));
        };
        let Some(&end) = self.ends.get(index) else {
            assert!(!id.is_set(), "id is out of bounds for the table");
            return Name::Text(&[]);
        };
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous] + 1);
        Name::Text(&self.text[start..end])
    }

    /// The entries, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Name<'_>> + Clone {
        (0..self.len()).map(|index| self.get(Id::new(index)))
    }

    /// The hash of each entry.
    pub fn digests(&self, digest: Digest) -> Vec<u64>
    where
        T: Sync,
    {
        parallel::map_indexes(self.len(), 1024, |index| self.get(Id::new(index)).hash_with(digest))
    }

    /// Finds the entry that equals `name` or its hash. Uses the `order` hook if the table has
    /// spans, and a linear scan otherwise.
    pub fn find(&self, name: Name, digest: Digest) -> Option<Id<T>> {
        let hash = name.hash_with(digest);
        let Some((ends, order)) = &self.spans else {
            let mut entries = self.iter();
            let found = entries.position(|entry| entry == name || entry == Name::Hash(hash));
            return found.map(Id::new);
        };
        (0..ends.len()).find_map(|span| {
            let Range { start, end } = self.span(span);
            let index = (order.search)(&self.hashes()[start as usize..end as usize], hash)?;
            Some(Id::new(start as usize + index))
        })
    }

    /// The index range of each span. Empty unless the table is searchable.
    pub fn spans(&self) -> impl Iterator<Item = Range<u32>> {
        let count = self.spans.as_ref().map_or(0, |(ends, _)| ends.len());
        (0..count).map(|span| self.span(span))
    }

    /// The index range of span number `span`. Empty if there is no such span.
    pub fn span(&self, span: usize) -> Range<u32> {
        match &self.spans {
            Some((ends, _)) if span < ends.len() => {
                ends[..span].last().map_or(0, |&end| end)..ends[span]
            }
            _ => 0..0,
        }
    }

    /// Creates a searchable table with one span per list of hashes.
    ///
    /// # Panics
    /// If there are more than `u32::MAX` hashes.
    pub fn arranged(spans: impl IntoIterator<Item = Vec<u64>>, order: Order) -> Self {
        let mut builder = NameTableBuilder::default();
        let mut ends = Vec::new();
        for mut hashes in spans {
            hashes.sort_unstable();
            hashes.dedup();
            (order.arrange)(&hashes).into_iter().for_each(|hash| builder.push(Name::Hash(hash)));
            ends.push(
                u32::try_from(builder.hashes.len() / 8)
                    .expect("the name count must fit in 32 bits"),
            );
        }
        let spans = Some((ends, order));
        Self { spans, ..builder.finish() }
    }

    /// Reads NUL-terminated strings without copying. Fails if the input is truncated or exceeds a
    /// limit.
    ///
    /// # Panics
    /// If `input` is not a cursor over part of `source`.
    pub fn read_cstrings(input: &mut Cursor, source: &Bytes, count: Count) -> Result<Self> {
        let count = input.resolve_count(count)?;
        let bytes = input.remaining();
        let (mut ends, mut len) = (Vec::new(), 0);
        input.read_each(count, |input| {
            len += input.read_cstring()?.len() + 1;
            ends.push(len - 1);
            Ok(())
        })?;
        input.check_element_count(ends.len())?;
        let text = source.slice_ref(&bytes[..len]);
        Ok(Self { text, ends, ..NameTableBuilder::default().finish() })
    }

    /// Reads little-endian hashes without copying or decoding them. If `order` is set, each of
    /// `counts` defines a span. Fails if the input is truncated or exceeds a limit.
    ///
    /// # Panics
    /// If `input` is not a cursor over part of `source`.
    pub fn read_hashes(
        input: &mut Cursor,
        source: &Bytes,
        counts: &[Count],
        order: Option<Order>,
    ) -> Result<Self> {
        let (mut ends, mut len) = (Vec::new(), 0u64);
        for &count in counts {
            let remaining_count = input.remaining().len().div_ceil(8) as u64;
            len = len.saturating_add(input.read_count(count)?.unwrap_or(remaining_count));
            ends.push(len as u32);
        }
        input.check_list_length(0, len)?;
        let hashes = source.slice_ref(input.read_bytes(len.saturating_mul(8))?);
        input.check_element_count(len as usize)?;
        let spans = order.map(|order| (ends, order));
        Ok(Self { hashes, spans, ..NameTableBuilder::default().finish() })
    }

    /// Reads entries in any other encoding, by calling `entry` for each. Fails if `entry` does.
    pub fn read_each<'a>(
        input: &mut Cursor<'a>,
        count: Count,
        mut entry: impl FnMut(&mut Cursor<'a>) -> Result<Name<'a>>,
    ) -> Result<Self> {
        let mut builder = NameTableBuilder::default();
        input.read_each(count, |input| entry(input).map(|name| builder.push(name)))?;
        let table = builder.finish();
        input.check_element_count(table.len())?;
        Ok(table)
    }

    /// Numbers the entries for a writer whose earlier tables are `tables`. `format` is `None` if
    /// the output omits this table.
    pub fn number_entries(&self, tables: &Tables, format: Option<TableFormat>) -> Numbering
    where
        T: Table,
    {
        let keys = self.iter().map(|name| match name {
            Name::Hash(hash) => EntryKey::Hash(hash),
            Name::Text(text) => EntryKey::Text(self.text.slice_ref(text)),
        });
        tables.number_strings::<T>(keys, format)
    }

    /// Returns the entries that `numbering` stores, in output order. If the writer does not check
    /// tables, returns the entries of `self` unchanged.
    pub fn arrange_entries(&self, numbering: &Numbering) -> Cow<'_, Self>
    where
        T: Clone,
    {
        let Some(stored) = &numbering.stored else {
            return Cow::Borrowed(self);
        };
        let mut builder = NameTableBuilder::default();
        for entry in &stored.entries {
            match entry.hash_with(stored.format.digest) {
                EntryKey::Hash(hash) => builder.push(Name::Hash(hash)),
                EntryKey::Text(text) => builder.push(Name::Text(&text)),
                EntryKey::Record(_) => unreachable!("`numbering` is for a table of records"),
            }
        }
        let spans = stored.format.order.map(|order| (stored.span_ends.clone(), order));
        Cow::Owned(Self { spans, ..builder.finish() })
    }

    /// The entries as strings. Fails if any is only a hash.
    pub fn strings(&self) -> Result<impl Iterator<Item = &[u8]>> {
        if self.has_hashes() {
            let message = "the table contains hashes, but the format requires strings";
            return Err(Error::new(ErrorKind::Malformed, message));
        }
        Ok(self.iter().filter_map(|name| match name {
            Name::Text(text) => Some(text),
            Name::Hash(_) => None,
        }))
    }

    /// Writes the entries as NUL-terminated strings. Fails if an entry is a hash, contains a NUL or
    /// exceeds the length limit.
    pub fn write_cstrings(&self, output: &mut Sink) -> Result<()> {
        let strings = self.strings()?;
        let limit = output.limits().string_bytes;
        let exceeds_limit =
            self.text.len() > limit && self.strings()?.any(|text| text.len() > limit);
        if exceeds_limit || memchr::memchr_iter(0, &self.text).count() != self.len() {
            return output.write_each(strings, Sink::write_cstring);
        }
        output.write_shared(self.text.clone());
        Ok(())
    }

    /// Returns the table as a single searchable span. Permutes its hashes, unless it already has
    /// exactly one span.
    pub fn to_searchable(&self, digest: Digest, order: Order) -> Self
    where
        T: Clone + Sync,
    {
        match self.spans().count() {
            1 => self.clone(),
            _ => Self::arranged([self.digests(digest)], order),
        }
    }

    /// Writes the hashes of all spans, preceded by the span lengths if `count` is set. `spans` is
    /// the expected number of spans.
    ///
    /// # Errors
    /// If the table was not [`arranged`](Self::arranged) in that number of spans. Reordering it
    /// here would invalidate references.
    pub fn write_spans(&self, output: &mut Sink, spans: usize, count: Option<Int>) -> Result<()> {
        if self.spans().count() != spans && !self.is_empty() {
            let message = format!("the table must be arranged in {spans} spans");
            return Err(Error::new(ErrorKind::Malformed, message));
        }
        if let Some(count) = count {
            (0..spans)
                .try_for_each(|span| output.write_uint(count, self.span(span).len() as u64))?;
        }
        output.write_shared(self.hashes.clone());
        Ok(())
    }

    #[inline]
    fn hashes(&self) -> &[[u8; 8]] {
        self.hashes.as_chunks().0
    }
}

/// Collects the entries of a [`NameTable`]. In the result, hashes precede strings.
#[derive(Clone, Debug, Default)]
pub struct NameTableBuilder {
    hashes: Vec<u8>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl NameTableBuilder {
    /// Reserves capacity for `text_bytes` more bytes of strings, including terminators.
    pub fn reserve(&mut self, text_bytes: usize) {
        self.text.reserve(text_bytes);
    }

    /// Adds an entry.
    #[inline]
    pub fn push(&mut self, name: Name) {
        match name {
            Name::Hash(hash) => self.hashes.extend_from_slice(&hash.to_le_bytes()),
            Name::Text(text) => {
                self.text.extend_from_slice(text);
                self.ends.push(self.text.len());
                self.text.push(0);
            }
        }
    }

    /// Returns the table.
    pub fn finish<T>(self) -> NameTable<T> {
        NameTable {
            hashes: self.hashes.into(),
            text: self.text.into(),
            ends: self.ends,
            spans: None,
            table: PhantomData,
        }
    }
}

impl<'a, T> FromIterator<Name<'a>> for NameTable<T> {
    fn from_iter<I: IntoIterator<Item = Name<'a>>>(names: I) -> Self {
        let mut builder = NameTableBuilder::default();
        names.into_iter().for_each(|name| builder.push(name));
        builder.finish()
    }
}
