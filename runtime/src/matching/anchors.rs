//! The steps of LLVM 22's matching that follow the alignment of anchors (call sites): mapping the
//! remaining locations, classifying call sites as recovered, and detecting renamed functions.
//!
//! Every list is sorted by location and has no duplicate location.

use std::collections::BTreeMap;

use super::myers::common_subsequence;

/// A location in a function, like LLVM's `LineLocation`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The line offset from the function's start, or the pseudo-probe index.
    pub line: u32,
    /// Distinguishes the basic blocks of one line.
    pub discriminator: u32,
}

/// A call site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor<Name> {
    /// The location of the call.
    pub location: Location,
    /// The called function.
    pub callee: Name,
}

/// Maps IR `locations` to profile locations, given the `matched` (IR, profile) anchor pairs.
/// Identity mappings are omitted, and several IR locations may map to one profile location.
///
/// The shift of a matched anchor is its profile line minus its IR line. The locations between two
/// matched anchors form a run, and get the shift of the preceding anchor. If that shift is zero,
/// the second half of the run gets the shift of the following anchor instead. LLVM intends to split
/// every run this way, but it never overwrites a map entry, and a nonzero shift has already created
/// the entries.
pub fn map_locations(
    locations: &[Location],
    matched: &[(Location, Location)],
) -> BTreeMap<Location, Location> {
    let mut map = BTreeMap::new();
    let mut insert_if_absent = |from: Location, to: Location| {
        if from != to {
            map.entry(from).or_insert(to);
        }
    };
    let apply_shift = |location: Location, shift: u32| Location {
        line: location.line.wrapping_add(shift),
        ..location
    };
    let mut matched = matched.iter().peekable();
    let (mut shift, mut run_start) = (0, 0);
    for (index, &location) in locations.iter().enumerate() {
        let Some(&(_, profile_location)) = matched.next_if(|pair| pair.0 == location) else {
            insert_if_absent(location, apply_shift(location, shift));
            continue;
        };
        insert_if_absent(location, profile_location);
        shift = profile_location.line.wrapping_sub(location.line);
        let run = &locations[run_start..index];
        for &location in &run[run.len().div_ceil(2)..] {
            insert_if_absent(location, apply_shift(location, shift));
        }
        run_start = index + 1;
    }
    map
}

/// Whether a profile call site matches an IR call of the same callee, before and after mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchState {
    /// The call site matches, and the function was not mapped.
    InitialMatch,
    /// The call site does not match, and the function was not mapped.
    InitialMismatch,
    /// The call site matches before and after mapping.
    UnchangedMatch,
    /// The call site matches neither before nor after mapping.
    UnchangedMismatch,
    /// The call site matches only after mapping.
    RecoveredMismatch,
    /// The call site matches only before mapping.
    RemovedMatch,
}

impl MatchState {
    /// Classifies a call site by whether it matches `before` and `after` mapping. `after` is `None`
    /// if the function was not mapped.
    pub fn new(before: bool, after: Option<bool>) -> Self {
        match (before, after) {
            (true, None) => Self::InitialMatch,
            (false, None) => Self::InitialMismatch,
            (true, Some(true)) => Self::UnchangedMatch,
            (false, Some(false)) => Self::UnchangedMismatch,
            (false, Some(true)) => Self::RecoveredMismatch,
            (true, Some(false)) => Self::RemovedMatch,
        }
    }

    /// Whether the call site is unmatched in the final state.
    pub fn is_mismatch(self) -> bool {
        matches!(self, Self::InitialMismatch | Self::UnchangedMismatch | Self::RemovedMatch)
    }
}

/// Returns the state of each anchor in `profile`. `map` maps `ir` locations to `profile` locations,
/// and is `None` if the function was not mapped.
pub fn compute_match_states<Name: PartialEq>(
    ir: &[Anchor<Name>],
    profile: &[Anchor<Name>],
    map: Option<&BTreeMap<Location, Location>>,
) -> Vec<MatchState> {
    let find_matches = |map: &BTreeMap<Location, Location>| {
        let mut matches = vec![false; profile.len()];
        for call in ir {
            let location = map.get(&call.location).unwrap_or(&call.location);
            if let Ok(index) = profile.binary_search_by_key(location, |anchor| anchor.location) {
                matches[index] |= profile[index].callee == call.callee;
            }
        }
        matches
    };
    let (before, after) = (find_matches(&BTreeMap::new()), map.map(find_matches));
    let state =
        |index: usize| MatchState::new(before[index], after.as_ref().map(|after| after[index]));
    (0..profile.len()).map(state).collect()
}

/// LLVM's similarity test for renames: the IR function and the profile each have at least three
/// anchors, and over 80% of the profile's anchors are aligned. `equal(ir_index, profile_index)`
/// compares two anchors.
pub fn is_similar(
    ir_count: usize,
    profile_count: usize,
    equal: impl FnMut(usize, usize) -> bool,
) -> bool {
    ir_count.min(profile_count) >= 3
        && common_subsequence(ir_count, profile_count, equal).len() * 5 > profile_count * 4
}

#[cfg(test)]
mod tests {
    use super::MatchState::*;
    use super::*;

    fn line_location(line: u32) -> Location {
        Location { line, discriminator: 0 }
    }

    fn make_anchors(calls: &[(u32, char)]) -> Vec<Anchor<char>> {
        calls
            .iter()
            .map(|&(line, callee)| Anchor { location: line_location(line), callee })
            .collect()
    }

    #[test]
    fn only_unshifted_run_is_split() {
        let locations = [1, 2, 3, 4, 5, 6, 7].map(line_location);
        let map = map_locations(
            &locations,
            &[(line_location(3), line_location(13)), (line_location(6), line_location(26))],
        );
        let lines = Vec::from_iter(map.iter().map(|(from, to)| (from.line, to.line)));
        assert_eq!(lines, [(2, 12), (3, 13), (4, 14), (5, 15), (6, 26), (7, 27)]);
    }

    #[test]
    fn match_states_compare_before_and_after_mapping() {
        let ir = make_anchors(&[(1, 'a'), (2, 'b'), (5, 'c')]);
        let profile = make_anchors(&[(1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')]);
        let map = BTreeMap::from([
            (line_location(2), line_location(9)),
            (line_location(5), line_location(3)),
        ]);
        assert_eq!(
            compute_match_states(&ir, &profile, Some(&map)),
            [UnchangedMatch, RemovedMatch, RecoveredMismatch, UnchangedMismatch]
        );
        assert_eq!(
            compute_match_states(&ir, &profile, None),
            [InitialMatch, InitialMatch, InitialMismatch, InitialMismatch]
        );
    }

    #[test]
    fn similarity_requires_over_80_percent_of_profile_anchors() {
        let are_similar = |ir: &[u8], profile: &[u8]| {
            is_similar(ir.len(), profile.len(), |x, y| ir[x] == profile[y])
        };
        assert!(are_similar(b"xaxbxcx", b"abc"));
        assert!(are_similar(b"abcde", b"abcdef"));
        assert!(!are_similar(b"abcd", b"abcde"));
        assert!(!are_similar(b"ab", b"ab"));
    }
}
