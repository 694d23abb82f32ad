//! Comparison of one top-level function.
//!
//! Floating-point operations are in the same order as in LLVM, so that they round identically.

use super::result::{SampleOverlap, SetCounts};
use crate::analysis::profile_pair::join_by_key;
use crate::codecs::llvm::{Arena, Function, Line};
use crate::display::columns::ratio;

/// A similarity within this distance of 0 or 1 is rounded to that value.
pub(super) const EPSILON: f64 = 0.000_005;

/// The metrics of one function that do not depend on any other function. Each two-element array is
/// indexed by profile: base, then test.
#[derive(Default)]
pub(super) struct FunctionComparison {
    /// The similarity of its line distributions, from 0 to 1.
    pub similarity: f64,
    pub sums: CountSums,
    pub hot_blocks: SetCounts,
    pub is_hot: [bool; 2],
    /// The function's maximum line count in the test profile.
    pub test_max: u64,
}

/// Sums of counts, for the base and the test profile.
#[derive(Clone, Copy, Default)]
pub(super) struct CountSums {
    totals: [u128; 2],
    unmatched: [u128; 2],
    /// The sum of the minimum count of each common line.
    intersection: u128,
}

struct OverlapVisitor<'a> {
    arenas: &'a [Arena; 2],
    thresholds: [u64; 2],
    /// The samples of the top-level function, clamped to at least 1.
    function_totals: [f64; 2],
    result: FunctionComparison,
}

impl FunctionComparison {
    /// Compares the base and the test version of a function. `arenas[side]` must contain only the
    /// data of `functions[side]`. `thresholds` contains the minimum hot count of each profile.
    pub fn new(
        functions: &[Option<Function>; 2],
        arenas: &[Arena; 2],
        thresholds: [u64; 2],
    ) -> Self {
        let totals = arenas.each_ref().map(|arena| sum_counts(&arena.lines));
        let max = arenas.each_ref().map(Arena::max_count);
        let mut visitor = OverlapVisitor {
            arenas,
            thresholds,
            function_totals: totals.map(|total| total.max(1) as f64),
            result: Self {
                is_hot: [0, 1]
                    .map(|side| functions[side].is_some() && max[side] >= thresholds[side]),
                test_max: max[1],
                ..Self::default()
            },
        };
        visitor.result.sums.totals = totals;
        match functions {
            [Some(base), Some(test)] => match visitor.compute_similarity(base, test) {
                similarity if similarity.abs() < EPSILON => {}
                similarity => visitor.result.similarity = similarity,
            },
            _ => _ = visitor.record_unmatched(functions.each_ref().map(Option::as_ref)),
        }
        visitor.result
    }
}

impl OverlapVisitor<'_> {
    /// 1 minus half the distance between the line distributions of `base` and `test`.
    fn compute_similarity(&mut self, base: &Function, test: &Function) -> f64 {
        let [base_arena, test_arena] = self.arenas;
        let mut distance = 0.0;
        let (base_lines, test_lines) = (&base_arena[base.lines], &test_arena[test.lines]);
        for lines in join_by_key(base_lines, test_lines, |line| line.location) {
            let counts = lines.map(|line| line.map_or(0, |line| line.count));
            match lines {
                [Some(_), Some(_)] => {
                    self.result.sums.intersection += u128::from(counts[0].min(counts[1]));
                }
                [Some(_), None] => self.result.sums.unmatched[0] += u128::from(counts[0]),
                [None, _] => self.result.sums.unmatched[1] += u128::from(counts[1]),
            }
            let is_hot = [0, 1].map(|side| counts[side] >= self.thresholds[side]);
            self.result.hot_blocks.add_elements(is_hot, 1);
            distance += self.compute_distance(counts.map(|count| count as f64));
        }
        let (base_inlinees, test_inlinees) =
            (&base_arena[base.inlinees], &test_arena[test.inlinees]);
        for inlinees in join_by_key(base_inlinees, test_inlinees, Function::callsite) {
            distance += match inlinees {
                [Some(base), Some(test)] => 2.0 - 2.0 * self.compute_similarity(base, test),
                _ => self.record_unmatched(inlinees),
            };
        }
        (2.0 - distance) / 2.0
    }

    /// Records a function that only one profile contains, and returns its contribution to the
    /// distance between the line distributions.
    fn record_unmatched(&mut self, functions: [Option<&Function>; 2]) -> f64 {
        let (mut sums, mut hot_lines) = ([0; 2], 0);
        for (side, function) in functions.into_iter().enumerate() {
            let (Some(function), arena) = (function, &self.arenas[side]) else {
                continue;
            };
            function.walk(arena, &mut |function| {
                let lines = &arena[function.lines];
                let is_hot = |line: &&Line| line.count >= self.thresholds[side];
                sums[side] += sum_counts(lines);
                hot_lines += lines.iter().filter(is_hot).count() as u64;
            });
            self.result.sums.unmatched[side] += sums[side];
        }
        // With a threshold of 0, LLVM treats a line as hot even in the profile that lacks it.
        let is_hot = [0, 1].map(|side| sums[side] >= self.thresholds[side].into());
        self.result.hot_blocks.add_elements(is_hot, hot_lines);
        self.compute_distance(sums.map(|sum| sum as f64))
    }

    #[inline]
    fn compute_distance(&self, [base, test]: [f64; 2]) -> f64 {
        let similarity =
            1.0 - (base / self.function_totals[0] - test / self.function_totals[1]).abs();
        1.0 - similarity
    }
}

fn sum_counts(lines: &[Line]) -> u128 {
    lines.iter().map(|line| u128::from(line.count)).sum()
}

impl std::ops::AddAssign for CountSums {
    fn add_assign(&mut self, other: Self) {
        for side in 0..2 {
            self.totals[side] += other.totals[side];
            self.unmatched[side] += other.unmatched[side];
        }
        self.intersection += other.intersection;
    }
}

impl From<CountSums> for SampleOverlap {
    fn from(sums: CountSums) -> Self {
        let ([base, test], [base_only, test_only]) = (sums.totals, sums.unmatched);
        Self {
            overlap: ratio(sums.intersection, base + test - sums.intersection),
            base,
            test,
            base_only,
            test_only,
        }
    }
}
