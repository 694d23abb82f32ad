//! The formats of sample profiles.

use std::fmt;

/// A format of sample profiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// LLVM's extensible binary format, which can represent every kind of profile.
    #[default]
    ExtBinary,
    /// LLVM's raw binary format.
    RawBinary,
    /// LLVM's text format.
    Text,
    /// The compact binary format of LLVM 7 to 16.
    CompactBinary,
    /// GCC's AutoFDO format.
    Gcc,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ExtBinary => "ext-binary",
            Self::RawBinary => "raw binary",
            Self::Text => "text",
            Self::CompactBinary => "compact binary",
            Self::Gcc => "GCC",
        })
    }
}
