//! Compares the stored summary with the counts. A compiler derives its hotness thresholds from the
//! summary without validating it.

use sampleprof_runtime::summary::Summary;

use crate::error::Result;
use crate::profile::Profile;
use crate::read::ParsedFile;
use crate::write::{SUMMARY_QUIRKS, compute_summary_with_quirk};

pub(super) fn validate_summary(file: &ParsedFile, profile: &Profile) -> Result<Option<String>> {
    let Some(stored) = file.stored_summary()? else {
        let is_required = matches!(file, ParsedFile::Extensible(_));
        return Ok(is_required.then(|| "there is no summary".into()));
    };
    let percentiles: Vec<_> = stored.cutoffs.iter().map(|cutoff| cutoff.share).collect();
    let Some(problem) = describe_mismatch(&stored, &profile.summary_at(&percentiles, true)) else {
        return Ok(None);
    };
    let quirk_variants = SUMMARY_QUIRKS.map(|quirk| (Some(quirk), true));
    for (quirk, merge_contexts) in quirk_variants.into_iter().chain([(None, false)]) {
        let computed = compute_summary_with_quirk(profile, quirk, &percentiles, merge_contexts)?;
        if describe_mismatch(&stored, &computed).is_none() {
            return Ok(None);
        }
    }
    Ok(Some(problem))
}

fn describe_mismatch(stored: &Summary, computed: &Summary) -> Option<String> {
    let mut fields = list_fields(stored).zip(list_fields(computed));
    let ((label, stored), (_, computed)) = fields.find(|(stored, computed)| stored != computed)?;
    Some(format!("the summary gives {stored} as {label}, and the functions give {computed}"))
}

fn list_fields(summary: &Summary) -> impl Iterator<Item = (String, u64)> {
    let totals = [
        ("the total", summary.total),
        ("the maximum count", summary.max_count),
        ("the maximum head count", summary.max_head),
        ("the number of counts", summary.counts),
        ("the number of functions", summary.functions),
    ];
    let cutoffs = summary.cutoffs.iter().flat_map(|cutoff| {
        let percentile = cutoff.share;
        [
            ("the percentile of a cutoff".into(), percentile.into()),
            (format!("the minimum count at cutoff {percentile}"), cutoff.min_count),
            (format!("the number of counts at cutoff {percentile}"), cutoff.counts),
        ]
    });
    let totals = totals.into_iter().map(|(label, value)| (label.into(), value));
    totals.chain(cutoffs)
}
