//! String interning for name tables.

use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::ops::Range;

use hashbrown::HashTable;

use super::arena::Id;
use super::names::{Name, NameTable, NameTableBuilder};
use crate::parallel;

/// Assigns one id in the table `T` to each distinct name, in order of first use.
///
/// Lookups are dominated by cache misses, so the data that they read is compact.
#[derive(Clone, Debug, Default)]
pub struct Interner<T> {
    /// The concatenated names, each followed by a tag byte: 1 for a hash, 0 for text.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    slots: HashTable<Slot>,
    hasher: foldhash::fast::RandomState,
    table: PhantomData<T>,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    id: u32,
    /// The truncated hash of the name, so that rehashing does not read the name.
    hash: u32,
}

/// `HashTable` takes the bucket from the low bits of a hash and its control byte from the high
/// bits.
#[inline]
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Interner<T> {
    /// Returns the id of `name`, and adds the name if it is new.
    ///
    /// # Panics
    /// If there are more than 2^32 distinct names.
    #[inline]
    pub fn intern(&mut self, name: Name) -> Id<T> {
        self.intern_hashed(name, self.hasher.hash_one(name) as u32)
    }

    /// Interns each of `names` and appends the ids to `ids`. Faster than [`intern`](Self::intern),
    /// and panics in the same case.
    ///
    /// A lookup has two cache misses: the slot and the text. Running each step for a batch of names
    /// overlaps their latencies.
    pub fn intern_all(&mut self, names: &[Name], ids: &mut Vec<Id<T>>) {
        const BATCH_SIZE: usize = 64;
        let (mut hashes, mut spans) = ([0; BATCH_SIZE], Vec::with_capacity(BATCH_SIZE));
        for names in names.chunks(BATCH_SIZE) {
            for (hash, name) in hashes.iter_mut().zip(names) {
                *hash = self.hasher.hash_one(name) as u32;
            }
            let candidates = hashes[..names.len()].iter().filter_map(|&hash| {
                let slot = self.slots.find(widen_hash(hash), |slot| slot.hash == hash)?;
                Some(self.byte_range(slot.id as usize))
            });
            spans.extend(candidates);
            (spans.drain(..)).for_each(|span| Name::Text(&self.bytes[span]).prefetch());
            let hashed = names.iter().zip(hashes);
            ids.extend(hashed.map(|(&name, hash)| self.intern_hashed(name, hash)));
        }
    }

    #[inline]
    fn intern_hashed(&mut self, name: Name, hash: u32) -> Id<T> {
        let is_match =
            |slot: &Slot| slot.hash == hash && self.get(Id::new(slot.id as usize)) == name;
        if let Some(slot) = self.slots.find(widen_hash(hash), is_match) {
            return Id::new(slot.id as usize);
        }
        let id = u32::try_from(self.ends.len()).expect("the name count must fit in 32 bits");
        match name {
            Name::Hash(hash) => self.bytes.extend_from_slice(&hash.to_le_bytes()),
            Name::Text(text) => self.bytes.extend_from_slice(text),
        }
        self.bytes.push(matches!(name, Name::Hash(_)).into());
        self.ends.push(self.bytes.len());
        (self.slots)
            .insert_unique(widen_hash(hash), Slot { id, hash }, |slot| widen_hash(slot.hash));
        Id::new(id as usize)
    }

    /// The name with `id`.
    ///
    /// # Panics
    /// If `id` is out of bounds, which can happen if it came from another interner.
    #[inline]
    pub fn get(&self, id: Id<T>) -> Name<'_> {
        match self.bytes[self.byte_range(id.index())] {
            [a, b, c, d, e, f, g, h, 1] => Name::Hash(u64::from_le_bytes([a, b, c, d, e, f, g, h])),
            ref text => Name::Text(&text[..text.len() - 1]),
        }
    }

    #[inline]
    fn byte_range(&self, index: usize) -> Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]
    }

    /// The names, in order of id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Name<'_>> + Clone {
        (0..self.ends.len()).map(|index| self.get(Id::new(index)))
    }

    /// Returns the names as a sorted table, and a map from each interned id to its id in that
    /// table.
    pub fn sorted(&self) -> (NameTable<T>, Vec<Id<T>>) {
        let mut names: Vec<_> = self.iter().zip(0..).collect();
        parallel::sort_unstable(&mut names);
        let mut ids: Vec<_> = (0..names.len()).map(Id::new).collect();
        for (new_index, &(_, old_index)) in names.iter().enumerate() {
            let old_index: usize = old_index;
            ids[old_index] = Id::new(new_index);
        }
        let mut table = NameTableBuilder::default();
        table.reserve(self.bytes.len());
        names.into_iter().for_each(|(name, _)| table.push(name));
        (table.finish(), ids)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorted_table_matches_name_order() {
        // Covers long common prefixes, names that are prefixes of others, NULs, and text with the
        // bytes of a hash.
        let texts = (0..3_000usize).map(|seed| {
            let tail = (0..seed % 7).map(|digit| [0, 1, b'a', 0xff][seed >> (2 * digit) & 3]);
            std::iter::repeat_n(b'_', seed % 5 * 6).chain(tail).collect()
        });
        let texts: Vec<Vec<u8>> = texts.chain([7u64.to_le_bytes().into()]).collect();
        let hashes = (0..50).map(|seed| Name::Hash(7u64.wrapping_pow(seed)));
        let mut names: Vec<_> = texts.iter().map(|text| Name::Text(text)).chain(hashes).collect();

        let (mut interner, mut ids) = (Interner::<()>::default(), Vec::new());
        interner.intern_all(&names, &mut ids);
        let (table, sorted) = interner.sorted();
        let found = ids.iter().map(|id| table.get(sorted[id.index()]));
        assert!(found.eq(names.iter().copied()));
        names.sort_unstable();
        names.dedup();
        assert!(table.iter().eq(names));
    }
}
