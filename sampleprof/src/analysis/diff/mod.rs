//! The differences between two profiles.
//!
//! Only content is compared, not format, order or compression, and a name equals its hash. Changes
//! are measured as fractions of each profile's samples, so the length of a run does not affect them.

mod change;
mod top_k;
mod visitor;

use serde::Serialize;

pub use self::change::{Change, ChangeKind, SampleDelta};
use sampleprof_runtime::codec::Name;

use self::change::{cross_multiply, fraction_distance};
pub use self::top_k::TopChanges;
use self::top_k::TopK;
use self::visitor::DiffVisitor;
use super::profile_pair::ProfilePair;
use super::tally::Tally;
use crate::codecs::NameId;
use crate::display::Label;
use crate::display::columns::ratio;
use crate::merge::NameTableUnion;
use crate::parallel;
use crate::profile::Profile;
use crate::storage::Flags;

/// The differences between two profiles. Each pair is the value before and the value after.
///
/// ```
/// use sampleprof::{Profile, diff::Diff};
///
/// let before = Profile::from_bytes("serve:100:1\n 2: 100 parse:100\n")?;
/// assert!(Diff::new([&before, &before.hashed()?], None).same);
///
/// let after = Profile::from_bytes("serve:100:1\n 2: 100 reply:100\n")?;
/// let diff = Diff::new([&before, &after], Some(10));
/// assert_eq!((diff.same, diff.similarity, diff.targets.count), (false, 0.5, 1));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// Whether the profiles have the same content.
    pub same: bool,
    /// The sum, over lines and call targets, of the smaller of the two fractions; from 0 to 1.
    /// Functions whose checksum or source file changed contribute nothing.
    pub similarity: f64,
    /// The total samples.
    pub samples: [u64; 2],
    /// The flags that are set only in the first profile, and only in the second.
    pub flags: [Vec<&'static str>; 2],
    /// The number of symbols that are listed only in the first profile, and only in the second.
    pub symbols: [usize; 2],
    /// The functions that have instances only in the second profile.
    #[serde(rename = "appeared")]
    pub added: TopChanges<SampleDelta>,
    /// The functions that have instances only in the first profile.
    #[serde(rename = "vanished")]
    pub removed: TopChanges<SampleDelta>,
    /// The functions whose fraction of the samples increased.
    #[serde(rename = "warmed")]
    pub hotter: TopChanges<SampleDelta>,
    /// The functions whose fraction of the samples decreased.
    #[serde(rename = "cooled")]
    pub colder: TopChanges<SampleDelta>,
    /// The call sites whose distribution of targets or vtables changed.
    pub targets: TopChanges<Change>,
    /// The inlinees that are in only one profile.
    pub inlining: TopChanges<Change>,
    /// The functions whose checksum changed.
    pub checksums: TopChanges<Change>,
    /// The functions whose source file changed. Only version 3 of GCC's format stores source files.
    pub source_files: TopChanges<Change>,
    /// The functions whose attributes changed.
    pub attributes: TopChanges<Change>,
    /// The top-level functions and contexts that differ in any way.
    pub records: TopChanges<Change>,
}

impl Diff {
    /// Compares two profiles of any kinds, and lists at most `limit` changes of each kind.
    pub fn new(profiles: [&Profile; 2], limit: Option<usize>) -> Self {
        let (pair, tallies) =
            rayon::join(|| ProfilePair::new(profiles), || profiles.map(Tally::new));
        let (source_files, has_new_file) = compare_source_files(profiles, &pair, &tallies, limit);
        let entry_pairs: Vec<_> = pair.join_entries().into_iter().enumerate().collect();
        let flags = profiles[1].flags();
        let create_visitor = || DiffVisitor::new(&pair, &tallies, &has_new_file, flags, limit);
        let visitors = parallel::fold(
            &entry_pairs,
            || (create_visitor(), Default::default()),
            |(visitor, arenas), &(index, entries)| {
                visitor.compare_entries(index, entries, arenas);
                Ok(())
            },
        );
        let mut merged = create_visitor();
        for (visitor, _) in visitors.expect("the closure returns no error") {
            merged.merge_from(visitor);
        }

        let similarity = merged.similarity();
        let [targets, inlining, checksums, attributes, records] = merged.into_changes();
        let [added, removed, hotter, colder] = compare_tallies(&pair, &tallies, limit);
        let flags = find_unique_flags(profiles);
        let symbol_count = NameTableUnion::from_tables(&profiles.map(Profile::symbols)).names.len();
        let symbols = [1, 0].map(|other| symbol_count - profiles[other].symbols().len());
        Self {
            same: records.count == 0
                && source_files.count == 0
                && flags.iter().all(Vec::is_empty)
                && symbols == [0, 0],
            similarity: if records.count == 0 { 1.0 } else { similarity },
            samples: tallies.map(|tally| tally.samples),
            flags,
            symbols,
            added,
            removed,
            hotter,
            colder,
            targets,
            inlining,
            checksums,
            source_files,
            attributes,
            records,
        }
    }
}

/// Lists the names that both profiles assign to source files, but not to the same ones. Also returns
/// whether each name of `pair` is such a name.
fn compare_source_files(
    profiles: [&Profile; 2],
    pair: &ProfilePair,
    tallies: &[Tally; 2],
    limit: Option<usize>,
) -> (TopChanges<Change>, Vec<bool>) {
    let (mut changes, mut has_new_file) = (TopK::new(limit), vec![false; pair.name_count()]);
    if let [Some(before), Some(after)] = profiles.map(|profile| profile.metadata().gcc.as_ref()) {
        for (index, (name, old_files)) in before.source_files.iter().enumerate() {
            if let Some(new_files) =
                after.source_files.get(name).filter(|&files| files != old_files)
                && let [Some(old_id), Some(new_id)] =
                    profiles.map(|profile| profile.find_name(Name::Text(name)))
            {
                let id = pair.combined_id(0, old_id);
                has_new_file[id.index()] = true;
                let fraction = f64::max(
                    ratio(tallies[0][old_id].inclusive, tallies[0].samples),
                    ratio(tallies[1][new_id].inclusive, tallies[1].samples),
                );
                let files = [old_files, new_files]
                    .map(|files| files.iter().cloned().map(Label::from_shared_bytes));
                changes.insert_candidate(fraction, (index, 0), || Change {
                    function: pair.name_label(id),
                    top_level: None,
                    fraction,
                    kind: ChangeKind::SourceFile { files: files.map(Iterator::collect) },
                });
            }
        }
    }
    (changes.into_changes(), has_new_file)
}

/// Lists the functions that were added, were removed, became hotter and became colder.
fn compare_tallies(
    pair: &ProfilePair,
    tallies: &[Tally; 2],
    limit: Option<usize>,
) -> [TopChanges<SampleDelta>; 4] {
    let mut own_samples = vec![[None; 2]; pair.name_count()];
    for (side, tally) in tallies.iter().enumerate() {
        for (name, function) in tally.iter() {
            own_samples[pair.combined_id(side, name).index()][side] = Some(function.own);
        }
    }
    let totals = tallies.each_ref().map(|tally| tally.samples);
    let mut lists = [(); 4].map(|()| TopK::new(limit));
    let [added, removed, hotter, colder] = &mut lists;
    for (index, own) in own_samples.into_iter().enumerate() {
        let samples = own.map(Option::unwrap_or_default);
        let [before, after] = cross_multiply(samples, totals);
        let list = match own {
            [None, Some(_)] => &mut *added,
            [Some(_), None] => &mut *removed,
            _ if before < after => &mut *hotter,
            _ if before > after => &mut *colder,
            _ => continue,
        };
        list.insert_candidate(fraction_distance(samples, totals), (index, 0), || {
            SampleDelta::new(pair.name_label(NameId::new(index)), samples, totals)
        });
    }
    lists.map(TopK::into_changes)
}

/// The flags that only one profile has, except those that describe how names are encoded.
fn find_unique_flags(profiles: [&Profile; 2]) -> [Vec<&'static str>; 2] {
    let names = profiles.map(|profile| {
        let content_flags = Flags { md5: false, uniq: false, ..profile.flags() };
        content_flags.list_enabled()
    });
    [0, 1].map(|side| {
        let is_unique = |name: &&str| !names[1 - side].contains(name);
        names[side].iter().copied().filter(is_unique).collect()
    })
}
