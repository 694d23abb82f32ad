//! Generates the JSON of one candidate file by running the plans of a spec with random values.
//!
//! The generator tracks encoded sizes so that it can fill windows. Sizes of references and indexes
//! are estimates, so the caller must still encode the candidate to learn whether it is valid.

mod file;
mod record;
mod value;
mod window;

use std::collections::BTreeMap;

use sampleprof_spec::ir::{SectionId, Spec, TableId};
use sampleprof_spec::plan::{Extent, Int, Wire};
use serde_json::Value as Json;

use super::coverage::Coverage;
use super::goals::{Feature, GoalId};
use super::random::Random;
use super::solver::{Assignment, Owner};

/// The maximum of [`Generator::scale`].
pub(super) const MAX_SCALE: u64 = 4;

/// The reason why a candidate, or a part of it, was abandoned.
type Result<T> = std::result::Result<T, &'static str>;

pub(super) struct Generator<'a, 'g> {
    spec: &'a Spec,
    coverage: &'g mut Coverage,
    random: Random,
    /// The goal that the candidate must cover.
    target: Option<GoalId>,
    /// The usual maximum length of a list. At 0, all values are as short as possible.
    scale: u64,
    /// The remaining work, in bytes and steps. Abandoned attempts count too.
    budget: &'g mut u64,
    /// The file kind, the version and every switch.
    settings: Assignment,
    tables: BTreeMap<TableId, ActiveTable<'a>>,
    /// The length of the latest stream of each section kind, or of the file itself for `None`.
    stream_lengths: BTreeMap<Option<SectionId>, u64>,
    /// The declarations whose plans are running, outermost first.
    open_owners: Vec<Owner>,
    progress: Progress,
}

/// The latest table that the file has stored under one name.
struct ActiveTable<'a> {
    wire: &'a Wire,
    entries: Vec<Generated>,
}

/// The state that an abandoned attempt must restore.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The encoded size of the current window so far.
    offset: u64,
    record_count: u64,
    /// The number of strings and lists of variable length so far.
    resizable_count: u64,
    extension: Option<Extension>,
}

/// A request to lengthen one string or list, so that its window reaches a valid size.
#[derive(Clone, Copy)]
struct Extension {
    /// The value of [`Progress::resizable_count`] at the string or list.
    resizable_index: u64,
    byte_count: u64,
}

#[derive(Clone)]
struct Generated {
    json: Json,
    /// Whether the value differs from the default of its field.
    is_set: bool,
}

impl<'a, 'g> Generator<'a, 'g> {
    pub fn new(
        spec: &'a Spec,
        coverage: &'g mut Coverage,
        random: Random,
        scale: u64,
        budget: &'g mut u64,
    ) -> Self {
        Generator {
            spec,
            coverage,
            random,
            target: None,
            scale,
            budget,
            settings: Assignment::new(),
            tables: BTreeMap::new(),
            stream_lengths: BTreeMap::new(),
            open_owners: Vec::new(),
            progress: Progress::default(),
        }
    }

    fn spend_budget(&mut self, amount: u64) -> Result<()> {
        let remaining = self.budget.checked_sub(amount);
        *self.budget = remaining.ok_or("the file exceeds the size limit of a sample")?;
        Ok(())
    }

    /// Accounts for `size` encoded bytes.
    fn advance_offset(&mut self, size: u64) -> Result<()> {
        self.spend_budget(size)?;
        self.progress.offset += size;
        Ok(())
    }

    fn advance_by_integer(&mut self, int: Int, value: u64) -> Result<()> {
        let uleb_size = || value.max(1).ilog2() / 7 + 1;
        self.advance_offset(
            int.fixed_width().map_or_else(|| uleb_size().into(), |width| width as u64),
        )
    }

    /// Accounts for `value` if `extent` stores it as a prefix.
    fn advance_by_prefix(&mut self, extent: &Extent, value: u64) -> Result<()> {
        if let Extent::Prefix(int) = extent { self.advance_by_integer(*int, value) } else { Ok(()) }
    }

    fn align_to(&mut self, alignment: u64) -> Result<()> {
        self.advance_offset((alignment - self.progress.offset % alignment) % alignment)
    }

    /// Returns whether `feature` is the target and is still uncovered.
    fn is_target(&self, feature: Feature) -> bool {
        self.target.is_some() && self.coverage.find_uncovered(feature) == self.target
    }

    /// Decides whether to produce `feature` now. An uncovered feature other than the target is
    /// sometimes skipped, so that an impossible feature does not invalidate every candidate.
    fn should_cover(&mut self, feature: Feature) -> bool {
        let is_skipped = self.random.one_in(4) || self.scale == 0;
        self.is_target(feature) || !is_skipped && self.coverage.find_uncovered(feature).is_some()
    }
}

/// Returns the largest count or size that `extent` can store.
fn get_extent_maximum(extent: &Extent) -> u64 {
    match extent {
        Extent::Prefix(int) | Extent::Measured { int, .. } | Extent::UpTo { int, .. } => {
            int.max_value()
        }
        Extent::Fixed(length) => *length,
        Extent::End => u64::MAX,
    }
}

/// Returns the JSON of a `bytes` field.
fn format_hex(bytes: &[u8]) -> Json {
    crate::interpret::Value::Bytes(bytes.into()).to_json()
}
