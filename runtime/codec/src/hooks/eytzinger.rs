//! Eytzinger order: a binary search tree stored in an array, where slot `i` has the children `2i +
//! 1` and `2i + 2`. The top levels share a few cache lines and pages, so a search touches little of
//! a mapped file.

/// Returns the keys of `sorted` in Eytzinger order.
///
/// ```
/// use sampleprof_codec_runtime::hooks::eytzinger::arrange;
///
/// assert_eq!(arrange(&[10, 20, 30, 40, 50]), [40, 20, 50, 10, 30]);
/// ```
pub fn arrange(sorted: &[u64]) -> Vec<u64> {
    fn fill_subtree(tree: &mut [u64], slot: usize, keys: &mut impl Iterator<Item = u64>) {
        if slot < tree.len() {
            fill_subtree(tree, 2 * slot + 1, keys);
            tree[slot] = keys.next().expect("the tree has one slot per key");
            fill_subtree(tree, 2 * slot + 2, keys);
        }
    }
    let mut tree = vec![0; sorted.len()];
    fill_subtree(&mut tree, 0, &mut sorted.iter().copied());
    tree
}

/// Returns the slot of `key` in `tree`, an array of little-endian keys in Eytzinger order.
pub fn search(tree: &[[u8; 8]], key: u64) -> Option<usize> {
    let mut slot = 0;
    loop {
        let found = u64::from_le_bytes(*tree.get(slot)?);
        if found == key {
            return Some(slot);
        }
        slot = 2 * slot + 1 + usize::from(key > found);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn search_finds_only_present_keys() {
        for len in 0..70 {
            let keys: Vec<u64> = (0..len).map(|key| 2 * key + 1).collect();
            let tree = arrange(&keys);
            let stored: Vec<_> = tree.iter().map(|key| key.to_le_bytes()).collect();
            for key in 0..=2 * len {
                assert_eq!(
                    search(&stored, key),
                    tree.iter().position(|&candidate| candidate == key)
                );
            }
        }
    }
}
