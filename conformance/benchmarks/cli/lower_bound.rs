//! A lower bound on the single-core time of a case.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use sampleprof::llvm::{ExtBinary, RawBinary, section};

/// The time of the work that every implementation must do.
#[derive(Clone, Copy, Default)]
pub struct LowerBound {
    /// Reading the inputs and writing the output.
    pub copy_time: Duration,
    /// Decoding and discarding each varint of the functions in binary inputs and output.
    pub decode_time: Duration,
}

impl LowerBound {
    pub fn measure_files(inputs: &[PathBuf], output: &Path) -> Result<Self> {
        let output_bytes = fs::read(output)?;
        let copy_path = output.with_extension("copy");
        let mut copy_time = Duration::MAX;
        for _ in 0..3 {
            copy_time = copy_time.min(time_copy(inputs, &output_bytes, &copy_path)?);
            fs::remove_file(&copy_path)?;
        }

        let mut decode_time = measure_varint_decoding(output_bytes)?;
        for input in inputs {
            decode_time += measure_varint_decoding(fs::read(input)?)?;
        }
        Ok(Self { copy_time, decode_time })
    }
}

/// Copies in chunks that fit in the CPU cache, which is faster than copying all at once.
fn time_copy(inputs: &[PathBuf], output_bytes: &[u8], copy_path: &Path) -> Result<Duration> {
    const CHUNK_BYTES: usize = 256 << 10;
    let start = Instant::now();
    for input in inputs {
        let mut file = BufReader::with_capacity(CHUNK_BYTES, File::open(input)?);
        io::copy(&mut file, &mut io::sink())?;
    }
    let mut file = File::create(copy_path)?;
    (output_bytes.chunks(CHUNK_BYTES)).try_for_each(|chunk| file.write_all(chunk))?;
    Ok(start.elapsed())
}

fn measure_varint_decoding(file_bytes: Vec<u8>) -> Result<Duration> {
    let mut streams = Vec::new();
    if ExtBinary::matches(&file_bytes) {
        for section in ExtBinary::read(file_bytes)?.directory.all::<section::Profiles>() {
            streams.push(section?.1.functions.bytes().clone());
        }
    } else if RawBinary::matches(&file_bytes) {
        streams.push(RawBinary::read(file_bytes)?.functions.bytes().clone());
    }
    let start = Instant::now();
    for stream in &streams {
        black_box(sum_varints(stream));
    }
    Ok(start.elapsed())
}

/// Has no data-dependent branches, which would often be mispredicted.
fn sum_varints(bytes: &[u8]) -> u64 {
    let (mut sum, mut shift) = (0u64, 0u32);
    for &byte in bytes {
        sum = sum.wrapping_add(u64::from(byte & 0x7f).wrapping_shl(shift));
        shift = shift.wrapping_add(7) * u32::from(byte >> 7);
    }
    sum
}
