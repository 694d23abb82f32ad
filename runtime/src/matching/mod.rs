//! Stale profile matching algorithms over plain slices.
//!
//! - [`common_subsequence`], [`map_locations`], [`compute_match_states`], [`is_similar`] and
//!   [`top_down`] reproduce the results of LLVM's `SampleProfileMatcher`.
//! - [`align_points`] aligns all locations by score, and [`derive_flow_equations`] supplies the
//!   control-flow constraints that contribute to that score.
//!
//! Function names are opaque here: callers pass a comparison closure or any `PartialEq` type.

mod align;
mod anchors;
mod flow;
mod myers;
mod order;

pub use align::{Alignment, Origin, Point, align_points};
pub use anchors::{Anchor, Location, MatchState, compute_match_states, is_similar, map_locations};
pub use flow::{FlowEquation, derive_flow_equations};
pub use myers::common_subsequence;
pub use order::top_down;
