//! The generated codecs of the binary instrumentation formats.

/// The raw format, generated from its spec.
pub mod profraw {
    sampleprof_macros::spec!(profraw, owned = false);
}

/// The indexed format, generated from its spec.
pub mod profdata {
    sampleprof_macros::spec!(profdata, owned = false);
}
