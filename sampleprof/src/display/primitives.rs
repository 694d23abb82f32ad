//! Formatting of numbers, names, locations and contexts, for the text format and for reports.

use core::fmt::NumBuffer;

use sampleprof_runtime::codec::Name;

use crate::codecs::NameId;
use crate::codecs::llvm::{Frame, Location};

// Calling `memcpy` or `memset` costs more than copying a few bytes. `print_number` and
// `print_spaces` therefore append a fixed number of bytes and truncate the excess.

#[inline]
pub(crate) fn print_number(number: impl Into<u64>, out: &mut Vec<u8>) {
    let number = number.into();
    if number >= 100_000_000 {
        return out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
    }
    // Split the digits into groups of 4, 2 and 1, dividing by 100 and 10 through multiplication.
    let quads = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (quads * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (quads - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let end = out.len() + 8 - leading_zeros;
    out.extend_from_slice(&((digits | 0x3030_3030_3030_3030) >> (8 * leading_zeros)).to_le_bytes());
    out.truncate(end);
}

#[inline]
pub(crate) fn print_spaces(count: usize, out: &mut Vec<u8>) {
    let end = out.len() + count;
    out.extend_from_slice(&[b' '; 128]);
    out.resize(end, b' ');
}

/// Appends the bytes of `name`, or its hash in decimal.
#[inline]
pub(crate) fn print_name(name: Name, out: &mut Vec<u8>) {
    match name {
        Name::Hash(hash) => print_number(hash, out),
        Name::Text(text) => out.extend_from_slice(text),
    }
}

/// Appends `LINE` or `LINE.DISCRIMINATOR`.
#[inline]
pub(crate) fn print_location(location: Location, out: &mut Vec<u8>) {
    print_number(location.line, out);
    if location.discriminator != 0 {
        out.push(b'.');
        print_number(location.discriminator, out);
    }
}

/// Appends a context, as in `main:3 @ parse:1.2 @ scan`.
pub(crate) fn print_context<'a>(
    frames: &[Frame],
    get_name: impl Fn(NameId) -> Name<'a>,
    out: &mut Vec<u8>,
) {
    for (index, frame) in frames.iter().enumerate() {
        print_name(get_name(frame.name), out);
        if index + 1 < frames.len() {
            print_frame_separator(frame.location, out);
        }
    }
}

/// Appends the text between a caller's name and the next frame, as in `:1.2 @ `.
#[inline]
pub(crate) fn print_frame_separator(callsite: Location, out: &mut Vec<u8>) {
    out.push(b':');
    print_location(callsite, out);
    out.extend_from_slice(b" @ ");
}

#[cfg(test)]
mod tests {
    #[test]
    fn print_number_matches_standard_formatting() {
        let near_powers = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for number in (0..20_000).chain((0..100_000_000).step_by(9_973)).chain(near_powers) {
            let mut out = b"x".to_vec();
            super::print_number(number, &mut out);
            assert_eq!(out, format!("x{number}").as_bytes());
        }
    }
}
