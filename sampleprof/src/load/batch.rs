//! Reads inputs, and merges them into a partial sum whenever they take enough memory.
//!
//! Validating a file costs as much as merging it. So functions are located through the offset table
//! and validated during the merge. If the merge fails, the unvalidated inputs are read again with
//! eager validation. This reports the actual decode error, or succeeds if only an offset table is
//! corrupt.

use std::num::NonZeroU64;

use rayon::prelude::*;

use super::flags::FlagComparison;
use super::formatted_size::check_formatted_size;
use super::input::Input;
use super::options::{FailureMode, MergeOptions};
use super::source_files;
use crate::error::{Error, Result};
use crate::io::FileContents;
use crate::merge::{CountPart, EngineOptions, MergedProfile, merge_profiles};
use crate::profile::Profile;
use crate::read::{self, Validation};
use crate::storage::{ProfileMetadata, UnmergedProfile, Weight};
use crate::warning::Warning;

/// Inputs are read in parallel, in groups of about this many bytes.
const READ_GROUP_BYTES: usize = 12 << 20;
/// The approximate memory that an input takes in addition to its contents.
const INPUT_OVERHEAD_BYTES: usize = 4 << 10;
/// Pending inputs are merged when they take this much memory, and several times the partial sum's.
const BATCH_BYTES: usize = 40 << 20;
const BATCH_TO_SUM_RATIO: usize = 4;

pub(super) struct BatchLoader<'a> {
    options: &'a MergeOptions,
    denominator: NonZeroU64,
    /// The exact sum of the merged inputs: integer parts and, with fractional weights, remainders.
    partial_sum: Vec<UnmergedProfile>,
    pending: Vec<PendingInput<'a>>,
    pending_bytes: usize,
    /// The total size of the files that were read.
    input_size: u64,
    flag_comparison: FlagComparison,
    /// The errors of the inputs that `failure_mode` allows to skip.
    skipped: Vec<Error>,
}

struct PendingInput<'a> {
    input: &'a Input,
    profiles: Vec<UnmergedProfile>,
    file_size: usize,
    /// The file, if its functions have not been validated.
    unvalidated: Option<FileContents>,
}

impl<'a> BatchLoader<'a> {
    pub fn new(options: &'a MergeOptions, inputs: &[Input]) -> Self {
        Self {
            options,
            denominator: Weight::find_common_denominator(inputs.iter().map(|input| input.weight)),
            partial_sum: Vec::new(),
            pending: Vec::new(),
            pending_bytes: 0,
            input_size: 0,
            flag_comparison: FlagComparison::default(),
            skipped: Vec::new(),
        }
    }

    /// Reads the next group of inputs from `unread`, in parallel.
    pub fn read_next_group(&mut self, unread: &mut impl Iterator<Item = &'a Input>) -> Result<()> {
        let sum_bytes: usize =
            self.partial_sum.iter().map(UnmergedProfile::estimate_memory_bytes).sum();
        if self.pending_bytes > BATCH_BYTES.max(BATCH_TO_SUM_RATIO * sum_bytes) {
            self.update_partial_sum()?;
        }
        let (mut group, mut group_bytes) = (Vec::new(), 0);
        while group_bytes < READ_GROUP_BYTES
            && let Some(input) = unread.next()
        {
            // Pipes are read here, in order. A file is opened by the thread that reads it, which
            // bounds the number of descriptors.
            let (contents, size) = match (&input.bytes, input.path.metadata()) {
                (Some(bytes), _) => (Some(FileContents::Memory(bytes.clone())), 0),
                (_, Ok(file)) if file.is_file() && input.path != *"-" => {
                    (None, file.len() as usize)
                }
                _ => (Some(FileContents::open(&input.path)?), 0),
            };
            group_bytes += INPUT_OVERHEAD_BYTES + contents.as_ref().map_or(size, FileContents::len);
            group.push((input, contents));
        }
        let results = group.into_par_iter().map(|(input, contents)| {
            let contents = contents.map_or_else(|| FileContents::open(&input.path), Ok)?;
            self.read_input(input, contents, Validation::Deferred)
        });
        for result in results.collect::<Vec<_>>() {
            self.input_size += result.as_ref().map_or(0, |pending| pending.file_size as u64);
            self.enqueue_input(result)?;
        }
        Ok(())
    }

    /// Returns the sum of all `inputs`.
    pub fn finish(mut self, inputs: &[Input]) -> Result<Profile> {
        let merged = self.merge_pending(CountPart::Rounded)?;
        (self.partial_sum, self.pending) = Default::default();
        if self.options.failure_mode == FailureMode::All
            && !inputs.is_empty()
            && self.skipped.len() == inputs.len()
        {
            return Err(self.skipped.swap_remove(0));
        }
        let mut profile =
            source_files::remove_tags(merged.normalize(self.options.checksum_conflict)?.into())?;
        profile.metadata_mut().flags.fs_discriminator &=
            !self.flag_comparison.mixes_discriminators();
        let size_check = check_formatted_size(&profile, self.input_size, &self.options.read);
        size_check.map_err(|error| match inputs {
            [only] => error.in_file(&only.path),
            _ => error,
        })?;

        let mut skipped: Vec<_> = self.skipped.iter().map(Error::to_string).collect();
        skipped.sort();
        let warnings =
            (skipped.into_iter().map(Warning::Skipped)).chain(self.flag_comparison.list_warnings());
        profile.metadata_mut().warnings.splice(..0, warnings);
        Ok(profile)
    }

    fn read_input(
        &self,
        input: &'a Input,
        mut contents: FileContents,
        validation: Validation,
    ) -> Result<PendingInput<'a>> {
        let profiles = read::read_unmerged_profiles(&mut contents, &self.options.read, validation);
        let mut profiles = profiles.map_err(|error| error.in_file(&input.path))?;
        for unmerged in &mut profiles {
            if let Some(remapping) = &self.options.remapping {
                remapping.apply_to(unmerged);
            }
            unmerged.weight = input.weight;
            unmerged.display_name = input.path.to_string_lossy().into();
            for description in &mut unmerged.metadata.unknown_data {
                *description += &format!(" in {}", unmerged.display_name);
            }
        }
        let is_unvalidated =
            profiles.iter().any(|unmerged| unmerged.store.has_unvalidated_entries());
        Ok(PendingInput {
            input,
            profiles,
            file_size: contents.len(),
            unvalidated: is_unvalidated.then_some(contents),
        })
    }

    fn enqueue_input(&mut self, result: Result<PendingInput<'a>>) -> Result<()> {
        let is_skippable = |error: &Error| {
            matches!(
                error.inner_error(),
                Error::Binary(_)
                    | Error::TrailingBytes { .. }
                    | Error::ExpansionLimit { .. }
                    | Error::Unrecognized(_)
                    | Error::Empty
            )
        };
        match result {
            Ok(pending) => {
                let profile_bytes: usize =
                    pending.profiles.iter().map(UnmergedProfile::estimate_memory_bytes).sum();
                self.pending_bytes += INPUT_OVERHEAD_BYTES + profile_bytes;
                self.pending.push(pending);
            }
            Err(error) if self.options.failure_mode != FailureMode::Any && is_skippable(&error) => {
                self.skipped.push(error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn update_partial_sum(&mut self) -> Result<()> {
        let to_unmerged = |merged: MergedProfile| UnmergedProfile {
            display_name: "an earlier input".into(),
            ..UnmergedProfile::new(merged.store, merged.metadata)
        };
        let mut sum = vec![to_unmerged(self.merge_pending(CountPart::Quotient)?)];
        if self.denominator.get() > 1 {
            let mut remainders = to_unmerged(self.try_merge(CountPart::Remainder)?);
            remainders.weight = Weight::ratio(1, self.denominator);
            // The quotients already carry these.
            remainders.metadata = ProfileMetadata {
                symbols: Default::default(),
                unknown_data: Vec::new(),
                warnings: Vec::new(),
                ..remainders.metadata
            };
            sum.push(remainders);
        }
        (self.partial_sum, self.pending, self.pending_bytes) = (sum, Vec::new(), 0);
        Ok(())
    }

    /// Merges the partial sum and the pending inputs, validating them eagerly if that fails.
    fn merge_pending(&mut self, part: CountPart) -> Result<MergedProfile> {
        let saved_comparison = self.flag_comparison.clone();
        let merged = self.compare_flags().and_then(|()| self.try_merge(part));
        if merged.is_ok() || self.pending.iter().all(|input| input.unvalidated.is_none()) {
            return merged;
        }
        for pending in std::mem::take(&mut self.pending) {
            let validated = match pending.unvalidated {
                Some(contents) => self.read_input(pending.input, contents, Validation::Eager),
                None => Ok(pending),
            };
            self.enqueue_input(validated)?;
        }
        self.flag_comparison = saved_comparison;
        self.compare_flags().and_then(|()| self.try_merge(part))
    }

    fn compare_flags(&mut self) -> Result<()> {
        (self.pending.iter()).try_for_each(|input| {
            self.flag_comparison.add_input(&input.profiles, &self.options.read)
        })
    }

    fn try_merge(&self, part: CountPart) -> Result<MergedProfile> {
        let pending = self.pending.iter().flat_map(|input| &input.profiles);
        let profiles: Vec<_> = self.partial_sum.iter().chain(pending).cloned().collect();
        let options = EngineOptions {
            policy: self.options.checksum_conflict,
            denominator: self.denominator,
            part,
        };
        let merged = merge_profiles(&profiles, &options);
        merged.map_err(|error| source_files::explain_conflict(error, &profiles))
    }
}
