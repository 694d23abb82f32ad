//! Parallel loops whose results do not depend on the thread count.

mod chunks;
mod fold;
mod ordered;

pub(crate) use chunks::{ByteSize, split_into_chunks, target_chunk_count};
pub(crate) use fold::fold;
pub(crate) use ordered::{ChunkBuffer, map_ordered, try_map_ordered, write_ordered};
