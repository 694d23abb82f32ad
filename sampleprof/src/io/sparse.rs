//! Reads a sparse file without allocating its holes, which can be gigabytes in a tiny file.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::os::unix::fs::MetadataExt;

use bytes::Bytes;
use rustix::fs::{MemfdFlags, SealFlags, SeekFrom, fcntl_add_seals, memfd_create, seek};

/// A file whose holes total fewer bytes than this is read as an ordinary file.
const MIN_HOLE_BYTES: u64 = 64 << 20;

/// Returns an immutable, equally sparse copy of `file`, or `None` if it has no large holes.
pub(super) fn copy_if_sparse(file: &File, metadata: &Metadata) -> io::Result<Option<Bytes>> {
    if metadata.len().saturating_sub(metadata.blocks() * 512) < MIN_HOLE_BYTES {
        return Ok(None);
    }
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let mut copy = File::from(memfd_create("sampleprof-input", flags)?);
    let mut end = 0;
    loop {
        let start = match seek(file, SeekFrom::Data(end)) {
            Err(rustix::io::Errno::NXIO) => break,
            start => start?,
        };
        end = seek(file, SeekFrom::Hole(start))?;
        seek(file, SeekFrom::Start(start))?;
        copy.seek(io::SeekFrom::Start(start))?;
        io::copy(&mut file.take(end - start), &mut copy)?;
    }
    copy.set_len(metadata.len())?;
    fcntl_add_seals(&copy, SealFlags::WRITE | SealFlags::SHRINK | SealFlags::GROW)?;
    // SAFETY: the seals make the kernel reject every change to the copy, by any process.
    #[allow(unsafe_code)]
    let mapping = unsafe { memmap2::MmapOptions::new().map_copy_read_only(&copy) }?;
    Ok(Some(Bytes::from_owner(mapping)))
}
