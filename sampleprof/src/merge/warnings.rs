//! Collects the counter overflows and discarded samples of a merge.

use super::records::RecordMerger;
use crate::warning::Warning;

/// Maximum number of overflowing functions that get their own warning. The rest share one.
const MAX_OVERFLOW_WARNINGS: usize = 4;

/// The affected functions, by key.
#[derive(Default)]
pub(super) struct MergeWarnings {
    overflowed: Vec<u32>,
    /// Each key with the number of samples that a checksum conflict discarded.
    discarded: Vec<(u32, u64)>,
}

impl MergeWarnings {
    /// Takes the overflow flag and the discarded samples of the function `key` from `merger`.
    #[inline]
    pub fn take_from(&mut self, merger: &mut RecordMerger, key: u32) {
        self.overflowed.extend(std::mem::take(&mut merger.counts.overflowed).then_some(key));
        self.discarded.extend(merger.discarded_samples.take().map(|samples| (key, samples)));
    }

    pub fn merge_from(&mut self, other: Self) {
        self.overflowed.extend(other.overflowed);
        self.discarded.extend(other.discarded);
    }

    pub fn into_warnings(mut self, format_title: impl Fn(u32) -> String) -> Vec<Warning> {
        self.overflowed.sort_unstable();
        self.overflowed.dedup();
        let (named, rest) =
            self.overflowed.split_at(self.overflowed.len().min(MAX_OVERFLOW_WARNINGS));
        let overflows = named.chunks(1).chain([rest]).filter_map(|keys| {
            Some(Warning::Overflow {
                function: format_title(*keys.first()?),
                function_count: keys.len(),
            })
        });
        let samples = self.discarded.iter().map(|&(_, samples)| samples);
        let discards = self.discarded.iter().min().map(|&(first, _)| Warning::Discarded {
            function: format_title(first),
            function_count: self.discarded.len(),
            samples: samples.fold(0, u64::saturating_add),
        });
        overflows.chain(discards).collect()
    }
}
