//! Properties of arbitrary input bytes, shared by the fuzzer and the seeded mutation tests.
//!
//! Each function returns whether the input was accepted, and panics if a property is violated.

mod codecs;
mod limits;
mod profiles;
mod specs;

use std::path::Path;

use sampleprof::instrumentation::{self, Pass};
use sampleprof::matching::{self, Algorithm, Options};
use sampleprof::summary::DEFAULT_SHARES;
use sampleprof::{Profile, ir::Module};

pub use specs::check_spec;

/// LLVM's binary sample profiles.
pub fn check_llvm(bytes: &[u8]) -> bool {
    codecs::check_llvm(bytes) | profiles::check_sample_profile(bytes)
}

/// GCC's sample profiles.
pub fn check_gcc(bytes: &[u8]) -> bool {
    codecs::check_gcc(bytes) | profiles::check_sample_profile(bytes)
}

/// Raw instrumentation profiles.
pub fn check_profraw(bytes: &[u8]) -> bool {
    codecs::check_profraw(bytes) | check_instrumentation_profile(bytes)
}

/// Indexed instrumentation profiles.
pub fn check_profdata(bytes: &[u8]) -> bool {
    codecs::check_profdata(bytes) | check_instrumentation_profile(bytes)
}

/// Sample and instrumentation profiles in text format.
pub fn check_text(bytes: &[u8]) -> bool {
    profiles::check_sample_profile(bytes) | check_instrumentation_profile(bytes)
}

/// LLVM IR. Matching against a scanned module must not panic, and its result must round-trip.
pub fn check_ir(bytes: &[u8]) -> bool {
    const LINES: &str = "main:90:1\n 1: 10\n 2: 5 leaf:5\n 3: twice:75\n  1: 75\nleaf:5:5\n 1: 5\n";
    const PROBES: &str =
        "main:90:1\n 1: 10\n 2: 5 leaf:5\n 3: twice:75\n  1: 75\n !CFGChecksum: 7\n";

    let Ok(module) = Module::scan(Path::new("input"), bytes) else {
        return false;
    };
    for profile in [LINES, PROBES].map(|text| Profile::from_bytes(text).unwrap()) {
        for algorithm in [Algorithm::Weighted, Algorithm::Llvm] {
            let options = Options { algorithm, ..Options::default() };
            let ir = std::slice::from_ref(&module);
            if let Ok((refitted, _)) = matching::refit(&profile, ir, &options) {
                profiles::assert_round_trips(&refitted);
            }
        }
    }
    true
}

fn check_instrumentation_profile(bytes: &[u8]) -> bool {
    let Ok(profile) = instrumentation::Profile::from_bytes(bytes.to_vec()) else {
        return false;
    };
    for pass in [Pass::BeforeInlining, Pass::AfterInlining] {
        let summary = profile.summary_at(&DEFAULT_SHARES, pass);
        assert!(summary.max_count <= summary.total);
    }
    true
}
