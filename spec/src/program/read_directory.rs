//! Lowers the reading of a section directory and its sections.

use super::builder::{
    EntryColumns, FunctionBuilder, all_of, any_of, args, call, has_bits, length_of, negate,
    section_limit_message, unpacked_limit_message,
};
use super::syntax::Operator::{Add, Equal, Less, Minimum, NotEqual, Subtract};
use super::syntax::{ErrorKind, Expr, Label, Local, Note, SectionContent, Stmt};
use crate::ir::{Container, Directory, Field, Role, SectionId, Shape, Spec};

/// The vectors that hold the directory entries.
#[derive(Clone, Copy)]
struct Entries {
    kinds: Local,
    flags: Local,
    offsets: Local,
    sizes: Local,
}

pub(super) fn lower_directory(builder: &mut FunctionBuilder<'_>) {
    let spec = builder.spec;
    let directory = spec.directory.as_ref().expect("a file with a directory declares it");
    let entries = lower_entries(builder, directory);
    lower_size_check(builder, directory, entries);
    let columns = EntryColumns { kinds: entries.kinds, flags: entries.flags };
    let (groups, ordinals) = builder.declare_groups(columns, directory.group_mask());
    builder.build_for(length_of(entries.kinds), |builder, index| {
        let rank = declare_rank(builder, entries, index);
        let flags = builder.declare_number("flags", entries.flags.at(index));
        let size = builder.declare_number("size", entries.sizes.at(index));
        let enter = |name: Expr| {
            args![
                name,
                index,
                groups.at(index),
                ordinals.at(index),
                entries.offsets.at(index),
                size
            ]
        };
        let add = |content| Stmt::AddSection { content, flags: flags.into(), rank: rank.into() };
        let arms = spec.sections.iter().enumerate().map(|(id, section)| {
            let is_needed = is_needed_when_lazy(spec, &section.content);
            let is_decoded = all_of([
                NotEqual.apply(size, 0),
                if is_needed { true.into() } else { negate(call!(IsLazy)) },
            ]);
            let body = builder.collect(|builder| {
                builder.build_if_else(
                    is_decoded,
                    |builder| {
                        builder.override_switches(section, &flags.into());
                        lower_unpacking(builder, directory, flags);
                        builder.push(add(SectionContent::Read(SectionId(id))));
                    },
                    |builder| {
                        if !is_needed {
                            builder.push_call(call!(SkipRest));
                        }
                        builder.push(add(SectionContent::Default(SectionId(id))));
                    },
                );
            });
            (section.kind, vec![Stmt::InSection(enter(section.content.name.as_str().into()), body)])
        });
        let arms = arms.collect();
        let kind = entries.kinds.at(index);
        let bytes =
            call!(ReadBytes, Label::default().framing("unknown").with_note(Note::Opaque), size);
        let name = Expr::Text("{}".to_owned(), vec![kind.clone()]);
        let unknown = vec![add(SectionContent::Unknown(kind.clone(), bytes))];
        builder.build_dispatch(&kind, arms, vec![Stmt::InSection(enter(name), unknown)]);
    });
    builder.push_call(call!(SkipRest));
}

fn lower_entries(builder: &mut FunctionBuilder<'_>, directory: &Directory) -> Entries {
    let (spec, label) = (builder.spec, Label::builtin("directory"));
    let [kinds, flags, offsets, sizes] =
        ["kinds", "entry_flags", "offsets", "sizes"].map(|name| builder.declare_vector(name));
    let count = call!(ReadUint, label.framing("count"), directory.count);
    let count = builder.declare_number("count", count);
    builder.build_for(count, |builder, index| {
        let start = builder.declare_number("start", call!(GetOffset));
        builder.build_if(Equal.apply(index, call!(GetSectionLimit)), |builder| {
            let message = section_limit_message();
            builder.push_call(call!(FailAt, label.clone(), ErrorKind::TooLarge, message, start));
        });
        builder.build_element(&label, index, |builder| {
            for &(role, int) in &directory.entry {
                let column = match role {
                    Role::Kind => kinds,
                    Role::Flags => flags,
                    Role::Offset => offsets,
                    Role::Size => sizes,
                };
                let label =
                    Label { note: make_note(spec, directory, role), ..Label::new(role.keyword()) };
                builder.push(Stmt::Add(column, call!(ReadUint, label, int)));
            }
            if directory.entry.iter().all(|&(role, _)| role != Role::Flags) {
                builder.push(Stmt::Add(flags, 0.into()));
            }
            let kind = ErrorKind::UnsupportedVersion;
            let fail = |message| call!(FailAt, Label::default(), kind, message, start);
            let arms = spec.sections.iter().map(|section| {
                let register = |builder: &mut FunctionBuilder<'_>| {
                    builder.register_section(section, &flags.at(index), fail);
                };
                (section.kind, builder.collect(register))
            });
            let arms = arms.filter(|(_, body)| !body.is_empty()).collect();
            builder.build_dispatch(&kinds.at(index), arms, Vec::new());
        });
    });
    Entries { kinds, flags, offsets, sizes }
}

fn make_note(spec: &Spec, directory: &Directory, role: Role) -> Option<Note> {
    let find_offset = |target| {
        let earlier = directory.entry.iter().take_while(|&&(role, _)| role != target);
        earlier.map(|(_, int)| i64::from(int.bits / 8)).sum::<i64>()
    };
    match role {
        Role::Kind => Some(Note::Names(
            spec.sections.iter().map(|known| (known.kind, known.content.name.clone())).collect(),
        )),
        Role::Flags => {
            let (_, kind) = directory.entry.iter().find(|&&(role, _)| role == Role::Kind)?;
            Some(Note::Flags(find_offset(Role::Kind) - find_offset(Role::Flags), *kind))
        }
        Role::Offset | Role::Size => None,
    }
}

/// Checks the total size against its limit before any section is unpacked. An unknown section is
/// never unpacked, so its serialized size is added to the total.
fn lower_size_check(builder: &mut FunctionBuilder<'_>, directory: &Directory, entries: Entries) {
    let file_size = Add.apply(call!(GetOffset), call!(GetRemaining));
    let file_size = builder.declare_number("file_size", file_size);
    let total = builder.declare_number("total", 0);
    builder.build_for(length_of(entries.kinds), |builder, index| {
        let start =
            builder.declare_number("start", Minimum.apply(entries.offsets.at(index), file_size));
        let size = Minimum.apply(entries.sizes.at(index), Subtract.apply(file_size, start));
        let size = builder.declare_number("size", size);
        if let Some(packing) = &directory.packing {
            let kinds = builder.spec.sections.iter().map(|section| section.kind);
            let is_known = any_of(kinds.map(|kind| Equal.apply(entries.kinds.at(index), kind)));
            let is_packed = all_of([has_bits(entries.flags.at(index), 1 << packing.bit), is_known]);
            builder.build_if(is_packed, |builder| {
                builder
                    .push(Stmt::Assign(size, call!(PeekUint, packing.unpacked_size, start, size)));
            });
        }
        builder.increase(total, size);
        builder.build_if(Less.apply(call!(GetUnpackedLimit), total), |builder| {
            let (kind, message) = (ErrorKind::TooLarge, unpacked_limit_message(total));
            builder.push_call(call!(FailAt, Label::default(), kind, message, call!(GetOffset)));
        });
    });
}

/// Declares the number of entries that precede entry `index` in order of offset and then size.
fn declare_rank(builder: &mut FunctionBuilder<'_>, entries: Entries, index: Local) -> Local {
    let rank = builder.declare_number("rank", 0);
    builder.build_for(length_of(entries.kinds), |builder, other| {
        let is_less = |column: Local| Less.apply(column.at(other), column.at(index));
        let has_same_offset = Equal.apply(entries.offsets.at(other), entries.offsets.at(index));
        let precedes =
            any_of([is_less(entries.offsets), all_of([has_same_offset, is_less(entries.sizes)])]);
        builder.build_if(precedes, |builder| builder.increase(rank, 1));
    });
    rank
}

fn lower_unpacking(builder: &mut FunctionBuilder<'_>, directory: &Directory, flags: Local) {
    let Some(packing) = &directory.packing else { return };
    builder.build_if(has_bits(flags, 1 << packing.bit), |builder| {
        let [unpacked, packed] =
            [("unpacked", packing.unpacked_size), ("packed", packing.packed_size)].map(
                |(name, int)| {
                    builder.declare_number(name, call!(ReadUint, Label::builtin(name), int))
                },
            );
        builder.push_call(call!(UnpackSection, Some(packing.hook), packed, unpacked));
    });
}

/// Whether `content` has a stream, an index or a referenced table, which lookups need.
fn is_needed_when_lazy(spec: &Spec, content: &Container) -> bool {
    let is_stream = |field: &Field| matches!(field.shape, Shape::Stream(_));
    content.fields.iter().any(is_stream)
        || content.indexes().next().is_some()
        || content.tables().any(|table| spec[table].referenced)
}
