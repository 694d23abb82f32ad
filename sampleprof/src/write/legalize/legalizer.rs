//! The state of legalization, and the steps that all formats use.

use crate::codecs::llvm::Function;
use crate::error::{Error, Result, UnsupportedData};
use crate::profile::Profile;
use crate::warning::{IgnoredOption, Warning};
use crate::write::options::WriteOptions;

/// A profile and its options, which each step restricts to what the output can represent.
pub(crate) struct Legalizer {
    pub profile: Profile,
    /// The options with the format resolved. Those that do not apply are off or have no effect.
    pub options: WriteOptions,
    pub warnings: Vec<Warning>,
}

impl Legalizer {
    /// Applies `strip` to every function and inlinee if `is_needed`.
    pub(super) fn strip_functions(
        &mut self,
        is_needed: bool,
        strip: impl Fn(&mut Function) + Sync,
    ) -> Result<()> {
        if is_needed {
            self.profile = self.profile.transform(|mut function, arena, encoder| {
                function.walk_mut(arena, &mut |function, _| strip(function));
                encoder.push(&function, arena)
            })?;
        }
        Ok(())
    }

    pub(super) fn reject_if_present(&self, is_present: bool, data: UnsupportedData) -> Result<()> {
        let format = self.options.format;
        if is_present {
            return Err(Error::UnsupportedByFormat { format, data });
        }
        Ok(())
    }

    pub(super) fn warn_omitted(&mut self, is_present: bool, description: &str) {
        let format = self.options.format;
        self.warnings.extend(
            is_present
                .then(|| Warning::UnsupportedByFormat { format, description: description.into() }),
        );
    }

    pub(super) fn warn_ignored_option(&mut self, is_set: bool, option: IgnoredOption) {
        let format = self.options.format;
        self.warnings.extend(is_set.then_some(Warning::Ignored { option, format }));
    }
}
