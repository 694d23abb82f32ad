//! Edits a profile, and reports what each edit removed.
//!
//! A stored total need not be the sum of its components, so edits adjust totals and never recompute
//! them: samples removed from an inlinee are subtracted from every enclosing total. A total that
//! was an exact sum remains one.

mod element_counts;
mod functions;
mod inlining;
mod lines;
mod names;
mod scale;

use std::fmt;

use bytes::Bytes;
use serde::Serialize;

pub use element_counts::{ElementCounts, Step};

use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::storage::Weight;
use crate::transform::Pattern;

/// One change to a profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Edit {
    /// Removes groups of at least this many top-level functions with identical bodies, also from
    /// the symbol list. After identical code folding, each sample is counted for every folded
    /// function.
    RemoveIdentical(usize),
    /// Removes the matching top-level functions, inlinees, call targets, vtables and symbols, and
    /// the contexts that contain a matching frame.
    Remove(Pattern),
    /// Moves inlinees deeper than this to the top level, replacing them with calls, and truncates
    /// contexts to this many callers. No sample is discarded.
    MaxInlineDepth(usize),
    /// Keeps at most this many of the hottest inlinees at each call site.
    MaxInlineesPerSite(usize),
    /// Keeps at most this many of the hottest targets at each call site. 0 also removes vtable
    /// counts.
    MaxCallTargets(usize),
    /// Keeps at most this many of the hottest top-level functions, each with all its contexts.
    /// Functions with equal totals are kept or removed together.
    KeepHottest(usize),
    /// Multiplies every count, rounding toward zero. Removes functions whose samples all round to
    /// 0.
    Scale(Weight),
    /// Scales the profile so that its line counts sum to exactly this value.
    Normalize(u64),
    /// Removes the lines, targets, inlinees and functions whose counts are all 0.
    DropZeros,
}

/// Options for [`edit`].
#[derive(Clone, Debug, Default)]
pub struct EditOptions {
    /// A symbol list, as for [`Profile::unhashed`], that lets patterns match MD5 names.
    pub symbols: Bytes,
    /// The policy for merged records whose checksums differ.
    pub checksum_conflict: ChecksumConflict,
}

/// The result of [`edit`].
#[derive(Clone, Debug, Serialize)]
pub struct Edited {
    /// The edited profile. Its [warnings](Profile::warnings) include those of the edits.
    #[serde(skip)]
    pub profile: Profile,
    /// The element counts before the first edit.
    pub before: ElementCounts,
    /// The element counts after the last edit.
    pub after: ElementCounts,
    /// The effect of each edit.
    pub steps: Vec<Step>,
}

/// Applies `edits` in order. To keep a file's encoding as well as its flags, write the result with
/// [`ProfileFile::write_options`](crate::ProfileFile::write_options).
///
/// Fails if a pattern is applied to a profile with only unresolved MD5 names, if checksums
/// conflict, or if the total to normalize is 0 or overflows.
///
/// ```
/// use sampleprof::Profile;
/// use sampleprof::edit::{Edit, EditOptions, edit};
///
/// let profile = Profile::from_bytes("serve:900:10\n 1: 200 log:150 reply:50\n 2: log:700\n  1: 700\n")?;
/// let edits = [Edit::Remove("^log$".parse()?), Edit::Scale("0.5".parse()?)];
/// let edited = edit(&profile, &edits, &EditOptions::default())?;
/// assert_eq!(edited.profile.to_text()?, "serve:100:5\n 1: 100 reply:25\n");
/// assert_eq!(edited.steps[0].removed.samples, 700);
/// # Ok::<(), sampleprof::Error>(())
/// ```
pub fn edit(profile: &Profile, edits: &[Edit], options: &EditOptions) -> Result<Edited> {
    let before = ElementCounts::from_profile(profile);
    let mut edited = Edited { profile: profile.clone(), before, after: before, steps: Vec::new() };
    for edit in edits {
        let next = edit.apply(&edited.profile, options)?;
        let counts = ElementCounts::from_profile(&next);
        let step = Step::new(edit.to_string(), (&edited.profile, edited.after), (&next, counts));
        edited.steps.push(step);
        (edited.profile, edited.after) = (next, counts);
    }
    Ok(edited)
}

impl Edit {
    fn apply(&self, profile: &Profile, options: &EditOptions) -> Result<Profile> {
        match *self {
            Self::RemoveIdentical(min_copies) => functions::remove_identical(profile, min_copies),
            Self::Remove(ref pattern) => names::remove_names(profile, pattern, &options.symbols),
            Self::MaxInlineDepth(depth) => {
                inlining::limit_inline_depth(profile, depth, options.checksum_conflict)
            }
            Self::MaxInlineesPerSite(max_count) => {
                inlining::limit_inlinees_per_site(profile, max_count)
            }
            Self::MaxCallTargets(max_count) => lines::limit_call_targets(profile, max_count),
            Self::KeepHottest(max_count) => functions::keep_hottest(profile, max_count),
            Self::Scale(weight) => scale::scale_profile(profile, weight),
            Self::Normalize(samples) => scale::normalize_total(profile, samples),
            Self::DropZeros => lines::drop_zeros(profile),
        }
    }
}

/// Formats the edit as the equivalent flag of `sampleprof edit`.
impl fmt::Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RemoveIdentical(min_copies) => write!(f, "--remove-identical={min_copies}"),
            Self::Remove(pattern) => write!(f, "--remove={pattern}"),
            Self::MaxInlineDepth(depth) => write!(f, "--max-inline-depth={depth}"),
            Self::MaxInlineesPerSite(max_count) => write!(f, "--max-inlinees-per-site={max_count}"),
            Self::MaxCallTargets(max_count) => write!(f, "--max-call-targets={max_count}"),
            Self::KeepHottest(max_count) => write!(f, "--keep-hottest={max_count}"),
            Self::Scale(weight) => write!(f, "--scale={weight}"),
            Self::Normalize(samples) => write!(f, "--normalize={samples}"),
            Self::DropZeros => f.write_str("--drop-zeros"),
        }
    }
}
