//! Handles to the elements of an arena or a table.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::error::{Error, ErrorKind, Result};

/// The index of an entry in the table `T`. It is valid only for the table that it came from.
///
/// The default is [`UNSET`](Self::UNSET), which is also the value of a reference that a file does
/// not store.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id<T>(u32, PhantomData<T>);

impl<T> Id<T> {
    /// The id of no entry. It sorts after all others.
    pub const UNSET: Self = Self(u32::MAX, PhantomData);

    /// Creates the id of entry `index`.
    ///
    /// # Panics
    /// In debug builds, if `index` exceeds `u32::MAX`. No table is that long.
    #[inline]
    pub fn new(index: usize) -> Self {
        debug_assert!(u32::try_from(index).is_ok());
        Self(index as u32, PhantomData)
    }

    /// Whether this is not [`UNSET`](Self::UNSET).
    #[inline]
    pub fn is_set(&self) -> bool {
        self.0 != u32::MAX
    }

    /// Returns `map(self)`, unless the id is unset.
    #[inline]
    #[must_use]
    pub fn map_if_set(self, map: impl FnOnce(Self) -> Self) -> Self {
        if self.is_set() { map(self) } else { self }
    }

    /// The index of the entry. For an unset id it is `u32::MAX`, which is past the end of any table.
    #[inline]
    pub fn index(&self) -> usize {
        self.0 as usize
    }
}

impl<T> Default for Id<T> {
    #[inline]
    fn default() -> Self {
        Self::UNSET
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_set() { write!(f, "#{}", self.0) } else { f.write_str("#unset") }
    }
}

/// A list, stored as a range of consecutive rows in an arena.
///
/// Index the arena with the range to get the rows. Debug builds detect a range from another arena,
/// or from before the arena was cleared: indexing panics and writing fails. Release builds detect
/// only a range that is out of bounds, because the full check would increase the size of
/// `ArenaRange`.
#[derive(Clone, Copy, Default)]
pub struct ArenaRange<T> {
    /// The start in the low half and the length in the high half. With two fields, a `Result<Self>`
    /// would be returned through memory, which stalls a recursive reader.
    packed: u64,
    owner: ArenaTag,
    element_type: PhantomData<T>,
}

impl<T> ArenaRange<T> {
    /// Creates a list of the rows with the indexes in `range`. It is valid for any arena that has
    /// those rows.
    ///
    /// # Panics
    /// If `range.end` exceeds `u32::MAX`. Readers reject such data before they call this.
    #[inline]
    pub fn new(range: Range<usize>) -> Self {
        assert!(range.end <= u32::MAX as usize, "arena index exceeds u32::MAX");
        Self {
            packed: u64::from(range.start as u32) | (range.len() as u64) << 32,
            owner: ArenaTag::default(),
            element_type: PhantomData,
        }
    }

    /// Like [`new`](Self::new), for a list that is valid only for `arena`.
    #[inline]
    pub fn in_arena(range: Range<usize>, arena: &impl ArenaStorage<T>) -> Self {
        Self { owner: arena.state().tag, ..Self::new(range) }
    }

    /// The rows. Fails if the range is detectably not from `arena`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_resolve<'a>(&self, arena: &'a impl ArenaStorage<T>) -> Result<&'a [T]> {
        match arena.rows().get(self.range()) {
            Some(rows) if self.has_owner(arena) => Ok(rows),
            _ => Err(foreign_range_error()),
        }
    }

    /// The indexes of the rows in `arena`.
    ///
    /// # Panics
    /// In debug builds, if the range is not from `arena`.
    #[inline]
    #[track_caller]
    pub fn range_in(&self, arena: &impl ArenaStorage<T>) -> Range<usize> {
        assert!(self.has_owner(arena), "{FOREIGN_RANGE_MESSAGE}");
        self.range()
    }

    #[inline]
    fn has_owner(&self, arena: &impl Arena) -> bool {
        self.is_empty() || self.owner == ArenaTag::default() || self.owner == arena.state().tag
    }

    /// The indexes of the rows.
    #[inline]
    pub fn range(&self) -> Range<usize> {
        let start = self.packed as u32 as usize;
        start..start + self.len()
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        (self.packed >> 32) as usize
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Keeps the first `len` rows.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        let start = self.range().start;
        *self = Self { owner: self.owner, ..Self::new(start..start + len.min(self.len())) };
    }
}

impl<T> fmt::Debug for ArenaRange<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.range().fmt(f)
    }
}

const FOREIGN_RANGE_MESSAGE: &str =
    "the list belongs to another arena, or its arena has been cleared";

#[cold]
fn foreign_range_error() -> Error {
    Error::new(ErrorKind::Malformed, FOREIGN_RANGE_MESSAGE)
}

/// Identifies an arena and its clones until they are cleared. The default matches any arena. In
/// release builds the tag has size 0, so all tags are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct ArenaTag {
    #[cfg(debug_assertions)]
    serial_number: u32,
}

impl ArenaTag {
    #[inline]
    fn allocate() -> Self {
        Self {
            #[cfg(debug_assertions)]
            serial_number: {
                use std::sync::atomic::{AtomicU32, Ordering};
                static NEXT_SERIAL_NUMBER: AtomicU32 = AtomicU32::new(1);
                NEXT_SERIAL_NUMBER.fetch_add(1, Ordering::Relaxed)
            },
        }
    }
}

/// The data of an arena other than its rows.
#[derive(Clone, Debug)]
pub struct ArenaState {
    tag: ArenaTag,
    /// The number of unknown tagged blocks in the records that were read into the arena. Unless it
    /// is 0, writing from the arena is a [`DataLoss`](ErrorKind::DataLoss) error.
    pub skipped_blocks: u64,
}

impl Default for ArenaState {
    #[inline]
    fn default() -> Self {
        Self { tag: ArenaTag::allocate(), skipped_blocks: 0 }
    }
}

/// Storage for the lists of a spec. Generated code implements it.
pub trait Arena {
    /// The data other than the rows.
    fn state(&self) -> &ArenaState;
}

/// An arena that stores the elements of all lists of `T`.
pub trait ArenaStorage<T>: Arena {
    /// The pool of elements.
    fn rows(&self) -> &Vec<T>;

    /// The pool of elements, for modification.
    fn rows_mut(&mut self) -> &mut Vec<T>;
}
