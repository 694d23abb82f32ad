//! Compares the declarations of two specs: versions, file kinds, tables, the section directory,
//! sections and layouts. The `plans` module compares their bodies.

use super::changes::{
    BREAKING, COMPATIBLE, ChangeSet, OPT_IN_ADDITION, SKIPPED_BY_NEW, SKIPPED_BY_OLD,
    SUPPORT_REMOVED,
};
use super::encodings::Correspondence;
use super::flatten::FlatPlan;
use super::pairing::{Pairing, pair_items};
use super::plans::compare_plans;
use super::report::{Compatibility, VersionChanges};
use super::specialize::SpecializedSpec;
use crate::ir::{Container, Directory, Layout, Section, Spec, Table, Version};
use crate::notation::IrPrinter;
use crate::plan::{Condition, Step};

/// The name and bit index of a flag.
type Flag<'a> = (&'a str, u8);

/// Compares the `versions` declarations. `describe_version` lists the changes of an added version.
pub(super) fn compare_versions(
    old: &Spec,
    new: &Spec,
    describe_version: impl Fn(u64) -> Option<VersionChanges>,
    changes: &mut ChangeSet,
) {
    let is_same = |old: &Version, new: &Version| old.number == new.number;
    for pairing in pair_items(&old.versions, &new.versions, is_same) {
        match pairing {
            Pairing::Both(..) => {}
            Pairing::Added(&Version { number, .. }) => {
                changes.record("versions", format!("{number} is added"), OPT_IN_ADDITION);
                if let Some(change) = changes.list.last_mut() {
                    change.added_version = describe_version(number);
                }
            }
            Pairing::Removed(Version { number, .. }) => {
                changes.record("versions", format!("{number} is removed"), SUPPORT_REMOVED);
            }
        }
    }
    let (before, after) = (old.default_version, new.default_version);
    if before != after && !old.versions.is_empty() && !new.versions.is_empty() {
        let is_known = old.versions.iter().any(|version| version.number == after);
        let effects =
            if is_known { COMPATIBLE } else { (Compatibility::Break, Compatibility::Read) };
        changes.record("versions", format!("the default moves from {before} to {after}"), effects);
    }
}

pub(super) fn compare_declarations(
    old: &SpecializedSpec<'_>,
    new: &SpecializedSpec<'_>,
    changes: &mut ChangeSet,
) {
    let correspondence = Correspondence::new(old, new);
    let mut comparison = DeclarationComparison { old, new, correspondence, changes };
    comparison.compare_files();
    comparison.compare_forms();
    comparison.report_renamed_tables();
    comparison.compare_table_orders();
}

struct DeclarationComparison<'a> {
    old: &'a SpecializedSpec<'a>,
    new: &'a SpecializedSpec<'a>,
    correspondence: Correspondence<'a>,
    changes: &'a mut ChangeSet,
}

impl<'a> DeclarationComparison<'a> {
    fn compare_files(&mut self) {
        let find_magic = |file: &'a Container| {
            file.plan.first().filter(|step| matches!(step, Step::Magic { .. }))
        };
        let is_same = |old: &&'a Container, new: &&'a Container| {
            old.name == new.name || find_magic(old).is_some_and(|old| Some(old) == find_magic(new))
        };
        for pairing in pair_items(&enabled_files(self.old), &enabled_files(self.new), is_same) {
            let declaration = format!("file {}", pairing.new_or_old().name);
            match pairing {
                Pairing::Added(_) => {
                    self.changes.record(&declaration, "is added".into(), OPT_IN_ADDITION);
                }
                Pairing::Removed(_) => {
                    self.changes.record(&declaration, "is removed".into(), SUPPORT_REMOVED);
                }
                Pairing::Both(old, new) => {
                    if let Some(version) = self.new.version
                        && new.versions().is_some_and(|accepted| !accepted.contains(&version))
                    {
                        let description = format!("does not accept version {version}");
                        self.changes.record(&declaration, description, SUPPORT_REMOVED);
                    }
                    self.compare_containers(&declaration, old, new);
                    if old.has_directory()
                        && new.has_directory()
                        && let Some(old) = &self.old.spec.directory
                        && let Some(new) = &self.new.spec.directory
                    {
                        self.compare_directories(old, new);
                        self.compare_sections();
                        self.compare_layouts();
                    }
                }
            }
        }
    }

    fn compare_containers(&mut self, declaration: &str, old: &'a Container, new: &'a Container) {
        if old.name != new.name {
            self.changes.record(declaration, format!("is renamed from `{}`", old.name), COMPATIBLE);
        }
        let old = FlatPlan::from_container(self.old, old, declaration);
        let new = FlatPlan::from_container(self.new, new, declaration);
        compare_plans(&old, &new, &mut self.correspondence, self.changes);
    }

    /// Compares the element records of each old list or stream and its new counterpart. A
    /// comparison can queue further pairs of records, which are compared too.
    fn compare_forms(&mut self) {
        while let Some((old, new)) = self.correspondence.pending_forms.pop_front() {
            let (old, new) =
                (FlatPlan::from_form(self.old, old), FlatPlan::from_form(self.new, new));
            compare_plans(&old, &new, &mut self.correspondence, self.changes);
        }
    }

    fn report_renamed_tables(&mut self) {
        for &(old, new) in &self.correspondence.renamed_tables {
            let declaration = format!("table {}", self.new.spec[new].name);
            let description = format!("is renamed from `{}`", self.old.spec[old].name);
            self.changes.record(&declaration, description, COMPATIBLE);
        }
    }

    /// Reports each table that only one side sorts. The change is compatible, because readers accept
    /// the entries in any order.
    fn compare_table_orders(&mut self) {
        let (old_spec, new_spec) = (self.old.spec, self.new.spec);
        let same_name = new_spec.tables.iter().filter_map(|new| {
            Some((old_spec.tables.iter().find(|old| old.name == new.name)?, new))
        });
        let renamed = self.correspondence.renamed_tables.iter();
        for (old, new) in
            same_name.chain(renamed.map(|&(old, new)| (&old_spec[old], &new_spec[new])))
        {
            let transition = (is_sorted(old, self.old.version), is_sorted(new, self.new.version));
            let mut description = match transition {
                (false, true) => "becomes sorted".to_owned(),
                (true, false) => "is no longer sorted".to_owned(),
                _ => continue,
            };
            if self.old.version.is_some() && self.old.version == self.new.version {
                let numbers = new_spec.versions.iter().map(|version| version.number);
                let affected = numbers.filter(|&number| {
                    old_spec.versions.iter().any(|version| version.number == number)
                        && (old.is_sorted_in(number), new.is_sorted_in(number)) == transition
                });
                let affected: Vec<_> = affected.map(|number| number.to_string()).collect();
                let noun = if affected.len() == 1 { "version" } else { "versions" };
                description = format!("{description} in {noun} {}", affected.join(", "));
            }
            self.changes.record(&format!("table {}", new.name), description, COMPATIBLE);
        }
    }

    fn compare_directories(&mut self, old: &'a Directory, new: &'a Directory) {
        let (before, after) =
            (format_directory(self.old.spec, old), format_directory(self.new.spec, new));
        if before != after {
            self.changes.record("directory", format!("`{before}` becomes `{after}`"), BREAKING);
        }
        let (before, after) =
            (format_packing(self.old.spec, old), format_packing(self.new.spec, new));
        if before != after {
            let compatibility = |writer_packing: &Option<_>| {
                if writer_packing.is_some() { Compatibility::Break } else { Compatibility::Read }
            };
            let effects = (compatibility(&after), compatibility(&before));
            let [before, after] = [before, after]
                .map(|text| text.map_or("none".to_owned(), |text| format!("`{text}`")));
            self.changes.record(
                "directory",
                format!("the packing changes from {before} to {after}"),
                effects,
            );
        }
        self.compare_flags("directory", &common_flags(old), &common_flags(new));
    }

    /// Compares the names and bit indexes of flags. `compare_plans` reports how a flag affects the
    /// encoding.
    fn compare_flags(&mut self, declaration: &str, old: &[Flag<'a>], new: &[Flag<'a>]) {
        let has_name = |flags: &[Flag<'a>], name| flags.iter().any(|flag| flag.0 == name);
        let is_same = |before: &Flag<'a>, after: &Flag<'a>| {
            before.0 == after.0
                || (before.1 == after.1 && !has_name(new, before.0) && !has_name(old, after.0))
        };
        for pairing in pair_items(old, new, is_same) {
            let (description, effects) = match pairing {
                Pairing::Added((name, bit)) => {
                    (format!("flag `{name} = {bit}` is added"), SKIPPED_BY_OLD)
                }
                Pairing::Removed((name, bit)) => {
                    (format!("flag `{name} = {bit}` is removed"), SKIPPED_BY_NEW)
                }
                Pairing::Both(old, new) if old == new => continue,
                Pairing::Both((name, before), (_, after)) if before != after => {
                    (format!("flag `{name}` moves from bit {before} to bit {after}"), BREAKING)
                }
                Pairing::Both((before, _), (after, _)) => {
                    (format!("flag `{before}` is renamed `{after}`"), COMPATIBLE)
                }
            };
            self.changes.record(declaration, description, effects);
        }
    }

    fn compare_sections(&mut self) {
        let (old_spec, new_spec) = (self.old.spec, self.new.spec);
        let declares_kind = |spec: &Spec, section: &Section| {
            spec.sections.iter().any(|known| known.kind == section.kind)
        };
        let find_renumbered = |spec: &'a Spec, section: &Section| {
            spec.sections.iter().find(|other| {
                other.content.name == section.content.name && other.kind != section.kind
            })
        };
        for pairing in
            pair_items(&enabled_sections(self.old), &enabled_sections(self.new), |old, new| {
                old.kind == new.kind
            })
        {
            let section = pairing.new_or_old();
            let declaration = format!("section {}", section.content.name);
            if let Some(old) = find_renumbered(old_spec, section)
                .filter(|_| !matches!(pairing, Pairing::Removed(_)))
            {
                self.changes.record(
                    &declaration,
                    format!("moves from kind {} to kind {}", old.kind, section.kind),
                    BREAKING,
                );
            }
            match pairing {
                // A reader skips a section kind that its spec does not declare, but rejects a
                // declared kind that the file's version does not allow.
                Pairing::Added(new) => {
                    let effects =
                        if declares_kind(old_spec, new) { OPT_IN_ADDITION } else { SKIPPED_BY_OLD };
                    self.changes.record(&declaration, "is added".into(), effects);
                }
                Pairing::Removed(old) => {
                    let effects =
                        if declares_kind(new_spec, old) { SUPPORT_REMOVED } else { SKIPPED_BY_NEW };
                    self.changes.record(&declaration, "is removed".into(), effects);
                }
                Pairing::Both(old, new) => {
                    self.compare_flags(
                        &declaration,
                        &section_flags(old_spec, old),
                        &section_flags(new_spec, new),
                    );
                    self.compare_containers(&declaration, &old.content, &new.content);
                }
            }
        }
    }

    /// Reports changes of layouts as compatible, because readers locate sections through the
    /// directory and accept any layout.
    fn compare_layouts(&mut self) {
        let (old_spec, new_spec) = (self.old.spec, self.new.spec);
        let list_slots = |spec: &Spec, layout: &Layout| {
            let slots = layout.slots.iter().copied().chain(layout.slots_in_storage_order());
            slots.map(|slot| (spec[slot.section].kind, slot.group)).collect::<Vec<_>>()
        };
        for pairing in
            pair_items(&old_spec.layouts, &new_spec.layouts, |old, new| old.name == new.name)
        {
            let (layout, description) = match pairing {
                Pairing::Added(layout) => (layout, "is added"),
                Pairing::Removed(layout) => (layout, "is removed"),
                Pairing::Both(old, new)
                    if list_slots(old_spec, old) != list_slots(new_spec, new) =>
                {
                    (new, "has different slots or a different order")
                }
                Pairing::Both(..) => continue,
            };
            self.changes.record(&format!("layout {}", layout.name), description.into(), COMPATIBLE);
        }
    }
}

/// Returns the file kinds that accept the version of `specialized`, or its fallback version.
fn enabled_files<'a>(specialized: &SpecializedSpec<'a>) -> Vec<&'a Container> {
    let has_version = |file: &&Container| {
        file.versions().is_none_or(|accepted| {
            specialized.has_version_in(accepted)
                || specialized.fallback_version.is_some_and(|version| accepted.contains(&version))
        })
    };
    specialized.spec.files.iter().filter(has_version).collect()
}

/// Returns the section kinds that are allowed in the version of `specialized`.
fn enabled_sections<'a>(specialized: &SpecializedSpec<'a>) -> Vec<&'a Section> {
    let is_allowed = |section: &&Section| match &section.allowed {
        Some(Condition::Version(versions)) => specialized.has_version_in(versions),
        _ => true,
    };
    specialized.spec.sections.iter().filter(is_allowed).collect()
}

/// Returns whether a writer sorts `table`. `version` is `None` for a spec without versions.
fn is_sorted(table: &Table, version: Option<u64>) -> bool {
    version.map_or(table.sorted, |version| table.is_sorted_in(version))
}

fn section_flags<'a>(spec: &'a Spec, section: &'a Section) -> Vec<Flag<'a>> {
    spec.section_flags(section).map(|(_, name, bit)| (name, bit)).collect()
}

fn common_flags(directory: &Directory) -> Vec<Flag<'_>> {
    directory.flags.iter().map(|flag| (flag.name.as_str(), flag.bit)).collect()
}

fn format_directory(spec: &Spec, directory: &Directory) -> String {
    let printer = IrPrinter::new(spec);
    let fields = directory
        .entry
        .iter()
        .map(|(role, int)| format!("{} {}", role.keyword(), printer.format_int(*int)));
    format!(
        "directory[{}] {{ {} }}",
        printer.format_int(directory.count),
        fields.collect::<Vec<_>>().join(", ")
    )
}

fn format_packing(spec: &Spec, directory: &Directory) -> Option<String> {
    let packing = directory.packing.as_ref()?;
    let [unpacked, packed] = [packing.unpacked_size, packing.packed_size]
        .map(|int| IrPrinter::new(spec).format_int(int));
    let (hook, bit) = (&spec[packing.hook].name, packing.bit);
    Some(format!("{hook} if bit {bit} {{ unpacked {unpacked}, packed {packed} }}"))
}
