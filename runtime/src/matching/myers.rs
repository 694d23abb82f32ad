//! Myers' greedy search for a longest common subsequence ("An O(ND) Difference Algorithm and Its
//! Variations", 1986).
//!
//! LLVM's results depend on how the forward search breaks ties, so the usual linear-space variant
//! cannot be used. Storing the frontier of every round takes memory quadratic in the edit distance.
//! Instead, the search stores a frontier every [`CHECKPOINT_INTERVAL`] rounds. Between two
//! checkpoints, backtracking recomputes only the diagonals that the path can reach.

/// Number of rounds between stored frontiers.
const CHECKPOINT_INTERVAL: usize = 512;

/// Returns the ascending index pairs of a longest common subsequence of two lists.
///
/// `equal(x, y)` compares item `x` of the left list with item `y` of the right list. It may be
/// called repeatedly for a pair, and must return the same result. Ties break as in LLVM: `a b`
/// against `b a` pairs the `b`s, and `a a` against `a` pairs the first `a`.
///
/// ```
/// # use sampleprof_runtime::matching::common_subsequence;
/// let (left, right) = (b"abcd", b"xbd");
/// assert_eq!(common_subsequence(4, 3, |x, y| left[x] == right[y]), [(1, 1), (3, 2)]);
/// ```
pub fn common_subsequence(
    left_len: usize,
    right_len: usize,
    equal: impl FnMut(usize, usize) -> bool,
) -> Vec<(usize, usize)> {
    let mut graph = EditGraph { left_len, right_len, equal };
    let mut checkpoints = vec![Frontier::new()];
    let (mut current, mut next) = (Frontier::new(), Frontier::new());
    while current.round == 0 || current.furthest_x(graph.last_diagonal()) < Some(left_len) {
        graph.advance_frontier(&current, isize::MIN, isize::MAX, &mut next);
        std::mem::swap(&mut current, &mut next);
        if current.round % CHECKPOINT_INTERVAL == 0 {
            checkpoints.push(current.clone());
        }
    }
    graph.backtrack(checkpoints, current.round)
}

/// The endpoints of the furthest-reaching paths with `round - 1` edits. Diagonal `k` contains the
/// points with `x - y = k`.
#[derive(Clone)]
struct Frontier {
    /// The number of completed rounds.
    round: usize,
    first_diagonal: isize,
    /// The maximum `x` on every second diagonal, starting at `first_diagonal`.
    furthest: Vec<usize>,
}

impl Frontier {
    /// Starts just above the edit graph, so that round 0 steps onto the origin.
    fn new() -> Self {
        Self { round: 0, first_diagonal: 1, furthest: vec![0] }
    }

    fn furthest_x(&self, diagonal: isize) -> Option<usize> {
        let offset = usize::try_from(diagonal - self.first_diagonal).ok()?;
        self.furthest.get(offset / 2).copied().filter(|_| offset % 2 == 0)
    }

    /// Returns the adjacent diagonal that `diagonal` extends, and the `x` after that edit.
    fn find_predecessor(&self, diagonal: isize) -> (isize, usize) {
        match (self.furthest_x(diagonal - 1), self.furthest_x(diagonal + 1)) {
            (Some(before), after) if after <= Some(before) => (diagonal - 1, before + 1),
            (_, after) => (diagonal + 1, after.unwrap_or(0)),
        }
    }
}

struct EditGraph<F> {
    left_len: usize,
    right_len: usize,
    equal: F,
}

impl<F: FnMut(usize, usize) -> bool> EditGraph<F> {
    fn last_diagonal(&self) -> isize {
        self.left_len as isize - self.right_len as isize
    }

    /// Computes the round after `from`, for the diagonals in `low..=high` that are in the graph.
    fn advance_frontier(&mut self, from: &Frontier, low: isize, high: isize, into: &mut Frontier) {
        let edit_distance = from.round as isize;
        let low = low.max(-edit_distance).max(edit_distance - 2 * self.right_len as isize);
        let high = high.min(edit_distance).min(2 * self.left_len as isize - edit_distance);
        into.round = from.round + 1;
        into.first_diagonal = low;
        into.furthest.clear();
        for diagonal in (low..high + 1).step_by(2) {
            let (_, mut x) = from.find_predecessor(diagonal);
            let mut y = x.wrapping_add_signed(-diagonal);
            while x < self.left_len && y < self.right_len && (self.equal)(x, y) {
                (x, y) = (x + 1, y + 1);
            }
            into.furthest.push(x);
            if (x, y) == (self.left_len, self.right_len) {
                break;
            }
        }
    }

    /// Traces the path from the end point, reached after `rounds` rounds, back to the origin.
    fn backtrack(&mut self, checkpoints: Vec<Frontier>, mut rounds: usize) -> Vec<(usize, usize)> {
        let mut pairs = Vec::new();
        let mut diagonal = self.last_diagonal();
        for checkpoint in checkpoints.into_iter().rev() {
            let mut replayed = vec![checkpoint];
            for remaining in (0..(rounds - replayed[0].round) as isize).rev() {
                let mut next = Frontier::new();
                let last = &replayed[replayed.len() - 1];
                self.advance_frontier(last, diagonal - remaining, diagonal + remaining, &mut next);
                replayed.push(next);
            }
            for step in replayed.windows(2).rev() {
                let (previous, start) = step[0].find_predecessor(diagonal);
                let run = start..step[1].furthest_x(diagonal).unwrap_or(start);
                pairs.extend(run.rev().map(|x| (x, x.wrapping_add_signed(-diagonal))));
                diagonal = previous;
            }
            rounds = replayed[0].round;
        }
        pairs.reverse();
        pairs
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn find_pairs<T: PartialEq>(left: &[T], right: &[T]) -> Vec<(usize, usize)> {
        common_subsequence(left.len(), right.len(), |x, y| left[x] == right[y])
    }

    /// Checks the result against the quadratic dynamic programming solution.
    fn assert_longest(left: &[u32], right: &[u32]) {
        let mut row = vec![0; right.len() + 1];
        for a in left {
            let above = row.clone();
            for (y, b) in right.iter().enumerate() {
                row[y + 1] = if a == b { above[y] + 1 } else { row[y].max(above[y + 1]) };
            }
        }
        let pairs = find_pairs(left, right);
        assert_eq!(pairs.len(), row[right.len()]);
        assert!(pairs.iter().all(|&(x, y)| left[x] == right[y]));
        assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
    }

    #[test]
    fn ties_break_as_in_llvm() {
        assert_eq!(find_pairs(b"ab", b"ba"), [(1, 0)]);
        assert_eq!(find_pairs(b"aa", b"a"), [(0, 0)]);
    }

    #[test]
    fn backtracking_crosses_checkpoints() {
        let list = |length, step: u32| Vec::from_iter((0..length).map(|n| n * n * step % 251));
        assert_longest(&list(1100, 7), &list(900, 11));
        for extra in CHECKPOINT_INTERVAL as u32 - 2..CHECKPOINT_INTERVAL as u32 + 2 {
            assert_longest(&Vec::from_iter(0..=extra), &[extra / 2]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn subsequence_has_maximum_length(
            left in prop::collection::vec(0..4u32, 0..12),
            right in prop::collection::vec(0..4u32, 0..12),
        ) {
            assert_longest(&left, &right);
        }
    }
}
