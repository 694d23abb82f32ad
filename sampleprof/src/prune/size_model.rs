//! Estimates the encoded size in bytes of each element of a profile. No writer depends on the
//! estimates, so an inaccurate one only causes more trial writes.

use sampleprof_runtime::codec::Name;

use crate::codecs::llvm::Location;
use crate::format::Format;
use crate::profile::Profile;
use crate::write::WriteOptions;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SizeModel {
    /// Varints, and a table of names or of their hashes.
    Binary { is_hashed: bool },
    /// Words of four or eight bytes, and a table of names.
    Gcc,
    /// Decimal numbers and inline names, each with a separator.
    Text,
}

impl SizeModel {
    pub fn new(profile: &Profile, options: &WriteOptions) -> Self {
        match options.format {
            Format::Text => Self::Text,
            Format::RawBinary => Self::Binary { is_hashed: false },
            Format::CompactBinary => Self::Binary { is_hashed: true },
            Format::Gcc => Self::Gcc,
            Format::ExtBinary => Self::Binary { is_hashed: options.use_md5 || profile.flags().md5 },
        }
    }

    #[inline]
    pub fn number_size(self, number: u64) -> u64 {
        u64::from(match self {
            Self::Binary { .. } => (number | 1).ilog2() / 7 + 1,
            Self::Gcc => 8,
            Self::Text => (number | 1).ilog10() + 2,
        })
    }

    #[inline]
    pub fn location_size(self, location: Location) -> u64 {
        let line_size = self.number_size(location.line.into());
        match (self, location.discriminator) {
            (Self::Gcc, _) => 4,
            (Self::Text, 0) => line_size,
            (_, discriminator) => line_size + self.number_size(discriminator.into()),
        }
    }

    /// The size of a line or inlinee at inline `depth`, excluding its numbers and names.
    #[inline]
    pub fn row_size(self, depth: u64) -> u64 {
        match self {
            Self::Binary { .. } => 1,
            Self::Gcc => 4,
            Self::Text => depth + 1,
        }
    }

    /// The minimum size of one reference to a name.
    #[inline]
    pub fn reference_size<'a>(self, get_name: impl FnOnce() -> Name<'a>) -> u64 {
        match self {
            Self::Binary { .. } => 1,
            Self::Gcc => 8,
            Self::Text => match get_name() {
                Name::Hash(hash) => self.number_size(hash),
                Name::Text(text) => text.len() as u64 + 1,
            },
        }
    }

    /// The size of the name table entry for `name`.
    pub fn name_size(self, name: Name) -> u32 {
        match (self, name) {
            (Self::Text, _) => 0,
            (Self::Binary { is_hashed: false }, Name::Text(text)) => text.len() as u32 + 1,
            (Self::Gcc, Name::Text(text)) => text.len() as u32 + 5,
            _ => u64::BITS / 8,
        }
    }

    /// The name table indices at which a reference becomes one byte longer.
    pub fn varint_boundaries(self) -> &'static [usize] {
        match self {
            Self::Binary { .. } => &[1 << 7, 1 << 14, 1 << 21],
            Self::Gcc | Self::Text => &[],
        }
    }
}
