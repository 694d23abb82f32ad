//! The profile builder.

use sampleprof_runtime::codec::{Interner, Limits, Name};

use super::model::Profile;
use crate::codecs::llvm::{Arena, Frame, Function, table};
use crate::codecs::{ContextId, NameId};
use crate::error::Result;
use crate::merge::ChecksumConflict;
use crate::parallel;
use crate::storage::{
    Entry, Flags, FunctionEncoder, FunctionStore, ProfileMetadata, UnmergedProfile,
};

/// A builder that accepts the functions of a profile one at a time, in any order.
///
/// Ids must come from this builder, or from the profile that it was [created from](Profile::draft).
/// Otherwise [`finish`](Self::finish) may panic.
///
/// ```
/// use sampleprof::{Arena, Draft, Function, Line, Location};
///
/// let (mut draft, mut arena) = (Draft::new(), Arena::default());
/// let location = Location { line: 1, discriminator: 0 };
/// let main = Function {
///     name: draft.name("main"),
///     total: 30,
///     lines: arena.store([Line { location, count: 30, ..Line::default() }]),
///     ..Function::default()
/// };
/// draft.push(&main, &arena)?;
/// draft.push(&main, &arena)?;
/// assert_eq!(draft.finish()?.functions()[0].total, 60);
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias = "ProfileBuilder")]
pub struct Draft {
    /// `None` until a name is interned. Most operations keep the name table of `store`.
    names: Option<Interner<table::Names>>,
    store: FunctionStore,
    encoder: FunctionEncoder,
    metadata: ProfileMetadata,
}

impl Profile {
    /// Builds a profile from the functions that `transform` pushes: any number for each function of
    /// this profile. Runs in parallel. Use a [`Draft`] to add names or contexts, or to change
    /// flags.
    ///
    /// Fails if `transform` does, or as [`Draft::finish`] does.
    ///
    /// ```
    /// use sampleprof::Profile;
    ///
    /// let profile = Profile::from_bytes("hot:30:1\n 1: 30\ncold:1:1\n 1: 1\n")?;
    /// let hot = profile.transform(|function, arena, output| match function.total {
    ///     ..10 => Ok(()),
    ///     _ => output.push(&function, arena),
    /// })?;
    /// assert_eq!(hot.functions().len(), 1);
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn transform(
        &self,
        transform: impl Fn(Function, &mut Arena, &mut FunctionEncoder) -> Result<()> + Sync,
    ) -> Result<Self> {
        let mut draft = self.draft();
        draft.extend(self, self.functions(), transform)?;
        draft.finish()
    }

    /// Creates a builder with this profile's names, contexts, flags, symbol list and limits, but no
    /// functions. This profile's ids are valid in it.
    pub fn draft(&self) -> Draft {
        let mut draft = Draft::with_limits(self.limits());
        draft.store.names = self.names().clone();
        draft.store.contexts = self.store().contexts.clone();
        draft.metadata = self.metadata().clone();
        draft
    }

    /// Like [`draft`](Self::draft), but functions are keyed by name even if this profile has
    /// contexts.
    pub fn draft_without_contexts(&self) -> Draft {
        let mut draft = self.draft();
        draft.store.contexts = Default::default();
        draft.flags().contexts = false;
        draft
    }
}

impl Default for Draft {
    fn default() -> Self {
        Self::new()
    }
}

impl Draft {
    /// Creates an empty builder with no flags set.
    pub fn new() -> Self {
        Self::with_limits(Limits::default())
    }

    /// Like [`new`](Self::new), with custom `limits`, such as the inlining depth.
    pub fn with_limits(limits: Limits) -> Self {
        Self {
            names: None,
            store: FunctionStore::default(),
            encoder: FunctionEncoder::new(false, limits),
            metadata: ProfileMetadata { limits, ..ProfileMetadata::default() },
        }
    }

    /// The flags. [`Flags::contexts`] selects whether functions are keyed by `context` or by
    /// `name`.
    pub fn flags(&mut self) -> &mut Flags {
        &mut self.metadata.flags
    }

    pub(crate) fn metadata_mut(&mut self) -> &mut ProfileMetadata {
        &mut self.metadata
    }

    /// Interns `name` and returns its id.
    #[inline]
    pub fn name<'a>(&mut self, name: impl Into<Name<'a>>) -> NameId {
        self.interner().intern(name.into())
    }

    /// The name interner, which is created on first use.
    #[inline]
    pub(crate) fn interner(&mut self) -> &mut Interner<table::Names> {
        self.names.get_or_insert_with(|| {
            let mut interner = Interner::default();
            self.store.names.iter().for_each(|name| _ = interner.intern(name));
            interner
        })
    }

    /// Adds a calling context, outermost frame first, and returns its id. Panics if `frames` is
    /// empty.
    pub fn context(&mut self, frames: &[Frame]) -> ContextId {
        self.store.contexts.push(frames.iter().copied())
    }

    /// Adds a top-level function. Fails and panics as
    /// [`FunctionEncoder::push`](crate::FunctionEncoder::push) does.
    #[doc(alias = "writeSample")]
    pub fn push(&mut self, function: &Function, arena: &Arena) -> Result<()> {
        self.encoder.push(function, arena)
    }

    /// Adds the functions that `transform` pushes for each of `entries`. Runs in parallel, and
    /// fails if `transform` does. May panic if an entry does not belong to `profile`.
    pub fn extend(
        &mut self,
        profile: &Profile,
        entries: &[Entry],
        transform: impl Fn(Function, &mut Arena, &mut FunctionEncoder) -> Result<()> + Sync,
    ) -> Result<()> {
        let total_bytes: usize = entries.iter().map(Entry::encoded_size).sum();
        self.extend_chunks(
            &parallel::split_into_chunks(entries, total_bytes / parallel::target_chunk_count()),
            |chunk, arena, encoder| {
                chunk.iter().try_for_each(|entry| {
                    arena.clear();
                    transform(profile.decode(entry, arena), arena, encoder)
                })
            },
        )
    }

    /// Adds the functions that `transform` pushes for each chunk. The order of `chunks` is
    /// preserved, because it determines which of two conflicting records is first.
    pub(crate) fn extend_chunks(
        &mut self,
        chunks: &[&[Entry]],
        transform: impl Fn(&[Entry], &mut Arena, &mut FunctionEncoder) -> Result<()> + Sync,
    ) -> Result<()> {
        let (has_contexts, limits) = (self.metadata.flags.contexts, self.metadata.limits);
        let encode_chunk = |arena: &mut Arena, chunk: &&[Entry]| {
            let mut encoder = FunctionEncoder::new(has_contexts, limits);
            transform(chunk, arena, &mut encoder).map(|()| encoder)
        };
        parallel::map_ordered(chunks, Arena::default, encode_chunk, |encoder| {
            self.store.append_encoded(encoder);
        })
        .map(drop)
    }

    /// Sorts the profile, sums duplicates and removes unused names. Fails if records of one
    /// function have different checksums.
    pub fn finish(self) -> Result<Profile> {
        self.into_unmerged().into_profile(ChecksumConflict::Error)
    }

    pub(crate) fn into_unmerged(mut self) -> UnmergedProfile {
        let sorted = self.names.map(|interner| interner.sorted());
        let (names, name_id_map) = sorted.unzip();
        self.store.names = names.unwrap_or(self.store.names);
        self.store.append_encoded(self.encoder);
        UnmergedProfile { name_id_map, ..UnmergedProfile::new(self.store, self.metadata) }
    }
}
