//! Functions ranked by their samples.

use std::cmp::Reverse;

use serde::Serialize;

use crate::analysis::tally::{FunctionTally, Tally};
use crate::codecs::NameId;
use crate::display::DemangledLabel;
use crate::display::columns::ratio;
use crate::profile::Profile;

/// The sort key of a [`Top`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Rank {
    /// Samples of the function's own lines.
    #[default]
    Own,
    /// Own samples, plus those of its inlinees and of contexts in which it is a caller.
    Inclusive,
}

/// The hottest functions of a profile.
///
/// ```
/// use sampleprof::Profile;
/// use sampleprof::top::{Rank, Top};
///
/// let profile = Profile::from_bytes("main:40:1\n 1: 10\n 2: _Z5parsev:30\n  1: 30\n")?;
/// let hottest = &Top::new(&profile, Rank::Own, Some(1)).hottest[0];
/// assert_eq!((hottest.function.to_string(), hottest.own_share), ("parse()".into(), 0.75));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct Top {
    /// The total samples of the profile.
    pub samples: u64,
    /// The number of distinct functions, including those that are only inlined.
    pub functions: usize,
    /// The hottest functions, by descending samples and then by name.
    pub hottest: Vec<TopFunction>,
}

/// A function and its samples.
#[derive(Clone, Debug, Serialize)]
pub struct TopFunction {
    /// The function.
    #[serde(flatten)]
    pub function: DemangledLabel,
    /// Its samples.
    #[serde(flatten)]
    pub tally: FunctionTally,
    /// Its own samples as a fraction of the profile's total.
    pub own_share: f64,
    /// Its inclusive samples as a fraction of the profile's total.
    pub inclusive_share: f64,
}

impl Top {
    /// Sorts the functions by `rank`, and keeps at most `limit`.
    pub fn new(profile: &Profile, rank: Rank, limit: Option<usize>) -> Self {
        let tally = Tally::new(profile);
        let keyed = tally.iter().map(|(name, function)| match rank {
            Rank::Own => (Reverse((function.own, function.inclusive)), name),
            Rank::Inclusive => (Reverse((function.inclusive, function.own)), name),
        });
        let mut ranked: Vec<_> = keyed.collect();
        ranked.sort_unstable();
        let hottest = ranked.iter().take(limit.unwrap_or(usize::MAX));
        let hottest = hottest.map(|&(_, name)| TopFunction::new(profile, &tally, name));
        Self { samples: tally.samples, functions: ranked.len(), hottest: hottest.collect() }
    }
}

impl TopFunction {
    pub(super) fn new(profile: &Profile, tally: &Tally, name: NameId) -> Self {
        Self {
            function: DemangledLabel::from_name_id(profile.store(), name),
            tally: tally[name],
            own_share: ratio(tally[name].own, tally.samples),
            inclusive_share: ratio(tally[name].inclusive, tally.samples),
        }
    }
}
