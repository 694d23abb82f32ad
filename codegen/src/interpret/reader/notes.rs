//! The annotations of numbers in a dump.

use sampleprof_spec::program::Note;

use super::Reader;
use crate::interpret::state::resolve_int;

impl Reader<'_, '_, '_> {
    /// Formats `note` for the `number` that is stored at `offset`.
    pub(super) fn format_note(&self, note: &Note, number: u64, offset: usize) -> String {
        match note {
            Note::Names(names) => {
                let known = names.iter().find(|(known, _)| *known == number);
                known.map_or("unknown", |(_, name)| name).to_owned()
            }
            Note::Flags(distance, int) => {
                let start = offset.saturating_add_signed(*distance as isize);
                let (int, size) = (resolve_int(&self.state, *int), u64::from(int.bits / 8));
                self.format_flag_names(self.input.peek_uint(int, start as u64, size), number)
            }
            Note::SpanKey(table, absent) => {
                let index = self.tables[table.0].spans.find(self.state.group).0
                    + self.state.path.element_index;
                let key = &self.tables[table.0].entries[index as usize];
                if number == *absent { format!("no record for {key}") } else { key.to_string() }
            }
            Note::Opaque => String::new(),
        }
    }

    fn format_flag_names(&self, kind: Option<u64>, flags: u64) -> String {
        let spec = self.config.spec;
        let common = spec.directory.iter().flat_map(|directory| &directory.flags);
        let specific = (spec.sections.iter().filter(|section| Some(section.kind) == kind))
            .flat_map(|section| spec.section_flags(section))
            .map(|(_, name, bit)| (name, bit));
        let known: Vec<_> =
            common.map(|flag| (flag.name.as_str(), flag.bit)).chain(specific).collect();
        let name = |bit| match known.iter().find(|flag| flag.1 == bit) {
            Some((name, _)) => (*name).to_owned(),
            None => format!("bit {bit}"),
        };
        (0..64).filter(|bit| flags >> bit & 1 == 1).map(name).collect::<Vec<_>>().join(", ")
    }
}
