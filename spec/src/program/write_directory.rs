//! Lowers the writing of a section directory and its sections. Each section is written to its own
//! buffer, and the buffers are appended after the directory in order of rank.

use super::builder::{
    EntryColumns, FunctionBuilder, all_of, any_of, args, call, format_text, has_bits, length_of,
    negate, section_limit_message, unpacked_limit_message,
};
use super::syntax::Operator::{Add, Equal, Less, Multiply, NotEqual};
use super::syntax::{Access, ErrorKind, Expr, FunctionId, Label, Local, LocalType, Stmt};
use super::write_omission::OmittedSections;
use crate::ir::{Container, Directory, Role, SectionId, Shape};

/// The variables of the function that writes the directory. Each vector has one element per entry.
#[derive(Clone, Copy)]
struct Entries {
    columns: EntryColumns,
    groups: Local,
    ordinals: Local,
    ranks: Local,
    sizes: Local,
    /// For each section of the value, the index of its entry. `None` if no section can be omitted,
    /// so that the two indexes are equal.
    entry_indexes: Option<Local>,
    /// The total size of the sections before packing.
    total: Local,
}

pub(super) fn lower_directory(builder: &mut FunctionBuilder<'_>) {
    let spec = builder.spec;
    let directory = spec.directory.as_ref().expect("a file with a directory declares it");
    let omitted = OmittedSections::declare(builder);
    let entries = lower_registration(builder, directory, &omitted);
    omitted.lower_loss_checks(builder, directory);

    // An index can precede its stream, so the index's section is written in a second loop. The
    // first loop needs the tables and streams of that section, and gets them from a dry run.
    let is_late = |id: SectionId| spec[id].content.indexes().any(|index| index.section.is_some());
    build_entry_loop(builder, &omitted, entries, |builder, index, section| match section {
        Some(id) if is_late(id) => {
            if has_table_or_stream(&spec[id].content) {
                builder.push_call(call!(BeginDryRun));
                build_section(builder, entries, index, section, |_| {});
                builder.push_call(call!(EndDryRun));
            }
        }
        _ => lower_section(builder, directory, entries, index, section),
    });
    build_entry_loop(builder, &omitted, entries, |builder, index, section| {
        if section.is_some_and(is_late) {
            lower_section(builder, directory, entries, index, section);
        }
    });
    builder.build_if(Less.apply(call!(GetUnpackedLimit), entries.total), |builder| {
        let message = unpacked_limit_message(entries.total);
        builder.push_call(call!(DeferError, Label::default(), ErrorKind::TooLarge, message));
    });
    lower_entries(builder, directory, entries);
}

fn has_table_or_stream(content: &Container) -> bool {
    content.fields.iter().any(|field| matches!(field.shape, Shape::Table(_) | Shape::Stream(_)))
}

/// Appends a loop over the sections that are not omitted. `build` gets the index of the entry.
fn build_entry_loop(
    builder: &mut FunctionBuilder<'_>,
    omitted: &OmittedSections,
    entries: Entries,
    build: impl Fn(&mut FunctionBuilder<'_>, Local, Option<SectionId>),
) {
    builder.build_section_loop(|builder, index, section| {
        let Some(entry_indexes) = entries.entry_indexes else {
            return build(builder, index, section);
        };
        let entry_index = builder.create_local("entry_index", LocalType::Number);
        let body = builder.collect(|builder| build(builder, entry_index, section));
        if !body.is_empty() {
            builder.build_if(negate(omitted.lower_test(builder, section)), |builder| {
                builder.push(Stmt::Let(entry_index, entry_indexes.at(index)));
                body.into_iter().for_each(|statement| builder.push(statement));
            });
        }
    });
}

/// Validates each section that is not omitted, collects its kind, flags and rank, and enables its
/// switches.
fn lower_registration(
    builder: &mut FunctionBuilder<'_>,
    directory: &Directory,
    omitted: &OmittedSections,
) -> Entries {
    let (spec, label) = (builder.spec, Label::builtin("directory"));
    let [kinds, flags, ranks, sizes] =
        ["kinds", "entry_flags", "ranks", "sizes"].map(|name| builder.declare_vector(name));
    let fail = |kind: ErrorKind, message: Expr| call!(Fail, label.clone(), kind, message);
    let entry_indexes = (!omitted.is_empty()).then(|| builder.declare_vector("entry_indexes"));
    let register = |builder: &mut FunctionBuilder<'_>, section: Option<SectionId>| {
        let kind = if let Some(id) = section {
            builder.enable_switches(&spec[id], &Access::SectionFlags.into());
            spec[id].kind.into()
        } else {
            let kind = Access::UnknownKind;
            let is_known = any_of(spec.sections.iter().map(|known| Equal.apply(kind, known.kind)));
            let message = format_text("an unknown section has the known kind {}", args![kind]);
            builder.build_if(is_known, |builder| {
                builder.push_call(fail(ErrorKind::Malformed, message))
            });
            kind.into()
        };
        builder.push(Stmt::Add(kinds, kind));
        builder.push(Stmt::Add(flags, Access::SectionFlags.into()));
        builder.push(Stmt::Add(ranks, Access::SectionRank.into()));
    };
    builder.build_section_loop(|builder, _, section| {
        if let Some(entry_indexes) = entry_indexes {
            builder.push(Stmt::Add(entry_indexes, length_of(kinds)));
        }
        let is_written = negate(omitted.lower_test(builder, section));
        builder.build_if(is_written, |builder| register(builder, section));
    });
    builder.build_if(Less.apply(call!(GetSectionLimit), length_of(kinds)), |builder| {
        builder.push_call(fail(ErrorKind::TooLarge, section_limit_message()));
    });
    builder.build_for(length_of(kinds), |builder, index| {
        builder.push(Stmt::Add(sizes, 0.into()));
        if directory.entry.iter().all(|&(role, _)| role != Role::Flags) {
            builder.build_if(NotEqual.apply(flags.at(index), 0), |builder| {
                let template = "section {} has flags, but the directory stores none";
                builder.push_call(fail(ErrorKind::OutOfRange, format_text(template, args![index])));
            });
        }
    });
    let columns = EntryColumns { kinds, flags };
    let (groups, ordinals) = builder.declare_groups(columns, directory.group_mask());
    Entries {
        columns,
        groups,
        ordinals,
        ranks,
        sizes,
        entry_indexes,
        total: builder.declare_number("total", 0),
    }
}

/// Writes the content of the current section to its buffer, followed by the statements of `finish`.
fn build_section(
    builder: &mut FunctionBuilder<'_>,
    entries: Entries,
    index: Local,
    section: Option<SectionId>,
    finish: impl FnOnce(&mut FunctionBuilder<'_>),
) {
    let spec = builder.spec;
    let body = builder.collect(|builder| {
        if let Some(id) = section {
            builder.override_switches(&spec[id], &Access::SectionFlags.into());
            builder.push_call(call!(
                WriteRecord,
                Label::default(),
                FunctionId::Section(id),
                Access::Section
            ));
        } else {
            builder.push_call(call!(WriteBytes, Label::default(), Access::UnknownBytes));
        }
        finish(builder);
    });
    let name = match section {
        Some(id) => spec[id].content.name.as_str().into(),
        None => format_text("{}", args![Access::UnknownKind]),
    };
    let arguments = args![name, index, entries.groups.at(index), entries.ordinals.at(index)];
    builder.push(Stmt::InSection(arguments, body));
}

fn lower_section(
    builder: &mut FunctionBuilder<'_>,
    directory: &Directory,
    entries: Entries,
    index: Local,
    section: Option<SectionId>,
) {
    build_section(builder, entries, index, section, |builder| {
        let unpacked = builder.declare_number("unpacked", call!(GetOffset));
        builder.increase(entries.total, unpacked);
        if let Some(packing) = directory.packing.as_ref().filter(|_| section.is_some()) {
            let has_flag = has_bits(Access::SectionFlags, 1 << packing.bit);
            builder.build_if(all_of([has_flag, NotEqual.apply(unpacked, 0)]), |builder| {
                let packed =
                    builder.declare_number("packed", call!(PackSection, Some(packing.hook)));
                for (name, int, size) in [
                    ("packed", packing.packed_size, packed),
                    ("unpacked", packing.unpacked_size, unpacked),
                ] {
                    builder.push_call(call!(
                        InsertUint,
                        Label::builtin(name),
                        int,
                        call!(GetOffset),
                        size
                    ));
                }
            });
        }
        builder.push(Stmt::SetElement(entries.sizes, index.into(), call!(GetOffset)));
    });
}

/// Writes the directory, and appends the buffers of the sections.
fn lower_entries(builder: &mut FunctionBuilder<'_>, directory: &Directory, entries: Entries) {
    let label = Label::builtin("directory");
    let count = builder.declare_number("count", length_of(entries.sizes));
    builder.push_call(call!(WriteUint, label.clone(), directory.count, count));
    let entry_size: u64 = directory.entry.iter().map(|(_, int)| u64::from(int.bits / 8)).sum();
    let end = Add.apply(call!(GetOffset), Multiply.apply(count, entry_size));
    let end = builder.declare_number("end", end);
    let order = builder.declare("order", LocalType::Vector, call!(SortIndexes, entries.ranks));
    let offsets = builder.declare_vector("offsets");
    builder.build_for(count, |builder, _| builder.push(Stmt::Add(offsets, 0.into())));
    builder.build_for(count, |builder, position| {
        builder.push(Stmt::SetElement(offsets, order.at(position), end.into()));
        builder.increase(end, entries.sizes.at(order.at(position)));
    });
    builder.build_for(count, |builder, index| {
        builder.build_element(&label, index, |builder| {
            for &(role, int) in &directory.entry {
                let column = match role {
                    Role::Kind => entries.columns.kinds,
                    Role::Flags => entries.columns.flags,
                    Role::Offset => offsets,
                    Role::Size => entries.sizes,
                };
                builder.push_call(call!(
                    WriteUint,
                    Label::new(role.keyword()),
                    int,
                    column.at(index)
                ));
            }
        });
    });
    builder.build_for(count, |builder, position| {
        builder.push_call(call!(AppendSection, order.at(position)))
    });
}
