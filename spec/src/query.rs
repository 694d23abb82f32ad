//! Queries on the IR that the checks and the back ends share. See the
//! [terminology](crate#terminology) for plan, form, wire, extent and measure.

use crate::ir::{
    Container, Directory, Field, FieldId, FormId, HookKind, Layout, Role, Section, Shape, Slot,
    Spec, SwitchId, SwitchSource, Table, TableId,
};
use crate::plan::{Condition, Encoding, Extent, Index, Int, Step, Wire};

impl Step {
    /// Returns the step lists that are nested directly in this step.
    pub fn branches(&self) -> Vec<&[Step]> {
        match self {
            Step::If { then, otherwise, .. } => vec![then, otherwise],
            Step::Sized { steps, .. } => vec![steps],
            Step::Blocks { blocks, .. } => blocks.iter().map(|block| &*block.steps).collect(),
            _ => Vec::new(),
        }
    }

    /// Iterates over the steps of `plan` at every depth, in preorder.
    pub fn walk_preorder(plan: &[Step]) -> impl Iterator<Item = &Step> {
        let mut pending: Vec<&Step> = plan.iter().rev().collect();
        std::iter::from_fn(move || {
            let step = pending.pop()?;
            pending.extend(step.branches().into_iter().flatten().rev());
            Some(step)
        })
    }

    /// Returns the table that this step references, ignoring nested steps and records.
    pub fn referenced_table(&self) -> Option<TableId> {
        match self {
            Step::Index(index) => Some(index.table),
            Step::Field { wire, .. } => match wire.element_wire() {
                Wire::Ref { table, .. } => Some(*table),
                _ => None,
            },
            _ => None,
        }
    }

    /// Iterates over the field and wire of each [`Step::Field`] in `plan`, at every depth.
    pub fn stored_fields(plan: &[Step]) -> impl Iterator<Item = (FieldId, &Wire)> {
        Step::walk_preorder(plan).filter_map(|step| match step {
            Step::Field { field, wire, .. } => Some((*field, wire)),
            _ => None,
        })
    }

    /// Iterates over the names of the measures in `plan`, at every depth.
    pub fn measure_names(plan: &[Step]) -> impl Iterator<Item = &str> {
        Step::walk_preorder(plan).filter_map(|step| match step {
            Step::Measure { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }
}

impl Wire {
    /// Returns the element wire of a list, or `self` for any other wire.
    pub fn element_wire(&self) -> &Wire {
        match self {
            Wire::List { element, .. } => element,
            other => other,
        }
    }

    /// Returns the form of a record, a list of records or a stream.
    pub fn record_form(&self) -> Option<FormId> {
        match self.element_wire() {
            Wire::Record(form) | Wire::Stream(form) => Some(*form),
            _ => None,
        }
    }
}

impl Extent {
    /// Returns the name of the measure that stores this extent.
    pub fn measure_name(&self) -> Option<&str> {
        match self {
            Extent::Measured { name, .. } | Extent::UpTo { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl Int {
    /// Returns the maximum representable value.
    pub fn max_value(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Returns the size in bytes, or `None` for a variable-length encoding.
    pub fn fixed_width(self) -> Option<usize> {
        (self.encoding != Encoding::Uleb).then_some(usize::from(self.bits / 8))
    }
}

impl Condition {
    /// Evaluates the condition for `version`. Returns `None` if it also depends on a switch or a
    /// field.
    pub fn evaluate_for_version(&self, version: u64) -> Option<bool> {
        let combine = |tests: &[Condition], decisive: bool| {
            let values: Vec<_> =
                tests.iter().map(|test| test.evaluate_for_version(version)).collect();
            if values.contains(&Some(decisive)) {
                Some(decisive)
            } else {
                (!values.contains(&None)).then_some(!decisive)
            }
        };
        match self {
            Condition::Version(versions) => Some(versions.contains(&version)),
            Condition::Not(test) => test.evaluate_for_version(version).map(|value| !value),
            Condition::All(tests) => combine(tests, false),
            Condition::Any(tests) => combine(tests, true),
            Condition::Switch(_) | Condition::Equals(..) | Condition::HasBits(..) => None,
        }
    }
}

impl Table {
    /// Returns whether the table is declared `sorted` for `version`.
    pub fn is_sorted_in(&self, version: u64) -> bool {
        self.sorted && self.sorted_versions.as_ref().is_none_or(|sorted| sorted.contains(&version))
    }
}

impl Role {
    /// Returns the role's keyword in the spec language.
    pub fn keyword(self) -> &'static str {
        match self {
            Role::Kind => "kind",
            Role::Flags => "flags",
            Role::Offset => "offset",
            Role::Size => "size",
        }
    }
}

impl HookKind {
    /// Returns the hook kind's keyword in the spec language.
    pub fn keyword(self) -> &'static str {
        match self {
            HookKind::Packing => "packing",
            HookKind::Digest => "digest",
            HookKind::Order => "order",
        }
    }
}

impl Directory {
    /// Returns the mask of the flags that are declared with `groups`.
    pub fn group_mask(&self) -> u64 {
        let grouping = self.flags.iter().filter(|flag| flag.groups);
        grouping.map(|flag| 1 << flag.bit).sum()
    }
}

impl Layout {
    /// Iterates over the slots in the order in which their contents are stored.
    pub fn slots_in_storage_order(&self) -> impl Iterator<Item = Slot> {
        self.byte_order.iter().map(|&index| self.slots[index])
    }
}

impl Container {
    /// Returns whether this is the file that ends with the directory.
    pub fn has_directory(&self) -> bool {
        self.plan.last() == Some(&Step::Directory)
    }

    /// Returns the possible magics of a file: none, one, or one per byte order.
    pub fn magics(&self) -> Vec<&[u8]> {
        match self.plan.first() {
            Some(Step::Magic { bytes, swapped: None }) => vec![bytes],
            Some(Step::Magic { bytes, swapped: Some((swapped, _)) }) => vec![bytes, swapped],
            _ => Vec::new(),
        }
    }

    /// Returns the accepted versions, oldest first, if the file stores a version.
    pub fn versions(&self) -> Option<&[u64]> {
        self.plan.iter().find_map(|step| match step {
            Step::Version { accepted, .. } => Some(accepted.as_slice()),
            _ => None,
        })
    }

    /// Iterates over the container's `index` statements, including those under a condition.
    pub fn indexes(&self) -> impl Iterator<Item = &Index> {
        Step::walk_preorder(&self.plan).filter_map(|step| match step {
            Step::Index(index) => Some(index),
            _ => None,
        })
    }

    /// Iterates over the tables that this container stores.
    pub fn tables(&self) -> impl Iterator<Item = TableId> {
        self.fields.iter().filter_map(|field| match field.shape {
            Shape::Table(table) => Some(table),
            _ => None,
        })
    }

    /// Iterates over the wires with which this container stores `table`.
    pub fn table_wires(&self, table: TableId) -> impl Iterator<Item = &Wire> {
        Step::stored_fields(&self.plan)
            .filter(move |(field, _)| self.fields[field.0].shape == Shape::Table(table))
            .map(|(_, wire)| wire)
    }
}

impl Spec {
    /// Returns the option called `name`.
    pub fn find_option(&self, name: &str) -> Option<SwitchId> {
        self.options().find(|&option| self[option].name == name)
    }

    /// Iterates over the switches that the caller sets.
    pub fn options(&self) -> impl Iterator<Item = SwitchId> {
        let switches = (0..self.switches.len()).map(SwitchId);
        switches.filter(|&switch| self[switch].source == SwitchSource::Caller)
    }

    /// Returns the `big_endian` switch, if a magic has `either order`.
    pub fn byte_order_switch(&self) -> Option<SwitchId> {
        let mut switches = (0..self.switches.len()).map(SwitchId);
        switches.find(|&switch| self[switch].source == SwitchSource::ByteOrder)
    }

    /// Returns the spec's default version if `file` accepts it, and otherwise the newest version
    /// that `file` accepts.
    pub fn default_file_version(&self, file: &Container) -> u64 {
        match file.versions() {
            Some(accepted @ [.., newest]) if !accepted.contains(&self.default_version) => *newest,
            _ => self.default_version,
        }
    }

    /// Returns the doc comment of `field`, or, if it has none and stores a table, the doc comment
    /// of that table.
    pub fn field_doc<'a>(&'a self, field: &'a Field) -> &'a str {
        match field.shape {
            Shape::Table(table) if field.doc.is_empty() => &self[table].doc,
            _ => &field.doc,
        }
    }

    /// Returns the key field of `index`.
    pub fn index_key_field(&self, index: &Index) -> &Field {
        &self[self[index.form].of].fields[index.key.0]
    }

    /// Iterates over the id, name and bit index of each flag that `section` declares.
    pub fn section_flags<'a>(
        &'a self,
        section: &'a Section,
    ) -> impl Iterator<Item = (SwitchId, &'a str, u8)> {
        section.flags.iter().filter_map(|&flag| match &self[flag].source {
            SwitchSource::Flag { name, bit, .. } => Some((flag, name.as_str(), *bit)),
            _ => None,
        })
    }

    /// Iterates over the files, and then over the section contents.
    pub fn containers(&self) -> impl Iterator<Item = &Container> {
        self.files.iter().chain(self.sections.iter().map(|section| &section.content))
    }
}
