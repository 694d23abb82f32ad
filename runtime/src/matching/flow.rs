//! Flow conservation equations over the block counts of a control-flow graph.
//!
//! Edge counts are unknown, but each edge leaves one block and enters another. Connect each block's
//! exit to the entries of its successors: within a connected component, the exit counts and the
//! entry counts have equal sums. For example, an `if` without `else` has a condition block `c`, a
//! then block `t` and a join block `j`. The exits of `c` and `t` lead to the entries of `t` and
//! `j`, so `c + t = t + j`, which reduces to `c = j`.

/// Two disjoint, non-empty sets of blocks whose counts have equal sums.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FlowEquation {
    /// The predecessor blocks, ascending.
    pub sources: Vec<u32>,
    /// The successor blocks, ascending.
    pub sinks: Vec<u32>,
}

/// Derives the equations of a graph with `block_count` blocks and (from, to) `edges`.
///
/// # Panics
/// If a block index in `edges` is not less than `block_count`.
pub fn derive_flow_equations(block_count: usize, edges: &[(u32, u32)]) -> Vec<FlowEquation> {
    let (exit, entry) = (|block: usize| 2 * block, |block: usize| 2 * block + 1);
    let mut components = DisjointSets((0..2 * block_count).collect());
    for &(from, to) in edges {
        components.merge_sets(exit(from as usize), entry(to as usize));
    }
    let mut equations = vec![FlowEquation::default(); 2 * block_count];
    for block in 0..block_count {
        let (exit_root, entry_root) =
            (components.find_root(exit(block)), components.find_root(entry(block)));
        if exit_root != entry_root {
            equations[exit_root].sources.push(block as u32);
            equations[entry_root].sinks.push(block as u32);
        }
    }
    equations.retain(|equation| !equation.sources.is_empty() && !equation.sinks.is_empty());
    equations
}

/// Union-find forest that stores each item's parent. A root is its own parent.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn find_root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn merge_sets(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find_root(a), self.find_root(b));
        self.0[a.max(b)] = a.min(b);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn derive_sides(block_count: usize, edges: &[(u32, u32)]) -> Vec<(Vec<u32>, Vec<u32>)> {
        derive_flow_equations(block_count, edges)
            .into_iter()
            .map(|equation| (equation.sources, equation.sinks))
            .collect()
    }

    #[test]
    fn conditional_block_cancels_out() {
        assert_eq!(derive_sides(3, &[(0, 1), (0, 2), (1, 2)]), [(vec![0], vec![2])]);
    }

    #[test]
    fn loop_header_count_is_preheader_plus_latch() {
        let expected = [(vec![0, 2], vec![1]), (vec![1], vec![2, 3])];
        assert_eq!(derive_sides(4, &[(0, 1), (1, 2), (1, 3), (2, 1)]), expected);
    }
}
