//! The public profiles that the manifest of `../shared/corpus` lists.

use std::path::PathBuf;
use std::{env, fs};

use crate::prerequisites;

/// Returns whether `SAMPLEPROF_WHOLE_CORPUS` requests exhaustive tests, which need a release build.
pub fn is_exhaustive_run() -> bool {
    env::var_os("SAMPLEPROF_WHOLE_CORPUS").is_some()
}

/// One file of the corpus.
#[derive(Clone, Debug)]
pub struct CorpusFile {
    /// The absolute path.
    pub path: PathBuf,
    /// The format name, such as `text`, `extbinary` or `gcc`.
    pub format: String,
    /// The features of the profile, such as `context`, `probe` or `md5`.
    pub flags: Vec<String>,
    /// Whether `llvm-profdata` 22 reads it as a sample profile.
    pub is_llvm_readable: bool,
}

impl CorpusFile {
    /// Returns whether the manifest lists `flag` for this file.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|listed| listed == flag)
    }
}

/// Lists the files in the corpus directory `name`. Returns `None` if the test is skipped.
///
/// # Panics
/// If the manifest is malformed or lists no file in the directory.
pub fn list_directory(name: &str) -> Option<Vec<CorpusFile>> {
    let root = prerequisites::find_shared_path("corpus")?;
    let manifest = fs::read_to_string(root.join("MANIFEST.tsv")).expect("cannot read MANIFEST.tsv");
    let prefix = format!("{name}/");
    let files: Vec<_> = manifest
        .lines()
        .filter(|line| line.starts_with(&prefix))
        .map(|line| {
            let columns: Vec<_> = line.split('\t').collect();
            let [path, _bytes, format, _version, flags, _functions, readable, ..] = columns[..]
            else {
                panic!("too few columns in MANIFEST.tsv: {line}");
            };
            CorpusFile {
                path: root.join(path),
                format: format.to_owned(),
                flags: flags.split(',').map(str::to_owned).collect(),
                is_llvm_readable: readable == "yes",
            }
        })
        .collect();
    assert!(!files.is_empty(), "the corpus has no directory {name}");
    Some(files)
}

/// Lists production profiles: all in an exhaustive run, otherwise a subset that is small enough for
/// a debug build. Returns `None` if the test is skipped.
pub fn list_production_profiles() -> Option<Vec<CorpusFile>> {
    const DEFAULT_SUBSET: [&str; 6] = [
        "libartbase_arm.2023-11-29.afdo",
        "libbinder_ndk.2024-01-05.afdo",
        "libjpeg_arm64.2025-03-14.afdo",
        "liblog.2023-10-11.afdo",
        "liblog.2025-03-14.afdo",
        "android-kernel-text.2025-06-25.afdo",
    ];
    let mut files = list_directory("production")?;
    if !is_exhaustive_run() {
        files.retain(|file| DEFAULT_SUBSET.iter().any(|name| file.path.ends_with(name)));
        assert_eq!(files.len(), DEFAULT_SUBSET.len(), "a profile of DEFAULT_SUBSET is missing");
    }
    Some(files)
}
