//! The ordered pipeline: items are processed in parallel, and their results consumed in input order.
//!
//! Workers claim items in order and queue the results. Whichever worker finds the next result in
//! the queue consumes it, outside the lock, while the others continue. A worker blocks only if the
//! queue is full, and the worker with the earliest item blocks only while another worker is
//! consuming, so the pipeline cannot deadlock.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use rayon::prelude::*;

use crate::error::Result;

/// Size at which [`ChunkBuffer::flush_if_full`] submits a buffer.
const MAX_BUFFER_BYTES: usize = 768 << 10;
/// Maximum number of queued output buffers per worker thread.
const MAX_QUEUED_BUFFERS: usize = 2;

/// Calls `map_item` on each item in parallel, and passes the results to `consume_result` in input
/// order. Returns the per-thread states, or the error of the first item that fails.
///
/// Each result is consumed as early as possible, so that its memory can be reused. The queue is
/// unbounded: `map_item` may use the thread pool itself, and blocking its workers could deadlock.
pub(crate) fn map_ordered<T: Sync, S: Send, R: Send>(
    items: &[T],
    create_state: impl Fn() -> S + Sync,
    map_item: impl Fn(&mut S, &T) -> Result<R> + Sync,
    mut consume_result: impl FnMut(R) + Send,
) -> Result<Vec<S>> {
    let mut consume = |result| {
        consume_result(result);
        Ok(())
    };
    let writer = OrderedWriter::new(&mut consume, usize::MAX);
    writer.run_workers(items, create_state, |state, item, _| map_item(state, item))
}

/// Like [`map_ordered`], for a `consume_result` that can fail and may be slower than `map_item`. The
/// queue is bounded, so `map_item` must not use the thread pool.
pub(crate) fn try_map_ordered<T: Sync, S: Send, R: Send>(
    items: &[T],
    create_state: impl Fn() -> S + Sync,
    map_item: impl Fn(&mut S, &T) -> Result<R> + Sync,
    mut consume_result: impl FnMut(R) -> Result<()> + Send,
) -> Result<()> {
    let capacity = MAX_QUEUED_BUFFERS * rayon::current_num_threads();
    let writer = OrderedWriter::new(&mut consume_result, capacity);
    writer.run_workers(items, create_state, |state, item, _| map_item(state, item)).map(drop)
}

/// Calls `print_item` on each item in parallel, and writes the buffers to `out` in input order.
/// Memory is bounded if `print_item` calls [`ChunkBuffer::flush_if_full`] regularly.
pub(crate) fn write_ordered<T: Sync, S: Send>(
    items: &[T],
    create_state: impl Fn() -> S + Sync,
    print_item: impl Fn(&mut S, &T, &mut ChunkBuffer) -> Result<()> + Sync,
    out: &mut (dyn Write + Send),
) -> Result<()> {
    let free_buffers = Mutex::new(Vec::new());
    let take_buffer = || lock(&free_buffers).pop().unwrap_or_default();
    let mut write_buffer = |mut bytes: Vec<u8>| {
        out.write_all(&bytes)?;
        bytes.clear();
        lock(&free_buffers).push(bytes);
        Ok(())
    };
    let max_queued = MAX_QUEUED_BUFFERS * rayon::current_num_threads();
    let writer = OrderedWriter::new(&mut write_buffer, max_queued);
    writer.run_workers(items, create_state, |state, item, submit_partial| {
        let mut buffer = ChunkBuffer {
            bytes: take_buffer(),
            is_canceled: false,
            submit: &mut |bytes| submit_partial(bytes).then(take_buffer),
        };
        print_item(state, item, &mut buffer)?;
        Ok(buffer.bytes)
    })?;
    Ok(())
}

/// The output of one item of [`write_ordered`].
pub(crate) struct ChunkBuffer<'a> {
    pub bytes: Vec<u8>,
    /// Whether the pipeline has failed, so that further output is discarded.
    pub is_canceled: bool,
    /// Queues a full buffer and returns an empty one, or `None` if the pipeline has failed.
    submit: &'a mut dyn FnMut(Vec<u8>) -> Option<Vec<u8>>,
}

impl ChunkBuffer<'_> {
    /// Submits the buffer if it is full. The output of a single item can be arbitrarily large.
    #[inline]
    pub fn flush_if_full(&mut self) {
        if self.bytes.len() >= MAX_BUFFER_BYTES {
            self.submit_buffer();
        }
    }

    #[cold]
    fn submit_buffer(&mut self) {
        let replacement = (self.submit)(std::mem::take(&mut self.bytes));
        self.is_canceled = replacement.is_none();
        self.bytes = replacement.unwrap_or_default();
    }
}

/// The index of an item, and the number of partial results of that item that precede this one.
type SequenceNumber = (usize, usize);

type Consumer<'a, R> = &'a mut (dyn FnMut(R) -> Result<()> + Send);

/// Passes results from several threads to one consumer in sequence order.
struct OrderedWriter<'a, R> {
    state: Mutex<WriterState<'a, R>>,
    result_consumed: Condvar,
    max_queued: usize,
}

struct WriterState<'a, R> {
    /// `None` while a thread is calling the consumer.
    consumer: Option<Consumer<'a, R>>,
    /// Unconsumed results, each with the sequence number of its successor.
    queue: BTreeMap<SequenceNumber, (Result<R>, SequenceNumber)>,
    next: SequenceNumber,
    workers: HashSet<ThreadId>,
    /// The first error. Nothing is consumed after it.
    status: Result<()>,
}

impl<'a, R: Send> OrderedWriter<'a, R> {
    fn new(consumer: Consumer<'a, R>, max_queued: usize) -> Self {
        Self {
            state: Mutex::new(WriterState {
                consumer: Some(consumer),
                queue: BTreeMap::new(),
                next: (0, 0),
                workers: HashSet::new(),
                status: Ok(()),
            }),
            result_consumed: Condvar::new(),
            max_queued,
        }
    }

    /// Processes `items` on all threads. The last argument of `map_item` submits a partial result,
    /// and returns `false` if the pipeline has failed.
    fn run_workers<T: Sync, S: Send>(
        self,
        items: &[T],
        create_state: impl Fn() -> S + Sync,
        map_item: impl Fn(&mut S, &T, &mut dyn FnMut(R) -> bool) -> Result<R> + Sync,
    ) -> Result<Vec<S>> {
        let next_index = AtomicUsize::new(0);
        let run_worker = |_| {
            // If the consumer uses the thread pool, its thread can steal this job, and would then
            // wait for itself. So each thread runs at most one worker.
            if !lock(&self.state).workers.insert(thread::current().id()) {
                return None;
            }
            let _guard = PanicGuard(&self);
            let mut state = create_state();
            loop {
                let index = next_index.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { break };
                let mut part = 0;
                let result = map_item(&mut state, item, &mut |partial| {
                    part += 1;
                    self.submit_result((index, part - 1), Ok(partial), (index, part))
                });
                if !self.submit_result((index, part), result, (index + 1, 0)) {
                    break;
                }
            }
            Some(state)
        };
        let workers = 0..rayon::current_num_threads().min(items.len());
        let states = workers.into_par_iter().filter_map(run_worker).collect();
        std::mem::replace(&mut lock(&self.state).status, Ok(())).map(|()| states)
    }

    /// Queues `result`, and blocks while the queue is full. Returns `false` after a failure.
    fn submit_result(
        &self,
        sequence: SequenceNumber,
        result: Result<R>,
        successor: SequenceNumber,
    ) -> bool {
        let mut state = lock(&self.state);
        if state.status.is_err() {
            return false;
        }
        state.queue.insert(sequence, (result, successor));
        let must_wait = |state: &mut WriterState<R>| {
            // The queue cannot drain until this worker submits the rest of its item.
            let blocks_queue =
                state.consumer.is_some() && state.next == successor && successor.1 > 0;
            state.queue.len() > self.max_queued && state.status.is_ok() && !blocks_queue
        };
        let state = (self.result_consumed).wait_while(self.drain_queue(state), must_wait);
        state.is_ok_and(|state| state.status.is_ok())
    }

    /// Consumes the results that are next in sequence, unless another thread is doing so.
    fn drain_queue<'s>(
        &'s self,
        mut state: MutexGuard<'s, WriterState<'a, R>>,
    ) -> MutexGuard<'s, WriterState<'a, R>> {
        while let (next, Ok(())) = (state.next, &state.status)
            && state.consumer.is_some()
            && let Some((result, successor)) = state.queue.remove(&next)
            && let Some(consumer) = state.consumer.take()
        {
            drop(state);
            let status = result.and_then(&mut *consumer);
            state = lock(&self.state);
            (state.consumer, state.next) = (Some(consumer), successor);
            if status.is_err() {
                state.status = status;
            }
            self.result_consumed.notify_all();
        }
        state
    }
}

/// Fails the pipeline if its worker panics, which would otherwise leave the other workers blocked.
struct PanicGuard<'w, 'a, R>(&'w OrderedWriter<'a, R>);

impl<R> Drop for PanicGuard<'_, '_, R> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.state).status = Err(io::Error::other("a worker thread panicked").into());
            self.0.result_consumed.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    fn create_pool(thread_count: usize) -> rayon::ThreadPool {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
        builder.build().unwrap()
    }

    /// Runs other jobs of the pool during each write, as a parallel compressor would.
    struct YieldingWriter(Vec<u8>);

    impl Write for YieldingWriter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            rayon::yield_now();
            self.0.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    /// Prints `count` full buffers, each filled with `count`.
    fn print_full_buffers(_: &mut (), &count: &u8, buffer: &mut ChunkBuffer) -> Result<()> {
        for _ in 0..count {
            assert!(buffer.bytes.is_empty());
            buffer.bytes.extend(vec![count; MAX_BUFFER_BYTES]);
            buffer.flush_if_full();
        }
        Ok(())
    }

    fn assert_written_in_order(pool: &rayon::ThreadPool) {
        let (counts, mut out) = ([9, 0, 1, 12, 2, 3], YieldingWriter(Vec::new()));
        (pool.install(|| write_ordered(&counts, || (), print_full_buffers, &mut out))).unwrap();
        let expected = counts.map(|count| vec![count; usize::from(count) * MAX_BUFFER_BYTES]);
        assert!(out.0 == expected.concat());
    }

    #[test]
    fn partial_buffers_are_written_in_order() {
        assert_written_in_order(&create_pool(3));
    }

    #[test]
    fn writer_may_use_thread_pool() {
        // With the other thread blocked, the writer steals that thread's worker job.
        let pool = create_pool(2);
        let ((started_sender, started), (_release, released)) = (channel(), channel::<()>());
        pool.spawn(move || _ = started_sender.send(()).map(|()| released.recv()));
        started.recv().unwrap();
        assert_written_in_order(&pool);
    }

    #[test]
    fn results_are_consumed_in_order_until_first_error() {
        let (items, mut consumed) = (Vec::from_iter(0..1000), Vec::new());
        let map_item = |_: &mut (), &item: &u32| match item {
            ..700 => Ok(item),
            _ => Err(io::Error::other(item.to_string()).into()),
        };
        let consume = |item| consumed.push(item);
        let result = create_pool(4).install(|| map_ordered(&items, || (), map_item, consume));
        assert_eq!(result.unwrap_err().to_string(), "700");
        assert_eq!(consumed, items[..700]);
    }
}
