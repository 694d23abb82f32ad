//! The data that a profile keeps from GCC inputs, so that they round-trip losslessly.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;

use crate::release::GcovVersion;

#[derive(Clone, Debug, Default)]
pub(crate) struct GccMetadata {
    /// The latest version among the inputs.
    pub version: GcovVersion,
    pub big_endian: bool,
    /// Whether some functions came from another format, so that discriminators may be clang's.
    pub has_non_gcc_inputs: bool,
    /// The source files that the inputs record for each name.
    pub source_files: BTreeMap<Vec<u8>, BTreeSet<Arc<[u8]>>>,
    /// The timestamp of each function's first execution.
    pub timestamps: BTreeMap<Vec<u8>, u64>,
}

impl GccMetadata {
    /// Returns the nonzero tag of a source file. See `load::source_files`.
    pub fn hash_source_file(file: &[u8]) -> u64 {
        sampleprof_runtime::hooks::md5::digest(file) | 1
    }

    pub fn add_source_file(&mut self, name: &[u8], file: Arc<[u8]>) {
        self.source_files.entry(name.into()).or_default().insert(file);
    }

    pub fn add_timestamp(&mut self, name: &[u8], timestamp: u64) {
        let earliest = self.timestamps.entry(name.into()).or_insert(timestamp);
        *earliest = timestamp.min(*earliest);
    }

    /// Applies `new_names`, and merges the data of names that become equal.
    pub fn remap_names(&self, new_names: &HashMap<Vec<u8>, Vec<u8>>) -> Self {
        let mut renamed =
            Self { source_files: BTreeMap::new(), timestamps: BTreeMap::new(), ..*self };
        renamed.merge_remapped(self, new_names);
        renamed
    }

    pub fn merge_from(&mut self, other: &Self) {
        self.version = self.version.max(other.version);
        self.big_endian &= other.big_endian;
        self.has_non_gcc_inputs |= other.has_non_gcc_inputs;
        self.merge_remapped(other, &HashMap::new());
    }

    fn merge_remapped(&mut self, other: &Self, new_names: &HashMap<Vec<u8>, Vec<u8>>) {
        for (name, files) in &other.source_files {
            let name = new_names.get(name).unwrap_or(name);
            files.iter().for_each(|file| self.add_source_file(name, file.clone()));
        }
        for (name, &timestamp) in &other.timestamps {
            self.add_timestamp(new_names.get(name).unwrap_or(name), timestamp);
        }
    }
}
