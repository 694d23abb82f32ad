//! An IR module with its names and locations in the form that a profile uses.

use sampleprof_runtime::matching::Location;

use super::names::{Guid, canonicalize_name};
use super::site_list::LocationScheme;
use crate::ir::{Function, Instruction, Linkage, Module, Operation, SuffixElision, Symbol};

/// A module, with the GUID of each symbol.
pub(super) struct CompileUnit<'a> {
    pub(super) module: &'a Module,
    /// Whether the profile's names keep their `.__uniq.` suffixes.
    keep_unique_suffix: bool,
    guids: Vec<Guid>,
}

impl<'a> CompileUnit<'a> {
    pub(super) fn new(module: &'a Module, keep_unique_suffix: bool) -> Self {
        let guid = |name| {
            Guid::from_name(canonicalize_name(name, SuffixElision::Selected, keep_unique_suffix))
        };
        Self { module, keep_unique_suffix, guids: module.names().map(guid).collect() }
    }

    pub(super) fn guid(&self, symbol: Symbol) -> Guid {
        self.guids[symbol.index()]
    }

    /// Iterates over the GUID and canonical name of each symbol.
    pub(super) fn names(&self) -> impl Iterator<Item = (Guid, &'a [u8])> {
        let canonicalize =
            |name| canonicalize_name(name, SuffixElision::Selected, self.keep_unique_suffix);
        self.guids.iter().copied().zip(self.module.names().map(canonicalize))
    }

    /// Returns the pseudo-probe checksum of the function `name`.
    pub(super) fn checksum(&self, name: Guid) -> Option<u64> {
        self.module.checksums.get(&name.0).copied()
    }

    /// Returns the location of `instruction` in its innermost inlined frame.
    pub(super) fn compute_location(
        &self,
        instruction: &Instruction,
        scheme: LocationScheme,
    ) -> Option<Location> {
        match (scheme, instruction.operation) {
            (LocationScheme::Probes, Operation::Probe(line)) => {
                Some(Location { line, discriminator: 0 })
            }
            (LocationScheme::Probes, Operation::Other) => None,
            _ => scheme.compute_location(self.module.frames(instruction.debug_loc).next()?),
        }
    }

    /// The functions for which the compiler loads a profile. IR built without a profile has no
    /// `"use-sample-profile"` attributes, in which case all functions are returned.
    pub(super) fn profiled_functions(&self) -> impl DoubleEndedIterator<Item = &Function> {
        let functions = &self.module.functions;
        let any_marked = functions.iter().any(|function| function.attributes.use_sample_profile);
        functions
            .iter()
            .filter(move |function| function.attributes.use_sample_profile == any_marked)
    }

    /// The name under which the compiler looks up the profile of `function`.
    pub(super) fn profile_name(&self, function: &Function) -> Guid {
        let name = self.module.name(function.name);
        Guid::from_name(canonicalize_name(
            name,
            function.attributes.elision,
            self.keep_unique_suffix,
        ))
    }

    /// Whether the pseudo-probe checksum of `function` differs from `checksum`.
    pub(super) fn is_stale(&self, function: &Function, checksum: u64) -> bool {
        let ir_checksum = self.checksum(self.profile_name(function));
        function.linkage != Linkage::AvailableExternally
            && ir_checksum.is_some_and(|ir_checksum| ir_checksum != checksum)
    }
}
