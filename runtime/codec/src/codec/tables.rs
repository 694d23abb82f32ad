//! The tables that a writer checks and renumbers references against.
//!
//! A writer never modifies rows. It writes each table in its final order, and translates each
//! reference to the index of the first equal entry as it is written.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::arena::{ArenaRange, ArenaStorage, Id};
use super::error::{Error, ErrorContext, ErrorKind, Result};
use super::limits::depth_limit_error;
use super::stored_table::{EntryKey, RecordKey, StoredTable, TableFormat, TableLocation};
use super::write_pass::WritePass;

/// The marker type of a table. Generated code implements it.
pub trait Table: Copy {
    /// The index of the table among those of its spec.
    const INDEX: usize;
}

/// The entries that the caller supplied for a table. An id is an index into these entries.
#[derive(Debug, Default)]
struct SourceEntries {
    keys: Vec<EntryKey>,
    /// The value of an unset reference. `None` in a table of records.
    unset_key: Option<EntryKey>,
    /// For each of `keys` and then `unset_key`, the number of distinct keys that sort before it.
    ranks: OnceLock<Vec<u32>>,
}

impl SourceEntries {
    fn get_key<T: Table>(&self, id: Id<T>) -> Result<&EntryKey> {
        if !id.is_set() {
            return self.unset_key.as_ref().ok_or_else(unset_reference_error);
        }
        let make_error = || Error::dangling_reference(id.index() as u64, self.keys.len() as u64);
        self.keys.get(id.index()).ok_or_else(make_error)
    }

    /// Returns `None` if `id` is dangling, or is an unset reference to a record.
    fn get_rank<T: Table>(&self, id: Id<T>) -> Option<u32> {
        self.get_key(id).ok()?;
        let ranks = self.ranks.get_or_init(|| {
            let keys: Vec<_> = self.keys.iter().chain(&self.unset_key).collect();
            let mut ids: Vec<_> = (0..keys.len()).collect();
            ids.sort_by_key(|&id| keys[id]);
            let mut ranks = vec![0; keys.len()];
            for (equal_ids, rank) in ids.chunk_by(|&a, &b| keys[a] == keys[b]).zip(0..) {
                equal_ids.iter().for_each(|&id| ranks[id] = rank);
            }
            ranks
        });
        Some(ranks[id.index().min(self.keys.len())])
    }
}

/// The mapping between the ids of a table and the indexes of its entries in the output.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    source: Arc<SourceEntries>,
    /// `None` if the output has no such table yet, or the writer does not check tables.
    pub(super) stored: Option<Arc<StoredTable>>,
    /// For each id, the index of the first equal entry in `stored`. This is a cache, and may be
    /// empty.
    output_indexes: Arc<[Option<u32>]>,
}

impl Numbering {
    /// The number of entries in the output, for a table whose supplied entries are `rows`.
    pub fn count_entries<R>(&self, rows: &[R]) -> usize {
        self.stored.as_ref().map_or(rows.len(), |stored| stored.entries.len())
    }
}

/// The [`origin`](RecordKey::origin) of a record.
pub(super) struct RecordOrigin<R, A> {
    pub rows: Vec<R>,
    pub arena: A,
    /// For each table, the entries that the ids in `rows` refer to.
    sources: Vec<Arc<SourceEntries>>,
}

/// The numbering of each table that precedes some offset in the output.
///
/// The default value is for output that is not part of a file: it sorts nothing, and accepts every
/// reference that is set.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// `None` if references are not checked.
    pass: Option<Arc<WritePass>>,
    /// Indexed by [`Table::INDEX`].
    numberings: Vec<Numbering>,
    section: Option<SectionPosition>,
    depth_limit: u32,
}

/// Describes the section that is being written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct SectionPosition {
    /// The index in the directory.
    pub index: usize,
    pub group: u64,
    /// Sections count as written in ascending order of this number, even if they run in parallel.
    pub write_rank: usize,
}

impl Tables {
    /// Creates the state at the start of a file, where no table has been written.
    pub(super) fn new_checked(pass: Arc<WritePass>, depth_limit: u32) -> Self {
        Self { pass: Some(pass), depth_limit, ..Self::default() }
    }

    /// Returns the same tables for use in `section`.
    pub(super) fn with_section(&self, section: SectionPosition) -> Self {
        Self { section: Some(section), ..self.clone() }
    }

    /// Whether references are checked and renumbered.
    pub(super) fn validates_data(&self) -> bool {
        self.pass.is_some()
    }

    /// Fails with `error`, unless a later [`WritePass`] might resolve it.
    #[cold]
    pub(super) fn defer_error(&self, error: Error) -> Result<()> {
        match &self.pass {
            Some(pass) => pass.defer_error(error),
            None => Err(error),
        }
    }

    /// Numbers the table of strings `T`. `format` is `None` if the output omits the table.
    pub(super) fn number_strings<T: Table>(
        &self,
        keys: impl Iterator<Item = EntryKey>,
        format: Option<TableFormat>,
    ) -> Numbering {
        let Some(pass) = &self.pass else {
            return Numbering::default();
        };
        let (keys, unset_key) = (keys.collect(), Some(EntryKey::EMPTY_STRING));
        self.create_numbering::<T>(
            pass,
            SourceEntries { keys, unset_key, ..Default::default() },
            format,
        )
    }

    /// Numbers the table of records `T`. `format` is `None` if the output omits the table.
    /// `has_sections` states whether any section stores `T`.
    ///
    /// # Errors
    /// If a list is not from `arena`, or the entries nest deeper than the limit.
    pub fn number_rows<T: Table, A, R>(
        &self,
        entries: ArenaRange<R>,
        arena: &A,
        format: Option<TableFormat>,
        has_sections: bool,
    ) -> Result<Numbering>
    where
        A: ArenaStorage<R> + Clone + Send + Sync + 'static,
        R: Sortable<A> + Copy + Send + Sync + 'static,
    {
        let Some(pass) = &self.pass else {
            return Ok(Numbering::default());
        };
        let rows = entries.try_resolve(arena)?;
        let origin = has_sections.then(|| {
            let sources = self.numberings.iter().map(|table| table.source.clone()).collect();
            Arc::new(RecordOrigin { rows: rows.to_vec(), arena: arena.clone(), sources }) as _
        });
        let keys = rows.iter().enumerate().map(|(row_index, row)| {
            let mut key = SortKey { tables: self, words: Vec::new(), depth: 0 };
            row.append_key(arena, &mut key).within_element(row_index)?;
            let key = RecordKey { words: key.words, row_index, origin: Option::clone(&origin) };
            Ok(EntryKey::Record(key.into()))
        });
        let source = SourceEntries { keys: keys.collect::<Result<_>>()?, ..Default::default() };
        Ok(self.create_numbering::<T>(pass, source, format))
    }

    /// A file can contain several occurrences of the table `T`. An id indexes the latest occurrence
    /// with supplied entries, and is written as an index into the latest serialized occurrence. The
    /// two differ if an occurrence is empty or is omitted from the output.
    fn create_numbering<T: Table>(
        &self,
        pass: &WritePass,
        supplied: SourceEntries,
        format: Option<TableFormat>,
    ) -> Numbering {
        let previous = self.numberings.get(T::INDEX).cloned().unwrap_or_default();
        let stored = format.map(|format| {
            let section_index = self.section.map(|section| section.index);
            let location = TableLocation { table_index: T::INDEX, section_index };
            let additions = pass.get_additions(location);
            let refers_to_hashes = (format.referenced_tables.iter())
                .any(|&index| self.get_stored(index).is_some_and(|table| table.has_hashes));
            StoredTable::new(location, format, &supplied.keys, additions, refers_to_hashes).into()
        });
        let stored: Option<Arc<StoredTable>> = stored.or(previous.stored);
        let inherits_entries = supplied.keys.is_empty() && !previous.source.keys.is_empty();
        let source = if inherits_entries { previous.source } else { supplied.into() };
        let output_indexes = source.keys.iter().map(|key| stored.as_ref()?.find_index(key));
        Numbering { output_indexes: output_indexes.collect(), source, stored }
    }

    /// Returns tables that translate the ids in the rows of `origin`, or `None` if `self` already
    /// translates those ids.
    pub(super) fn adapt_to_origin<R, A>(&self, origin: &RecordOrigin<R, A>) -> Option<Self> {
        let mut adapted = None;
        for (index, (table, source)) in self.numberings.iter().zip(&origin.sources).enumerate() {
            if !Arc::ptr_eq(&table.source, source) {
                let (source, stored) = (source.clone(), table.stored.clone());
                adapted.get_or_insert_with(|| self.clone()).numberings[index] =
                    Numbering { source, stored, output_indexes: Arc::default() };
            }
        }
        adapted
    }

    /// Makes later references into the table `T` use `numbering`.
    pub fn insert<T: Table>(&mut self, numbering: Numbering) {
        self.insert_at(T::INDEX, numbering);
    }

    /// Whether `id` has a non-default value: it is set, and is not known to be an empty string.
    pub fn has_value<T: Table>(&self, id: Id<T>) -> bool {
        let key = self.numberings.get(T::INDEX).and_then(|table| table.source.keys.get(id.index()));
        id.is_set() && key != Some(&EntryKey::EMPTY_STRING)
    }

    /// Copies the numberings with `table_indexes` from `source`.
    pub(super) fn copy_from(&mut self, source: &Self, table_indexes: &[usize]) {
        for &index in table_indexes {
            self.insert_at(index, source.numberings.get(index).cloned().unwrap_or_default());
        }
    }

    /// The output index of the entry `id`. Fails if `id` is dangling, or is unset and not known to
    /// refer to a string.
    #[inline(never)]
    pub(super) fn translate_id<T: Table>(&self, id: Id<T>) -> Result<u32> {
        let Some(pass) = &self.pass else {
            return if id.is_set() { Ok(id.index() as u32) } else { Err(unset_reference_error()) };
        };
        let numbering = self.numberings.get(T::INDEX).ok_or_else(missing_table_error)?;
        if let Some(&Some(index)) = numbering.output_indexes.get(id.index()) {
            return Ok(index);
        }
        let stored = numbering.stored.as_ref().ok_or_else(missing_table_error)?;
        let write_rank = self.section.unwrap_or_default().write_rank;
        Ok(pass.find_or_request_entry(stored, numbering.source.get_key(id)?, write_rank))
    }

    /// Returns the output index of an index key, and assigns the key to the span of the current
    /// section group. `key` was decoded from a stream that was encoded with `stream_tables`.
    pub(super) fn translate_index_key<T: Table>(
        &self,
        key: Id<T>,
        stream_tables: &Self,
    ) -> Result<u32> {
        let Some(pass) = &self.pass else {
            return self.translate_id(key);
        };
        let stored = self.get_stored(T::INDEX).ok_or_else(missing_table_error)?;
        let entry = match stream_tables.get_stored(T::INDEX).filter(|_| key.is_set()) {
            // `key` may be a placeholder, and the next pass replaces this output.
            Some(stream_table) if pass.has_missing_entries(stream_table) => return Ok(0),
            Some(stream_table) => &stream_table.entries[key.index()],
            None => self.numberings[T::INDEX].source.get_key(key)?,
        };
        let section = self.section.unwrap_or_default();
        pass.request_span_key(stored, section.group, entry);
        Ok(pass.find_or_request_entry(stored, entry, section.write_rank))
    }

    /// Returns the span of the table `T` for the keys of the current section group, or `None` if
    /// tables are not checked.
    pub(super) fn find_key_span<T: Table>(&self) -> Option<Range<u32>> {
        let group = self.section.unwrap_or_default().group;
        let span = self.get_stored(T::INDEX).and_then(|table| table.find_span(group));
        self.validates_data().then(|| span.unwrap_or_default())
    }

    fn get_stored(&self, table_index: usize) -> Option<&StoredTable> {
        self.numberings.get(table_index)?.stored.as_deref()
    }

    fn insert_at(&mut self, table_index: usize, numbering: Numbering) {
        if self.validates_data() {
            let len = self.numberings.len().max(table_index + 1);
            self.numberings.resize_with(len, Numbering::default);
            self.numberings[table_index] = numbering;
        }
    }
}

fn unset_reference_error() -> Error {
    Error::new(ErrorKind::BadReference, "the reference is not set")
}

fn missing_table_error() -> Error {
    Error::new(ErrorKind::BadReference, "the table is not stored before this reference")
}

/// A table entry as a sequence of words that compare as the entry does: field by field, with
/// references replaced by their entries, and with a list sorting before any longer list that starts
/// with the same elements.
#[derive(Debug)]
pub struct SortKey<'a> {
    tables: &'a Tables,
    words: Vec<u64>,
    depth: u32,
}

impl SortKey<'_> {
    /// Increments the nesting depth. Fails if it is far above the limit, as with a cyclic list.
    pub fn enter_record(&mut self) -> Result<()> {
        // The limit counts only recursive forms, but a key does not know which form is written. The
        // margin covers the other forms, and the writer of the entry enforces the exact limit.
        const DEPTH_MARGIN: u32 = 64;
        if self.depth == self.tables.depth_limit.saturating_add(DEPTH_MARGIN) {
            return Err(depth_limit_error(self.tables.depth_limit));
        }
        self.depth += 1;
        Ok(())
    }

    /// Undoes [`enter_record`](Self::enter_record).
    pub fn leave_record(&mut self) {
        self.depth -= 1;
    }
}

/// A part of a table entry, whose lists are in an arena of type `A`.
pub trait Sortable<A> {
    /// Appends the value to `key`. Fails if a list is not from `arena`, or nests too deeply.
    fn append_key(&self, arena: &A, key: &mut SortKey) -> Result<()>;
}

macro_rules! impl_sortable_for_integers {
    ($($int:ty),*) => {$(
        impl<A> Sortable<A> for $int {
            fn append_key(&self, _: &A, key: &mut SortKey) -> Result<()> {
                key.words.push((*self).into());
                Ok(())
            }
        }
    )*};
}
impl_sortable_for_integers!(u8, u16, u32, u64);

impl<A, T: Table> Sortable<A> for Id<T> {
    fn append_key(&self, _: &A, key: &mut SortKey) -> Result<()> {
        // A reference without an entry sorts first. If the field is serialized, writing it fails.
        let numbering = key.tables.numberings.get(T::INDEX);
        let rank = numbering.and_then(|numbering| numbering.source.get_rank(*self));
        key.words.push(rank.map_or(0, |rank| u64::from(rank) + 1));
        Ok(())
    }
}

impl<A: ArenaStorage<R>, R: Sortable<A>> Sortable<A> for ArenaRange<R> {
    fn append_key(&self, arena: &A, key: &mut SortKey) -> Result<()> {
        const END_MARKER: u64 = 0;
        const ELEMENT_MARKER: u64 = 1;
        for (index, element) in self.try_resolve(arena)?.iter().enumerate() {
            key.words.push(ELEMENT_MARKER);
            element.append_key(arena, key).within_element(index)?;
        }
        key.words.push(END_MARKER);
        Ok(())
    }
}
