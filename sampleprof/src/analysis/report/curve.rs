//! The cumulative hotness curve, and the thresholds on it.

use sampleprof_runtime::summary::{Cutoff, DEFAULT_SHARES, SCALE, Summary};
use serde::Serialize;

/// A point on the curve. Together, the `lines` hottest lines have the fraction `share` of all
/// samples. Each of those lines has at least `count` samples.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct CurvePoint {
    share: f64,
    lines: u64,
    count: u64,
}

/// Every whole percentile, and finer cutoffs for the tail, in millionths.
pub(super) fn list_percentiles() -> Vec<u32> {
    let hundredths = (1..=100).map(|percent| percent * (SCALE / 100));
    hundredths.chain(DEFAULT_SHARES).chain([995_000, 998_000]).collect()
}

/// The curve through the cutoffs of `summary`.
pub(super) fn collect_points(summary: &Summary) -> impl Iterator<Item = CurvePoint> {
    // Among cutoffs with the same line count, the last is closest to the actual fraction.
    let steps = summary.cutoffs.chunk_by(|a, b| a.counts == b.counts);
    let cutoffs = steps.filter_map(<[_]>::last).filter(|cutoff| cutoff.counts > 0);
    cutoffs.map(CurvePoint::from)
}

/// Returns the position of a hot or cold threshold. If `count` overrides the threshold, the
/// position is where `curve` falls to that count. Otherwise it is the cutoff of `summary` for the
/// percentile `share`.
pub(super) fn locate_threshold(
    summary: &Summary,
    curve: &Summary,
    share: u32,
    count: Option<u64>,
) -> Option<CurvePoint> {
    let Some(count) = count else {
        let cutoff = summary.cutoff(share).ok().filter(|cutoff| cutoff.counts > 0)?;
        return Some(CurvePoint::from(cutoff));
    };
    let reached = collect_points(curve).take_while(|point| point.count >= count).last();
    let point = reached.or_else(|| collect_points(curve).next())?;
    Some(CurvePoint { count, ..point })
}

impl From<&Cutoff> for CurvePoint {
    fn from(cutoff: &Cutoff) -> Self {
        Self {
            share: f64::from(cutoff.share) / f64::from(SCALE),
            lines: cutoff.counts,
            count: cutoff.min_count,
        }
    }
}
