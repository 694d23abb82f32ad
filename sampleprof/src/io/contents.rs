//! Reads input files.
//!
//! Files are copied into memory and never mapped, because another process could modify or truncate
//! a mapped file at any time. Every read checks that the file is unchanged since it was opened.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use bytes::Bytes;
use memmap2::{MmapMut, MmapOptions};
use rayon::prelude::*;

use crate::error::{Error, Result};

/// A file of at most this many bytes is read when it is opened.
pub(crate) const PREFIX_BYTES: usize = 64 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The bytes of an input: in memory, or in a file that is read on demand.
#[derive(Debug)]
pub(crate) enum FileContents {
    Memory(Bytes),
    File(OpenFile),
}

#[derive(Debug)]
pub(crate) struct OpenFile {
    file: File,
    size: u64,
    modified: SystemTime,
}

/// Reads all of a file or pipe; `-` is standard input.
pub(crate) fn read_file(path: &Path) -> Result<Bytes> {
    let bytes = FileContents::open(path)?.read_all();
    bytes.map_err(|error| error.in_file(path))
}

impl FileContents {
    /// Opens a file or pipe; `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let read_stream = |stream: &mut dyn Read| -> Result<_> {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes)?;
            Ok(Self::Memory(bytes.into()))
        };
        let open = || {
            if path == "-" {
                return read_stream(&mut io::stdin());
            }
            let mut file = File::open(path)?;
            let metadata = file.metadata()?;
            if !metadata.is_file() {
                return read_stream(&mut file);
            }
            let mut file = OpenFile { file, size: metadata.len(), modified: metadata.modified()? };
            #[cfg(target_os = "linux")]
            if let Some(bytes) = super::sparse::copy_if_sparse(&file.file, &metadata)? {
                return file.check_unchanged().map(|()| Self::Memory(bytes));
            }
            if file.size > PREFIX_BYTES as u64 {
                return Ok(Self::File(file));
            }
            let contents = read_stream(&mut file.file)?;
            file.check_unchanged().map(|()| contents)
        };
        open().map_err(|error| error.in_file(path))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::File(file) => file.size.try_into().unwrap_or(usize::MAX),
        }
    }

    /// Returns the part of `range` that is inside the file, using `buffer` if it must be read.
    pub fn read_range<'a>(
        &'a self,
        range: Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8]> {
        let range = range.start.min(self.len())..range.end.min(self.len());
        match self {
            Self::Memory(bytes) => Ok(&bytes[range]),
            Self::File(file) => {
                buffer.resize(buffer.len().max(range.len()), 0);
                let bytes = &mut buffer[..range.len()];
                file.read_at(range.start, bytes)?;
                Ok(bytes)
            }
        }
    }

    pub fn read_all(&self) -> Result<Bytes> {
        self.read_sparse(std::iter::once(0..self.len()))
    }

    /// Returns a buffer of the file's size. Bytes outside `ranges` may be zero.
    pub fn read_sparse(&self, ranges: impl IntoIterator<Item = Range<usize>>) -> Result<Bytes> {
        let file = match self {
            Self::Memory(bytes) => return Ok(bytes.clone()),
            Self::File(file) => file,
        };
        let ranges = Vec::from_iter(ranges);
        let mut memory = allocate_zeroed(self.len(), ranges.iter().map(Range::len).sum())?;
        for range in ranges {
            let start = range.start;
            let chunks = memory[range].par_chunks_mut(HUGE_PAGE_BYTES).enumerate();
            chunks.try_for_each(|(index, chunk)| {
                file.read_at(start + index * HUGE_PAGE_BYTES, chunk)
            })?;
        }
        Ok(Bytes::from_owner(memory).slice(..self.len()))
    }
}

impl OpenFile {
    fn read_at(&self, offset: usize, buffer: &mut [u8]) -> Result<()> {
        #[cfg(unix)]
        let result = std::os::unix::fs::FileExt::read_exact_at(&self.file, buffer, offset as u64);
        #[cfg(not(unix))]
        let result = {
            static SEEK_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
            let _guard = SEEK_LOCK.lock();
            io::Seek::seek(&mut &self.file, io::SeekFrom::Start(offset as u64))
                .and_then(|_| (&self.file).read_exact(buffer))
        };
        self.check_unchanged()?;
        Ok(result?)
    }

    fn check_unchanged(&self) -> Result<()> {
        let metadata = self.file.metadata()?;
        if (metadata.len(), metadata.modified()?) != (self.size, self.modified) {
            return Err(Error::InputChanged);
        }
        Ok(())
    }
}

/// Allocates at least `size` bytes, of which `used_size` will be written. This avoids most page
/// faults, which would cost more than the read itself.
fn allocate_zeroed(size: usize, used_size: usize) -> io::Result<MmapMut> {
    if used_size < HUGE_PAGE_BYTES / 2 {
        let mut options = MmapOptions::new();
        if used_size == size {
            options.populate();
        }
        return options.len(size).map_anon();
    }
    let memory = MmapMut::map_anon(size.next_multiple_of(HUGE_PAGE_BYTES))?;
    // A kernel without transparent huge pages rejects the advice, and is only slower.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Ok(memory)
}
