//! The properties of options, tables and layouts that generated declarations need.

use sampleprof_spec::ir::{Layout, SectionId, TableId};
use sampleprof_spec::plan::Wire;

use super::context::TargetContext;

/// A generated constant for a spec option.
pub(crate) struct OptionConstant<'a> {
    pub constant: &'a str,
    pub name: &'a str,
    pub doc: &'a str,
}

impl TargetContext<'_> {
    pub fn options(&self) -> impl Iterator<Item = OptionConstant<'_>> {
        self.spec.options().map(|option| OptionConstant {
            constant: &self.names.switches[option.0],
            name: &self.spec[option].name,
            doc: &self.spec[option].doc,
        })
    }

    /// Whether any container stores the strings of `table` as hashes.
    pub fn may_be_hashed(&self, table: TableId) -> bool {
        let mut wires = (self.spec.containers()).flat_map(|named| named.table_wires(table));
        wires.any(|wire| matches!(wire.element_wire(), Wire::Hash { .. } | Wire::Spans { .. }))
    }
}

/// Returns the section kind, group and rank (position in the file) of each slot of `layout`.
pub(crate) fn layout_slots(layout: &Layout) -> impl Iterator<Item = (SectionId, u64, usize)> {
    layout.slots.iter().enumerate().map(|(position, slot)| {
        let rank = layout.byte_order.iter().position(|&other| other == position);
        (slot.section, slot.group, rank.expect("a layout orders every slot"))
    })
}
