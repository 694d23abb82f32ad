//! The statistics of `-report-profile-staleness`, as LLVM 22 defines them, summed over units.
//!
//! The statistics count function totals, not body samples. A function that several units define is
//! counted once per unit, and samples under a recovered call site can be counted twice.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use sampleprof_runtime::matching::{Location, MatchState, compute_match_states};

use super::inputs::MatchInputs;
use super::mapping::MatchResult;
use super::names::Guid;
use super::report::{CountWithSamples, Statistics};
use super::samples::{FunctionSamples, saturating_sum};
use super::site_list::LocationScheme;
use super::unit::CompileUnit;
use crate::ir::Linkage;

/// The call site states and renames of one unit.
#[derive(Default)]
pub(super) struct ModuleMatchStates {
    /// The state of each profiled call site, by function.
    pub(super) states: HashMap<Guid, HashMap<Location, MatchState>>,
    /// Maps new names to old names.
    pub(super) renames: BTreeMap<Guid, Guid>,
}

impl ModuleMatchStates {
    /// Extracts the states of `unit` from a whole-program result. `old_names` is the inverse of
    /// `match_result.renames`.
    pub(super) fn from_match_result(
        inputs: &MatchInputs,
        unit: &CompileUnit,
        match_result: &MatchResult,
        old_names: &HashMap<Guid, Guid>,
    ) -> Self {
        let mut module_states = Self::default();
        for function in unit.profiled_functions() {
            let new = unit.guid(function.name);
            let old = *old_names.get(&new).unwrap_or(&new);
            let (Some(flattened), Some(mapping)) =
                (inputs.profile.get(&old), match_result.mappings.get(&old))
            else {
                continue;
            };
            if old != new {
                module_states.renames.insert(new, old);
            }
            let profile = flattened.find_anchors();
            let before = compute_match_states(
                &unit.find_anchors(function, inputs.scheme).calls,
                &profile,
                None,
            );
            let states = profile.iter().zip(before).map(|(anchor, before)| {
                let point = inputs.scheme.to_point(anchor.location);
                let is_mapped = |&callee: &Guid| {
                    mapping
                        .calls
                        .get(&(point, callee))
                        .is_none_or(|destinations| !destinations.is_empty())
                };
                let after = flattened.sites[&anchor.location].callees.iter().any(is_mapped);
                (anchor.location, MatchState::new(!before.is_mismatch(), Some(after)))
            });
            module_states.states.insert(old, states.collect());
        }
        module_states
    }
}

/// Computes the staleness statistics of a profile across all units.
pub(super) struct StalenessCounter<'a> {
    /// The function and call site counts, which do not depend on sample counts.
    pub(super) base_statistics: Statistics,
    /// The indices of the units that define each top-level function of the profile.
    defining_units: HashMap<Guid, Vec<usize>>,
    units: Vec<UnitCounter<'a>>,
}

/// Counts samples against the functions of one unit.
struct UnitCounter<'a> {
    unit: &'a CompileUnit<'a>,
    module_states: ModuleMatchStates,
    old_names: HashSet<Guid>,
    has_probes: bool,
}

impl<'a> StalenessCounter<'a> {
    pub(super) fn new(inputs: &'a MatchInputs, module_states: Vec<ModuleMatchStates>) -> Self {
        let mut staleness_counter = Self {
            base_statistics: Statistics::default(),
            defining_units: HashMap::default(),
            units: Vec::new(),
        };
        let (base_statistics, has_probes) =
            (&mut staleness_counter.base_statistics, inputs.scheme == LocationScheme::Probes);
        for (unit, module_states) in inputs.units.iter().zip(module_states) {
            let profiled = unit.profiled_functions();
            for function in
                profiled.filter(|function| function.linkage != Linkage::AvailableExternally)
            {
                let own_name = unit.profile_name(function);
                let old_name = module_states.renames.get(&own_name);
                base_statistics.renamed.count += u64::from(old_name.is_some());
                let name = *old_name.unwrap_or(&own_name);
                let Some(checksum) = inputs.top_level_checksums.get(&name) else {
                    continue;
                };
                let defining_units = staleness_counter.defining_units.entry(name).or_default();
                defining_units.push(staleness_counter.units.len());
                base_statistics.functions.count += 1;
                let is_stale = has_probes
                    && unit.checksum(name).is_some_and(|ir_checksum| ir_checksum != *checksum);
                base_statistics.stale_checksums.count += u64::from(is_stale);
                let states = module_states.states.get(&name);
                for &state in states.into_iter().flat_map(HashMap::values) {
                    base_statistics.call_sites += 1;
                    base_statistics.add_site(state, CountWithSamples::ONE);
                }
            }
            let old_names = module_states.renames.values().copied().collect();
            staleness_counter.units.push(UnitCounter {
                unit,
                module_states,
                old_names,
                has_probes,
            });
        }
        staleness_counter
    }

    /// Returns the sample counts that one top-level function or context contributes.
    pub(super) fn count_samples(&self, samples: &FunctionSamples) -> Statistics {
        let mut statistics = Statistics::default();
        for &unit_index in self.defining_units.get(&samples.name).into_iter().flatten() {
            let unit = &self.units[unit_index];
            statistics.functions += CountWithSamples::from_samples(samples.total);
            statistics.renamed +=
                CountWithSamples::from_samples(unit.count_renamed_samples(samples));
            statistics.stale_checksums +=
                CountWithSamples::from_samples(unit.count_stale_samples(samples));
            unit.count_sites(samples, &mut statistics);
        }
        statistics
    }
}

impl Statistics {
    fn add_site(&mut self, state: MatchState, amount: CountWithSamples) {
        if state == MatchState::RecoveredMismatch {
            self.recovered_call_sites += amount;
        }
        if state == MatchState::RecoveredMismatch || state.is_mismatch() {
            self.invalid_call_sites += amount;
        }
    }
}

impl UnitCounter<'_> {
    fn sum_over_inlinees(
        &self,
        samples: &FunctionSamples,
        count_fn: fn(&Self, &FunctionSamples) -> u64,
    ) -> u64 {
        saturating_sum(samples.inlinees.iter().map(|inlinee| count_fn(self, inlinee)))
    }

    fn count_renamed_samples(&self, samples: &FunctionSamples) -> u64 {
        if self.old_names.contains(&samples.name) {
            samples.total
        } else {
            self.sum_over_inlinees(samples, Self::count_renamed_samples)
        }
    }

    fn count_stale_samples(&self, samples: &FunctionSamples) -> u64 {
        match self.unit.checksum(samples.name).filter(|_| self.has_probes) {
            None => 0,
            Some(checksum) if checksum != samples.checksum => samples.total,
            Some(_) => self.sum_over_inlinees(samples, Self::count_stale_samples),
        }
    }

    fn count_sites(&self, samples: &FunctionSamples, statistics: &mut Statistics) {
        let states = self.module_states.states.get(&samples.name);
        let Some(states) = states.filter(|states| !states.is_empty()) else {
            return;
        };
        let state = |location| *states.get(&location).unwrap_or(&MatchState::InitialMatch);
        for line in &samples.lines {
            statistics.add_site(state(line.location), CountWithSamples::from_samples(line.count));
        }
        for inlinee in &samples.inlinees {
            statistics
                .add_site(state(inlinee.location), CountWithSamples::from_samples(inlinee.total));
            if !state(inlinee.location).is_mismatch() {
                self.count_sites(inlinee, statistics);
            }
        }
    }
}
