//! Splitting a slice into chunks, each of which one task processes.

/// An item whose processing cost is roughly proportional to a size in bytes.
pub(crate) trait ByteSize {
    fn byte_size(&self) -> usize;
}

/// A chunk count that keeps every thread busy even if the chunks differ in cost.
pub(crate) fn target_chunk_count() -> usize {
    128 * rayon::current_num_threads()
}

/// Splits `items` into chunks of about `chunk_bytes` bytes.
pub(crate) fn split_into_chunks<T: ByteSize>(items: &[T], chunk_bytes: usize) -> Vec<&[T]> {
    let mut size = 0;
    let ends_chunk = |item: &T| {
        size += item.byte_size();
        size >= chunk_bytes && std::mem::take(&mut size) > 0
    };
    items.split_inclusive(ends_chunk).collect()
}
