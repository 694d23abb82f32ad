//! Reproduces LLVM 22's `-salvage-stale-profile -salvage-unused-profile`. For each unit, it aligns
//! calls by callee name, and treats two callees as a rename if their own calls are similar.
//!
//! LLVM's quirks are preserved: lines without a call never move, the locations of a renamed
//! function are not mapped, and a rename takes effect as soon as the two functions have been
//! compared, even if the alignment does not use that pair.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sampleprof_runtime::matching::{
    Anchor, Location, Point, common_subsequence, compute_match_states, is_similar, map_locations,
    top_down,
};

use super::inputs::MatchInputs;
use super::mapping::{FunctionMapping, MatchResult, TargetLocation};
use super::names::{Guid, base_name};
use super::site_list::LocationScheme;
use super::statistics::ModuleMatchStates;
use super::unit::CompileUnit;
use crate::ir::{Function, Instruction, Linkage, Operation};

/// Minimum number of IR blocks, and of profile lines, for a similarity comparison.
const MIN_RENAME_SIZE: usize = 5;

/// Maps IR locations to profile locations.
type LocationMap = BTreeMap<Location, Location>;

/// Returns the mapping equivalent to LLVM's salvage, and the match states of each unit.
pub(super) fn match_program(inputs: &MatchInputs) -> (MatchResult, Vec<ModuleMatchStates>) {
    let matchers: Vec<_> =
        inputs.units.par_iter().map(|unit| ModuleMatcher::match_module(inputs, unit)).collect();
    let mut match_result = MatchResult::default();
    // Units are matched independently and may disagree about a shared function. The first unit's
    // result is used.
    for matcher in &matchers {
        let (unit, renames) = (matcher.unit, matcher.module_states.renames.iter());
        let renamed = renames.filter(|&(_, &old)| !inputs.new.has_symbol(old));
        let renamed = renamed.map(|(&new, &old)| (old, new));
        let unrenamed = unit
            .profiled_functions()
            .map(|function| unit.guid(function.name))
            .map(|name| (name, name));
        for (old, new) in unrenamed.chain(renamed) {
            match_result.mappings.entry(old).or_insert_with(|| {
                if old != new {
                    match_result.renames.insert(old, new);
                }
                let mut mapping = FunctionMapping {
                    name: new,
                    checksum: unit.checksum(new).unwrap_or(0),
                    ..FunctionMapping::default()
                };
                if let Some(map) = matcher.maps.get(&old) {
                    invert_location_map(inputs, map, &mut mapping);
                }
                mapping
            });
        }
    }
    let module_states = matchers.into_iter().map(|matcher| matcher.module_states);
    (match_result, module_states.collect())
}

/// LLVM maps each IR location to the profile location from which it reads samples. This function
/// inverts `map` into `mapping`, so that each sample goes to every IR location that would read it.
fn invert_location_map(inputs: &MatchInputs, map: &LocationMap, mapping: &mut FunctionMapping) {
    let (Some(old), Some(new)) = (inputs.profile.get(&mapping.name), inputs.new.get(mapping.name))
    else {
        return;
    };
    let to_point = |&location: &Location| inputs.scheme.to_point(location);
    let mut ir_locations: HashMap<Point, Vec<TargetLocation>> = HashMap::default();
    for (from, to) in map {
        ir_locations
            .entry(to_point(to))
            .or_default()
            .push(TargetLocation::in_function(to_point(from)));
    }
    let redirected = HashSet::from_iter(map.keys().map(to_point));
    for (location, site) in &old.sites {
        let old_point = to_point(location);
        let mut destinations = ir_locations.get(&old_point).cloned().unwrap_or_default();
        if !redirected.contains(&old_point)
            && (destinations.is_empty() || new.site_list.index_of(old_point).is_some())
        {
            destinations.push(TargetLocation::in_function(old_point));
        }
        for &callee in &site.callees {
            mapping.calls.insert((old_point, callee), destinations.clone());
        }
        mapping.lines.insert(old_point, destinations);
    }
}

/// A call in the IR or in the profile, with the data needed to rule out a rename cheaply. "This
/// side" is whichever of the two contains the call.
struct Call {
    callee: Guid,
    /// The hash of the callee's base name, if the callee exists only on this side.
    base_name_hash: Option<Guid>,
    /// Whether the callee exists only on this side and has at least `MIN_RENAME_SIZE` IR blocks or
    /// profile lines.
    is_comparable: bool,
}

impl Call {
    fn may_be_rename_of(&self, other: &Self) -> bool {
        self.is_comparable && other.is_comparable
            || self.base_name_hash.is_some() && self.base_name_hash == other.base_name_hash
    }

    /// Two calls can match only if they have one of these keys in common.
    fn keys(&self) -> impl Iterator<Item = Guid> {
        const COMPARABLE: Guid = Guid(1);
        let is_comparable = self.is_comparable.then_some(COMPARABLE);
        [self.callee].into_iter().chain(self.base_name_hash).chain(is_comparable)
    }
}

struct ModuleMatcher<'a> {
    inputs: &'a MatchInputs<'a>,
    unit: &'a CompileUnit<'a>,
    /// Every function that the unit defines or declares.
    symbols: HashSet<Guid>,
    without_profile: HashMap<Guid, &'a Function>,
    /// Whether each compared (new, old) pair is a rename.
    rename_cache: HashMap<(Guid, Guid), bool>,
    module_states: ModuleMatchStates,
    maps: HashMap<Guid, LocationMap>,
}

impl<'a> ModuleMatcher<'a> {
    fn match_module(inputs: &'a MatchInputs, unit: &'a CompileUnit) -> Self {
        let functions = &unit.module.functions;
        let defined = || functions.iter().map(|function| (unit.profile_name(function), function));
        let symbols =
            functions.iter().map(|function| &function.name).chain(&unit.module.declarations);
        let is_new =
            |name: &Guid| !inputs.has_hashed_names && !inputs.old_program_names.contains(name);
        let mut matcher = Self {
            inputs,
            unit,
            symbols: symbols
                .map(|&name| unit.guid(name))
                .chain(defined().map(|entry| entry.0))
                .collect(),
            without_profile: defined().filter(|(name, _)| is_new(name)).collect(),
            rename_cache: HashMap::default(),
            module_states: ModuleMatchStates::default(),
            maps: HashMap::default(),
        };
        for function in sort_top_down(unit) {
            matcher.match_function(function);
        }
        matcher
    }

    fn match_function(&mut self, function: &Function) {
        let (name, scheme) = (self.unit.profile_name(function), self.inputs.scheme);
        let old_name = self.module_states.renames.get(&name).unwrap_or(&name);
        let Some(flattened) = self.inputs.profile.get(old_name) else {
            return;
        };
        let (ir, profile) = (self.unit.find_anchors(function, scheme), flattened.find_anchors());
        let pairs = self.align_anchors(&ir.calls, &profile);
        let is_mapped =
            scheme != LocationScheme::Probes || self.unit.is_stale(function, flattened.checksum);
        let map = is_mapped.then(|| map_locations(&ir.locations, &pairs));
        let states = compute_match_states(&ir.calls, &profile, map.as_ref());
        let name = self.unit.guid(function.name);
        let states = profile.iter().map(|anchor| anchor.location).zip(states);
        self.module_states.states.insert(name, states.collect());
        self.maps.extend(map.map(|map| (name, map)));
    }

    fn align_anchors(
        &mut self,
        ir: &[Anchor<Guid>],
        profile: &[Anchor<Guid>],
    ) -> Vec<(Location, Location)> {
        let call = |callee: Guid, size: Option<usize>| Call {
            callee,
            base_name_hash: size
                .and_then(|_| base_name(self.inputs.name_texts.get(&callee)?))
                .map(|name| Guid::from_name(name.as_bytes())),
            is_comparable: size >= Some(MIN_RENAME_SIZE),
        };
        let new_call = |&Anchor { callee, .. }: &Anchor<Guid>| {
            let function = self.without_profile.get(&callee);
            call(callee, function.map(|function| function.blocks as usize))
        };
        let old_call = |&Anchor { callee, .. }: &Anchor<Guid>| {
            let flattened = self.inputs.profile.get(&callee);
            let lines = flattened.map_or(0, |flattened| flattened.sites.len());
            call(callee, (!self.symbols.contains(&callee)).then_some(lines))
        };
        let new = Vec::from_iter(ir.iter().map(new_call));
        let old = Vec::from_iter(profile.iter().map(old_call));

        // Without a common key, the search would take quadratic time to find no match.
        let old_keys = HashSet::from_iter(old.iter().flat_map(Call::keys));
        let mut new_keys = new.iter().flat_map(Call::keys);
        if !new_keys.any(|key| old_keys.contains(&key)) {
            return Vec::new();
        }
        let pairs = common_subsequence(new.len(), old.len(), |x, y| {
            let (new, old) = (&new[x], &old[y]);
            new.callee == old.callee || new.may_be_rename_of(old) && self.is_renamed(new, old)
        });
        pairs.into_iter().map(|(x, y)| (ir[x].location, profile[y].location)).collect()
    }

    fn is_renamed(&mut self, new: &Call, old: &Call) -> bool {
        let pair = (new.callee, old.callee);
        if let Some(&is_rename) = self.rename_cache.get(&pair) {
            return is_rename;
        }
        let is_rename = new.base_name_hash.is_some() && new.base_name_hash == old.base_name_hash
            || self.has_similar_body(pair);
        self.rename_cache.insert(pair, is_rename);
        if is_rename {
            self.module_states.renames.insert(new.callee, old.callee);
        }
        is_rename
    }

    fn has_similar_body(&self, (new, old): (Guid, Guid)) -> bool {
        let (flattened, scheme) = (&self.inputs.profile[&old], self.inputs.scheme);
        if scheme == LocationScheme::Probes && self.unit.checksum(new) == Some(flattened.checksum) {
            return true;
        }
        let ir = self.unit.find_anchors(self.without_profile[&new], scheme).calls;
        let profile = flattened.find_anchors();
        is_similar(ir.len(), profile.len(), |x, y| {
            let pair = (ir[x].callee, profile[y].callee);
            pair.0 == pair.1 || self.rename_cache.get(&pair) == Some(&true)
        })
    }
}

/// Sorts the profiled functions so that callers precede callees. Within a call cycle, callees come
/// first, as in LLVM. The order matters because it determines whether a function's rename is
/// already known when that function is matched.
fn sort_top_down<'a>(unit: &'a CompileUnit) -> Vec<&'a Function> {
    let mut functions = Vec::from_iter(unit.profiled_functions());
    functions.sort_by_key(|function| function.linkage == Linkage::Local);
    let index: HashMap<_, _> = functions.iter().map(|function| function.name).zip(0..).collect();
    let callee = |instruction: &Instruction| match instruction.operation {
        Operation::Call(callee) => index.get(&callee).copied(),
        _ => None,
    };
    let callees = |function: &&Function| function.instructions.iter().filter_map(callee).collect();
    let order = top_down(&Vec::from_iter(functions.iter().map(callees)));
    order.into_iter().map(|index| functions[index]).collect()
}
