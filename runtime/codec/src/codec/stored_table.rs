//! A table as a writer serializes it: the missing entries are added, and the entries are then
//! sorted or arranged in spans. A span is the range of entries that contains the index keys of one
//! section group.

use std::any::Any;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

/// A `digest` hook.
pub type Digest = fn(&[u8]) -> u64;

/// An `order` hook.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    /// Permutes sorted, distinct hashes.
    pub arrange: fn(&[u64]) -> Vec<u64>,
    /// Finds the index of a hash in a permuted array of little-endian hashes.
    pub search: fn(&[[u8; 8]], u64) -> Option<usize>,
}

/// How a file or section stores a table. Generated code creates it.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableFormat {
    /// Whether the table is `sorted` in the version being written.
    pub is_sorted: bool,
    /// The hook that hashes the strings, if the table stores hashes.
    pub digest: Option<Digest>,
    /// The hook of `ordered by`.
    pub order: Option<Order>,
    /// The section group of each span of keys.
    pub span_groups: &'static [u64],
    /// The [indexes](super::Table::INDEX) of the tables that the entries can refer to.
    pub referenced_tables: &'static [usize],
}

/// The value of a table entry. Keys compare in the order of a `sorted` table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum EntryKey {
    Hash(u64),
    Text(Bytes),
    Record(Arc<RecordKey>),
}

/// An entry of a table of records. Only `words` is compared.
#[derive(Debug)]
pub(super) struct RecordKey {
    /// The words of a [`SortKey`](super::SortKey).
    pub words: Vec<u64>,
    /// The index of the record in the table that supplied it.
    pub row_index: usize,
    /// A copy of the table that supplied the record, so that a table in another section can add the
    /// record to its entries. `None` if no section stores the table.
    pub origin: Option<Arc<dyn Any + Send + Sync>>,
}

impl Ord for RecordKey {
    fn cmp(&self, other: &Self) -> Ordering {
        self.words.cmp(&other.words)
    }
}

impl PartialOrd for RecordKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for RecordKey {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words
    }
}

impl Eq for RecordKey {}

impl Hash for RecordKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words.hash(state);
    }
}

impl EntryKey {
    /// The value of an unset reference to a string.
    pub const EMPTY_STRING: Self = Self::Text(Bytes::new());

    /// Replaces a string with its hash, if there is a `digest`.
    pub fn hash_with(&self, digest: Option<Digest>) -> Self {
        match (self, digest) {
            (Self::Text(text), Some(digest)) => Self::Hash(digest(text)),
            _ => self.clone(),
        }
    }

    fn get_hash(&self) -> Option<u64> {
        if let Self::Hash(hash) = self { Some(*hash) } else { None }
    }
}

/// Identifies one occurrence of a table in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TableLocation {
    pub table_index: usize,
    /// `None` for a table that is a field of the file.
    pub section_index: Option<usize>,
}

/// What references and indexes require of a table, beyond the entries that the caller supplied.
#[derive(Clone, Debug, Default)]
pub(super) struct Additions {
    /// The missing entries, in order of first use.
    pub entries: Vec<EntryKey>,
    /// The section group and the hash of each index key.
    pub span_keys: BTreeSet<(u64, EntryKey)>,
}

#[derive(Debug)]
pub(super) struct StoredTable {
    pub location: TableLocation,
    pub format: TableFormat,
    /// The entries in output order, before hashing.
    pub entries: Vec<EntryKey>,
    /// The end index of each span. Empty unless the format has an order hook.
    pub span_ends: Vec<u32>,
    /// Whether the supplied entries are hashes or refer to hashes, so that their order as strings
    /// is unknown.
    pub has_hashes: bool,
    /// Maps each entry, after hashing, to the index of its first occurrence in `entries`.
    indexes: HashMap<EntryKey, u32>,
}

impl StoredTable {
    pub fn new(
        location: TableLocation,
        format: TableFormat,
        supplied: &[EntryKey],
        additions: &Additions,
        refers_to_hashes: bool,
    ) -> Self {
        let has_hashes = refers_to_hashes || supplied.iter().any(|key| key.get_hash().is_some());
        let mut entries = [supplied, &additions.entries].concat();
        let mut span_ends = Vec::new();
        if let Some(order) = format.order {
            (entries, span_ends) = arrange_spans(&entries, &format, order, &additions.span_keys);
        } else if format.is_sorted && !(has_hashes && additions.entries.is_empty()) {
            entries.sort();
        }
        let mut indexes = HashMap::with_capacity(entries.len());
        for (index, entry) in (0..).zip(&entries) {
            indexes.entry(entry.hash_with(format.digest)).or_insert(index);
        }
        Self { location, format, entries, span_ends, has_hashes, indexes }
    }

    /// Returns the index of the first entry that equals `key`.
    pub fn find_index(&self, key: &EntryKey) -> Option<u32> {
        self.indexes.get(&key.hash_with(self.format.digest)).copied()
    }

    /// Returns the index range of the span for the keys of the section group `group`.
    pub fn find_span(&self, group: u64) -> Option<Range<u32>> {
        let span = self.format.span_groups.iter().position(|&other| other == group)?;
        Some(self.span_ends[..span].last().map_or(0, |&end| end)..self.span_ends[span])
    }
}

/// Partitions the hashes of `entries` into the spans of `format`, and permutes each span. Returns
/// the hashes and the end index of each span. A key that several section groups use goes into the
/// first of their spans.
fn arrange_spans(
    entries: &[EntryKey],
    format: &TableFormat,
    order: Order,
    span_keys: &BTreeSet<(u64, EntryKey)>,
) -> (Vec<EntryKey>, Vec<u32>) {
    let hashes = entries.iter().filter_map(|entry| entry.hash_with(format.digest).get_hash());
    let mut unassigned: BTreeSet<_> = hashes.collect();
    let mut spans: Vec<Vec<u64>> = Vec::new();
    for &group in format.span_groups {
        let keys = span_keys.iter().filter(|(key_group, _)| *key_group == group);
        let hashes = keys.filter_map(|(_, key)| key.get_hash());
        spans.push(hashes.filter(|hash| unassigned.remove(hash)).collect());
    }
    spans.push(unassigned.into_iter().collect());
    let (mut arranged, mut span_ends) = (Vec::new(), Vec::new());
    for span in spans {
        arranged.extend((order.arrange)(&span).into_iter().map(EntryKey::Hash));
        span_ends.push(arranged.len() as u32);
    }
    (arranged, span_ends)
}
