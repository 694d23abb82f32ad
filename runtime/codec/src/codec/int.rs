//! Encodings of unsigned integers.

use super::error::{Error, ErrorKind};

/// The encoding of an unsigned integer. Generated code passes constants, so the dispatch on the
/// encoding is optimized away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    bits: u8,
    pub(super) scheme: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Uleb,
    Little,
    Big,
}

impl Int {
    /// ULEB128 that must fit in 8, 16, 32 or 64 bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn uleb(bits: u8) -> Self {
        let scheme = Encoding::Uleb;
        Self { bits, scheme }
    }

    /// 8, 16, 32 or 64 bits, little endian.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn le(bits: u8) -> Self {
        Self::fixed(bits, false)
    }

    /// 8, 16, 32 or 64 bits, big endian.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn be(bits: u8) -> Self {
        Self::fixed(bits, true)
    }

    /// 8, 16, 32 or 64 bits, in either byte order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn fixed(bits: u8, big_endian: bool) -> Self {
        let scheme = if big_endian { Encoding::Big } else { Encoding::Little };
        Self { bits, scheme }
    }

    /// The maximum value that can be encoded.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn max(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The size in bytes of a fixed-width encoding.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) const fn width(self) -> usize {
        self.bits as usize / 8
    }
}

#[cold]
pub(super) fn out_of_range_error(value: u64, minimum: u64, maximum: u64) -> Error {
    Error::new(
        ErrorKind::OutOfRange,
        format_args!("expected a number from {minimum} to {maximum}, found {value}"),
    )
}

/// The ULEB128 continuation bit of each byte of a word.
pub(super) const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;

// A branch per byte of a long varint is unpredictable, so these functions move all 7-bit groups of
// a word at once, in three steps: by pairs, by fours, and by eights.

/// Concatenates the low 7 bits of each byte.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn join_groups(word: u64) -> u64 {
    let word = (word & 0x007f_007f_007f_007f) | (word & 0x7f00_7f00_7f00_7f00) >> 1;
    let word = (word & 0x0000_3fff_0000_3fff) | (word & 0x3fff_0000_3fff_0000) >> 2;
    (word & 0x0000_0000_0fff_ffff) | (word & 0x0fff_ffff_0000_0000) >> 4
}

/// Spreads 56 bits over eight bytes: the inverse of [`join_groups`].
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn spread_groups(value: u64) -> u64 {
    let word = (value & 0x0000_0000_0fff_ffff) | (value << 4 & 0x0fff_ffff_0000_0000);
    let word = (word & 0x0000_3fff_0000_3fff) | (word << 2 & 0x3fff_0000_3fff_0000);
    (word & 0x007f_007f_007f_007f) | (word << 1 & 0x7f00_7f00_7f00_7f00)
}
