//! Printing functions in parallel, in order and in bounded memory.

use std::io::Write;

use crate::codecs::llvm::{Arena, Function};
use crate::error::Result;
use crate::parallel::{self, ChunkBuffer};
use crate::storage::{Entry, FunctionStore};

/// Encoded size of a chunk. Its text is 10 to 80 times larger, and large writes cost less per byte.
const CHUNK_BYTES: usize = 32 << 10;

/// Decodes each of `entries` from `store`, and writes the output of `print_function` in order.
pub(crate) fn write_entries(
    store: &FunctionStore,
    entries: &[Entry],
    out: &mut (dyn Write + Send),
    print_function: impl Fn(&Entry, &Function, &Arena, &mut ChunkBuffer) -> Result<()> + Sync,
) -> Result<()> {
    let print_chunk = |arena: &mut Arena, chunk: &&[Entry], buffer: &mut ChunkBuffer| {
        for entry in *chunk {
            buffer.flush_if_full();
            if buffer.is_canceled {
                break;
            }
            arena.clear();
            let function = store.decode(entry, arena)?.function;
            // Writing the output evicts the names from the cache.
            let inlinees = arena.functions.iter().map(|inlinee| inlinee.name);
            let targets = arena.targets.iter().map(|target| target.name);
            (inlinees.chain(targets)).for_each(|id| store.names.get(id).prefetch());
            print_function(entry, &function, arena, buffer)?;
        }
        Ok(())
    };
    let chunks = parallel::split_into_chunks(entries, CHUNK_BYTES);
    parallel::write_ordered(&chunks, Arena::default, print_chunk, out)
}
