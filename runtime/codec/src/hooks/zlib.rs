//! Parallel zlib compression, and decompression.

use std::io::{self, Read};

use flate2::bufread::ZlibDecoder;
use flate2::{Compress, Compression, FlushCompress};

use crate::parallel;

/// Input size of one task. It is constant, so that the output is independent of the thread count.
const CHUNK_BYTES: usize = 256 << 10;
/// Maximum distance of a deflate back-reference.
const WINDOW_BYTES: usize = 32 << 10;
/// The zlib header for deflate with the maximum window size and compression level.
const HEADER: [u8; 2] = [0x78, 0xda];
/// Upper bound on the compression ratio of deflate.
const MAX_COMPRESSION_RATIO: u64 = 1032;

/// Compresses `bytes` into one zlib stream.
///
/// Chunks are deflated independently. Each chunk uses the preceding bytes as its dictionary, so no
/// match is missed. Each chunk is flushed to a byte boundary, so the results can be concatenated.
pub fn pack(bytes: &[u8]) -> Vec<u8> {
    let chunk_count = bytes.len().div_ceil(CHUNK_BYTES).max(1);
    let chunks =
        parallel::map_indexes(chunk_count, 1, |index| deflate_chunk(bytes, index * CHUNK_BYTES));
    let checksum = simd_adler32::adler32(&bytes).to_be_bytes();
    [&HEADER[..], &chunks.concat(), &checksum].concat()
}

fn deflate_chunk(bytes: &[u8], start: usize) -> Vec<u8> {
    let end = bytes.len().min(start + CHUNK_BYTES);
    let flush = if end == bytes.len() { FlushCompress::Finish } else { FlushCompress::Sync };
    let mut deflate = Compress::new(Compression::best(), false);
    let mut packed = Vec::with_capacity(2 * (end - start) + 64);
    (deflate.set_dictionary(&bytes[start.saturating_sub(WINDOW_BYTES)..start]))
        .and_then(|_| deflate.compress_vec(&bytes[start..end], &mut packed, flush))
        .expect("deflate cannot fail on a new stream with enough output capacity");
    packed
}

/// Decompresses a zlib stream with the declared size `size`. Returns at most `size + 1` bytes, so
/// that the caller can detect a mismatch. Fails if the stream is corrupt or allocation fails.
pub fn unpack(packed: &[u8], size: u64) -> io::Result<Vec<u8>> {
    let max_size = size.min(packed.len() as u64 * MAX_COMPRESSION_RATIO);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(max_size as usize + 1)?;
    ZlibDecoder::new(packed).take(max_size + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunked_compression_round_trips() {
        for len in [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 3 * CHUNK_BYTES] {
            let bytes: Vec<u8> = (0..len).map(|index| (index * index / 977) as u8).collect();
            assert_eq!(unpack(&pack(&bytes), len as u64).unwrap(), bytes);
        }
    }

    #[test]
    fn single_byte_output_matches_zlib() {
        assert_eq!(pack(&[0]), [0x78, 0xda, 0x63, 0, 0, 0, 1, 0, 1]);
    }
}
