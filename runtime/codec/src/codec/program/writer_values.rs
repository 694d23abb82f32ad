//! The writer's primitives for integers, strings, records and lists.

use super::tables::TableEntry;
use super::writer::Writer;
use crate::codec::error::{Error, ErrorKind, Result};
use crate::codec::int::{Encoding, Int, out_of_range_error};
use crate::codec::limits::{list_limit_error, string_limit_error};
use crate::codec::names::Name;
use crate::codec::stored_table::Digest;

impl<E: TableEntry, F: PartialEq> Writer<E, F> {
    /// Writes `swapped` if the file is big endian and `swapped` is not empty. Otherwise writes
    /// `magic` and selects little endian.
    pub fn write_magic(&mut self, magic: &[u8], swapped: &[u8]) {
        self.state.is_big_endian &= !swapped.is_empty();
        self.output.extend(if self.state.is_big_endian { swapped } else { magic });
    }

    /// Writes the version of the file, which must be one of `accepted`.
    pub fn write_version(&mut self, int: Int, accepted: &[u64]) -> Result<()> {
        let version = self.state.version;
        if !accepted.contains(&version) {
            return Err(self.locate_error("", Error::unsupported_version(version, accepted)));
        }
        self.write_uint("version", int, version)
    }

    fn check_range(&self, label: &str, minimum: u64, maximum: u64, value: u64) -> Result<()> {
        if (minimum..=maximum).contains(&value) {
            return Ok(());
        }
        Err(self.locate_error(label, out_of_range_error(value, minimum, maximum)))
    }

    /// Appends an integer.
    pub fn write_uint(&mut self, label: &str, int: Int, mut value: u64) -> Result<()> {
        self.check_range(label, 0, int.max(), value)?;
        match int.scheme {
            Encoding::Big => self.output.extend(&value.to_be_bytes()[8 - int.width()..]),
            Encoding::Little => self.output.extend(&value.to_le_bytes()[..int.width()]),
            Encoding::Uleb => {
                while value >= 0x80 {
                    self.output.push(value as u8 | 0x80);
                    value >>= 7;
                }
                self.output.push(value as u8);
            }
        }
        Ok(())
    }

    /// Appends an integer that must be in `minimum..=maximum`.
    pub fn write_uint_in_range(
        &mut self,
        label: &str,
        int: Int,
        minimum: u64,
        maximum: u64,
        value: u64,
    ) -> Result<()> {
        self.check_range(label, minimum, maximum, value)?;
        self.write_uint(label, int, value)
    }

    /// Inserts an integer before the last `distance` bytes.
    pub fn insert_uint(&mut self, label: &str, int: Int, distance: u64, value: u64) -> Result<()> {
        let end = self.get_offset();
        self.write_uint(label, int, value)?;
        let (offset, size) = (end - distance, self.get_offset() - end);
        self.output[offset as usize..].rotate_right(size as usize);
        if self.section_index().is_none() {
            for moved in self.actual_offsets.values_mut().filter(|actual| **actual >= offset) {
                *moved += size;
            }
        }
        Ok(())
    }

    /// Overwrites the fixed-width integer at `offset`.
    pub fn patch_uint(&mut self, label: &str, int: Int, offset: u64, value: u64) -> Result<()> {
        let end = self.output.len();
        self.write_uint(label, int, value)?;
        self.output.copy_within(end.., offset as usize);
        self.output.truncate(end);
        Ok(())
    }

    /// Appends `bytes`, and returns their count.
    pub fn write_bytes(&mut self, _label: &str, bytes: &[u8]) -> Result<u64> {
        self.output.extend_from_slice(bytes);
        Ok(bytes.len() as u64)
    }

    /// Appends a string, and returns its size. Fails if only the hash of the string is known.
    pub fn write_string(&mut self, label: &str, string: Name) -> Result<u64> {
        match string {
            Name::Text(bytes) => self.write_bytes(label, bytes),
            Name::Hash(hash) => {
                let message =
                    format!("only the hash {hash} is known, but the format requires the string");
                self.fail(label, ErrorKind::Malformed, &message)
            }
        }
    }

    /// Appends a string and a NUL terminator.
    pub fn write_cstring(&mut self, label: &str, string: Name) -> Result<()> {
        let (start, limit) = (self.output.len(), self.state.limits.string_bytes);
        let size = self.write_string(label, string)? as usize;
        if self.output[start..].contains(&0) {
            return self.fail(label, ErrorKind::Malformed, "the string contains a NUL byte");
        }
        if size > limit {
            return Err(self.locate_error(label, string_limit_error(size, limit)));
        }
        self.output.push(0);
        Ok(())
    }

    /// Appends the hash of `string`.
    pub fn write_hash(
        &mut self,
        label: &str,
        digest: Digest,
        int: Int,
        string: Name,
    ) -> Result<()> {
        self.write_uint(label, int, string.hash_with(digest))
    }

    /// Calls `write` with `label` appended to the path.
    pub fn write_record<T>(
        &mut self,
        label: &str,
        write: impl FnOnce(&mut Self, &T) -> Result<()>,
        record: &T,
    ) -> Result<()> {
        self.state.path.push(label);
        write(self, record)?;
        self.state.path.pop();
        Ok(())
    }

    /// Fails if `count` exceeds the limit for lists.
    pub fn check_count(&self, label: &str, count: u64) -> Result<()> {
        let limit = self.state.limits.list_elements;
        if count > u64::from(limit) {
            return Err(self.locate_error(label, list_limit_error(limit)));
        }
        Ok(())
    }

    /// Checks the length of `elements`, and calls `write` for each element.
    pub fn write_list<T>(
        &mut self,
        label: &str,
        write: impl Fn(&mut Self, &T) -> Result<()>,
        elements: &[T],
    ) -> Result<()> {
        self.check_count(label, elements.len() as u64)?;
        for (index, element) in (0..).zip(elements) {
            self.state.path.push_element(label, index);
            write(self, element)?;
            self.state.path.pop();
        }
        Ok(())
    }
}
