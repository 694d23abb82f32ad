//! Encodes records into streams, and streams into files.

use std::borrow::Cow;
use std::marker::PhantomData;

use super::error::{Error, ErrorContext, Result};
use super::limits::Limits;
use super::options::{Omission, WriteOptions};
use super::sink::Sink;
use super::stream::{Form, Stream};
use super::tables::Tables;

/// Encodes records one at a time into a [`Stream`].
///
/// References are checked against their tables, and renumbered, when the stream is written as part
/// of a file.
#[derive(Debug)]
pub struct StreamBuilder<F: Form> {
    sink: Sink,
    record_offsets: Vec<usize>,
    scope: F::Scope,
    form: PhantomData<fn() -> F>,
}

impl<F: Form> StreamBuilder<F> {
    /// Creates an empty builder that encodes for `scope`.
    pub fn new(scope: F::Scope) -> Self {
        Self::with_limits(scope, Limits::default())
    }

    /// Like [`new`](Self::new), with custom `limits`.
    pub fn with_limits(scope: F::Scope, limits: Limits) -> Self {
        Self::with_options(scope, &WriteOptions::with_limits(limits))
    }

    /// Like [`new`](Self::new), with custom `options`.
    pub fn with_options(scope: F::Scope, options: &WriteOptions) -> Self {
        Self::with_sink(scope, Sink::with_options(options, Limits::default(), Tables::default()))
    }

    fn with_sink(scope: F::Scope, sink: Sink) -> Self {
        Self { sink, record_offsets: Vec::new(), scope, form: PhantomData }
    }

    /// The scope that the records are encoded for.
    pub fn scope(&self) -> &F::Scope {
        &self.scope
    }

    /// The fields that [`WriteOptions::allow_loss`] allowed the builder to omit. The path of a
    /// field starts with the index of a record.
    pub fn omissions(&self) -> &[Omission] {
        &self.sink.omissions.0
    }

    /// The number of bytes written, which is the offset of the next record.
    pub fn offset(&self) -> usize {
        self.sink.offset() as usize
    }

    /// Encodes and appends a record. All unknown blocks that were skipped since `arena` was last
    /// cleared are attributed to this record.
    ///
    /// # Errors
    /// If the record cannot be encoded, or data would be lost. The builder must then be discarded.
    pub fn push(&mut self, row: &F::Row, arena: &F::Arena) -> Result<()> {
        let record_index = self.record_offsets.len();
        self.record_offsets.push(self.offset());
        if !self.sink.options().allow_loss {
            return Self::write_record(row, &self.scope, arena, &mut self.sink);
        }
        let known_count = self.omissions().len();
        self.sink.write_with_retry(|sink| Self::write_record(row, &self.scope, arena, sink))?;
        for omission in &mut self.sink.omissions.0[known_count..] {
            omission.first_error = omission.first_error.clone().within_element(record_index);
        }
        Ok(())
    }

    /// Not inlined, so that both paths of `push` share one copy of the form's writer.
    #[inline(never)]
    fn write_record(
        row: &F::Row,
        scope: &F::Scope,
        arena: &F::Arena,
        sink: &mut Sink,
    ) -> Result<()> {
        sink.omit_unknown_blocks(arena)?;
        F::write(row, scope, arena, sink)
    }

    /// Appends a record that is already encoded for the scope of this builder.
    pub fn push_encoded(&mut self, record: &[u8]) {
        self.record_offsets.push(self.offset());
        self.sink.write_bytes(record);
    }

    /// Appends the records of `other`, which must have the same scope.
    pub fn append(&mut self, mut other: Self) {
        let record_count = self.record_offsets.len();
        let omissions = std::mem::take(&mut other.sink.omissions.0);
        self.sink.omissions.merge(omissions, |error| error.shift_element(record_count));
        let base = self.offset();
        self.record_offsets.extend(other.record_offsets.iter().map(|start| base + start));
        other.sink.finish().append_to(&mut self.sink);
    }

    /// Returns the stream.
    pub fn finish(self) -> Stream<F> {
        let (limits, tables) = (*self.sink.limits(), self.sink.tables().clone());
        let mut stream = Stream::from_bytes(self.sink.finish().into_bytes(), self.scope, limits);
        (stream.record_offsets, stream.tables) = (Some(self.record_offsets), tables);
        stream
    }
}

impl<F: Form + Clone> Stream<F> {
    /// Returns the same records encoded for `scope`, with their offsets known. Fails if that would
    /// lose data: to permit the loss, push the records to a builder with
    /// [`WriteOptions::allow_loss`].
    pub fn encode_for_scope(&self, scope: &F::Scope) -> Result<Cow<'_, Self>> {
        let options = WriteOptions { is_prevalidated: true, ..WriteOptions::default() };
        Ok(self.transcode(scope, &options, Tables::default())?.0)
    }

    /// Writes the stream as the field `field_name`, and returns the records as they were written.
    pub fn write(
        &self,
        field_name: &'static str,
        scope: &F::Scope,
        output: &mut Sink,
    ) -> Result<Cow<'_, Self>> {
        let (stream, omissions) =
            self.transcode(scope, output.options(), output.tables().clone()).within(field_name)?;
        output.omissions.merge(omissions, |error| error.within(field_name));
        output.write_shared(stream.bytes().clone());
        Ok(stream)
    }

    /// Returns the records encoded for `scope` and `tables`, and the omitted fields.
    pub(super) fn transcode(
        &self,
        scope: &F::Scope,
        options: &WriteOptions,
        tables: Tables,
    ) -> Result<(Cow<'_, Self>, Vec<Omission>)> {
        let can_copy = options.is_prevalidated && F::same_encoding(&self.scope, scope);
        if can_copy && self.record_offsets.is_some() {
            return Ok((Cow::Borrowed(self), Vec::new()));
        }
        // References are checked against the tables of the output, which may have grown.
        let mut source = self.clone();
        source.scope = F::without_table_lengths(&self.scope);
        let sink = Sink::with_options(options, self.limits, tables);
        let mut builder = StreamBuilder::with_sink(*scope, sink);
        source.for_each(|record, arena| {
            let record_index = builder.record_offsets.len();
            if can_copy {
                builder.push_encoded(&self.bytes()[record.span]);
            } else {
                builder.push(&record.row, arena).within_element(record_index)?;
            }
            Ok::<_, Error>(())
        })?;
        if !options.is_prevalidated {
            builder.sink.check_list_length(builder.record_offsets.len())?;
        }
        let omissions = builder.omissions().to_vec();
        Ok((Cow::Owned(builder.finish()), omissions))
    }
}
