//! The index entry of a top-level function.

use std::ops::Range;

use crate::codecs::llvm::Function;
use crate::codecs::{ContextId, NameId};
use crate::parallel::ByteSize;

/// The top-level fields of a metadata record, and the location of the record.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FunctionMetadata {
    pub checksum: u64,
    attributes: u32,
    pub has_inlinees: bool,
    pub(super) buffer_index: u32,
    offset: usize,
}

impl FunctionMetadata {
    /// Creates the metadata for `record`, which is at `offset` in the buffer `buffer_index`.
    pub fn new(record: &Function, buffer_index: usize, offset: usize) -> Self {
        Self {
            checksum: record.checksum,
            attributes: record.attributes,
            has_inlinees: !record.inlinees.is_empty(),
            buffer_index: buffer_index as u32,
            offset,
        }
    }
}

/// The fields of a top-level function that are available without decoding it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The function name. In a profile with contexts, the name of the leaf frame.
    pub name: NameId,
    /// The calling context, if the profile has contexts.
    pub context: ContextId,
    /// The total sample count, including inlinees.
    pub total: u64,
    /// The entry count.
    pub head: u64,
    /// The pseudo-probe checksum, or 0.
    pub checksum: u64,
    /// The attribute bits, such as [`Function::WAS_INLINED`].
    pub attributes: u32,
    /// Whether the function has inlinees.
    pub has_inlinees: bool,
    /// Whether the entry came from an offset table, and its record has not been decoded yet.
    pub(super) is_unvalidated: bool,
    /// Whether the inlinees have checksums or attributes, which are in a separate buffer.
    pub(super) has_inlinee_metadata: bool,
    pub(super) buffer_index: u32,
    pub(super) metadata_buffer_index: u32,
    pub(super) span: Range<usize>,
    pub(super) metadata_offset: usize,
}

impl Entry {
    pub(crate) fn new(function: &Function, buffer_index: usize, span: Range<usize>) -> Self {
        Self {
            name: function.name,
            context: function.context,
            total: function.total,
            head: function.head,
            checksum: function.checksum,
            attributes: function.attributes,
            has_inlinees: !function.inlinees.is_empty(),
            is_unvalidated: false,
            has_inlinee_metadata: false,
            buffer_index: buffer_index as u32,
            metadata_buffer_index: 0,
            span,
            metadata_offset: 0,
        }
    }

    /// Creates an entry that has only the name and context of `key`. Decoding validates it.
    pub(crate) fn from_offset_table(
        key: &Function,
        buffer_index: usize,
        span: Range<usize>,
    ) -> Self {
        Self { is_unvalidated: true, ..Self::new(key, buffer_index, span) }
    }

    /// The size in bytes of the binary record, excluding names and metadata.
    pub fn encoded_size(&self) -> usize {
        self.span.len()
    }

    pub(crate) fn set_metadata(&mut self, metadata: FunctionMetadata) {
        (self.checksum, self.attributes) = (metadata.checksum, metadata.attributes);
        (self.metadata_buffer_index, self.metadata_offset) =
            (metadata.buffer_index, metadata.offset);
        self.has_inlinee_metadata = metadata.has_inlinees;
    }

    /// Returns this entry, completed with the decoded `function`.
    pub(crate) fn to_validated(&self, function: &Function) -> Self {
        Self {
            has_inlinee_metadata: self.has_inlinee_metadata,
            metadata_buffer_index: self.metadata_buffer_index,
            metadata_offset: self.metadata_offset,
            ..Self::new(function, self.buffer_index as usize, self.span.clone())
        }
    }

    /// The function without lines, inlinees or vtable sites.
    pub(crate) fn to_function_header(&self) -> Function {
        Function {
            name: self.name,
            context: self.context,
            total: self.total,
            head: self.head,
            checksum: self.checksum,
            attributes: self.attributes,
            ..Function::default()
        }
    }
}

impl ByteSize for Entry {
    #[inline]
    fn byte_size(&self) -> usize {
        self.encoded_size()
    }
}
