//! Atomic replacement of an output file.
//!
//! The content is written to a temporary file in the same directory, which is renamed when it is
//! complete. On Linux that file has no name until then, so a killed process leaves nothing behind.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

/// Replaces the content of `path` with the bytes that `write` writes.
///
/// A file that replaces an existing one is synced before the rename. It keeps the permissions and
/// the ACL, and also the owner and the other extended attributes where the system allows. Symbolic
/// links are followed.
///
/// A regular file is overwritten in place, once the content is complete, if it is a mount point, is
/// named by a descriptor (`/dev/fd/N`), or has permissions that cannot be copied. A descriptor that
/// was opened with `O_APPEND` is appended to. A pipe or a device is written directly.
///
/// # Errors
/// Fails if `write` fails, if the file or its directory is not writable, or if syncing or closing
/// fails. A regular file then has its previous content.
pub fn write_atomically<T, E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    let target = resolve_symlinks(path)?;
    let metadata = fs::metadata(&target).ok();
    if metadata.as_ref().is_some_and(|old| !old.is_file()) {
        let stream = open_existing(&target)?;
        let result = write(&stream)?;
        close_file(stream)?;
        return Ok(result);
    }
    if find_descriptor_directory(&target).is_some() {
        return write_in_place(&target, write);
    }
    // A rename alone would ignore the missing write permission of the old file.
    let old_file = metadata.map(|_| open_existing(&target)).transpose()?;
    let temporary = match TemporaryFile::create_in(get_parent_directory(&target)) {
        Ok(temporary) => temporary,
        Err(_) if platform::is_mount_point(&target) => return write_in_place(&target, write),
        Err(error) => return Err(error.into()),
    };
    let is_replacing = old_file.is_some();
    if old_file.is_some_and(|old_file| copy_metadata(&old_file, &temporary.file).is_err()) {
        drop(temporary);
        return write_in_place(&target, write);
    }
    let result = write(&temporary.file)?;
    if is_replacing {
        temporary.file.sync_all()?;
    }
    temporary.rename_to(&target)?;
    Ok(result)
}

/// A new file that is removed unless it is renamed.
struct TemporaryFile {
    file: File,
    /// `None` for an `O_TMPFILE` file. Only a named temporary file can remain after the process is
    /// killed.
    name: Option<NamedTempFile<()>>,
}

impl TemporaryFile {
    fn create_in(directory: &Path) -> io::Result<Self> {
        match platform::create_unnamed_file(directory) {
            Some(file) => Ok(Self { file, name: None }),
            None => Self::create_named(directory),
        }
    }

    fn create_named(directory: &Path) -> io::Result<Self> {
        let (file, path) = create_hidden(directory, |path| File::create_new(path))?.into_parts();
        let name = Some(NamedTempFile::from_parts((), path));
        Ok(Self { file, name })
    }

    fn rename_to(self, target: &Path) -> io::Result<()> {
        let link = |path: &Path| platform::link_unnamed_file(&self.file, path);
        let name = match self.name {
            Some(name) => name,
            None => create_hidden(get_parent_directory(target), link)?,
        };
        close_file(self.file)?;
        match name.persist(target) {
            // The target is a mount point.
            Err(failure) if failure.error.kind() == io::ErrorKind::ResourceBusy => {
                let source = File::open(failure.file.path())?;
                copy_in_place(&source, open_existing(target)?, target)
            }
            result => Ok(result?),
        }
    }
}

/// Calls `create` with an unused path in `directory`. The name is hidden, so that a command that
/// reads the directory skips it.
fn create_hidden<F>(
    directory: &Path,
    create: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    let result = Builder::new().prefix(".unfinished-").make_in(directory, create);
    result.map_err(|error| {
        let message = format!("cannot create a temporary file in its directory: {error}");
        io::Error::new(error.kind(), message)
    })
}

/// Overwrites `target` in place. The content goes to a staging file first, because `write` may fail
/// or may still be reading `target`.
fn write_in_place<T, E: From<io::Error>>(
    target: &Path,
    write: impl FnOnce(&File) -> Result<T, E>,
) -> Result<T, E> {
    // If `target` is a closed descriptor, opening it must fail now, before the staging file can
    // reuse that descriptor number.
    let file = open_existing(target)?;
    let mut staging_file = (target.canonicalize())
        .and_then(|path| tempfile::tempfile_in(get_parent_directory(&path)))
        // In a container with a read-only root, only `/dev/shm` may be writable.
        .or_else(|_| tempfile::tempfile_in("/dev/shm"))
        .or_else(|_| tempfile::tempfile())?;
    let result = write(&staging_file)?;
    staging_file.rewind()?;
    copy_in_place(&staging_file, file, target)?;
    Ok(result)
}

/// Copies `source` into `file`, which is open on `target`, and restores the content of `file` on
/// failure.
fn copy_in_place(mut source: &File, mut file: File, target: &Path) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let is_append = is_append_descriptor(target);
    // A write-only file cannot be backed up.
    let backup = (!is_append).then(|| fs::read(target).ok()).flatten();
    let mut copy = || {
        let new_length = io::copy(&mut source, &mut file)?;
        // Truncating last keeps the old disk blocks allocated, so a rollback needs no free space.
        if !is_append {
            file.set_len(new_length)?;
        }
        file.sync_all()?;
        close_file(file.try_clone()?)
    };
    copy().inspect_err(|_| {
        // The first error is the one to report.
        let _ = file.set_len(old_length);
        let _ = file.rewind().and_then(|()| file.write_all(&backup.unwrap_or_default()));
    })
}

/// Opens `path` for writing, without truncating it.
fn open_existing(path: &Path) -> io::Result<File> {
    let is_append = is_append_descriptor(path);
    File::options().write(true).append(is_append).open(path)
}

/// Dropping a file ignores the result of `close`, where NFS reports a failed write.
fn close_file(file: File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(file)?;
    #[cfg(not(unix))]
    drop(file);
    Ok(())
}

fn copy_metadata(old_file: &File, new_file: &File) -> io::Result<()> {
    let metadata = old_file.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Any user may select one of their own groups, but only root may change the owner.
        let _ = fchown(new_file, None, Some(metadata.gid()));
        let _ = fchown(new_file, Some(metadata.uid()), None);
    }
    new_file.set_permissions(metadata.permissions())?;
    platform::copy_extended_attributes(old_file, new_file)
}

fn get_parent_directory(path: &Path) -> &Path {
    let directory = path.parent().filter(|directory| !directory.is_empty());
    directory.unwrap_or(Path::new("."))
}

/// Follows symbolic links to a descriptor or to the final path, which need not exist.
fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    const MAX_SYMLINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINKS {
        match fs::read_link(&path) {
            Ok(target) if find_descriptor_directory(&path).is_none() => path.set_file_name(target),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Returns `/dev/fd` or `/proc/PID/fd` if `path` names an open descriptor in that directory.
fn find_descriptor_directory(path: &Path) -> Option<PathBuf> {
    let directory = path.parent()?.canonicalize().ok()?;
    (directory == Path::new("/dev/fd")
        || directory.starts_with("/proc") && directory.ends_with("fd"))
    .then_some(directory)
}

fn is_append_descriptor(path: &Path) -> bool {
    let descriptor = find_descriptor_directory(path).zip(path.file_name());
    descriptor.is_some_and(|(directory, number)| {
        platform::has_append_flag(&directory.with_file_name("fdinfo").join(number))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn named_temporary_file_is_hidden_and_replaces_target_only_when_renamed() {
        let directory = tempfile::tempdir().unwrap();
        let target = directory.path().join("out");
        let read_state = || {
            let file_count = directory.path().read_dir().unwrap().count();
            (fs::read_to_string(&target).unwrap(), file_count)
        };
        fs::write(&target, "old").unwrap();
        for expected in ["old", "new"] {
            let mut temporary = TemporaryFile::create_named(directory.path()).unwrap();
            temporary.file.write_all(b"new").unwrap();
            let name = temporary.name.as_ref().unwrap().path().file_name().unwrap();
            assert!(name.as_encoded_bytes().starts_with(b"."));
            assert_eq!(read_state(), ("old".into(), 2));
            if expected == "new" {
                temporary.rename_to(&target).unwrap();
            } else {
                drop(temporary);
            }
            assert_eq!(read_state(), (expected.into(), 1));
        }
    }
}
