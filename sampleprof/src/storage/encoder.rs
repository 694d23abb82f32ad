//! Encodes functions into record buffers.
//!
//! The encoder accepts any function. If a record already has the encoding of its final profile,
//! merging reuses it and writing copies it.

use sampleprof_runtime::codec::{ErrorKind, Limits, StreamBuilder};

use super::buffer::RecordBuffer;
use super::entry::{Entry, FunctionMetadata};
use crate::codecs::llvm::{Arena, Function, Scope, form};
use crate::error::{Error, Result};

/// Collects functions in encoded form.
#[derive(Debug)]
pub struct FunctionEncoder {
    /// The streams without and with vtable counts.
    functions: [StreamBuilder<form::Function>; 2],
    metadata: StreamBuilder<form::Metadata>,
    entries: Vec<Entry>,
}

/// Returns the codec scope in which a profile's functions are encoded.
pub(crate) fn create_function_scope(has_contexts: bool, has_vtables: bool) -> Scope {
    Scope { summary_context: has_contexts, summary_vtables: has_vtables, ..Scope::default() }
}

impl FunctionEncoder {
    const METADATA_BUFFER_INDEX: usize = 2;

    /// Creates an encoder for functions that are keyed by context if `has_contexts`, else by name.
    pub(crate) fn new(has_contexts: bool, limits: Limits) -> Self {
        // List lengths were checked on input, and merging may since have exceeded the limit.
        let limits = Limits { depth: limits.depth, ..Limits::NONE };
        let metadata_scope =
            Scope { metadata_checksums: true, metadata_attributes: true, ..Scope::default() };
        let create_stream = |has_vtables| {
            StreamBuilder::with_limits(create_function_scope(has_contexts, has_vtables), limits)
        };
        Self {
            functions: [false, true].map(create_stream),
            metadata: StreamBuilder::with_limits(metadata_scope, limits),
            entries: Vec::new(),
        }
    }

    /// Appends a top-level function. Functions and their lists may be unsorted and have duplicates,
    /// which are summed later.
    ///
    /// Fails if a line offset is above 65535, or if inlinees nest deeper than the limit. Panics if
    /// the lists of `function` are outside `arena`.
    pub fn push(&mut self, function: &Function, arena: &Arena) -> Result<()> {
        let may_have_vtables = !arena.vtable_sites.is_empty();
        let encoded_size =
            (self.push_samples(function, arena, may_have_vtables)).map_err(convert_range_error)?;
        // Scanning rows is faster than walking the tree, unless most belong to other functions.
        let has_metadata = |inlinee: &Function| inlinee.checksum != 0 || inlinee.attributes != 0;
        let may_have_metadata =
            || arena.functions.len() > encoded_size || arena.functions.iter().any(has_metadata);
        if !function.inlinees.is_empty() && may_have_metadata() {
            self.push_metadata(function, arena)?;
        }
        Ok(())
    }

    /// Appends `function` without the metadata of its inlinees, and returns its size in bytes.
    #[inline]
    pub(crate) fn push_samples(
        &mut self,
        function: &Function,
        arena: &Arena,
        with_vtables: bool,
    ) -> Result<usize> {
        let buffer_index = usize::from(with_vtables);
        let stream = &mut self.functions[buffer_index];
        let start = stream.offset();
        stream.push(function, arena)?;
        self.entries.push(Entry::new(function, buffer_index, start..stream.offset()));
        Ok(stream.offset() - start)
    }

    /// Appends the checksums and attributes of the last function's inlinees.
    pub(crate) fn push_metadata(&mut self, function: &Function, arena: &Arena) -> Result<()> {
        let entry = self.entries.last_mut().expect("push_samples was called first");
        entry.set_metadata(FunctionMetadata::new(
            function,
            Self::METADATA_BUFFER_INDEX,
            self.metadata.offset(),
        ));
        Ok(self.metadata.push(function, arena)?)
    }

    /// Whether any function may have vtable counts.
    pub(super) fn has_vtables(&self) -> bool {
        self.functions[1].offset() > 0
    }

    /// Returns the entries and the buffers that they refer to.
    pub(super) fn finish(self) -> (Vec<Entry>, [RecordBuffer; 3]) {
        let [without_vtables, with_vtables] =
            self.functions.map(|stream| RecordBuffer::Functions(stream.finish()));
        let metadata = RecordBuffer::Metadata(self.metadata.finish());
        (self.entries, [without_vtables, with_vtables, metadata])
    }
}

/// A line offset is the only value that fits in a row but not in a file. An inlined call site may
/// have any offset, so operations that convert one to a line can cause this error.
#[cold]
fn convert_range_error(error: Error) -> Error {
    match error {
        Error::Binary(error) if error.kind() == ErrorKind::OutOfRange => {
            Error::LineOffsetOutOfRange(error)
        }
        _ => error,
    }
}
