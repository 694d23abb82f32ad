//! LLVM's indexed instrumentation profiles, which `llvm-profdata merge` creates from raw profiles
//! and a compiler reads. They are little endian on every target.
//!
//! Functions are stored in a hash table, keyed by the MD5 digest of the name. A generated writer
//! does not recompute the offsets that are declared as plain fields.

versions {
    /// The first version with a summary.
    4
    /// Changes how the front end hashes a function.
    5
    /// Corrects the front end's function hash.
    6
    /// LLVM 14. Adds counters for logical operators.
    7
    /// LLVM 15. Adds memory profiles.
    8
    /// LLVM 16. Adds build ids.
    9
    /// LLVM 17. Adds temporal profiles.
    10
    /// LLVM 18. Adds the bitmaps of MC/DC coverage.
    11
    /// LLVM 19 to 21. Adds the names of vtables.
    12
    /// LLVM 22. Changes how the front end hashes a function.
    13
    /// LLVM 23. Packs the bitmap, and adds the uniformity bits of GPU code.
    14
}

/// The format that `llvm-profdata merge` writes for instrumentation profiles.
file Indexed {
    // 0xff, "lprofi" and 0x81.
    magic u64 = 0x8169666f72706cff
    version u32
    /// Bits: 23, loop entries are instrumented; 24, the counters were inserted in the IR, not by
    /// the front end; 25, some were inserted after inlining; 26, a function's first counter is its
    /// entry count; 28, a count records only whether its block was executed; 29, only function
    /// entries are instrumented; 30, the file has a memory profile; 31, the file has a temporal
    /// profile.
    variant: u32
    /// Zero.
    unused: u64
    /// Names are hashed with MD5.
    hash_kind: u64 = 0
    table_offset: offset u64
    /// The offset of the memory profile, or zero.
    memory_offset: u64 since 8
    binary_ids_offset: offset u64 since 9
    /// The offset of the temporal profile, or zero.
    temporal_offset: u64 since 10
    /// The offset of the vtable names.
    vtable_names_offset: u64 since 12

    /// The summary of the counters inserted before inlining.
    summary: Summary
    /// The summary of the counters inserted after inlining.
    context_summary: Summary if variant & 0x2000000

    sized[table_offset] {
        /// The nonempty buckets. Zeros pad them to a multiple of eight bytes, and are read as empty
        /// buckets.
        buckets: list[end] of Bucket padded 2
    }
    bucket_count: count u64
    /// The number of items in all buckets.
    item_count: u64
    /// The offset of each bucket, or zero if it is empty. The low bits of a name's hash are the
    /// index.
    bucket_offsets: list[bucket_count] of u64

    if since 9 {
        sized[binary_ids_offset] {
            /// The memory profile, which is versioned separately.
            memory: bytes[end]
        }
        sized[u64] {
            /// The build ids of the profiled programs.
            binary_ids: list[end] of BinaryId
        }
        /// The names of the vtables, in chunks that may be compressed.
        vtable_names: bytes[u64] since 12
        align 8
        /// The temporal profile: the order in which functions were first executed.
        temporal: Temporal if since 10 and variant & 0x80000000
    } else if variant & 0x40000000 {
        memory: bytes[end]
    }
}

/// The distribution of the counts, from which a compiler derives its hot and cold thresholds.
record Summary {
    /// The number of fields before the cutoffs.
    field_count: u64 = 6
    cutoff_count: count u64
    /// The number of functions.
    functions: u64
    /// The number of counts.
    counts: u64
    /// The maximum first count of a function.
    max_head: u64
    /// The maximum count.
    max_count: u64
    /// The maximum count that is not a function's first.
    max_internal: u64
    /// The sum of the counts.
    total: u64
    /// The percentile cutoffs, in ascending order of `share`.
    cutoffs: list[cutoff_count] of Cutoff
}

/// The largest counts whose sum reaches a fraction of the total. Equal counts are included
/// together.
record Cutoff {
    /// The fraction of the total, in millionths.
    share: u64 in 0..1000000
    /// The minimum of these counts.
    min_count: u64
    /// The number of these counts.
    counts: u64
}

/// The items whose name hashes have the same low bits.
record Bucket {
    /// The items.
    items: list[u16] of Item
}

/// The functions that have the same name.
record Item {
    /// The first eight bytes of the MD5 digest of the name.
    name_hash: u64
    name_size: size u64
    functions_size: size u64
    /// The name.
    name: string[name_size]
    sized[functions_size] {
        /// One function per control flow hash.
        functions: list[end] of Function
    }
}

/// The profile of one function.
record Function {
    /// A hash of the control flow. In an IR profile, bit 60 is set for counters inserted after
    /// inlining.
    hash: u64
    /// The counts. A first count of 2^64 - 1 or 2^64 - 2 is a pseudo count that marks the function
    /// as hot or warm.
    counts: list[u64] of u64
    /// The MC/DC bitmap, with one bit per test vector. Each byte is stored as a 64-bit word.
    bitmap: list[u64] of u64 if since 11 and until 13
    if since 14 {
        /// The MC/DC bitmap, with one bit per test vector.
        packed_bitmap: bytes[u64]
        align 8
        /// For GPU code, one bit per block, set if the block is usually entered with all lanes active.
        uniformity_bits: bytes[u64]
        align 8
    }
    sized[u32] plus 4 {
        /// The number of value kinds.
        value_kinds: u32 in 0..3
        /// For each kind, the number of values at each site, and then the values and their counts.
        value_sites: bytes[end]
    }
}

/// The build id of an executable or library.
record BinaryId {
    /// The id.
    id: bytes[u64]
    align 8
}

/// A sample of the runs of a program.
record Temporal {
    trace_count: count u64
    /// The number of runs from which the traces were sampled.
    runs: u64
    /// The sampled runs.
    traces: list[trace_count] of Trace
}

/// One run of a program.
record Trace {
    /// The weight of the trace.
    weight: u64
    /// The name hashes of the functions, in order of first execution.
    name_hashes: list[u64] of u64
}
