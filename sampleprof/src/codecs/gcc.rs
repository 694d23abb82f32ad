//! The generated codec of GCC's AutoFDO format, and conversions of its packed values.

use super::llvm::Location;

sampleprof_macros::spec!(gcc, owned = false);

impl From<Counter> for u64 {
    fn from(counter: Counter) -> Self {
        Self::from(counter.high) << 32 | Self::from(counter.low)
    }
}

impl From<u64> for Counter {
    fn from(value: u64) -> Self {
        Self { low: value as u32, high: (value >> 32) as u32 }
    }
}

impl Symbol {
    /// The [`file`](Self::file) of a name that has no source file.
    pub const NO_FILE: u32 = u32::MAX;
}

impl Trailer {
    /// The [`tag`](Self::tag) of the modules.
    pub const MODULES: u32 = 0xae00_0000;
    /// The [`tag`](Self::tag) of the working set.
    pub const WORKING_SET: u32 = 0xaf00_0000;
}

/// Splits `location` into a line offset (high 16 bits) and a discriminator (low 16 bits).
pub fn unpack_location(location: u32) -> Location {
    Location { line: location >> 16, discriminator: location & 0xffff }
}

/// The inverse of [`unpack_location`]. Returns `None` if either part exceeds 16 bits.
pub fn pack_location(location: Location) -> Option<u32> {
    let packed = location.line << 16 | location.discriminator;
    (unpack_location(packed) == location).then_some(packed)
}
