//! Format detection.

use std::fmt;

use super::text;
use crate::codecs::instrumentation::profdata::Indexed;
use crate::codecs::instrumentation::profraw::{Narrow, Wide};

/// A format of instrumentation profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `.profraw`, which the program writes.
    Raw,
    /// `.profdata`, which a compiler reads.
    Indexed,
    /// `.proftext`.
    Text,
}

impl Format {
    /// Detects the format from the start of `bytes`. Returns `None` for any other kind of file.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        match bytes {
            // Too short to distinguish from the magic number of a sample profile.
            [] | [_] => None,
            _ if Wide::matches(bytes) || Narrow::matches(bytes) => Some(Self::Raw),
            _ if Indexed::matches(bytes) => Some(Self::Indexed),
            _ => text::is_text_profile(bytes).then_some(Self::Text),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Raw => "raw",
            Self::Indexed => "indexed",
            Self::Text => "text",
        })
    }
}
