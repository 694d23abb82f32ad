//! A seeded random number generator. It is defined here because a seed must give the same samples
//! on every platform and with every version of the dependencies.

/// The SplitMix64 generator.
#[derive(Clone)]
pub(super) struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Random(seed)
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Returns an independent generator, and advances this one by a single step.
    pub fn fork(&mut self) -> Random {
        Random(self.next_u64())
    }

    /// Returns a number in `minimum..=maximum`.
    pub fn next_in_range(&mut self, minimum: u64, maximum: u64) -> u64 {
        let number = self.next_u64();
        (maximum - minimum).checked_add(1).map_or(number, |count| minimum + number % count)
    }

    /// Returns true with a probability of `1 / denominator`.
    pub fn one_in(&mut self, denominator: u64) -> bool {
        self.next_u64().is_multiple_of(denominator)
    }

    /// Returns a random element, or `None` if `items` is empty.
    pub fn choose<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        items.get(self.next_u64().checked_rem(items.len() as u64)? as usize)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.next_in_range(0, index as u64) as usize);
        }
    }

    /// Returns a number in `minimum..=maximum`. Favors small numbers, both ends of the range, and
    /// the numbers at which an encoding or a signed type overflows.
    pub fn next_integer(&mut self, minimum: u64, maximum: u64) -> u64 {
        const BOUNDARY_BITS: [u32; 11] = [7, 8, 14, 15, 16, 21, 28, 31, 32, 53, 63];
        let number = match self.next_in_range(0, 7) {
            0 => minimum,
            1 => maximum,
            2 => self.choose(&BOUNDARY_BITS).map_or(0, |bits| 1 << bits) - self.next_in_range(0, 1),
            3 | 4 => self.next_u64() >> self.next_in_range(0, 63),
            _ => self.next_in_range(1, 100),
        };
        let is_in_range = (minimum..=maximum).contains(&number);
        if is_in_range { number } else { self.next_in_range(minimum, maximum) }
    }
}
