//! Detects renames: pairs each orphan (a profiled function that is not in the IR) with at most one
//! unprofiled function.
//!
//! Most unprofiled functions are only cold, and most orphans may belong to units that were not
//! given. A rename therefore needs at least two of three kinds of evidence: similar names, similar
//! bodies, and evidence (usually from a caller) that the orphan was replaced or removed. The search
//! runs in rounds: each function renamed in one round is examined as a caller in the next round.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::programs::ProgramPair;
use super::score::PairScorer;
use crate::matching::inputs::MatchInputs;
use crate::matching::names::{Guid, intersect_sorted, to_sorted_set, unique_suffix};
use crate::matching::site_list::{LocationScheme, SiteList};

/// Minimum score of a rename. Body similarity contributes up to 1, and the following name and
/// caller scores are added to it.
const MIN_RENAME_SCORE: f32 = 0.8;
const SAME_QUALIFIED_NAME: f32 = 0.6;
const SAME_TEMPLATE_NAME: f32 = 0.5;
const SAME_WORDS: f32 = 0.45;
const SAME_CALL_SITE: f32 = 0.45;
const MAYBE_IN_OTHER_UNIT: f32 = -0.2;

const MAX_ROUNDS: usize = 32;
/// A feature (see [`extract_features`]) is ignored if more than this many new functions have it,
/// because it is too common to identify a function.
const MAX_FUNCTIONS_PER_FEATURE: usize = 24;
/// Maximum number of new functions with common features that are compared with one orphan.
const MAX_CANDIDATES: usize = 6;

/// (old, new) function names.
type NamePair = (Guid, Guid);

pub(super) fn find_renames(programs: &mut ProgramPair, inputs: &MatchInputs) {
    if !programs.old.keys().any(|&name| programs.is_orphan(name)) {
        return;
    }
    let feature_index = build_feature_index(programs);

    // An orphan that is not known to be removed is assumed to be in a unit that was not given, in
    // two cases. (1) The profile shows the orphan inlined: its caller must be in such a unit. (2)
    // The orphan and the candidate are static functions with different file suffixes (`.__uniq.`),
    // and the candidate's suffix also occurs in the profile, so the difference is not due to a
    // renamed file.
    let inlined: HashSet<_> =
        inputs.profile.values().flat_map(|flattened| &flattened.inlinees).collect();
    let file_suffix = |name: &Guid| unique_suffix(inputs.name_texts.get(name)?);
    let old_files: HashSet<_> = inputs.profile.keys().filter_map(file_suffix).collect();
    let is_in_other_unit = |(old, new): NamePair| {
        let is_other_file =
            |own| old_files.contains(own) && file_suffix(&old).is_some_and(|other| other != own);
        inlined.contains(&old) || file_suffix(&new).is_some_and(is_other_file)
    };

    let profiled = programs.old.keys().copied();
    let mut callers = to_sorted_set(profiled.filter(|&name| !programs.is_orphan(name)));
    let mut same_call_site: HashSet<NamePair> = HashSet::default();
    let mut searched: HashSet<(Guid, bool)> = HashSet::default();
    for _ in 0..MAX_ROUNDS {
        let mut candidates: Vec<NamePair> = callers
            .par_iter()
            .flat_map_iter(|&caller| find_replaced_callees(programs, caller))
            .collect();
        same_call_site.extend(&candidates);
        let removed = find_removed_functions(programs, inputs);
        let orphans = programs.old.keys().filter(|&&name| programs.is_orphan(name));
        let orphans = orphans.map(|&name| (name, removed.contains(&name)));
        let orphans = Vec::from_iter(orphans.filter(|&search| searched.insert(search)));
        candidates.par_extend(orphans.par_iter().flat_map_iter(|&(old, is_removed)| {
            find_candidates(programs, &feature_index, old, is_removed)
                .into_iter()
                .map(move |new| (old, new))
        }));
        candidates.sort_unstable();
        candidates.dedup();

        let score_candidate = |&pair: &NamePair| {
            let caller_score = if same_call_site.contains(&pair) {
                SAME_CALL_SITE
            } else if removed.contains(&pair.0) {
                0.0
            } else if is_in_other_unit(pair) {
                return None;
            } else {
                MAYBE_IN_OTHER_UNIT
            };
            Some((score_rename(programs, pair, caller_score)?, pair))
        };
        let mut scored: Vec<_> = candidates.par_iter().filter_map(score_candidate).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        callers.clear();
        for (_, (old, new)) in scored {
            if programs.is_orphan(old) && programs.rename_targets.insert(new) {
                programs.renames.insert(old, new);
                callers.push(old);
            }
        }
        if callers.is_empty() {
            break;
        }
    }
}

/// Maps each feature (see [`extract_features`]) to the unprofiled new functions that have it.
fn build_feature_index(programs: &ProgramPair) -> HashMap<Guid, Vec<Guid>> {
    let new = programs.new;
    let is_candidate = |&name: &Guid| programs.is_unmatched(name) && new.is_defined(name);
    let unmatched = to_sorted_set(new.names().filter(is_candidate));
    let get_features =
        |&name: &Guid| extract_features(programs, name, &new[new.body_ids(name)[0]].site_list);
    let features: Vec<_> = unmatched.par_iter().map(get_features).collect();
    let mut feature_index: HashMap<Guid, Vec<Guid>> = HashMap::default();
    for (name, features) in unmatched.into_iter().zip(features) {
        for key in features {
            feature_index.entry(key).or_default().push(name);
        }
    }
    feature_index
}

/// Returns the orphans that were removed from the given units: the orphans known to be deleted, and
/// the orphans that were inlined or called directly by a function that is in the IR or was itself
/// removed.
fn find_removed_functions(programs: &ProgramPair, inputs: &MatchInputs) -> HashSet<Guid> {
    let mut removed = programs.find_deleted_functions(&inputs.profile, &inputs.old);
    let find_body = |old: Guid| programs.new.get(programs.new_name(old));
    let present = programs.old.keys().filter(|&&name| find_body(name).is_some());
    let mut pending = Vec::from_iter(present.chain(&removed).copied());
    while let Some(caller) = pending.pop() {
        let is_direct = find_body(caller)
            .is_some_and(|new| new.site_list.sites.iter().all(|site| !site.has_indirect_call));
        let sites = programs.old[&caller].sites.iter();
        let targets =
            sites.filter(|site| is_direct && site.callees.len() == 1).map(|site| site.callees[0]);
        let direct_callees = targets.chain(inputs.profile[&caller].inlinees.iter().copied());
        pending.extend(
            direct_callees.filter(|&name| programs.is_sampled_orphan(name) && removed.insert(name)),
        );
    }
    removed
}

/// Returns the (orphan, unprofiled function) pairs that are called at aligned sites of `caller`.
fn find_replaced_callees(programs: &ProgramPair, caller: Guid) -> Vec<NamePair> {
    let old = &programs.old[&caller];
    let is_sampled_orphan = |&name: &Guid| programs.is_sampled_orphan(name);
    let new = programs.new.get(programs.new_name(caller));
    let Some(new) = new.filter(|_| old.calls().any(|(_, callee)| is_sampled_orphan(&callee)))
    else {
        return Vec::new();
    };
    let mut pairs = Vec::new();
    for (from, to) in PairScorer::new(programs, old, new).align_bodies().pairs {
        for &orphan in old.sites[from].callees.iter().filter(|name| is_sampled_orphan(name)) {
            let unmatched = |name: &Guid| programs.is_unmatched(*name);
            for new_callee in new.site_list.sites[to].callees.iter().copied().filter(unmatched) {
                // The new callee may be a wrapper of the renamed function.
                let wrapper = programs.new.get(new_callee).into_iter();
                let inner = wrapper.flat_map(|body| body.site_list.calls()).map(|call| call.1);
                let inner = inner.take(MAX_CANDIDATES).filter(unmatched);
                pairs.extend(inner.chain([new_callee]).map(|new_callee| (orphan, new_callee)));
            }
        }
    }
    pairs
}

/// Returns a function's search keys: qualified name, template name, words, callees and checksum.
fn extract_features(programs: &ProgramPair, name: Guid, site_list: &SiteList) -> Vec<Guid> {
    let demangled = programs.demangled_name(name).into_iter().flat_map(|demangled| {
        demangled.words.iter().chain([&demangled.qualified_name, &demangled.template_name])
    });
    let callees = site_list.calls().map(|(_, callee)| programs.new_name(callee));
    let checksum = (site_list.checksum != 0).then_some(Guid(site_list.checksum));
    to_sorted_set(demangled.copied().chain(callees).chain(checksum))
}

/// Returns the new functions that share the rarest features with `old`. Unless `is_removed`, only
/// the qualified name is used.
fn find_candidates(
    programs: &ProgramPair,
    feature_index: &HashMap<Guid, Vec<Guid>>,
    old: Guid,
    is_removed: bool,
) -> Vec<Guid> {
    let keys = match programs.demangled_name(old) {
        _ if is_removed => extract_features(programs, old, &programs.old[&old]),
        demangled => Vec::from_iter(demangled.map(|demangled| demangled.qualified_name)),
    };
    let mut votes: BTreeMap<Guid, f32> = BTreeMap::new();
    let postings = keys.iter().filter_map(|key| feature_index.get(key));
    for names in postings.filter(|names| names.len() <= MAX_FUNCTIONS_PER_FEATURE) {
        for &name in names.iter().filter(|&&name| programs.is_unmatched(name)) {
            *votes.entry(name).or_default() += 1.0 / names.len() as f32;
        }
    }
    let mut ranked = Vec::from_iter(votes);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    // Instantiations of one template are all similar, so only a caller can distinguish them.
    let is_ambiguous_instantiation = |&new: &Guid| {
        let names = programs.demangled_name(old).zip(programs.demangled_name(new));
        names.is_some_and(|(old, new)| {
            old.template_name == new.template_name
                && old.qualified_name != new.qualified_name
                && feature_index[&new.template_name].len() > 1
        })
    };
    ranked
        .into_iter()
        .map(|(name, _)| name)
        .filter(|new| !is_ambiguous_instantiation(new))
        .take(MAX_CANDIDATES)
        .collect()
}

/// Whether `new`, which is called where `old` was, is a modified clone of `old`.
pub(super) fn is_clone(programs: &ProgramPair, old: Guid, new: Guid) -> bool {
    programs.is_unmatched(new) && score_rename(programs, (old, new), SAME_CALL_SITE).is_some()
}

/// Scores `new` as a rename of `old`. Returns `None` below `MIN_RENAME_SCORE`.
fn score_rename(programs: &ProgramPair, (old, new): NamePair, caller_score: f32) -> Option<f32> {
    let name_score = match programs.demangled_name(old).zip(programs.demangled_name(new)) {
        Some((old, new)) if old.qualified_name == new.qualified_name => SAME_QUALIFIED_NAME,
        Some((old, new)) if old.template_name == new.template_name => SAME_TEMPLATE_NAME,
        Some((old, new)) => {
            let common = 2 * intersect_sorted(&old.words, &new.words).count();
            SAME_WORDS * common as f32 / (old.words.len() + new.words.len()).max(1) as f32
        }
        None => 0.0,
    };
    let (old, new) = (&programs.old[&old], programs.new.get(new)?);
    let scorer = PairScorer::new(programs, old, new);
    let ideal_score = scorer.compute_ideal_score();
    let same_checksum =
        programs.scheme == LocationScheme::Probes && old.checksum == new.site_list.checksum;
    let score =
        if same_checksum { ideal_score } else { scorer.align_bodies().score.min(ideal_score) };
    // The denominator lowers the score in two cases: a small function resembles many functions by
    // chance, and any function aligns with a much larger function.
    let excess = new.site_list.sites.len().saturating_sub(2 * old.sites.len()) as f32;
    let body_score = score / (ideal_score + 6.0 + 0.3 * excess);
    Some(body_score + name_score + caller_score).filter(|&score| score >= MIN_RENAME_SCORE)
}
