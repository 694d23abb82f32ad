//! Counts the elements of a profile, to report the effect of an edit.

use std::fmt;

use hashbrown::HashSet;
use serde::Serialize;

use crate::display::DemangledLabel;
use crate::profile::Profile;

/// The maximum length of [`Step::hottest_removed`].
const MAX_LISTED_FUNCTIONS: usize = 5;

/// The number of elements of each kind that an edit can remove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ElementCounts {
    /// Top-level functions or contexts.
    pub functions: u64,
    /// Inlined copies, at every depth.
    pub inlinees: u64,
    /// Lines or probes.
    pub lines: u64,
    /// The targets of all calls.
    pub call_targets: u64,
    /// The vtables of all virtual calls.
    pub vtables: u64,
    /// Names in the symbol list.
    pub symbols: u64,
    /// The sum of all line counts, as in the summary.
    pub samples: u64,
}

/// The effect of one edit.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// The edit, formatted as its command-line flag.
    pub edit: String,
    /// The decrease of each count.
    pub removed: ElementCounts,
    /// The increase of each count.
    pub added: ElementCounts,
    /// Up to five removed top-level functions or contexts, by descending total.
    pub hottest_removed: Vec<DemangledLabel>,
}

impl ElementCounts {
    /// Counts the elements of `profile` without decoding any function.
    pub fn from_profile(profile: &Profile) -> Self {
        let rows = profile.statistics().row_counts;
        Self {
            functions: profile.functions().len() as u64,
            inlinees: rows.inlinees as u64,
            lines: rows.lines as u64,
            call_targets: rows.targets as u64,
            vtables: rows.vtables as u64,
            symbols: profile.symbols().len() as u64,
            samples: profile.summary_at(&[], false).total,
        }
    }

    /// Subtracts each count of `other`, stopping at 0.
    fn saturating_sub(mut self, mut other: Self) -> Self {
        for ((_, count), (_, other_count)) in
            self.labeled_counts_mut().into_iter().zip(other.labeled_counts_mut())
        {
            *count = count.saturating_sub(*other_count);
        }
        self
    }

    fn labeled_counts_mut(&mut self) -> [(&'static str, &mut u64); 7] {
        [
            ("function", &mut self.functions),
            ("inlinee", &mut self.inlinees),
            ("line", &mut self.lines),
            ("call target", &mut self.call_targets),
            ("vtable", &mut self.vtables),
            ("symbol", &mut self.symbols),
            ("sample", &mut self.samples),
        ]
    }
}

/// Formats the counts as in `1 function, 12 lines, 300 samples`, or as `nothing`.
impl fmt::Display for ElementCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts = *self;
        let phrases = counts.labeled_counts_mut().map(|(noun, count)| match *count {
            0 => None,
            1 => Some(format!("1 {noun}")),
            _ => Some(format!("{count} {noun}s")),
        });
        match Vec::from_iter(phrases.into_iter().flatten()).join(", ") {
            list if list.is_empty() => f.write_str("nothing"),
            list => f.write_str(&list),
        }
    }
}

impl Step {
    pub(super) fn new(
        edit: String,
        before: (&Profile, ElementCounts),
        after: (&Profile, ElementCounts),
    ) -> Self {
        let removed = before.1.saturating_sub(after.1);
        Self {
            edit,
            removed,
            added: after.1.saturating_sub(before.1),
            hottest_removed: match removed.functions {
                0 => Vec::new(),
                _ => find_hottest_removed(before.0, after.0),
            },
        }
    }
}

/// Returns the hottest records of `before` whose function has no record in `after`.
fn find_hottest_removed(before: &Profile, after: &Profile) -> Vec<DemangledLabel> {
    let remaining_names = after.functions().iter().map(|entry| after.name(entry.name));
    let remaining_names: HashSet<_> = remaining_names.collect();
    (before.functions().iter())
        .filter(|entry| !remaining_names.contains(&before.name(entry.name)))
        .take(MAX_LISTED_FUNCTIONS)
        .map(|entry| DemangledLabel(before.label(entry)))
        .collect()
}
