//! The IR of one function, reduced to what matching compares.

use std::collections::BTreeMap;

use sampleprof_runtime::matching::{FlowEquation, Point};

use crate::ir;
use crate::matching::names::Guid;
use crate::matching::site_list::SiteList;

/// The index of a [`FunctionBody`] in its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::matching) struct BodyId(pub(super) usize);

/// A function definition, or an inlined copy of a function.
#[derive(Debug, Default)]
pub(in crate::matching) struct FunctionBody {
    pub(in crate::matching) name: Guid,
    /// The index of the unit that contains this body.
    pub(in crate::matching) unit: usize,
    pub(in crate::matching) site_list: SiteList,
    /// Flow equations over site indices. Each equation is paired with its largest site index, and
    /// the list is sorted by that index.
    pub(in crate::matching) flow_equations: Vec<(usize, FlowEquation)>,
    /// The line offset that a profile records for instructions whose debug line is 0 (unknown).
    pub(in crate::matching) line_zero_offset: i32,
    /// `None` for an inlined copy.
    pub(in crate::matching) definition: Option<Definition>,
    /// The copies inlined into this body, by call site and callee.
    pub(super) inlined_copies: BTreeMap<(Point, Guid), BodyId>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::matching) struct Definition {
    pub(super) attributes: ir::Attributes,
    pub(super) is_local: bool,
    /// Whether the function has local linkage and is defined in the main source file, not in a
    /// header, so that no other file can call it directly.
    pub(in crate::matching) is_file_private: bool,
}

impl FunctionBody {
    pub(in crate::matching) fn find_inlined_copy(
        &self,
        point: Point,
        callee: Guid,
    ) -> Option<BodyId> {
        self.inlined_copies.get(&(point, callee)).copied()
    }
}
