//! Sums the records of one function.
//!
//! The lists of all records are sorted together, and rows with equal keys are summed recursively
//! into a second arena. Unsorted or duplicate rows within a record need no special case.
//!
//! Walking a tree of short lists mispredicts one or two branches per node, and costs as much as
//! decoding it. The output arena therefore contains only the sum, so later passes can scan its rows
//! linearly instead of walking the tree.

use std::cmp::Reverse;
use std::ops::Range;

use sampleprof_runtime::codec::ArenaRange;

use super::checksums::{group_by_checksum, select_checksum};
use super::counts::CountArithmetic;
use super::options::{ChecksumConflict, EngineOptions};
use crate::codecs::llvm::{Arena, Function, Line, Location, Target, VtableSite};
use crate::codecs::{ExtraFields, NameId};

/// Sums function records, and tracks overflows and discarded samples.
#[derive(Default)]
pub(crate) struct RecordMerger {
    /// `None` ignores checksums.
    policy: Option<ChecksumConflict>,
    /// Whether inlinees with different checksums stay separate, for a later merge to select among.
    defers_conflicts: bool,
    /// Whether no inlinee has a checksum or attribute, so that the merge need not compare those
    /// fields.
    lacks_inlinee_metadata: bool,
    /// Whether some inlinees at one call site may have to stay separate in the current sum.
    may_split: bool,
    /// Whether some sum has two inlinees at one call site, of which only one is duplicated into its
    /// base profile. Their sum would be wrong either way: unmarked, it counts the duplicated
    /// samples twice; marked as duplicated, it omits the samples of the regular inlinee.
    pub has_split_duplicates: bool,
    pub(super) counts: CountArithmetic,
    /// The total of the records that checksum conflicts discarded, if any.
    pub discarded_samples: Option<u64>,
    /// Whether the last sum had several records, or differs from its only record.
    pub has_changed: bool,
    /// The rows being summed at each level of the inline tree.
    key_stack: Vec<SortKey>,
    output: Arena,
    /// The row count of the first pending record, which may be a partial sum.
    first_row_count: usize,
}

/// Records of the function `name` have different checksums.
pub(crate) struct RecordConflict {
    pub name: NameId,
    pub checksums: [u64; 2],
    pub is_inlinee: bool,
}

/// A row's location, name and index, packed to sort in that order. Rows of earlier inputs have
/// lower indexes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u128);

impl SortKey {
    #[inline]
    fn new(location: Location, name: NameId, row: usize) -> Self {
        let location = u64::from(location.line) << 32 | u64::from(location.discriminator);
        Self(u128::from(location) << 64 | (name.index() as u128) << 32 | row as u128)
    }

    #[inline]
    fn group_key(self) -> u128 {
        self.0 >> 32
    }

    #[inline]
    fn row(self) -> usize {
        self.0 as u32 as usize
    }
}

impl RecordMerger {
    pub(super) fn new(options: &EngineOptions, has_inlinee_metadata: bool) -> Self {
        Self {
            policy: Some(options.policy),
            defers_conflicts: options.is_partial() && options.policy != ChecksumConflict::Error,
            lacks_inlinee_metadata: !has_inlinee_metadata,
            ..Self::default()
        }
    }

    pub(super) fn defers_conflicts(&self) -> bool {
        self.defers_conflicts
    }

    /// Returns the sum of one or more `records`, with every list sorted. `arena` must contain only
    /// the rows of `records`, and afterwards contains only the rows of the sum.
    ///
    /// The [default](Self::default) merger ignores checksums, and never fails.
    pub fn sum_records(
        &mut self,
        records: &[Function],
        arena: &mut Arena,
    ) -> Result<Function, RecordConflict> {
        self.has_changed = !matches!(records, [only] if is_normalized(only, arena));
        let mut sum = records[0];
        if self.has_changed {
            self.may_split = !self.lacks_inlinee_metadata
                && (self.defers_conflicts
                    || arena.functions.iter().any(Function::is_duplicated_into_base));
            self.output.clear();
            self.key_stack.clear();
            let rows = arena.store(records.iter().copied()).range();
            self.key_stack.extend(rows.map(|row| SortKey(row as u128)));
            sum = self.sum_group(0..records.len(), arena)?;
            std::mem::swap(arena, &mut self.output);
        }
        for line in arena.lines.iter_mut().filter(|line| line.targets.len() > 1) {
            let get_sort_key = |target: &Target| (Reverse(target.count), target.name);
            self.sum_targets(&mut line.targets, &mut arena.targets, get_sort_key);
        }
        for site in &mut arena.vtable_sites {
            self.sum_targets(&mut site.types, &mut arena.targets, |vtable| vtable.name);
        }
        Ok(sum)
    }

    /// Replaces `pending_records` with their sum if they have many rows, which bounds the memory
    /// for thousands of records. Call this method before decoding the next record.
    #[inline]
    pub fn compact_records(
        &mut self,
        pending_records: &mut Vec<Function>,
        arena: &mut Arena,
    ) -> Result<(), RecordConflict> {
        /// Approximately the number of rows that fit in the cache.
        const MAX_PENDING_ROWS: usize = 16 << 10;
        let count_rows =
            |arena: &Arena| arena.functions.len() + arena.lines.len() + arena.targets.len();
        let needs_all_records = !self.defers_conflicts
            && matches!(self.policy, Some(ChecksumConflict::Last | ChecksumConflict::Hottest));
        if pending_records.len() < 2 {
            self.first_row_count = count_rows(arena);
        } else if count_rows(arena) > MAX_PENDING_ROWS.max(8 * self.first_row_count)
            && !needs_all_records
        {
            *pending_records = vec![self.sum_records(pending_records, arena)?];
            self.first_row_count = count_rows(arena);
        }
        Ok(())
    }

    /// Sums the functions that `self.key_stack[group]` refers to.
    fn sum_group(
        &mut self,
        mut group: Range<usize>,
        input: &Arena,
    ) -> Result<Function, RecordConflict> {
        let mut sum = input.functions[self.key_stack[group.start].row()];
        if group.len() > 1 {
            let keys = &self.key_stack[group.clone()];
            if keys.iter().any(|key| input.functions[key.row()].checksum != 0) {
                sum.checksum = self.resolve_checksums(&mut group, input)?;
            }
            let records =
                self.key_stack[group.clone()].iter().map(|key| &input.functions[key.row()]);
            sum.head = self.counts.sum_counts(records.clone().map(|record| record.head));
            sum.total = self.counts.sum_counts(records.clone().map(|record| record.total));
            for record in records.clone().skip(1) {
                sum.merge_extra_fields(*record, |counts| self.counts.sum_counts(counts));
            }
            sum.attributes = records.fold(0, |attributes, record| attributes | record.attributes);
        }
        sum.lines = self.sum_lines(group.clone(), input);
        if !input.vtable_sites.is_empty() {
            sum.vtables = self.sum_vtables(group.clone(), input);
        }

        let inlinees = self.push_sorted_keys(
            group,
            input,
            |function| function.inlinees,
            |row| input.functions[row].callsite(),
        );
        sum.inlinees = ArenaRange::default();
        if !inlinees.is_empty() {
            sum.inlinees = (self.sum_inlinees(inlinees.clone(), input))
                .map_err(|conflict| RecordConflict { is_inlinee: true, ..conflict })?;
        }
        self.key_stack.truncate(inlinees.start);
        Ok(sum)
    }

    /// Sums the functions with equal call sites in the sorted `self.key_stack[inlinees]`.
    #[inline]
    fn sum_inlinees(
        &mut self,
        inlinees: Range<usize>,
        input: &Arena,
    ) -> Result<ArenaRange<Function>, RecordConflict> {
        // The list is reserved first, because each sum appends the lists of its own inlinees.
        let reserve_list = |functions: &mut Vec<Function>, count| {
            functions.resize(functions.len() + count, Function::default());
            functions.len() - count..functions.len()
        };
        if self.may_split {
            let groups = self.split_inlinees(inlinees, input)?;
            let rows = reserve_list(&mut self.output.functions, groups.len());
            for (row, group) in rows.clone().zip(groups) {
                self.output.functions[row] = self.sum_group(group, input)?;
            }
            return Ok(ArenaRange::new(rows));
        }
        let sum_count = self.key_stack[inlinees.clone()].chunk_by(is_same_group).count();
        let rows = reserve_list(&mut self.output.functions, sum_count);
        let mut end = inlinees.start;
        for row in rows.clone() {
            let start = end;
            end += self.key_stack[start..].chunk_by(is_same_group).next().map_or(0, <[_]>::len);
            self.output.functions[row] = self.sum_group(start..end, input)?;
        }
        Ok(ArenaRange::new(rows))
    }

    /// Partitions the sorted `inlinees` into the groups that may be summed.
    #[inline(never)]
    fn split_inlinees(
        &mut self,
        inlinees: Range<usize>,
        input: &Arena,
    ) -> Result<Vec<Range<usize>>, RecordConflict> {
        let get_record = |key: &SortKey| &input.functions[key.row()];
        let defers_conflicts = self.defers_conflicts;
        let get_checksum = |key: &SortKey| u64::from(defers_conflicts) * get_record(key).checksum;
        let is_duplicate = |key: &SortKey| get_record(key).is_duplicated_into_base();
        let (mut groups, mut next) = (Vec::new(), inlinees.start);
        while let Some(equal_keys) =
            self.key_stack[next..inlinees.end].chunk_by(is_same_group).next()
        {
            let mut site = next..next + equal_keys.len();
            next = site.end;
            match self.policy {
                _ if site.len() == 1 => {}
                Some(policy) if defers_conflicts => {
                    group_by_checksum(&mut self.key_stack[site.clone()], policy, get_checksum);
                }
                _ => _ = self.resolve_checksums(&mut site, input)?,
            }
            let mut start = site.start;
            for rows in self.key_stack[site].chunk_by_mut(|a, b| get_checksum(a) == get_checksum(b))
            {
                rows.sort_by_key(is_duplicate);
                let (middle, end) = (rows.partition_point(|row| !is_duplicate(row)), rows.len());
                self.has_split_duplicates |= 0 < middle && middle < end;
                let halves = [start..start + middle, start + middle..start + end];
                groups.extend(halves.into_iter().filter(|half| !half.is_empty()));
                start += end;
            }
        }
        Ok(groups)
    }

    #[inline]
    fn sum_lines(&mut self, group: Range<usize>, input: &Arena) -> ArenaRange<Line> {
        let get_key = |row: usize| (input.lines[row].location, NameId::default());
        let lines = self.push_sorted_keys(group, input, |function| function.lines, get_key);
        let start = self.output.lines.len();
        for equal_keys in self.key_stack[lines.clone()].chunk_by(is_same_group) {
            let parts = equal_keys.iter().map(|key| &input.lines[key.row()]);
            let first_target = self.output.targets.len();
            for line in parts.clone().filter(|line| !line.targets.is_empty()) {
                self.output.targets.extend_from_slice(&input[line.targets]);
            }
            let mut line = Line {
                count: self.counts.sum_counts(parts.clone().map(|line| line.count)),
                targets: ArenaRange::new(first_target..self.output.targets.len()),
                ..input.lines[equal_keys[0].row()]
            };
            for part in parts.skip(1) {
                line.merge_extra_fields(*part, |counts| self.counts.sum_counts(counts));
            }
            self.output.lines.push(line);
        }
        self.key_stack.truncate(lines.start);
        ArenaRange::new(start..self.output.lines.len())
    }

    #[inline(never)]
    fn sum_vtables(&mut self, group: Range<usize>, input: &Arena) -> ArenaRange<VtableSite> {
        let get_key = |row: usize| (input.vtable_sites[row].location, NameId::default());
        let sites = self.push_sorted_keys(group, input, |function| function.vtables, get_key);
        let start = self.output.vtable_sites.len();
        for equal_keys in self.key_stack[sites.clone()].chunk_by(is_same_group) {
            let types =
                equal_keys.iter().flat_map(|key| &input[input.vtable_sites[key.row()].types]);
            let types = self.output.store(types.copied());
            self.output
                .vtable_sites
                .push(VtableSite { types, ..input.vtable_sites[equal_keys[0].row()] });
        }
        self.key_stack.truncate(sites.start);
        ArenaRange::new(start..self.output.vtable_sites.len())
    }

    /// Sums the targets in `list` that have the same name, and sorts `list` by `get_sort_key`.
    fn sum_targets<K: Ord>(
        &mut self,
        list: &mut ArenaRange<Target>,
        pool: &mut [Target],
        get_sort_key: impl Fn(&Target) -> K,
    ) {
        let targets = &mut pool[list.range()];
        self.has_changed |= !targets.is_sorted_by_key(&get_sort_key);
        targets.sort_unstable_by_key(|target| target.name);
        let mut kept_count = 0;
        for index in 0..targets.len() {
            if kept_count > 0 && targets[kept_count - 1].name == targets[index].name {
                let (part, sum) = (targets[index], &mut targets[kept_count - 1]);
                sum.count = self.counts.sum_counts([sum.count, part.count]);
                sum.merge_extra_fields(part, |counts| self.counts.sum_counts(counts));
            } else {
                targets[kept_count] = targets[index];
                kept_count += 1;
            }
        }
        self.has_changed |= kept_count < targets.len();
        targets[..kept_count].sort_unstable_by_key(get_sort_key);
        list.truncate(kept_count);
    }

    /// For each function in `group`, pushes the keys of the list that `get_list` selects. Sorts all
    /// pushed keys, and returns their range in `key_stack`.
    #[inline]
    fn push_sorted_keys<T>(
        &mut self,
        group: Range<usize>,
        input: &Arena,
        get_list: impl Fn(&Function) -> ArenaRange<T>,
        get_key: impl Fn(usize) -> (Location, NameId),
    ) -> Range<usize> {
        let start = self.key_stack.len();
        for member in group {
            for row in get_list(&input.functions[self.key_stack[member].row()]).range() {
                let (location, name) = get_key(row);
                self.key_stack.push(SortKey::new(location, name, row));
            }
        }
        self.key_stack[start..].sort_unstable();
        start..self.key_stack.len()
    }

    /// Shrinks `group` to the records that may be summed, and returns their checksum. A checksum of
    /// 0 is unknown, and matches any other.
    #[inline]
    fn resolve_checksums(
        &mut self,
        group: &mut Range<usize>,
        input: &Arena,
    ) -> Result<u64, RecordConflict> {
        let get_record = |key: &SortKey| &input.functions[key.row()];
        let rows = &mut self.key_stack[group.clone()];
        let Some(policy) = self.policy else {
            return Ok(get_record(&rows[0]).checksum);
        };
        let selected = select_checksum(rows.iter().map(get_record), policy, &self.counts);
        let checksum = selected.map_err(|checksums| RecordConflict {
            name: get_record(&rows[0]).name,
            checksums,
            is_inlinee: false,
        })?;
        let is_discarded = |key: &SortKey| ![0, checksum].contains(&get_record(key).checksum);
        if checksum == 0 || !rows.iter().any(is_discarded) {
            return Ok(checksum);
        }
        rows.sort_by_key(is_discarded);
        let kept_count = rows.partition_point(|key| !is_discarded(key));
        let discarded_totals = rows[kept_count..].iter().map(|key| get_record(key).total);
        let samples = self.counts.sum_samples(discarded_totals);
        self.discarded_samples = Some(samples.saturating_add(self.discarded_samples.unwrap_or(0)));
        group.end = group.start + kept_count;
        Ok(checksum)
    }
}

#[inline]
fn is_same_group(a: &SortKey, b: &SortKey) -> bool {
    a.group_key() == b.group_key()
}

/// Whether all lines, inlinees and vtable sites are sorted and unique. `arena` must contain only
/// the rows of `function`.
fn is_normalized(function: &Function, arena: &Arena) -> bool {
    let functions = || arena.functions.iter().chain([function]);
    let to_key = |location| SortKey::new(location, NameId::default(), 0);
    let lines = functions().map(|function| function.lines);
    let vtables = functions().map(|function| function.vtables);
    let inlinees = functions().map(|function| function.inlinees);
    are_lists_ascending(&arena.lines, lines, |line| to_key(line.location))
        && are_lists_ascending(&arena.vtable_sites, vtables, |site| to_key(site.location))
        && are_lists_ascending(&arena.functions, inlinees, |inlinee| {
            SortKey::new(inlinee.location, inlinee.name, 0)
        })
}

/// Whether the key is strictly ascending within each of `lists`, which partition `pool`. A descent
/// is a row whose key is not above the previous row's key. The lists are ascending if every descent
/// is at the start of a list, which this function tests by counting, to avoid branches.
#[inline]
fn are_lists_ascending<T>(
    pool: &[T],
    lists: impl Iterator<Item = ArenaRange<T>>,
    get_key: impl Fn(&T) -> SortKey,
) -> bool {
    if pool.len() < 2 {
        return true;
    }
    let descends_at = |row: usize| get_key(&pool[row - 1]) >= get_key(&pool[row]);
    let descents_at_starts = lists.map(|list| {
        let start = list.range().start;
        usize::from(!list.is_empty() & (start > 0) & descends_at(start.clamp(1, pool.len() - 1)))
    });
    descents_at_starts.sum::<usize>()
        == (1..pool.len()).map(|row| usize::from(descends_at(row))).sum::<usize>()
}
