//! The records that all file formats share.

/// The samples of a top-level function or of one inlined instance. Functions are sorted by
/// descending total, then by name or context. Duplicate records of a function are summed.
record Function {
    /// The entry count. Not stored for an inlinee.
    head: uleb64 since 102
    ..Key
    ..Body
}

/// An instance of a function that was inlined into its caller.
record Inlinee as Function {
    ..Callsite
    ..Body
}

/// Identifies a top-level function.
group Key {
    if summary.context and not named_contexts {
        /// The calling context of a top-level function in a context-sensitive profile.
        context: ref contexts
    } else {
        /// The function's linkage name.
        name: ref names
    }
}

/// Identifies an inlinee within its caller.
group Callsite {
    /// The call site of an inlinee.
    location: CallLocation
    name: ref names
}

group Body {
    /// The total samples, including inlinees. It may differ from the sum of the counts.
    total: uleb64
    head: uleb64 until 101
    /// The sampled lines, sorted by location.
    lines: list[uleb32] of Line
    /// The inlined callees, sorted by location and then by name.
    inlinees: list[uleb32] of Inlinee
    /// The vtable counts of virtual call sites, sorted by location.
    vtables: list[uleb32] of VtableSite if summary.vtables
}

/// A source location, relative to the start of its function.
record Location {
    /// The line offset from the function's first line, modulo 65536: 65520 means -16. In a
    /// pseudo-probe profile, the probe ID.
    line: uleb32 in 0..65535
    /// Distinguishes the basic blocks of one line.
    discriminator: uleb32
}

/// The location of an inlined call. LLVM does not limit its line offset to 16 bits.
record CallLocation as Location {
    line: uleb32
    discriminator: uleb32
}

/// The samples at one source location.
record Line {
    /// The source location.
    location: Location
    /// The sample count.
    count: uleb64
    /// The call targets that were not inlined, sorted by descending count and then by name.
    targets: list[uleb32] of Target
}

/// A call target or a vtable, and its sample count.
record Target {
    /// The target's linkage name.
    name: ref names
    /// The sample count.
    count: uleb64
}

/// The dynamic types at one virtual call site.
record VtableSite {
    /// The call site.
    location: Location
    /// The vtables, sorted by name.
    types: list[uleb32] of Target
}

/// A calling context.
record Context {
    /// The frames, outermost first. The last frame is the profiled function, at location 0.
    frames: list[uleb32] of Frame
}

/// One frame of a calling context.
record Frame {
    /// The caller.
    name: ref names
    /// The call site of the next frame.
    location: Location
}

/// The distribution of line counts, from which a compiler derives its hot and cold thresholds.
///
/// It covers the lines of all functions and inlinees, including zero counts, but no inlinee with
/// attribute 4. In a context-sensitive profile, the contexts of each function are merged first.
record Summary {
    /// The sum of the counts.
    total: uleb64
    /// The maximum count.
    max_count: uleb64
    /// The maximum head count.
    max_head: uleb64
    /// The number of counts.
    counts: uleb64
    /// The number of top-level functions.
    functions: uleb64
    /// The percentile cutoffs, in ascending order.
    cutoffs: list[uleb64] of Cutoff
}

/// The largest counts whose sum reaches a fraction of the total. Includes all ties of `min_count`.
record Cutoff {
    /// The fraction of the total, in parts per million.
    share: uleb32
    /// The minimum of these counts.
    min_count: uleb64
    /// The number of these counts.
    counts: uleb64
}
