//! The result of matching: the new function for each profile, and the new location for each old
//! location. A function's mapping applies to all its inlined copies and contexts, except for a copy
//! that is matched individually (see [`TargetLocation::body`]).

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use sampleprof_runtime::matching::Point;

use super::names::Guid;
use super::program::BodyId;

#[derive(Debug, Default)]
pub(super) struct MatchResult {
    /// Keyed by old name. Functions that are not in the IR have no entry.
    pub(super) mappings: HashMap<Guid, FunctionMapping>,
    /// Maps old names to new names.
    pub(super) renames: BTreeMap<Guid, Guid>,
    /// Functions known to be deleted, as opposed to defined in units that were not given.
    pub(super) deleted: HashSet<Guid>,
}

/// Maps the locations of one old function to the new program.
#[derive(Debug, Default)]
pub(super) struct FunctionMapping {
    /// The new function that contains the code.
    pub(super) name: Guid,
    /// The new function's checksum, or 0.
    pub(super) checksum: u64,
    /// The index of the new function's unit.
    pub(super) unit: usize,
    /// Whether the old function was deleted and its code was moved into a caller. `name` is then
    /// that caller.
    pub(super) is_merged_into_caller: bool,
    /// The destinations of each line that moves. An empty list drops the line.
    pub(super) lines: HashMap<Point, Vec<TargetLocation>>,
    /// Like `lines`, for each (call site, old callee name).
    pub(super) calls: HashMap<(Point, Guid), Vec<TargetLocation>>,
}

/// A location in the mapped function, or in a new function that it calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct TargetLocation {
    /// The calls that lead to the location, outermost first.
    pub(super) call_path: Vec<CallFrame>,
    /// The location in the last callee of `call_path`, or in the function itself if that is empty.
    pub(super) point: Point,
    /// For a call, the body that the inlinee must be matched against individually: an inlined copy
    /// in the IR, or another instantiation or overload of the old callee.
    pub(super) body: Option<BodyId>,
}

/// A call of a function that is not in the old program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CallFrame {
    pub(super) point: Point,
    pub(super) callee: Guid,
    /// The callee's checksum.
    pub(super) checksum: u64,
    /// Whether the callee's samples become an inlinee rather than a top-level profile.
    pub(super) is_inlined: bool,
}

impl TargetLocation {
    pub(super) fn in_callee(call_path: &[CallFrame], point: Point) -> Self {
        Self { call_path: call_path.to_vec(), point, body: None }
    }

    pub(super) fn in_function(point: Point) -> Self {
        Self { point, ..Self::default() }
    }
}

impl MatchResult {
    pub(super) fn new_name(&self, old: Guid) -> Guid {
        *self.renames.get(&old).unwrap_or(&old)
    }
}
