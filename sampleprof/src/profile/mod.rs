//! A profile in memory.
//!
//! Functions stay in their ext-binary encoding, and are decoded one at a time into a reusable
//! arena. A profile therefore uses about as much memory as its file, and writing it is mostly
//! copying.
//!
//! A [`Profile`] is always normalized: its tables are sorted and have no unused entries, so ids
//! compare as names do; no function, line or target is duplicated; and every list is in file order.
//! The only way to create one is to merge [`UnmergedProfile`](crate::storage::UnmergedProfile)s.

mod builder;
mod model;
mod summary;
mod title;

pub use builder::Draft;
pub use model::Profile;
