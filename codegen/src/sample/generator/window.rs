//! Generates the content of a window so that its size is valid.

use std::mem;

use sampleprof_spec::plan::{Extent, Step};

use super::record::Frame;
use super::{Extension, Generator, Progress, Result, get_extent_maximum};

/// The number of random contents that one window tries.
const MAX_CONTENTS: u64 = 12;
/// The number of times that one content is generated. The second run lengthens a string or list,
/// and the third run corrects the added length if the second run has also lengthened a ULEB128
/// prefix.
const MAX_RUNS_PER_CONTENT: u32 = 3;

impl<'a> Generator<'a, '_> {
    /// Generates `steps` until their size is valid for `extent`. Content that is too short is
    /// generated again from the same random numbers, with one string or list extended.
    pub(super) fn generate_window(
        &mut self,
        extent: &Extent,
        (unit, plus): (u64, u64),
        steps: &'a [Step],
        frame: &mut Frame<'a, '_>,
    ) -> Result<()> {
        let maximum = get_extent_maximum(extent).saturating_sub(plus).saturating_mul(unit);
        let round_up = |size: u64| match extent {
            Extent::Fixed(length) => *length,
            _ => size.checked_next_multiple_of(unit).unwrap_or(u64::MAX).min(maximum),
        };
        let (outer, outer_scale) = (self.progress, self.scale);
        let (value_count, added_count) = (frame.values.len(), self.coverage.added_count());
        for content_index in 0..MAX_CONTENTS {
            let seed = self.random.fork();
            // An enclosing window can request the extension of a value in this window.
            let mut extension = outer.extension;
            for _ in 0..MAX_RUNS_PER_CONTENT {
                self.progress = Progress { offset: 0, extension, ..outer };
                self.scale = outer_scale >> (content_index / 2);
                let outer_random = mem::replace(&mut self.random, seed.clone());
                let result = self.generate_steps(steps, frame);
                (self.random, self.scale) = (outer_random, outer_scale);
                result?;

                let size = self.progress.offset;
                if round_up(size) == size {
                    self.progress.offset += outer.offset;
                    self.progress.extension = outer.extension;
                    return self.advance_by_prefix(extent, size / unit + plus);
                }
                frame.values.truncate(value_count);
                self.coverage.roll_back(added_count);
                extension = self.adjust_extension(extension, outer.resizable_count, round_up(size));
                if extension.is_none() {
                    break;
                }
            }
        }
        Err("no values were found that have the size of their window")
    }

    /// Returns the extension that changes the current window to `valid_size` bytes, or `None` if no
    /// extension can. `previous` was applied to the window, whose resizable values start at
    /// `first_index`.
    fn adjust_extension(
        &mut self,
        previous: Option<Extension>,
        first_index: u64,
        valid_size: u64,
    ) -> Option<Extension> {
        let indexes = first_index..self.progress.resizable_count;
        let base = match previous.filter(|previous| indexes.contains(&previous.resizable_index)) {
            Some(previous) => previous,
            None if indexes.is_empty() => return None,
            None => {
                let resizable_index = self.random.next_in_range(indexes.start, indexes.end - 1);
                Extension { resizable_index, byte_count: 0 }
            }
        };
        let byte_count =
            base.byte_count.checked_add(valid_size)?.checked_sub(self.progress.offset)?;
        Some(Extension { byte_count, ..base })
    }
}
