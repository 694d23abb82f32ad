//! Applies the [`ChecksumConflict`] policy. A checksum of 0 is unknown, and matches any other.

use hashbrown::HashMap;

use super::counts::CountArithmetic;
use super::options::ChecksumConflict;
use crate::codecs::llvm::Function;

/// Returns the checksum that `policy` selects among `records`, or two that conflict.
#[inline]
pub(super) fn select_checksum<'a>(
    records: impl DoubleEndedIterator<Item = &'a Function> + Clone,
    policy: ChecksumConflict,
    counts: &CountArithmetic,
) -> Result<u64, [u64; 2]> {
    let with_checksum = records.filter(|record| record.checksum != 0);
    let mut checksums = with_checksum.clone().map(|record| record.checksum);
    let first = checksums.next().unwrap_or(0);
    let Some(other) = checksums.clone().find(|&other| other != first) else {
        return Ok(first);
    };
    match policy {
        ChecksumConflict::Error => Err([first, other]),
        ChecksumConflict::First => Ok(first),
        ChecksumConflict::Last => Ok(checksums.next_back().unwrap_or(first)),
        ChecksumConflict::Hottest => Ok(find_hottest_checksum(with_checksum.collect(), counts)),
    }
}

/// A tie selects the largest checksum, so that the input order has no effect.
fn find_hottest_checksum(mut records: Vec<&Function>, counts: &CountArithmetic) -> u64 {
    records.sort_by_key(|record| record.checksum);
    let groups = records.chunk_by(|a, b| a.checksum == b.checksum);
    let hottest =
        groups.max_by_key(|group| counts.sum_values(group.iter().map(|record| record.total)));
    hottest.map_or(0, |group| group[0].checksum)
}

/// Sorts `records` so that equal checksums are adjacent, and the first and last remain so for
/// `policy`.
pub(super) fn group_by_checksum<T>(
    records: &mut [T],
    policy: ChecksumConflict,
    get_checksum: impl Fn(&T) -> u64,
) {
    let mut ranks = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        let rank = ranks.entry(get_checksum(record)).or_insert(index);
        if policy == ChecksumConflict::Last {
            *rank = index;
        }
    }
    records.sort_by_key(|record| ranks[&get_checksum(record)]);
}
