//! LLVM's top-down call graph order, computed with Kosaraju's algorithm.

/// Returns the nodes of a graph in topological order, given the `successors` of each node. The
/// nodes of a strongly connected component are in depth-first post-order.
///
/// ```
/// # use sampleprof_runtime::matching::top_down;
/// // 1 calls into the cycle of 2 and 3, which calls 0.
/// assert_eq!(top_down(&[vec![], vec![2], vec![3], vec![2, 0]]), [1, 3, 2, 0]);
/// ```
///
/// # Panics
/// If a successor index is out of range.
pub fn top_down(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&to| predecessors[to].push(from));
    }
    let mut visited = vec![false; successors.len()];
    let post_order = Vec::from_iter(
        (0..visited.len()).flat_map(|root| visit_post_order(successors, root, &mut visited)),
    );
    let mut rank = vec![0; post_order.len()];
    post_order.iter().enumerate().for_each(|(index, &node)| rank[node] = index);

    visited.fill(false);
    let components = post_order.iter().rev().flat_map(|&root| {
        let mut component = visit_post_order(&predecessors, root, &mut visited);
        component.sort_unstable_by_key(|&node| rank[node]);
        component
    });
    components.collect()
}

/// Returns the unvisited nodes that are reachable from `root`, in depth-first post-order.
fn visit_post_order(edges: &[Vec<usize>], root: usize, visited: &mut [bool]) -> Vec<usize> {
    let mut try_visit = |node: usize| {
        (!std::mem::replace(&mut visited[node], true)).then(|| (node, edges[node].iter()))
    };
    let (mut stack, mut post_order) = (Vec::from_iter(try_visit(root)), Vec::new());
    while let Some((node, rest)) = stack.last_mut() {
        if let Some(next) = rest.find_map(|&next| try_visit(next)) {
            stack.push(next);
        } else {
            post_order.push(*node);
            stack.pop();
        }
    }
    post_order
}
