//! The [`Profile`] type.

use std::cmp::Ordering;
use std::sync::Arc;

use sampleprof_runtime::codec::{Id, Limits, Name, NameTable};
use sampleprof_runtime::hooks::md5;

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Frame, Function, table};
use crate::error::Result;
use crate::merge::{
    ChecksumConflict, EngineOptions, MergedProfile, NameTableUnion, merge_profiles,
};
use crate::storage::{
    Entry, Flags, FunctionStore, ProfileMetadata, ProfileStatistics, UnmergedProfile, Weight,
    contains_unique_suffix,
};
use crate::warning::Warning;

/// A sample profile of any kind. Cloning it is cheap.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    store: Arc<FunctionStore>,
    statistics: Arc<ProfileStatistics>,
    metadata: ProfileMetadata,
}

impl From<MergedProfile> for Profile {
    /// `merged` must be [normalized](Merged::normalize).
    fn from(merged: MergedProfile) -> Self {
        Self { store: merged.store, statistics: merged.statistics, metadata: merged.metadata }
    }
}

impl From<&Profile> for UnmergedProfile {
    fn from(profile: &Profile) -> Self {
        Self::new(profile.store.clone(), profile.metadata.clone())
    }
}

impl UnmergedProfile {
    /// Sorts the functions, and sums repeated records under `policy`.
    pub(crate) fn into_profile(self, policy: ChecksumConflict) -> Result<Profile> {
        let options = EngineOptions {
            denominator: Weight::find_common_denominator([self.weight].into_iter()),
            ..policy.into()
        };
        let merged = merge_profiles(&[self], &options)?;
        Ok(merged.normalize(policy)?.into())
    }
}

impl Profile {
    #[inline]
    pub(crate) fn store(&self) -> &Arc<FunctionStore> {
        &self.store
    }

    #[inline]
    pub(crate) fn statistics(&self) -> &Arc<ProfileStatistics> {
        &self.statistics
    }

    #[inline]
    pub(crate) fn metadata(&self) -> &ProfileMetadata {
        &self.metadata
    }

    pub(crate) fn metadata_mut(&mut self) -> &mut ProfileMetadata {
        &mut self.metadata
    }

    /// The entries, for reordering. A reordered profile is only valid for writing.
    pub(crate) fn functions_mut(&mut self) -> &mut [Entry] {
        &mut Arc::make_mut(&mut self.store).entries
    }

    /// The top-level functions, by descending total and then by name or context.
    pub fn functions(&self) -> &[Entry] {
        &self.store.entries
    }

    /// Whether there are no functions.
    pub fn is_empty(&self) -> bool {
        self.functions().is_empty()
    }

    /// Decodes one of [`functions`](Self::functions), and appends its lists to `arena`.
    ///
    /// # Panics
    ///
    /// May panic, or return another function, if `entry` is from another profile.
    ///
    /// # Examples
    ///
    /// ```
    /// use sampleprof::{Arena, Profile};
    ///
    /// let profile = Profile::from_bytes("main:30:1\n 1: 10\n 2: parse:20\n  1: 20\n")?;
    /// let mut arena = Arena::default();
    /// let main = profile.decode(&profile.functions()[0], &mut arena);
    /// let inlinee = main.view(&arena).inlinees().next().unwrap();
    /// assert_eq!((profile.name(inlinee.name), inlinee.total), ("parse".into(), 20));
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    #[inline]
    pub fn decode(&self, entry: &Entry, arena: &mut Arena) -> Function {
        let record = self.store.decode(entry, arena);
        record.expect("the entry belongs to this profile").function
    }

    /// The name with `id`. An id from another profile may panic or return the wrong name.
    #[inline]
    pub fn name(&self, id: NameId) -> Name<'_> {
        self.store.names.get(id)
    }

    /// All names in use, sorted: first the hashes whose text is unknown, then the strings.
    pub fn names(&self) -> &NameTable<table::Names> {
        &self.store.names
    }

    /// Returns the id of `name` or, failing that, of its MD5 hash.
    pub fn find_name<'a>(&self, name: impl Into<Name<'a>>) -> Option<NameId> {
        let search = |name| {
            let (mut low, mut high) = (0, self.names().len());
            while low < high {
                let middle = low.midpoint(high);
                match self.name(Id::new(middle)).cmp(&name) {
                    Ordering::Less => low = middle + 1,
                    Ordering::Equal => return Some(Id::new(middle)),
                    Ordering::Greater => high = middle,
                }
            }
            None
        };
        let name = name.into();
        let by_hash = || search(Name::Hash(name.hash_with(md5::digest)));
        search(name).or_else(|| self.names().has_hashes().then(by_hash)?)
    }

    /// The calling context of `entry`, outermost frame first, or no frames if the profile has no
    /// contexts. May panic if `entry` belongs to another profile.
    #[inline]
    pub fn frames(&self, entry: &Entry) -> &[Frame] {
        if self.flags().contexts { self.store.contexts.get(entry.context) } else { &[] }
    }

    /// The [`frames`](Self::frames) without the leaf, which is the function itself.
    #[inline]
    pub(crate) fn callers(&self, entry: &Entry) -> &[Frame] {
        (self.frames(entry).split_last()).map_or(&[], |(_, callers)| callers)
    }

    /// The flags of the profile.
    pub fn flags(&self) -> Flags {
        self.metadata.flags
    }

    /// The limits that the profile was read or built with. Derived profiles inherit them.
    pub fn limits(&self) -> Limits {
        self.metadata.limits
    }

    /// Sets or clears the flag that the profile covers only part of the program.
    #[doc(alias = "setPartialProfile")]
    pub fn set_partial(&mut self, partial: bool) {
        self.metadata.flags.partial = partial;
    }

    /// Whether some name has, or had before it was hashed, a `.__uniq.` suffix.
    pub fn has_unique_suffixes(&self) -> bool {
        self.flags().uniq || contains_unique_suffix(self.names())
    }

    /// The symbol list: the sorted names of all functions in the profiled binary, sampled or not.
    pub fn symbols(&self) -> &NameTable<table::Symbols> {
        &self.metadata.symbols
    }

    /// Adds names to the symbol list.
    #[doc(alias = "setProfileSymbolList")]
    pub fn add_symbols<'a>(&mut self, symbols: impl IntoIterator<Item = Name<'a>>) {
        let added: Vec<Name> = symbols.into_iter().collect();
        let union = NameTableUnion::from_lists(vec![self.symbols().iter().collect(), added]);
        self.metadata.symbols = union.to_table().into();
    }

    /// Empties the symbol list.
    pub fn clear_symbols(&mut self) {
        self.metadata.symbols = Arc::default();
    }

    /// The warnings from creating this profile and those that it was derived from.
    pub fn warnings(&self) -> &[Warning] {
        &self.metadata.warnings
    }

    /// Like [`retain`](Self::retain), but leaves the attributes unchanged.
    pub(crate) fn retain_entries(&self, mut keep: impl FnMut(&Entry) -> bool) -> Result<Self> {
        let entries = self.functions().iter().filter(|entry| keep(entry));
        let store = self.store.with_entries(entries.cloned().collect());
        UnmergedProfile::new(store, self.metadata.clone()).into_profile(ChecksumConflict::Error)
    }

    /// Replaces the names of the profile with `names`, also in the symbol list. Records that get
    /// the same name are summed, which fails if their checksums conflict.
    ///
    /// # Panics
    ///
    /// Panics unless `names` has one name for each of [`names`](Self::names).
    pub fn rename<'a>(&self, names: impl IntoIterator<Item = Name<'a>>) -> Result<Self> {
        let names: Vec<_> = names.into_iter().collect();
        let mut unmerged = UnmergedProfile::from(self);
        unmerged.replace_names(names.iter().copied());
        let symbols = self.symbols().iter();
        let symbols = symbols.map(|symbol| match self.find_name(symbol) {
            // Released compilers cannot read a symbol list that contains a hash.
            Some(id) if matches!(names[id.index()], Name::Text(_)) => names[id.index()],
            _ => symbol,
        });
        unmerged.metadata.symbols = Arc::new(symbols.collect());
        unmerged.into_profile(ChecksumConflict::Error)
    }

    /// Replaces every name with its MD5 hash. Fails if records that get the same hash have
    /// conflicting checksums.
    pub fn hashed(&self) -> Result<Self> {
        let mut hashed = match self.names().text() {
            [] => self.clone(),
            _ => {
                let mut unmerged = UnmergedProfile::from(self);
                unmerged
                    .replace_names(self.names().digests(md5::digest).into_iter().map(Name::Hash));
                unmerged.into_profile(ChecksumConflict::Error)?
            }
        };
        hashed.metadata.flags.md5 = true;
        hashed.metadata.flags.uniq = self.has_unique_suffixes();
        Ok(hashed)
    }
}
