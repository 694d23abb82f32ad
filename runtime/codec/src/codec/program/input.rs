//! The bytes that a reader program reads: a window of the file or of an unpacked section.

use std::io;

use crate::codec::cursor::Cursor;
use crate::codec::error::{Error, ErrorKind, Result};
use crate::codec::int::Int;
use crate::codec::limits::Limits;

/// The function of a `packing` hook that decompresses a section, given its declared size.
pub type Unpack = fn(&[u8], u64) -> io::Result<Vec<u8>>;

/// A range of the file or of the unpacked section, with the read position in that range.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    /// The offset of the first byte.
    pub start: usize,
    /// The offset of the next byte to read.
    pub position: usize,
    /// The offset after the last byte.
    pub end: usize,
}

/// A file, and the window that the reader is currently reading.
#[derive(Debug)]
pub struct Input<'a> {
    /// The whole file.
    pub file: &'a [u8],
    /// The decompressed bytes of the current section. If set, `window` refers to these bytes.
    pub unpacked: Option<Vec<u8>>,
    /// The innermost window.
    pub window: Window,
    limits: Limits,
}

impl<'a> Input<'a> {
    /// Creates an input whose window covers `file`.
    pub fn new(file: &'a [u8], limits: Limits) -> Self {
        let window = Window { start: 0, position: 0, end: file.len() };
        Self { file, unpacked: None, window, limits }
    }

    /// The bytes that the offsets of `window` refer to.
    pub fn bytes(&self) -> &[u8] {
        self.unpacked.as_deref().unwrap_or(self.file)
    }

    /// The number of unread bytes in the window.
    pub fn remaining(&self) -> u64 {
        (self.window.end - self.window.position) as u64
    }

    /// Calls `read` with a cursor at the current position, and advances past what it consumes.
    #[inline]
    pub fn with_cursor<T>(&mut self, read: impl FnOnce(&mut Cursor) -> Result<T>) -> Result<T> {
        let Window { position, end, .. } = self.window;
        let mut cursor = Cursor::new(&self.bytes()[position..end], position as u64, &self.limits);
        let value = read(&mut cursor)?;
        self.window.position = cursor.offset() as usize;
        Ok(value)
    }

    /// Advances by `size` bytes, or fails if the window has fewer.
    pub fn skip_bytes(&mut self, size: u64) -> Result<()> {
        self.with_cursor(|cursor| cursor.read_bytes(size).map(drop))
    }

    /// Moves to the end of the window.
    pub fn skip_rest(&mut self) {
        self.window.position = self.window.end;
    }

    /// Moves to `offset`, or to the end of the file if `offset` exceeds its size.
    pub fn seek_to(&mut self, offset: u64) {
        self.window.position = offset.min(self.file.len() as u64) as usize;
    }

    /// Sets the window to the bytes from `start` to the current position. Returns the outer window.
    pub fn narrow_window(&mut self, start: usize) -> Window {
        let outer = self.window;
        self.window = Window { start, position: start, end: outer.position };
        outer
    }

    /// The number of bytes up to the next multiple of `alignment` from the start of the window.
    pub fn get_padding_size(&self, alignment: u64) -> u64 {
        let used = (self.window.position - self.window.start) as u64;
        (alignment - used % alignment) % alignment
    }

    /// Returns the integer at the start of `size` bytes at `offset` of the file, if it is valid.
    pub fn peek_uint(&self, int: Int, offset: u64, size: u64) -> Option<u64> {
        let bytes = self.file.get(offset as usize..)?.get(..size as usize)?;
        Cursor::new(bytes, 0, &self.limits).read_uint(int).ok()
    }

    /// Whether the file is big endian: `swapped` is not empty, and a leading byte of the file
    /// differs from `magic`.
    pub fn has_swapped_magic(&self, magic: &[u8], swapped: &[u8]) -> bool {
        !swapped.is_empty()
            && magic.iter().zip(self.file).any(|(expected, found)| expected != found)
    }

    /// Decompresses the bytes from `start` to the end of the window, which must yield `size` bytes,
    /// and continues at the start of the result.
    pub fn unpack_from(&mut self, start: usize, unpack: Unpack, size: u64) -> Result<()> {
        let message = match unpack(&self.file[start..self.window.end], size) {
            Ok(bytes) if bytes.len() as u64 == size => {
                self.window = Window { start: 0, position: 0, end: bytes.len() };
                self.unpacked = Some(bytes);
                return Ok(());
            }
            Ok(_) => format!("the section does not unpack to its declared size of {size} bytes"),
            Err(error) => format!("the section cannot be unpacked: {error}"),
        };
        Err(Error::new(ErrorKind::Packing, message).at(start as u64))
    }
}
