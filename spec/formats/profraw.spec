//! LLVM's raw instrumentation profiles, which a program built with `-fprofile-generate`,
//! `-fprofile-instr-generate` or rustc's `-Cprofile-generate` writes as it exits.
//!
//! A profile is a dump of the program's sections, so it has the program's byte order and pointer
//! width. A program and its shared libraries may append their profiles to one file: the next
//! profile starts after the last record of `values` and any zero padding.

versions {
    /// LLVM 14 to 17.
    8
    /// LLVM 18. Adds the bitmaps of MC/DC coverage.
    9
    /// LLVM 19 to 22. Adds vtables.
    10
    /// LLVM 23. Adds the uniform counters and the wave size of GPU code.
    11
}

/// The profile of a program with 64-bit pointers.
file Wide {
    // 0xff, "lprofr" and 0x81.
    magic u64 = 0xff6c70726f667281 either order
    variant: u32 if big_endian
    version u32
    ..Header
    /// The instrumented functions.
    functions: list[function_count] of Function
    ..Counters
    /// The vtables that value profiles can refer to.
    vtables: list[vtable_count] of Vtable since 10
    ..Values
}

/// The profile of a program with 32-bit pointers.
file Narrow {
    // 0xff, "lprofR" and 0x81.
    magic u64 = 0xff6c70726f665281 either order
    variant: u32 if big_endian
    version u32
    ..Header
    /// The instrumented functions.
    functions: list[function_count] of NarrowFunction
    ..Counters
    /// The vtables that value profiles can refer to.
    vtables: list[vtable_count] of NarrowVtable since 10
    ..Values
}

group Header {
    /// The upper half of the version word. Bits: 23, loop entries are instrumented; 24, the
    /// counters were inserted in the IR, not by the front end; 25, some were inserted after
    /// inlining; 26, a function's first counter is its entry count; 27, the function records are in
    /// debug information, not in this file; 28, a counter is one byte; 29, only function entries
    /// are instrumented; 31, a function's counters start with an eight-byte timestamp of its first
    /// execution.
    variant: u32 if not big_endian
    binary_ids_size: size u64
    function_count: count u64
    before_counters_size: size u64
    counter_count: count u64
    after_counters_size: size u64
    bitmaps_size: size u64 since 9
    after_bitmaps_size: size u64 since 9
    uniform_counter_count: count u64 since 11
    after_uniform_counters_size: size u64 since 11
    /// The address of the first uniform counter minus that of the first function record, or zero if
    /// the program has no such section.
    uniform_counters_delta: u64 since 11
    names_size: size u64
    /// The address of the first counter minus that of the first function record.
    counters_delta: u64
    /// The address of the first bitmap minus that of the first function record.
    bitmaps_delta: u64 since 9
    /// The address of the names.
    names_address: u64
    vtable_count: count u64 since 10
    vtable_names_size: size u64 since 10
    /// The number of value kinds minus one.
    last_value_kind: u64

    sized[binary_ids_size] {
        /// The build ids of the program.
        binary_ids: list[end] of BinaryId
    }
}

group Counters {
    /// Padding. It extends to a page boundary if the program maps its counters to the file.
    before_counters: bytes[before_counters_size]
    if variant & 0x10000000 {
        /// The one-byte counters of all functions. A counter is zero if its block was executed.
        coverage: list[counter_count] of u8
    } else {
        /// The counters of all functions.
        counters: list[counter_count] of u64
    }
    /// Padding.
    after_counters: bytes[after_counters_size]
    /// The MC/DC bitmaps of all functions, with one bit per test vector.
    bitmaps: bytes[bitmaps_size] since 9
    /// Padding.
    after_bitmaps: bytes[after_bitmaps_size] since 9
    /// For each instrumented block of GPU code, the number of entries with all lanes active. They
    /// are not part of the summary.
    uniform_counters: list[uniform_counter_count] of u64 since 11
    /// Padding.
    after_uniform_counters: bytes[after_uniform_counters_size] since 11
    /// The names of the functions, in chunks that may be compressed.
    names: bytes[names_size]
    align 8 since 9
}

group Values {
    if until 8 and variant & 0x10000000 {
        /// Zeros that pad the size of the names to a multiple of eight. Such a profile has no value
        /// profiles, and up to LLVM 16 the data after its counters is not aligned.
        padding: bytes[end]
    } else {
        /// The names of the vtables, in the same encoding as the names of the functions.
        vtable_names: bytes[vtable_names_size] since 10
        align 8
        /// One record for each function that has value sites, in the order of the functions.
        values: stream of ValueProfile
    }
}

/// The build id of an executable or library.
record BinaryId {
    /// The id.
    id: bytes[u64]
    align 8
}

/// An instrumented function.
record Function {
    ..Identity
    /// The address of the function's first counter minus that of this record.
    counters_delta: u64
    /// The address of the function's first uniform counter minus that of this record.
    uniform_counters_delta: u64 since 11
    /// The address of the function's bitmap minus that of this record.
    bitmap_delta: u64 since 9
    /// The function's address, by which the value profiles of indirect calls refer to it.
    address: u64
    /// The run-time address of the function's value profiles.
    values_address: u64
    ..Sizes
}

/// An instrumented function, with 32-bit pointers.
record NarrowFunction as Function {
    ..Identity
    counters_delta: u32
    uniform_counters_delta: u32 since 11
    bitmap_delta: u32 since 9
    address: u32
    values_address: u32
    ..Sizes
}

group Identity {
    /// The first eight bytes of the MD5 digest of the name.
    name_hash: u64
    /// A hash of the control flow. In an IR profile, bit 60 is set for counters inserted after
    /// inlining.
    hash: u64
}

group Sizes {
    /// The number of counters.
    counter_count: u32 in 1..0xffffffff
    /// The number of indirect calls whose targets are profiled.
    call_sites: u16
    /// The number of memory operations whose sizes are profiled.
    memory_sites: u16
    /// The number of virtual calls whose vtables are profiled.
    vtable_sites: u16 since 10
    /// The number of lanes in a wave of the GPU that ran the function, or zero for host code.
    wave_size: u16 since 11
    align 4
    /// The size of the bitmap, in bytes.
    bitmap_size: u32 since 9
    align 8
}

/// A vtable.
record Vtable {
    /// The first eight bytes of the MD5 digest of the name.
    name_hash: u64
    /// The vtable's address.
    address: u64
    /// The vtable's size, in bytes.
    length: u32
    align 8
}

/// A vtable, with 32-bit pointers.
record NarrowVtable as Vtable {
    name_hash: u64
    address: u32
    length: u32
}

/// The values recorded at the value sites of one function.
record ValueProfile {
    sized[u32] plus 4 {
        /// The number of value kinds.
        kinds: u32 in 1..3
        /// For each kind, the number of values at each site, and then the values and their counts.
        sites: bytes[end]
    }
}
