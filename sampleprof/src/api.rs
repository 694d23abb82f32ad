//! The methods of [`Profile`] that need the layers above it. Each delegates to a free function, which
//! is what other modules call.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::Path;

use bytes::Bytes;
use sampleprof_runtime::codec::Name;
use sampleprof_runtime::pruning::Strategy;

use crate::analysis::show;
use crate::error::Result;
use crate::format::Format;
use crate::io::{self, read_file, replace_file};
use crate::load::{self, Input, MergeOptions};
use crate::merge::ChecksumConflict;
use crate::profile::{Draft, Profile};
use crate::prune::{self, Pruned};
use crate::read::ReadOptions;
use crate::storage::Entry;
use crate::transform::{self, BaseProfiles, Pattern, Remapping};
use crate::warning::Warning;
use crate::write::{self, WriteOptions};

impl Profile {
    /// Reads a file in any format; `-` is standard input. Fails if any part of it cannot be read,
    /// with an error that has the path and the line or offset.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &ReadOptions::default())
    }

    /// Like [`open`](Self::open), with custom `options`.
    pub fn open_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        load::merge(&[Input::file(path.as_ref())], &options.clone().into())
    }

    /// Reads a profile in any format from memory. Fails if it is invalid or exceeds the default
    /// limits.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        load::read_bytes(bytes.into())
    }

    /// Returns the profile with only the top-level functions that `keep` accepts.
    ///
    /// Inlinees that were duplicated into a removed function lose that attribute, so their samples
    /// still count once.
    pub fn retain(&self, keep: impl FnMut(&Entry) -> bool) -> Result<Self> {
        transform::retain_functions(self, keep)
    }

    /// Returns the top-level functions that `keep` matches and `drop` does not. Their inlinees and
    /// call targets are unchanged. Removed functions that had samples are also removed from the
    /// symbol list, so that a compiler does not treat them as cold. Fails as [`Pattern::matches`]
    /// does.
    ///
    /// ```
    /// let profile = sampleprof::Profile::from_bytes("read_a:3:0\nread_b:2:0\nwrite:1:0\n")?;
    /// let filtered = profile.filter(Some(&"^read".parse()?), Some(&"_b$".parse()?))?;
    /// assert_eq!(filtered.to_text()?, "read_a:3:0\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn filter(&self, keep: Option<&Pattern>, drop: Option<&Pattern>) -> Result<Self> {
        transform::filter_functions(self, keep, drop)
    }

    /// Sums each function's contexts or, in a profile without contexts, its inlined copies.
    ///
    /// Each inlined copy is replaced with a call, and every head count becomes an
    /// [estimate](crate::Function::estimated_head), since inlined copies have none. Context
    /// attributes are cleared. An inlinee that is duplicated into its base profile becomes a call,
    /// and is not counted again. Fails if checksums conflict.
    ///
    /// ```
    /// use sampleprof::{ChecksumConflict, Profile};
    ///
    /// let profile = Profile::from_bytes("main:90:1\n 1: 10\n 2: f:80\n  1: 5\n  2: 75\n")?;
    /// let flat = profile.flatten(ChecksumConflict::Error)?;
    /// assert_eq!(flat.to_text()?, "f:80:5\n 1: 5\n 2: 75\nmain:15:10\n 1: 10\n 2: 5 f:5\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn flatten(&self, policy: ChecksumConflict) -> Result<Self> {
        transform::flatten_profile(self, policy)
    }

    /// Converts each context to an inlinee of its caller's context, where it replaces the call. If
    /// the caller has no context, it is summed into its function's top-level record.
    ///
    /// A profile without contexts is unchanged. Fails if checksums conflict, or if inlinees would
    /// nest deeper than the [limits](Self::limits) allow.
    ///
    /// ```
    /// use sampleprof::{BaseProfiles, ChecksumConflict, Profile};
    ///
    /// let profile = Profile::from_bytes("[main]:15:1\n 1: 10\n 2: 5 f:5\n[main:2 @ f]:80:5\n 1: 80\n")?;
    /// let nested = profile.nest(BaseProfiles::Unnested, ChecksumConflict::Error)?;
    /// assert_eq!(nested.to_text()?, "main:90:1\n 1: 10\n 2: f:80\n  1: 80\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn nest(&self, bases: BaseProfiles, policy: ChecksumConflict) -> Result<Self> {
        transform::nest_contexts(self, bases, policy)
    }

    /// Truncates each context whose total is below `threshold` to its last `frame_count` frames,
    /// and sums those that become equal. Their attributes, which applied to the full context, are
    /// cleared.
    ///
    /// A profile without contexts is unchanged. Fails if checksums conflict.
    ///
    /// ```
    /// use std::num::NonZeroUsize;
    /// use sampleprof::{ChecksumConflict, Profile};
    ///
    /// let profile = Profile::from_bytes("[a:1 @ f]:900:0\n[b:1 @ f]:2:0\n[c:1 @ f]:3:0\n")?;
    /// let merged = profile.merge_cold_contexts(10, NonZeroUsize::MIN, ChecksumConflict::Error)?;
    /// assert_eq!(merged.to_text()?, "[a:1 @ f]:900:0\n[f]:5:0\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn merge_cold_contexts(
        &self,
        threshold: u64,
        frame_count: NonZeroUsize,
        policy: ChecksumConflict,
    ) -> Result<Self> {
        transform::merge_cold_contexts(self, threshold, frame_count, policy)
    }

    /// Removes each context whose total is below `threshold`. A profile without contexts is
    /// unchanged.
    ///
    /// ```
    /// let profile = sampleprof::Profile::from_bytes("[a:1 @ f]:900:0\n[b:1 @ f]:2:0\n")?;
    /// assert_eq!(profile.trim_cold_contexts(10)?.to_text()?, "[a:1 @ f]:900:0\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn trim_cold_contexts(&self, threshold: u64) -> Result<Self> {
        transform::trim_cold_contexts(self, threshold)
    }

    /// Renames functions according to `remapping`. Records that get the same name are summed, which
    /// fails if their checksums conflict. See also [`MergeOptions::remapping`].
    ///
    /// ```
    /// use sampleprof::{ChecksumConflict, Profile, Remapping};
    ///
    /// let profile = Profile::from_bytes("main:9:1\n 1: 9 old:9\nold:4:9\nnew:1:1\n")?;
    /// let renamed = profile.remap(&Remapping::parse(b"old new\n")?, ChecksumConflict::Error)?;
    /// assert_eq!(renamed.to_text()?, "main:9:1\n 1: 9 new:9\nnew:5:10\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn remap(&self, remapping: &Remapping, policy: ChecksumConflict) -> Result<Self> {
        transform::remap_names(self, remapping, policy)
    }

    /// Replaces each hash with its name, if that is in the profile's symbol list or in `symbols`.
    /// `symbols` has one name per line, or is the output of `nm` in any of its formats. Fails if
    /// `symbols` is not text.
    ///
    /// ```
    /// let hashed = sampleprof::Profile::from_bytes("main:30:1\n 1: 30\n")?.hashed()?;
    /// let named = hashed.unhashed(b"0000000000001139 T main\n")?;
    /// assert_eq!(named.name(named.functions()[0].name), "main".into());
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn unhashed(&self, symbols: &[u8]) -> Result<Self> {
        transform::unhash_names(self, symbols)
    }

    /// The top-level functions that match `query`, in profile order.
    ///
    /// `query` is either a name or a decimal hash, which matches all contexts of that function, or
    /// one context, with or without brackets.
    ///
    /// ```
    /// let profile = sampleprof::Profile::from_bytes("[a:1 @ f]:8:0\n 1: 8\n[b:2 @ f]:2:0\n 1: 2\n")?;
    /// assert_eq!(profile.select(b"f").len(), 2);
    /// assert_eq!(profile.hashed()?.select(b"[b:2 @ f]")[0].total, 2);
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    pub fn select(&self, query: &[u8]) -> Vec<Entry> {
        show::select_functions(self, query)
    }

    /// Adds the names in a file to the symbol list; `-` is standard input. The file has one name per
    /// line, or is the output of `nm`. Fails if it cannot be read, is not text, or has a demangled
    /// name or one that exceeds the limit.
    pub fn add_listed_symbols(&mut self, list: impl AsRef<Path>) -> Result<()> {
        let text = read_file(list.as_ref())?;
        let names = io::parse_symbol_list(&text, &self.limits());
        self.add_symbols(names.map_err(|error| error.in_file(list))?.into_iter().map(Name::Text));
        Ok(())
    }

    /// Writes the profile to `path`, which is [replaced](replace_file) only once the output is
    /// complete. Returns warnings and fails as [`write_to`](Self::write_to) does.
    pub fn save(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<Vec<Warning>> {
        replace_file(path, |output| self.write_to(output, options))
    }

    /// The format in which `options` write this profile. Fails as [`write_to`](Self::write_to) does.
    pub fn output_format(&self, options: &WriteOptions) -> Result<Format> {
        write::select_format(self, options)
    }

    /// Formats the profile as text, for inspection. Invalid UTF-8 is replaced, and warnings about
    /// omitted data are discarded. Fails as [`write_to`](Self::write_to) does.
    pub fn to_text(&self) -> Result<String> {
        let mut text = Vec::new();
        self.write_to(&mut text, &WriteOptions::new(Format::Text))?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    /// Writes the profile to `output` without seeking, and returns warnings about omitted data.
    ///
    /// Fails on an I/O error, if a compiler would misread the result, or if unrecognized input data
    /// would be discarded.
    pub fn write_to(
        &self,
        output: impl Write + Send,
        options: &WriteOptions,
    ) -> Result<Vec<Warning>> {
        write::write_profile(self, output, options)
    }

    /// Prunes the profile with `strategy`, so that it fits in `limit` bytes when written with
    /// `options`.
    ///
    /// Fails as [`write_to`](Self::write_to) does, and with
    /// [`TooSmallLimit`](crate::Error::TooSmallLimit) if no function fits. The symbol list is never
    /// pruned.
    ///
    /// ```
    /// use sampleprof::{Format, Profile, WriteOptions, pruning};
    ///
    /// let profile = Profile::from_bytes("hot:99:1\n 1: 99\ncold:1:1\n 1: 1\n")?;
    /// let options = WriteOptions::new(Format::Text);
    /// let pruned = profile.prune_to(20, &options, &pruning::Exact)?;
    ///
    /// let mut text = Vec::new();
    /// pruned.profile.write_to(&mut text, &options)?;
    /// assert_eq!(text, b"hot:99:1\n 1: 99\n");
    /// # Ok::<(), sampleprof::Error>(())
    /// ```
    #[doc(alias = "writeWithSizeLimit")]
    pub fn prune_to(
        &self,
        limit: u64,
        options: &WriteOptions,
        strategy: &dyn Strategy,
    ) -> Result<Pruned> {
        prune::prune_profile(self, limit, options, strategy)
    }

    /// The number of bytes that [`write_to`](Self::write_to) would write. It has the same cost and
    /// errors.
    pub fn file_size(&self, options: &WriteOptions) -> Result<u64> {
        prune::measure_file_size(self, options)
    }
}

impl Draft {
    /// Like [`finish`](Self::finish), but resolves checksum conflicts as `options` specify.
    pub fn finish_with(self, options: &MergeOptions) -> Result<Profile> {
        self.into_unmerged().into_profile(options.checksum_conflict)
    }
}
