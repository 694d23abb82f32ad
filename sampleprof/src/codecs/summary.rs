//! Converts the summaries that binary files store.

use sampleprof_runtime::summary::{Cutoff, Summary};

use super::gcc;
use super::llvm::{self, Arena};

pub(crate) fn convert_llvm_summary(stored: &llvm::Summary, arena: &Arena) -> Summary {
    let cutoffs = arena[stored.cutoffs].iter().map(|cutoff| Cutoff {
        share: cutoff.share,
        min_count: cutoff.min_count,
        counts: cutoff.counts,
    });
    Summary {
        total: stored.total,
        saturated: stored.total == u64::MAX,
        max_count: stored.max_count,
        max_head: stored.max_head,
        max_internal: 0,
        counts: stored.counts,
        functions: stored.functions,
        cutoffs: cutoffs.collect(),
    }
}

pub(crate) fn convert_gcc_summary(stored: &gcc::Summary, arena: &gcc::Arena) -> Summary {
    let cutoffs = arena[stored.cutoffs].iter().map(|cutoff| Cutoff {
        share: cutoff.share,
        min_count: cutoff.min_count.into(),
        counts: cutoff.counts.into(),
    });
    Summary {
        total: stored.total.into(),
        saturated: u64::from(stored.total) == u64::MAX,
        max_count: stored.max_count.into(),
        max_head: stored.max_head.into(),
        max_internal: 0,
        counts: stored.counts.into(),
        functions: stored.functions.into(),
        cutoffs: cutoffs.collect(),
    }
}
