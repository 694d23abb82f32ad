//! Extracts anchors (call sites) from IR and from a profile as LLVM 22 does, for LLVM's algorithm
//! and its staleness statistics.

use std::collections::BTreeMap;

use sampleprof_runtime::matching::{Anchor, Location};

use super::names::Guid;
use super::site_list::{FlattenedProfile, LocationScheme};
use super::unit::CompileUnit;
use crate::ir::{Function, Operation};

/// The placeholder callee of an indirect call, and of a profile call site with several callees.
const UNKNOWN_INDIRECT_CALLEE: Guid = Guid(0);

/// A function's calls, and all locations that LLVM maps: the calls and any probes.
pub(super) struct Anchors {
    pub(super) calls: Vec<Anchor<Guid>>,
    pub(super) locations: Vec<Location>,
}

impl CompileUnit<'_> {
    pub(super) fn find_anchors(&self, function: &Function, scheme: LocationScheme) -> Anchors {
        let mut callee_by_location = BTreeMap::new();
        for instruction in &function.instructions {
            let mut callee = match instruction.operation {
                Operation::Call(alias) if self.module.aliases.contains_key(&alias) => {
                    Some(UNKNOWN_INDIRECT_CALLEE)
                }
                Operation::Call(callee) => Some(self.guid(callee)),
                Operation::IndirectCall => Some(UNKNOWN_INDIRECT_CALLEE),
                Operation::Probe(_) if scheme == LocationScheme::Probes => None,
                _ => continue,
            };
            let mut location = self.compute_location(instruction, scheme);
            // An inlined instruction counts as a call at its outermost call site.
            let frames = || self.module.frames(instruction.debug_loc);
            if let (Some(_), Some((inlinee, call))) =
                (location, frames().zip(frames().skip(1)).last())
            {
                callee = Some(Guid::from_name(self.module.name(inlinee.subprogram.name)));
                location = scheme.compute_location(call);
            }
            if let Some(location) = location {
                callee_by_location.entry(location).or_insert(callee);
            }
        }
        let calls = callee_by_location
            .iter()
            .filter_map(|(&location, &callee)| callee.map(|callee| Anchor { location, callee }));
        Anchors { calls: calls.collect(), locations: callee_by_location.into_keys().collect() }
    }
}

impl FlattenedProfile {
    /// Returns the call sites, excluding those with a negative line offset.
    pub(super) fn find_anchors(&self) -> Vec<Anchor<Guid>> {
        let sites = self.sites.iter().filter(|(location, _)| location.line & 0x8000 == 0);
        let anchors = sites.filter_map(|(&location, site)| match site.callees[..] {
            [] => None,
            [callee] => Some(Anchor { location, callee }),
            _ => Some(Anchor { location, callee: UNKNOWN_INDIRECT_CALLEE }),
        });
        anchors.collect()
    }
}
