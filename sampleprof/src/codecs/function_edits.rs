//! Edits of a function that keep its totals consistent.

use sampleprof_runtime::codec::ArenaRange;

use super::llvm::{Arena, Function, Line, Target};

impl Function {
    /// Replaces each inlinee with a call. The lines may be unsorted afterwards.
    pub(crate) fn replace_inlinees_with_calls(&mut self, arena: &mut Arena) {
        if self.inlinees.is_empty() {
            return;
        }
        let first_line = arena.lines.len();
        arena.lines.extend_from_within(self.lines.range());
        for row in std::mem::take(&mut self.inlinees).range() {
            let callee = arena.functions[row];
            let count = callee.estimated_head(arena);
            let targets = arena.store([Target { name: callee.name, count }]);
            arena.lines.push(Line { location: callee.location, count, targets });
            // A total may differ from the sum of its parts, so it is adjusted, not recomputed.
            self.total = (self.total.saturating_sub(callee.total)).saturating_add(count);
        }
        self.lines = ArenaRange::new(first_line..arena.lines.len());
    }

    /// Calls `visit` on this function and its inlinees at every depth, in post-order. The recursion
    /// is bounded by the depth limit that applied when the profile was read or built.
    pub(crate) fn visit_post_order(
        &mut self,
        arena: &mut Arena,
        visit: &impl Fn(&mut Self, &mut Arena),
    ) {
        self.update_inlinees(arena, |inlinee, arena| inlinee.visit_post_order(arena, visit));
        visit(self, arena);
    }

    /// Calls `visit` on each inlinee, and applies the change in their totals to this total.
    pub(crate) fn update_inlinees(
        &mut self,
        arena: &mut Arena,
        mut visit: impl FnMut(&mut Self, &mut Arena),
    ) {
        let mut total = i128::from(self.total);
        for row in self.inlinees.range() {
            let mut inlinee = arena.functions[row];
            visit(&mut inlinee, arena);
            total += i128::from(inlinee.total) - i128::from(arena.functions[row].total);
            arena.functions[row] = inlinee;
        }
        self.total = total.clamp(0, u64::MAX.into()) as u64;
    }

    /// Removes the inlinees that `keep` rejects, and subtracts their totals from this total.
    pub(crate) fn retain_inlinees(
        &mut self,
        arena: &mut Arena,
        mut keep: impl FnMut(&Function) -> bool,
    ) {
        retain_rows(&mut self.inlinees, &mut arena.functions, |inlinee| {
            let is_kept = keep(inlinee);
            if !is_kept {
                self.total = self.total.saturating_sub(inlinee.total);
            }
            is_kept
        });
    }

    /// Removes the call targets and vtables that `keep` rejects. Line counts do not change.
    pub(crate) fn retain_targets(&mut self, arena: &mut Arena, keep: impl Fn(&Target) -> bool) {
        for line in &mut arena.lines[self.lines.range()] {
            retain_rows(&mut line.targets, &mut arena.targets, |target| keep(target));
        }
        retain_rows(&mut self.vtables, &mut arena.vtable_sites, |site| {
            retain_rows(&mut site.types, &mut arena.targets, |target| keep(target));
            !site.types.is_empty()
        });
    }
}

/// Like [`Vec::retain_mut`], for a list in an arena's `rows`.
pub(crate) fn retain_rows<T: Copy>(
    list: &mut ArenaRange<T>,
    rows: &mut [T],
    mut keep: impl FnMut(&mut T) -> bool,
) {
    let rows = &mut rows[list.range()];
    let mut kept_count = 0;
    for index in 0..rows.len() {
        if keep(&mut rows[index]) {
            rows[kept_count] = rows[index];
            kept_count += 1;
        }
    }
    list.truncate(kept_count);
}
