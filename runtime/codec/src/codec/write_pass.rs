//! The state of one attempt to write a file.
//!
//! A table precedes the references and index keys that determine its entries and spans. A pass
//! therefore writes the entries that are known so far, and collects requests for missing entries
//! and span keys. The file is written again until a pass has no requests. One pass is usually
//! enough.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::error::{Error, Result};
use super::stored_table::{Additions, EntryKey, StoredTable, TableLocation};

#[derive(Debug, Default)]
pub(super) struct WritePass {
    /// The requests of all earlier passes.
    additions: BTreeMap<TableLocation, Additions>,
    /// Whether [`defer_error`](Self::defer_error) fails, because the tables are final.
    reports_deferred_errors: bool,
    /// Shared by the threads that encode sections.
    requests: Mutex<Requests>,
}

#[derive(Debug, Default)]
struct Requests {
    /// For each missing entry, its first use: the write rank of the section, and a serial number.
    entries: BTreeMap<TableLocation, BTreeMap<EntryKey, (usize, usize)>>,
    use_count: usize,
    span_keys: BTreeMap<TableLocation, BTreeSet<(u64, EntryKey)>>,
    has_deferred_error: bool,
}

impl WritePass {
    /// Returns what earlier passes found to be missing from the table at `location`.
    pub fn get_additions(&self, location: TableLocation) -> &Additions {
        static NO_ADDITIONS: Additions =
            Additions { entries: Vec::new(), span_keys: BTreeSet::new() };
        self.additions.get(&location).unwrap_or(&NO_ADDITIONS)
    }

    /// Returns the index of `key` in `table`. If `key` is missing, returns 0 as a placeholder and
    /// requests that the next pass add `key`. Missing entries are ordered by `write_rank`, and then
    /// by use.
    pub fn find_or_request_entry(
        &self,
        table: &StoredTable,
        key: &EntryKey,
        write_rank: usize,
    ) -> u32 {
        table.find_index(key).unwrap_or_else(|| {
            let mut requests = self.lock_requests();
            requests.use_count += 1;
            let this_use = (write_rank, requests.use_count);
            let entries = requests.entries.entry(table.location).or_default();
            let first_use = entries.entry(key.clone()).or_insert(this_use);
            *first_use = this_use.min(*first_use);
            0
        })
    }

    /// Whether a reference into `table` has been written as a placeholder.
    pub fn has_missing_entries(&self, table: &StoredTable) -> bool {
        self.lock_requests().entries.contains_key(&table.location)
    }

    /// Assigns `key` to the span of `group` in the next pass, if `table` has such a span.
    pub fn request_span_key(&self, table: &StoredTable, group: u64, key: &EntryKey) {
        if table.find_span(group).is_some() {
            let span_key = (group, key.hash_with(table.format.digest));
            if !self.get_additions(table.location).span_keys.contains(&span_key) {
                self.lock_requests().span_keys.entry(table.location).or_default().insert(span_key);
            }
        }
    }

    /// Postpones an error that completing the tables might resolve. If the error remains when the
    /// tables are final, one more pass runs. In that pass this method returns `error`, which
    /// collects its field path as it propagates.
    pub fn defer_error(&self, error: Error) -> Result<()> {
        if self.reports_deferred_errors {
            return Err(error);
        }
        self.lock_requests().has_deferred_error = true;
        Ok(())
    }

    /// Returns the next pass, or `None` if the output of this pass is final.
    pub fn create_next_pass(&self) -> Option<Self> {
        let requests = mem::take(&mut *self.lock_requests());
        let are_tables_final = requests.entries.is_empty() && requests.span_keys.is_empty();
        if are_tables_final && !requests.has_deferred_error {
            return None;
        }
        let mut additions = self.additions.clone();
        for (location, entries) in requests.entries {
            let mut entries = Vec::from_iter(entries);
            entries.sort_by_key(|&(_, first_use)| first_use);
            let keys = entries.into_iter().map(|(key, _)| key);
            additions.entry(location).or_default().entries.extend(keys);
        }
        for (location, span_keys) in requests.span_keys {
            additions.entry(location).or_default().span_keys.extend(span_keys);
        }
        Some(Self { additions, reports_deferred_errors: are_tables_final, ..Self::default() })
    }

    fn lock_requests(&self) -> MutexGuard<'_, Requests> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
