//! The pruning strategies.

use super::budget::{Budget, Failure};
use super::density;
use super::inventory::Inventory;

/// Chooses the parts of a profile to keep.
///
/// ```
/// use sampleprof_runtime::pruning::{Budget, Failure, Inventory, Strategy};
///
/// /// Keeps as many functions as it can.
/// struct Smallest;
///
/// impl Strategy for Smallest {
///     fn choose(&self, inventory: &Inventory, budget: &mut Budget) -> Result<Vec<u32>, Failure> {
///         let mut order = inventory.positions();
///         order.sort_by_key(|&part| inventory.parts[part as usize].bytes);
///         budget.longest_start(inventory, order, 0)
///     }
/// }
/// ```
#[doc(alias = "FunctionPruningStrategy")]
pub trait Strategy {
    /// Whether inlinees are separate parts. If not, the parts are the top-level functions.
    fn splits_functions(&self) -> bool {
        false
    }

    /// Returns the indices of the parts to keep. An inlinee is kept only if its caller is.
    ///
    /// Called only if the profile exceeds the limit and has at least one function. If no choice
    /// fits, an implementation should return its smallest acceptable choice, and the size of that
    /// choice is reported to the user.
    ///
    /// # Errors
    /// If a trial write fails, or for a reason specific to the strategy.
    fn choose(&self, inventory: &Inventory, budget: &mut Budget) -> Result<Vec<u32>, Failure>;
}

/// Drops the minimum number of coldest functions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exact;

/// Drops the coldest functions, estimating their number as LLVM does.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "DefaultFunctionPruningStrategy")]
pub struct Llvm;

/// Keeps the functions and inlinees that have the most samples per byte.
#[derive(Clone, Copy, Debug, Default)]
pub struct Samples;

impl Strategy for Exact {
    fn choose(&self, inventory: &Inventory, budget: &mut Budget) -> Result<Vec<u32>, Failure> {
        budget.longest_start(inventory, inventory.positions(), 0)
    }
}

impl Strategy for Llvm {
    fn choose(&self, inventory: &Inventory, budget: &mut Budget) -> Result<Vec<u32>, Failure> {
        let (mut kept, mut size) = (inventory.positions(), budget.whole_size());
        while size > budget.limit() && kept.len() > 1 {
            // LLVM assumes that size grows as the square root of the function count. If the
            // estimated count is zero, LLVM reports an error, but this loop tries keeping only the
            // hottest function.
            let ratio = budget.limit() as f64 / size as f64;
            let estimated_count = (kept.len() as f64 * ratio * ratio).round() as usize;
            kept.truncate(estimated_count.clamp(1, kept.len() - 1));
            size = budget.size_of(&kept)?;
        }
        Ok(kept)
    }
}

impl Strategy for Samples {
    fn splits_functions(&self) -> bool {
        true
    }

    fn choose(&self, inventory: &Inventory, budget: &mut Budget) -> Result<Vec<u32>, Failure> {
        /// The search stops within `limit / SLACK_DIVISOR` bytes of the limit.
        const SLACK_DIVISOR: u64 = 2000;
        let order = density::order_by_density(inventory, budget.estimate_capacity(inventory));
        let kept = budget.longest_start(inventory, order, budget.limit() / SLACK_DIVISOR)?;
        if budget.size_of(&kept)? <= budget.limit() {
            return Ok(kept);
        }
        Ok(inventory.find_smallest_function().into_iter().collect())
    }
}
