//! LLVM's formats, extended with a custom section.

import llvm

/// The origin of a profile. LLVM skips sections of unknown kinds.
section provenance = 4096 {
    /// The build that was profiled.
    build: cstring
    /// The number of machines that were sampled.
    machines: uleb32
}
