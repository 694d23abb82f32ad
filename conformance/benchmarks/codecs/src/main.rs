//! Loads a whole raw-binary profile, and prints the sum of its line counts.

mod with_binrw;

use std::error::Error;
use std::{env, fs};

pub mod llvm {
    //! The generated reader.
    sampleprof_macros::spec!(llvm);
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let sum = match &arguments[..] {
        [reader, path] if reader == "generated" => sum_with_generated(fs::read(path)?)?,
        [reader, path] if reader == "binrw" => with_binrw::sum_counts(&fs::read(path)?)?,
        _ => return Err("usage: codec-benchmark generated|binrw FILE".into()),
    };
    println!("{sum}");
    Ok(())
}

/// Keeps every decoded function in memory, as the binrw reader must, although clearing the arena
/// after each function would be faster.
fn sum_with_generated(bytes: Vec<u8>) -> llvm::codec::Result<u64> {
    let stream = llvm::RawBinary::read(bytes)?.functions;
    let (mut arena, mut functions, mut start) = (llvm::Arena::default(), Vec::new(), 0);
    while start < stream.bytes().len() {
        let record = stream.read_at(start, &mut arena)?;
        start = record.span.end;
        functions.push(record.row);
    }
    Ok(functions
        .iter()
        .map(|row| sum_counts(row.view(&arena)))
        .sum())
}

fn sum_counts(function: llvm::view::Function) -> u64 {
    let lines: u64 = function.lines().map(|line| line.count).sum();
    lines + function.inlinees().map(sum_counts).sum::<u64>()
}
