//! Table entries with their record type erased, so that one writer type serves every spec.

use std::any::Any;
use std::cmp::Ordering;
use std::sync::Arc;

use super::reference::Ref;
use super::text::Text;
use crate::codec::names::Name;
use crate::codec::program::tables::TableEntry;

/// An entry of any table, or an unset reference.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(Content);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Unset,
    Text(Text),
    Record(Arc<dyn ErasedRecord>),
}

trait ErasedRecord: Any {
    /// Compares with `other`, which has the same type because it is in the same table.
    fn compare_to(&self, other: &dyn Any) -> Ordering;
}

impl<T: Ord + Any> ErasedRecord for T {
    fn compare_to(&self, other: &dyn Any) -> Ordering {
        self.cmp(other.downcast_ref().expect("the entries of a table have one type"))
    }
}

impl Ord for dyn ErasedRecord {
    fn cmp(&self, other: &Self) -> Ordering {
        self.compare_to(other)
    }
}

impl PartialOrd for dyn ErasedRecord {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for dyn ErasedRecord {
    fn eq(&self, other: &Self) -> bool {
        self.compare_to(other).is_eq()
    }
}

impl Eq for dyn ErasedRecord {}

impl Entry {
    /// Returns the [`Text`] or the record. Panics unless `T` is the entry type of the table.
    pub fn downcast<T: Any>(&self) -> &T {
        let value: &dyn Any = match &self.0 {
            Content::Unset => &(),
            Content::Text(text) => text,
            Content::Record(record) => &**record,
        };
        value.downcast_ref().expect("the entries of a table have one type")
    }
}

impl From<Text> for Entry {
    fn from(text: Text) -> Self {
        Self(Content::Text(text))
    }
}

impl<T: Ord + Any> From<Ref<T>> for Entry {
    fn from(reference: Ref<T>) -> Self {
        Self(reference.0.map_or(Content::Unset, |record| Content::Record(record)))
    }
}

impl TableEntry for Entry {
    fn from_hash(hash: u64) -> Self {
        Text::from_hash(hash).into()
    }

    fn as_name(&self) -> Option<Name<'_>> {
        if let Content::Text(text) = &self.0 { Some(text.as_name()) } else { None }
    }

    fn is_unset(&self) -> bool {
        matches!(self.0, Content::Unset)
    }
}
