//! The extensible format: a directory of sections.

/// The format that `llvm-profdata --extbinary` writes.
file ExtBinary {
    // "SPROF42" and a format byte.
    magic uleb64 = 0x5350524f46343204
    version uleb64 in 103..105

    /// LLVM 14 and later skip a section of unknown kind. Earlier releases reject the file, unless
    /// the section is empty.
    directory[u64] {
        kind u64
        flags u64
        offset u64
        size u64

        /// The section is compressed, even if that makes it larger.
        flag compressed = 0
        /// The section covers the functions that have no inlinee.
        flag flat = 1 groups

        packing zlib if compressed {
            unpacked uleb64
            packed uleb64
        }
    }
}

/// The summary, and the flags that describe the whole profile.
section summary = 1 {
    /// The profile covers only part of the program, so a function without samples may not be cold.
    flag partial = 32
    /// Top-level functions are keyed by context.
    flag context = 33
    /// Discriminators have flow-sensitive bits above their low eight.
    flag fs_discriminator = 34
    /// The pre-inliner ran: attribute 2 selects the calls to inline.
    flag preinlined = 36
    /// Every function and inlinee record ends with its vtable counts.
    flag vtables = 37
    /// The discriminators are GCC's, except in top-level functions that have attribute bit 31. Only
    /// sampleprof sets it; LLVM ignores it.
    flag gcc_discriminators = 63

    /// The profile summary.
    summary: Summary
}

/// The name table.
section names = 2 {
    /// Names are stored as hashes, in the sort order of the original strings.
    flag md5 = 32
    /// The hashes have a fixed width, as LLVM 12 and later write them.
    flag fixed_md5 = 33
    /// Some name contains `.__uniq.`, so the compiler must keep that suffix to find a function.
    flag uniq = 34
    /// The hashes are in Eytzinger order, so they can be searched in place.
    flag eytzinger = 35

    if eytzinger {
        names: spans[uleb32] of hash md5 u64 ordered by eytzinger {
            /// Top-level functions, except those in the `flat` span.
            nested: keys
            /// Top-level functions in a flat section.
            flat: keys(flat)
            /// All remaining names.
            other: rest
        }
    } else if fixed_md5 {
        names: list[uleb64] of hash md5 u64
    } else if md5 {
        names: list[uleb64] of hash md5 uleb64
    } else {
        names: list[uleb64] of cstring
    }
}

/// The symbol list.
section symbols = 3 {
    /// Symbols are stored as hashes, independently of the name table's encoding.
    flag md5 = 32

    if md5 {
        symbols: list[end] of hash md5 u64 ordered by eytzinger
    } else {
        symbols: list[end] of cstring
    }
}

/// The function offset table. A compiler loads only the functions that it lists.
section offsets = 4 {
    /// The entries are sorted by context.
    flag ordered = 32
    /// The entries are parallel to a span of the name table.
    flag eytzinger = 33

    if eytzinger {
        index[span] of profiles.functions by name { offset u32 absent 0xffffffff }
    } else if summary.context and not named_contexts {
        index[uleb64] of profiles.functions by context sorted {
            key uleb32
            offset uleb64
        }
    } else {
        index[uleb64] of profiles.functions by name {
            key uleb32
            offset uleb64
        }
    }
}

/// Checksums and attributes. With neither flag the section is empty.
section metadata = 5 {
    /// The profile counts pseudo-probes, and functions have checksums.
    flag checksums = 32
    /// Functions have attributes.
    flag attributes = 33

    /// One entry for each top-level function, in any order.
    functions: stream of Metadata
}

/// The context table. It is empty unless the profile is context-sensitive.
section contexts = 6 {
    contexts: list[uleb64] of Context
}

/// The function profiles.
section profiles = 32 {
    /// The top-level functions.
    functions: stream of Function
}

/// The metadata has no entries for inlinees, as in LLVM 12 and 13. LLVM 14 added them without a new
/// version or flag.
option shallow_metadata

/// The metadata of a top-level function.
record Metadata as Function {
    ..Key
    ..FunctionMetadata
}

/// The metadata of an inlinee.
record InlineeMetadata as Function {
    ..Callsite
    ..FunctionMetadata
}

group FunctionMetadata {
    /// The checksum of the function's control-flow graph, which detects stale pseudo-probes.
    checksum: uleb64 if metadata.checksums
    /// A bit mask: 1, was inlined; 2, should be inlined; 4, the samples were also merged into the
    /// top-level function of the same name.
    attributes: uleb32 if metadata.attributes
    inlinees: list[uleb32] of InlineeMetadata if not summary.context and not shallow_metadata
}

/// The offset table precedes the functions in the directory, because readers need it first. It
/// follows them in the file, because writers compute it last.
layout default {
    directory summary, names, contexts, offsets, profiles, symbols, metadata
    bytes summary, names, contexts, profiles, symbols, offsets, metadata
}

/// Functions without inlinees have their own sections, which ThinLTO's post-link phase can skip.
layout split {
    directory summary, names, offsets, profiles, offsets(flat), profiles(flat), symbols, metadata
    bytes summary, names, profiles, offsets, profiles(flat), offsets(flat), symbols, metadata
}
