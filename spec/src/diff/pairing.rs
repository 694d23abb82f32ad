//! Pairs the items of an old list with those of a new list.

#[derive(Clone, Copy)]
pub(super) enum Pairing<T> {
    Removed(T),
    Both(T, T),
    Added(T),
}

impl<T> Pairing<T> {
    /// Returns the new item, or the old item if it was removed.
    pub fn new_or_old(self) -> T {
        let (Pairing::Added(item) | Pairing::Removed(item) | Pairing::Both(_, item)) = self;
        item
    }
}

/// Pairs each new item with its old counterpart, and then appends the unpaired old items.
pub(super) fn pair_items<'a, T>(
    old: &'a [T],
    new: &'a [T],
    is_same: impl Fn(&T, &T) -> bool,
) -> Vec<Pairing<&'a T>> {
    let mut unpaired: Vec<_> = old.iter().collect();
    let mut pairings = Vec::new();
    for new in new {
        pairings.push(match unpaired.iter().position(|old| is_same(old, new)) {
            Some(index) => Pairing::Both(unpaired.remove(index), new),
            None => Pairing::Added(new),
        });
    }
    pairings.extend(unpaired.into_iter().map(Pairing::Removed));
    pairings
}
