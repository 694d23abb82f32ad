//! The input of the merge engine.

use std::sync::Arc;

use sampleprof_runtime::codec::{Id, Interner, Name};

use super::metadata::ProfileMetadata;
use super::store::FunctionStore;
use super::weight::Weight;
use crate::codecs::NameId;

/// A profile that is not normalized: its tables, functions and lists may be unsorted and have
/// duplicates.
#[derive(Clone, Debug)]
pub(crate) struct UnmergedProfile {
    pub store: Arc<FunctionStore>,
    /// Maps the name ids in records, entries and contexts to ids in the name table of `store`.
    /// `None` is the identity.
    pub name_id_map: Option<Vec<NameId>>,
    pub metadata: ProfileMetadata,
    /// The name of the input in messages.
    pub display_name: Arc<str>,
    pub weight: Weight,
    /// The bits of a discriminator that are kept.
    pub discriminator_mask: u32,
    /// Whether the head count of a sum is estimated instead of summed, if the first record of the
    /// sum is from this profile.
    pub estimates_heads: bool,
}

impl UnmergedProfile {
    pub fn new(store: impl Into<Arc<FunctionStore>>, metadata: ProfileMetadata) -> Self {
        Self {
            store: store.into(),
            name_id_map: None,
            metadata,
            display_name: "the profile".into(),
            weight: Weight::ONE,
            discriminator_mask: u32::MAX,
            estimates_heads: false,
        }
    }

    /// Replaces the name table with `names`. Panics unless there is one for each current name.
    pub fn replace_names<'a>(&mut self, names: impl IntoIterator<Item = Name<'a>>) {
        let mut interner = Interner::default();
        let interned_ids: Vec<NameId> =
            names.into_iter().map(|name| interner.intern(name)).collect();
        assert_eq!(interned_ids.len(), self.store.names.len(), "expected one name per entry");
        let (table, sorted_ids) = interner.sorted();
        let to_new_id = |old_id: NameId| sorted_ids[interned_ids[old_id.index()].index()];
        self.name_id_map = Some(match self.name_id_map.take() {
            Some(id_map) => id_map.into_iter().map(to_new_id).collect(),
            None => (0..interned_ids.len()).map(NameId::new).map(to_new_id).collect(),
        });
        Arc::make_mut(&mut self.store).names = table;
    }

    /// Removes the names for which `is_name_used` is false, and the contexts that no function has.
    /// `name_id_map` must be `None`.
    pub fn remove_unused_table_entries(&mut self, is_name_used: &[bool]) {
        let store = Arc::make_mut(&mut self.store);
        if self.metadata.flags.contexts {
            let mut is_used = vec![false; store.contexts.len()];
            (store.entries.iter()).for_each(|entry| is_used[entry.context.index()] = true);
            let new_ids = compact_ids(&is_used);
            store.contexts = filter_used(store.contexts.iter(), &is_used).collect();
            (store.entries.iter_mut())
                .for_each(|entry| entry.context = new_ids[entry.context.index()]);
        } else {
            store.contexts = Default::default();
        }
        store.names = filter_used(store.names.iter(), is_name_used).collect();
        self.name_id_map = (!store.names.is_empty()).then(|| compact_ids(is_name_used));
    }

    /// The approximate memory usage in bytes.
    pub fn estimate_memory_bytes(&self) -> usize {
        let symbols = &self.metadata.symbols;
        self.store.estimate_memory_bytes() + symbols.text().len() + 32 * symbols.len()
    }
}

fn filter_used<T>(entries: impl Iterator<Item = T>, is_used: &[bool]) -> impl Iterator<Item = T> {
    (entries.zip(is_used)).filter_map(|(entry, is_used)| is_used.then_some(entry))
}

/// Maps each id of a table to its id after the unused entries are removed.
fn compact_ids<T>(is_used: &[bool]) -> Vec<Id<T>> {
    let mut used_count = 0;
    let assign_id = |&is_used: &bool| {
        used_count += usize::from(is_used);
        Id::new(used_count.saturating_sub(1))
    };
    is_used.iter().map(assign_id).collect()
}
