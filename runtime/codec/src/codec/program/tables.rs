//! Table construction for the writer. A pass uses each table unchanged, and collects the referenced
//! entries that the table lacks. Those entries are added before the next pass.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use crate::codec::names::Name;
use crate::codec::stored_table::Digest;

/// An entry of any table of a spec, or an unset reference. `Ord` must give the order of a `sorted`
/// table.
pub trait TableEntry: Clone + Ord {
    /// Creates the entry of a string that is known only by its hash.
    fn from_hash(hash: u64) -> Self;

    /// Returns the string or the hash, or `None` for a record.
    fn as_name(&self) -> Option<Name<'_>>;

    /// Whether this is an unset reference to a record.
    fn is_unset(&self) -> bool;
}

/// The function of an `order` hook that permutes sorted hashes.
pub type Arrange = fn(&[u64]) -> Vec<u64>;

/// How a writer arranges a table.
#[derive(Clone, Copy, Debug)]
pub struct TableOptions {
    /// The hash function, if strings are stored as hashes.
    pub digest: Option<Digest>,
    /// The function that permutes the sorted hashes, if the table has `ordered by`.
    pub arrange: Option<Arrange>,
    /// Whether the table is `sorted` in the version that is written.
    pub is_sorted: bool,
    /// Whether the entries are records that reference a table with hashes.
    pub refers_to_hashes: bool,
}

/// For each group of sections, the range of a table that contains the keys of that group's index.
#[derive(Clone, Debug, Default)]
pub struct Spans(Vec<[u64; 3]>);

impl Spans {
    /// Defines the span of `group`.
    pub fn push(&mut self, group: u64, start: u64, length: u64) {
        self.0.push([group, start, length]);
    }

    /// Returns the start and the length of the span of `group`, or zeros if it has no span.
    pub fn find(&self, group: u64) -> (u64, u64) {
        let span = self.0.iter().find(|span| span[0] == group);
        span.map_or((0, 0), |&[_, start, length]| (start, length))
    }
}

pub(super) struct TableBuilder<E> {
    pub entries: Rc<[E]>,
    pub has_hashes: bool,
    pub spans: Spans,
    options: TableOptions,
    /// Each group that has a span, with the hashes of its keys.
    span_keys: Vec<(u64, BTreeSet<u64>)>,
    indexes: BTreeMap<E, u64>,
    missing: Vec<E>,
    has_new_keys: bool,
}

impl<E: TableEntry> TableBuilder<E> {
    pub fn new(entries: Vec<E>, options: TableOptions, groups: &[u64]) -> Self {
        let is_hash = |entry: &E| matches!(entry.as_name(), Some(Name::Hash(_)));
        let mut builder = TableBuilder {
            entries: [].into(),
            has_hashes: options.refers_to_hashes || entries.iter().any(is_hash),
            spans: Spans::default(),
            options,
            span_keys: groups.iter().map(|&group| (group, BTreeSet::new())).collect(),
            indexes: BTreeMap::new(),
            missing: Vec::new(),
            has_new_keys: false,
        };
        builder.arrange_entries(entries, options.is_sorted && !builder.has_hashes);
        builder
    }

    /// Returns the index of the first equal entry, or the placeholder 0 if `entry` is missing.
    /// `add_missing_entries` then adds `entry`.
    pub fn get_index(&mut self, entry: &E) -> u64 {
        *self.indexes.entry(self.make_key(entry)).or_insert_with(|| {
            self.missing.push(entry.clone());
            0
        })
    }

    /// Assigns `entry` to the span of `group`, if that group has a span.
    pub fn add_span_key(&mut self, group: u64, entry: &E) {
        if let Some(span) = self.span_keys.iter().position(|span| span.0 == group)
            && let Some(hash) = self.hash_entry(entry)
        {
            self.has_new_keys |= self.span_keys[span].1.insert(hash);
        }
    }

    /// Applies the collected entries and span keys. Returns whether any entry or span key was
    /// collected.
    pub fn add_missing_entries(&mut self) -> bool {
        let has_changed = mem::take(&mut self.has_new_keys) || !self.missing.is_empty();
        if has_changed {
            let entries =
                self.entries.iter().cloned().chain(mem::take(&mut self.missing)).collect();
            self.arrange_entries(entries, self.options.is_sorted);
        }
        has_changed
    }

    /// Returns the hash of `entry` if the table is stored as hashes.
    fn hash_entry(&self, entry: &E) -> Option<u64> {
        Some(entry.as_name()?.hash_with(self.options.digest?))
    }

    fn make_key(&self, entry: &E) -> E {
        self.hash_entry(entry).map_or_else(|| entry.clone(), E::from_hash)
    }

    fn arrange_entries(&mut self, mut entries: Vec<E>, sort: bool) {
        if let Some(arrange) = self.options.arrange {
            let mut rest: BTreeSet<_> =
                entries.iter().filter_map(|entry| self.hash_entry(entry)).collect();
            let mut hashes = Vec::new();
            self.spans = Spans::default();
            for (group, keys) in &self.span_keys {
                let keys: Vec<_> = keys.iter().copied().filter(|key| rest.remove(key)).collect();
                self.spans.push(*group, hashes.len() as u64, keys.len() as u64);
                hashes.extend(arrange(&keys));
            }
            hashes.extend(arrange(&Vec::from_iter(rest)));
            entries = hashes.into_iter().map(E::from_hash).collect();
        } else if sort {
            entries.sort();
        }
        self.indexes.clear();
        for (index, entry) in (0..).zip(&entries) {
            self.indexes.entry(self.make_key(entry)).or_insert(index);
        }
        self.entries = entries.into();
    }
}
