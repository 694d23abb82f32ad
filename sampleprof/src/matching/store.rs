//! Converts between a [`Profile`] and [`FunctionSamples`] trees.

use std::array;

use foldhash::HashMap;
use sampleprof_runtime::codec::{ArenaRange, Name};
use sampleprof_runtime::hooks::md5;
use sampleprof_runtime::matching::Location;

use super::names::Guid;
use super::samples::{BodySample, CallTarget, FunctionSamples};
use crate::codecs::llvm::{self, Arena, Frame, Function, Line, Target, VtableSite};
use crate::codecs::{ExtraFields, NameId};
use crate::error::{Error, Result};
use crate::parallel;
use crate::profile::{Draft, Profile};
use crate::storage::Entry;

/// Approximate encoded size of the functions that one task decodes into trees.
const CHUNK_BYTES: usize = 64 << 10;

pub(super) struct TreeReader<'a> {
    profile: &'a Profile,
    /// Indexed by name id.
    guids: Vec<Guid>,
}

impl<'a> TreeReader<'a> {
    /// Fails if a context has more frames than the depth limit for inlinees.
    pub(super) fn new(profile: &'a Profile) -> Result<Self> {
        let limit = profile.limits().depth as usize;
        let mut entries = profile.functions().iter();
        if entries.any(|entry| profile.frames(entry).len() > limit) {
            return Err(Error::LimitExceeded {
                limit: sampleprof_runtime::codec::Limit::Depth,
                line: None,
                description: format!(
                    "cannot match a context that exceeds the depth limit of {limit} frames"
                ),
            });
        }
        let digests = profile.names().digests(md5::digest);
        let guids = digests.into_iter().map(Guid).collect();
        Ok(Self { profile, guids })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = (Guid, Name<'a>)> {
        self.guids.iter().copied().zip(self.profile.names().iter())
    }

    /// Applies `map_function` to each top-level function in parallel, and passes the results to
    /// `consume_result` in profile order. `map_function` also receives the number of caller frames.
    pub(super) fn map_functions<T: Send>(
        &self,
        map_function: impl Fn(FunctionSamples, usize) -> T + Sync,
        mut consume_result: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let map_chunk = |arena: &mut Arena, chunk: &&[Entry]| {
            let map_entry = |entry| {
                map_function(self.read_entry(entry, arena), self.profile.callers(entry).len())
            };
            Ok(Vec::from_iter(chunk.iter().map(map_entry)))
        };
        let chunks = parallel::split_into_chunks(self.profile.functions(), CHUNK_BYTES);
        parallel::try_map_ordered(&chunks, Arena::default, map_chunk, |results| {
            results.into_iter().try_for_each(&mut consume_result)
        })
    }

    fn read_entry(&self, entry: &Entry, arena: &mut Arena) -> FunctionSamples {
        arena.clear();
        let function = Function { name: entry.name, ..self.profile.decode(entry, arena) };
        let callers = self.profile.frames(entry).iter().rev().skip(1);
        callers.fold(self.build_tree(&function, arena), |callee, caller| {
            callee.wrap_in_caller(self.guids[caller.name.index()], caller.location.into())
        })
    }

    fn build_tree(&self, function: &Function, arena: &Arena) -> FunctionSamples {
        let convert_target = |target: &Target| CallTarget {
            name: self.guids[target.name.index()],
            count: target.count,
            extra_values: array::from_fn(|index| target.get_extra_value(index)),
        };
        let convert_line = |line: &Line| BodySample {
            location: line.location.into(),
            count: line.count,
            extra_values: array::from_fn(|index| line.get_extra_value(index)),
            targets: arena[line.targets].iter().map(convert_target).collect(),
        };
        FunctionSamples {
            name: self.guids[function.name.index()],
            location: function.location.into(),
            head: function.head,
            total: function.total,
            checksum: function.checksum,
            attributes: function.attributes,
            extra_values: array::from_fn(|index| function.get_extra_value(index)),
            lines: arena[function.lines].iter().map(convert_line).collect(),
            vtables: arena[function.vtables]
                .iter()
                .map(|site| convert_line(&Line::new(site.location, 0, site.types)))
                .collect(),
            inlinees: arena[function.inlinees]
                .iter()
                .map(|inlinee| self.build_tree(inlinee, arena))
                .collect(),
        }
    }
}

/// Builds a profile with the same flags and metadata as an existing one.
pub(super) struct TreeWriter<'a> {
    draft: Draft,
    arena: Arena,
    ids: HashMap<Guid, NameId>,
    /// The text of names that the old profile may lack. `None` if that profile uses MD5 names.
    name_texts: Option<&'a HashMap<Guid, &'a [u8]>>,
}

impl<'a> TreeWriter<'a> {
    pub(super) fn new(old: &TreeReader, name_texts: &'a HashMap<Guid, &'a [u8]>) -> Self {
        Self {
            draft: old.profile.draft(),
            arena: Arena::default(),
            ids: (old.guids.iter().copied().zip((0..).map(NameId::new))).collect(),
            name_texts: (!old.profile.names().has_hashes()).then_some(name_texts),
        }
    }

    pub(super) fn push(&mut self, samples: FunctionSamples) -> Result<()> {
        if self.draft.flags().contexts {
            return self.push_contexts(samples, &mut Vec::new());
        }
        self.arena.clear();
        let function = self.store_function(samples);
        self.draft.push(&function, &self.arena)
    }

    /// Adds a context for each function in the tree, except for caller frames without samples.
    fn push_contexts(
        &mut self,
        mut samples: FunctionSamples,
        frames: &mut Vec<Frame>,
    ) -> Result<()> {
        samples.total = samples.total.saturating_sub(samples.inlined_total());
        let callees = std::mem::take(&mut samples.inlinees);
        let (depth, name) = (frames.len(), self.intern_name(samples.name));
        frames.push(Frame { name, ..Frame::default() });
        if callees.is_empty() || samples.total > 0 || samples.head > 0 || !samples.lines.is_empty()
        {
            self.arena.clear();
            let function =
                Function { context: self.draft.context(frames), ..self.store_function(samples) };
            self.draft.push(&function, &self.arena)?;
        }
        for callee in callees {
            frames[depth].location = callee.location.into();
            self.push_contexts(callee, frames)?;
        }
        frames.pop();
        Ok(())
    }

    fn intern_name(&mut self, name: Guid) -> NameId {
        *self.ids.entry(name).or_insert_with(|| {
            let text = self.name_texts.and_then(|name_texts| name_texts.get(&name));
            self.draft.name(text.map_or(Name::Hash(name.0), |text| Name::Text(text)))
        })
    }

    fn store_targets(&mut self, line: &BodySample) -> ArenaRange<Target> {
        let targets = Vec::from_iter(line.targets.iter().map(|target| {
            Target::new(self.intern_name(target.name), target.count)
                .with_extra_values(&target.extra_values)
        }));
        self.arena.store(targets)
    }

    fn store_function(&mut self, samples: FunctionSamples) -> Function {
        let lines = Vec::from_iter(samples.lines.iter().map(|line| {
            Line::new(line.location.into(), line.count, self.store_targets(line))
                .with_extra_values(&line.extra_values)
        }));
        let vtables = Vec::from_iter(samples.vtables.iter().map(|site| VtableSite {
            location: site.location.into(),
            types: self.store_targets(site),
        }));
        let inlinees = samples.inlinees.into_iter();
        let inlinees = Vec::from_iter(inlinees.map(|inlinee| self.store_function(inlinee)));
        // IR can have checksums without probes, but a line-based profile cannot store them.
        let has_checksums = self.draft.flags().probes;
        Function {
            name: self.intern_name(samples.name),
            location: samples.location.into(),
            head: samples.head,
            total: samples.total,
            checksum: if has_checksums { samples.checksum } else { 0 },
            attributes: samples.attributes,
            lines: self.arena.store(lines),
            vtables: self.arena.store(vtables),
            inlinees: self.arena.store(inlinees),
            ..Function::default().with_extra_values(&samples.extra_values)
        }
    }

    pub(super) fn finish(self) -> Result<Profile> {
        self.draft.finish()
    }
}

impl From<llvm::Location> for Location {
    fn from(location: llvm::Location) -> Self {
        Self { line: location.line, discriminator: location.discriminator }
    }
}

impl From<Location> for llvm::Location {
    fn from(location: Location) -> Self {
        Self { line: location.line, discriminator: location.discriminator }
    }
}
