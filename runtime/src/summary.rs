//! Profile summaries, and the hot and cold thresholds derived from them.

use rayon::prelude::*;

/// The denominator of percentiles, which are in parts per million.
pub const SCALE: u32 = 1_000_000;

/// LLVM's default cutoff percentiles.
pub const DEFAULT_SHARES: [u32; 16] = [
    10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
    950_000, 990_000, 999_000, 999_900, 999_990, 999_999,
];

/// Counts below this value are frequent enough to be recorded in an array.
const DENSE_LIMIT: usize = 1 << 15;
/// Number of recorded counts at which allocating `Histogram::dense` becomes worthwhile.
const MIN_COUNTS_FOR_DENSE: usize = 1 << 10;

/// The frequency of each count.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// Frequencies indexed by count. Empty until `MIN_COUNTS_FOR_DENSE` counts are added.
    dense: Vec<u64>,
    /// The counts not recorded in `dense`, with duplicates. Large counts are rarely equal, so a map
    /// would save little.
    sparse: Vec<u64>,
}

/// The counts of an instrumentation profile, where a function's first count is its entry count.
#[derive(Clone, Debug, Default)]
#[doc(alias = "InstrProfSummaryBuilder")]
pub struct InstrumentationCounts {
    counts: Histogram,
    heads: Vec<u64>,
    max_internal: u64,
}

/// The largest counts whose sum reaches a percentile of the total, like LLVM's
/// `ProfileSummaryEntry`. Equal counts are included together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// The percentile, in parts per [`SCALE`].
    pub share: u32,
    /// The minimum included count.
    pub min_count: u64,
    /// The number of included counts.
    pub counts: u64,
}

/// The distribution of a profile's counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The sum of the counts, saturated at `u64::MAX`.
    pub total: u64,
    /// Whether the sum overflowed.
    pub saturated: bool,
    /// The maximum count.
    pub max_count: u64,
    /// The maximum function entry count.
    pub max_head: u64,
    /// The maximum count that is not an entry count. Zero for a sample profile.
    pub max_internal: u64,
    /// The number of counts.
    pub counts: u64,
    /// The number of functions.
    pub functions: u64,
    /// The cutoffs, in ascending percentile order.
    pub cutoffs: Vec<Cutoff>,
}

/// The parameters with which a compiler classifies counts as hot or cold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hotness {
    /// The percentile whose minimum count is the hot threshold.
    pub hot_share: u32,
    /// The percentile whose minimum count is the cold threshold.
    pub cold_share: u32,
    /// Overrides the hot threshold.
    pub hot_count: Option<u64>,
    /// Overrides the cold threshold.
    pub cold_count: Option<u64>,
    /// A working set is large if it has more than this number of counts.
    pub large_working_set: u64,
    /// A working set is huge if it has more than this number of counts.
    pub huge_working_set: u64,
}

/// The amount of hot code. A compiler limits code growth when the working set is large.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkingSet {
    /// The number of counts needed to reach the hot percentile.
    pub counts: u64,
    /// Whether `counts` exceeds [`Hotness::large_working_set`].
    pub is_large: bool,
    /// Whether `counts` exceeds [`Hotness::huge_working_set`].
    pub is_huge: bool,
}

/// The requested percentile exceeds that of the summary's last cutoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("percentile {0} exceeds the summary's last cutoff")]
pub struct PercentileOutOfRange(pub u32);

impl Histogram {
    /// Records one count.
    #[inline]
    pub fn add(&mut self, count: u64) {
        let index = usize::try_from(count).ok();
        match index.and_then(|index| self.dense.get_mut(index)) {
            Some(frequency) => *frequency += 1,
            None => {
                self.sparse.push(count);
                if self.sparse.len() >= MIN_COUNTS_FOR_DENSE {
                    self.dense.resize(DENSE_LIMIT, 0);
                }
            }
        }
    }

    /// Adds all counts of `other`.
    pub fn merge_from(&mut self, other: &Self) {
        self.dense.resize(self.dense.len().max(other.dense.len()), 0);
        self.dense
            .iter_mut()
            .zip(&other.dense)
            .for_each(|(frequency, addend)| *frequency += addend);
        self.sparse.extend_from_slice(&other.sparse);
    }

    /// Builds a summary with a cutoff at each percentile in `shares`. `heads` contains the entry
    /// count of each function.
    pub fn summary(&self, heads: impl IntoIterator<Item = u64>, shares: &[u32]) -> Summary {
        let frequencies = self.sorted_frequencies();
        let weight = |&(count, frequency): &(u64, u64)| u128::from(count) * u128::from(frequency);
        let total: u128 = frequencies.iter().map(weight).sum();

        let mut shares = shares.to_vec();
        shares.sort_unstable();
        let mut remaining = frequencies.iter();
        let (mut sum, mut min_count, mut counts) = (0, 0, 0);
        let cutoffs = shares.into_iter().map(|share| {
            let target_sum = total.saturating_mul(share.into()) / u128::from(SCALE);
            while sum < target_sum
                && let Some(entry) = remaining.next()
            {
                sum += weight(entry);
                min_count = entry.0;
                counts += entry.1;
            }
            Cutoff { share, min_count, counts }
        });

        let (functions, max_head) = (heads.into_iter())
            .fold((0, 0), |(function_count, max), head| (function_count + 1, head.max(max)));
        Summary {
            cutoffs: cutoffs.collect(),
            total: u64::try_from(total).unwrap_or(u64::MAX),
            saturated: total > u64::MAX.into(),
            max_count: frequencies.first().map_or(0, |entry| entry.0),
            max_head,
            max_internal: 0,
            counts: frequencies.iter().map(|entry| entry.1).sum(),
            functions,
        }
    }

    /// Returns (count, frequency) pairs in descending count order.
    fn sorted_frequencies(&self) -> Vec<(u64, u64)> {
        let (mut dense, mut large) = (self.dense.clone(), Vec::with_capacity(self.sparse.len()));
        for &count in &self.sparse {
            if count < dense.len() as u64 {
                dense[count as usize] += 1;
            } else {
                large.push(count);
            }
        }
        large.par_sort_unstable();
        let large = large.chunk_by(u64::eq).map(|equal| (equal[0], equal.len() as u64));
        (dense.into_iter().enumerate())
            .map(|(count, frequency)| (count as u64, frequency))
            .filter(|entry| entry.1 > 0)
            .chain(large)
            .rev()
            .collect()
    }
}

impl InstrumentationCounts {
    /// An entry count of at least this value is a pseudo count: it is not a measurement, and only
    /// marks its function as warm or hot.
    const MIN_PSEUDO_COUNT: u64 = u64::MAX - 1;

    /// Records the counts of one function, unless `function` is empty or starts with a pseudo count
    /// (LLVM's marker for a warm or hot function).
    pub fn add(&mut self, function: &[u64]) {
        if let [head @ ..Self::MIN_PSEUDO_COUNT, internal @ ..] = function {
            function.iter().for_each(|&count| self.counts.add(count));
            self.heads.push(*head);
            self.max_internal = internal.iter().copied().fold(self.max_internal, u64::max);
        }
    }

    /// Builds a summary with a cutoff at each percentile in `shares`.
    pub fn summary(&self, shares: &[u32]) -> Summary {
        Summary {
            max_internal: self.max_internal,
            ..self.counts.summary(self.heads.iter().copied(), shares)
        }
    }
}

impl Summary {
    /// Returns the first cutoff whose percentile is at least `share`, or an error if there is none.
    #[doc(alias = "getEntryForPercentile")]
    pub fn cutoff(&self, share: u32) -> Result<&Cutoff, PercentileOutOfRange> {
        let mut cutoffs = self.cutoffs.iter();
        cutoffs.find(|cutoff| cutoff.share >= share).ok_or(PercentileOutOfRange(share))
    }
}

impl Default for Hotness {
    fn default() -> Self {
        Self {
            hot_share: 990_000,
            cold_share: 999_999,
            hot_count: None,
            cold_count: None,
            large_working_set: 12_500,
            huge_working_set: 15_000,
        }
    }
}

impl Hotness {
    /// Returns the minimum hot count. Fails if `hot_share` exceeds the last cutoff.
    #[doc(alias = "getHotCountThreshold")]
    pub fn hot_threshold(&self, summary: &Summary) -> Result<u64, PercentileOutOfRange> {
        Ok(self.hot_count.unwrap_or(summary.cutoff(self.hot_share)?.min_count))
    }

    /// Returns the maximum cold count. Fails if `cold_share` exceeds the last cutoff.
    #[doc(alias = "getColdCountThreshold")]
    pub fn cold_threshold(&self, summary: &Summary) -> Result<u64, PercentileOutOfRange> {
        Ok(self.cold_count.unwrap_or(summary.cutoff(self.cold_share)?.min_count))
    }

    /// Returns the working set at `hot_share`, even if `hot_count` is set. Fails if `hot_share`
    /// exceeds the last cutoff.
    pub fn working_set(&self, summary: &Summary) -> Result<WorkingSet, PercentileOutOfRange> {
        let counts = summary.cutoff(self.hot_share)?.counts;
        Ok(WorkingSet {
            counts,
            is_large: counts > self.large_working_set,
            is_huge: counts > self.huge_working_set,
        })
    }
}
