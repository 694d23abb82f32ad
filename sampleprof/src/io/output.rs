//! Buffered output to standard output, or to a file that is replaced atomically.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use sampleprof_codec_runtime::write_atomically;

use crate::error::{Error, Result};

/// Replaces the content of `path` with the bytes that `write` writes. `-` is standard output.
///
/// The bytes go to a temporary file, which is renamed when it is complete. If `path` already
/// exists, the temporary file is synced before the rename, and gets the old file's permissions and
/// ACL. Symbolic links are followed. A mount point or `/dev/fd/N` is overwritten in place, and a
/// pipe or a device is written directly.
///
/// # Errors
/// Fails if `write` or any file operation fails. A regular file then has its previous content.
pub fn replace_file<T>(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    let path = path.as_ref();
    let result = if path == "-" {
        write_buffered(with_preallocation(io::stdout()), write)
    } else {
        write_atomically(path, |file| write_buffered(with_preallocation(file), write))
    };
    result.map_err(|error| match error {
        Error::Io(_) => error.in_file(path),
        other => other,
    })
}

fn write_buffered<T>(
    output: impl Write + Send,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T>,
) -> Result<T> {
    let mut output = BufWriter::with_capacity(64 << 10, output);
    let result = write(&mut output)?;
    output.flush()?;
    Ok(result)
}

#[cfg(not(target_os = "linux"))]
use std::convert::identity as with_preallocation;

/// Preallocates the blocks of each large write on ext4, which otherwise reserves them one at a
/// time, at a third of the cost of the write. Other file systems gain nothing from preallocation,
/// or do not compress preallocated blocks.
#[cfg(target_os = "linux")]
fn with_preallocation(output: impl Write + std::os::fd::AsFd) -> impl Write {
    use rustix::fs::{FallocateFlags, fallocate, fstatfs, tell};
    use std::os::fd::AsFd;

    const EXT4_MAGIC: rustix::fs::FsWord = 0xef53;
    const MIN_PREALLOCATION_BYTES: usize = 256 << 10;
    struct PreallocatingWriter<W>(W);

    impl<W: Write + AsFd> Write for PreallocatingWriter<W> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if bytes.len() >= MIN_PREALLOCATION_BYTES
                && fstatfs(&self.0).is_ok_and(|file_system| file_system.f_type == EXT4_MAGIC)
                && let Ok(offset) = tell(&self.0)
            {
                // Errors are ignored: if the disk is full, the write below fails.
                let length = bytes.len() as u64;
                let _ = fallocate(&self.0, FallocateFlags::KEEP_SIZE, offset, length);
            }
            self.0.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            self.0.flush()
        }
    }
    PreallocatingWriter(output)
}
