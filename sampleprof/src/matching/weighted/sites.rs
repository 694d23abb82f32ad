//! Maps each site of one old function to the new program.
//!
//! A function whose profile is fresh (consistent with the new IR) is left unchanged. Otherwise most
//! old sites are aligned in order, and the remaining old sites are searched for elsewhere in the
//! function and in newly added callees. Unmatched new sites are compared with deleted callees,
//! because the code of such a callee may have been moved into this function.

use std::collections::BTreeSet;

use sampleprof_runtime::matching::{Origin, Point};

use super::calls;
use super::programs::ProgramPair;
use super::score::{MAX_CALLEES_SEARCHED, PairScorer};
use crate::matching::mapping::{FunctionMapping, TargetLocation};
use crate::matching::names::{Guid, to_sorted_set};
use crate::matching::program::{BodyId, FunctionBody};
use crate::matching::samples::FunctionSamples;
use crate::matching::site_list::{FlattenedProfile, LocationScheme, Site, SiteList};

/// Maximum number of runs of moved code searched for in one function.
const MAX_MOVED_RUNS: usize = 4;
/// Minimum alignment score of a run of moved code.
const MIN_MOVED_RUN_SCORE: f32 = 7.5;
/// A function may have one mismatch per this many sites and still be considered unedited, because
/// the back end also causes mismatches.
const SITES_PER_TOLERATED_MISMATCH: usize = 8;

/// (old, new) site indices.
type SitePair = (usize, usize);

/// Returns the mappings of the function `name` and of the deleted callees whose code was moved into
/// that function, each with its old name.
pub(super) fn match_function(programs: &ProgramPair, name: Guid) -> Vec<(Guid, FunctionMapping)> {
    let (old, new_name) = (&programs.old[&name], programs.new_name(name));
    let mut mappings = Vec::new();
    // A function that exists only as inlined copies is matched separately for each copy.
    if programs.new.is_defined(new_name) {
        let bodies = Vec::from_iter(programs.new.bodies(new_name));
        let mapping = match_best_body(programs, old, &bodies, Some(&mut mappings));
        mappings.push((name, mapping));
    }
    mappings
}

/// Matches one inlined copy against `body`, independently of the function's other copies.
pub(in crate::matching) fn match_inlined_copy(
    programs: &ProgramPair,
    samples: &FunctionSamples,
    body: BodyId,
) -> FunctionMapping {
    let mut flattened = FlattenedProfile::default();
    flattened.add_own_samples(samples);
    let old = flattened.to_site_list(programs.scheme, None);
    match_best_body(programs, &old, &[&programs.new[body]], None)
}

/// Maps `old` to the best-aligned of `bodies`, which must not be empty. If `merged_callees` is
/// given, it receives the mappings of the deleted callees whose code was moved into that body.
fn match_best_body(
    programs: &ProgramPair,
    old: &SiteList,
    bodies: &[&FunctionBody],
    merged_callees: Option<&mut Vec<(Guid, FunctionMapping)>>,
) -> FunctionMapping {
    if let Some(new) = bodies.iter().find(|new| is_fresh(programs, old, new)) {
        return FunctionMatcher::new(programs, old, new).build_identity_mapping();
    }
    let aligned = bodies.iter().map(|new| {
        let scorer = PairScorer::new(programs, old, new);
        (scorer.align_bodies(), scorer)
    });
    let best = aligned.max_by(|a, b| a.0.score.total_cmp(&b.0.score));
    let (alignment, scorer) = best.expect("`bodies` is not empty");
    let mut matcher = FunctionMatcher::new(programs, old, scorer.new);
    if programs.is_mostly_fresh && matcher.is_codegen_noise(&alignment.pairs) {
        return matcher.build_identity_mapping();
    }

    // A pair with different callees may be at the boundary of moved code, so it is assigned last.
    let (compatible, tentative): (Vec<_>, Vec<_>) =
        alignment.pairs.iter().partition(|pair| matcher.has_compatible_calls(pair));
    matcher.assign_pairs(&compatible);
    matcher.map_line_zero();
    for _ in 0..MAX_MOVED_RUNS {
        let mut moved = scorer.align_sites(
            &matcher.unmatched_old_sites(),
            &matcher.unmatched_new_sites(),
            Origin::Unknown,
        );
        if moved.score < MIN_MOVED_RUN_SCORE {
            break;
        }
        moved.pairs.retain(|pair| matcher.has_compatible_calls(pair));
        matcher.assign_pairs(&moved.pairs);
    }
    matcher.map_extracted_code();
    if let Some(merged_callees) = merged_callees {
        *merged_callees = matcher.map_merged_callees();
    }
    matcher.assign_pairs(&tentative);
    matcher.interpolate_unmatched_sites(&alignment.pairs);
    matcher.finish()
}

/// Whether the profile `old` is consistent with the code `new`.
pub(super) fn is_fresh(programs: &ProgramPair, old: &SiteList, new: &FunctionBody) -> bool {
    let new = &new.site_list;
    if programs.scheme == LocationScheme::Probes {
        return old.checksum == new.checksum;
    }
    let is_consistent = |(&point, old): (&Point, &Site)| {
        let Some(new) = new.index_of(point).map(|index| &new.sites[index]) else {
            return point.line < 0 && old.callees.is_empty();
        };
        let same_calls = old.callees.iter().all(|&callee| programs.may_call(new, callee));
        same_calls && (old.opcodes.is_none() || old.opcodes == new.opcodes)
    };
    let line_zero_sites = old.line_zero_sites();
    let sites = old.points.iter().zip(&old.sites).enumerate();
    sites.filter(|(index, _)| !line_zero_sites.contains(index)).all(|(_, site)| is_consistent(site))
}

struct FunctionMatcher<'a> {
    programs: &'a ProgramPair<'a>,
    old: &'a SiteList,
    new: &'a FunctionBody,
    /// The destination of each old site, once it is known.
    destinations: Vec<Option<TargetLocation>>,
    is_new_site_matched: Vec<bool>,
}

impl<'a> FunctionMatcher<'a> {
    fn new(programs: &'a ProgramPair<'a>, old: &'a SiteList, new: &'a FunctionBody) -> Self {
        let destinations = vec![None; old.sites.len()];
        let is_new_site_matched = vec![false; new.site_list.sites.len()];
        Self { programs, old, new, destinations, is_new_site_matched }
    }

    /// Whether the few mismatched lines are explained by the back end, which merges instructions
    /// and gives them a wrong or no location. An edit would shift all following lines.
    fn is_codegen_noise(&self, pairs: &[SitePair]) -> bool {
        let (old, new) = (&self.old.points, &self.new.site_list);
        let is_moved = |&&(from, to): &&SitePair| old[from] != new.points[to];
        let is_missing = |&index: &usize| {
            let is_paired = pairs.binary_search_by_key(&index, |pair| pair.0).is_ok();
            !is_paired && new.index_of(old[index]).is_none()
        };
        let mismatch_count = pairs.iter().filter(is_moved).count()
            + self.old.body_range().filter(is_missing).count();
        let has_same_end = old[self.old.body_range()].last() == new.points[new.body_range()].last()
            || pairs.last().is_some_and(|pair| !is_moved(&pair));
        let tolerated = (old.len() / SITES_PER_TOLERATED_MISMATCH).max(usize::from(old.len() > 2));
        self.programs.scheme != LocationScheme::Probes
            && has_same_end
            && mismatch_count <= tolerated
    }

    fn has_compatible_calls(&self, &(old, new): &SitePair) -> bool {
        let (callees, new) = (&self.old.sites[old].callees, &self.new.site_list.sites[new]);
        let is_called = |&callee: &Guid| {
            self.programs.may_call(new, callee)
                || new.callees.iter().any(|&other| self.programs.has_same_template(callee, other))
        };
        callees.is_empty() || callees.iter().any(is_called)
    }

    fn build_identity_mapping(mut self) -> FunctionMapping {
        self.destinations = Vec::from_iter(
            self.old.points.iter().map(|&point| Some(TargetLocation::in_function(point))),
        );
        self.map_line_zero();
        self.finish()
    }

    fn finish(self) -> FunctionMapping {
        calls::build_mapping(self.programs, self.old, self.new, &self.destinations)
    }

    /// Assigns each pair in `pairs` whose old and new sites are both unmatched.
    fn assign_pairs(&mut self, pairs: &[SitePair]) {
        for &(old, new) in pairs {
            if self.destinations[old].is_none()
                && !std::mem::replace(&mut self.is_new_site_matched[new], true)
            {
                self.destinations[old] =
                    Some(TargetLocation::in_function(self.new.site_list.points[new]));
            }
        }
    }

    fn unmatched_old_sites(&self) -> Vec<usize> {
        Vec::from_iter(
            (0..self.destinations.len()).filter(|&index| self.destinations[index].is_none()),
        )
    }

    fn unmatched_new_sites(&self) -> Vec<usize> {
        Vec::from_iter(
            (0..self.is_new_site_matched.len()).filter(|&index| !self.is_new_site_matched[index]),
        )
    }

    /// Maps the old sites on line 0 (no source line) to the new offset of line 0. That offset
    /// changes whenever the function moves within its file.
    fn map_line_zero(&mut self) {
        if self.programs.scheme == LocationScheme::Probes {
            return;
        }
        for index in self.old.line_zero_sites() {
            let point = self.old.points[index];
            let is_code = self.new.site_list.index_of(point).is_some();
            let line = if is_code { point.line } else { self.new.line_zero_offset };
            self.destinations[index] = Some(TargetLocation::in_function(Point { line, ..point }));
        }
    }

    /// Searches the new callees for the unmatched old sites, best score first.
    fn map_extracted_code(&mut self) {
        // If a call never executed, its callee is absent from the profile because it is cold, not
        // because it is new. Such callees are not searched.
        let unexecuted =
            self.destinations.iter().zip(&self.old.sites).filter(|(_, site)| site.count == Some(0));
        let unexecuted = BTreeSet::from_iter(
            unexecuted.filter_map(|(destination, _)| Some(destination.as_ref()?.point)),
        );
        let live_calls =
            self.new.site_list.calls().filter(|(point, _)| !unexecuted.contains(point));
        let mut new_callees = calls::find_new_callees(self.programs, live_calls);
        for _ in 0..MAX_MOVED_RUNS {
            let unmatched = self.unmatched_old_sites();
            if unmatched.iter().all(|&index| self.old.sites[index].count == Some(0)) {
                return;
            }
            let search = |new_callee: calls::NewCallee<'a>| {
                let all = Vec::from_iter(0..new_callee.function.site_list.sites.len());
                let scorer = PairScorer::new(self.programs, self.old, new_callee.function);
                let alignment = scorer.align_sites(&unmatched, &all, Origin::Unknown);
                (alignment.score >= MIN_MOVED_RUN_SCORE).then_some((alignment, new_callee))
            };
            let mut candidates = Vec::from_iter(new_callees.into_iter().filter_map(search));
            candidates.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
            let mut candidates = candidates.into_iter();
            let Some((alignment, best)) = candidates.next() else {
                return;
            };
            for (old, new) in alignment.pairs {
                let point = best.function.site_list.points[new];
                self.destinations[old] = Some(TargetLocation::in_callee(&best.call_path, point));
            }
            new_callees = candidates.map(|(_, new_callee)| new_callee).collect();
        }
    }

    /// Searches the unmatched new sites for the code of deleted callees.
    fn map_merged_callees(&mut self) -> Vec<(Guid, FunctionMapping)> {
        let programs = self.programs;
        let callees = self.old.calls().map(|(_, callee)| callee);
        let mut mappings = Vec::new();
        let orphans = to_sorted_set(callees.filter(|&name| programs.is_sampled_orphan(name)));
        for name in orphans.into_iter().take(MAX_CALLEES_SEARCHED) {
            let mut callee = FunctionMatcher::new(programs, &programs.old[&name], self.new);
            let scorer = PairScorer::new(programs, callee.old, self.new);
            let alignment = scorer.align_sites(
                &callee.unmatched_old_sites(),
                &self.unmatched_new_sites(),
                Origin::Unknown,
            );
            if alignment.score >= MIN_MOVED_RUN_SCORE.max(0.5 * scorer.compute_ideal_score()) {
                callee.assign_pairs(&alignment.pairs);
                for &(_, new) in &alignment.pairs {
                    self.is_new_site_matched[new] = true;
                }
                let mapping = FunctionMapping { is_merged_into_caller: true, ..callee.finish() };
                mappings.push((name, mapping));
            }
        }
        mappings
    }

    /// Gives each unmatched old site the shift of the aligned `pairs` before and after it, if those
    /// two pairs have the same line shift.
    fn interpolate_unmatched_sites(&mut self, pairs: &[SitePair]) {
        let (old, new) = (&self.old.points, &self.new.site_list);
        let reverse_shift = |&(from, to): &SitePair| old[from] - new.points[to];
        for index in self.unmatched_old_sites() {
            let next = pairs.partition_point(|pair| pair.0 < index);
            let before = pairs[..next].last();
            let mut shift = before.map_or(Point::default(), reverse_shift);
            if before.is_none_or(|pair| old[pair.0].line != old[index].line) {
                shift.discriminator = 0;
            }
            if old[index].line < 0
                || pairs.get(next).is_none_or(|pair| reverse_shift(pair).line == shift.line)
            {
                match new.index_of(old[index] - shift) {
                    Some(site) => self.assign_pairs(&[(index, site)]),
                    None if shift == Point::default() => {
                        self.destinations[index] = Some(TargetLocation::in_function(old[index]));
                    }
                    None => {}
                }
            }
        }
    }
}
