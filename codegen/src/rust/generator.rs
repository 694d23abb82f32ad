//! The state that all parts of the Rust back end share.

use sampleprof_spec::ir::Spec;

/// Emits the items for one spec. Each sibling module adds the methods for one kind of item.
#[derive(Clone, Copy)]
pub(super) struct Generator<'a> {
    pub spec: &'a Spec,
    /// Whether the output goes into a submodule, where row types need a `super::` prefix.
    pub in_submodule: bool,
}
