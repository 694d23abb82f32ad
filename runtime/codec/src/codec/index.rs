//! Indexes that map a key to the offset of its record in a stream.

use std::ops::Range;

use bytes::Bytes;

use super::arena::Id;
use super::cursor::{Count, Cursor};
use super::error::{Error, ErrorContext, ErrorKind, Result};
use super::int::Int;
use super::limits::Limits;
use super::sink::Sink;
use super::stream::{Form, Stream};
use super::tables::Table;

/// An index that was read from a file. Writers ignore this value and compute the index again.
#[derive(Clone, Debug)]
pub enum Index {
    /// Key-offset pairs, in file order.
    Pairs(Vec<(u32, u64)>),
    /// One offset per key in a range of keys, decoded on demand.
    Parallel {
        /// The keys.
        keys: Range<u32>,
        /// The encoded offsets.
        offsets: Bytes,
        /// The encoding of an offset.
        encoding: Int,
        /// The offset that marks a key without a record.
        absent: u64,
    },
}

impl Default for Index {
    fn default() -> Self {
        Self::Pairs(Vec::new())
    }
}

impl Index {
    /// Reads a count and that many key-offset pairs. Fails if the input is truncated or a key is
    /// not less than `table_len`.
    pub fn read_pairs(
        input: &mut Cursor,
        [count, key, offset]: [Int; 3],
        table_len: u32,
    ) -> Result<Self> {
        let mut pairs = Vec::new();
        input.read_each(Count::Prefix(count), |input| {
            let key: Id<()> = input.read_reference(key, table_len).within("key")?;
            pairs.push((key.index() as u32, input.read_uint(offset).within("offset")?));
            Ok(())
        })?;
        Ok(Self::Pairs(pairs))
    }

    /// Reads one offset per key in `keys`, without copying. Fails if the input is truncated.
    ///
    /// # Panics
    /// If `input` is not a cursor over part of `source`.
    pub fn read_parallel(
        input: &mut Cursor,
        source: &Bytes,
        keys: Range<u32>,
        encoding: Int,
        absent: u64,
    ) -> Result<Self> {
        let offsets = source.slice_ref(input.read_bytes((keys.len() * encoding.width()) as u64)?);
        Ok(Self::Parallel { keys, offsets, encoding, absent })
    }

    /// All key-offset pairs, in file order.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u64)> {
        let (pairs, keys) = match self {
            Self::Pairs(pairs) => (pairs.as_slice(), 0..0),
            Self::Parallel { keys, .. } => ([].as_slice(), keys.clone()),
        };
        let parallel = keys.filter_map(|key| Some((key, self.offset_of(key)?)));
        pairs.iter().copied().chain(parallel)
    }

    /// The offset of the record with `key`, or `None` if the index has no such record.
    pub fn offset_of(&self, key: u32) -> Option<u64> {
        match self {
            Self::Pairs(pairs) => pairs.iter().find(|pair| pair.0 == key).map(|pair| pair.1),
            Self::Parallel { keys, offsets, encoding, absent } => {
                let slot = keys.contains(&key).then(|| (key - keys.start) as usize)?;
                let bytes = offsets.get(slot * encoding.width()..)?;
                let mut input = Cursor::new(bytes, 0, &Limits::NONE);
                input.read_uint(*encoding).ok().filter(|offset| offset != absent)
            }
        }
    }
}

/// Computes and writes the index of a stream. Each method fails if a record cannot be decoded, or a
/// key or offset does not fit its encoding.
#[derive(Debug, Default)]
pub struct IndexBuilder(Vec<(u32, u64)>);

impl IndexBuilder {
    /// Collects the keys and offsets of a stream that [`Stream::encode_for_scope`] returned. The
    /// form `K` decodes the leading fields of a record, up to and including the key.
    pub fn from_stream<F: Form, K, T>(
        stream: &Stream<F>,
        key_of: impl Fn(&F::Row) -> Id<T>,
    ) -> Result<Self>
    where
        K: Form<Row = F::Row, Arena = F::Arena, Scope = F::Scope>,
    {
        let mut arena = F::Arena::default();
        let pairs = stream.record_offsets().iter().map(|&start| {
            F::clear(&mut arena);
            let key = key_of(&stream.read_prefix_at::<K>(start, &mut arena)?.row);
            Ok((key.index() as u32, start as u64))
        });
        pairs.collect::<Result<_>>().map(Self)
    }

    /// Advances each offset past `L`, a prefix of its record.
    pub fn skip_prefix<F: Form, L>(mut self, stream: &Stream<F>) -> Result<Self>
    where
        L: Form<Row = F::Row, Arena = F::Arena, Scope = F::Scope>,
    {
        let mut arena = F::Arena::default();
        for (_, offset) in &mut self.0 {
            *offset = stream.read_prefix_at::<L>(*offset as usize, &mut arena)?.span.end as u64;
        }
        Ok(self)
    }

    /// Remaps each key from an id in the table `T` of `stream` to an id in the table `T` that was
    /// most recently written to `output`. The two tables can differ.
    pub fn translate_keys<T: Table>(
        mut self,
        stream: &Stream<impl Form>,
        output: &Sink,
    ) -> Result<Self> {
        for (index, (key, _)) in self.0.iter_mut().enumerate() {
            let translated =
                output.tables().translate_index_key(Id::<T>::new(*key as usize), &stream.tables);
            *key = translated.within("key").within_element(index)?;
        }
        Ok(self)
    }

    /// Adds `base` to each offset.
    #[must_use]
    pub fn with_base(mut self, base: u64) -> Self {
        self.0.iter_mut().for_each(|pair| pair.1 += base);
        self
    }

    /// Sorts the pairs by key.
    #[must_use]
    pub fn sorted_by_key(mut self) -> Self {
        self.0.sort_unstable();
        self
    }

    /// Writes the count and the key-offset pairs.
    pub fn write_pairs(self, output: &mut Sink, [count, key, offset]: [Int; 3]) -> Result<()> {
        output.check_list_length(self.0.len())?;
        output.write_uint(count, self.0.len() as u64)?;
        output.write_each(self.0, |output, pair| {
            output.write_uint(key, pair.0.into()).within("key")?;
            output.write_uint(offset, pair.1).within("offset")
        })
    }

    /// Writes one offset for each entry in this index's span, a range of the table `T`. If the
    /// writer does not reorder tables, the span is `supplied_span`. Fails if a record's key is
    /// outside the span, if its offset equals `absent` or, unless the data is prevalidated, if two
    /// records have the same key.
    pub fn write_parallel<T: Table>(
        self,
        output: &mut Sink,
        supplied_span: Range<u32>,
        encoding: Int,
        absent: u64,
    ) -> Result<()> {
        let tables = output.tables();
        let keys = tables.find_key_span::<T>().unwrap_or(supplied_span);
        let mut offsets = vec![absent; keys.len()];
        for (key, offset) in self.0 {
            let slot = key.checked_sub(keys.start).and_then(|slot| offsets.get_mut(slot as usize));
            let (kind, message) = match slot {
                None => (
                    ErrorKind::Malformed,
                    format!("key {key} is outside the index's span of the table"),
                ),
                Some(slot) if *slot != absent && tables.validates_data() => (
                    ErrorKind::Malformed,
                    format!("key {key} has two records, but the index stores one offset"),
                ),
                Some(_) if offset == absent => (
                    ErrorKind::OutOfRange,
                    format!("offset {offset} is reserved to mark an absent record"),
                ),
                Some(slot) => {
                    *slot = offset;
                    continue;
                }
            };
            tables.defer_error(Error::new(kind, message))?;
        }
        output.write_each(offsets, |output, offset| output.write_uint(encoding, offset))
    }
}
