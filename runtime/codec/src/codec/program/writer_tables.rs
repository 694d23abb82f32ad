//! The writer's primitives for tables and references.

use super::tables::{TableBuilder, TableEntry, TableOptions};
use super::writer::Writer;
use crate::codec::error::{ErrorKind, Result};
use crate::codec::int::Int;

impl<E: TableEntry, F: PartialEq> Writer<E, F> {
    /// Creates and arranges the `table` of the current container, unless an earlier pass did.
    /// `groups` are the section groups that have a span. Returns the length of the table.
    pub fn prepare_table(
        &mut self,
        table: usize,
        options: TableOptions,
        groups: &[u64],
        entries: impl Iterator<Item = E>,
    ) -> Result<u64> {
        let builder = (self.builders.entry((table, self.section_index())))
            .or_insert_with(|| TableBuilder::new(entries.collect(), options, groups));
        Ok(builder.entries.len() as u64)
    }

    /// Calls `write` for each entry of the prepared `table`.
    pub fn write_entries(
        &mut self,
        label: &str,
        write: impl Fn(&mut Self, &E) -> Result<()>,
        table: usize,
    ) -> Result<()> {
        let entries = self.builders[&(table, self.section_index())].entries.clone();
        self.write_list(label, write, &entries)
    }

    /// Resolves later references against the prepared `table`.
    pub fn activate_table(&mut self, table: usize) {
        self.activations.push((table, self.section_index()));
        self.active_tables.insert(table, self.section_index());
    }

    fn get_active_table(&self, table: usize) -> Option<&TableBuilder<E>> {
        self.builders.get(&(table, *self.active_tables.get(&table)?))
    }

    /// Whether the active `table` was prepared with hashes.
    pub fn has_hashes(&self, table: usize) -> bool {
        self.get_active_table(table).is_some_and(|builder| builder.has_hashes)
    }

    /// Returns the start and the length of the span of `group` in the active `table`.
    pub fn find_span(&self, table: usize, group: u64) -> (u64, u64) {
        self.get_active_table(table).map_or((0, 0), |builder| builder.spans.find(group))
    }

    /// Returns the active `table`, in which `entry` is to be looked up.
    fn get_referenced_table(
        &mut self,
        label: &str,
        (table, table_name): (usize, &str),
        entry: &E,
    ) -> Result<&mut TableBuilder<E>> {
        if entry.is_unset() {
            return self.fail(label, ErrorKind::BadReference, "the reference is not set");
        }
        let Some(&section) = self.active_tables.get(&table) else {
            let message = format!("table {table_name} is not stored before this reference");
            return self.fail(label, ErrorKind::BadReference, &message);
        };
        Ok(self.builders.get_mut(&(table, section)).expect("an active table is prepared"))
    }

    /// Writes the index of `entry` in a table. `table` is the index and the name of that table.
    pub fn write_ref(
        &mut self,
        label: &str,
        table: (usize, &str),
        int: Int,
        entry: E,
    ) -> Result<()> {
        let index = self.get_referenced_table(label, table, &entry)?.get_index(&entry);
        self.write_uint(label, int, index)
    }

    /// Saves the key of a record for its index, and returns a handle for `resolve_key`.
    pub fn save_key(&mut self, key: E) -> u64 {
        self.keys.push(key);
        self.keys.len() as u64 - 1
    }

    /// Returns the index of a saved key in `table`, and assigns the key to the span of the current
    /// group.
    pub fn resolve_key(&mut self, label: &str, table: (usize, &str), handle: u64) -> Result<u64> {
        let (key, group) = (self.keys[handle as usize].clone(), self.state.group);
        let builder = self.get_referenced_table(label, table, &key)?;
        builder.add_span_key(group, &key);
        Ok(builder.get_index(&key))
    }
}
