//! Queries and traversals of a function and its inlinees.

use std::fmt;

use super::NameId;
use super::llvm::{Arena, Function, Location, VtableSite};

impl Function {
    /// The attribute of a context that the compiler inlined.
    pub const WAS_INLINED: u32 = 1;
    /// The attribute of a context that the compiler should inline.
    pub const SHOULD_BE_INLINED: u32 = 2;
    /// The attribute of an inlinee whose samples were also added to its own top-level function.
    pub const DUPLICATED_INTO_BASE: u32 = 4;
    /// The attribute of a top-level function that has LLVM's discriminators, in a profile that
    /// otherwise has GCC's. Only sampleprof uses it; LLVM ignores it.
    pub const LLVM_DISCRIMINATORS: u32 = 1 << 31;

    /// The key that identifies and orders an inlinee within its caller.
    #[inline]
    pub fn callsite(&self) -> (Location, NameId) {
        (self.location, self.name)
    }

    /// Estimates the entry count from the samples at the first location. The result is at least 1
    /// if the function has any samples.
    #[doc(alias = "getHeadSamplesEstimate")]
    pub fn estimated_head(&self, arena: &Arena) -> u64 {
        let inlinees = &arena[self.inlinees];
        let first_call = inlinees.first().map(|inlinee| inlinee.location);
        let count = match arena[self.lines].first() {
            Some(line) if first_call.is_none_or(|call| line.location < call) => line.count,
            _ => (inlinees.iter())
                .take_while(|inlinee| Some(inlinee.location) == first_call)
                .fold(0u64, |sum, inlinee| sum.saturating_add(inlinee.estimated_head(arena))),
        };
        count.max((self.total > 0).into())
    }

    /// Visits this function and its inlinees at every depth, in pre-order.
    pub fn walk<'a>(&'a self, arena: &'a Arena, visit: &mut impl FnMut(&'a Function)) {
        visit(self);
        for inlinee in &arena[self.inlinees] {
            inlinee.walk(arena, visit);
        }
    }

    /// Like [`walk`](Self::walk), but `visit` may modify each function. The traversal continues
    /// with the modified list of inlinees.
    pub fn walk_mut(
        &mut self,
        arena: &mut Arena,
        visit: &mut impl FnMut(&mut Function, &mut Arena),
    ) {
        visit(self, arena);
        for row in self.inlinees.range() {
            let mut inlinee = arena.functions[row];
            inlinee.walk_mut(arena, visit);
            arena.functions[row] = inlinee;
        }
    }

    /// The inlinees, except those whose samples are duplicated into a top-level function.
    pub(crate) fn non_duplicated_inlinees<'a>(
        &self,
        arena: &'a Arena,
    ) -> impl Iterator<Item = &'a Self> {
        arena[self.inlinees].iter().filter(|inlinee| !inlinee.is_duplicated_into_base())
    }

    /// Whether the samples of this inlinee are also in its top-level function.
    pub(crate) fn is_duplicated_into_base(&self) -> bool {
        self.attributes & Self::DUPLICATED_INTO_BASE != 0
    }

    /// The counts that `total` includes: those of the lines, and the totals of the inlinees.
    pub(crate) fn child_counts<'a>(&self, arena: &'a Arena) -> impl Iterator<Item = u64> + use<'a> {
        let lines = arena[self.lines].iter().map(|line| line.count);
        lines.chain(arena[self.inlinees].iter().map(|inlinee| inlinee.total))
    }

    /// Whether any line or call site, at any depth, has a nonzero discriminator.
    pub(crate) fn has_discriminators(&self, arena: &Arena) -> bool {
        (arena[self.lines].iter()).any(|line| line.location.discriminator != 0)
            || (arena[self.inlinees].iter()).any(|inlinee| {
                inlinee.location.discriminator != 0 || inlinee.has_discriminators(arena)
            })
    }

    /// The vtable counts at `location`.
    #[inline]
    pub(crate) fn find_vtable_site<'a>(
        &self,
        arena: &'a Arena,
        location: Location,
    ) -> Option<&'a VtableSite> {
        let sites = &arena[self.vtables];
        Some(&sites[sites.binary_search_by_key(&location, |site| site.location).ok()?])
    }

    /// Whether there is a line at `location`.
    pub(crate) fn has_line(&self, arena: &Arena, location: Location) -> bool {
        let lines = &arena[self.lines];
        lines.binary_search_by_key(&location, |line| line.location).is_ok()
    }

    /// The vtable sites at locations that have neither a line nor an inlinee.
    pub(crate) fn standalone_vtable_sites<'a>(
        &'a self,
        arena: &'a Arena,
    ) -> impl Iterator<Item = &'a VtableSite> {
        arena[self.vtables].iter().filter(|site| {
            let inlinees = &arena[self.inlinees];
            let inlinee = inlinees.binary_search_by_key(&site.location, |inlinee| inlinee.location);
            inlinee.is_err() && !self.has_line(arena, site.location)
        })
    }

    /// Copies the checksums and attributes from the `metadata` record, at every depth.
    pub(crate) fn apply_metadata(&mut self, metadata: &Function, arena: &mut Arena) {
        (self.checksum, self.attributes) = (metadata.checksum, metadata.attributes);
        // If both lists have identical call sites, match inlinees by index: a call site can repeat.
        let callsites = |function: &Self| arena[function.inlinees].iter().map(Self::callsite);
        let has_same_callsites = callsites(self).eq(callsites(metadata));
        if !has_same_callsites {
            arena[metadata.inlinees].sort_unstable_by_key(Self::callsite);
        }
        for (index, row) in self.inlinees.range().enumerate() {
            let mut inlinee = arena.functions[row];
            let candidates = &arena[metadata.inlinees];
            let match_index = if has_same_callsites {
                Ok(index)
            } else {
                candidates.binary_search_by_key(&inlinee.callsite(), Self::callsite)
            };
            if let Ok(match_index) = match_index {
                inlinee.apply_metadata(&{ candidates[match_index] }, arena);
                arena.functions[row] = inlinee;
            }
        }
    }
}

impl Arena {
    /// The maximum count of any line in the arena.
    pub(crate) fn max_count(&self) -> u64 {
        self.lines.iter().map(|line| line.count).max().unwrap_or(0)
    }
}

/// `LINE`, or `LINE.DISCRIMINATOR`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.discriminator {
            0 => write!(f, "{}", self.line),
            discriminator => write!(f, "{}.{discriminator}", self.line),
        }
    }
}
