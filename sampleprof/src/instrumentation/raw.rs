//! Extracts the counters of a raw file: resolves each function's counter pointer, and splits
//! concatenated profiles.

use std::ops::Range;

use bytes::Bytes;
use sampleprof_runtime::codec::{
    Error, ErrorContext, ErrorKind, Form, Result, Stream, StreamBuilder,
};

use super::counters::{CounterData, Variant};
use crate::codecs::instrumentation::profraw::{Arena, Function, Narrow, Scope, Wide, form};

/// Maximum average number of functions that refer to each counter. Functions share counters when
/// the linker folds them, but real profiles stay far below this limit. Without a limit, the time to
/// compute a summary could be quadratic in the file size.
const MAX_COUNTER_SHARING: usize = 256;

/// The fields that 32-bit and 64-bit profiles have in common.
struct RawProfileView<'a> {
    variant: Variant,
    functions: &'a [Function],
    /// The size of one function record, in bytes.
    record_size: u64,
    /// Truncates an address to the target's pointer width.
    pointer_mask: u64,
    counters_delta: u64,
    counters: &'a [u64],
    coverage: &'a [u8],
    values: &'a Stream<form::ValueProfile>,
}

/// Reads the first profile of `$bytes` as a `$file`, passes it to `$visit`, and returns the
/// profile's size in bytes.
macro_rules! visit_first_profile {
    ($visit:expr, $bytes:expr, $file:ty, $function:ty, $pointer:ty) => {
        <$file>::read($bytes.clone()).and_then(|file| {
            let view = RawProfileView {
                variant: Variant(file.variant),
                functions: &file.arena[file.functions],
                record_size: compute_record_size::<$function>(file.scope)?,
                pointer_mask: <$pointer>::MAX.into(),
                counters_delta: file.counters_delta,
                counters: &file.arena[file.counters],
                coverage: &file.arena[file.coverage],
                values: &file.values,
            };
            $visit(&view)?;
            let padding = &file.arena[file.padding];
            Ok($bytes.len()
                - view.count_trailing_bytes()?
                - (padding.len() - count_leading_zero_bytes(padding)))
        })
    };
}

pub(super) fn read_counters(bytes: &Bytes, data: &mut CounterData) -> Result<()> {
    visit_profiles(bytes, |view| view.append_counters(data)).try_for_each(|(_, result)| result)
}

/// Returns the byte range of each profile. A corrupt profile extends to the end of the file.
#[cfg(feature = "cli")]
pub(crate) fn find_profile_ranges(bytes: &Bytes) -> impl Iterator<Item = Range<usize>> {
    visit_profiles(bytes, |_| Ok(())).map(|(range, _)| range)
}

/// Visits each profile up to the first error, and yields its byte range and the result.
fn visit_profiles(
    bytes: &Bytes,
    mut visit: impl FnMut(&RawProfileView) -> Result<()>,
) -> impl Iterator<Item = (Range<usize>, Result<()>)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + count_leading_zero_bytes(&bytes[end..]);
        let remaining = Some(bytes.slice(start..)).filter(|remaining| !remaining.is_empty())?;
        let size = if Narrow::matches(&remaining) {
            visit_first_profile!(visit, remaining, Narrow, form::NarrowFunction, u32)
        } else {
            visit_first_profile!(visit, remaining, Wide, form::Function, u64)
        };
        let add_file_offset = |error: Error| {
            let offset = start as u64 + error.offset().unwrap_or(0);
            error.at(offset)
        };
        end = start + size.as_ref().unwrap_or(&remaining.len());
        Some((start..end, size.map(drop).map_err(add_file_offset)))
    })
}

fn count_leading_zero_bytes(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == 0).count()
}

fn compute_record_size<F: Form<Row = Function, Scope = Scope>>(scope: Scope) -> Result<u64> {
    let function = Function { counter_count: 1, ..Function::default() };
    let mut records = StreamBuilder::<F>::new(scope);
    records.push(&function, &F::Arena::default())?;
    Ok(records.offset() as u64)
}

impl RawProfileView<'_> {
    fn append_counters(&self, data: &mut CounterData) -> Result<()> {
        data.variant.0 |= self.variant.0;
        let base = data.counts.len();
        data.counts.extend_from_slice(self.counters);
        (data.counts).extend(self.coverage.iter().map(|&byte| u64::from(byte == 0)));
        let total_counters = data.counts.len() - base;
        if self.functions.is_empty() && total_counters > 0 {
            return Err(Error::new(
                ErrorKind::Malformed,
                "the function records are in the executable, not in the profile; \
                 merge it with llvm-profdata --debug-info or --binary-file first",
            ));
        }

        let mut referenced_counters = 0;
        for (index, function) in self.functions.iter().enumerate() {
            let range = (self.find_counter_range(function, index, total_counters))
                .within_element(index)
                .within("functions")?;
            referenced_counters += range.len();
            if referenced_counters > MAX_COUNTER_SHARING * total_counters {
                let message = format!(
                    "the functions refer to over {MAX_COUNTER_SHARING} times the \
                     {total_counters} counters of the profile"
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            (data.functions).push((function.hash, base + range.start..base + range.end));
        }
        Ok(())
    }

    /// Returns the index range of a function's counters, excluding its timestamp.
    fn find_counter_range(
        &self,
        function: &Function,
        index: usize,
        total_counters: usize,
    ) -> Result<Range<usize>> {
        let counter_size = if self.variant.intersects(Variant::BYTE_COVERAGE) { 1 } else { 8 };
        let timestamp_slots =
            u64::from(self.variant.intersects(Variant::TEMPORAL)) * 8 / counter_size;
        let count = u64::from(function.counter_count);
        if count <= timestamp_slots {
            return Err(Error::new(
                ErrorKind::Malformed,
                "the function has a timestamp but no counters",
            ));
        }

        let from_first_record =
            (function.counters_delta).wrapping_add(index as u64 * self.record_size);
        let offset = from_first_record.wrapping_sub(self.counters_delta) & self.pointer_mask;
        let (start, end) = (offset / counter_size, (offset / counter_size).saturating_add(count));
        if !offset.is_multiple_of(counter_size) || end > total_counters as u64 {
            let offset = offset.cast_signed();
            return Err(Error::new(
                ErrorKind::Malformed,
                format_args!(
                    "{count} counters at byte {offset} are misaligned or outside the \
                     {total_counters} counters of the profile"
                ),
            ));
        }
        Ok((start + timestamp_slots) as usize..end as usize)
    }

    /// Returns the number of bytes after the last value profile. No header stores the size of the
    /// value profiles, so they are decoded.
    fn count_trailing_bytes(&self) -> Result<usize> {
        let has_sites = |function: &&Function| {
            function.call_sites | function.memory_sites | function.vtable_sites != 0
        };
        let (mut arena, mut end) = (Arena::default(), 0);
        for index in 0..self.functions.iter().filter(has_sites).count() {
            let record = self.values.read_at(end, &mut arena);
            end = record.within_element(index).within("values")?.span.end;
            arena.clear();
        }
        Ok(self.values.bytes().len() - end)
    }
}
