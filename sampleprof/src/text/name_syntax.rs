//! Checks which names the text format can represent. It has no quoting, so some names would be
//! parsed as other syntax.

use sampleprof_runtime::codec::Name;
use sampleprof_runtime::hooks::md5;

use super::grammar::{self, BodyLine};
use crate::io::BYTE_ORDER_MARK;

/// The syntactic position of a name.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Header,
    Inlinee,
    Target,
    Caller,
    Leaf,
}

/// Fast path of [`can_round_trip`]: if this is true, `name` round-trips in every role.
pub(super) fn is_plain(name: Name) -> bool {
    let Name::Text(text) = name else {
        return true;
    };
    let has_plain_start =
        text.first().is_some_and(|&first| first.is_ascii_alphanumeric() || first == b'_');
    // Unlike `any`, `fold` does not short-circuit, so it is vectorized.
    has_plain_start
        && !text.iter().fold(false, |found, &byte| found | (byte <= b' ') | (byte == b':'))
}

/// Whether `name`, printed in `role`, is parsed as the same name.
pub(super) fn can_round_trip(name: Name, role: Role) -> bool {
    let Name::Text(text) = name else {
        return true;
    };
    if text.iter().any(|byte| b"\0\r\n".contains(byte)) {
        return false;
    }
    let surround = |before: &str, after: &str| [before.as_bytes(), text, after.as_bytes()].concat();
    let is_first_frame = |context: Vec<u8>| {
        grammar::parse_context(&context)
            .next()
            .is_some_and(|frame| frame.is_ok_and(|frame| frame.0 == text))
    };
    match role {
        Role::Header => {
            !matches!(text, [b' ' | b'\t' | b'#' | b'[', ..]) && !text.starts_with(BYTE_ORDER_MARK)
        }
        Role::Inlinee => {
            let line = surround("1: ", ":1");
            matches!(grammar::parse_body_line(&line), Ok(BodyLine::Inlinee { name, .. }) if name == text)
        }
        Role::Target => match grammar::parse_body_line(&surround("1: 1 ", ":1")) {
            Ok(BodyLine::Samples { mut targets, .. }) => targets.next() == Some(Ok((text, 1))),
            _ => false,
        },
        Role::Caller => is_first_frame(surround("[", ":1 @ f]")),
        Role::Leaf => is_first_frame(surround("[", "]")),
    }
}

/// Converts `name` to a hash if it is a decimal `u64` without leading zeros.
pub(crate) fn parse_hash_name(name: Name) -> Name {
    match name {
        Name::Text(digits @ ([b'0'] | [b'1'..=b'9', ..])) => {
            grammar::parse_number(digits).map_or(name, Name::Hash)
        }
        _ => name,
    }
}

/// Whether `names` are those of an MD5 profile: all are numbers, and one exceeds 32 bits.
pub(super) fn are_md5_hashes<'a>(names: impl Iterator<Item = Name<'a>>) -> bool {
    let maximum = names.map(parse_hash_name).try_fold(0, |maximum, name| match name {
        Name::Hash(hash) => Some(hash.max(maximum)),
        Name::Text(_) => None,
    });
    maximum.is_some_and(|maximum| maximum > u32::MAX.into())
}

/// Returns the value of `name` if it is a decimal hash, and otherwise its MD5 hash.
pub(crate) fn parse_or_compute_hash(name: &[u8]) -> u64 {
    parse_hash_name(Name::Text(name)).hash_with(md5::digest)
}
