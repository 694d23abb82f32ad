//! The inputs of both matching algorithms, collected from the profile and the IR.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use sampleprof_runtime::codec::Name;
use sampleprof_runtime::hooks::md5;

use super::names::{Guid, unique_suffix};
use super::program::ProgramIndex;
use super::site_list::{FlattenedProfile, LocationScheme};
use super::store::TreeReader;
use super::unit::CompileUnit;
use crate::error::{Error, Result};
use crate::ir::{Module, Operation};
use crate::profile::Profile;

pub(super) struct MatchInputs<'a> {
    pub(super) scheme: LocationScheme,
    /// Whether the profile is context-sensitive.
    pub(super) has_contexts: bool,
    /// Whether the profile stores MD5 hashes instead of names.
    pub(super) has_hashed_names: bool,
    pub(super) profile: HashMap<Guid, FlattenedProfile>,
    /// The checksum of each function that has a top-level profile or a context.
    pub(super) top_level_checksums: HashMap<Guid, u64>,
    pub(super) units: Vec<CompileUnit<'a>>,
    pub(super) new: ProgramIndex,
    /// Empty if the old IR is not given.
    pub(super) old: ProgramIndex,
    /// The functions known to exist in the old program, with or without samples.
    pub(super) old_program_names: HashSet<Guid>,
    /// Maps each GUID to its name, if the profile or the IR contains that name as text.
    pub(super) name_texts: HashMap<Guid, &'a [u8]>,
}

impl<'a> MatchInputs<'a> {
    pub(super) fn new(
        profile: &'a Profile,
        reader: &TreeReader<'a>,
        ir: &'a [Module],
        old_ir: &'a [Module],
    ) -> Result<Self> {
        let scheme = detect_location_scheme(profile, ir)?;
        if !old_ir.is_empty() {
            self::detect_location_scheme(profile, old_ir)?;
        }
        let mut old_program_names = HashSet::from_iter(reader.names().map(|(name, _)| name));
        // LLVM does not set the unique-suffix flag in an MD5 profile.
        let is_profiled_with_suffix = |name: &[u8]| {
            unique_suffix(name).is_some() && old_program_names.contains(&Guid::from_name(name))
        };
        let keep_unique_suffix = profile.has_unique_suffixes()
            || ir.iter().flat_map(Module::names).any(is_profiled_with_suffix);
        let [units, old_units] = [ir, old_ir].map(|ir| {
            ir.par_iter()
                .map(|module| CompileUnit::new(module, keep_unique_suffix))
                .collect::<Vec<_>>()
        });
        let (new, old) = (ProgramIndex::new(&units, scheme), ProgramIndex::new(&old_units, scheme));
        let listed_symbols = profile.symbols().digests(md5::digest);
        old_program_names.extend(old.names().chain(listed_symbols.into_iter().map(Guid)));

        let mut name_texts =
            HashMap::from_iter(units.iter().chain(&old_units).flat_map(CompileUnit::names));
        for (guid, name) in reader.names() {
            if let Name::Text(text) = name {
                name_texts.insert(guid, text);
            }
        }
        let (mut flattened, mut top_level_checksums) = (HashMap::default(), HashMap::default());
        reader.map_functions(
            |samples, depth| (samples, depth),
            |(samples, depth)| {
                let leaf = samples.context_leaf(depth);
                top_level_checksums.entry(leaf.name).or_insert(leaf.checksum);
                FlattenedProfile::add_tree(&mut flattened, &samples);
                Ok(())
            },
        )?;
        let (has_contexts, has_hashed_names) =
            (profile.flags().contexts, profile.names().has_hashes());
        Ok(Self {
            scheme,
            has_contexts,
            has_hashed_names,
            profile: flattened,
            top_level_checksums,
            units,
            new,
            old,
            old_program_names,
            name_texts,
        })
    }

    pub(super) fn resolve_name(&self, name: Guid) -> Name<'a> {
        self.name_texts.get(&name).map_or(Name::Hash(name.0), |text| Name::Text(text))
    }
}

/// Determines how `profile` identifies locations in `ir`. Fails if only one of `profile` and `ir`
/// uses pseudo-probes.
fn detect_location_scheme(profile: &Profile, ir: &[Module]) -> Result<LocationScheme> {
    let has_probes = |module: &&Module| {
        let mut instructions = module.functions.iter().flat_map(|function| &function.instructions);
        instructions.any(|instruction| matches!(instruction.operation, Operation::Probe(_)))
    };
    let flags = profile.flags();
    let first_with_functions = ir.iter().find(|module| !module.functions.is_empty());
    match (flags.probes, ir.iter().find(has_probes), first_with_functions) {
        (true, None, Some(module)) => Err(Error::IrWithoutProbes.in_file(&module.path)),
        (true, ..) => Ok(LocationScheme::Probes),
        (false, Some(module), _) if !profile.is_empty() => {
            Err(Error::IrWithProbes.in_file(&module.path))
        }
        _ if !ir.iter().any(Module::has_discriminators) => {
            Ok(LocationScheme::LinesWithoutDiscriminators)
        }
        _ if flags.fs_discriminator => Ok(LocationScheme::FlowSensitive),
        _ => Ok(LocationScheme::Lines),
    }
}
