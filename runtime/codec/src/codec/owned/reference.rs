//! A resolved reference to an entry of a table of records.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

/// The record that a `ref` field refers to. The default is unset, which a writer rejects if the
/// field is stored. The references that a reader resolves to one entry share that record.
///
/// ```
/// use sampleprof_codec_runtime::codec::owned::Ref;
///
/// let original = Ref::from(vec![1]);
/// let mut copy = original.clone();
/// copy.get_mut().unwrap().push(2);
/// assert_eq!((original.get(), copy.get()), (Some(&vec![1]), Some(&vec![1, 2])));
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Ref<T>(pub(super) Option<Arc<T>>);

impl<T: Clone> Ref<T> {
    /// The record, or `None` if the reference is unset.
    pub fn get(&self) -> Option<&T> {
        self.0.as_deref()
    }

    /// The record, which is first cloned if another reference shares it.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.0.as_mut().map(Arc::make_mut)
    }
}

impl<T> From<T> for Ref<T> {
    fn from(record: T) -> Self {
        Self(Some(Arc::new(record)))
    }
}

impl<T: Ord> Ord for Ref<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            // Records can reference other records, so a deep comparison is expensive. Skip it if
            // both references share one record.
            (Some(left), Some(right)) if Arc::ptr_eq(left, right) => Ordering::Equal,
            (left, right) => left.cmp(right),
        }
    }
}

impl<T: Ord> PartialOrd for Ref<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: fmt::Debug> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(record) => record.fmt(f),
            None => f.write_str("Unset"),
        }
    }
}

#[cfg(feature = "serde")]
impl<T: serde::Serialize> serde::Serialize for Ref<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_deref().serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de, T: serde::Deserialize<'de>> serde::Deserialize<'de> for Ref<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<T>::deserialize(deserializer)?.map(Arc::new)))
    }
}
