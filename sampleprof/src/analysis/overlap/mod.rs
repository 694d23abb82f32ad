//! The similarity of two profiles, by the metrics of `llvm-profdata overlap`.
//!
//! These metrics use only the counts of lines; [`diff`](crate::diff) also compares call targets and
//! checksums. Sums have 128 bits and cannot overflow.

mod compare;
mod function;
mod result;
mod text;

pub use compare::OverlapOptions;
pub use result::{FunctionOverlap, Overlap, SampleOverlap, SetCounts};
