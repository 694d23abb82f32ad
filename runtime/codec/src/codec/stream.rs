//! Sequences of records that are decoded on demand.

use std::fmt::Debug;
use std::ops::Range;

use bytes::Bytes;

use super::arena::{Arena, Id};
use super::cursor::Cursor;
use super::error::{Error, ErrorContext, ErrorKind, Result};
use super::limits::{Limits, list_limit_error};
use super::sink::Sink;
use super::tables::Tables;
use crate::parallel;

/// An encoding of a record type.
pub trait Form {
    /// The decoded record.
    type Row: Copy + Default;
    /// The arena that stores the record's lists.
    type Arena: Arena + Default;
    /// The parameters of the encoding: the version, the switches and the table lengths.
    type Scope: Copy + Debug + Default + Send + Sync;

    /// Decodes a record and appends its lists to `arena`. Fails if the bytes do not conform to the
    /// spec.
    fn read(input: &mut Cursor, scope: &Self::Scope, arena: &mut Self::Arena) -> Result<Self::Row>;

    /// Encodes `row`. Fails if the spec cannot represent one of its values, if `scope` does not
    /// store a non-default value, or if a list is detectably not from `arena`.
    fn write(
        row: &Self::Row,
        scope: &Self::Scope,
        arena: &Self::Arena,
        output: &mut Sink,
    ) -> Result<()>;

    /// Whether every record has the same encoding in the scopes `a` and `b`.
    fn same_encoding(a: &Self::Scope, b: &Self::Scope) -> bool;

    /// Returns `scope` with table lengths that accept every reference.
    fn without_table_lengths(scope: &Self::Scope) -> Self::Scope;

    /// Empties `arena` and keeps its capacity.
    fn clear(arena: &mut Self::Arena);
}

/// Concatenated encoded records. Each method that decodes fails if the bytes are not valid records.
///
/// Writing a file decodes and encodes each record again to check it, unless the caller sets
/// [`is_prevalidated`](super::options::WriteOptions::is_prevalidated).
#[derive(Clone, Debug)]
pub struct Stream<F: Form> {
    bytes: Bytes,
    pub(super) scope: F::Scope,
    pub(super) limits: Limits,
    /// The offset of each record. `None` for a stream that was read from a file.
    pub(super) record_offsets: Option<Vec<usize>>,
    /// The tables that a file writer renumbered the references for.
    pub(super) tables: Tables,
    /// The offset of `bytes` in the input. This and the next two fields locate errors.
    offset: u64,
    section: Option<&'static str>,
    is_unpacked: bool,
}

/// A decoded record of a [`Stream`].
#[derive(Clone, Debug)]
pub struct Record<Row> {
    /// The record.
    pub row: Row,
    /// The byte range of the record in the stream.
    pub span: Range<usize>,
    /// The number of blocks with unknown tags in the record, at any depth.
    pub skipped_blocks: u32,
    /// Whether a varint in the record has a non-minimal encoding.
    pub has_padded_varint: bool,
}

impl<F: Form> Default for Stream<F> {
    fn default() -> Self {
        Self::from_bytes(Bytes::new(), F::Scope::default(), Limits::default())
    }
}

impl<F: Form> Stream<F> {
    /// Creates a stream over the encoded records in `bytes`.
    pub fn from_bytes(bytes: Bytes, scope: F::Scope, limits: Limits) -> Self {
        Self {
            bytes,
            scope,
            limits,
            record_offsets: None,
            tables: Tables::default(),
            offset: 0,
            section: None,
            is_unpacked: false,
        }
    }

    /// Concatenates `records`, which must already be encoded for `scope`, in parallel.
    pub fn from_records(records: &[&[u8]], scope: F::Scope, limits: Limits) -> Self {
        const RECORDS_PER_TASK: usize = 256;
        let mut len = 0;
        let record_offsets = records.iter().map(|record| {
            len += record.len();
            len - record.len()
        });
        let record_offsets = Some(record_offsets.collect());
        let mut bytes = vec![0; len];
        let mut unfilled = &mut bytes[..];
        let chunks = records.chunks(RECORDS_PER_TASK).map(|records| {
            let size = records.iter().map(|record| record.len()).sum();
            (unfilled.split_off_mut(..size).unwrap_or_default(), records)
        });
        parallel::for_each(chunks.collect(), |(mut chunk, records)| {
            for record in records {
                chunk.split_off_mut(..record.len()).unwrap_or_default().copy_from_slice(record);
            }
        });
        Self { record_offsets, ..Self::from_bytes(bytes.into(), scope, limits) }
    }

    /// Consumes the rest of `input` without decoding it.
    ///
    /// # Panics
    /// If `input` is not a cursor over part of `source`.
    pub fn read(input: &mut Cursor, source: &Bytes, scope: &F::Scope) -> Result<Self> {
        let offset = input.offset();
        let bytes = source.slice_ref(input.read_bytes(input.remaining().len() as u64)?);
        let stream = Self::from_bytes(bytes, *scope, *input.limits());
        Ok(Self { offset, ..stream })
    }

    /// Sets the section that errors report.
    pub fn set_section_name(&mut self, section: &'static str, is_unpacked: bool) {
        (self.section, self.is_unpacked) = (Some(section), is_unpacked);
    }

    /// The encoded records.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The scope that the records are encoded for.
    pub fn scope(&self) -> &F::Scope {
        &self.scope
    }

    /// Decodes the record at byte offset `start` and appends its lists to `arena`. An invalid
    /// `start` yields an error or a meaningless record, and never panics.
    #[inline]
    pub fn read_at(&self, start: usize, arena: &mut F::Arena) -> Result<Record<F::Row>> {
        self.read_prefix_at::<F>(start, arena)
    }

    /// Like [`read_at`](Self::read_at), for a form `S` that is a prefix of `F`.
    #[inline]
    pub fn read_prefix_at<S>(&self, start: usize, arena: &mut F::Arena) -> Result<Record<F::Row>>
    where
        S: Form<Row = F::Row, Arena = F::Arena, Scope = F::Scope>,
    {
        let Some(bytes) = self.bytes.get(start..) else {
            return Err(self.malformed_error(0, format_args!("no record starts at offset {start}")));
        };
        let mut input = Cursor::new(bytes, self.offset + start as u64, &self.limits);
        match S::read(&mut input, &self.scope, arena) {
            Ok(row) => Ok(Record {
                row,
                span: start..self.bytes.len() - input.remaining().len(),
                skipped_blocks: input.skipped_blocks(),
                has_padded_varint: input.saw_padded_varint(),
            }),
            Err(error) => Err(error.in_section(self.section, self.is_unpacked)),
        }
    }

    /// Decodes the record at `offset`, the offset that an index gives for `key`. Fails if the
    /// record has a different key.
    pub fn fetch<T>(
        &self,
        offset: u64,
        key: Id<T>,
        key_of: impl Fn(&F::Row) -> Id<T>,
        arena: &mut F::Arena,
    ) -> Result<F::Row> {
        let start = usize::try_from(offset).unwrap_or(usize::MAX);
        let row = self.read_at(start, arena)?.row;
        if key_of(&row).index() != key.index() {
            return Err(
                self.malformed_error(start, "the index points at a record with a different key")
            );
        }
        Ok(row)
    }

    /// Decodes the records in order and passes each to `visit`. The arena is cleared between
    /// records.
    pub fn for_each<E: From<Error>>(
        &self,
        visit: impl FnMut(Record<F::Row>, &mut F::Arena) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.visit_range(0..self.bytes.len(), visit).map(drop)
    }

    /// Decodes every record, and returns whether any record has an unknown tagged block. Fails at
    /// the first invalid record, or if the number of records exceeds [`Limits::list_elements`].
    #[inline(never)]
    pub fn check_records(&self) -> Result<bool> {
        Ok(self.count_unknown_blocks()? > 0)
    }

    /// Decodes every record, and returns the total number of unknown blocks.
    pub fn count_unknown_blocks(&self) -> Result<u64> {
        let (mut arena, mut start, mut index) = (F::Arena::default(), 0, 0);
        let mut block_count = 0;
        while start < self.bytes.len() {
            if index == self.limits.list_elements as usize {
                let error = list_limit_error(self.limits.list_elements);
                return Err(error.at(self.offset + start as u64));
            }
            F::clear(&mut arena);
            let record = self.read_at(start, &mut arena).within_element(index)?;
            block_count += u64::from(record.skipped_blocks);
            (start, index) = (record.span.end, index + 1);
        }
        Ok(block_count)
    }

    /// Decodes the records in parallel and returns the results of `map` in record order.
    ///
    /// `offset_hints` are unvalidated record offsets in any order, typically from an index. They
    /// only partition the work: a wrong hint costs time but does not change the result.
    pub fn par_map<T: Send>(
        &self,
        offset_hints: impl IntoIterator<Item = u64>,
        map: impl Fn(Record<F::Row>, &mut F::Arena) -> T + Sync,
    ) -> Result<Vec<T>> {
        const CHUNK_BYTES: u64 = 256 << 10;
        let len = self.bytes.len();
        let mut boundaries = vec![len; len / CHUNK_BYTES as usize + 2];
        for hint in offset_hints.into_iter().filter(|&hint| hint < len as u64) {
            let boundary = &mut boundaries[(hint / CHUNK_BYTES) as usize];
            *boundary = (*boundary).min(hint as usize);
        }
        boundaries[0] = 0;
        boundaries.sort_unstable();
        boundaries.dedup();

        let map_chunk = |chunk: Range<usize>| -> Result<(Vec<T>, usize)> {
            let mut results = Vec::new();
            let end = self.visit_range::<Error>(chunk, |record, arena| {
                results.push(map(record, arena));
                Ok(())
            })?;
            Ok((results, end))
        };
        let chunks = parallel::map_indexes(boundaries.len() - 1, 1, |index| {
            match map_chunk(boundaries[index]..boundaries[index + 1]) {
                Ok((results, end)) if end == boundaries[index + 1] => Some(results),
                _ => None,
            }
        });
        match chunks.into_iter().collect::<Option<Vec<_>>>() {
            Some(chunks) => Ok(chunks.into_iter().flatten().collect()),
            None => Ok(map_chunk(0..len)?.0),
        }
    }

    /// The offset of each record. Empty for a stream that was read from a file.
    pub(super) fn record_offsets(&self) -> &[usize] {
        self.record_offsets.as_deref().unwrap_or_default()
    }

    /// Creates an error at byte offset `start` in the stream.
    fn malformed_error(&self, start: usize, message: impl std::fmt::Display) -> Error {
        let error = Error::new(ErrorKind::Malformed, message).at(self.offset + start as u64);
        error.in_section(self.section, self.is_unpacked)
    }

    /// Visits the records that start in `chunk`, and returns the end offset of the last one.
    fn visit_range<E: From<Error>>(
        &self,
        chunk: Range<usize>,
        mut visit: impl FnMut(Record<F::Row>, &mut F::Arena) -> std::result::Result<(), E>,
    ) -> std::result::Result<usize, E> {
        let mut arena = F::Arena::default();
        let mut start = chunk.start;
        while start < chunk.end {
            F::clear(&mut arena);
            let record = self.read_at(start, &mut arena)?;
            start = record.span.end;
            visit(record, &mut arena)?;
        }
        Ok(start)
    }
}
