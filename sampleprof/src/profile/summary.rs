//! The summary of a sample profile.

use sampleprof_runtime::summary::{DEFAULT_SHARES, Summary};

use super::model::Profile;
use crate::codecs::llvm::Arena;
use crate::merge::RecordMerger;
use crate::parallel;
use crate::storage::{Entry, ProfileStatistics};

impl Profile {
    /// The summary that a binary file stores, from which a compiler derives its hotness thresholds.
    ///
    /// ```
    /// let profile = sampleprof::Profile::from_bytes("main:100:1\n 1: 90\n 2: 10\n")?;
    /// let summary = profile.summary();
    /// assert_eq!((summary.total, summary.cutoff(900_000)?.min_count), (100, 90));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn summary(&self) -> Summary {
        self.summary_at(&DEFAULT_SHARES, true)
    }

    /// The summary with the percentile cutoffs `shares`, in millionths.
    ///
    /// Contexts divide a function's samples among many records, which lowers the thresholds. If
    /// `contextless` is true, the contexts of each function are summed first.
    pub fn summary_at(&self, shares: &[u32], contextless: bool) -> Summary {
        if !(contextless && self.flags().contexts) {
            let heads = self.functions().iter().map(|entry| entry.head);
            return self.statistics().histogram.summary(heads, shares);
        }
        let mut entries: Vec<&Entry> = self.functions().iter().collect();
        entries.sort_unstable_by_key(|entry| entry.name);
        let functions: Vec<_> = entries.chunk_by(|a, b| a.name == b.name).collect();

        let create_state = || {
            (ProfileStatistics::new(self.names().len()), RecordMerger::default(), Arena::default())
        };
        let thread_states =
            parallel::fold(&functions, create_state, |(statistics, merger, arena), contexts| {
                arena.clear();
                let contexts: Vec<_> =
                    contexts.iter().map(|entry| self.decode(entry, arena)).collect();
                let sum = merger.sum_records(&contexts, arena).ok().expect("checksums are ignored");
                statistics.add_function(&sum, arena);
                Ok(())
            });
        let mut combined = ProfileStatistics::default();
        for (statistics, ..) in thread_states.expect("the closure is infallible") {
            combined.merge_from(&statistics);
        }
        let heads = functions.iter().map(|contexts| {
            contexts.iter().fold(0u64, |head, entry| head.saturating_add(entry.head))
        });
        combined.histogram.summary(heads, shares)
    }
}
