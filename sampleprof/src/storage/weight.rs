//! The weight of a merge input.

use std::fmt;
use std::num::NonZeroU64;
use std::str::FromStr;

use crate::error::Error;

/// A multiplier of counts: an integer or a fraction, stored exactly.
///
/// A merge sums the weighted counts exactly, and rounds each sum once, toward zero.
///
/// ```
/// let half: sampleprof::Weight = "0.5".parse()?;
/// assert_eq!(half.apply(7), Some(4));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weight {
    numerator: u64,
    denominator: NonZeroU64,
}

impl Weight {
    /// The identity weight.
    pub const ONE: Self = Self::ratio(1, NonZeroU64::MIN);

    /// The weight `numerator / denominator`.
    pub const fn ratio(numerator: u64, denominator: NonZeroU64) -> Self {
        Self { numerator, denominator }
    }

    /// Multiplies a single `count` and rounds to the nearest integer; `None` on overflow.
    #[inline]
    pub fn apply(self, count: u64) -> Option<u64> {
        let denominator = u128::from(self.denominator.get());
        let product = u128::from(count) * u128::from(self.numerator);
        ((product + denominator / 2) / denominator).try_into().ok()
    }

    /// Like [`apply`](Self::apply), but rounds toward zero.
    pub(crate) fn apply_floor(self, count: u64) -> Option<u64> {
        let product = u128::from(count) * u128::from(self.numerator);
        (product / u128::from(self.denominator.get())).try_into().ok()
    }

    /// Returns the least common denominator of `weights`, or 2^63 if that exceeds 64 bits.
    pub(crate) fn find_common_denominator(mut weights: impl Iterator<Item = Self>) -> NonZeroU64 {
        let multiple = weights.try_fold(1u64, |multiple, weight| {
            let denominator = weight.denominator.get();
            let reduced = denominator / compute_gcd(denominator, weight.numerator);
            multiple.checked_mul(reduced / compute_gcd(multiple, reduced))
        });
        NonZeroU64::new(multiple.unwrap_or(1 << 63)).expect("a product of positive numbers")
    }

    /// Returns `count * self * scale`, saturating. That is exact if `scale` is a common denominator.
    /// Otherwise it is rounded up, so that fractions which sum to an integer still reach it.
    #[inline]
    pub(crate) fn to_fixed_point(self, count: u64, scale: NonZeroU64) -> u128 {
        let product = u128::from(count) * u128::from(self.numerator);
        if self.denominator == scale {
            return product;
        }
        let [denominator, scale] = [self.denominator, scale].map(|value| u128::from(value.get()));
        let fraction = (product % denominator * scale).div_ceil(denominator);
        ((product / denominator).saturating_mul(scale)).saturating_add(fraction)
    }
}

fn compute_gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { compute_gcd(b, a % b) }
}

impl From<u64> for Weight {
    fn from(weight: u64) -> Self {
        Self { numerator: weight, ..Self::ONE }
    }
}

/// Parses `3`, `0.25` or `1/3`. Fails with [`Error::InvalidWeight`] on zero or any other syntax.
impl FromStr for Weight {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse_positive =
            |digits: &str| digits.parse::<NonZeroU64>().ok().filter(|_| !digits.starts_with('+'));
        let ratio = if let Some((numerator, denominator)) = text.split_once('/') {
            parse_positive(numerator).zip(parse_positive(denominator))
        } else {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            let scale = 10u64.checked_pow(fraction.len() as u32).and_then(NonZeroU64::new);
            parse_positive(&format!("{whole}{fraction}")).zip(scale)
        };
        let (numerator, denominator) = ratio.ok_or_else(|| Error::InvalidWeight(text.into()))?;
        Ok(Self::ratio(numerator.get(), denominator))
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.denominator.get() {
            1 => write!(f, "{}", self.numerator),
            denominator => write!(f, "{}/{denominator}", self.numerator),
        }
    }
}
