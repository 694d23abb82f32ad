//! The raw format, which has no sections and no flags.

/// The format that `llvm-profdata --binary` writes. It cannot represent contexts, checksums,
/// attributes, vtable counts, hashed names or a symbol list.
file RawBinary {
    magic uleb64 = 0x5350524f463432ff
    version uleb64

    /// The profile summary.
    summary: Summary since 103
    if since 101 {
        names: list[uleb64] of cstring
        /// The top-level functions.
        functions: stream of Function
    } else {
        /// The top-level functions of version 100.
        spelled_functions: stream of SpelledFunction
    }
}
