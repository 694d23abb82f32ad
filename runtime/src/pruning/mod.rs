//! Chooses what to keep of a profile that exceeds a size limit.
//!
//! An [`Inventory`] lists the parts of a profile, each with its samples and estimated size. A
//! [`Strategy`] chooses parts, using a [`Budget`] to measure any choice with a trial write.
//! Estimates only reduce the number of trials: whether a choice fits is always measured.

mod budget;
mod density;
mod inventory;
mod strategy;

pub use budget::{Budget, Failure};
pub use inventory::{Inventory, Part};
pub use strategy::{Exact, Llvm, Samples, Strategy};
