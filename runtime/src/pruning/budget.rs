//! Finds the longest prefix of parts that fits a size limit, with few trial writes.

use super::inventory::Inventory;

/// An error from a trial write or a strategy.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The ratio of measured to estimated bytes is updated only if the size estimates of two
/// consecutive trials differ by at least this many bytes. Smaller differences mostly measure
/// compressor noise.
const MIN_ESTIMATE_SPAN: u64 = 2048;
/// Number of trial writes after which the search alternates bisection with interpolation.
const MAX_INTERPOLATION_TRIALS: usize = 8;

/// Writes the parts with the given indices, and returns the file size.
type TrialWrite<'a> = dyn FnMut(&[u32]) -> Result<u64, Failure> + 'a;

/// A size limit, and a trial writer that measures a choice of parts.
pub struct Budget<'a> {
    limit: u64,
    empty_size: u64,
    whole_size: u64,
    trial_write: &'a mut TrialWrite<'a>,
}

impl<'a> Budget<'a> {
    /// Creates a budget of `limit` bytes for a file of `empty_size` bytes with no parts and
    /// `whole_size` bytes with all parts. `trial_write` returns the size for the given part
    /// indices.
    pub fn new(
        limit: u64,
        empty_size: u64,
        whole_size: u64,
        trial_write: &'a mut TrialWrite<'a>,
    ) -> Self {
        Self { limit, empty_size, whole_size, trial_write }
    }

    /// The maximum file size in bytes.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// The file size with all parts.
    pub fn whole_size(&self) -> u64 {
        self.whole_size
    }

    /// Measures the file size with only the parts in `kept`, at the cost of writing the file.
    ///
    /// # Errors
    /// If the trial write fails.
    pub fn size_of(&mut self, kept: &[u32]) -> Result<u64, Failure> {
        (self.trial_write)(kept)
    }

    /// Estimates how many bytes of parts fit the limit. The result is in the estimated bytes of
    /// `inventory`, not in measured file bytes.
    pub fn estimate_capacity(&self, inventory: &Inventory) -> u64 {
        let whole_estimate =
            inventory.estimate_prefix_sizes(&inventory.positions())[inventory.parts.len()];
        (self.limit.saturating_sub(self.empty_size) as f64
            / self.compute_size_ratio(whole_estimate)) as u64
    }

    /// Truncates `order`, a permutation of all parts, to a prefix that fits the limit. The search
    /// stops when one more part would exceed the limit, or when the file is less than `slack` bytes
    /// below the limit. If no prefix fits, returns the first part.
    ///
    /// Each trial write corrects the estimates for the next trial, so two to five trials are
    /// typical.
    ///
    /// # Errors
    /// If a trial write fails.
    pub fn longest_start(
        &mut self,
        inventory: &Inventory,
        mut order: Vec<u32>,
        slack: u64,
    ) -> Result<Vec<u32>, Failure> {
        let estimates = inventory.estimate_prefix_sizes(&order);
        let (mut fitting_count, mut exceeding_count) = (0, order.len());
        let (mut estimate, mut size) = (estimates[exceeding_count], self.whole_size);
        let mut ratio = self.compute_size_ratio(estimate);
        let mut trial_count = 0;
        while fitting_count + 1 < exceeding_count {
            let count = if trial_count >= MAX_INTERPOLATION_TRIALS && trial_count % 2 == 0 {
                fitting_count.midpoint(exceeding_count)
            } else {
                let spare_bytes = self.limit as f64 - (slack / 2) as f64 - size as f64;
                let capacity = estimate as f64 + spare_bytes / ratio;
                let first_over = estimates.partition_point(|&bytes| bytes as f64 <= capacity);
                first_over.clamp(fitting_count + 2, exceeding_count) - 1
            };
            let measured_size = self.size_of(&order[..count])?;
            trial_count += 1;

            let span = estimates[count].abs_diff(estimate);
            if span >= MIN_ESTIMATE_SPAN && measured_size != size {
                ratio = measured_size.abs_diff(size) as f64 / span as f64;
            }
            (estimate, size) = (estimates[count], measured_size);
            match self.limit.checked_sub(size) {
                Some(unused_bytes) if unused_bytes < slack => {
                    (fitting_count, exceeding_count) = (count, count);
                }
                Some(_) => fitting_count = count,
                None => exceeding_count = count,
            }
        }
        order.truncate(fitting_count.max(1));
        Ok(order)
    }

    /// The ratio of measured to estimated bytes for the whole profile.
    fn compute_size_ratio(&self, whole_estimate: u64) -> f64 {
        self.whole_size.saturating_sub(self.empty_size).max(1) as f64 / whole_estimate.max(1) as f64
    }
}
