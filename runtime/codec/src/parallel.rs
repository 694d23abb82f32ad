//! Loops that run on rayon's thread pool if the feature `parallel` is enabled, and otherwise on the
//! calling thread.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// Returns `map(index)` for each index below `count`. A task has at least `min_task_len` indexes.
pub(crate) fn map_indexes<T: Send>(
    count: usize,
    min_task_len: usize,
    map: impl Fn(usize) -> T + Send + Sync,
) -> Vec<T> {
    cfg_select! {
        feature = "parallel" => {
            ensure_thread_pool();
            (0..count).into_par_iter().with_min_len(min_task_len).map(map).collect()
        }
        _ => {
            let _ = min_task_len;
            (0..count).map(map).collect()
        }
    }
}

/// Calls `visit` with each of `items`, in any order.
pub(crate) fn for_each<T: Send>(items: Vec<T>, visit: impl Fn(T) + Send + Sync) {
    cfg_select! {
        feature = "parallel" => {
            ensure_thread_pool();
            items.into_par_iter().for_each(visit);
        }
        _ => {
            items.into_iter().for_each(visit);
        }
    }
}

/// Sorts `items`. Equal items may be reordered.
pub(crate) fn sort_unstable<T: Ord + Send>(items: &mut [T]) {
    cfg_select! {
        feature = "parallel" => {
            ensure_thread_pool();
            items.par_sort_unstable();
        }
        _ => {
            items.sort_unstable();
        }
    }
}

/// Ensures that parallel iterators can run on the calling thread.
///
/// Rayon panics if it cannot start its global pool. In that case the calling thread becomes the
/// only worker of its own pool.
#[cfg(feature = "parallel")]
fn ensure_thread_pool() {
    use std::error::Error;
    use std::sync::LazyLock;

    use rayon::ThreadPoolBuilder;

    // An error without a source means that the global pool was already initialized.
    static SPAWN_FAILED: LazyLock<bool> = LazyLock::new(|| {
        (ThreadPoolBuilder::new().build_global()).is_err_and(|error| error.source().is_some())
    });
    if rayon::current_thread_index().is_none() && *SPAWN_FAILED {
        // The thread stays registered as a worker, so its pool must never terminate.
        let builder = ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        std::mem::forget(builder.build());
    }
}

#[cfg(all(
    test,
    feature = "parallel",
    feature = "zlib",
    target_os = "linux",
    target_pointer_width = "64"
))]
mod tests {
    use std::env;
    use std::process::Command;

    #[test]
    fn compression_works_if_threads_cannot_start() {
        // No thread can allocate a stack that is larger than the address space.
        let output = Command::new(env::current_exe().unwrap())
            .args(["--test-threads=1", "chunked_compression_round_trips"])
            .env("RUST_MIN_STACK", (1u64 << 60).to_string())
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        assert!(stdout.contains("ok. 1 passed"), "{output:?}");
    }
}
