//! Version 103 of the raw format, as a user of binrw would describe it.
#![allow(dead_code, reason = "every field is decoded, but few are used")]

use std::io::Cursor;

use binrw::helpers::until_eof;
use binrw::{BinRead, BinResult, NullString, binread, parser};

#[parser(reader)]
fn read_uleb<T: TryFrom<u64>>() -> BinResult<T> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = u8::read(reader)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80
            && let Ok(value) = T::try_from(value)
        {
            return Ok(value);
        }
    }
    Err(binrw::Error::AssertFail {
        pos: reader.stream_position()?,
        message: "the ULEB128 value does not fit its type".into(),
    })
}

#[binread]
#[br(little, magic = b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53\x67")]
struct Profile {
    summary: Summary,
    #[br(temp, parse_with = read_uleb)]
    name_count: u32,
    #[br(count = name_count)]
    names: Vec<NullString>,
    #[br(parse_with = until_eof)]
    functions: Vec<Function>,
}

#[binread]
struct Summary {
    #[br(parse_with = read_uleb)]
    total: u64,
    #[br(parse_with = read_uleb)]
    max_count: u64,
    #[br(parse_with = read_uleb)]
    max_head: u64,
    #[br(parse_with = read_uleb)]
    counts: u64,
    #[br(parse_with = read_uleb)]
    functions: u64,
    #[br(temp, parse_with = read_uleb)]
    cutoff_count: u32,
    #[br(count = cutoff_count)]
    cutoffs: Vec<Cutoff>,
}

#[derive(BinRead)]
struct Cutoff {
    #[br(parse_with = read_uleb)]
    share: u32,
    #[br(parse_with = read_uleb)]
    min_count: u64,
    #[br(parse_with = read_uleb)]
    counts: u64,
}

#[derive(BinRead)]
struct Function {
    #[br(parse_with = read_uleb)]
    head: u64,
    body: Body,
}

#[binread]
struct Body {
    #[br(parse_with = read_uleb)]
    name: u32,
    #[br(parse_with = read_uleb)]
    total: u64,
    #[br(temp, parse_with = read_uleb)]
    line_count: u32,
    #[br(count = line_count)]
    lines: Vec<Line>,
    #[br(temp, parse_with = read_uleb)]
    inlinee_count: u32,
    #[br(count = inlinee_count)]
    inlinees: Vec<Inlinee>,
}

#[derive(BinRead)]
struct Location {
    #[br(parse_with = read_uleb)]
    line: u32,
    #[br(parse_with = read_uleb)]
    discriminator: u32,
}

#[binread]
struct Line {
    location: Location,
    #[br(parse_with = read_uleb)]
    count: u64,
    #[br(temp, parse_with = read_uleb)]
    target_count: u32,
    #[br(count = target_count)]
    targets: Vec<Target>,
}

#[derive(BinRead)]
struct Target {
    #[br(parse_with = read_uleb)]
    name: u32,
    #[br(parse_with = read_uleb)]
    count: u64,
}

#[derive(BinRead)]
struct Inlinee {
    location: Location,
    body: Body,
}

/// Returns the sum of the line counts.
pub fn sum_counts(bytes: &[u8]) -> BinResult<u64> {
    fn sum_body(body: &Body) -> u64 {
        let lines: u64 = body.lines.iter().map(|line| line.count).sum();
        lines
            + body
                .inlinees
                .iter()
                .map(|inlinee| sum_body(&inlinee.body))
                .sum::<u64>()
    }
    let profile = Profile::read(&mut Cursor::new(bytes))?;
    Ok(profile
        .functions
        .iter()
        .map(|function| sum_body(&function.body))
        .sum())
}
