//! Parses the text format, which has one item per line. Blank lines and lines that start with `#`
//! are skipped.
//!
//! ```text
//! :FLAG...                    `:temporal_prof_traces` is followed by its traces
//! NAME
//! HASH
//! N, then N counts
//! $N, then N bitmap bytes     optional
//! N, then N value kinds       optional
//! ```

use std::iter::Peekable;

use super::counters::{CounterData, Variant};
use crate::error::{Error, Result};
use crate::io::lists;

/// The header flags, and the variant bits that each sets.
const FLAGS: [(&str, u32); 8] = [
    ("fe", 0),
    ("ir", Variant::IR.0),
    ("csir", Variant::IR.0 | Variant::AFTER_INLINING.0),
    ("entry_first", Variant::ENTRY_FIRST.0),
    ("not_entry_first", 0),
    ("instrument_loop_entries", Variant::LOOP_ENTRIES.0),
    ("single_byte_coverage", Variant::BYTE_COVERAGE.0),
    ("temporal_prof_traces", Variant::TEMPORAL.0),
];

/// Whether `text` starts with a flag, or with a name and a hash. The first line of a sample profile
/// ends in a colon and a number.
pub(super) fn is_text_profile(text: &[u8]) -> bool {
    const MAX_PREFIX_BYTES: usize = 64 << 10;
    let Ok(lines) = lists::split_entries(&text[..text.len().min(MAX_PREFIX_BYTES)]) else {
        return false;
    };
    let mut lines = lines.map(|(_, line)| line);
    lines.next().is_some_and(|first| {
        parse_flag(first).is_some()
            || parse_count_suffix(first).is_none() && lines.next().and_then(parse_number).is_some()
    })
}

pub(super) fn read_counters(text: &[u8], data: &mut CounterData) -> Result<()> {
    let mut reader = Reader { lines: lists::split_entries(text)?.peekable(), last_line: 0 };
    data.variant = reader.read_header()?;
    while reader.lines.peek().is_some() {
        reader.read_function(data)?;
    }
    Ok(())
}

fn parse_flag(line: &[u8]) -> Option<(&'static str, u32)> {
    let name = line.strip_prefix(b":")?;
    (FLAGS.into_iter()).find(|(flag_name, _)| name.eq_ignore_ascii_case(flag_name.as_bytes()))
}

fn parse_decimal(line: &[u8]) -> Option<u64> {
    str::from_utf8(line).ok()?.parse().ok()
}

/// Parses a decimal or hexadecimal number.
fn parse_number(line: &[u8]) -> Option<u64> {
    match line {
        [b'0', b'x' | b'X', digits @ ..] => {
            u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
        }
        _ => parse_decimal(line),
    }
}

/// Parses the number after the last colon of `line`.
fn parse_count_suffix(line: &[u8]) -> Option<u64> {
    parse_decimal(&line[memchr::memrchr(b':', line)? + 1..])
}

struct Reader<L: Iterator> {
    lines: Peekable<L>,
    last_line: usize,
}

impl<'a, L: Iterator<Item = (usize, &'a [u8])>> Reader<L> {
    fn read_header(&mut self) -> Result<Variant> {
        let mut bits = 0;
        while self.next_line_matches(|line| line.starts_with(b":")) {
            let (name, flag_bits) = self.parse_line("a known flag, such as `:ir`", parse_flag)?;
            bits |= flag_bits;
            match name {
                "not_entry_first" => bits &= !Variant::ENTRY_FIRST.0,
                "temporal_prof_traces" => self.skip_traces()?,
                _ => {}
            }
        }
        Ok(Variant(bits))
    }

    fn skip_traces(&mut self) -> Result<()> {
        let trace_count = self.parse_line("the number of traces", parse_number)?;
        self.parse_line("the number of runs", parse_number)?;
        for _ in 0..trace_count {
            self.parse_line("the weight of a trace", parse_number)?;
            self.parse_line("the names of a trace", Some)?;
        }
        Ok(())
    }

    fn read_function(&mut self, data: &mut CounterData) -> Result<()> {
        self.parse_line("the name of a function", Some)?;
        let function_hash = self.parse_line("the function's hash", parse_number)?;
        let parse_positive = |line| parse_decimal(line).filter(|&count| count > 0);
        let start = data.counts.len();
        for _ in 0..self.parse_line("the number of counts, at least 1", parse_positive)? {
            data.counts.push(self.parse_line("a count", parse_decimal)?);
        }
        data.finish_function(function_hash, start);

        if self.next_line_matches(|line| line.starts_with(b"$")) {
            let parse_size = |line: &[u8]| parse_number(line[1..].trim_ascii_start());
            for _ in 0..self.parse_line("`$` and the size of a bitmap", parse_size)? {
                self.parse_line("a byte", |line| u8::try_from(parse_number(line)?).ok())?;
            }
        }
        if self.next_line_matches(|line| parse_decimal(line).is_some()) {
            self.skip_value_profiles()?;
        }
        Ok(())
    }

    fn skip_value_profiles(&mut self) -> Result<()> {
        let parse_in_range = |range: std::ops::RangeInclusive<u64>| {
            move |line| parse_decimal(line).filter(|value| range.contains(value))
        };
        for _ in 0..self.parse_line("the number of value kinds, 1 to 3", parse_in_range(1..=3))? {
            self.parse_line("a value kind, 0 to 2", parse_in_range(0..=2))?;
            for _ in 0..self.parse_line("the number of sites", parse_decimal)? {
                for _ in 0..self.parse_line("the number of values", parse_decimal)? {
                    self.parse_line("`VALUE:COUNT`", parse_count_suffix)?;
                }
            }
        }
        Ok(())
    }

    fn next_line_matches(&mut self, predicate: impl Fn(&[u8]) -> bool) -> bool {
        self.lines.peek().is_some_and(|(_, line)| predicate(line))
    }

    /// Consumes the next line. If `parse` returns `None`, fails with a message that names
    /// `expected`.
    fn parse_line<T>(
        &mut self,
        expected: &str,
        parse: impl Fn(&'a [u8]) -> Option<T>,
    ) -> Result<T> {
        let found = match self.lines.next() {
            Some((line_number, line)) => {
                self.last_line = line_number;
                match parse(line) {
                    Some(value) => return Ok(value),
                    None => format!("`{}`", line[..line.len().min(60)].escape_ascii()),
                }
            }
            None => "the end of the file".into(),
        };
        Err(Error::Text {
            line: self.last_line,
            message: format!("expected {expected}, found {found}"),
        })
    }
}
