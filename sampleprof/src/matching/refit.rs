//! Applies a [`MatchResult`] to the samples of one function, and accounts for each sample.
//!
//! Samples are body sample counts, and `input = output + dropped - duplicated`. Call targets and
//! vtable counts move with their line. If code moved into new callees, a function's samples are
//! split into *fragments*, one for each destination function. A stored total need not equal the sum
//! of the body samples, so each fragment receives a part of the old total in proportion to its body
//! samples.

use std::collections::BTreeMap;

use sampleprof_runtime::matching::Location;

use super::mapping::{CallFrame, FunctionMapping, MatchResult, TargetLocation};
use super::names::Guid;
use super::program::BodyId;
use super::report::Tally;
use super::samples::{BodySample, CallTarget, FunctionSamples, saturating_sum};
use super::site_list::LocationScheme;
use super::weighted::{ProgramPair, match_inlined_copy};

pub(super) struct Refitter<'a> {
    match_result: &'a MatchResult,
    /// `None` for LLVM's algorithm, which does not track code that moved between functions.
    programs: Option<&'a ProgramPair<'a>>,
    scheme: LocationScheme,
    /// Whether nested functions are context frames, which imply nothing about inlining.
    has_contexts: bool,
    /// The outcome for each function's samples, by old name.
    tallies: Vec<(Guid, Tally)>,
    /// The new top-level functions produced from the old top-level function being refitted.
    output: Vec<FunctionSamples>,
}

/// The new code that an inlinee belongs to.
#[derive(Clone, Copy)]
struct InlineContext {
    /// The unit index of the top-level function.
    unit: Option<usize>,
    /// See [`TargetLocation::body`].
    body: Option<BodyId>,
}

/// The fragments of one function's samples, keyed by their new call path.
type Fragments = BTreeMap<Vec<CallFrame>, FunctionSamples>;

impl<'a> Refitter<'a> {
    pub(super) fn new(
        match_result: &'a MatchResult,
        programs: Option<&'a ProgramPair<'a>>,
        scheme: LocationScheme,
        has_contexts: bool,
    ) -> Self {
        Self {
            match_result,
            programs,
            scheme,
            has_contexts,
            tallies: Vec::new(),
            output: Vec::new(),
        }
    }

    /// Returns the top-level functions that replace `old`, and a tally for `old` and for each
    /// function nested in `old`.
    pub(super) fn refit_top_level(
        mut self,
        old: &FunctionSamples,
    ) -> (Vec<FunctionSamples>, Vec<(Guid, Tally)>) {
        if self.match_result.deleted.contains(&old.name)
            && !self.match_result.mappings.contains_key(&old.name)
        {
            self.drop_deleted_function(old);
        } else {
            let new = self.refit_function(old, None, false);
            if !self.is_empty_context(old, &new) {
                self.output.push(new);
            }
        }
        (self.output, self.tallies)
    }

    /// Refits one top-level function or inlinee. `is_displaced` means that the compiler would not
    /// find `old` at its old location, so none of its samples count as kept.
    fn refit_function(
        &mut self,
        old: &FunctionSamples,
        inline_context: Option<InlineContext>,
        is_displaced: bool,
    ) -> FunctionSamples {
        let unchanged = FunctionMapping {
            name: old.name,
            checksum: old.checksum,
            ..FunctionMapping::default()
        };
        let copy_mapping =
            self.programs.zip(inline_context).and_then(|(programs, inline_context)| {
                let body = inline_context
                    .body
                    .or_else(|| programs.find_unit_definition(old.name, inline_context.unit?))?;
                Some(match_inlined_copy(programs, old, body))
            });
        let matched = copy_mapping.as_ref().or(self.match_result.mappings.get(&old.name));
        // A profile merged from several releases may contain copies that are up to date.
        let mapping =
            matched.filter(|mapping| !self.is_up_to_date(old, mapping)).unwrap_or(&unchanged);
        let checksum = if mapping.checksum == 0 { old.checksum } else { mapping.checksum };
        let stale_checksum = old.checksum != 0 && old.checksum != checksum;
        let is_displaced = is_displaced || mapping.name != old.name;

        let mut fragments = Fragments::from([(Vec::new(), FunctionSamples::default())]);
        let is_outside = matched.is_none() && !is_displaced;
        let is_displaced = is_displaced || stale_checksum;
        let mut tally = Tally::default();
        for line in &old.lines {
            let new_locations = self.map_line(mapping, line.location);
            let category = match new_locations.len() {
                _ if is_outside => &mut tally.outside,
                0 => &mut tally.dropped,
                _ if !is_displaced && new_locations.contains(&(&[], line.location)) => {
                    &mut tally.kept
                }
                _ => &mut tally.moved,
            };
            *category = category.saturating_add(line.count);
            let extra_copies = new_locations.len().saturating_sub(1) as u64;
            tally.duplicated =
                saturating_sum([tally.duplicated, line.count.saturating_mul(extra_copies)]);
            for (call_path, location) in new_locations {
                let rename = |target: &CallTarget| CallTarget {
                    name: self.match_result.new_name(target.name),
                    ..*target
                };
                let targets = line.targets.iter().map(rename).collect();
                let fragment = fragments.entry(call_path.to_vec()).or_default();
                fragment.lines.push(BodySample { location, targets, ..*line });
            }
        }
        self.tallies.push((old.name, tally));
        for vtable_site in &old.vtables {
            for (call_path, location) in self.map_line(mapping, vtable_site.location) {
                fragments
                    .entry(call_path.to_vec())
                    .or_default()
                    .vtables
                    .push(BodySample { location, ..vtable_site.clone() });
            }
        }
        distribute_total(old, &mut fragments);
        let unit = inline_context
            .map_or(matched.map(|mapping| mapping.unit), |inline_context| inline_context.unit);
        for inlinee in &old.inlinees {
            self.refit_inlinee(inlinee, mapping, unit, is_displaced, &mut fragments);
        }

        let own_fragment = fragments.remove(&[][..]).unwrap_or_default();
        let mut new = FunctionSamples {
            name: mapping.name,
            location: old.location,
            head: if mapping.is_merged_into_caller { 0 } else { old.head },
            checksum,
            attributes: old.attributes,
            extra_values: old.extra_values,
            // If the inlinees' totals exceed their caller's total, preserve that deficit.
            total: own_fragment.total.saturating_sub(old.inlined_total().saturating_sub(old.total)),
            ..own_fragment
        };
        for (call_path, fragment) in fragments {
            self.attach_fragment(&mut new, &call_path, fragment);
        }
        new
    }

    /// Whether a context frame has lost all its callees and has no samples.
    fn is_empty_context(&self, old: &FunctionSamples, new: &FunctionSamples) -> bool {
        self.has_contexts
            && !old.inlinees.is_empty()
            && new.inlinees.is_empty()
            && !new.has_samples()
    }

    /// Whether `old` already has the new probe checksum, so that the line moves in `mapping`, which
    /// were derived from stale copies of the function, must not be applied.
    fn is_up_to_date(&self, old: &FunctionSamples, mapping: &FunctionMapping) -> bool {
        let moves_lines = !mapping.lines.is_empty() && mapping.name == old.name;
        self.scheme == LocationScheme::Probes && old.checksum == mapping.checksum && moves_lines
    }

    fn map_line<'r>(
        &self,
        mapping: &'r FunctionMapping,
        location: Location,
    ) -> Vec<(&'r [CallFrame], Location)> {
        self.map_location(mapping.lines.get(&self.scheme.to_point(location)), location)
    }

    /// Maps `location` to its `destinations`. If `destinations` is `None`, the location is
    /// unchanged.
    fn map_location<'r>(
        &self,
        destinations: Option<&'r Vec<TargetLocation>>,
        location: Location,
    ) -> Vec<(&'r [CallFrame], Location)> {
        let resolve = |destination: &'r TargetLocation| {
            (&destination.call_path[..], self.scheme.move_location(location, destination.point))
        };
        destinations.map_or_else(
            || vec![(&[][..], location)],
            |destinations| destinations.iter().map(resolve).collect(),
        )
    }

    fn refit_inlinee(
        &mut self,
        old: &FunctionSamples,
        caller: &FunctionMapping,
        unit: Option<usize>,
        is_displaced: bool,
        fragments: &mut Fragments,
    ) {
        let mapping = self.match_result.mappings.get(&old.name);
        if mapping
            .is_some_and(|mapping| mapping.is_merged_into_caller && mapping.name == caller.name)
        {
            let new = self.refit_function(old, None, true);
            let own_fragment = fragments.entry(Vec::new()).or_default();
            own_fragment.total = own_fragment.total.saturating_add(new.total);
            own_fragment.lines.extend(new.lines);
            own_fragment.vtables.extend(new.vtables);
            own_fragment.inlinees.extend(new.inlinees);
            return;
        }
        let destinations = caller.calls.get(&(self.scheme.to_point(old.location), old.name));
        let new_locations = self.map_location(destinations, old.location);
        if new_locations.is_empty() {
            return self.recover_inlinee(old);
        }
        let inline_context = InlineContext {
            unit,
            body: destinations.and_then(|destinations| destinations[0].body),
        };
        let new = self.refit_function(
            old,
            Some(inline_context),
            is_displaced || !new_locations.contains(&(&[], old.location)),
        );
        if self.is_empty_context(old, &new) {
            return;
        }
        for _ in 1..new_locations.len() {
            self.tally_tree(&new, |tally| &mut tally.duplicated);
        }
        for ((call_path, location), new) in
            new_locations.iter().zip(std::iter::repeat_n(new, new_locations.len()))
        {
            let fragment = fragments.entry(call_path.to_vec()).or_default();
            fragment.total = fragment.total.saturating_add(new.total);
            fragment.inlinees.push(FunctionSamples { location: *location, ..new });
        }
    }

    /// Nests `fragment` in `root` along `call_path`. If a call on the path is not inlined, the
    /// callee of the innermost such call becomes a top-level function instead. Contexts are always
    /// nested.
    fn attach_fragment(
        &mut self,
        root: &mut FunctionSamples,
        call_path: &[CallFrame],
        mut fragment: FunctionSamples,
    ) {
        for (depth, call_frame) in call_path.iter().enumerate().rev() {
            (fragment.name, fragment.checksum) = (call_frame.callee, call_frame.checksum);
            if !call_frame.is_inlined && !self.has_contexts {
                return self.promote_to_top_level(fragment);
            }
            fragment.location = self.scheme.move_location(Location::default(), call_frame.point);
            if depth > 0 {
                let location = fragment.location;
                fragment = fragment.wrap_in_caller(Guid::default(), location);
            }
        }
        root.total = root.total.saturating_add(fragment.total);
        root.inlinees.push(fragment);
    }

    /// Recovers the samples of an inlinee whose call site was deleted, where possible.
    fn recover_inlinee(&mut self, old: &FunctionSamples) {
        let Some(programs) = self.programs.filter(|_| !old.is_duplicated_into_base()) else {
            return self.tally_tree(old, |tally| &mut tally.dropped);
        };
        let name =
            self.match_result.mappings.get(&old.name).map_or(old.name, |mapping| mapping.name);
        if programs.can_have_profile(name) {
            let new = self.refit_function(old, None, true);
            self.promote_to_top_level(new);
        } else {
            self.drop_deleted_function(old);
        }
    }

    /// Drops the samples of a deleted function, but recovers its inlinees.
    fn drop_deleted_function(&mut self, old: &FunctionSamples) {
        self.tally_own_samples(old, |tally| &mut tally.dropped);
        old.inlinees.iter().for_each(|inlinee| self.recover_inlinee(inlinee));
    }

    fn promote_to_top_level(&mut self, new: FunctionSamples) {
        // A context needs no estimate: its leaf has a head count, and its caller frames have no
        // counts.
        let head = if self.has_contexts { new.head } else { new.estimate_head_count() };
        if new.has_samples() {
            self.output.push(FunctionSamples {
                head,
                location: Location::default(),
                attributes: 0,
                ..new
            });
        }
    }

    /// Adds the body samples of `samples` to one `category` of the tally.
    fn tally_own_samples(
        &mut self,
        samples: &FunctionSamples,
        category: fn(&mut Tally) -> &mut u64,
    ) {
        let mut tally = Tally::default();
        *category(&mut tally) = samples.own_count();
        self.tallies.push((samples.name, tally));
    }

    /// Like `tally_own_samples`, but includes all inlinees.
    fn tally_tree(&mut self, samples: &FunctionSamples, category: fn(&mut Tally) -> &mut u64) {
        self.tally_own_samples(samples, category);
        for inlinee in &samples.inlinees {
            self.tally_tree(inlinee, category);
        }
    }
}

/// Distributes `old.total`, excluding inlinees, over `fragments` in proportion to their counts.
fn distribute_total(old: &FunctionSamples, fragments: &mut Fragments) {
    let total = old.total.saturating_sub(old.inlined_total());
    let count = old.own_count();
    for (call_path, fragment) in fragments {
        let portion =
            (u128::from(total) * u128::from(fragment.own_count())).checked_div(count.into());
        let portion = portion.map(|portion| u64::try_from(portion).unwrap_or(u64::MAX));
        fragment.total = portion.unwrap_or(if call_path.is_empty() { total } else { 0 });
    }
}
