//! Encodings that only older LLVM releases read and write.

/// A compact file has no offset table, as in LLVM 7. LLVM 8 added one without a version change.
option without_offsets

/// The format that `llvm-profdata --compbinary` wrote in LLVM 7 to 16: raw binary with MD5 names.
file CompactBinary {
    magic uleb64 = 0x5350524f46343202
    version uleb64 in 103..103

    /// The profile summary.
    summary: Summary
    names: list[uleb64] of hash md5 uleb64
    if without_offsets {
        /// The top-level functions.
        functions: stream of Function
    } else {
        /// The file offset of the offset table.
        functions_end: offset u64
        sized[functions_end] { functions: stream of Function }
        index[uleb64] of functions by name {
            key uleb32
            offset uleb64 from file
        }
    }
}

/// Version 100 functions have no inlinees, as in LLVM 3.7. They were added without a version
/// change.
option without_inlinees

/// A function or inlinee of version 100, which stores names inline.
record SpelledFunction {
    /// The function's linkage name.
    name: cstring
    /// The total samples, including inlinees.
    total: uleb64
    /// The entry count.
    head: uleb64
    /// The sampled lines.
    lines: list[uleb32] of SpelledLine
    /// The inlined callees.
    inlinees: list[uleb32] of SpelledInlinee if not without_inlinees
}

/// An inlined call of version 100.
record SpelledInlinee {
    /// The call site.
    location: CallLocation
    /// The inlined instance.
    function: SpelledFunction
}

/// The samples at one source location, in version 100.
record SpelledLine {
    /// The source location.
    location: Location
    /// The sample count.
    count: uleb64
    /// The call targets.
    targets: list[uleb32] of SpelledTarget
}

/// A call target of version 100.
record SpelledTarget {
    /// The target's linkage name.
    name: cstring
    /// The sample count.
    count: uleb64
}

/// Each context is stored as one name, such as `[main:2 @ parse]`, as in LLVM 13. LLVM 14 added the
/// context table without a new version or flag. LLVM 12 wrote such names without setting the
/// `context` flag.
option named_contexts

/// The layout of LLVM 10 and 11.
layout llvm10 {
    directory summary, names, offsets, profiles, symbols
    bytes summary, names, profiles, symbols, offsets
}

/// The layout of LLVM 12 and 13.
layout llvm12 {
    directory summary, names, offsets, profiles, symbols, metadata
    bytes summary, names, profiles, symbols, offsets, metadata
}
