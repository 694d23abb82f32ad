//! Source locations as reports display them.

use std::fmt;

use serde::Serialize;

use crate::codecs::llvm::Location;
use crate::storage::Flags;

/// A [`Location`] with a signed line offset. It sorts in source order.
///
/// ```
/// use sampleprof::{Flags, Location, Place};
///
/// let place = Place::new(Location { line: 65520, discriminator: 2 }, Flags::default());
/// assert_eq!(place.to_string(), "-16.2");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    /// The line offset from the start of the function, or the probe id. It is negative for code
    /// that precedes the function, such as a macro.
    pub offset: i64,
    /// The stored line offset, which is modulo 65536.
    pub line: u32,
    /// Distinguishes the basic blocks of one line.
    pub discriminator: u32,
}

impl Place {
    /// Interprets `location` for a profile with `flags`.
    pub fn new(location: Location, flags: Flags) -> Self {
        let offset = match u16::try_from(location.line) {
            Ok(line) if !flags.probes => line.cast_signed().into(),
            _ => location.line.into(),
        };
        Self { offset, line: location.line, discriminator: location.discriminator }
    }
}

/// `OFFSET`, or `OFFSET.DISCRIMINATOR`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.discriminator {
            0 => write!(f, "{}", self.offset),
            discriminator => write!(f, "{}.{discriminator}", self.offset),
        }
    }
}
