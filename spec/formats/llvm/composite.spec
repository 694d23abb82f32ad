//! Composite sections, in which a function can have several profile types.

/// The function profiles. Replaces `profiles`.
section composite = 33 since 105 {
    /// The top-level functions.
    functions: stream of CompositeFunction
}

/// The function offset table. Replaces `offsets`.
section composite_offsets = 7 since 105 {
    /// The entries are sorted by context.
    flag ordered = 32
    /// The entries are parallel to a span of the name table.
    flag eytzinger = 33

    if eytzinger {
        index[span] of composite.functions by name { offset u32 absent 0xffffffff }
    } else if summary.context {
        index[uleb64] of composite.functions by context sorted {
            key uleb32
            offset uleb64
        }
    } else {
        index[uleb64] of composite.functions by name {
            key uleb32
            offset uleb64
        }
    }
}

/// A top-level function whose counts are in a block.
record CompositeFunction as Function {
    ..Key
    blocks[uleb64] tag uleb64 size uleb64 {
        /// Counts from the processor's last branch record (LBR).
        lbr = 0 {
            head: uleb64
            ..Counts
        }
    }
    ..CompositeCalls
}

/// An inlinee whose counts are in a block.
record CompositeInlinee as Function {
    ..Callsite
    blocks[uleb64] tag uleb64 size uleb64 {
        /// Counts from the processor's last branch record (LBR).
        lbr = 0 { ..Counts }
    }
    ..CompositeCalls
}

group Counts {
    total: uleb64
    lines: list[uleb32] of Line
}

group CompositeCalls {
    inlinees: list[uleb32] of CompositeInlinee
    vtables: list[uleb32] of VtableSite if summary.vtables
}

/// The default layout, with composite sections.
layout composite {
    directory summary, names, contexts, composite_offsets, composite, symbols, metadata
    bytes summary, names, contexts, composite, symbols, composite_offsets, metadata
}

/// The split layout, with composite sections.
layout composite_split {
    directory summary, names, composite_offsets, composite, composite_offsets(flat),
        composite(flat), symbols, metadata
    bytes summary, names, composite, composite_offsets, composite(flat), composite_offsets(flat),
        symbols, metadata
}
