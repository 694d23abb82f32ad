//! GCC's AutoFDO profiles, as `create_gcov` writes them and `-fauto-profile` reads them.
//!
//! The file consists of 32-bit words in its producer's byte order. It stores no totals: a
//! function's total is the sum of its counts and those of its inlinees. Each section starts with a
//! tag and a length, but the lengths are wrong since version 2, and all readers ignore them.

versions {
    /// The ASCII string `407*`. LLVM reads this version, and no GCC release does.
    0x3430372a
    /// The same encoding as `407*`. GCC 5 to 11 read it.
    1
    /// Removes string padding, so later words are unaligned. GCC 12 to 15 read it.
    2 default
    /// Adds the summary, source files and timestamps. GCC 16 reads it.
    3
}

/// Strings are padded in every version, as in the version 2 files of `create_gcov` 0.19.
option padded_strings
/// A version 3 file has no summary. It was added without a version change.
option without_summary
/// A version 3 file has no timestamps. They were added after the summary, without a version change.
option without_timestamps

/// The names of functions, inlinees and call targets, sorted bytewise. The first is empty.
table names of Symbol sorted

/// An AutoFDO profile in gcov format.
file AutoFdo {
    // "gcda".
    magic u32 = 0x67636461 either order
    version u32
    /// Unused; always 0.
    stamp: u32

    if since 3 and not without_summary {
        summary_tag: u32 = 0xa8000000
        /// The profile summary.
        summary: Summary
    }

    names_tag: u32 = 0xaa000000
    /// The size in words of the name list and its count, as version 1 encodes them.
    names_length: u32
    /// The source files.
    files: list[u32] of SourceFile since 3
    names: list[u32] of Symbol

    functions_tag: u32 = 0xac000000
    /// The size in words of the function list and its count, as version 1 encodes them.
    functions_length: u32
    /// The top-level functions, sorted by name.
    functions: list[u32] of Function

    /// The module section, then the working set. Only GCC 16 requires the former, and no reader
    /// requires the latter.
    trailers: list[end] of Trailer
}

/// A 64-bit integer. The low word comes first in either byte order.
record Counter {
    /// The low word.
    low: u32
    /// The high word.
    high: u32
}

group GcovString {
    if until 1 or padded_strings {
        sized[u32] unit 4 {
            /// The name.
            text: cstring
            align 4
        }
    } else {
        sized[u32] { text: cstring }
    }
}

/// A source file.
record SourceFile {
    ..GcovString
}

/// A function's linkage name.
record Symbol {
    ..GcovString
    /// The index of its source file, or 0xffffffff for none.
    file: u32 since 3
}

/// The samples of a top-level function or of one inlined instance.
record Function {
    /// The entry count. Not stored for an inlinee.
    head: Counter
    /// The time of the function's first sample, or 0. Not stored for an inlinee.
    timestamp: Counter if since 3 and not without_timestamps
    ..Body
}

/// An instance of a function that was inlined into its caller.
record Inlinee as Function {
    /// The call site of an inlinee, packed like the location of a line.
    location: u32
    ..Body
}

group Body {
    /// The function's linkage name.
    name: ref names u32
    line_count: count u32
    inlinee_count: count u32
    /// The sampled lines, sorted by location.
    lines: list[line_count] of Line
    /// The inlined callees, in any order.
    inlinees: list[inlinee_count] of Inlinee
}

/// The samples at one source location.
record Line {
    /// The line offset from the function's start (high 16 bits) and GCC's discriminator (low 16).
    location: u32
    target_count: count u32
    /// The sample count.
    count: Counter
    /// The call targets that were not inlined, sorted by name.
    targets: list[target_count] of Target
}

/// A call target and its sample count.
record Target {
    // GCC's histogram type for indirect calls.
    kind: u32 = 7
    /// The target's linkage name.
    name: ref names u32
    name_high: u32 = 0
    /// The sample count.
    count: Counter
}

/// A section that follows the functions.
record Trailer {
    /// 0xae000000 for the modules, 0xaf000000 for the working set. Newer writers give the module
    /// section a length of 0, so its module count of 0 is decoded as another tag.
    tag: u32
    if tag == 0xaf000000 {
        /// The size of the working set in words.
        length: u32
        /// Entry `i` describes the largest counts that sum to `(i + 1) / 128` of the total.
        working_set: list[128] of WorkingSet
    } else if tag != 0 {
        /// The number of module groups, then the groups. Only Google's GCC 4 branch had any.
        words: list[u32] of u32
    }
}

/// The largest counts whose sum reaches a fraction of the total.
record WorkingSet {
    /// The number of these counts.
    counts: u32
    /// The minimum of these counts.
    min_count: Counter
}

/// The distribution of line counts, from which GCC derives its hot threshold.
record Summary {
    /// The sum of the counts.
    total: Counter
    /// The maximum count.
    max_count: Counter
    /// The maximum head count.
    max_head: Counter
    /// The number of counts.
    counts: Counter
    /// The number of top-level functions.
    functions: Counter
    cutoff_count: count u32
    cutoff_count_high: u32 = 0
    /// The percentile cutoffs, in ascending order.
    cutoffs: list[cutoff_count] of Cutoff
}

/// The largest counts whose sum reaches a fraction of the total. Includes all ties of `min_count`.
record Cutoff {
    /// The fraction of the total, in parts per million.
    share: u32
    /// The minimum of these counts.
    min_count: Counter
    /// The number of these counts.
    counts: Counter
}
