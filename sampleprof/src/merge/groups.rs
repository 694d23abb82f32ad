//! Groups the records of all inputs by function.

/// A reference to one record of a top-level function.
#[derive(Clone, Copy)]
pub(super) struct RecordRef {
    /// The function's name id or context id in the result.
    pub key: u32,
    pub input_index: u32,
    pub entry_index: u32,
}

/// Records, in one linked list per key.
pub(super) struct RecordGroups {
    records: Vec<RecordRef>,
    next: Vec<u32>,
    /// The index of each list's first record. They are in input order, so that the inputs are read
    /// sequentially.
    pub first_indexes: Vec<u32>,
}

const END_OF_LIST: u32 = u32::MAX;

impl RecordGroups {
    /// Groups `records`, whose keys are below `key_count`.
    pub fn new(records: Vec<RecordRef>, key_count: usize) -> Self {
        let (mut last_indexes, mut next) =
            (vec![END_OF_LIST; key_count], vec![END_OF_LIST; records.len()]);
        let mut first_indexes = Vec::new();
        for (record, index) in records.iter().zip(0..) {
            match std::mem::replace(&mut last_indexes[record.key as usize], index) {
                END_OF_LIST => first_indexes.push(index),
                previous => next[previous as usize] = index,
            }
        }
        Self { records, next, first_indexes }
    }

    /// The records of the group that starts at `first_index`, in input order.
    #[inline]
    pub fn iter_group(&self, first_index: u32) -> impl Iterator<Item = RecordRef> {
        let next =
            |&index: &u32| Some(self.next[index as usize]).filter(|&next| next != END_OF_LIST);
        std::iter::successors(Some(first_index), next).map(|index| self.records[index as usize])
    }
}
