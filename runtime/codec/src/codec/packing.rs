//! The framing of a compressed section.

use std::io;

use bytes::Bytes;

use super::cursor::Cursor;
use super::error::{Error, ErrorContext, ErrorKind, Result};
use super::int::Int;
use super::limits::Limits;
use super::sink::{Output, Sink};

/// The format of a compressed section: the decompressed size, the compressed size, and the output
/// of a `packing` hook.
#[derive(Clone, Copy, Debug)]
pub struct Packing {
    /// The mask of the flag that marks a section as compressed.
    pub flag: u64,
    /// The encoding of the decompressed size.
    pub unpacked_size: Int,
    /// The encoding of the compressed size.
    pub packed_size: Int,
    /// Compresses a section.
    pub pack: fn(&[u8]) -> Vec<u8>,
    /// Decompresses a section, given its declared size.
    pub unpack: fn(&[u8], u64) -> io::Result<Vec<u8>>,
}

impl Packing {
    /// The decompressed size that the section in `stored` declares. Returns 0 if the size is
    /// unreadable, because such a section is never decompressed.
    pub fn declared_size(&self, stored: &[u8]) -> u64 {
        let size = Cursor::new(stored, 0, &Limits::NONE).read_uint(self.unpacked_size);
        size.unwrap_or(0)
    }

    /// Decompresses the section in `input`. Call [`Limits::check_section_size`] first. Fails if the
    /// data is corrupt or a declared size is wrong.
    pub fn read(&self, input: &mut Cursor) -> Result<Bytes> {
        let size = input.read_uint(self.unpacked_size).within("unpacked")?;
        let packed_size = input.read_uint(self.packed_size).within("packed")?;
        let offset = input.offset();
        let packed = input.read_bytes(packed_size)?;
        input.expect_end()?;
        let message = match (self.unpack)(packed, size) {
            Ok(bytes) if bytes.len() as u64 == size => return Ok(bytes.into()),
            Ok(_) => format!("the section does not unpack to its declared size of {size} bytes"),
            Err(error) => format!("the section cannot be unpacked: {error}"),
        };
        Err(Error::new(ErrorKind::Packing, message).at(offset))
    }

    /// Compresses `section`. An empty section stays empty.
    pub(super) fn write(&self, section: Output) -> Result<Output> {
        if section.is_empty() {
            return Ok(section);
        }
        let mut output = Sink::default();
        output.write_uint(self.unpacked_size, section.len())?;
        let packed = (self.pack)(&section.into_bytes());
        output.write_uint(self.packed_size, packed.len() as u64)?;
        output.write_shared(packed.into());
        Ok(output.finish())
    }
}
