//! The flags of a profile.

use crate::codecs::Names;

/// The properties that apply to a whole profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// Top-level functions are keyed by context.
    pub contexts: bool,
    /// Lines are pseudo-probes, and functions have checksums.
    pub probes: bool,
    /// The profile covers only part of the program, so a function without samples may not be cold.
    pub partial: bool,
    /// Discriminators have flow-sensitive bits.
    pub fs_discriminator: bool,
    /// Attributes record the inlining decisions of the pre-inliner.
    pub preinlined: bool,
    /// An input had hashed names, so binary output has them too.
    pub md5: bool,
    /// An input had the flag for `.__uniq.` suffixes, but none is visible in its names. See
    /// [`Profile::has_unique_suffixes`](crate::Profile::has_unique_suffixes).
    pub uniq: bool,
}

impl Flags {
    /// Each flag with its name in the text format and in messages.
    pub(crate) fn named_fields_mut(&mut self) -> [(&'static str, &mut bool); 7] {
        [
            ("context", &mut self.contexts),
            ("probe", &mut self.probes),
            ("partial", &mut self.partial),
            ("fs-discriminator", &mut self.fs_discriminator),
            ("preinlined", &mut self.preinlined),
            ("md5", &mut self.md5),
            ("uniq", &mut self.uniq),
        ]
    }

    /// The names of the flags that are set, as in the text format.
    pub fn list_enabled(mut self) -> Vec<&'static str> {
        self.named_fields_mut()
            .into_iter()
            .filter_map(|(name, is_set)| is_set.then_some(name))
            .collect()
    }

    /// The flags that are set in `self` or `other`.
    #[must_use]
    pub fn union(mut self, mut other: Self) -> Self {
        for ((_, flag), (_, other_flag)) in
            self.named_fields_mut().into_iter().zip(other.named_fields_mut())
        {
            *flag |= *other_flag;
        }
        self
    }
}

pub(crate) fn contains_unique_suffix(names: &Names) -> bool {
    has_unique_suffix(names.text())
}

pub(crate) fn has_unique_suffix(name: &[u8]) -> bool {
    memchr::memmem::find(name, b".__uniq.").is_some()
}
