//! Count arithmetic: saturating for integer weights, and exact for fractional ones.
//!
//! An exact count needs 128 bits, but rows have 64. In exact mode, each count in the arena is
//! therefore an index into a side table of fixed-point values, until the function's sum is rounded.

use std::num::NonZeroU64;

use crate::codecs::llvm::{Arena, Function};
use crate::storage::Weight;

/// The part of each exact count that a merge outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CountPart {
    /// The value rounded toward zero, with totals that stay consistent with their lines.
    Rounded,
    /// The integer part.
    Quotient,
    /// The fractional part, in units of the common denominator.
    Remainder,
}

/// Multiplies and adds the counts of one function.
#[derive(Default)]
pub(super) struct CountArithmetic {
    /// The common denominator of all weights, in exact mode.
    denominator: Option<NonZeroU64>,
    /// In exact mode, each count multiplied by `denominator`.
    values: Vec<u128>,
    pub overflowed: bool,
}

impl CountArithmetic {
    /// Selects exact mode if `denominator` is above 1.
    pub fn reset(&mut self, denominator: NonZeroU64) {
        self.denominator = Some(denominator).filter(|denominator| denominator.get() > 1);
        self.values.clear();
    }

    pub fn is_exact(&self) -> bool {
        self.denominator.is_some()
    }

    /// Multiplies counts that were just decoded by `weight`.
    #[inline]
    pub fn apply_weight<'a>(&mut self, weight: Weight, counts: impl Iterator<Item = &'a mut u64>) {
        match self.denominator {
            Some(denominator) => counts.for_each(|count| {
                *count = self.push_value(weight.to_fixed_point(*count, denominator));
            }),
            None if weight == Weight::ONE => {}
            None => counts.for_each(|count| {
                *count = self.saturate(weight.to_fixed_point(*count, NonZeroU64::MIN));
            }),
        }
    }

    #[inline]
    pub fn sum_counts(&mut self, counts: impl IntoIterator<Item = u64>) -> u64 {
        if self.denominator.is_none() {
            return self.saturate(counts.into_iter().map(u128::from).sum());
        }
        let sum = self.sum_values(counts);
        self.push_value(sum)
    }

    /// The sum of `counts`, in units that are comparable within one function.
    pub fn sum_values(&self, counts: impl IntoIterator<Item = u64>) -> u128 {
        let values = counts.into_iter().map(|count| match self.denominator {
            Some(_) => self.values[count as usize],
            None => count.into(),
        });
        values.fold(0, u128::saturating_add)
    }

    /// The sum of `counts` as an integer number of samples.
    pub fn sum_samples(&self, counts: impl IntoIterator<Item = u64>) -> u64 {
        let samples = self.sum_values(counts) / self.get_divisor();
        samples.try_into().unwrap_or(u64::MAX)
    }

    /// Replaces the indexes in `function` by `part` of their values, and leaves exact mode.
    ///
    /// Returns `true` if the function had samples and has none after rounding.
    pub fn resolve_counts(
        &mut self,
        function: &mut Function,
        arena: &mut Arena,
        part: CountPart,
    ) -> bool {
        let mut nonzero = NonzeroCounts::default();
        self.resolve_function(function, arena, part, &mut nonzero);
        self.reset(NonZeroU64::MIN);
        part == CountPart::Rounded && nonzero.before && !nonzero.after
    }

    fn resolve_function(
        &mut self,
        function: &mut Function,
        arena: &mut Arena,
        part: CountPart,
        nonzero: &mut NonzeroCounts,
    ) {
        let total = self.values[function.total as usize];
        let surplus = total.checked_sub(self.sum_values(function.child_counts(arena)));
        for row in function.inlinees.range() {
            let mut inlinee = arena.functions[row];
            self.resolve_function(&mut inlinee, arena, part, nonzero);
            arena.functions[row] = inlinee;
        }

        let mut resolve = |count: &mut u64| {
            *count = self.resolve_value(self.values[*count as usize], part, nonzero);
        };
        resolve(&mut function.head);
        let lines = &mut arena.lines[function.lines.range()];
        lines.iter_mut().for_each(|line| resolve(&mut line.count));
        let sites = &arena.vtable_sites[function.vtables.range()];
        let lists =
            (lines.iter().map(|line| line.targets)).chain(sites.iter().map(|site| site.types));
        for row in lists.flat_map(|list| list.range()) {
            resolve(&mut arena.targets[row].count);
        }

        // The sum of rounded parts differs from the rounded sum, so only the surplus is rounded.
        function.total = match surplus.filter(|_| part == CountPart::Rounded) {
            Some(surplus) => {
                let surplus = self.resolve_value(surplus, part, nonzero);
                self.saturate(function.child_counts(arena).chain([surplus]).map(u128::from).sum())
            }
            None => self.resolve_value(total, part, nonzero),
        };
    }

    fn resolve_value(&mut self, value: u128, part: CountPart, nonzero: &mut NonzeroCounts) -> u64 {
        let count = self.saturate(match part {
            CountPart::Remainder => value % self.get_divisor(),
            _ => value / self.get_divisor(),
        });
        nonzero.before |= value > 0;
        nonzero.after |= count > 0;
        count
    }

    fn get_divisor(&self) -> u128 {
        self.denominator.map_or(1, |value| value.get().into())
    }

    fn push_value(&mut self, value: u128) -> u64 {
        self.values.push(value);
        self.values.len() as u64 - 1
    }

    #[inline]
    fn saturate(&mut self, value: u128) -> u64 {
        value.try_into().unwrap_or_else(|_| {
            self.overflowed = true;
            u64::MAX
        })
    }
}

/// Whether any count of a function is above 0, before and after rounding.
#[derive(Default)]
struct NonzeroCounts {
    before: bool,
    after: bool,
}
