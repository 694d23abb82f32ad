//! The summary of a sample or instrumentation profile, and the thresholds that a compiler derives.

use sampleprof_runtime::summary::{
    DEFAULT_SHARES, Hotness, PercentileOutOfRange, Summary, WorkingSet,
};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::summary::summary_to_json;
use crate::error::{Error, Result};
use crate::instrumentation::Pass;
use crate::load::ProfileFile;
use crate::warning::Warning;

/// Options for [`Thresholds::new`].
#[derive(Clone, Debug, Default)]
pub struct ThresholdOptions {
    /// The cutoffs that define hot and cold counts.
    pub hotness: Hotness,
    /// The percentile cutoffs to list, in millionths. If empty, the report lists the cutoffs of the
    /// summary from which the thresholds are derived.
    pub shares: Vec<u32>,
    /// Compute the summary from the counts, even if the file stores one.
    pub recompute: bool,
    /// When computing a summary, do not merge the contexts of each function first.
    pub summary_by_context: bool,
    /// Which counters of an instrumentation profile to summarize.
    pub pass: Pass,
}

/// The report of `sampleprof summary`.
///
/// ```
/// use sampleprof::ProfileFile;
/// use sampleprof::show::Thresholds;
///
/// let file = ProfileFile::from_bytes("app.txt", "main:1000:1\n 1: 990\n 2: 9\n 3: 1\n")?;
/// let thresholds = Thresholds::new(&file, &Default::default())?;
/// assert_eq!((thresholds.hot, thresholds.cold), (990, 9));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Thresholds {
    /// Whether this is an instrumentation profile rather than a sample profile.
    pub is_instrumentation: bool,
    /// Whether the thresholds come from a summary that the file stores.
    pub is_stored: bool,
    /// The summary at the requested cutoffs.
    pub summary: Summary,
    /// The minimum hot count.
    pub hot: u64,
    /// The maximum cold count.
    pub cold: u64,
    /// The number of counts needed to reach the hot percentile, and whether that number is large or
    /// huge.
    pub working_set: WorkingSet,
    /// Warnings from reading and summarizing the profile.
    pub warnings: Vec<Warning>,
}

impl Thresholds {
    /// Reads all of `file`. Fails if it is corrupt, or if the hot or cold percentile exceeds the
    /// last cutoff of its summary.
    pub fn new(file: &ProfileFile, options: &ThresholdOptions) -> Result<Self> {
        let thresholds = if let Some(profile) = file.instrumentation()? {
            let stored = profile.stored_summary(options.pass).cloned();
            let compute_summary = |shares: &[u32]| profile.summary_at(shares, options.pass);
            Self::from_summaries(true, stored, compute_summary, Vec::new(), options)
        } else {
            let profile = file.read()?;
            let compute_summary =
                |shares: &[u32]| profile.summary_at(shares, !options.summary_by_context);
            let warnings = profile.warnings().to_vec();
            Self::from_summaries(false, file.stored_summary()?, compute_summary, warnings, options)
        };
        thresholds.map_err(|error| Error::Percentile(error).in_file(file.path()))
    }

    fn from_summaries(
        is_instrumentation: bool,
        stored: Option<Summary>,
        compute_summary: impl Fn(&[u32]) -> Summary,
        mut warnings: Vec<Warning>,
        options: &ThresholdOptions,
    ) -> Result<Self, PercentileOutOfRange> {
        let stored = stored.filter(|_| !options.recompute);
        let is_stored = stored.is_some();
        let summary = stored.unwrap_or_else(|| compute_summary(&DEFAULT_SHARES));
        warnings.extend((summary.functions == 0).then_some(Warning::Empty));
        warnings.extend(summary.saturated.then_some(Warning::SummaryOverflow));
        Ok(Self {
            is_instrumentation,
            is_stored,
            hot: options.hotness.hot_threshold(&summary)?,
            cold: options.hotness.cold_threshold(&summary)?,
            working_set: options.hotness.working_set(&summary)?,
            summary: match &options.shares[..] {
                [] => summary,
                shares => compute_summary(shares),
            },
            warnings,
        })
    }

    /// `sample` or `instrumentation`.
    pub fn kind(&self) -> &'static str {
        if self.is_instrumentation { "instrumentation" } else { "sample" }
    }
}

impl Serialize for Thresholds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = summary_to_json(&self.summary);
        object["kind"] = self.kind().into();
        object["stored"] = self.is_stored.into();
        object["max_internal"] = self.summary.max_internal.into();
        object["hot_threshold"] = self.hot.into();
        object["cold_threshold"] = self.cold.into();
        object["working_set"] = json!({
            "counts": self.working_set.counts,
            "large": self.working_set.is_large,
            "huge": self.working_set.is_huge,
        });
        object.serialize(serializer)
    }
}
