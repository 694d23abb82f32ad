//! Comparison of two whole profiles.

use memchr::memmem;
use rayon::prelude::*;
use sampleprof_runtime::hooks::md5;
use sampleprof_runtime::summary::{DEFAULT_SHARES, Hotness, Summary};

use super::function::{CountSums, EPSILON, FunctionComparison};
use super::result::{FunctionOverlap, Overlap, SampleOverlap};
use crate::analysis::profile_pair::{EntryPair, ProfilePair};
use crate::display::columns::ratio;
use crate::error::{Error, Result};
use crate::load::ProfileFile;
use crate::profile::Profile;

/// Options for [`Overlap::new`]. A function is listed if any option selects it.
#[derive(Clone, Debug, Default)]
pub struct OverlapOptions {
    /// The cutoff that defines hot counts.
    pub hotness: Hotness,
    /// When computing a summary, do not merge the contexts of each function first.
    pub summary_by_context: bool,
    /// List the common functions whose name or context contains this string. A hashed name also
    /// matches the string's hash in decimal.
    pub function: Option<Vec<u8>>,
    /// List the common functions whose similarity is below this value, from 0 to 1.
    pub similarity_below: f64,
    /// List the functions that have a line with at least this count in the test profile.
    pub min_test_count: Option<u64>,
}

impl Overlap {
    /// Compares a base and a test profile. A name in one profile matches its MD5 hash in the other.
    ///
    /// Fails if only one profile has contexts or probes, or if the hot percentile exceeds the last
    /// cutoff of a summary.
    pub fn new(profiles: [&Profile; 2], options: &OverlapOptions) -> Result<Self> {
        let names = ["the base profile", "the test profile"].map(String::from);
        let summaries = profiles
            .map(|profile| profile.summary_at(&DEFAULT_SHARES, !options.summary_by_context));
        Self::compare_profiles(names, profiles, &summaries, options)
    }

    /// Like [`new`](Self::new), but takes the hot thresholds from the stored summaries, as a
    /// compiler does. Also fails if a file cannot be read.
    pub fn from_files(files: [&ProfileFile; 2], options: &OverlapOptions) -> Result<Self> {
        let read = |file: &ProfileFile| -> Result<_> {
            let profile = file.read()?;
            Ok((file.summary(&profile, !options.summary_by_context)?, profile))
        };
        let (base, test) = rayon::join(|| read(files[0]), || read(files[1]));
        let (base, test) = (base?, test?);
        let names = files.map(|file| file.path().display().to_string());
        Self::compare_profiles(names, [&base.1, &test.1], &[base.0, test.0], options)
    }

    fn compare_profiles(
        names: [String; 2],
        profiles: [&Profile; 2],
        summaries: &[Summary; 2],
        options: &OverlapOptions,
    ) -> Result<Self> {
        check_compatible(&names, profiles)?;
        let threshold =
            |summary| (options.hotness.hot_threshold(summary)).map_err(Error::Percentile);
        let thresholds = [threshold(&summaries[0])?, threshold(&summaries[1])?];

        let profile_pair = ProfilePair::new(profiles);
        let pairs = profile_pair.join_entries();
        let compare = |arenas: &mut _, pair| {
            let functions = profile_pair.decode_entries(pair, arenas);
            FunctionComparison::new(&functions, arenas, thresholds)
        };
        let comparisons: Vec<_> =
            (pairs.par_iter().with_max_len(64)).map_init(Default::default, compare).collect();

        let [base, test] = names;
        let warnings = profiles.iter().flat_map(|profile| profile.warnings());
        let mut overlap =
            Self { base, test, warnings: warnings.cloned().collect(), ..Self::default() };
        let mut sums = CountSums::default();
        for (pair, comparison) in pairs.iter().zip(&comparisons) {
            sums += comparison.sums;
            overlap.functions.add_elements(pair.map(|entry| entry.is_some()), 1);
            overlap.hot_functions.add_elements(comparison.is_hot, 1);
            overlap.hot_blocks += comparison.hot_blocks;
        }
        overlap.samples = sums.into();
        for (pair, comparison) in pairs.iter().zip(&comparisons) {
            overlap.add_function(&profile_pair, pair, comparison, options);
        }
        if (overlap.similarity - 1.0).abs() < EPSILON {
            overlap.similarity = 1.0;
        }
        (overlap.details).sort_by(|a, b| b.base_weight.total_cmp(&a.base_weight));
        Ok(overlap)
    }

    /// Adds a function's contribution to the similarity, and lists it if `options` select it.
    fn add_function(
        &mut self,
        profile_pair: &ProfilePair,
        pair: &EntryPair,
        comparison: &FunctionComparison,
        options: &OverlapOptions,
    ) {
        let samples = SampleOverlap::from(comparison.sums);
        let base_weight = ratio(samples.base, self.samples.base);
        let test_weight = ratio(samples.test, self.samples.test);
        let similarity = comparison.similarity * (1.0 - (base_weight - test_weight).abs());
        self.similarity += similarity * (base_weight / 2.0 + test_weight / 2.0);

        let matches_name = |substring: &Vec<u8>| {
            let label = profile_pair.entry_label(pair);
            let title = label.to_bytes();
            let hash = || md5::digest(substring).to_string();
            let contains = |substring| memmem::find(&title, substring).is_some();
            contains(substring) || label.is_hash() && contains(hash().as_bytes())
        };
        let has_large_count = |min_count| pair[1].is_some() && comparison.test_max >= min_count;
        let is_selected = options.min_test_count.is_some_and(has_large_count)
            || pair.iter().all(Option::is_some)
                && (similarity < options.similarity_below
                    || options.function.as_ref().is_some_and(matches_name));
        if is_selected {
            self.details.push(FunctionOverlap {
                label: profile_pair.entry_label(pair),
                base_weight,
                test_weight,
                similarity,
                samples,
            });
        }
    }
}

/// Rejects profiles whose lines are not comparable because only one has contexts or probes.
fn check_compatible(names: &[String; 2], profiles: [&Profile; 2]) -> Result<()> {
    let flags = profiles.map(Profile::flags);
    for (kind, has_feature) in [
        (crate::error::ProfileKind::Probes, flags.map(|flags| flags.probes)),
        (crate::error::ProfileKind::Contexts, flags.map(|flags| flags.contexts)),
    ] {
        if has_feature[0] != has_feature[1] && !profiles.iter().any(|profile| profile.is_empty()) {
            let [with, without] =
                [has_feature[1], has_feature[0]].map(|side| &names[usize::from(side)]);
            return Err(Error::Incomparable { kind, with: with.clone(), without: without.clone() });
        }
    }
    Ok(())
}
