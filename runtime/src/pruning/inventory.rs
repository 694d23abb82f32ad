//! The parts of a profile, and size estimates for any subset of them.

use std::ops::Range;

/// The parts of a profile that can be kept or dropped, with sizes for one output format.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inventory<'a> {
    /// The top-level functions, hottest first. If inlinees are separate parts, they follow the
    /// function that contains them.
    pub parts: &'a [Part],
    /// Every name reference, as an index into `name_bytes`.
    pub references: &'a [u32],
    /// The encoded size of each name, in name table order. A name's size is counted once if any
    /// kept part uses the name.
    pub name_bytes: &'a [u32],
    /// The name table indices at which an encoded reference becomes one byte longer.
    pub varint_boundaries: &'a [usize],
}

/// A top-level function or an inlinee, excluding the inlinees that are separate parts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// For an inlinee, the index of the part that it is inlined into. A caller always precedes its
    /// inlinees.
    pub caller: Option<u32>,
    /// The sample count.
    pub samples: u64,
    /// The estimated encoded size, excluding names.
    pub bytes: u64,
    /// The part's range in [`Inventory::references`].
    pub references: Range<usize>,
}

impl Inventory<'_> {
    /// Returns the indices of all parts, ascending.
    pub fn positions(&self) -> Vec<u32> {
        (0..self.parts.len() as u32).collect()
    }

    /// Returns the name indices that `part` references, with duplicates.
    ///
    /// # Panics
    /// If `part` or its range of references is out of bounds.
    pub fn referenced_names(&self, part: u32) -> impl Iterator<Item = usize> {
        let references = &self.references[self.parts[part as usize].references.clone()];
        references.iter().map(|&name| name as usize)
    }

    /// Estimates the size in bytes of each prefix of `order`, from empty to complete.
    ///
    /// # Panics
    /// If a part index or a name index is out of bounds.
    pub fn estimate_prefix_sizes(&self, order: &[u32]) -> Vec<u64> {
        let mut use_counts = vec![0; self.name_bytes.len()];
        let boundary = |&capacity| VarintBoundary {
            capacity,
            first_wide_name: use_counts.len(),
            wide_use_count: 0,
        };
        let mut boundaries: Vec<_> = self.varint_boundaries.iter().map(boundary).collect();
        let mut bytes = 0;
        let add_part = |&part: &u32| {
            bytes += self.parts[part as usize].bytes;
            for name in self.referenced_names(part) {
                use_counts[name] += 1;
                if use_counts[name] == 1 {
                    bytes += u64::from(self.name_bytes[name]);
                }
                boundaries.iter_mut().for_each(|boundary| boundary.record_use(name, &use_counts));
            }
            bytes + boundaries.iter().map(|boundary| boundary.wide_use_count).sum::<u64>()
        };
        std::iter::once(0).chain(order.iter().map(add_part)).collect()
    }

    /// Estimates the bytes that keeping `part` adds: its own size, plus the size of each name that
    /// it uses and that is not yet stored.
    pub(super) fn estimate_added_size(
        &self,
        part: u32,
        is_name_stored: impl Fn(usize) -> bool,
    ) -> u64 {
        let mut names: Vec<_> =
            self.referenced_names(part).filter(|&name| !is_name_stored(name)).collect();
        names.sort_unstable();
        names.dedup();
        let names = names.iter().map(|&name| u64::from(self.name_bytes[name]));
        self.parts[part as usize].bytes + names.sum::<u64>()
    }

    /// Returns the top-level function with the smallest estimated size, including its names.
    pub(super) fn find_smallest_function(&self) -> Option<u32> {
        let parts = self.positions().into_iter();
        let functions = parts.filter(|&part| self.parts[part as usize].caller.is_none());
        functions.min_by_key(|&part| self.estimate_added_size(part, |_| false))
    }
}

/// Tracks one varint boundary as names are added to the name table. A name is *wide* if its table
/// index is at or above the boundary, so that each reference to the name takes one more byte.
struct VarintBoundary {
    /// Number of names that can still be added below the boundary.
    capacity: usize,
    /// The first wide name, as an index into `Inventory::name_bytes`. It only decreases, because
    /// adding a name increases the table indices of all later names.
    first_wide_name: usize,
    /// The number of references to wide names, which equals the number of extra bytes.
    wide_use_count: u64,
}

impl VarintBoundary {
    /// Records a use of `name`, which `use_counts` already includes.
    #[inline]
    fn record_use(&mut self, name: usize, use_counts: &[u32]) {
        self.wide_use_count += u64::from(name >= self.first_wide_name);
        if use_counts[name] > 1 || name >= self.first_wide_name {
            return;
        }
        if self.capacity > 0 {
            self.capacity -= 1;
        } else if let Some(last) =
            use_counts[..self.first_wide_name].iter().rposition(|&count| count > 0)
        {
            self.first_wide_name = last;
            self.wide_use_count += u64::from(use_counts[last]);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn prefix_sizes_match_rebuilt_name_table(
            references in prop::collection::vec(0..12u32, 0..40),
        ) {
            let make_part = |index| Part { bytes: 1, references: index..index + 1, ..Part::default() };
            let inventory = Inventory {
                parts: &(0..references.len()).map(make_part).collect::<Vec<_>>(),
                references: &references,
                name_bytes: &[10; 12],
                varint_boundaries: &[2, 5],
            };
            let prefix_sizes = inventory.estimate_prefix_sizes(&inventory.positions());
            for (count, bytes) in prefix_sizes.into_iter().enumerate() {
                let table: std::collections::BTreeSet<_> = references[..count].iter().collect();
                let width = |name: &u32| match table.range::<&u32, _>(..name).count() {
                    ..2 => 1,
                    2..5 => 2,
                    5.. => 3,
                };
                let widths: usize = references[..count].iter().map(width).sum();
                prop_assert_eq!(bytes as usize, widths + 10 * table.len());
            }
        }
    }
}
