//! The lines, callees and callers of one function.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::find::find_function;
use super::ranking::TopFunction;
use crate::analysis::tally::{Tally, add_saturating};
use crate::codecs::NameId;
use crate::codecs::llvm::{Arena, Frame, Function, Location};
use crate::display::{DemangledLabel, Place};
use crate::error::Result;
use crate::parallel;
use crate::profile::Profile;

/// One function, summed over all its instances.
///
/// ```
/// use sampleprof::Profile;
/// use sampleprof::top::{Focus, Relation};
///
/// let profile = Profile::from_bytes("main:40:1\n 2: _Z5parsev:30\n  1: 30 scan:7\n")?;
/// let parse = Focus::new(&profile, b"parse")?;
/// assert_eq!((parse.lines[0].samples, parse.callees[0].samples), (30, 7));
/// assert_eq!(parse.callers[0].relation, Relation::Inlined);
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug, Serialize)]
pub struct Focus {
    /// The function and its samples.
    #[serde(flatten)]
    pub function: TopFunction,
    /// Its lines, in source order.
    pub lines: Vec<LineSamples>,
    /// Its call targets and inlinees, by descending samples.
    pub callees: Vec<CallEdge>,
    /// The functions that call or inline it, by descending samples.
    pub callers: Vec<CallEdge>,
}

/// The samples at one location.
#[derive(Clone, Debug, Serialize)]
pub struct LineSamples {
    /// The location.
    #[serde(flatten)]
    pub location: Place,
    /// The sum of its counts over all instances.
    pub samples: u64,
}

/// A call between the selected function and another.
#[derive(Clone, Debug, Serialize)]
pub struct CallEdge {
    /// The other function.
    #[serde(flatten)]
    pub function: DemangledLabel,
    /// The call site in the caller.
    #[serde(flatten)]
    pub location: Place,
    /// How the profile records the call.
    pub relation: Relation,
    /// The count of a call target, or otherwise the inclusive samples of the callee.
    pub samples: u64,
    /// If the caller inlines the function and is itself inlined, the enclosing top-level function.
    #[serde(rename = "inside", skip_serializing_if = "Option::is_none")]
    pub top_level: Option<DemangledLabel>,
}

/// How a profile records a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    /// A call target.
    Called,
    /// An inlinee.
    Inlined,
    /// Adjacent frames of a context.
    Context,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CallKey {
    caller: NameId,
    location: Location,
    callee: NameId,
    relation: Relation,
    top_level: Option<NameId>,
}

/// The lines and calls of the function `name` that one thread has collected.
struct FocusCollector {
    name: NameId,
    lines: SampleSums<Location>,
    calls: SampleSums<CallKey>,
}

struct SampleSums<K>(BTreeMap<K, u64>);

impl Focus {
    /// Analyzes the function that `query` identifies by linkage name, by hash, or by all or part of
    /// its demangled name. Fails if no function matches, or if `query` is ambiguous.
    pub fn new(profile: &Profile, query: &[u8]) -> Result<Self> {
        let tally = Tally::new(profile);
        let name = find_function(profile, &tally, query)?;
        let create_state = || (FocusCollector::new(name), Arena::default());
        let collectors =
            parallel::fold(profile.functions(), create_state, |(collector, arena), entry| {
                arena.clear();
                let samples = collector.visit_function(&profile.decode(entry, arena), None, arena);
                collector.visit_context(profile.frames(entry), samples);
                Ok(())
            })?;
        let mut merged = FocusCollector::new(name);
        for (collector, _) in collectors {
            merged.lines.merge_from(collector.lines);
            merged.calls.merge_from(collector.calls);
        }

        let lines = merged.lines.0.iter().map(|(&location, &samples)| LineSamples {
            location: Place::new(location, profile.flags()),
            samples,
        });
        let mut lines: Vec<_> = lines.collect();
        lines.sort_by_key(|line| line.location);
        Ok(Self {
            function: TopFunction::new(profile, &tally, name),
            lines,
            callees: merged
                .build_edges(profile, |call| (call.caller == name).then_some(call.callee)),
            callers: merged
                .build_edges(profile, |call| (call.callee == name).then_some(call.caller)),
        })
    }
}

impl FocusCollector {
    fn new(name: NameId) -> Self {
        let (lines, calls) = (SampleSums(BTreeMap::new()), SampleSums(BTreeMap::new()));
        Self { name, lines, calls }
    }

    /// Visits `function`, which is inlined into `top_level` if that is set. Returns its inclusive
    /// samples.
    fn visit_function(
        &mut self,
        function: &Function,
        top_level: Option<NameId>,
        arena: &Arena,
    ) -> u64 {
        let call = |location, callee, relation| CallKey {
            caller: function.name,
            location,
            callee,
            relation,
            top_level: None,
        };
        let mut samples = 0;
        for line in &arena[function.lines] {
            add_saturating(&mut samples, line.count);
            if function.name == self.name {
                self.lines.add_samples(line.location, line.count);
            }
            for target in &arena[line.targets] {
                self.record_call(call(line.location, target.name, Relation::Called), target.count);
            }
        }
        for inlinee in function.non_duplicated_inlinees(arena) {
            let inlined = self.visit_function(inlinee, top_level.or(Some(function.name)), arena);
            add_saturating(&mut samples, inlined);
            let mut call = call(inlinee.location, inlinee.name, Relation::Inlined);
            call.top_level = top_level.filter(|_| inlinee.name == self.name);
            self.record_call(call, inlined);
        }
        samples
    }

    /// Records each call in a context once, even if recursion repeats it.
    fn visit_context(&mut self, frames: &[Frame], samples: u64) {
        let calls = frames.windows(2).map(|call| CallKey {
            caller: call[0].name,
            location: call[0].location,
            callee: call[1].name,
            relation: Relation::Context,
            top_level: None,
        });
        let calls: BTreeSet<_> = calls.filter(|call| self.is_relevant(call)).collect();
        calls.into_iter().for_each(|call| self.calls.add_samples(call, samples));
    }

    #[inline]
    fn record_call(&mut self, call: CallKey, samples: u64) {
        if self.is_relevant(&call) {
            self.calls.add_samples(call, samples);
        }
    }

    #[inline]
    fn is_relevant(&self, call: &CallKey) -> bool {
        call.caller == self.name || call.callee == self.name
    }

    /// An edge for each call for which `get_other_end` returns a function.
    fn build_edges(
        &self,
        profile: &Profile,
        get_other_end: impl Fn(&CallKey) -> Option<NameId>,
    ) -> Vec<CallEdge> {
        let edges = self.calls.0.iter().filter_map(|(call, &samples)| {
            Some(CallEdge {
                function: DemangledLabel::from_name_id(profile.store(), get_other_end(call)?),
                location: Place::new(call.location, profile.flags()),
                relation: call.relation,
                samples,
                top_level: call
                    .top_level
                    .map(|name| DemangledLabel::from_name_id(profile.store(), name)),
            })
        });
        let mut edges: Vec<_> = edges.collect();
        edges.sort_by_key(|edge| Reverse(edge.samples));
        edges
    }
}

impl<K: Ord> SampleSums<K> {
    fn add_samples(&mut self, key: K, samples: u64) {
        add_saturating(self.0.entry(key).or_default(), samples);
    }

    fn merge_from(&mut self, other: Self) {
        (other.0.into_iter()).for_each(|(key, samples)| self.add_samples(key, samples));
    }
}
