//! Computes the summary of a binary file as a given release does.

use sampleprof_runtime::summary::{DEFAULT_SHARES, Summary};

use super::options::WriteOptions;
use crate::codecs::llvm::{self, Arena, Function};
use crate::error::Result;
use crate::profile::Profile;
use crate::release::Feature;
use crate::warning::Warning;

pub(super) fn build_summary(
    profile: &Profile,
    options: &WriteOptions,
    arena: &mut Arena,
    warnings: &mut Vec<Warning>,
) -> Result<llvm::Summary> {
    let mut percentiles = DEFAULT_SHARES.to_vec();
    if options.target_has_feature(Feature::DuplicateCutoffs) {
        percentiles.extend([500_000, 600_000]);
    }
    let quirk = SUMMARY_QUIRKS.into_iter().find(|&quirk| options.target_has_feature(quirk));
    let summary =
        compute_summary_with_quirk(profile, quirk, &percentiles, !options.summary_by_context)?;
    warnings.extend(summary.saturated.then_some(Warning::SummaryOverflow));
    let cutoffs = summary.cutoffs.iter().map(|cutoff| llvm::Cutoff {
        share: cutoff.share,
        min_count: cutoff.min_count,
        counts: cutoff.counts,
    });
    Ok(llvm::Summary {
        total: summary.total,
        max_count: summary.max_count,
        max_head: summary.max_head,
        counts: summary.counts,
        functions: summary.functions,
        cutoffs: arena.store(cutoffs),
    })
}

/// The quirks of old releases that change the summary. Only the first that a release has applies.
pub(crate) const SUMMARY_QUIRKS: [Feature; 2] =
    [Feature::SummaryOmitsInlinees, Feature::SummaryHasDuplicates];

/// Like [`Profile::summary_at`], for a release with one of the [`SUMMARY_QUIRKS`].
pub(crate) fn compute_summary_with_quirk(
    profile: &Profile,
    quirk: Option<Feature>,
    percentiles: &[u32],
    merge_contexts: bool,
) -> Result<Summary> {
    let has_duplicates = profile.statistics().attributes & Function::DUPLICATED_INTO_BASE != 0;
    let adjusted = match quirk {
        Some(Feature::SummaryOmitsInlinees) => {
            profile.transform(|mut function, arena, encoder| {
                function.inlinees.truncate(0);
                encoder.push(&function, arena)
            })?
        }
        Some(_) if has_duplicates => profile.transform(|mut function, arena, encoder| {
            function.walk_mut(arena, &mut |function, _| function.attributes = 0);
            encoder.push(&function, arena)
        })?,
        _ => profile.clone(),
    };
    Ok(adjusted.summary_at(percentiles, merge_contexts))
}
