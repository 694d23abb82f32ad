//! Resource limits for fuzzed inputs.

use sampleprof::Limits;

/// Limits that are low enough to bound the run time of every input.
pub fn fuzz_limits() -> Limits {
    Limits { depth: 64, unpacked_bytes: 1 << 16, ..Limits::default() }
}
