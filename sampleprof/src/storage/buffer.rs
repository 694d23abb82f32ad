//! Buffers of encoded records.

use sampleprof_runtime::codec::{self, Record, Stream};

use crate::codecs::llvm::{Arena, Function, form};

/// A stream of encoded records, either part of an input or built in memory.
#[derive(Clone, Debug)]
pub(crate) enum RecordBuffer {
    Functions(Stream<form::Function>),
    Composite(Stream<form::CompositeFunction>),
    Metadata(Stream<form::Metadata>),
}

impl RecordBuffer {
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Functions(stream) => stream.bytes(),
            Self::Composite(stream) => stream.bytes(),
            Self::Metadata(stream) => stream.bytes(),
        }
    }

    #[inline]
    pub(super) fn read_record(
        &self,
        offset: usize,
        arena: &mut Arena,
    ) -> codec::Result<Record<Function>> {
        match self {
            Self::Functions(stream) => stream.read_at(offset, arena),
            Self::Composite(stream) => stream.read_at(offset, arena),
            Self::Metadata(stream) => stream.read_at(offset, arena),
        }
    }
}
