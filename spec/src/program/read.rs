//! Lowers a plan to the statements that read it.

use super::builder::{FunctionBuilder, args, call, find_digest, format_text, lower_magic};
use super::primitive::Primitive;
use super::read_directory::lower_directory;
use super::syntax::Operator::{Add, Less, Multiply, NotEqual, Subtract};
use super::syntax::{Access, ErrorKind, Expr, FunctionId, Label, LocalType, Note, Stmt};
use crate::ir::{FieldId, Shape};
use crate::plan::{Block, Encoding, Extent, Index, IndexEntries, Int, Step, Wire};

pub(super) fn lower_body(builder: &mut FunctionBuilder<'_>) {
    builder.build_body(|builder| lower_steps(builder, builder.plan));
}

fn lower_steps(builder: &mut FunctionBuilder<'_>, steps: &[Step]) {
    for step in steps {
        match step {
            Step::Magic { bytes, swapped } => {
                builder.push_call(lower_magic(Primitive::ReadMagic, bytes, swapped.as_ref()));
            }
            Step::Version { int, accepted } => {
                builder.push_call(call!(ReadVersion, *int, Expr::Numbers(accepted.clone())));
            }
            Step::Constant { name, int, value, .. } => {
                builder.push_call(call!(ReadConstant, Label::new(name), *int, *value));
            }
            Step::Field { field, wire, .. } => lower_field(builder, *field, wire),
            Step::Measure { name, int, .. } => {
                let value = call!(ReadUint, Label::new(name), *int);
                builder.push(Stmt::Assign(builder.measures[name.as_str()], value));
            }
            Step::If { condition, then, otherwise } => builder.build_if_else(
                builder.lower_condition(condition),
                |builder| lower_steps(builder, then),
                |builder| lower_steps(builder, otherwise),
            ),
            Step::Sized { size, unit, plus, steps } => {
                let stored = lower_extent(builder, &Label::default(), "size", size);
                if *plus > 0 {
                    let template = "expected a number from {} to {}, found {}";
                    let message = format_text(template, args![*plus, u64::MAX, stored.clone()]);
                    fail_if(
                        builder,
                        Less.apply(stored.clone(), *plus),
                        ErrorKind::OutOfRange,
                        message,
                    );
                }
                builder.push_call(call!(
                    EnterWindow,
                    Multiply.apply(Subtract.apply(stored, *plus), *unit)
                ));
                lower_steps(builder, steps);
                builder.push_call(call!(LeaveWindow));
            }
            Step::Align(alignment) => builder.push_call(call!(AlignTo, *alignment)),
            Step::Blocks { count, tag, size, blocks } => {
                lower_blocks(builder, [*count, *tag, *size], blocks);
            }
            Step::Index(index) => lower_index(builder, index),
            Step::Directory => lower_directory(builder),
        }
    }
}

fn fail_if(builder: &mut FunctionBuilder<'_>, test: Expr, kind: ErrorKind, message: Expr) {
    let fail = call!(FailAt, Label::default(), kind, message, call!(GetOffset));
    builder.build_if(test, |builder| builder.push_call(fail));
}

/// Returns the value of `extent`, which is the `part` (count or size) of the value at `label`.
fn lower_extent(
    builder: &mut FunctionBuilder<'_>,
    label: &Label,
    part: &'static str,
    extent: &Extent,
) -> Expr {
    match extent {
        Extent::Prefix(int) => {
            builder.declare_number(part, call!(ReadUint, label.framing(part), *int)).into()
        }
        Extent::Fixed(length) => (*length).into(),
        Extent::Measured { name, .. } => builder.measures[name.as_str()].into(),
        Extent::UpTo { name, .. } => {
            let end = builder.measures[name.as_str()];
            let template = "the declared end offset {} precedes the start of the data";
            let message = format_text(template, args![end]);
            fail_if(builder, Less.apply(end, call!(GetOffset)), ErrorKind::Malformed, message);
            Subtract.apply(end, call!(GetOffset))
        }
        Extent::End => call!(GetRemaining),
    }
}

fn lower_field(builder: &mut FunctionBuilder<'_>, id: FieldId, wire: &Wire) {
    let field = &builder.fields[id.0];
    let label = Label::new(&field.name);
    let get_element_function = |builder: &mut FunctionBuilder<'_>, element: &Wire| {
        builder.get_element_function(field, element, |builder, shape| {
            let value = lower_value(builder, Label::default(), element, shape);
            builder.push(Stmt::Return(value));
        })
    };
    let mut key_spans = Vec::new();
    let value = match wire {
        Wire::List { count: Extent::End, element, padded, .. } => {
            call!(ReadListToEnd, label, get_element_function(builder, element), *padded)
        }
        Wire::List { count, element, .. } => {
            let count = lower_extent(builder, &label, "count", count);
            call!(ReadList, label, get_element_function(builder, element), count)
        }
        Wire::Spans { count, hook, spans, .. } => {
            let total = builder.declare_number("total", 0);
            for span in spans {
                let length = call!(ReadUint, label.framing(&span.name), *count);
                let length = builder.declare_number("length", length);
                if let Some(group) = span.keys_of {
                    key_spans.push((group, builder.declare_number("start", total), length));
                }
                builder.increase(total, length);
            }
            let hash =
                Wire::Hash { hook: *hook, int: Int { bits: 64, encoding: Encoding::Little } };
            call!(ReadList, label, get_element_function(builder, &hash), total)
        }
        Wire::Stream(form) => {
            call!(ReadStream, label, FunctionId::Form(*form), Expr::Stream(builder.id, id))
        }
        _ => lower_value(builder, label, wire, &field.shape),
    };
    builder.push(Stmt::Store(id, value));
    if let Shape::Table(table) = field.shape
        && builder.spec[table].referenced
    {
        builder.push_call(call!(RegisterTable, table, find_digest(wire), Access::Field(id)));
        for (group, start, length) in key_spans {
            builder.push_call(call!(RegisterSpan, table, group, start, length));
        }
    }
}

fn lower_value(
    builder: &mut FunctionBuilder<'_>,
    label: Label,
    wire: &Wire,
    shape: &Shape,
) -> Expr {
    match wire {
        Wire::Int { int, range: None } => call!(ReadUint, label, *int),
        Wire::Int { int, range: Some((minimum, maximum)) } => {
            call!(ReadUintInRange, label, *int, *minimum, *maximum)
        }
        Wire::CString => call!(ReadCstring, label),
        Wire::Bytes(size) => {
            let size = lower_extent(builder, &label, "size", size);
            if *shape == Shape::Bytes {
                call!(ReadBytes, label, size)
            } else {
                call!(ReadString, label, size)
            }
        }
        Wire::Hash { int, .. } => call!(ReadHash, label, *int),
        Wire::Ref { table, int } => call!(ReadRef, label, *table, *int),
        Wire::Record(form) => call!(ReadRecord, label, FunctionId::Form(*form)),
        Wire::List { .. } | Wire::Spans { .. } | Wire::Stream(_) => {
            unreachable!("lists, spans and streams are only valid as fields")
        }
    }
}

fn lower_blocks(builder: &mut FunctionBuilder<'_>, [count, tag, size]: [Int; 3], blocks: &[Block]) {
    let label = |part| Label::default().framing(part);
    let seen_tags = builder.declare("seen_tags", LocalType::Set, Expr::Empty);
    let count = builder.declare_number("count", call!(ReadUint, label("blocks"), count));
    builder.build_for(count, |builder, _| {
        let names = blocks.iter().map(|block| (block.tag, block.name.clone())).collect();
        let start = builder.declare_number("start", call!(GetOffset));
        let tag = call!(ReadUint, label("tag").with_note(Note::Names(names)), tag);
        let tag = builder.declare_number("tag", tag);
        let size = builder.declare_number("size", call!(ReadUint, label("size"), size));
        builder.build_if(Expr::Contains(seen_tags, Box::new(tag.into())), |builder| {
            let message = format_text("the record has a second block with tag {}", args![tag]);
            builder.push_call(call!(
                FailAt,
                Label::default(),
                ErrorKind::DuplicateBlock,
                message,
                start
            ));
        });
        builder.push(Stmt::Add(seen_tags, tag.into()));
        builder.push_call(call!(EnterWindow, size));
        let arms = (blocks.iter())
            .map(|block| (block.tag, builder.collect(|builder| lower_steps(builder, &block.steps))))
            .collect();
        let skip = builder.collect(|builder| builder.push_call(call!(SkipBlock)));
        builder.build_dispatch(&tag.into(), arms, skip);
        builder.push_call(call!(LeaveWindow));
    });
}

fn lower_index(builder: &mut FunctionBuilder<'_>, index: &Index) {
    let (label, table) = (Label::builtin("index"), index.table);
    let (keys, offsets) = (builder.declare_vector("keys"), builder.declare_vector("offsets"));
    let count = match index.entries {
        IndexEntries::Pairs { count, .. } => call!(ReadUint, label.framing("count"), count),
        IndexEntries::Parallel { .. } => call!(GetSpanLength, table, call!(GetGroup)),
    };
    let count = builder.declare_number("count", count);
    builder.push_call(call!(CheckCount, label.clone(), count));
    builder.build_for(count, |builder, entry| {
        builder.build_element(&label, entry, |builder| match index.entries {
            IndexEntries::Pairs { key, .. } => {
                builder.push(Stmt::Add(keys, call!(ReadKey, Label::new("key"), table, key)));
                builder
                    .push(Stmt::Add(offsets, call!(ReadUint, Label::new("offset"), index.offset)));
            }
            IndexEntries::Parallel { absent } => {
                let label = Label::default().with_note(Note::SpanKey(table, absent));
                let offset = builder.declare_number("offset", call!(ReadUint, label, index.offset));
                builder.build_if(NotEqual.apply(offset, absent), |builder| {
                    let start = call!(GetSpanStart, table, call!(GetGroup));
                    builder.push(Stmt::Add(keys, Add.apply(start, entry)));
                    builder.push(Stmt::Add(offsets, offset.into()));
                });
            }
        });
    });
    // An offset that points into a record does not support lookups.
    if index.lead.is_none() {
        let owner = index.section.map_or(builder.id, FunctionId::Section);
        let stream = Expr::Stream(owner, index.stream);
        let key = builder.spec.index_key_field(index).name.as_str();
        builder.push_call(call!(RegisterIndex, stream, key, table, index.from_file, keys, offsets));
    }
}
