//! Formats the IR in the syntax of the spec language, for generated Markdown documentation and diff
//! reports. See the [terminology](crate#terminology) for plan, wire, extent and measure.

use std::slice;

use crate::ir::{Field, FieldId, Slot, Spec, SwitchId, SwitchSource, Version};
use crate::plan::{Condition, Encoding, Extent, Index, IndexEntries, Int, Step, Wire};

/// Formats the steps of one plan, including their wires (field encodings) and conditions.
#[derive(Clone, Copy, Debug)]
pub struct IrPrinter<'a> {
    /// The spec.
    pub spec: &'a Spec,
    /// The fields of the plan's type or container.
    pub fields: &'a [Field],
}

impl<'a> IrPrinter<'a> {
    /// Creates a printer without `fields`. It panics on a step or condition that refers to a field
    /// of the enclosing plan.
    pub fn new(spec: &'a Spec) -> Self {
        IrPrinter { spec, fields: &[] }
    }

    /// Formats `step` without its nested steps, as in `total: uleb64` or `if wide`.
    pub fn format_step(self, step: &Step) -> String {
        match self.step_name(step) {
            Some(name) => format!("{name}: {}", self.format_encoding(step)),
            None => self.format_encoding(step),
        }
    }

    /// Returns the name of the field, constant or measure that `step` stores, or `None` for any
    /// other step.
    pub fn step_name(self, step: &'a Step) -> Option<&'a str> {
        match step {
            Step::Field { field, .. } => Some(&self.fields[field.0].name),
            Step::Constant { name, .. } | Step::Measure { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Like [`Self::format_step`], without the `NAME: ` prefix: `uleb64` for `total: uleb64`.
    pub fn format_encoding(self, step: &Step) -> String {
        match step {
            Step::Magic { bytes, swapped } => {
                let hex: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                format!(
                    "magic {}{}",
                    hex.join(" "),
                    format_clause(swapped.is_some(), "either order")
                )
            }
            Step::Version { int, .. } => format!("version {}", self.format_int(*int)),
            Step::Constant { int, value, .. } => format!("{} = {value:#x}", self.format_int(*int)),
            Step::Field { wire, .. } => self.format_wire(wire),
            Step::Measure { int, .. } => format!("measure {}", self.format_int(*int)),
            Step::If { condition, .. } => format!("if {}", self.format_condition(condition)),
            Step::Sized { size, unit, plus, .. } => {
                let unit = format_clause(*unit != 1, &format!("unit {unit}"));
                let plus = format_clause(*plus != 0, &format!("plus {plus}"));
                format!("sized[{}]{unit}{plus}", self.format_extent(size))
            }
            Step::Align(alignment) => format!("align {alignment}"),
            Step::Blocks { count, tag, size, .. } => {
                let [count, tag, size] = [count, tag, size].map(|int| self.format_int(*int));
                format!("blocks[{count}] tag {tag} size {size}")
            }
            Step::Index(index) => self.format_index(index),
            Step::Directory => "directory".to_owned(),
        }
    }

    /// Formats an integer type.
    pub fn format_int(self, Int { bits, encoding }: Int) -> String {
        match encoding {
            Encoding::Uleb => format!("uleb{bits}"),
            Encoding::Big => format!("u{bits}be"),
            Encoding::Little if bits > 8 && self.spec.byte_order_switch().is_some() => {
                format!("u{bits}le")
            }
            Encoding::Little | Encoding::Switched(_) => format!("u{bits}"),
        }
    }

    /// Formats the size or count between the brackets of `list[...]`, `bytes[...]` or `sized[...]`.
    /// An extent that ends at the file offset stored in `NAME` is formatted as `up to NAME`.
    pub fn format_extent(self, extent: &Extent) -> String {
        match extent {
            Extent::Prefix(int) => self.format_int(*int),
            Extent::Fixed(number) => number.to_string(),
            Extent::Measured { name, .. } => name.clone(),
            Extent::UpTo { name, .. } => format!("up to {name}"),
            Extent::End => "end".to_owned(),
        }
    }

    /// Formats the encoding of a field. `string[EXTENT]` prints as `bytes[EXTENT]`, which has the
    /// same encoding.
    pub fn format_wire(self, wire: &Wire) -> String {
        let spec = self.spec;
        match wire {
            Wire::Int { int, range: None } => self.format_int(*int),
            Wire::Int { int, range: Some((minimum, maximum)) } => {
                format!("{} in {minimum}..{maximum}", self.format_int(*int))
            }
            Wire::CString => "cstring".to_owned(),
            Wire::Bytes(size) => format!("bytes[{}]", self.format_extent(size)),
            Wire::Hash { hook, int } => {
                format!("hash {} {}", spec[*hook].name, self.format_int(*int))
            }
            Wire::Ref { table, int } => {
                format!("ref {} {}", spec[*table].name, self.format_int(*int))
            }
            Wire::Record(form) => spec[*form].name.clone(),
            Wire::List { count, element, padded, order } => {
                let padded = format_clause(*padded != 1, &format!("padded {padded}"));
                let order = order
                    .map(|order| format!(" ordered by {}", spec[order].name))
                    .unwrap_or_default();
                format!(
                    "list[{}] of {}{padded}{order}",
                    self.format_extent(count),
                    self.format_wire(element)
                )
            }
            Wire::Spans { count, hook, order, spans } => {
                let spans = spans.iter().map(|span| match span.keys_of {
                    Some(group) => format!("keys{}", self.format_group(group)),
                    None => "rest".to_owned(),
                });
                let (hook, order) = (&spec[*hook].name, &spec[*order].name);
                let (count, spans) =
                    (self.format_int(*count), spans.collect::<Vec<_>>().join(", "));
                format!("spans[{count}] of hash {hook} u64 ordered by {order} {{ {spans} }}")
            }
            Wire::Stream(form) => format!("stream of {}", spec[*form].name),
        }
    }

    fn format_index(self, index: &Index) -> String {
        let spec = self.spec;
        let stream = match index.section.map(|section| &spec[section].content) {
            Some(section) => format!("{}.{}", section.name, section.fields[index.stream.0].name),
            None => self.fields[index.stream.0].name.clone(),
        };
        let record = &spec[spec[index.form].of].fields;
        let (key_name, offset) = (&record[index.key.0].name, self.format_int(index.offset));
        match index.entries {
            IndexEntries::Parallel { absent } => {
                format!(
                    "index[span] of {stream} by {key_name} {{ offset {offset} absent {absent:#x} }}"
                )
            }
            IndexEntries::Pairs { count, key, sorted } => {
                let last = index.lead.and_then(|lead| Step::stored_fields(&spec[lead].plan).last());
                let after = last
                    .map(|(field, _)| format!(" after {}", record[field.0].name))
                    .unwrap_or_default();
                let (count, key) = (self.format_int(count), self.format_int(key));
                let sorted = format_clause(sorted, "sorted");
                let from = format_clause(index.from_file, "from file");
                format!(
                    "index[{count}] of {stream} by {key_name}{sorted} {{ key {key}, offset {offset}{from}{after} }}"
                )
            }
        }
    }

    /// Formats `condition` as it would follow `if` in a spec, as in `since 2 and kind == 1`.
    pub fn format_condition(self, condition: &Condition) -> String {
        let name = |field: &FieldId| &self.fields[field.0].name;
        match condition {
            Condition::Switch(switch) => self.format_switch(*switch),
            Condition::Version(versions) => self.format_versions(versions),
            Condition::Equals(field, value) => format!("{} == {value}", name(field)),
            Condition::HasBits(field, mask) => format!("{} & {mask:#x}", name(field)),
            Condition::Not(test) => self.format_negation(test),
            Condition::All(tests) => self.join_operands(tests, " and "),
            Condition::Any(tests) => self.join_operands(tests, " or "),
        }
    }

    fn format_negation(self, test: &Condition) -> String {
        match test {
            Condition::Not(test) => self.join_operands(slice::from_ref(test), " and "),
            Condition::Equals(field, value) => format!("{} != {value}", self.fields[field.0].name),
            Condition::Switch(switch) => format!("not {}", self.format_switch(*switch)),
            Condition::Version(excluded) if self.is_one_sided(excluded) => {
                let numbers = self.spec.versions.iter().map(|version| version.number);
                let included: Vec<_> =
                    numbers.filter(|number| !excluded.contains(number)).collect();
                self.format_versions(&included)
            }
            test => format!("not ({})", self.format_condition(test)),
        }
    }

    /// Joins `tests` with `operator`, and parenthesizes an `or` inside an `and`.
    fn join_operands(self, tests: &[Condition], operator: &str) -> String {
        let operands = tests.iter().map(|test| match test {
            Condition::Any(_) if operator == " and " => {
                format!("({})", self.format_condition(test))
            }
            _ => self.format_condition(test),
        });
        operands.collect::<Vec<_>>().join(operator)
    }

    /// Returns whether `range` includes the oldest or the newest version, but not both.
    fn is_one_sided(self, range: &[u64]) -> bool {
        let (has_oldest, has_newest) = self.includes_oldest_and_newest(range);
        has_oldest != has_newest
    }

    fn includes_oldest_and_newest(self, range: &[u64]) -> (bool, bool) {
        let number = |version: Option<&'a Version>| version.map(|version| &version.number);
        (
            range.first() == number(self.spec.versions.first()),
            range.last() == number(self.spec.versions.last()),
        )
    }

    /// Formats consecutive versions with `since` and `until`.
    pub fn format_versions(self, range: &[u64]) -> String {
        let (Some(first), Some(last)) = (range.first(), range.last()) else {
            return "no version".to_owned();
        };
        match self.includes_oldest_and_newest(range) {
            (_, true) => format!("since {first}"),
            (true, false) => format!("until {last}"),
            (false, false) => format!("since {first} until {last}"),
        }
    }

    /// Formats an option name or `SECTION.FLAG`.
    pub fn format_switch(self, switch: SwitchId) -> String {
        match &self.spec[switch].source {
            SwitchSource::Flag { section, name, .. } => {
                format!("{}.{name}", self.spec[*section].content.name)
            }
            SwitchSource::Caller | SwitchSource::ByteOrder => self.spec[switch].name.clone(),
        }
    }

    /// Formats the sections of a layout as a comma-separated list of `SECTION` or
    /// `SECTION(FLAG, ...)`.
    pub fn format_slots(self, slots: impl IntoIterator<Item = Slot>) -> String {
        let slot = |slot: Slot| {
            self.spec[slot.section].content.name.clone() + &self.format_group(slot.group)
        };
        slots.into_iter().map(slot).collect::<Vec<_>>().join(", ")
    }

    /// Formats the common flags that are set in `mask`, which identify a section group, as
    /// `(FLAG, ...)`, or as an empty string if `mask` is 0.
    pub fn format_group(self, mask: u64) -> String {
        let flags = self.spec.directory.iter().flat_map(|directory| &directory.flags);
        let names: Vec<_> =
            flags.filter(|flag| mask >> flag.bit & 1 == 1).map(|flag| &*flag.name).collect();
        if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) }
    }
}

fn format_clause(is_present: bool, text: &str) -> String {
    if is_present { format!(" {text}") } else { String::new() }
}
