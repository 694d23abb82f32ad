//! Finds the inputs of a merge in directories, `WEIGHT,PATH` arguments and input lists.

use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::io::{self, lists, read_file};
use crate::storage::Weight;

/// A profile to merge, in any format.
#[derive(Clone, Debug)]
pub struct Input {
    /// The path of the file. For an input in memory, its name in error messages.
    pub path: PathBuf,
    /// The multiplier of its counts.
    pub weight: Weight,
    pub(super) bytes: Option<Bytes>,
    /// Whether it was found by listing a directory, and not named explicitly.
    is_from_directory: bool,
}

impl Input {
    /// Creates an input that reads a file or pipe; `-` is standard input.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), weight: Weight::ONE, bytes: None, is_from_directory: false }
    }

    /// Creates an input from `bytes`. Error messages use `name` as its path.
    pub fn bytes(name: impl Into<PathBuf>, bytes: impl Into<Bytes>) -> Self {
        Self { bytes: Some(bytes.into()), ..Self::file(name) }
    }

    /// Returns the input with its weight set to `weight`.
    #[must_use]
    pub fn weighted(self, weight: impl Into<Weight>) -> Self {
        Self { weight: weight.into(), ..self }
    }

    /// Returns the file or pipe at `path` or, for a directory, all files under it in name order.
    /// Symbolic links are followed, and hidden entries are skipped. Fails if a path does not exist
    /// or a directory cannot be read.
    ///
    /// ```
    /// # let directory = tempfile::tempdir()?;
    /// # let hosts = directory.path();
    /// std::fs::write(hosts.join("b.afdo"), "main:2:0\n")?;
    /// std::fs::write(hosts.join("a.afdo"), "main:1:0\n")?;
    /// let inputs = sampleprof::Input::find(hosts, 3)?;
    /// assert_eq!(inputs[0].path, hosts.join("a.afdo"));
    /// assert_eq!(sampleprof::merge(&inputs, &Default::default())?.to_text()?, "main:9:0\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn find(path: impl AsRef<Path>, weight: impl Into<Weight>) -> Result<Vec<Self>> {
        let (path, weight) = (path.as_ref(), weight.into());
        let to_error = |error, path: &Path| Error::Io(error).in_file(path);
        if path == "-" || !path.metadata().map_err(|error| to_error(error, path))?.is_dir() {
            return Ok(vec![Self::file(path).weighted(weight)]);
        }
        let mut inputs = Vec::new();
        for entry in io::walk_directory(path) {
            let entry = entry.map_err(|(entry_path, error)| to_error(error, &entry_path))?;
            if entry.file_type().is_file() {
                let mut input = Self::file(entry.into_path()).weighted(weight);
                input.is_from_directory = true;
                inputs.push(input);
            }
        }
        Ok(inputs)
    }

    /// Removes the file `output` from `inputs` if it was only found in a directory. Otherwise each
    /// run would add the previous run's result again. `-` is standard output.
    pub fn exclude_output(inputs: &mut Vec<Self>, output: impl AsRef<Path>) {
        let output = Some(output.as_ref()).filter(|&path| path != "-");
        let Ok(output) = output.unwrap_or(Path::new("/dev/stdout")).canonicalize() else {
            return;
        };
        // Comparing sizes first avoids resolving thousands of paths.
        let get_size = |path: &Path| path.metadata().ok().map(|file| file.len());
        let size = get_size(&output);
        let is_output = |input: &Self| {
            get_size(&input.path) == size
                && input.path.canonicalize().is_ok_and(|path| path == output)
        };
        inputs.retain(|input| !(input.is_from_directory && is_output(input)));
    }

    /// Parses `text` as `WEIGHT,PATH` and calls [`find`](Self::find). Fails if either step does.
    pub fn find_weighted(text: &[u8]) -> Result<Vec<Self>> {
        let mut parts = text.splitn(2, |&byte| byte == b',');
        let (Some(weight), Some(path @ [_, ..])) = (parts.next(), parts.next()) else {
            return Err(Error::InvalidWeightedInput(String::from_utf8_lossy(text).into()));
        };
        let weight: Weight = String::from_utf8_lossy(weight.trim_ascii()).parse()?;
        Self::find(lists::to_os_string(path.trim_ascii_start()), weight)
    }

    /// Calls [`find`](Self::find) for each `PATH` or `WEIGHT,PATH` line of the file `list`; `-` is
    /// standard input. Blank lines and `#` comments are skipped, and a path with a comma needs a
    /// weight. Fails if `list` cannot be read, or at the first line that fails.
    pub fn find_listed(list: impl AsRef<Path>) -> Result<Vec<Self>> {
        let (list, mut inputs) = (list.as_ref(), Vec::new());
        let text = read_file(list)?;
        for (line, entry) in lists::split_entries(&text).map_err(|error| error.in_file(list))? {
            let found = if entry.contains(&b',') {
                Self::find_weighted(entry)
            } else {
                Self::find(lists::to_os_string(entry), Weight::ONE)
            };
            inputs.extend(found.map_err(|error| {
                let message = error.to_string();
                Error::Text { line, message }.in_file(list)
            })?);
        }
        Ok(inputs)
    }
}
