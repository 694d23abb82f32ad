//! Runs a writer program on owned values, with the same options and omission reports as the arena
//! writers.

use super::entry::Entry;
use crate::codec::error::{Error, FieldName, Result};
use crate::codec::options::{Omission, WriteOptions};
use crate::codec::program::state::State;
use crate::codec::program::writer::{self, Loss};

/// The primitives that generated writers call.
pub type Writer = writer::Writer<Entry, FieldName>;

impl Writer {
    /// Fails, or records that `count` values of the field `label` of `type_name` are omitted.
    pub fn report_loss(
        &mut self,
        label: &'static str,
        type_name: &'static str,
        message: &str,
        count: u64,
    ) -> Result<()> {
        let field = FieldName::new(type_name, label);
        if self.ignored_fields.contains(&field) {
            return Ok(());
        }
        self.add_loss(label, field, Error::data_loss(field, message), count)
    }
}

/// Writes a file with `write_pass`, starting each pass in `state`.
pub fn write_file(
    state: &State,
    options: &WriteOptions,
    write_pass: &dyn Fn(&mut Writer) -> Result<()>,
) -> Result<(Vec<u8>, Vec<Omission>)> {
    let (bytes, losses) = Writer::write_file(state, options.allow_loss, &mut |writer| {
        writer.ignored_fields = options.ignored_fields.to_vec();
        write_pass(writer)
    })?;
    let to_omission = |Loss { field, count, first_error }| Omission { field, count, first_error };
    Ok((bytes, losses.into_iter().map(to_omission).collect()))
}
