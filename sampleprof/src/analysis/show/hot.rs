//! The table of hot functions.

use std::io::{self, Write};

use rayon::prelude::*;
use sampleprof_runtime::summary::{Hotness, Summary};
use serde::Serialize;

use crate::codecs::llvm::Arena;
use crate::display::Label;
use crate::display::columns::{ratio, write_row};
use crate::profile::Profile;
use crate::storage::Entry;

const COLUMNS: [usize; 4] = [1, 24, 42, 58];
const HEADINGS: [&str; 4] = ["Total sample (%)", "Max sample", "Entry sample", "Function name"];

/// The top-level functions that have a hot line, including the lines of inlinees.
///
/// ```
/// use sampleprof::{Profile, show::HotList};
///
/// let profile = Profile::from_bytes("spin:9000:1\n 1: 9000\nexit:1:1\n 1: 1\n")?;
/// let hot = HotList::new(&profile, &profile.summary(), None);
/// assert_eq!((hot.hot_functions, hot.functions), (1, 2));
/// assert_eq!(hot.hottest[0].label.text(), "spin");
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct HotList {
    /// The minimum hot count.
    pub threshold: u64,
    /// The number of top-level functions.
    pub functions: u64,
    /// The number of hot functions.
    pub hot_functions: u64,
    /// The sum of the totals of all functions.
    pub samples: u128,
    /// The sum of the totals of the hot functions.
    pub hot_samples: u128,
    /// The hot functions, by descending total and then by name, up to the limit.
    pub hottest: Vec<HotFunction>,
}

/// A row of a [`HotList`].
#[derive(Clone, Debug, Serialize)]
pub struct HotFunction {
    /// The function.
    #[serde(flatten)]
    pub label: Label,
    /// Its stored total.
    pub total: u64,
    /// Its maximum line count.
    pub max: u64,
    /// Its estimated entry count.
    pub entry: u64,
}

impl HotList {
    /// Uses the 99% cutoff of `summary` as the hot threshold, and keeps at most `limit` rows.
    pub fn new(profile: &Profile, summary: &Summary, limit: Option<usize>) -> Self {
        let (hot_percentile, mut cutoffs) = (Hotness::default().hot_share, summary.cutoffs.iter());
        let cutoff = cutoffs.find(|cutoff| cutoff.share == hot_percentile);
        let threshold = cutoff.map_or(0, |cutoff| cutoff.min_count);

        let measure_if_hot = |arena: &mut Arena, entry| {
            arena.clear();
            let function = profile.decode(entry, arena);
            let max = arena.max_count();
            // Head counts are exact only in a context-sensitive profile. Otherwise, or if the head
            // count is 0, the entry count is estimated.
            let estimate_entry_count = || match function.head {
                1.. if profile.flags().contexts => function.head,
                _ => function.estimated_head(arena),
            };
            (max >= threshold).then(|| (entry, max, estimate_entry_count()))
        };
        let hot: Vec<_> = (profile.functions().par_iter().with_max_len(64))
            .map_init(Arena::default, measure_if_hot)
            .flatten_iter()
            .collect();

        let total = |entry: &Entry| u128::from(entry.total);
        let rows = hot.iter().map(|&(function, max, entry)| HotFunction {
            label: profile.label(function),
            total: function.total,
            max,
            entry,
        });
        Self {
            threshold,
            functions: profile.functions().len() as u64,
            hot_functions: hot.len() as u64,
            samples: profile.functions().iter().map(total).sum(),
            hot_samples: hot.iter().map(|hot| total(hot.0)).sum(),
            hottest: rows.take(limit.unwrap_or(usize::MAX)).collect(),
        }
    }

    /// Writes the table as `llvm-profdata show --hot-func-list` does. Fails if writing to `out`
    /// fails.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { threshold, functions, hot_functions, samples, hot_samples, .. } = *self;
        writeln!(
            out,
            "{hot_functions} out of {functions} functions with profile ({:.2}%) are considered hot \
             functions (max sample >= {threshold}).\n\
             {hot_samples} out of {samples} profile counts ({:.2}%) are from hot functions.",
            ratio(hot_functions, functions) * 100.0,
            ratio(hot_samples, samples) * 100.0,
        )?;
        write_row(out, COLUMNS, HEADINGS.map(str::as_bytes))?;
        self.hottest.iter().try_for_each(|row| {
            // LLVM multiplies before it divides here, which affects rounding.
            let percent = row.total as f64 * 100.0 / samples.max(1) as f64;
            write_row(
                out,
                COLUMNS,
                [
                    format!("{} ({percent:.2}%)", row.total).as_bytes(),
                    row.max.to_string().as_bytes(),
                    row.entry.to_string().as_bytes(),
                    &row.label.to_bytes(),
                ],
            )
        })
    }
}
