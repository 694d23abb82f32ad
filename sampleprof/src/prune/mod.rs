//! Prunes a profile to a size limit.
//!
//! A strategy selects from an [`inventory`] of parts whose sizes are [estimated](size_model). Each
//! candidate selection is [built](pruned_profile) and measured with the actual writer, so pruning
//! supports every format and option.

mod inventory;
mod pruned_profile;
mod size_model;

use std::fmt;
use std::io::{self, Write};

use sampleprof_runtime::pruning::{Budget, Failure, Strategy};

use self::inventory::InventoryData;
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::write::{WriteOptions, legalize, write_profile};

/// A profile that was pruned to a size limit, with statistics of the original.
///
/// It is displayed as `kept 20 of 21 functions and 99.95% of the samples, in 392 bytes`.
#[derive(Clone, Debug)]
pub struct Pruned {
    /// The pruned profile.
    pub profile: Profile,
    /// Its file size in bytes, with the options that it was pruned for.
    pub size: u64,
    /// The number of top-level functions before pruning.
    pub original_function_count: usize,
    /// The sum of their totals.
    pub original_sample_count: u128,
}

impl fmt::Display for Pruned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Round down, so that 100% means that no sample was discarded.
        let basis_points =
            (sum_totals(&self.profile) * 10_000).checked_div(self.original_sample_count);
        write!(
            f,
            "kept {} of {} functions and {:.2}% of the samples, in {} bytes",
            self.profile.functions().len(),
            self.original_function_count,
            basis_points.map_or(100.0, |basis_points| basis_points as f64 / 100.0),
            self.size
        )
    }
}

/// Implements [`Profile::prune_to`].
pub(crate) fn prune_profile(
    profile: &Profile,
    limit: u64,
    options: &WriteOptions,
    strategy: &dyn Strategy,
) -> Result<Pruned> {
    let (mut pruned, mut size) = (profile.clone(), measure_file_size(profile, options)?);
    if size > limit && !profile.is_empty() {
        let legal_options = legalize(profile, options)?.options;
        let data = InventoryData::new(profile, &legal_options, strategy.splits_functions());
        let build_candidate = |kept: &[u32]| -> Result<_> {
            let profile = pruned_profile::build_pruned_profile(profile, &data, kept)?;
            measure_file_size(&profile, options).map(|size| (profile, size))
        };
        // Cache the last selection within the limit, which is nearly always the final one.
        let mut cached: Option<(Vec<u32>, (Profile, u64))> = None;
        let mut get_candidate = |kept: &[u32]| -> Result<_> {
            if let Some((_, candidate)) = cached.as_ref().filter(|(selection, _)| selection == kept)
            {
                return Ok(candidate.clone());
            }
            let candidate = build_candidate(kept)?;
            if candidate.1 <= limit {
                cached = Some((kept.to_vec(), candidate.clone()));
            }
            Ok(candidate)
        };
        let mut trial_write = |kept: &[u32]| Ok(get_candidate(kept)?.1);
        let mut budget = Budget::new(limit, build_candidate(&[])?.1, size, &mut trial_write);
        let kept = strategy.choose(&data.as_inventory(), &mut budget);
        (pruned, size) = get_candidate(&kept.map_err(convert_strategy_error)?)?;
    }
    if size > limit {
        return Err(Error::TooSmallLimit { limit, minimum_size: size });
    }
    Ok(Pruned {
        profile: pruned,
        size,
        original_function_count: profile.functions().len(),
        original_sample_count: sum_totals(profile),
    })
}

/// Implements [`Profile::file_size`].
pub(crate) fn measure_file_size(profile: &Profile, options: &WriteOptions) -> Result<u64> {
    let mut counter = ByteCounter(0);
    write_profile(profile, &mut counter, options)?;
    Ok(counter.0)
}

fn sum_totals(profile: &Profile) -> u128 {
    let totals = profile.functions().iter().map(|entry| entry.total);
    totals.map(u128::from).sum()
}

/// Unwraps an error of a trial write, and wraps any other error of the strategy.
fn convert_strategy_error(failure: Failure) -> Error {
    (failure.downcast()).map_or_else(Error::Strategy, |error| *error)
}

/// A writer that only counts bytes.
struct ByteCounter(u64);

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
