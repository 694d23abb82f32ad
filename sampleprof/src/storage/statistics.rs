//! Statistics over all functions, which the merge collects for the writers.

use sampleprof_runtime::summary::Histogram;

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function};

#[derive(Clone, Debug, Default)]
pub(crate) struct ProfileStatistics {
    /// The counts that the summary covers.
    pub histogram: Histogram,
    /// The union of the attributes of all functions and inlinees.
    pub attributes: u32,
    pub has_checksums: bool,
    pub has_vtables: bool,
    /// Whether some inlinee has a checksum or an attribute.
    pub has_inlinee_metadata: bool,
    pub row_counts: RowCounts,
    used_names: Vec<bool>,
}

/// The number of rows of each kind in all functions.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowCounts {
    pub inlinees: usize,
    pub lines: usize,
    pub targets: usize,
    pub vtables: usize,
}

impl RowCounts {
    fn merge_from(&mut self, other: Self) {
        self.inlinees += other.inlinees;
        self.lines += other.lines;
        self.targets += other.targets;
        self.vtables += other.vtables;
    }
}

impl ProfileStatistics {
    /// Creates empty statistics for a name table with `name_count` entries.
    pub fn new(name_count: usize) -> Self {
        Self { used_names: vec![false; name_count], ..Self::default() }
    }

    /// Adds a top-level function, and returns whether an inlinee has a checksum or an attribute.
    /// `arena` must contain only the rows of `function`.
    pub fn add_function(&mut self, function: &Function, arena: &Arena) -> bool {
        let (mut checksums, mut attributes) = (0, 0);
        for inlinee in &arena.functions {
            self.mark_name_used(inlinee.name);
            checksums |= inlinee.checksum;
            attributes |= inlinee.attributes;
        }
        self.mark_name_used(function.name);
        arena.targets.iter().for_each(|target| self.mark_name_used(target.name));
        match attributes & Function::DUPLICATED_INTO_BASE {
            0 => arena.lines.iter().for_each(|line| self.histogram.add(line.count)),
            _ => self.add_unduplicated_counts(function, arena),
        }
        self.row_counts.merge_from(RowCounts {
            inlinees: arena.functions.len(),
            lines: arena.lines.len(),
            // Merging call targets leaves unused rows in `arena.targets`.
            targets: arena.lines.iter().map(|line| line.targets.len()).sum(),
            vtables: arena.vtable_sites.iter().map(|site| site.types.len()).sum(),
        });
        self.has_vtables |= !arena.vtable_sites.is_empty();
        self.has_checksums |= checksums | function.checksum != 0;
        self.attributes |= attributes | function.attributes;
        let has_inlinee_metadata = checksums != 0 || attributes != 0;
        self.has_inlinee_metadata |= has_inlinee_metadata;
        has_inlinee_metadata
    }

    #[inline]
    pub fn mark_name_used(&mut self, name: NameId) {
        self.used_names[name.index()] = true;
    }

    pub fn used_names(&self) -> &[bool] {
        &self.used_names
    }

    pub fn merge_from(&mut self, other: &Self) {
        self.histogram.merge_from(&other.histogram);
        self.row_counts.merge_from(other.row_counts);
        self.attributes |= other.attributes;
        self.has_checksums |= other.has_checksums;
        self.has_vtables |= other.has_vtables;
        self.has_inlinee_metadata |= other.has_inlinee_metadata;
        for (is_used, &is_used_by_other) in self.used_names.iter_mut().zip(&other.used_names) {
            *is_used |= is_used_by_other;
        }
    }

    /// Adds the line counts, except those of inlinees that are duplicated into a base profile.
    fn add_unduplicated_counts(&mut self, function: &Function, arena: &Arena) {
        arena[function.lines].iter().for_each(|line| self.histogram.add(line.count));
        for inlinee in function.non_duplicated_inlinees(arena) {
            self.add_unduplicated_counts(inlinee, arena);
        }
    }
}
