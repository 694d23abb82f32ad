//! Extracts the counters and the stored summaries of an indexed file.

use bytes::Bytes;
use sampleprof_runtime::codec::{Error, ErrorContext, ErrorKind, Result};
use sampleprof_runtime::summary::{Cutoff, Summary};

use super::counters::{CounterData, Pass, Variant};
use crate::codecs::instrumentation::profdata::{self, Arena, Indexed};

pub(super) fn read_counters(bytes: Bytes, data: &mut CounterData) -> Result<()> {
    let file = Indexed::read(bytes)?;
    let arena = &file.arena;
    data.variant = Variant(file.variant);

    if file.item_count != arena.items.len() as u64 {
        let (declared_count, actual_count) = (file.item_count, arena.items.len());
        let message = format!(
            "item_count is {declared_count}, but the hash table contains {actual_count} items"
        );
        return Err(Error::new(ErrorKind::Malformed, message)).within("item_count");
    }
    for item in &arena.items {
        for function in &arena[item.functions] {
            if function.counts.is_empty() {
                let message = format!("function {} has no counts", arena[item.name].escape_ascii());
                return Err(Error::new(ErrorKind::Malformed, message)).within("buckets");
            }
            let start = data.counts.len();
            data.counts.extend_from_slice(&arena[function.counts]);
            data.finish_function(function.hash, start);
        }
    }

    let summaries = &mut data.stored_summaries;
    summaries.push((Pass::BeforeInlining, convert_summary(&file.summary, arena)));
    if data.variant.intersects(Variant::AFTER_INLINING) {
        summaries.push((Pass::AfterInlining, convert_summary(&file.context_summary, arena)));
    }
    Ok(())
}

fn convert_summary(stored: &profdata::Summary, arena: &Arena) -> Summary {
    let cutoffs = arena[stored.cutoffs].iter().map(|cutoff| Cutoff {
        share: u32::try_from(cutoff.share).expect("the spec limits share to 1000000"),
        min_count: cutoff.min_count,
        counts: cutoff.counts,
    });
    Summary {
        cutoffs: cutoffs.collect(),
        max_internal: stored.max_internal,
        max_count: stored.max_count,
        max_head: stored.max_head,
        functions: stored.functions,
        counts: stored.counts,
        total: stored.total,
        saturated: false,
    }
}
