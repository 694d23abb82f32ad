//! Starts the thread pool with as many of the requested threads as the system allows.

use std::sync::mpsc;
use std::thread;

use rayon::{ThreadBuilder, ThreadPoolBuilder};

/// The maximum stack usage per level of inlinees, in a debug build.
const STACK_BYTES_PER_LEVEL: usize = 4 << 10;
const MIN_STACK_BYTES: usize = 16 << 20;
/// The main thread's stack, 8 MiB by default, is enough for this many levels.
const MAX_MAIN_THREAD_DEPTH: u32 = 1024;
/// Idle threads poll all other threads for work, so thousands would stall the machine.
const MAX_THREADS_PER_CORE: usize = 8;

/// Runs `job` in the global pool. A `thread_count` of 0 selects one thread per core. Stacks are large
/// enough for inlinees that nest `max_depth` levels deep.
pub(super) fn run_in_pool<T: Send>(
    thread_count: usize,
    max_depth: u32,
    job: impl FnOnce() -> anyhow::Result<T> + Send,
) -> anyhow::Result<T> {
    let stack_bytes = MIN_STACK_BYTES.max(2 * STACK_BYTES_PER_LEVEL * max_depth as usize);
    let run = || start_pool(thread_count, stack_bytes).and_then(|()| job());
    if max_depth <= MAX_MAIN_THREAD_DEPTH {
        return run();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, run)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn start_pool(requested_count: usize, stack_bytes: usize) -> anyhow::Result<()> {
    let core_count = thread::available_parallelism().map_or(1, usize::from);
    let from_environment = || std::env::var("RAYON_NUM_THREADS").ok()?.parse().ok();
    let mut counts = [Some(requested_count), from_environment()].into_iter().flatten();
    let thread_count = (counts.find(|&count| count > 0).unwrap_or(core_count))
        .min(MAX_THREADS_PER_CORE * core_count)
        .min(compute_thread_limit(stack_bytes));

    // rayon cannot retry after a failed spawn, so the threads start first and the pool adopts them.
    let start_thread = |_| {
        let (sender, receiver) = mpsc::channel::<ThreadBuilder>();
        let builder = thread::Builder::new().stack_size(stack_bytes);
        builder.spawn(move || receiver.recv().map(ThreadBuilder::run)).ok()?;
        Some(sender)
    };
    let mut senders: Vec<_> = (1..thread_count).map_while(start_thread).collect();
    let pool = ThreadPoolBuilder::new().num_threads(1 + senders.len()).use_current_thread();
    let pool = pool.spawn_handler(|worker| {
        let sender = senders.pop().expect("one thread was started per worker");
        sender.send(worker).map_err(|_| std::io::ErrorKind::BrokenPipe.into())
    });
    Ok(pool.build_global()?)
}

/// Returns the number of threads that use a quarter of the process's memory limits.
fn compute_thread_limit(stack_bytes: usize) -> usize {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, getrlimit};
        /// glibc reserves this much address space when it creates a thread's heap.
        const HEAP_BYTES: usize = 128 << 20;
        let count = |resource, thread_bytes: usize| {
            let limit = getrlimit(resource).current;
            limit.map_or(usize::MAX, |bytes| 1 + bytes as usize / 4 / thread_bytes)
        };
        count(Resource::As, stack_bytes + HEAP_BYTES).min(count(Resource::Data, stack_bytes))
    }
    #[cfg(not(target_os = "linux"))]
    usize::MAX
}
