//! The table of calling contexts.

use std::sync::Arc;

use crate::codecs::llvm::{Frame, Location};
use crate::codecs::{ContextId, NameId};

/// Calling contexts, stored contiguously. Each has at least one frame, and its last frame has
/// location 0. Clones are copy-on-write.
#[derive(Clone, Debug, Default)]
pub(crate) struct ContextTable {
    pub frames: Arc<Vec<Frame>>,
    end_indexes: Arc<Vec<usize>>,
}

impl ContextTable {
    pub fn len(&self) -> usize {
        self.end_indexes.len()
    }

    #[inline]
    pub fn get(&self, id: ContextId) -> &[Frame] {
        let start = id.index().checked_sub(1).map_or(0, |previous| self.end_indexes[previous]);
        &self.frames[start..self.end_indexes[id.index()]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Frame]> {
        (0..self.len()).map(|index| self.get(ContextId::new(index)))
    }

    /// Reserves capacity for `context_count` more contexts with `frame_count` frames in total.
    pub fn reserve(&mut self, context_count: usize, frame_count: usize) {
        Arc::make_mut(&mut self.end_indexes).reserve_exact(context_count);
        Arc::make_mut(&mut self.frames).reserve_exact(frame_count);
    }

    /// Appends a context without deduplicating it. Panics if `frames` is empty.
    pub fn push(&mut self, frames: impl IntoIterator<Item = Frame>) -> ContextId {
        let all_frames = Arc::make_mut(&mut self.frames);
        let start = all_frames.len();
        all_frames.extend(frames);
        // The leaf frame has no call site, so its location must not distinguish contexts.
        let leaf = all_frames[start..].last_mut().expect("a context must have at least one frame");
        leaf.location = Location::default();
        Arc::make_mut(&mut self.end_indexes).push(all_frames.len());
        ContextId::new(self.len() - 1)
    }
}

impl<'a> FromIterator<&'a [Frame]> for ContextTable {
    fn from_iter<I: IntoIterator<Item = &'a [Frame]>>(contexts: I) -> Self {
        let mut table = Self::default();
        for frames in contexts {
            table.push(frames.iter().copied());
        }
        table
    }
}

/// Translates the name ids of `frames` through `name_map`.
#[inline]
pub(crate) fn remap_frames(frames: &[Frame], name_map: &[NameId]) -> impl Iterator<Item = Frame> {
    frames.iter().map(|frame| Frame { name: name_map[frame.name.index()], ..*frame })
}
