//! Compares the encodings of two steps that occupy the same position.

use std::collections::{BTreeSet, VecDeque};

use super::changes::{BREAKING, Effects};
use super::flatten::{FlatPlan, Node, Scope};
use super::names::{NameMatcher, Revision};
use super::report::Compatibility;
use super::specialize::SpecializedSpec;
use crate::ir::{FormId, Shape, Spec, TableId};
use crate::notation::IrPrinter;
use crate::plan::{Encoding, Extent, Index, IndexEntries, Int, Step, Wire};

/// The mapping from old to new records and tables. Files do not contain their names, so two records
/// or tables correspond if corresponding fields use them.
pub(super) struct Correspondence<'a> {
    pub old: &'a SpecializedSpec<'a>,
    pub new: &'a SpecializedSpec<'a>,
    /// The pairs of forms that have not been compared yet.
    pub pending_forms: VecDeque<(FormId, FormId)>,
    seen_forms: BTreeSet<(FormId, FormId)>,
    pub renamed_tables: Vec<(TableId, TableId)>,
}

impl<'a> Correspondence<'a> {
    pub fn new(old: &'a SpecializedSpec<'a>, new: &'a SpecializedSpec<'a>) -> Self {
        let (pending_forms, seen_forms, renamed_tables) = Default::default();
        Correspondence { old, new, pending_forms, seen_forms, renamed_tables }
    }

    /// Queues two forms for comparison unless they were queued before, so that the comparison of
    /// recursive records terminates.
    fn pair_forms(&mut self, old: FormId, new: FormId) {
        if self.seen_forms.insert((old, new)) {
            self.pending_forms.push_back((old, new));
        }
    }

    /// Pairs two tables, and returns `false` if either has a different counterpart.
    fn pair_tables(&mut self, old: TableId, new: TableId) -> bool {
        let (old_name, new_name) = (&self.old.spec[old].name, &self.new.spec[new].name);
        let has_table = |spec: &Spec, name| spec.tables.iter().any(|table| table.name == name);
        if has_table(self.new.spec, &**old_name) || has_table(self.old.spec, &**new_name) {
            return old_name == new_name;
        }
        let known = self.renamed_tables.iter().find(|pair| pair.0 == old || pair.1 == new);
        if let Some(&pair) = known {
            return pair == (old, new);
        }
        self.renamed_tables.push((old, new));
        true
    }
}

/// Compares two steps without their nested steps. Each method returns the effects of the change,
/// or `None` if the encodings are equivalent.
pub(super) struct EncodingComparison<'a, 'c, 's> {
    pub correspondence: &'c mut Correspondence<'s>,
    pub names: &'c NameMatcher<'a>,
    pub old: &'a Node<'a>,
    pub new: &'a Node<'a>,
}

impl<'a> EncodingComparison<'a, '_, '_> {
    fn get_printers(&self) -> (IrPrinter<'a>, IrPrinter<'a>) {
        (self.old.scope.printer, self.new.scope.printer)
    }

    pub fn compare_steps(&mut self) -> Option<Effects> {
        let (old_printer, new_printer) = self.get_printers();
        match (self.old.step, self.new.step) {
            (Step::Field { wire: old, .. }, Step::Field { wire: new, .. }) => {
                merge_effects([self.compare_stored_tables(), self.compare_wires(old, new)])
            }
            (
                Step::Sized { size, unit, plus, .. },
                Step::Sized { size: new_size, unit: new_unit, plus: new_plus, .. },
            ) => merge_effects([
                break_unless((unit, plus) == (new_unit, new_plus)),
                self.compare_extents(size, new_size),
            ]),
            (Step::Index(old), Step::Index(new)) => break_unless(self.is_same_index(old, new)),
            (old, new) => {
                break_unless(old_printer.format_encoding(old) == new_printer.format_encoding(new))
            }
        }
    }

    /// Reports a break if either step stores a referenced table, unless both steps store
    /// corresponding tables. References must resolve to the same list on both sides.
    fn compare_stored_tables(&mut self) -> Option<Effects> {
        let tables = [self.old, self.new].map(|node| match node.get_field()?.shape {
            Shape::Table(table) => Some((table, node.scope.printer.spec[table].referenced)),
            _ => None,
        });
        let is_paired = matches!(tables, [Some((old, _)), Some((new, _))]
            if self.correspondence.pair_tables(old, new));
        break_unless(is_paired || !tables.iter().flatten().any(|&(_, is_referenced)| is_referenced))
    }

    fn compare_wires(&mut self, old: &Wire, new: &Wire) -> Option<Effects> {
        let (old_printer, new_printer) = self.get_printers();
        match (old, new) {
            (
                Wire::Int { int: old, range: old_range },
                Wire::Int { int: new, range: new_range },
            ) => self.compare_ints((*old, *old_range), (*new, *new_range)),
            (
                Wire::Ref { table: old_table, int: old },
                Wire::Ref { table: new_table, int: new },
            ) => merge_effects([
                break_unless(self.correspondence.pair_tables(*old_table, *new_table)),
                self.compare_ints((*old, None), (*new, None)),
            ]),
            (Wire::Bytes(old), Wire::Bytes(new)) => self.compare_extents(old, new),
            (Wire::Record(old), Wire::Record(new)) | (Wire::Stream(old), Wire::Stream(new)) => {
                self.correspondence.pair_forms(*old, *new);
                None
            }
            (
                Wire::List { count, element, padded, order },
                Wire::List {
                    count: new_count,
                    element: new_element,
                    padded: new_padded,
                    order: new_order,
                },
            ) => {
                let has_same_order = order.map(|hook| &old_printer.spec[hook].name)
                    == new_order.map(|hook| &new_printer.spec[hook].name);
                merge_effects([
                    break_unless(padded == new_padded && has_same_order),
                    self.compare_extents(count, new_count),
                    self.compare_elements(element, new_element),
                ])
            }
            (Wire::Record(_), _) | (_, Wire::Record(_)) => Some(BREAKING),
            _ => break_unless(old_printer.format_wire(old) == new_printer.format_wire(new)),
        }
    }

    /// Compares list elements. A record with one field has the encoding of that field.
    fn compare_elements(&mut self, old: &Wire, new: &Wire) -> Option<Effects> {
        let Correspondence { old: old_spec, new: new_spec, .. } = *self.correspondence;
        let find_only_wire =
            |specialized, form| match FlatPlan::from_form(specialized, form).nodes[..] {
                [Node { step: Step::Field { wire, .. }, .. }] => Some(wire),
                _ => None,
            };
        let (old, new) = match (old, new) {
            (Wire::Record(_), Wire::Record(_)) => (old, new),
            (Wire::Record(form), _) => (find_only_wire(old_spec, *form).unwrap_or(old), new),
            (_, Wire::Record(form)) => (old, find_only_wire(new_spec, *form).unwrap_or(new)),
            _ => (old, new),
        };
        self.compare_wires(old, new)
    }

    fn compare_extents(&self, old: &Extent, new: &Extent) -> Option<Effects> {
        match (old, new) {
            (Extent::Prefix(old), Extent::Prefix(new)) => {
                self.compare_ints((*old, None), (*new, None))
            }
            (Extent::Measured { name: old, .. }, Extent::Measured { name: new, .. })
            | (Extent::UpTo { name: old, .. }, Extent::UpTo { name: new, .. }) => break_unless(
                self.names.resolve_variable(Revision::Old, &self.old.scope, old)
                    == self.names.resolve_variable(Revision::New, &self.new.scope, new),
            ),
            _ => break_unless(old == new),
        }
    }

    /// A reader accepts an integer if the encodings match and the reader's range of values includes
    /// the writer's range.
    fn compare_ints(
        &self,
        old: (Int, Option<(u64, u64)>),
        new: (Int, Option<(u64, u64)>),
    ) -> Option<Effects> {
        let are_both_varints = (old.0.encoding, new.0.encoding) == (Encoding::Uleb, Encoding::Uleb);
        if !are_both_varints && !self.is_same_int(old.0, new.0) {
            return Some(BREAKING);
        }
        let [old, new] = [old, new].map(|(int, range)| range.unwrap_or((0, int.max_value())));
        let get_compatibility = |reader: (u64, u64), writer: (u64, u64)| {
            if reader.0 <= writer.0 && writer.1 <= reader.1 {
                Compatibility::Read
            } else {
                Compatibility::Break
            }
        };
        (old != new).then_some((get_compatibility(old, new), get_compatibility(new, old)))
    }

    fn is_same_int(&self, old: Int, new: Int) -> bool {
        let (old_printer, new_printer) = self.get_printers();
        old == new || old_printer.format_int(old) == new_printer.format_int(new)
    }

    fn is_same_index(&mut self, old: &Index, new: &Index) -> bool {
        let has_same_entries = match (&old.entries, &new.entries) {
            (
                IndexEntries::Pairs { count, key, sorted },
                IndexEntries::Pairs { count: new_count, key: new_key, sorted: new_sorted },
            ) => {
                sorted == new_sorted
                    && self.is_same_int(*count, *new_count)
                    && self.is_same_int(*key, *new_key)
            }
            (old, new) => old == new,
        };
        let old_target = IndexTarget::new(self.correspondence.old, &self.old.scope, old);
        let new_target = IndexTarget::new(self.correspondence.new, &self.new.scope, new);
        has_same_entries
            && old.from_file == new.from_file
            && self.is_same_int(old.offset, new.offset)
            && old_target.is_same_as(&new_target)
            && self.correspondence.pair_tables(old.table, new.table)
    }
}

/// The stream and the fields that an index names.
struct IndexTarget<'a> {
    section_kind: Option<u64>,
    /// The name and the positions of the stream, of the key, and of the `after` field if any.
    fields: Vec<(&'a str, Vec<usize>)>,
}

impl<'a> IndexTarget<'a> {
    fn new(specialized: &SpecializedSpec<'a>, scope: &Scope<'a>, index: &Index) -> Self {
        let spec = specialized.spec;
        let section = index.section.map(|section| &spec[section]);
        let container_fields =
            section.map_or(scope.printer.fields, |section| &section.content.fields);
        let preceding = container_fields[..index.stream.0].iter();
        let stream_ordinal =
            preceding.filter(|field| matches!(field.shape, Shape::Stream(_))).count();
        let mut fields = vec![(&*container_fields[index.stream.0].name, vec![stream_ordinal])];
        let record = FlatPlan::from_form(specialized, index.form);
        let after = index.lead.and_then(|lead| Step::stored_fields(&spec[lead].plan).last());
        for field in [index.key].into_iter().chain(after.map(|(field, _)| field)) {
            let name = &*spec[spec[index.form].of].fields[field.0].name;
            fields.push((name, record.find_end_positions(name)));
        }
        IndexTarget { section_kind: section.map(|section| section.kind), fields }
    }

    /// Returns whether the section kinds are equal, and each field has the same name or the same
    /// positions in both targets. A field that keeps its name but moves is reported by
    /// `compare_plans` instead.
    fn is_same_as(&self, other: &IndexTarget<'_>) -> bool {
        self.section_kind == other.section_kind
            && self.fields.len() == other.fields.len()
            && self.fields.iter().zip(&other.fields).all(|(a, b)| a.0 == b.0 || a.1 == b.1)
    }
}

fn break_unless(is_equivalent: bool) -> Option<Effects> {
    (!is_equivalent).then_some(BREAKING)
}

/// Returns the worst of `effects` for each side.
fn merge_effects(effects: impl IntoIterator<Item = Option<Effects>>) -> Option<Effects> {
    effects.into_iter().flatten().reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))
}
