//! The options for reading a profile.

use std::sync::Arc;

use sampleprof_runtime::codec::Limits;

use crate::storage::UnmergedProfile;

/// Options for reading a profile.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// Limits on sizes and nesting depth. An input that exceeds one is rejected.
    pub limits: Limits,
    /// Treat the discriminators as flow-sensitive, even if the profile lacks that flag.
    #[doc(alias = "profile-isfs")]
    pub fs_discriminator: bool,
    /// The number of low bits to keep of each flow-sensitive discriminator. Lines whose locations
    /// become equal are summed.
    pub discriminator_bits: Option<u32>,
    /// The maximum number of names to read from a symbol list.
    pub symbol_cutoff: Option<usize>,
    /// The maximum ratio of a file's decompressed size to its size; 64 by default. It also bounds
    /// the length of lists, and the size of the profile as text. Any file may decompress to 32 MiB.
    pub max_expansion: u64,
    /// Treat bytes after the last section of an ext-binary file as unknown data, and not as an error.
    pub allow_trailing_bytes: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            fs_discriminator: false,
            discriminator_bits: None,
            symbol_cutoff: None,
            max_expansion: 64,
            allow_trailing_bytes: false,
        }
    }
}

/// When the function records of a file are validated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Validation {
    /// When the file is read.
    Eager,
    /// During the merge. Until then, the keys and offsets in the offset table are assumed correct.
    Deferred,
}

impl ReadOptions {
    /// Whether flow-sensitive discriminators are truncated to those of a build without them.
    pub(crate) fn keeps_only_base_discriminators(&self) -> bool {
        self.discriminator_bits.is_some_and(|bits| bits <= 8)
    }

    pub(crate) fn apply_to(&self, unmerged: &mut UnmergedProfile) {
        let metadata = &mut unmerged.metadata;
        metadata.limits = self.limits;
        metadata.flags.fs_discriminator |= self.fs_discriminator;
        if let Some(bits) = self.discriminator_bits.filter(|_| metadata.flags.fs_discriminator) {
            unmerged.discriminator_mask = !u32::MAX.unbounded_shl(bits);
        }
        if let Some(cutoff) = self.symbol_cutoff {
            metadata.symbols = Arc::new(metadata.symbols.iter().take(cutoff).collect());
        }
    }
}
