//! The passes that a writer repeats until its output is final, and its primitives for errors,
//! windows and sections.

use std::collections::BTreeMap;
use std::mem;

use super::state::State;
use super::tables::{TableBuilder, TableEntry};
use crate::codec::error::{Error, ErrorKind, Result};

/// The index of a section, or `None` for the part of a file that precedes its sections.
pub(super) type SectionIndex = Option<u64>;

/// The values of one field that a writer omitted.
#[derive(Clone, Debug)]
pub struct Loss<F> {
    /// Identifies the field.
    pub field: F,
    /// The number of omitted values.
    pub count: u64,
    /// The error that the first omitted value causes if loss is not allowed.
    pub first_error: Error,
}

/// One pass of a writer program. `E` is the type of table entries, and `F` identifies a field.
pub struct Writer<E, F> {
    /// The state that conditions test.
    pub state: State,
    allow_loss: bool,
    /// The fields that are omitted without an error or a report.
    pub(in crate::codec) ignored_fields: Vec<F>,
    pub(super) output: Vec<u8>,
    losses: Vec<Loss<F>>,
    deferred_error: Option<Error>,
    window_starts: Vec<usize>,
    dry_run_starts: Vec<usize>,

    section: Option<CurrentSection>,
    section_buffers: BTreeMap<u64, Vec<u8>>,
    vectors: BTreeMap<[u64; 3], Vec<u64>>,

    /// The table that each container stores. It persists between passes.
    pub(super) builders: BTreeMap<(usize, SectionIndex), TableBuilder<E>>,
    /// The containers that have activated each table, in no order.
    pub(super) activations: Vec<(usize, SectionIndex)>,
    /// The container of each active table.
    pub(super) active_tables: BTreeMap<usize, SectionIndex>,
    pub(super) keys: Vec<E>,

    /// The results of `predict_offset`. They persist between passes.
    predicted_offsets: BTreeMap<u64, u64>,
    pub(super) actual_offsets: BTreeMap<u64, u64>,
}

struct CurrentSection {
    name: String,
    index: u64,
    ordinal: u64,
    outer_state: State,
    outer_output: Vec<u8>,
}

impl<E: TableEntry, F: PartialEq> Writer<E, F> {
    /// Calls `write_pass` until the tables and the predicted offsets no longer change. Returns the
    /// file and, if `allow_loss` is set, the losses in order of first occurrence.
    pub fn write_file(
        state: &State,
        allow_loss: bool,
        write_pass: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<(Vec<u8>, Vec<Loss<F>>)> {
        let (mut builders, mut predicted_offsets) = Default::default();
        loop {
            let mut writer = Writer {
                state: state.clone(),
                allow_loss,
                ignored_fields: Vec::new(),
                output: Vec::new(),
                losses: Vec::new(),
                deferred_error: None,
                window_starts: Vec::new(),
                dry_run_starts: Vec::new(),
                section: None,
                section_buffers: BTreeMap::new(),
                vectors: BTreeMap::new(),
                builders,
                activations: Vec::new(),
                active_tables: BTreeMap::new(),
                keys: Vec::new(),
                predicted_offsets,
                actual_offsets: BTreeMap::new(),
            };
            write_pass(&mut writer)?;
            builders = writer.builders;
            let mut has_changed_table = false;
            for builder in builders.values_mut() {
                has_changed_table |= builder.add_missing_entries();
            }
            predicted_offsets = if has_changed_table {
                BTreeMap::new()
            } else if writer.predicted_offsets != writer.actual_offsets {
                writer.actual_offsets
            } else {
                return writer.deferred_error.map_or(Ok((writer.output, writer.losses)), Err);
            };
        }
    }

    /// Adds the current section and the path of `label` to `error`.
    #[cold]
    pub fn locate_error(&self, label: &str, error: Error) -> Error {
        let section = self.section.as_ref().map(|section| section.name.clone());
        error.with_location(section, false, self.state.path.join(label))
    }

    /// Returns an error at `label`.
    pub fn fail<T>(&self, label: &str, kind: ErrorKind, message: &str) -> Result<T> {
        Err(self.locate_error(label, Error::new(kind, message)))
    }

    /// Records an error that `write_file` returns only if this pass is the last one.
    pub fn defer_error(&mut self, label: &str, kind: ErrorKind, message: &str) {
        if self.dry_run_starts.is_empty() && self.deferred_error.is_none() {
            self.deferred_error = Some(self.locate_error(label, Error::new(kind, message)));
        }
    }

    /// Fails with `error` at `label` or, if loss is allowed, adds `count` to the loss of `field`.
    pub fn add_loss(&mut self, label: &str, field: F, error: Error, count: u64) -> Result<()> {
        if !self.dry_run_starts.is_empty() {
            return Ok(());
        }
        match self.losses.iter_mut().find(|loss| loss.field == field) {
            Some(loss) => loss.count += count,
            None if self.allow_loss => {
                let first_error = self.locate_error(label, error);
                self.losses.push(Loss { field, count, first_error });
            }
            None => return Err(self.locate_error(label, error)),
        }
        Ok(())
    }

    /// Increments the nesting depth, or fails at its limit.
    pub fn enter_record(&mut self) -> Result<()> {
        self.state.enter_record().map_err(|error| self.locate_error("", error))
    }

    /// The size of the current buffer.
    pub fn get_offset(&self) -> u64 {
        self.output.len() as u64
    }

    /// Starts a window.
    pub fn begin_window(&mut self) {
        self.window_starts.push(self.output.len());
    }

    /// Ends the window and returns its size.
    pub fn end_window(&mut self) -> u64 {
        (self.output.len() - self.window_starts.pop().expect("a window has begun")) as u64
    }

    /// Pads the window with zeros to a multiple of `alignment`.
    pub fn align_to(&mut self, alignment: u64) -> Result<()> {
        let start = self.window_starts.last().copied().unwrap_or(0);
        let size = (self.output.len() - start).next_multiple_of(alignment as usize);
        self.output.resize(start + size, 0);
        Ok(())
    }

    /// Starts a dry run. Its bytes, losses and deferred errors are discarded when it ends.
    pub fn begin_dry_run(&mut self) {
        self.dry_run_starts.push(self.output.len());
    }

    /// Removes the bytes since `begin_dry_run`, and returns their count.
    pub fn end_dry_run(&mut self) -> u64 {
        let end = self.get_offset();
        self.output.truncate(self.dry_run_starts.pop().expect("a dry run has begun"));
        end - self.get_offset()
    }

    pub(super) fn section_index(&self) -> SectionIndex {
        self.section.as_ref().map(|section| section.index)
    }

    /// Starts the buffer of section `index`, and activates the tables that precede that section.
    pub fn enter_section(
        &mut self,
        name: &str,
        index: u64,
        group: u64,
        ordinal: u64,
    ) -> Result<()> {
        let (outer_state, outer_output) = (self.state.clone(), mem::take(&mut self.output));
        let name = name.to_owned();
        self.section = Some(CurrentSection { name, index, ordinal, outer_state, outer_output });
        self.state.group = group;
        self.active_tables.clear();
        for &(table, section) in self.activations.iter().filter(|(_, other)| *other < Some(index)) {
            let latest = self.active_tables.entry(table).or_default();
            *latest = section.max(*latest);
        }
        Ok(())
    }

    /// Undoes `enter_section`, and keeps the buffer of the section for `append_section`.
    pub fn leave_section(&mut self) -> Result<()> {
        let section = self.section.take().expect("a section was entered");
        let buffer = mem::replace(&mut self.output, section.outer_output);
        self.section_buffers.insert(section.index, buffer);
        self.state = section.outer_state;
        Ok(())
    }

    /// Compresses the buffer of the section, and returns its new size.
    pub fn pack_section(&mut self, pack: fn(&[u8]) -> Vec<u8>) -> Result<u64> {
        self.output = pack(&self.output);
        Ok(self.get_offset())
    }

    /// Appends the buffer of section `index`.
    pub fn append_section(&mut self, index: u64) {
        self.output.extend(&self.section_buffers[&index]);
    }

    fn make_vector_key(&self, id: u64) -> [u64; 3] {
        [id, self.state.group, self.section.as_ref().map_or(0, |section| section.ordinal)]
    }

    /// Saves `values` under `id`, the current group and the ordinal of the current section (the
    /// number of earlier sections with the same kind and group).
    pub fn save_vector(&mut self, id: u64, values: &[u64]) {
        self.vectors.insert(self.make_vector_key(id), values.to_vec());
    }

    /// Returns the values of the matching `save_vector`, or an empty vector.
    pub fn load_vector(&self, id: u64) -> Vec<u64> {
        self.vectors.get(&self.make_vector_key(id)).cloned().unwrap_or_default()
    }

    /// Returns the indexes of `values`, stably sorted by value.
    pub fn sort_indexes(&self, values: &[u64]) -> Vec<u64> {
        let mut indexes: Vec<_> = (0..values.len() as u64).collect();
        indexes.sort_by_key(|&index| values[index as usize]);
        indexes
    }

    /// Predicts the final offset of the current position, including the size prefixes that are
    /// later inserted before that position.
    pub fn predict_offset(&mut self, id: u64) -> u64 {
        let offset = self.get_offset();
        self.actual_offsets.insert(id, offset);
        let predicted = self.predicted_offsets.entry(id).or_default();
        *predicted = offset.max(*predicted);
        *predicted
    }
}
