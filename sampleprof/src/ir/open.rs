//! Finds IR files and scans them in parallel.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::{Error, ErrorKind};
use super::module::Module;
use super::scanner;

impl Module {
    /// Scans textual IR. `path` is used only in messages.
    ///
    /// # Errors
    /// If `input` cannot be read, is bitcode, is not IR, is truncated, or has functions but no
    /// debug locations.
    pub fn scan(path: &Path, input: impl BufRead) -> Result<Self, Error> {
        let module = scanner::scan_module(input).map_err(|kind| kind.in_file(path))?;
        Ok(Self { path: path.to_owned(), ..module })
    }

    /// Scans `paths` in parallel. A directory is searched recursively for `.ll` files, in name
    /// order.
    ///
    /// # Errors
    /// As for [`scan`](Self::scan), and if a directory contains no `.ll` file.
    pub fn open_all(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>, Error> {
        let mut files = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let previous_count = files.len();
            for entry in crate::io::walk_directory(path) {
                let entry = entry.map_err(|(path, error)| ErrorKind::Io(error).in_file(&path))?;
                let is_input =
                    entry.depth() == 0 || entry.path().extension() == Some("ll".as_ref());
                if is_input && !entry.file_type().is_dir() {
                    files.push(entry.into_path());
                }
            }
            if files.len() == previous_count {
                return Err(ErrorKind::NoIrFiles.in_file(path));
            }
        }
        let scan_file = |path: &PathBuf| match File::open(path) {
            Ok(file) => Self::scan(path, BufReader::with_capacity(1 << 16, file)),
            Err(error) => Err(ErrorKind::Io(error).in_file(path)),
        };
        // Collect all results first, so that the reported error does not depend on thread timing.
        let modules: Vec<_> = files.par_iter().map(scan_file).collect();
        modules.into_iter().collect()
    }
}
