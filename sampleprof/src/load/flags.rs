//! Checks that the inputs of a merge have compatible flags.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, ProfileKind, Result};
use crate::read::ReadOptions;
use crate::storage::{Flags, UnmergedProfile, contains_unique_suffix};
use crate::warning::Warning;

const FS_DISCRIMINATOR_FLAG: &str = "fs-discriminator";

/// For each flag, the labels of the first input without it and of the first input with it.
#[derive(Clone, Default)]
pub(super) struct FlagComparison(BTreeMap<&'static str, [Option<Arc<str>>; 2]>);

impl FlagComparison {
    /// Records the flags of one input. Fails if an earlier input has incompatible flags.
    pub fn add_input(&mut self, profiles: &[UnmergedProfile], options: &ReadOptions) -> Result<()> {
        let mut flags = Flags::default();
        let mut label = None;
        // An empty profile is compatible with any other.
        for unmerged in profiles.iter().filter(|unmerged| !unmerged.store.entries.is_empty()) {
            flags = flags.union(unmerged.metadata.flags);
            flags.uniq |= contains_unique_suffix(&unmerged.store.names);
            label = Some(&unmerged.display_name);
        }
        let Some(label) = label else {
            return Ok(());
        };
        for (flag, &mut is_set) in flags.named_fields_mut() {
            self.0.entry(flag).or_default()[usize::from(is_set)]
                .get_or_insert_with(|| label.clone());
        }
        let kinds = [
            ("context", ProfileKind::Contexts),
            ("probe", ProfileKind::Probes),
            (FS_DISCRIMINATOR_FLAG, ProfileKind::FsDiscriminators),
        ];
        for (flag, kind) in kinds {
            let may_differ =
                flag == FS_DISCRIMINATOR_FLAG && options.keeps_only_base_discriminators();
            if let Some((with, without)) = self.find_mismatch(flag).filter(|_| !may_differ) {
                return Err(Error::Incompatible { kind, with, without });
            }
        }
        Ok(())
    }

    /// Whether only some inputs are flow-sensitive.
    pub fn mixes_discriminators(&self) -> bool {
        self.find_mismatch(FS_DISCRIMINATOR_FLAG).is_some()
    }

    pub fn list_warnings(&self) -> impl Iterator<Item = Warning> {
        self.0.keys().filter(|&&flag| flag != FS_DISCRIMINATOR_FLAG).filter_map(|&flag| {
            let (with, without) = self.find_mismatch(flag)?;
            Some(Warning::FlagsDiffer { flag, with, without })
        })
    }

    /// Returns the labels of an input with `flag` and of one without it, if both exist.
    fn find_mismatch(&self, flag: &str) -> Option<(String, String)> {
        match self.0.get(flag)? {
            [Some(without), Some(with)] => Some((with.to_string(), without.to_string())),
            _ => None,
        }
    }
}
