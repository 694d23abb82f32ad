//! Generates a file: its kind, version, switches and sections.

use sampleprof_spec::ir::{Role, SectionId, Slot, SwitchId, SwitchSource};
use sampleprof_spec::plan::Step;
use serde_json::{Value as Json, json};

use super::{Generator, Progress, Result, format_hex};
use crate::sample::conditions::has_either_order;
use crate::sample::goals::{Feature, GoalId, NodeId, ValueClass, get_entry_maximum};
use crate::sample::solver::{Assignment, Owner, Variable};

/// A directory entry of a known kind.
#[derive(Clone, Copy)]
struct Entry {
    section: SectionId,
    flags: u64,
    rank: u64,
}

impl Generator<'_, '_> {
    /// Generates a file that follows `route`, whose guard `solution` satisfies.
    pub fn generate_file(mut self, route: &[GoalId], solution: &Assignment) -> Result<Json> {
        let spec = self.spec;
        let (index, version) = (solution[&Variable::File] as usize, solution[&Variable::Version]);
        let file = &spec.files[index];
        self.target = route.last().copied();
        self.settings = [(Variable::File, index as u64), (Variable::Version, version)].into();
        self.coverage.add(Feature::FileVersion(index, version));
        let root = route.first().and_then(|&id| self.coverage.goals.list[id].owner);
        let entries =
            if file.has_directory() { self.choose_entries(root, solution) } else { Vec::new() };

        let mut json = json!({ "file": file.name, "version": version });
        let mut options = Vec::new();
        for (id, switch) in (0..).map(SwitchId).zip(&spec.switches) {
            let is_on = match switch.source {
                SwitchSource::Caller => {
                    let is_on = self.choose_switch(id, solution);
                    self.coverage.add(Feature::Option(id, is_on));
                    options.extend(is_on.then_some(switch.name.as_str()));
                    is_on
                }
                SwitchSource::ByteOrder => {
                    let is_on = has_either_order(file) && self.choose_switch(id, solution);
                    self.coverage.add(Feature::BigEndian(index, is_on));
                    json["big_endian"] = is_on.into();
                    is_on
                }
                SwitchSource::Flag { section, bit, .. } => (entries.iter())
                    .any(|entry| entry.section == section && entry.flags >> bit & 1 == 1),
            };
            self.settings.insert(Variable::Switch(id), is_on.into());
        }
        json["options"] = options.into();
        let file_route = if root == Some(Owner::File(index)) { route } else { &[] };
        json["fields"] = self.generate_record(Owner::File(index), file_route)?.json;
        if file.has_directory() {
            let route_index =
                entries.iter().position(|entry| root == Some(Owner::Section(entry.section)));
            let mut sections = (entries.iter().enumerate())
                .map(|(index, entry)| {
                    self.generate_section(
                        entry,
                        if route_index == Some(index) { route } else { &[] },
                    )
                })
                .collect::<Result<Vec<_>>>()?;
            self.cover_indexes(&entries, &sections);
            self.insert_unknown_section(&mut sections);
            json["sections"] = sections.into();
        }
        Ok(json)
    }

    fn choose_switch(&mut self, switch: SwitchId, solution: &Assignment) -> bool {
        let value = solution.get(&Variable::Switch(switch));
        value.map_or_else(|| self.random.one_in(3), |&value| value != 0)
    }

    fn is_allowed(&self, section: SectionId) -> bool {
        let version = self.settings[&Variable::Version];
        (self.spec[section].allowed.as_ref())
            .is_none_or(|allowed| allowed.evaluate_for_version(version) == Some(true))
    }

    /// Chooses a layout, and adds the section of `root` and the sections whose flags `solution`
    /// sets.
    fn choose_entries(&mut self, root: Option<Owner>, solution: &Assignment) -> Vec<Entry> {
        let spec = self.spec;
        let layouts = Vec::from_iter(0..spec.layouts.len());
        let target_layout = layouts.iter().find(|&&index| self.is_target(Feature::Layout(index)));
        // Without a layout, the file has only the sections that the route requires.
        let has_layout = !self.random.one_in(if self.scale == 0 { 2 } else { 16 });
        let layout = target_layout.or(self.random.choose(&layouts).filter(|_| has_layout));
        let mut entries = Vec::new();
        if let Some(layout) = layout.map(|&index| &spec.layouts[index]) {
            for (index, slot) in layout.slots.iter().enumerate() {
                let rank = layout.byte_order.iter().take_while(|&&other| other != index).count();
                entries.push(Entry { section: slot.section, flags: slot.group, rank: rank as u64 });
            }
            entries.retain(|entry| self.is_allowed(entry.section));
        }
        for id in (0..spec.sections.len()).map(SectionId) {
            let is_on = |flag: &SwitchId| solution.get(&Variable::Switch(*flag)) == Some(&1);
            let is_required = root == Some(Owner::Section(id)) || spec[id].flags.iter().any(is_on);
            if is_required || target_layout.is_none() && self.scale > 0 && self.random.one_in(8) {
                self.add_section(id, &mut entries, &mut Vec::new());
            }
        }
        self.choose_flags(&mut entries, solution);

        let group_mask = spec.directory.as_ref().map_or(0, |directory| directory.group_mask());
        let to_slot =
            |entry: &Entry| Slot { section: entry.section, group: entry.flags & group_mask };
        if let Some(&index) = layout
            && entries.iter().map(to_slot).eq(spec.layouts[index].slots.iter().copied())
        {
            self.coverage.add(Feature::Layout(index));
        }
        entries
    }

    /// Adds `section` unless it is present, with the sections that store its tables and its stream.
    /// `visited` lists the sections that this recursion has already handled.
    fn add_section(
        &mut self,
        section: SectionId,
        entries: &mut Vec<Entry>,
        visited: &mut Vec<SectionId>,
    ) {
        if visited.contains(&section) || !self.is_allowed(section) {
            return;
        }
        visited.push(section);
        let spec = self.spec;
        for &table in &spec[section].needs {
            let stores_table =
                |id: SectionId| spec[id].content.tables().any(|other| other == table);
            let find_position =
                |entries: &[Entry]| entries.iter().position(|entry| entry.section == section);
            let earlier = &entries[..find_position(entries).unwrap_or(entries.len())];
            let mut providers: Vec<_> = (0..spec.sections.len()).map(SectionId).collect();
            providers.retain(|&id| id != section && stores_table(id) && self.is_allowed(id));
            if !earlier.iter().any(|entry| stores_table(entry.section))
                && let Some(&provider) = self.random.choose(&providers)
            {
                let mut later = entries.split_off(earlier.len());
                self.add_section(provider, entries, visited);
                later.retain(|entry| entry.section != provider);
                entries.extend(later);
            }
        }
        if entries.iter().all(|entry| entry.section != section) {
            let rank = self.random.next_in_range(0, entries.len() as u64);
            entries.push(Entry { section, flags: 0, rank });
        }
        for stream_section in spec[section].content.indexes().filter_map(|index| index.section) {
            self.add_section(stream_section, entries, visited);
        }
    }

    fn choose_flags(&mut self, entries: &mut [Entry], solution: &Assignment) {
        let spec = self.spec;
        for (id, section) in (0..).map(SectionId).zip(&spec.sections) {
            for (switch, _, bit) in spec.section_flags(section) {
                let is_on = self.choose_switch(switch, solution);
                let of_kind = entries.iter_mut().filter(|entry| entry.section == id);
                for (ordinal, entry) in of_kind.enumerate() {
                    // Entries of one kind can differ, so that readers must track a flag per entry.
                    let is_set = is_on && (ordinal == 0 || !self.random.one_in(4));
                    entry.flags |= u64::from(is_set) << bit;
                }
            }
        }
        for flag in spec.directory.iter().flat_map(|directory| &directory.flags) {
            let [is_clear_target, is_set_target] =
                [false, true].map(|is_on| self.is_target(Feature::Flag(None, flag.bit, is_on)));
            let mask = 1 << flag.bit;
            // An index and its stream must stay in one group, so a group flag changes in all entries.
            let is_uniform =
                entries.iter().all(|entry| entry.flags & mask == entries[0].flags & mask);
            let is_used = !flag.groups && self.random.one_in(3);
            for entry in entries.iter_mut() {
                if is_set_target && is_uniform || is_used && self.random.one_in(2) {
                    entry.flags |= mask;
                }
                if is_clear_target && is_uniform {
                    entry.flags &= !mask;
                }
            }
        }
    }

    fn generate_section(&mut self, entry: &Entry, route: &[GoalId]) -> Result<Json> {
        let (spec, id) = (self.spec, entry.section);
        let has_bit = |bit: u8| entry.flags >> bit & 1 == 1;
        let file_settings = self.settings.clone();
        for (switch, _, bit) in spec.section_flags(&spec[id]) {
            self.settings.insert(Variable::Switch(switch), has_bit(bit).into());
            self.coverage.add(Feature::Flag(Some(id), bit, has_bit(bit)));
        }
        self.progress = Progress::default();
        self.stream_lengths.clear();
        let fields = self.generate_record(Owner::Section(id), route)?.json;
        self.settings = file_settings;
        self.coverage.add(Feature::Section(id));
        if let Some(directory) = &spec.directory {
            // An empty section is never packed, so it does not demonstrate the packing flag.
            let packing = directory.packing.as_ref().filter(|_| self.progress.offset == 0);
            let bits = directory.flags.iter().map(|flag| flag.bit);
            for bit in bits.filter(|&bit| packing.is_none_or(|packing| packing.bit != bit)) {
                self.coverage.add(Feature::Flag(None, bit, has_bit(bit)));
            }
        }
        let name = &spec[id].content.name;
        Ok(json!({ "section": name, "flags": entry.flags, "rank": entry.rank, "fields": fields }))
    }

    /// Covers the target if it is an index of another section's stream, and that stream has a record.
    fn cover_indexes(&mut self, entries: &[Entry], sections: &[Json]) {
        let spec = self.spec;
        for step in
            entries.iter().flat_map(|entry| Step::walk_preorder(&spec[entry.section].content.plan))
        {
            let feature = Feature::Value(NodeId::of(step), ValueClass::NonEmpty);
            if let Step::Index(index) = step
                && let Some(id) = index.section.filter(|_| self.is_target(feature))
                && let Some(position) = entries.iter().position(|entry| entry.section == id)
                && !sections[position]["fields"][&spec[id].content.fields[index.stream.0].name][0]
                    .is_null()
            {
                self.coverage.add(feature);
            }
        }
    }

    fn insert_unknown_section(&mut self, sections: &mut Vec<Json>) {
        if !self.should_cover(Feature::UnknownSection)
            && (self.scale == 0 || !self.random.one_in(8))
        {
            return;
        }
        let maximum = get_entry_maximum(self.spec, Role::Kind);
        let kinds = (self.random.next_integer(0, maximum)..=maximum).chain(0..=maximum);
        let is_unknown = |kind: &u64| self.spec.sections.iter().all(|known| known.kind != *kind);
        let Some(kind) = kinds.into_iter().find(is_unknown) else { return };
        let flags = self.random.next_integer(0, get_entry_maximum(self.spec, Role::Flags));
        let length = self.random.next_in_range(1, self.scale + 1) as usize;
        let bytes = format_hex(&self.generate_bytes(length, true, true));
        let [rank, position] =
            [(); 2].map(|()| self.random.next_in_range(0, sections.len() as u64));
        let section = json!({ "kind": kind, "flags": flags, "rank": rank, "bytes": bytes });
        sections.insert(position as usize, section);
        self.coverage.add(Feature::UnknownSection);
    }
}
