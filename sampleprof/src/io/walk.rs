//! Lists the files in a directory tree.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Iterates over `root` and its descendants in name order, following symbolic links. An error
/// includes the path that caused it.
///
/// Hidden entries are skipped: they are temporary output files or version control data.
pub(crate) fn walk_directory(
    root: &Path,
) -> impl Iterator<Item = Result<DirEntry, (PathBuf, io::Error)>> {
    let is_hidden = move |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        path != root && name.as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let entries = (entries.into_iter()).filter_entry(move |entry| !is_hidden(entry.path()));
    entries.filter_map(move |entry| match entry {
        Ok(entry) => Some(Ok(entry)),
        Err(error) => {
            let path = error.path().unwrap_or(root).to_owned();
            let cycle_error = || io::Error::other("the symbolic link points to its own ancestor");
            // An editor's lock file is a hidden, dangling link.
            (!is_hidden(&path))
                .then(|| Err((path, error.into_io_error().unwrap_or_else(cycle_error))))
        }
    })
}
