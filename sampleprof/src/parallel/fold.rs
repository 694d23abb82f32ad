//! An unordered parallel fold with one state per thread.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::error::Result;

/// Calls `fold_item` on each item with the state of the current thread, and returns the states.
/// Which state receives an item is unspecified. On failure, returns the error of the first item
/// that fails.
///
/// Items differ in cost by orders of magnitude, so threads claim them in small batches. There is
/// only one state per thread, so a state may be large.
pub(crate) fn fold<T: Sync, S: Send>(
    items: &[T],
    create_state: impl Fn() -> S + Sync,
    fold_item: impl Fn(&mut S, &T) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let thread_count = rayon::current_num_threads().min(items.len());
    let batch_size = (items.len() / (256 * thread_count.max(1))).max(1);
    let next_index = AtomicUsize::new(0);
    let run_worker = |_| {
        let mut state = create_state();
        loop {
            let start = next_index.fetch_add(batch_size, Ordering::Relaxed);
            if start >= items.len() {
                return Ok(state);
            }
            for item in items[start..].iter().take(batch_size) {
                if let Err(error) = fold_item(&mut state, item) {
                    next_index.fetch_max(items.len(), Ordering::Relaxed);
                    return Err((start, error));
                }
            }
        }
    };
    let mut results: Vec<_> = (0..thread_count).into_par_iter().map(run_worker).collect();
    results.sort_by_key(|result| result.as_ref().err().map(|(start, _)| *start));
    results.into_iter().map(|result| result.map_err(|(_, error)| error)).collect()
}
