//! Collects changes and their effects on readers.

use std::collections::HashMap;

use super::report::{Change, Compatibility, Difference};

/// The effects of a change: first how old readers handle new files, then how new readers handle old
/// files.
pub(super) type Effects = (Compatibility, Compatibility);

pub(super) const COMPATIBLE: Effects = (Compatibility::Read, Compatibility::Read);
pub(super) const BREAKING: Effects = (Compatibility::Break, Compatibility::Break);
/// An opt-in addition that old readers detect and reject.
pub(super) const OPT_IN_ADDITION: Effects = (Compatibility::Decline, Compatibility::Read);
/// The removal of something that old files contain.
pub(super) const SUPPORT_REMOVED: Effects = (Compatibility::Read, Compatibility::Break);
pub(super) const SKIPPED_BY_OLD: Effects = (Compatibility::Skip, Compatibility::Read);
pub(super) const SKIPPED_BY_NEW: Effects = (Compatibility::Read, Compatibility::Skip);

/// The changes found so far. A change that affects several versions is listed once.
#[derive(Default)]
pub(super) struct ChangeSet {
    pub list: Vec<Change>,
    indexes: HashMap<Difference, usize>,
    /// The old and the new version that are being compared.
    pub versions: (Option<u64>, Option<u64>),
}

impl ChangeSet {
    pub fn record(&mut self, declaration: &str, description: String, effects: Effects) {
        let (declaration, when) = (declaration.to_owned(), Vec::new());
        self.record_difference(Difference { declaration, description, when }, effects);
    }

    pub fn record_difference(&mut self, difference: Difference, (old, new): Effects) {
        let index = *self.indexes.entry(difference).or_insert_with_key(|difference| {
            self.list.push(Change {
                difference: difference.clone(),
                versions: Vec::new(),
                unversioned: false,
                old_readers: old,
                new_readers: new,
                added_version: None,
            });
            self.list.len() - 1
        });
        let change = &mut self.list[index];
        (change.old_readers, change.new_readers) =
            (change.old_readers.max(old), change.new_readers.max(new));
        if let Some(version) = self.versions.0.filter(|_| self.versions.0 == self.versions.1) {
            change.unversioned |= old.max(new) == Compatibility::Break;
            if change.versions.last() != Some(&version) {
                change.versions.push(version);
            }
        }
    }
}
