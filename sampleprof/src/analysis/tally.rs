//! The samples of each function, summed over its instances: top-level, inlined and contexts.
//!
//! As in the summary, samples are the counts of lines, not the stored totals, and an inlinee is
//! skipped if its samples are duplicated into its top-level function.

use serde::Serialize;

use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Function};
use crate::parallel;
use crate::profile::Profile;

/// The samples of every function of a profile. Sums saturate at `u64::MAX`.
///
/// ```
/// use sampleprof::{Profile, Tally};
///
/// let profile = Profile::from_bytes("main:30:1\n 1: 10\n 2: parse:20\n  1: 20\nparse:5:1\n 1: 5\n")?;
/// let tally = Tally::new(&profile);
/// let [main, parse] = ["main", "parse"].map(|name| tally[profile.find_name(name).unwrap()]);
/// assert_eq!((main.own, main.inclusive), (10, 30));
/// assert_eq!((parse.own, parse.inlined, tally.samples), (25, 20, 35));
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The sum of the counts of all lines.
    pub samples: u64,
    /// The sum of the counts of all call targets.
    pub calls: u64,
    functions: Vec<FunctionTally>,
}

/// The samples of one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FunctionTally {
    /// The samples of its own lines, in all its instances.
    pub own: u64,
    /// `own` plus the samples of its inlinees and of the contexts in which it is a caller.
    /// Recursive instances count once.
    pub inclusive: u64,
    /// The part of `own` that is in inlined instances.
    pub inlined: u64,
    /// The number of its instances: top-level, inlined and contexts.
    pub copies: u64,
}

/// The partial tally of one thread.
struct TallyBuilder {
    tally: Tally,
    /// For each name, whether it is on the inline stack or in the context that is being counted.
    is_on_stack: Vec<bool>,
}

impl Tally {
    /// Counts the samples of `profile` in parallel.
    pub fn new(profile: &Profile) -> Self {
        let name_count = profile.names().len();
        let create_empty =
            || Self { functions: vec![FunctionTally::default(); name_count], ..Self::default() };
        let create_state = || {
            let (tally, is_on_stack) = (create_empty(), vec![false; name_count]);
            (TallyBuilder { tally, is_on_stack }, Arena::default())
        };
        let builders =
            parallel::fold(profile.functions(), create_state, |(builder, arena), entry| {
                arena.clear();
                let samples = builder.count_function(&profile.decode(entry, arena), arena, false);
                add_saturating(&mut builder.tally.samples, samples);
                let frames = profile.frames(entry).iter();
                builder.count_callers(frames.map(|frame| frame.name), entry.name, samples);
                Ok(())
            });
        let tallies = builders.expect("the closure returns no error").into_iter();
        (tallies.map(|(builder, _)| builder.tally))
            .reduce(Self::merge_from)
            .unwrap_or_else(create_empty)
    }

    /// The functions that have an instance or occur in a context, in name order. Names that are
    /// only call targets are skipped.
    pub fn iter(&self) -> impl Iterator<Item = (NameId, FunctionTally)> {
        (self.functions.iter().enumerate())
            .filter(|(_, function)| function.copies > 0 || function.inclusive > 0)
            .map(|(index, &function)| (NameId::new(index), function))
    }

    fn merge_from(mut self, other: Self) -> Self {
        add_saturating(&mut self.samples, other.samples);
        add_saturating(&mut self.calls, other.calls);
        for (sum, function) in self.functions.iter_mut().zip(other.functions) {
            add_saturating(&mut sum.own, function.own);
            add_saturating(&mut sum.inclusive, function.inclusive);
            add_saturating(&mut sum.inlined, function.inlined);
            add_saturating(&mut sum.copies, function.copies);
        }
        self
    }
}

impl std::ops::Index<NameId> for Tally {
    type Output = FunctionTally;

    fn index(&self, name: NameId) -> &FunctionTally {
        &self.functions[name.index()]
    }
}

impl TallyBuilder {
    /// Counts one instance of a function, and returns its inclusive samples.
    fn count_function(&mut self, function: &Function, arena: &Arena, is_inlined: bool) -> u64 {
        let (name, mut own) = (function.name.index(), 0);
        for line in &arena[function.lines] {
            add_saturating(&mut own, line.count);
            for target in &arena[line.targets] {
                add_saturating(&mut self.tally.calls, target.count);
            }
        }
        let is_recursive = std::mem::replace(&mut self.is_on_stack[name], true);
        let mut inclusive = own;
        for inlinee in function.non_duplicated_inlinees(arena) {
            add_saturating(&mut inclusive, self.count_function(inlinee, arena, true));
        }
        self.is_on_stack[name] = is_recursive;

        let tally = &mut self.tally.functions[name];
        add_saturating(&mut tally.own, own);
        add_saturating(&mut tally.inclusive, if is_recursive { 0 } else { inclusive });
        add_saturating(&mut tally.inlined, if is_inlined { own } else { 0 });
        tally.copies += 1;
        inclusive
    }

    /// Adds the `samples` of a context once to each distinct name in `frames` other than `leaf`.
    fn count_callers(
        &mut self,
        frames: impl Iterator<Item = NameId> + Clone,
        leaf: NameId,
        samples: u64,
    ) {
        for name in frames.clone().filter(|&name| name != leaf) {
            if !std::mem::replace(&mut self.is_on_stack[name.index()], true) {
                add_saturating(&mut self.tally.functions[name.index()].inclusive, samples);
            }
        }
        frames.for_each(|name| self.is_on_stack[name.index()] = false);
    }
}

#[inline]
pub(crate) fn add_saturating(sum: &mut u64, samples: u64) {
    *sum = sum.saturating_add(samples);
}
