//! An open profile file, whose contents are read on demand and cached.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use bytes::Bytes;
use sampleprof_runtime::codec::{Limits, Name};
use sampleprof_runtime::summary::{DEFAULT_SHARES, Summary};

use super::function_lookup::{FunctionLookup, is_searchable, read_directory, read_tables};
use super::input::Input;
use super::merge_inputs::merge;
use crate::codecs::llvm::ExtBinary;
use crate::error::Result;
use crate::instrumentation;
use crate::io::FileContents;
use crate::profile::Profile;
use crate::read::{ParsedFile, ReadOptions, open_extensible};

/// An open profile whose contents are read on demand.
///
/// A method that reads fails with [`Error::InputChanged`](crate::Error::InputChanged) if the file was
/// modified after it was opened.
///
/// ```
/// use sampleprof::{Profile, ProfileFile, WriteOptions};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("app.afdo");
/// Profile::from_bytes("main:30:1\n 1: 30\nparse:7:1\n 1: 7\n")?.save(&path, &WriteOptions::default())?;
/// let found = ProfileFile::open(&path)?.function("parse")?;
/// assert_eq!(found.functions()[0].total, 7);
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Debug)]
pub struct ProfileFile {
    path: PathBuf,
    contents: FileContents,
    options: ReadOptions,
    /// The directory of an ext-binary file. Its sections must not be decoded: they were not read.
    directory: Option<ExtBinary>,
    /// The same file with every section that a lookup needs, except the functions.
    tables: OnceLock<ExtBinary>,
    bytes: OnceLock<Bytes>,
    extensible: OnceLock<Option<ExtBinary>>,
}

impl ProfileFile {
    /// Opens a file and, if it is ext-binary, reads its section directory. Fails if the file cannot
    /// be read or the directory is corrupt.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &ReadOptions::default())
    }

    /// Like [`open`](Self::open), with `options`.
    pub fn open_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::new(path.as_ref(), FileContents::open(path.as_ref())?, options)
    }

    /// Like [`open`](Self::open), for a file in memory. Error messages use `name` as its path.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Bytes>) -> Result<Self> {
        Self::new(name.as_ref(), FileContents::Memory(bytes.into()), &ReadOptions::default())
    }

    fn new(path: &Path, contents: FileContents, options: &ReadOptions) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            directory: read_directory(&contents, options).map_err(|error| error.in_file(path))?,
            contents,
            options: options.clone(),
            tables: OnceLock::new(),
            bytes: OnceLock::new(),
            extensible: OnceLock::new(),
        })
    }

    /// The path of the file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The limits that the file is read with.
    pub fn limits(&self) -> Limits {
        self.options.limits
    }

    /// Returns the bytes of the whole file. Fails on an I/O error.
    pub fn bytes(&self) -> Result<&Bytes> {
        let bytes = get_or_try_init(&self.bytes, || self.contents.read_all());
        bytes.map_err(|error| error.in_file(&self.path))
    }

    /// Reads the whole file with the generated reader. Returns `None` if it is not ext-binary, or if
    /// [`read`](Self::read) would fail to read it.
    pub fn extensible(&self) -> Option<&ExtBinary> {
        self.directory.as_ref()?;
        if self.extensible.get().is_none() {
            let _ = self
                .extensible
                .set(self.bytes().and_then(|bytes| open_extensible(bytes, &self.options)).ok());
        }
        self.extensible.get()?.as_ref()
    }

    /// Reads the whole file with the reader of its format. Fails if it is corrupt.
    pub(crate) fn parse_file(&self) -> Result<ParsedFile> {
        ParsedFile::new(self.bytes()?, &self.options).map_err(|error| error.in_file(&self.path))
    }

    /// Reads the whole profile. Fails if the file is corrupt or exceeds a limit.
    pub fn read(&self) -> Result<Profile> {
        let input = Input::bytes(&self.path, self.bytes()?.clone());
        merge(&[input], &self.options.clone().into())
    }

    /// Returns the summary that the file stores, if it has one. Fails if the file is corrupt.
    pub fn stored_summary(&self) -> Result<Option<Summary>> {
        let summary = self.parse_file()?.stored_summary();
        summary.map_err(|error| error.in_file(self.path()))
    }

    /// Returns the summary that a compiler uses: the stored one, or else that of `profile`, which
    /// must have been [read](Self::read) from this file. For `contextless`, see
    /// [`Profile::summary_at`]. Fails if the file is corrupt.
    pub fn summary(&self, profile: &Profile, contextless: bool) -> Result<Summary> {
        let compute_summary = || profile.summary_at(&DEFAULT_SHARES, contextless);
        Ok(self.stored_summary()?.unwrap_or_else(compute_summary))
    }

    /// Reads the file as an instrumentation profile, or returns `None` if it is of another kind.
    ///
    /// # Errors
    /// Fails if the instrumentation profile is corrupt.
    pub fn instrumentation(&self) -> Result<Option<instrumentation::Profile>> {
        instrumentation::read_if_instrumentation(self.bytes()?, self.path())
    }

    /// Returns a profile with the top-level function `name`, or with all its contexts. It is empty if
    /// there is no such function, and has no symbol list.
    ///
    /// An ext-binary file without contexts is searched through its offset table, as in a compiler.
    /// Any other file is read in full. Fails if the data that is read is corrupt.
    pub fn function<'a>(&self, name: impl Into<Name<'a>>) -> Result<Profile> {
        let name = name.into();
        if let Some(directory) = self.directory.as_ref().filter(|file| is_searchable(file)) {
            let found = self.find_function(directory, name);
            if let Some(profile) = found.map_err(|error| error.in_file(&self.path))? {
                return Ok(profile);
            }
        }
        let mut profile = self.read()?;
        profile.clear_symbols();
        let id = profile.find_name(name);
        profile.retain_entries(|entry| Some(entry.name) == id)
    }

    /// Whether [`function`](Self::function) reads only the requested function.
    pub fn is_searchable(&self) -> bool {
        self.directory.as_ref().is_some_and(is_searchable)
    }

    fn find_function(&self, directory: &ExtBinary, name: Name) -> Result<Option<Profile>> {
        let (contents, options) = (&self.contents, &self.options);
        let tables = get_or_try_init(&self.tables, || read_tables(directory, contents, options))?;
        FunctionLookup { contents, options, tables }.find_function(name)
    }
}

/// Equivalent to `OnceLock::get_or_try_init`, which is unstable.
fn get_or_try_init<T>(cell: &OnceLock<T>, create_value: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = create_value()?;
    Ok(cell.get_or_init(|| value))
}
