//! The primitives that generated readers of owned values call. `sampleprof_spec::program::Primitive`
//! specifies each method of the same name.

use std::any::Any;
use std::collections::BTreeMap;

use super::text::Text;
use crate::codec::cursor::Cursor;
use crate::codec::error::{Error, ErrorKind, Result};
use crate::codec::int::Int;
use crate::codec::program::input::{Input, Unpack, Window};
use crate::codec::program::state::State;
use crate::codec::program::tables::Spans;

/// The contents of a table at the current point in the file.
struct Table {
    /// A vector of the values that references resolve to.
    entries: Box<dyn Any>,
    length: u32,
    spans: Spans,
}

/// A reader of one file. A `label` parameter is the last segment of the field path in an error.
pub struct Reader<'a> {
    /// The state that conditions test.
    pub state: State,
    /// The bytes and the current window.
    pub input: Input<'a>,
    /// The number of unknown tagged blocks skipped so far.
    pub skipped_blocks: u64,
    outer_windows: Vec<Window>,
    /// The name of the current section, and the state and the window to restore after it.
    section: Option<(String, State, Window)>,
    tables: BTreeMap<usize, Table>,
}

/// A generated function that reads a record or a list element.
type Read<T> = fn(&mut Reader) -> Result<T>;

impl<'a> Reader<'a> {
    /// Creates a reader at the start of `file`.
    pub fn new(file: &'a [u8], state: State) -> Self {
        Self {
            input: Input::new(file, state.limits),
            state,
            skipped_blocks: 0,
            outer_windows: Vec::new(),
            section: None,
            tables: BTreeMap::new(),
        }
    }

    #[cold]
    fn locate_error(&self, label: &str, error: Error) -> Error {
        let section = self.section.as_ref().map(|(name, ..)| name.clone());
        error.with_location(section, self.input.unpacked.is_some(), self.state.path.join(label))
    }

    fn read_labeled<T>(
        &mut self,
        label: &str,
        read: impl FnOnce(&mut Cursor) -> Result<T>,
    ) -> Result<T> {
        self.input.with_cursor(read).map_err(|error| self.locate_error(label, error))
    }

    fn skip_bytes(&mut self, size: u64) -> Result<()> {
        self.input.skip_bytes(size).map_err(|error| self.locate_error("", error))
    }

    /// Fails if the window has unread bytes.
    pub fn expect_end(&mut self) -> Result<()> {
        self.read_labeled("", |cursor| cursor.expect_end())
    }

    /// Returns an error at `label` and `offset`.
    pub fn fail_at(&self, label: &str, kind: ErrorKind, message: &str, offset: u64) -> Result<()> {
        Err(self.locate_error(label, Error::new(kind, message).at(offset)))
    }

    /// The position in the file or in the unpacked section.
    pub fn get_offset(&self) -> u64 {
        self.input.window.position as u64
    }

    /// Increments the nesting depth, or fails at its limit.
    pub fn enter_record(&mut self) -> Result<()> {
        let offset = self.get_offset();
        self.state.enter_record().map_err(|error| self.locate_error("", error.at(offset)))
    }

    /// Reads `magic`, or reads `swapped` and selects big endian.
    pub fn read_magic(&mut self, magic: &[u8], swapped: &[u8]) -> Result<()> {
        self.state.is_big_endian = self.input.has_swapped_magic(magic, swapped);
        let magic = if self.state.is_big_endian { swapped } else { magic };
        self.read_labeled("", |cursor| cursor.read_magic(magic))
    }

    /// Reads and sets the version, which must be one of `accepted`.
    pub fn read_version(&mut self, int: Int, accepted: &[u64]) -> Result<()> {
        self.state.version =
            self.read_labeled("version", |cursor| cursor.read_version(int, accepted))?;
        Ok(())
    }

    /// Reads an integer that must equal `expected`.
    pub fn read_constant(&mut self, label: &str, int: Int, expected: u64) -> Result<()> {
        self.read_labeled(label, |cursor| cursor.read_constant(int, expected))
    }

    /// Reads an integer.
    pub fn read_uint(&mut self, label: &str, int: Int) -> Result<u64> {
        self.read_labeled(label, |cursor| cursor.read_uint(int))
    }

    /// Reads an integer in `minimum..=maximum`.
    pub fn read_uint_in_range(
        &mut self,
        label: &str,
        int: Int,
        minimum: u64,
        maximum: u64,
    ) -> Result<u64> {
        self.read_labeled(label, |cursor| cursor.read_uint_in_range(int, minimum, maximum))
    }

    /// Reads a NUL-terminated string.
    pub fn read_cstring(&mut self, label: &str) -> Result<Text> {
        self.read_labeled(label, |cursor| cursor.read_cstring().map(Text::from_bytes))
    }

    /// Reads a string of `size` bytes.
    pub fn read_string(&mut self, label: &str, size: u64) -> Result<Text> {
        self.read_labeled(label, |cursor| cursor.read_bytes(size).map(Text::from_bytes))
    }

    /// Reads `size` bytes.
    pub fn read_bytes(&mut self, label: &str, size: u64) -> Result<Vec<u8>> {
        self.read_labeled(label, |cursor| cursor.read_bytes(size).map(<[u8]>::to_vec))
    }

    /// Reads the hash of a string.
    pub fn read_hash(&mut self, label: &str, int: Int) -> Result<Text> {
        self.read_uint(label, int).map(Text::from_hash)
    }

    /// Reads an index into the active `table`.
    pub fn read_key(&mut self, label: &str, table: usize, int: Int) -> Result<u64> {
        let length = self.tables.get(&table).map_or(0, |table| table.length);
        let id = self.read_labeled(label, |cursor| cursor.read_reference::<()>(int, length))?;
        Ok(id.index() as u64)
    }

    /// Reads an index into the active `table`, and returns that entry.
    pub fn read_ref<T: Any + Clone>(&mut self, label: &str, table: usize, int: Int) -> Result<T> {
        let index = self.read_key(label, table, int)?;
        let entries: Option<&Vec<T>> = self.tables[&table].entries.downcast_ref();
        Ok(entries.expect("the entries of a table have one type")[index as usize].clone())
    }

    /// Calls `read` with `label` appended to the path.
    pub fn read_record<T>(&mut self, label: &str, read: Read<T>) -> Result<T> {
        self.state.path.push(label);
        read(self).inspect(|_| self.state.path.pop())
    }

    /// Fails if `count` exceeds the limit for lists.
    pub fn check_count(&mut self, label: &str, count: u64) -> Result<()> {
        self.read_labeled(label, |cursor| cursor.check_list_length(0, count))
    }

    fn append_element<T>(&mut self, label: &str, read: Read<T>, list: &mut Vec<T>) -> Result<()> {
        self.state.path.push_element(label, list.len() as u64);
        list.push(read(self)?);
        self.state.path.pop();
        Ok(())
    }

    /// Reads `count` elements. The list grows only as they are decoded.
    pub fn read_list<T>(&mut self, label: &str, read: Read<T>, count: u64) -> Result<Vec<T>> {
        self.check_count(label, count)?;
        let mut list = Vec::new();
        for _ in 0..count {
            self.append_element(label, read, &mut list)?;
        }
        Ok(list)
    }

    /// Reads elements until fewer than `alignment` bytes remain, and skips those bytes.
    pub fn read_list_to_end<T>(
        &mut self,
        label: &str,
        read: Read<T>,
        alignment: u64,
    ) -> Result<Vec<T>> {
        let mut list = Vec::new();
        while self.input.remaining() >= alignment.max(1) {
            self.read_labeled(label, |cursor| cursor.check_list_length(list.len() as u64, 1))?;
            self.append_element(label, read, &mut list)?;
        }
        self.input.skip_rest();
        Ok(list)
    }

    /// Limits reading to the next `size` bytes.
    pub fn enter_window(&mut self, size: u64) -> Result<()> {
        let start = self.input.window.position;
        self.skip_bytes(size)?;
        self.outer_windows.push(self.input.narrow_window(start));
        Ok(())
    }

    /// Undoes `enter_window`. Fails if the window has unread bytes.
    pub fn leave_window(&mut self) -> Result<()> {
        self.expect_end()?;
        self.input.window = self.outer_windows.pop().expect("a window was entered");
        Ok(())
    }

    /// Skips to the next multiple of `alignment` from the start of the window.
    pub fn align_to(&mut self, alignment: u64) -> Result<()> {
        self.skip_bytes(self.input.get_padding_size(alignment))
    }

    /// Skips the rest of the window, and counts one unknown tagged block.
    pub fn skip_block(&mut self) {
        self.input.skip_rest();
        self.skipped_blocks += 1;
    }

    /// Limits reading to the `size` bytes at `offset` of the file.
    pub fn enter_section(&mut self, name: &str, group: u64, offset: u64, size: u64) -> Result<()> {
        self.section = Some((name.to_owned(), self.state.clone(), self.input.window));
        self.state.group = group;
        self.input.seek_to(offset);
        self.enter_window(size)
    }

    /// Undoes `enter_section`. Fails if the section has unread bytes.
    pub fn leave_section(&mut self) -> Result<()> {
        self.leave_window()?;
        (_, self.state, self.input.window) = self.section.take().expect("a section was entered");
        self.input.unpacked = None;
        Ok(())
    }

    /// Decompresses the rest of the section, which must have `packed_size` bytes, to `size` bytes.
    pub fn unpack_section(&mut self, unpack: Unpack, packed_size: u64, size: u64) -> Result<()> {
        let start = self.input.window.position;
        self.skip_bytes(packed_size)?;
        self.expect_end()?;
        self.input.unpack_from(start, unpack, size).map_err(|error| self.locate_error("", error))
    }

    /// Makes `entries` the active `table`, with no spans.
    pub fn register_table<T: Any>(&mut self, table: usize, entries: impl Iterator<Item = T>) {
        let entries: Box<Vec<T>> = Box::new(entries.collect());
        let length = u32::try_from(entries.len()).unwrap_or(u32::MAX);
        self.tables.insert(table, Table { entries, length, spans: Spans::default() });
    }

    /// Defines the span of `group` in the active `table`.
    pub fn register_span(&mut self, table: usize, group: u64, start: u64, length: u64) {
        let table = self.tables.get_mut(&table).expect("the table is registered");
        table.spans.push(group, start, length);
    }

    /// Returns the start and the length of the span of `group` in the active `table`.
    pub fn find_span(&self, table: usize, group: u64) -> (u64, u64) {
        self.tables.get(&table).map_or((0, 0), |table| table.spans.find(group))
    }
}
