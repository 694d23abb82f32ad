//! Divides a profile into the parts that a strategy selects from, and estimates their sizes.

use sampleprof_runtime::pruning::{Inventory, Part};

use super::size_model::SizeModel;
use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function, Target};
use crate::format::Format;
use crate::parallel;
use crate::profile::Profile;
use crate::storage::Entry;
use crate::write::WriteOptions;

/// The data that an [`Inventory`] borrows.
#[derive(Default)]
pub(super) struct InventoryData {
    parts: Vec<Part>,
    references: Vec<u32>,
    name_bytes: Vec<u32>,
    varint_boundaries: &'static [usize],
}

/// Appends the parts of consecutive functions to an inventory.
struct SizeEstimator<'a> {
    profile: &'a Profile,
    model: SizeModel,
    /// The size of a function offset, if the format has an offset table.
    offset_bytes: Option<u64>,
    has_metadata: bool,
    splits_functions: bool,
    data: InventoryData,
}

impl InventoryData {
    /// Creates a part for each function of `profile`. If `splits_functions`, the parts of its
    /// inlinees follow in the order of [`Function::walk`].
    pub fn new(profile: &Profile, options: &WriteOptions, splits_functions: bool) -> Self {
        let model = SizeModel::new(profile, options);
        let record_bytes: usize = profile.functions().iter().map(Entry::encoded_size).sum();
        let has_offsets = matches!(options.format, Format::ExtBinary | Format::CompactBinary);
        let flags = profile.flags();
        let estimate_chunk = |arena: &mut Arena, chunk: &&[Entry]| {
            let mut estimator = SizeEstimator {
                profile,
                model,
                offset_bytes: has_offsets.then(|| model.number_size(record_bytes as u64)),
                has_metadata: flags.probes
                    || flags.contexts
                    || profile.statistics().attributes != 0,
                splits_functions,
                data: Self::default(),
            };
            for entry in *chunk {
                arena.clear();
                estimator.add_function(entry, &profile.decode(entry, arena), arena);
            }
            Ok(estimator.data)
        };

        let mut data = Self {
            name_bytes: profile.names().iter().map(|name| model.name_size(name)).collect(),
            varint_boundaries: model.varint_boundaries(),
            ..Self::default()
        };
        let chunks = parallel::split_into_chunks(profile.functions(), 128 << 10);
        parallel::map_ordered(&chunks, Arena::default, estimate_chunk, |chunk| data.append(chunk))
            .expect("size estimation cannot fail");
        data
    }

    pub fn as_inventory(&self) -> Inventory<'_> {
        Inventory {
            parts: &self.parts,
            references: &self.references,
            name_bytes: &self.name_bytes,
            varint_boundaries: self.varint_boundaries,
        }
    }

    fn append(&mut self, other: Self) {
        let (first_part, first_reference) = (self.parts.len() as u32, self.references.len());
        self.parts.extend(other.parts.into_iter().map(|part| Part {
            caller: part.caller.map(|caller| first_part + caller),
            references: first_reference + part.references.start
                ..first_reference + part.references.end,
            ..part
        }));
        self.references.extend(other.references);
    }
}

impl SizeEstimator<'_> {
    fn add_function(&mut self, entry: &Entry, function: &Function, arena: &Arena) {
        let part_index = self.start_part(None);
        let mut bytes = self.model.number_size(function.head);
        for frame in self.profile.frames(entry) {
            bytes += self.add_reference(frame.name) + self.model.location_size(frame.location);
        }
        if let Some(offset) = self.offset_bytes {
            bytes += self.add_reference(function.name) + offset;
        }
        self.add_body(function, arena, part_index, bytes, 0);
    }

    /// Adds the size of `function`, plus `bytes`, to the last part, whose index is `part_index`.
    fn add_body(
        &mut self,
        function: &Function,
        arena: &Arena,
        part_index: u32,
        mut bytes: u64,
        depth: u64,
    ) {
        let model = self.model;
        bytes += self.add_reference(function.name)
            + model.number_size(function.total)
            + model.row_size(depth)
            + 1;
        if self.has_metadata {
            bytes += self.add_reference(function.name) + model.number_size(function.checksum) + 2;
        }
        for line in &arena[function.lines] {
            bytes += model.location_size(line.location) + model.number_size(line.count);
            bytes += model.row_size(depth + 1) + self.add_targets(&arena[line.targets]);
        }
        for site in &arena[function.vtables] {
            bytes += model.location_size(site.location) + model.row_size(depth + 1);
            bytes += self.add_targets(&arena[site.types]);
        }

        let part = &mut self.data.parts[part_index as usize];
        part.bytes += bytes;
        part.references.end = self.data.references.len();
        if self.splits_functions {
            part.samples = count_own_samples(function, arena);
        } else if depth == 0 {
            part.samples = function.total;
        }
        for inlinee in &arena[function.inlinees] {
            let part_index =
                if self.splits_functions { self.start_part(Some(part_index)) } else { part_index };
            self.add_body(
                inlinee,
                arena,
                part_index,
                model.location_size(inlinee.location),
                depth + 1,
            );
        }
    }

    fn start_part(&mut self, caller: Option<u32>) -> u32 {
        let start = self.data.references.len();
        self.data.parts.push(Part { caller, references: start..start, ..Part::default() });
        self.data.parts.len() as u32 - 1
    }

    /// Records the names of `targets`, and returns their encoded size.
    #[inline]
    fn add_targets(&mut self, targets: &[Target]) -> u64 {
        let add_target = |target: &Target| {
            self.add_reference(target.name) + self.model.number_size(target.count)
        };
        targets.iter().map(add_target).sum()
    }

    /// Records a reference to `name`, and returns its size.
    #[inline]
    fn add_reference(&mut self, name: NameId) -> u64 {
        self.data.references.push(name.index() as u32);
        self.model.reference_size(|| self.profile.name(name))
    }
}

/// Counts the samples of `function` outside its inlinees. A profiler's total may be less than the
/// sum of its components, so the result is at least the sum of the line counts.
fn count_own_samples(function: &Function, arena: &Arena) -> u64 {
    let inlined = arena[function.inlinees].iter().map(|inlinee| inlinee.total);
    let not_inlined = inlined.fold(function.total, u64::saturating_sub);
    not_inlined.max(sum_line_counts(function, arena))
}

/// Sums the line counts of `function`, excluding its inlinees.
pub(super) fn sum_line_counts(function: &Function, arena: &Arena) -> u64 {
    let counts = arena[function.lines].iter().map(|line| line.count);
    counts.fold(0, u64::saturating_add)
}
