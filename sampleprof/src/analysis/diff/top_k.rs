//! Selection of the largest changes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

/// The largest changes of one kind.
#[derive(Clone, Debug, Serialize)]
pub struct TopChanges<T> {
    /// The number of changes, including those beyond the limit.
    pub count: u64,
    /// The largest changes in descending order, up to the limit.
    pub largest: Vec<T>,
}

/// Orders candidates of equal magnitude independently of thread scheduling. Must be unique.
pub(super) type TieBreaker = (usize, usize);

/// Collects the `limit` largest candidates.
pub(super) struct TopK<T> {
    limit: usize,
    count: u64,
    largest: BTreeMap<(Reverse<u64>, TieBreaker), T>,
}

impl<T> TopK<T> {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit: limit.unwrap_or(usize::MAX), count: 0, largest: BTreeMap::new() }
    }

    /// Counts a candidate. Calls `build` only if the candidate is among the largest so far.
    pub fn insert_candidate(
        &mut self,
        magnitude: f64,
        tie_breaker: TieBreaker,
        build: impl FnOnce() -> T,
    ) {
        self.count += 1;
        // Non-negative floats have the same order as their bit patterns.
        let key = (Reverse(magnitude.abs().to_bits()), tie_breaker);
        let smallest = self.largest.last_key_value();
        if self.largest.len() < self.limit || smallest.is_some_and(|(last, _)| key < *last) {
            self.largest.insert(key, build());
            if self.largest.len() > self.limit {
                self.largest.pop_last();
            }
        }
    }

    pub fn merge_from(&mut self, mut other: Self) {
        self.count += other.count;
        self.largest.append(&mut other.largest);
    }

    pub fn into_changes(self) -> TopChanges<T> {
        TopChanges {
            count: self.count,
            largest: self.largest.into_values().take(self.limit).collect(),
        }
    }
}
