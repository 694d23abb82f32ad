//! Comparison of the two versions of each top-level function.
//!
//! Only integers are summed across functions, so no result depends on thread scheduling.

use std::cmp::Reverse;

use super::change::{Change, ChangeKind, SampleDelta, cross_multiply, fraction_distance};
use super::top_k::{TieBreaker, TopChanges, TopK};
use crate::analysis::profile_pair::{EntryPair, ProfilePair, join_by_key};
use crate::analysis::tally::{Tally, add_saturating};
use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function, Location, Target};
use crate::display::columns::ratio;
use crate::display::{DemangledLabel, Place};
use crate::storage::Flags;

/// The lists of changes, in the order of [`DiffVisitor::into_changes`].
#[derive(Clone, Copy)]
enum ChangeList {
    Targets,
    Inlining,
    Checksums,
    Attributes,
    Records,
}

/// The comparison state of one thread.
pub(super) struct DiffVisitor<'a> {
    profiles: &'a ProfilePair<'a>,
    /// For each name, whether its source file changed.
    has_new_file: &'a [bool],
    flags: Flags,
    /// The sum of the counts of all lines and call targets.
    totals: [u64; 2],
    /// For each profile, the sum of the counts whose fraction is smaller in it than in the other.
    smaller_sums: [u128; 2],
    lists: [TopK<Change>; 5],
    record: CurrentRecord<'a>,
}

/// The top-level function that is being compared.
#[derive(Default)]
struct CurrentRecord<'a> {
    entries: EntryPair<'a>,
    tie_breaker: TieBreaker,
    differs: bool,
    /// The sum of [`fraction_distance`] over its counts.
    distance: f64,
}

/// An instance of a function that both profiles contain.
#[derive(Clone, Copy)]
struct FunctionPair<'f> {
    functions: [&'f Function; 2],
    arenas: &'f [Arena; 2],
    is_inlined: bool,
    /// False within an inlinee that is [duplicated](Function::DUPLICATED_INTO_BASE), whose samples
    /// are counted in its top-level function instead.
    is_counted: [bool; 2],
}

impl<'a> DiffVisitor<'a> {
    pub fn new(
        profiles: &'a ProfilePair<'a>,
        tallies: &[Tally; 2],
        has_new_file: &'a [bool],
        flags: Flags,
        limit: Option<usize>,
    ) -> Self {
        Self {
            profiles,
            has_new_file,
            flags,
            totals: (tallies.each_ref()).map(|tally| tally.samples.saturating_add(tally.calls)),
            smaller_sums: [0; 2],
            lists: [(); 5].map(|()| TopK::new(limit)),
            record: CurrentRecord::default(),
        }
    }

    /// Compares a top-level function. `index` is its index among all entry pairs.
    pub fn compare_entries(
        &mut self,
        index: usize,
        entries: EntryPair<'a>,
        arenas: &mut [Arena; 2],
    ) {
        let functions = self.profiles.decode_entries(&entries, arenas);
        arenas.iter_mut().for_each(sort_targets_by_name);
        self.record =
            CurrentRecord { entries, tie_breaker: (index, 0), ..CurrentRecord::default() };
        if let [Some(before), Some(after)] = &functions {
            self.compare_functions(FunctionPair {
                functions: [before, after],
                arenas,
                is_inlined: false,
                is_counted: [true; 2],
            });
        } else {
            let functions = functions.each_ref().map(Option::as_ref);
            self.record_unmatched(sum_counts(functions, arenas, [true; 2]));
        }
        if self.record.differs {
            let totals = entries.map(|entry| Some(entry?.total));
            let fraction = self.record.distance / 2.0;
            self.record_change(ChangeList::Records, None, fraction, || ChangeKind::Record {
                totals,
            });
        }
    }

    pub fn merge_from(&mut self, other: Self) {
        self.smaller_sums = [0, 1].map(|side| self.smaller_sums[side] + other.smaller_sums[side]);
        for (list, other_list) in self.lists.iter_mut().zip(other.lists) {
            list.merge_from(other_list);
        }
    }

    pub fn similarity(&self) -> f64 {
        let [before, after] = [0, 1].map(|side| ratio(self.smaller_sums[side], self.totals[side]));
        (before + after).min(1.0)
    }

    /// The changes of targets, inlining, checksums, attributes and records.
    pub fn into_changes(self) -> [TopChanges<Change>; 5] {
        self.lists.map(TopK::into_changes)
    }

    fn compare_functions(&mut self, pair: FunctionPair) {
        let ([before, after], [old_arena, new_arena]) = (pair.functions, pair.arenas);
        let sums = || sum_counts(pair.functions.map(Some), pair.arenas, pair.is_counted);
        self.record.differs |= (before.total, before.head) != (after.total, after.head);
        if before.attributes != after.attributes {
            let attributes = [before.attributes, after.attributes];
            let fraction = self.max_fraction(sums());
            let kind = || ChangeKind::Attributes { attributes };
            self.record_change(ChangeList::Attributes, pair.inlinee_name(), fraction, kind);
        }
        // In these two cases the locations refer to different code, so counts are not comparable.
        if before.checksum != after.checksum {
            let checksums = [before.checksum, after.checksum];
            let fraction = self.record_unmatched(sums());
            let kind = || ChangeKind::Checksum { checksums };
            return self.record_change(ChangeList::Checksums, pair.inlinee_name(), fraction, kind);
        }
        if self.has_new_file[before.name.index()] {
            self.record_unmatched(sums());
            return;
        }
        self.compare_lines(pair);
        let (old_sites, new_sites) = (&old_arena[before.vtables], &new_arena[after.vtables]);
        for sites in join_by_key(old_sites, new_sites, |site| site.location) {
            let types = [0, 1]
                .map(|side| sites[side].map_or(&[][..], |site| &pair.arenas[side][site.types]));
            self.compare_targets(pair, first_present(sites).location, types);
        }
        let (old_inlinees, new_inlinees) =
            (&old_arena[before.inlinees], &new_arena[after.inlinees]);
        for inlinees in join_by_key(old_inlinees, new_inlinees, Function::callsite) {
            self.compare_inlinees(pair, inlinees);
        }
    }

    fn compare_lines(&mut self, pair: FunctionPair) {
        let [before, after] = [0, 1].map(|side| &pair.arenas[side][pair.functions[side].lines]);
        for lines in join_by_key(before, after, |line| line.location) {
            self.compare_counts(pair, lines.map(|line| Some(line?.count)));
            let targets = [0, 1]
                .map(|side| lines[side].map_or(&[][..], |line| &pair.arenas[side][line.targets]));
            if targets.iter().all(|targets| targets.is_empty()) {
                continue;
            }
            for target in join_by_key(targets[0], targets[1], |target| target.name) {
                self.compare_counts(pair, target.map(|target| Some(target?.count)));
            }
            if let [Some(line), Some(_)] = lines {
                self.compare_targets(pair, line.location, targets);
            }
        }
    }

    #[inline]
    fn compare_counts(&mut self, pair: FunctionPair, counts: [Option<u64>; 2]) {
        self.record.differs |= counts[0] != counts[1];
        let counts = pair.mask_uncounted(counts.map(Option::unwrap_or_default));
        let [before, after] = cross_multiply(counts, self.totals);
        let side = usize::from(after < before);
        self.smaller_sums[side] += u128::from(counts[side]);
        self.record.distance += fraction_distance(counts, self.totals);
    }

    /// Records a change if the distribution of call targets or vtables at `location` differs.
    fn compare_targets(&mut self, pair: FunctionPair, location: Location, targets: [&[Target]; 2]) {
        let sums = targets.map(|targets| {
            (targets.iter()).fold(0u64, |sum, target| sum.saturating_add(target.count))
        });
        let join_targets = || join_by_key(targets[0], targets[1], |target| target.name);
        let get_counts = |joined: [Option<&Target>; 2]| {
            joined.map(|target| target.map_or(0, |target| target.count))
        };
        let (mut moved_fraction, mut has_changed) = (0.0, false);
        for joined in join_targets() {
            let counts = get_counts(joined);
            let [before, after] = cross_multiply(counts, sums);
            has_changed |= before != after || joined.iter().any(Option::is_none);
            self.record.differs |= counts[0] != counts[1];
            moved_fraction += fraction_distance(counts, sums) / 2.0;
        }
        if has_changed {
            let (profiles, location) = (self.profiles, Place::new(location, self.flags));
            let fraction = moved_fraction * self.max_fraction(pair.mask_uncounted(sums));
            self.record_change(ChangeList::Targets, pair.inlinee_name(), fraction, || {
                let deltas = join_targets().map(|joined| {
                    let function = profiles.name_label(first_present(joined).name);
                    SampleDelta::new(function, get_counts(joined), sums)
                });
                let mut targets: Vec<_> = deltas.collect();
                targets.sort_by_key(|target| Reverse(target.samples));
                ChangeKind::Targets { location, targets }
            });
        }
    }

    /// Compares the inlinees for one call site and callee.
    fn compare_inlinees(&mut self, caller: FunctionPair, inlinees: [Option<&Function>; 2]) {
        let is_counted = [0, 1].map(|side| {
            caller.is_counted[side]
                && !inlinees[side].is_some_and(Function::is_duplicated_into_base)
        });
        if let [Some(before), Some(after)] = inlinees {
            return self.compare_functions(FunctionPair {
                functions: [before, after],
                arenas: caller.arenas,
                is_inlined: true,
                is_counted,
            });
        }
        let fraction = self.record_unmatched(sum_counts(inlinees, caller.arenas, is_counted));
        let (inlinee, profiles, flags) = (first_present(inlinees), self.profiles, self.flags);
        let kind = || ChangeKind::Inlining {
            location: Place::new(inlinee.location, flags),
            callee: profiles.name_label(inlinee.name),
            inlined: inlinees.map(|inlinee| inlinee.is_some()),
        };
        self.record_change(ChangeList::Inlining, caller.inlinee_name(), fraction, kind);
    }

    /// Records counts that have no counterpart in the other profile. Returns the larger fraction.
    fn record_unmatched(&mut self, sums: [u64; 2]) -> f64 {
        self.record.differs = true;
        self.record.distance += fraction_distance([sums[0], 0], self.totals)
            + fraction_distance([0, sums[1]], self.totals);
        self.max_fraction(sums)
    }

    fn max_fraction(&self, [before, after]: [u64; 2]) -> f64 {
        fraction_distance([before, 0], self.totals).max(fraction_distance([0, after], self.totals))
    }

    /// Records a change in the current top-level function, or in its `inlinee`.
    fn record_change(
        &mut self,
        list: ChangeList,
        inlinee: Option<NameId>,
        fraction: f64,
        build_kind: impl FnOnce() -> ChangeKind,
    ) {
        let (record, profiles) = (&mut self.record, self.profiles);
        record.differs = true;
        record.tie_breaker.1 += 1;
        self.lists[list as usize].insert_candidate(fraction, record.tie_breaker, || {
            let outermost = DemangledLabel(profiles.entry_label(&record.entries));
            let (function, top_level) = match inlinee {
                Some(name) => (profiles.name_label(name), Some(outermost)),
                None => (outermost, None),
            };
            Change { function, top_level, fraction, kind: build_kind() }
        });
    }
}

impl FunctionPair<'_> {
    fn inlinee_name(&self) -> Option<NameId> {
        self.is_inlined.then_some(self.functions[0].name)
    }

    #[inline]
    fn mask_uncounted(&self, counts: [u64; 2]) -> [u64; 2] {
        [0, 1].map(|side| counts[side] * u64::from(self.is_counted[side]))
    }
}

fn first_present<T>([before, after]: [Option<&T>; 2]) -> &T {
    before.or(after).expect("a join yields no empty pair")
}

/// For each function that `is_counted`, the sum of the counts of its lines and call targets,
/// including those of its counted inlinees.
fn sum_counts(
    functions: [Option<&Function>; 2],
    arenas: &[Arena; 2],
    is_counted: [bool; 2],
) -> [u64; 2] {
    fn add_counts(sum: &mut u64, function: &Function, arena: &Arena) {
        for line in &arena[function.lines] {
            add_saturating(sum, line.count);
            (arena[line.targets].iter()).for_each(|target| add_saturating(sum, target.count));
        }
        (function.non_duplicated_inlinees(arena))
            .for_each(|inlinee| add_counts(sum, inlinee, arena));
    }
    [0, 1].map(|side| {
        let mut sum = 0;
        if let Some(function) = functions[side].filter(|_| is_counted[side]) {
            add_counts(&mut sum, function, &arenas[side]);
        }
        sum
    })
}

fn sort_targets_by_name(arena: &mut Arena) {
    let calls = arena.lines.iter().map(|line| line.targets);
    let lists = calls.chain(arena.vtable_sites.iter().map(|site| site.types));
    for list in lists.filter(|list| list.len() > 1) {
        arena.targets[list.range()].sort_unstable_by_key(|target| target.name);
    }
}
