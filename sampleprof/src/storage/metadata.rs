//! The data of a profile other than its functions.

use std::sync::Arc;

use sampleprof_runtime::codec::Limits;

use super::flags::Flags;
use super::gcc_metadata::GccMetadata;
use crate::codecs::Symbols;
use crate::warning::Warning;

/// The profile-wide data, which derived profiles inherit.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProfileMetadata {
    pub flags: Flags,
    pub symbols: Arc<Symbols>,
    /// Descriptions of the unrecognized input data that was skipped.
    pub unknown_data: Vec<String>,
    pub warnings: Vec<Warning>,
    /// Whether the discriminators are GCC's, except in functions that have the attribute
    /// [`Function::LLVM_DISCRIMINATORS`].
    pub has_gcc_discriminators: bool,
    pub gcc: Option<Arc<GccMetadata>>,
    pub limits: Limits,
}
