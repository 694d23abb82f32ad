//! Scores the likelihood that an old site and a new site are the same code.
//!
//! Scores are approximate log-odds, on the scale of the penalties in [`align_points`]. They have
//! four components: that both sites exist, their callees, their opcodes if the old IR is given, and
//! whether the old counts satisfy the new flow equations when moved by the pair's shift.

use foldhash::HashMap;
use sampleprof_runtime::matching::{
    Alignment, FlowEquation, Origin, Point, align_points, common_subsequence,
};

use super::programs::ProgramPair;
use crate::matching::names::{Guid, intersect_sorted, to_sorted_set};
use crate::matching::program::FunctionBody;
use crate::matching::site_list::{LocationScheme, Site, SiteList};

// Base scores of any pair. Line offsets have gaps and discriminators, so a pair of lines is
// stronger evidence than a pair of consecutively numbered probes.
const LINE_EXISTS: f32 = 0.9;
const SAME_DISCRIMINATOR: f32 = 1.5;
const PROBE_EXISTS: f32 = 0.4;
// Probe 1 is always the entry, and the last line is usually the return.
const BOTH_ENTRY: f32 = 3.0;
const BOTH_LAST_LINE: f32 = 2.5;
const BOTH_LAST_PROBE: f32 = 1.5;
/// Added to each pair score in a search for moved code (`Origin::Unknown`). Without this bias, any
/// run of sites could match.
const MOVED_CODE_BIAS: f32 = -0.3;

// Scores for an old site that has a call, depending on what the new site calls.
const SAME_CALLEE: f32 = 8.0;
const SAME_TEMPLATE_CALLEE: f32 = 7.0;
const BOTH_INDIRECT: f32 = 5.0;
const SAME_TRANSITIVE_CALLEE: f32 = 4.0;
const MAYBE_INDIRECT: f32 = 2.5;
const BOTH_UNMATCHED_CALLEES: f32 = 2.0;
const OTHER_CALLEE: f32 = -0.5;
const NO_CALL: f32 = -3.5;
// Penalties if the new site has a call, but the old site executed without a call. The line penalty
// is smaller, because optimization can remove all lines of an inlinee, but not its probes.
const UNPROFILED_CALL: f32 = -1.5;
const UNPROFILED_PROBED_CALL: f32 = -3.0;

const SAME_OPCODES: f32 = 3.5;
const OTHER_OPCODES: f32 = -0.5;

// Added for each satisfied flow equation, and subtracted for each violated one. Optimization moves
// instructions between blocks, so line counts are less reliable than probe counts.
const PROBE_FLOW_WEIGHT: f32 = 1.8;
const LINE_FLOW_WEIGHT: f32 = 0.9;

/// Minimum number of sites in a run of moved code that has no calls. Also the maximum difference
/// between consecutive old site indices within one run.
const MIN_RUN_LENGTH: usize = 3;
/// Approximate maximum number of calls used to find seed pairs.
const MAX_SEED_CALLS: usize = 4096;
/// Maximum number of callees searched for code that moved into or out of them.
pub(super) const MAX_CALLEES_SEARCHED: usize = 32;

/// The callees of an old or a new site, under their new names. "This side" is the program, old or
/// new, that contains the site.
struct SiteCalls {
    callees: Vec<Guid>,
    template_names: Vec<Guid>,
    /// The callees, plus the transitive callees of those that exist only on this side.
    transitive_callees: Vec<Guid>,
    /// Whether a callee exists only on this side.
    has_unmatched_callee: bool,
    /// Whether the IR has the body of a callee, so that a profile would record the call.
    has_defined_callee: bool,
}

impl SiteCalls {
    /// `find_body` returns the site list of a function that exists only on this side.
    fn new<'a>(
        programs: &ProgramPair,
        site: &Site,
        find_body: impl Fn(Guid) -> Option<&'a SiteList>,
    ) -> Self {
        let mut transitive_callees = site.callees.clone();
        for next in 0..MAX_CALLEES_SEARCHED {
            let Some(&name) = transitive_callees.get(next) else {
                break;
            };
            let nested = find_body(name).into_iter().flat_map(SiteList::calls);
            transitive_callees.extend(nested.take(MAX_CALLEES_SEARCHED).map(|(_, callee)| callee));
        }
        let callees = || site.callees.iter().copied();
        let rename = |name| programs.new_name(name);
        Self {
            callees: to_sorted_set(callees().map(rename)),
            template_names: to_sorted_set(
                callees().filter_map(|name| programs.template_name(name)),
            ),
            transitive_callees: to_sorted_set(transitive_callees.into_iter().map(rename)),
            has_unmatched_callee: callees().any(|name| find_body(name).is_some()),
            has_defined_callee: callees().any(|name| programs.new.get(name).is_some()),
        }
    }
}

/// Scores and aligns the sites of an old function against those of a new one.
pub(super) struct PairScorer<'a> {
    pub(super) old: &'a SiteList,
    pub(super) new: &'a FunctionBody,
    has_probes: bool,
    /// The end indices of the old and the new body range.
    body_ends: (usize, usize),
    old_calls: Vec<SiteCalls>,
    new_calls: Vec<SiteCalls>,
    counts: HashMap<Point, u64>,
}

impl<'a> PairScorer<'a> {
    pub(super) fn new(programs: &ProgramPair, old: &'a SiteList, new: &'a FunctionBody) -> Self {
        let old_body = |name| programs.old.get(&name).filter(|_| programs.is_orphan(name));
        let new_body = |name| {
            let function = programs.new.get(name).filter(|_| programs.is_unmatched(name));
            function.map(|function| &function.site_list)
        };
        let old_calls = |site| SiteCalls::new(programs, site, old_body);
        let new_calls = |site| SiteCalls::new(programs, site, new_body);
        let counts = old
            .points
            .iter()
            .zip(&old.sites)
            .filter_map(|(&point, site)| Some((point, site.count?)));
        Self {
            old,
            new,
            has_probes: programs.scheme == LocationScheme::Probes,
            body_ends: (old.body_range().end, new.site_list.body_range().end),
            old_calls: old.sites.iter().map(old_calls).collect(),
            new_calls: new.site_list.sites.iter().map(new_calls).collect(),
            counts: counts.collect(),
        }
    }

    /// Aligns the body ranges of the two functions.
    pub(super) fn align_bodies(&self) -> Alignment {
        let [old, new] =
            [self.old, &self.new.site_list].map(|site_list| Vec::from_iter(site_list.body_range()));
        let origin =
            if self.new.definition.is_some() { Origin::Shared } else { Origin::SharedLines };
        self.align_sites(&old, &new, origin)
    }

    /// Aligns subsets of the sites. `old` and `new` are ascending site indices.
    pub(super) fn align_sites(&self, old: &[usize], new: &[usize], origin: Origin) -> Alignment {
        let points = |all: &[Point], indices: &[usize]| {
            Vec::from_iter(indices.iter().map(|&index| all[index]))
        };
        let old_points = points(&self.old.points, old);
        let new_points = points(&self.new.site_list.points, new);
        let bias = if origin == Origin::Unknown { MOVED_CODE_BIAS } else { 0.0 };
        let pair_score = |x: usize, y: usize| self.score_pair(old[x], new[y]) + bias;
        let seed_pairs = self.find_seed_pairs(old, new);
        let mut alignment = align_points(&old_points, &new_points, &seed_pairs, origin, pair_score);
        for pair in &mut alignment.pairs {
            *pair = (old[pair.0], new[pair.1]);
        }
        if origin == Origin::Unknown {
            // Code moves in contiguous runs. Scattered sites with equal shifts are coincidences.
            let runs = alignment.pairs.chunk_by(|a, b| b.0 - a.0 <= MIN_RUN_LENGTH);
            let has_call = |pair: &(usize, usize)| !self.old_calls[pair.0].callees.is_empty();
            alignment.pairs = runs
                .filter(|run| run.len() >= MIN_RUN_LENGTH || run.iter().any(has_call))
                .flatten()
                .copied()
                .collect();
        }
        alignment
    }

    /// Returns a longest common subsequence of the calls on both sides.
    fn find_seed_pairs(&self, old: &[usize], new: &[usize]) -> Vec<(usize, usize)> {
        let find_anchors = |calls: &[SiteCalls], indices: &[usize]| {
            let name = |calls: &SiteCalls| calls.callees.first().copied();
            Vec::from_iter(
                indices
                    .iter()
                    .enumerate()
                    .filter_map(|(rank, &index)| Some((rank, name(&calls[index])?))),
            )
        };
        let (mut left, mut right) =
            (find_anchors(&self.old_calls, old), find_anchors(&self.new_calls, new));
        let [in_left, in_right] =
            [&left, &right].map(|side| to_sorted_set(side.iter().map(|anchor| anchor.1)));
        // The subsequence search can take quadratic time, so a large function uses only a subset of
        // its callees. Seed pairs only center the alignment band, for which a subset suffices.
        let sampling_period = left.len().max(right.len()).div_ceil(MAX_SEED_CALLS) as u64;
        let is_kept = |name: Guid, other: &[Guid]| {
            name.0.is_multiple_of(sampling_period) && other.binary_search(&name).is_ok()
        };
        left.retain(|anchor| is_kept(anchor.1, &in_right));
        right.retain(|anchor| is_kept(anchor.1, &in_left));
        let pairs = common_subsequence(left.len(), right.len(), |x, y| left[x].1 == right[y].1);
        pairs.into_iter().map(|(x, y)| (left[x].0, right[y].0)).collect()
    }

    /// The score of the old function against an unchanged copy, excluding flow equations.
    pub(super) fn compute_ideal_score(&self) -> f32 {
        let sites =
            self.old.body_range().map(|index| (&self.old.points[index], &self.old.sites[index]));
        let ideal_score = |(&point, site): (&Point, &Site)| {
            let calls = if site.callees.is_empty() { 0.0 } else { SAME_CALLEE };
            self.score_layout(point, point) + calls + site.opcodes.map_or(0.0, |_| SAME_OPCODES)
        };
        sites.map(ideal_score).sum()
    }

    fn score_pair(&self, old: usize, new: usize) -> f32 {
        let (old_point, new_point) = (self.old.points[old], self.new.site_list.points[new]);
        let opcodes = match (self.old.sites[old].opcodes, self.new.site_list.sites[new].opcodes) {
            (Some(old), Some(new)) if old == new => SAME_OPCODES,
            (Some(_), Some(_)) => OTHER_OPCODES,
            _ => 0.0,
        };
        let is_last = (old + 1, new + 1) == self.body_ends;
        let boundary_score = if self.has_probes && (old_point.line, new_point.line) == (1, 1) {
            BOTH_ENTRY
        } else if !is_last {
            0.0
        } else if self.has_probes {
            BOTH_LAST_PROBE
        } else {
            BOTH_LAST_LINE
        };
        let local_score = self.score_layout(old_point, new_point)
            + self.score_calls(old, new)
            + opcodes
            + boundary_score;
        if local_score <= -1.0 {
            return local_score;
        }
        let first = self.new.flow_equations.partition_point(|&(last, _)| last < new);
        let flow_equations =
            self.new.flow_equations[first..].iter().take_while(|&&(last, _)| last == new);
        local_score
            + flow_equations
                .filter_map(|(_, equation)| self.score_flow(equation, old_point, new_point))
                .sum::<f32>()
    }

    fn score_layout(&self, old: Point, new: Point) -> f32 {
        if self.has_probes {
            PROBE_EXISTS
        } else if old.discriminator != 0 && old.discriminator == new.discriminator {
            SAME_DISCRIMINATOR
        } else {
            LINE_EXISTS
        }
    }

    fn score_calls(&self, old: usize, new: usize) -> f32 {
        let (old_site, new_site) = (&self.old.sites[old], &self.new.site_list.sites[new]);
        let (old, new) = (&self.old_calls[old], &self.new_calls[new]);
        let intersects = |a: &[Guid], b: &[Guid]| intersect_sorted(a, b).next().is_some();
        if old.callees.is_empty() {
            let was_executed = old_site.count.is_some_and(|count| count > 0);
            let penalty = if self.has_probes { UNPROFILED_PROBED_CALL } else { UNPROFILED_CALL };
            if was_executed && new.has_defined_callee { penalty } else { 0.0 }
        } else if intersects(&old.callees, &new.callees) {
            SAME_CALLEE
        } else if intersects(&old.template_names, &new.template_names) {
            SAME_TEMPLATE_CALLEE
        } else if new_site.has_indirect_call {
            if old.callees.len() > 1 || old_site.has_indirect_call {
                BOTH_INDIRECT
            } else {
                MAYBE_INDIRECT
            }
        } else if new.callees.is_empty() {
            NO_CALL
        } else if intersects(&old.transitive_callees, &new.transitive_callees) {
            SAME_TRANSITIVE_CALLEE
        } else if old.has_unmatched_callee && new.has_unmatched_callee {
            BOTH_UNMATCHED_CALLEES
        } else {
            OTHER_CALLEE
        }
    }

    /// Scores `equation`, assuming that all its sites have the shift from `old` to `new`. Returns
    /// `None` if a count is missing.
    fn score_flow(&self, equation: &FlowEquation, old: Point, new: Point) -> Option<f32> {
        let shift = new - old;
        let count = |&site: &u32| {
            let point = self.new.site_list.points[site as usize];
            let shift =
                if point.line == new.line { shift } else { Point { discriminator: 0, ..shift } };
            self.counts.get(&(point - shift)).map(|&count| count as f32)
        };
        let side = |sites: &[u32]| sites.iter().map(count).sum::<Option<f32>>();
        let (sources, sinks) = (side(&equation.sources)?, side(&equation.sinks)?);
        let (difference, size) = ((sources - sinks).abs(), sources.max(sinks));
        let weight = if self.has_probes { PROBE_FLOW_WEIGHT } else { LINE_FLOW_WEIGHT };
        // Allow two standard deviations of sampling noise.
        let noise = 2.0 * size.sqrt();
        Some(if size == 0.0 {
            0.2 * weight
        } else if difference <= 0.05 * size + noise.min(0.2 * size) {
            weight
        } else if difference > 0.3 * size + noise {
            -weight
        } else {
            0.0
        })
    }
}
