//! The fallbacks for `linux.rs` on other systems.

use std::fs::File;
use std::io;
use std::path::Path;

pub(super) fn create_unnamed_file(_directory: &Path) -> Option<File> {
    None
}

pub(super) fn link_unnamed_file(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn copy_extended_attributes(_old_file: &File, _new_file: &File) -> io::Result<()> {
    Ok(())
}

pub(super) fn is_mount_point(_path: &Path) -> bool {
    false
}

/// Opening `/dev/fd/N` duplicates descriptor `N` on these systems, so the opened file inherits the
/// flags and offset of `N`. Treating every descriptor as append-mode preserves both.
pub(super) fn has_append_flag(_fdinfo_path: &Path) -> bool {
    true
}
