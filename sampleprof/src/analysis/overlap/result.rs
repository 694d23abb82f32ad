//! The result of comparing two profiles.

use serde::Serialize;

use crate::display::Label;
use crate::display::columns::ratio;
use crate::warning::Warning;

/// The similarity of a base profile and a test profile.
///
/// ```
/// use sampleprof::Profile;
/// use sampleprof::overlap::{Overlap, OverlapOptions};
///
/// let base = Profile::from_bytes("main:100:1\n 1: 75\n 2: 25\n")?;
/// let test = Profile::from_bytes("main:100:1\n 1: 50\n 2: 50\n")?.hashed()?;
/// let overlap = Overlap::new([&base, &test], &OverlapOptions::default())?;
/// assert_eq!((overlap.similarity, overlap.samples.overlap), (0.75, 0.6));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
pub struct Overlap {
    /// The name of the base profile.
    pub base: String,
    /// The name of the test profile.
    pub test: String,
    /// The function similarities, weighted by each function's fraction of the samples; from 0 to 1.
    pub similarity: f64,
    /// The overlap of line counts.
    pub samples: SampleOverlap,
    /// The top-level functions.
    pub functions: SetCounts,
    /// The top-level functions that have a hot line.
    pub hot_functions: SetCounts,
    /// The hot lines.
    pub hot_blocks: SetCounts,
    /// The functions that the options select, by descending base weight and then by name.
    pub details: Vec<FunctionOverlap>,
    /// Warnings from reading the profiles.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// The overlap of line counts.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct SampleOverlap {
    /// The sum over all lines of the smaller of the base and test counts, divided by the sum of the
    /// larger count.
    pub overlap: f64,
    /// The sum of all line counts in the base profile.
    pub base: u128,
    /// The sum of all line counts in the test profile.
    pub test: u128,
    /// The sum over the lines that only the base profile has.
    pub base_only: u128,
    /// The sum over the lines that only the test profile has.
    pub test_only: u128,
}

/// The sizes of the intersection and the differences of two sets.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct SetCounts {
    /// The number of elements in both profiles.
    pub both: u64,
    /// The number of elements only in the base profile.
    pub base_only: u64,
    /// The number of elements only in the test profile.
    pub test_only: u64,
}

/// The similarity of one top-level function in the two profiles.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionOverlap {
    /// The function.
    #[serde(flatten)]
    pub label: Label,
    /// Its fraction of the base profile's samples.
    pub base_weight: f64,
    /// Its fraction of the test profile's samples.
    pub test_weight: f64,
    /// The similarity of the function's line distributions, multiplied by
    /// `1 - |base_weight - test_weight|`.
    pub similarity: f64,
    /// The overlap of its line counts.
    pub samples: SampleOverlap,
}

impl SetCounts {
    /// The size of the intersection divided by that of the union; 0 if both sets are empty.
    pub fn overlap(&self) -> f64 {
        ratio(self.both, self.both + self.base_only + self.test_only)
    }

    /// Adds `count` elements. `base` and `test` indicate which profiles contain them.
    #[inline]
    pub(super) fn add_elements(&mut self, [base, test]: [bool; 2], count: u64) {
        self.both += count * u64::from(base & test);
        self.base_only += count * u64::from(base & !test);
        self.test_only += count * u64::from(!base & test);
    }
}

impl std::ops::AddAssign for SetCounts {
    fn add_assign(&mut self, other: Self) {
        self.both += other.both;
        self.base_only += other.base_only;
        self.test_only += other.test_only;
    }
}
