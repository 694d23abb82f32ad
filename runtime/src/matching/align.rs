//! Order-preserving alignment of the locations of two functions.
//!
//! A *pair* is an old location and a new location that are assumed to be the same code. Its *shift*
//! is the new location minus the old location. A *chain* is a sequence of pairs that ascends in
//! both lists.
//!
//! A source edit shifts all following code by the same distance, so the correct chain consists of a
//! few long runs, each with a constant shift. The best chain maximizes the sum of its pair scores,
//! which the caller supplies, minus a penalty for each change of shift. Scores and penalties are
//! approximate log-odds.
//!
//! The search is banded dynamic programming, with a row for each old location and a column for each
//! new location. Time and memory are linear in the number of rows. Each pair tries only the likely
//! predecessors: the best chain with the same shift, the best chain that ends in the previous
//! column, and the best chain overall.

use std::ops::Range;

use foldhash::HashMap;

/// Base penalty for a change of line shift.
const LINE_SHIFT_PENALTY: f32 = 2.5;
/// Base penalty for a change of discriminator shift within a line.
const DISCRIMINATOR_SHIFT_PENALTY: f32 = 1.5;
/// Additional penalty for each doubling of the size of the change.
const PENALTY_PER_DOUBLING: f32 = 0.5;
/// Minimum half-width of the band: the number of columns tried on each side of a row's expected
/// column.
const BAND_RADIUS: usize = 48;

/// A signed location, or the difference of two locations. Lines before the function's start are
/// negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    /// The line offset or pseudo-probe index.
    pub line: i32,
    /// Distinguishes the basic blocks of one line.
    pub discriminator: i32,
}

impl std::ops::Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            line: self.line.wrapping_sub(other.line),
            discriminator: self.discriminator.wrapping_sub(other.discriminator),
        }
    }
}

/// The expected shift before the first pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Zero: both lists are relative to the start of the same function.
    Shared,
    /// Zero for lines, but the discriminators of each line may start at any value.
    SharedLines,
    /// Any shift is equally likely, because the code was moved.
    Unknown,
}

/// The highest-scoring chain of pairs.
#[derive(Clone, Debug, Default)]
pub struct Alignment {
    /// (old, new) indices, both ascending.
    pub pairs: Vec<(usize, usize)>,
    /// The sum of the pair scores minus the shift penalties. Never negative.
    pub score: f32,
}

/// Aligns two sorted lists of points. A pair is considered if `pair_score(old_index, new_index)` is
/// positive.
///
/// `seed_pairs` are likely (old, new) index pairs. They only center the band, so they matter only
/// if `new` has more than about a hundred points.
///
/// # Panics
/// May panic if `seed_pairs` are not ascending or are out of range.
pub fn align_points(
    old: &[Point],
    new: &[Point],
    seed_pairs: &[(usize, usize)],
    origin: Origin,
    mut pair_score: impl FnMut(usize, usize) -> f32,
) -> Alignment {
    let mut search = AlignmentSearch::new(old, new, origin);
    // `best_before_band` is the best chain that ends in a column before `band_start`.
    let (mut band_start, mut best_before_band) = (0, EMPTY_CHAIN);
    for (row, columns) in compute_band(old.len(), new.len(), seed_pairs).enumerate() {
        for column in band_start..columns.start {
            best_before_band = search.max_chain(best_before_band, search.by_column[column]);
        }
        band_start = band_start.max(columns.start);
        let (first_link_of_row, mut best) = (search.links.len(), best_before_band);
        for column in band_start..columns.end {
            let pair_score = pair_score(row, column);
            if pair_score > 0.0 {
                search.extend_chain(row, column, best, pair_score);
            }
            best = search.max_chain(best, search.by_column[column]);
        }
        search.index_chains(first_link_of_row);
    }
    search.trace_best_chain()
}

/// Returns, for each old point, the index range of the new points to try. The range is centered on
/// a linear interpolation between the adjacent `seed_pairs`.
fn compute_band(
    old_count: usize,
    new_count: usize,
    seed_pairs: &[(usize, usize)],
) -> impl Iterator<Item = Range<usize>> {
    let starts = [(0, 0)].into_iter().chain(seed_pairs.iter().copied());
    let ends = seed_pairs.iter().copied().chain([(old_count, new_count)]);
    starts.zip(ends).flat_map(move |(start, end)| {
        let (rows, columns) = (end.0 - start.0, end.1 - start.1);
        let radius = BAND_RADIUS + rows.abs_diff(columns).min(2 * BAND_RADIUS);
        (0..rows).map(move |row| {
            let expected = start.1 + row * columns / rows;
            expected.saturating_sub(radius)..new_count.min(expected + radius)
        })
    })
}

/// Identifies a chain by the index of its last link.
type ChainId = u32;
const EMPTY_CHAIN: ChainId = 0;

/// One pair of a chain. `score` is the score of the whole chain up to and including this pair.
#[derive(Clone, Copy, Default)]
struct Link {
    old: u32,
    new: u32,
    score: f32,
    previous: ChainId,
}

struct AlignmentSearch<'a> {
    old: &'a [Point],
    new: &'a [Point],
    origin: Origin,
    links: Vec<Link>,
    // The best chains of earlier rows, keyed by the column or shift of their last link.
    by_column: Vec<ChainId>,
    by_line_shift: HashMap<i32, ChainId>,
    by_shift: HashMap<Point, ChainId>,
}

impl<'a> AlignmentSearch<'a> {
    fn new(old: &'a [Point], new: &'a [Point], origin: Origin) -> Self {
        Self {
            old,
            new,
            origin,
            links: vec![Link::default()],
            by_column: vec![EMPTY_CHAIN; new.len()],
            by_line_shift: HashMap::default(),
            by_shift: HashMap::default(),
        }
    }

    fn max_chain(&self, a: ChainId, b: ChainId) -> ChainId {
        if self.links[b as usize].score > self.links[a as usize].score { b } else { a }
    }

    fn compute_shift(&self, link: Link) -> Point {
        self.new[link.new as usize] - self.old[link.old as usize]
    }

    /// Returns the penalty for extending `chain` with a pair whose old point is on `old_line` and
    /// whose shift is `shift`.
    fn compute_penalty(&self, chain: ChainId, old_line: i32, shift: Point) -> f32 {
        let penalty = |base_penalty: f32, size: i32| {
            size.unsigned_abs()
                .checked_ilog2()
                .map_or(0.0, |bits| base_penalty + PENALTY_PER_DOUBLING * bits as f32)
        };
        let last = self.links[chain as usize];
        let mut expected = match (chain, self.origin) {
            (EMPTY_CHAIN, Origin::Shared | Origin::SharedLines) => Point::default(),
            (EMPTY_CHAIN, Origin::Unknown) => shift,
            _ => self.compute_shift(last),
        };
        // Discriminators restart on each line.
        let same_line = self.old[last.old as usize].line == old_line && expected.line == shift.line;
        if chain == EMPTY_CHAIN || !same_line {
            let has_unknown_base = self.origin == Origin::SharedLines;
            expected.discriminator = if has_unknown_base { shift.discriminator } else { 0 };
        }
        let change = shift - expected;
        penalty(LINE_SHIFT_PENALTY, change.line)
            + penalty(DISCRIMINATOR_SHIFT_PENALTY, change.discriminator)
    }

    /// Adds the best chain that ends in (`row`, `column`), unless its score is at least
    /// `BEAM_THRESHOLD` below the score of the chain `best`.
    fn extend_chain(&mut self, row: usize, column: usize, best: ChainId, pair_score: f32) {
        const BEAM_THRESHOLD: f32 = 25.0;
        let shift = self.new[column] - self.old[row];
        let candidates = [
            self.by_shift.get(&shift).copied(),
            self.by_line_shift.get(&shift.line).copied(),
            column.checked_sub(1).map(|neighbor| self.by_column[neighbor]),
            Some(best),
            Some(EMPTY_CHAIN),
        ];
        let mut link =
            Link { old: row as u32, new: column as u32, score: f32::MIN, previous: EMPTY_CHAIN };
        for chain in candidates.into_iter().flatten() {
            let last = self.links[chain as usize];
            if last.score + pair_score > link.score && (chain == EMPTY_CHAIN || last.new < link.new)
            {
                let score = last.score + pair_score
                    - self.compute_penalty(chain, self.old[row].line, shift);
                if score > link.score {
                    (link.score, link.previous) = (score, chain);
                }
            }
        }
        if link.score > self.links[best as usize].score - BEAM_THRESHOLD {
            self.links.push(link);
        }
    }

    /// Makes the links from index `first` onward available as predecessors for later rows.
    fn index_chains(&mut self, first: usize) {
        for chain in first..self.links.len() {
            let (link, links) = (self.links[chain], &self.links);
            let shift = self.compute_shift(link);
            let keep_best = |incumbent: &mut ChainId| {
                if *incumbent == EMPTY_CHAIN || link.score > links[*incumbent as usize].score {
                    *incumbent = chain as ChainId;
                }
            };
            keep_best(&mut self.by_column[link.new as usize]);
            keep_best(self.by_line_shift.entry(shift.line).or_default());
            keep_best(self.by_shift.entry(shift).or_default());
        }
    }

    fn trace_best_chain(self) -> Alignment {
        let mut chain =
            self.by_column.iter().fold(EMPTY_CHAIN, |best, &next| self.max_chain(best, next));
        let mut alignment =
            Alignment { pairs: Vec::new(), score: self.links[chain as usize].score };
        while chain != EMPTY_CHAIN {
            let link = self.links[chain as usize];
            alignment.pairs.push((link.old as usize, link.new as usize));
            chain = link.previous;
        }
        alignment.pairs.reverse();
        alignment
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Aligns two strings with one character per line: a space is a blank line, a dot is a line
    /// without a call, and a letter is a callee.
    fn align_lines(old: &str, new: &str, origin: Origin) -> Vec<(i32, i32)> {
        let parse = |text: &str| -> (Vec<Point>, Vec<char>) {
            let lines = (0..).zip(text.chars()).filter(|&(_, code)| code != ' ');
            lines.map(|(line, code)| (Point { line, discriminator: 0 }, code)).unzip()
        };
        let ((old, old_code), (new, new_code)) = (parse(old), parse(new));
        let alignment =
            align_points(&old, &new, &[], origin, |x, y| match (old_code[x], new_code[y]) {
                ('.', '.') => 1.0,
                (a, b) if a == b => 6.0,
                _ => -3.0,
            });
        alignment.pairs.iter().map(|&(x, y)| (old[x].line, new[y].line)).collect()
    }

    #[test]
    fn blank_lines_locate_insertion() {
        let pairs = align_lines("a .. .b", "a.... .. .b", Origin::Shared);
        assert_eq!(pairs, [(0, 0), (2, 6), (3, 7), (5, 9), (6, 10)]);
    }

    #[test]
    fn constant_shift_disambiguates_equal_calls() {
        let pairs = align_lines(" a..b", "a   a..b", Origin::Shared);
        assert_eq!(pairs, [(1, 4), (2, 5), (3, 6), (4, 7)]);
    }

    #[test]
    fn shift_penalty_outweighs_low_pair_scores() {
        assert_eq!(align_lines("..", "     ..", Origin::Shared), []);
        assert_eq!(align_lines("..", "     ..", Origin::Unknown), [(0, 5), (1, 6)]);
    }

    #[test]
    fn seed_pairs_center_band_after_long_insertion() {
        let points =
            |count| Vec::from_iter((0..count).map(|line| Point { line, discriminator: 0 }));
        let pair_score = |x, y| if x + 5000 == y { 6.0 } else { -3.0 };
        let alignment =
            align_points(&points(300), &points(5300), &[(0, 5000)], Origin::Shared, pair_score);
        assert_eq!(alignment.pairs.len(), 300);
    }
}
