//! Lowers a plan to the statements that write it.

use std::collections::BTreeSet;

use super::builder::{
    FunctionBuilder, all_of, any_of, args, call, find_digest, format_text, length_of, lower_magic,
    negate,
};
use super::primitive::Primitive;
use super::syntax::Operator::{Add, Divide, Less, NotEqual, Remainder, Subtract};
use super::syntax::{Access, ErrorKind, Expr, FunctionId, Label, Local, Stmt};
use super::write_directory::lower_directory;
use super::write_index::{lower_index, lower_stream};
use crate::ir::{Field, FieldId, Shape, Spec, TableId};
use crate::loss::find_conditional_fields;
use crate::plan::{Block, Condition, Encoding, Extent, Int, Step, Wire};

pub(super) fn lower_body(builder: &mut FunctionBuilder<'_>) {
    builder.build_body(|builder| {
        // The version is checked first: an unsupported one would cause spurious `data_loss` errors.
        let is_version = |step: &Step| matches!(step, Step::Version { .. });
        let magic_count = usize::from(matches!(builder.plan.first(), Some(Step::Magic { .. })));
        let header_length =
            builder.plan.iter().position(is_version).map_or(magic_count, |at| at + 1);
        let (header, rest) = builder.plan.split_at(header_length);
        lower_steps(builder, header);
        lower_loss_checks(builder);
        lower_steps(builder, rest);
    });
}

fn lower_loss_checks(builder: &mut FunctionBuilder<'_>) {
    let spec = builder.spec;
    let owner = match builder.id {
        FunctionId::Form(form) => spec[spec[form].of].name.as_str(),
        FunctionId::Section(section) => &spec[section].content.name,
        FunctionId::File(file) => &spec.files[file].name,
        FunctionId::Element(_) => return,
    };
    if let FunctionId::File(_) = builder.id {
        let count = Access::SkippedBlocks;
        let template = "writing would discard {} unknown blocks; set `skipped` to 0 to omit them";
        let message = format_text(template, args![count]);
        builder.build_if(NotEqual.apply(count, 0), |builder| {
            builder.push_call(call!(ReportLoss, Label::new("#unknown"), "", message, count));
        });
    }
    for conditional in find_conditional_fields(spec, builder.fields, builder.plan) {
        let is_omitted = negate(builder.lower_condition(&conditional.stored_if));
        let label = Label::new(&builder.fields[conditional.field.0].name);
        let is_set = Expr::IsSet(Access::Field(conditional.field));
        builder.build_if(all_of([is_set, is_omitted]), |builder| {
            builder.push_call(call!(ReportLoss, label, owner, conditional.message.as_str(), 1));
        });
    }
}

fn lower_steps(builder: &mut FunctionBuilder<'_>, steps: &[Step]) {
    for step in steps {
        match step {
            Step::Magic { bytes, swapped } => {
                builder.push_call(lower_magic(Primitive::WriteMagic, bytes, swapped.as_ref()));
            }
            Step::Version { int, accepted } => {
                builder.push_call(call!(WriteVersion, *int, Expr::Numbers(accepted.clone())));
            }
            Step::Constant { name, int, value, .. } => {
                builder.push_call(call!(WriteUint, Label::new(name), *int, *value));
            }
            Step::Field { field, wire, .. } => lower_field(builder, *field, wire),
            Step::Measure { name, int, .. } => {
                builder.push(Stmt::Assign(builder.measures[name.as_str()], call!(GetOffset)));
                builder.push_call(call!(WriteUint, Label::new(name), *int, 0));
            }
            Step::If { condition, then, otherwise } => builder.build_if_else(
                builder.lower_condition(condition),
                |builder| lower_steps(builder, then),
                |builder| lower_steps(builder, otherwise),
            ),
            Step::Sized { size, unit, plus, steps } => {
                lower_window(builder, size, (*unit, *plus), steps);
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

fn lower_window(
    builder: &mut FunctionBuilder<'_>,
    extent: &Extent,
    (unit, plus): (u64, u64),
    steps: &[Step],
) {
    builder.push_call(call!(BeginWindow));
    lower_steps(builder, steps);
    if let Extent::UpTo { .. } = extent {
        builder.push_call(call!(EndWindow));
        return lower_extent(builder, &Label::default(), extent, None, call!(GetOffset));
    }
    let size = builder.declare_number("size", call!(EndWindow));
    if unit > 1 {
        builder.build_if(NotEqual.apply(Remainder.apply(size, unit), 0), |builder| {
            let message = format_text("window size {} is not a multiple of {}", args![size, unit]);
            builder.push_call(call!(DeferError, Label::default(), ErrorKind::Malformed, message));
        });
    }
    if plus > 0 {
        // `Add` saturates at `u64::MAX`, which fits a 64-bit size, so overflow is checked first.
        let overflows = Less.apply(u64::MAX - plus, Divide.apply(size, unit));
        builder.build_if(overflows, |builder| {
            let message = format_text("window size {} plus {} exceeds 64 bits", args![size, plus]);
            builder.push_call(call!(Fail, Label::default(), ErrorKind::OutOfRange, message));
        });
    }
    let stored = Add.apply(Divide.apply(size, unit), plus);
    lower_extent(builder, &Label::default(), extent, Some(size), stored);
}

/// Stores `value` in `extent`. A prefix is inserted before the last `content_size` bytes or, if
/// that is `None`, written at the current offset.
fn lower_extent(
    builder: &mut FunctionBuilder<'_>,
    label: &Label,
    extent: &Extent,
    content_size: Option<Local>,
    value: Expr,
) {
    match extent {
        Extent::Prefix(int) => builder.push_call(match content_size {
            Some(size) => call!(InsertUint, label.clone(), *int, size, value),
            None => call!(WriteUint, label.clone(), *int, value),
        }),
        Extent::Fixed(expected) => {
            builder.build_if(NotEqual.apply(value.clone(), *expected), |builder| {
                let message =
                    format_text("expected a length of {}, found {}", args![*expected, value]);
                builder.push_call(call!(DeferError, label.clone(), ErrorKind::OutOfRange, message));
            });
        }
        Extent::Measured { name, int } | Extent::UpTo { name, int } => {
            let offset = builder.measures[name.as_str()];
            builder.push_call(call!(PatchUint, Label::new(name), *int, offset, value));
        }
        Extent::End => {}
    }
}

fn lower_field(builder: &mut FunctionBuilder<'_>, id: FieldId, wire: &Wire) {
    let field = &builder.fields[id.0];
    let (label, value) = (Label::new(&field.name), Access::Field(id));
    match (wire, &field.shape) {
        (_, Shape::Table(table)) => lower_table(builder, id, *table, wire),
        (Wire::List { count, element, .. }, _) => {
            lower_extent(builder, &label, count, None, length_of(value));
            let function = get_element_function(builder, field, element);
            builder.push_call(call!(WriteList, label, function, value));
        }
        (Wire::Stream(form), _) => lower_stream(builder, id, *form),
        (_, shape) => lower_value(builder, label, wire, shape, value),
    }
    if let Wire::List { padded: alignment @ 2.., .. } = wire {
        builder.push_call(call!(AlignTo, *alignment));
    }
}

fn get_element_function(
    builder: &mut FunctionBuilder<'_>,
    field: &Field,
    wire: &Wire,
) -> FunctionId {
    builder.get_element_function(field, wire, |builder, shape| {
        lower_value(builder, Label::default(), wire, shape, Access::Value);
    })
}

fn lower_table(builder: &mut FunctionBuilder<'_>, id: FieldId, table: TableId, wire: &Wire) {
    let field = &builder.fields[id.0];
    let label = Label::new(&field.name);
    let sort = match &builder.spec[table].sorted_versions {
        Some(versions) => builder.lower_condition(&Condition::Version(versions.clone())),
        None => builder.spec[table].sorted.into(),
    };
    let referenced = find_referenced_tables(builder.spec, wire);
    let refers_to_hashes = any_of(referenced.into_iter().map(|table| call!(HasHashes, table)));
    let prepare = |order, groups| {
        let (digest, groups) = (find_digest(wire), Expr::Numbers(groups));
        call!(PrepareTable, table, digest, order, sort, refers_to_hashes, groups, Access::Field(id))
    };
    match wire {
        Wire::List { count, element, order, .. } => {
            if *count == Extent::End {
                builder.push_call(prepare(*order, Vec::new()));
            } else {
                let length = builder.declare_number("count", prepare(*order, Vec::new()));
                lower_extent(builder, &label, count, None, length.into());
            }
            let function = get_element_function(builder, field, element);
            builder.push_call(call!(WriteEntries, label, function, table));
            // As in a reader, references within the entries use the previous instance of `table`.
            builder.push_call(call!(ActivateTable, table));
        }
        Wire::Spans { count, hook, order, spans } => {
            let groups: Vec<_> = spans.iter().filter_map(|span| span.keys_of).collect();
            let rest = builder.declare_number("rest", prepare(Some(*order), groups.clone()));
            builder.push_call(call!(ActivateTable, table));
            for group in groups {
                let length = builder.declare_number("length", call!(GetSpanLength, table, group));
                builder.push_call(call!(WriteUint, label.clone(), *count, length));
                builder.push(Stmt::Assign(rest, Subtract.apply(rest, length)));
            }
            builder.push_call(call!(WriteUint, label.clone(), *count, rest));
            let hash =
                Wire::Hash { hook: *hook, int: Int { bits: 64, encoding: Encoding::Little } };
            let function = get_element_function(builder, field, &hash);
            builder.push_call(call!(WriteEntries, label, function, table));
        }
        _ => unreachable!("a table is a list or has spans"),
    }
}

/// Returns the tables that the records of `wire` reference at any depth.
pub fn find_referenced_tables(spec: &Spec, wire: &Wire) -> BTreeSet<TableId> {
    let (mut tables, mut visited) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = Vec::from_iter(wire.record_form());
    while let Some(form) = pending.pop() {
        if visited.insert(form) {
            let plan = &spec[form].plan;
            tables.extend(Step::walk_preorder(plan).filter_map(Step::referenced_table));
            pending.extend(Step::stored_fields(plan).filter_map(|(_, wire)| wire.record_form()));
        }
    }
    tables
}

fn lower_value(
    builder: &mut FunctionBuilder<'_>,
    label: Label,
    wire: &Wire,
    shape: &Shape,
    value: Access,
) {
    let call = match wire {
        Wire::Int { int, range: None } => call!(WriteUint, label, *int, value),
        Wire::Int { int, range: Some((minimum, maximum)) } => {
            call!(WriteUintInRange, label, *int, *minimum, *maximum, value)
        }
        Wire::CString => call!(WriteCstring, label, value),
        Wire::Bytes(extent) => {
            let is_bytes = *shape == Shape::Bytes;
            let primitive = if is_bytes { Primitive::WriteBytes } else { Primitive::WriteString };
            let write = Expr::Call(primitive, args![label.clone(), value]);
            if *extent != Extent::End {
                let size = builder.declare_number("size", write);
                return lower_extent(builder, &label, extent, Some(size), size.into());
            }
            write
        }
        Wire::Hash { hook, int } => call!(WriteHash, label, Some(*hook), *int, value),
        Wire::Ref { table, int } => call!(WriteRef, label, *table, *int, value),
        Wire::Record(form) => call!(WriteRecord, label, FunctionId::Form(*form), value),
        Wire::List { .. } | Wire::Spans { .. } | Wire::Stream(_) => {
            unreachable!("lists, spans and streams are only valid as fields")
        }
    };
    builder.push_call(call);
}

fn lower_blocks(builder: &mut FunctionBuilder<'_>, [count, tag, size]: [Int; 3], blocks: &[Block]) {
    let presence: Vec<_> = blocks.iter().map(|block| lower_presence(builder, block)).collect();
    let block_count = builder.declare_number("count", 0);
    for is_present in &presence {
        builder.build_if(is_present.clone(), |builder| builder.increase(block_count, 1));
    }
    builder.push_call(call!(WriteUint, Label::default(), count, block_count));
    for (block, is_present) in blocks.iter().zip(presence) {
        builder.build_if(is_present, |builder| {
            builder.push_call(call!(WriteUint, Label::new(&block.name), tag, block.tag));
            lower_window(builder, &Extent::Prefix(size), (1, 0), &block.steps);
        });
    }
}

/// Returns whether `block` stores a value that is not the default.
fn lower_presence(builder: &FunctionBuilder<'_>, block: &Block) -> Expr {
    let conditional = find_conditional_fields(builder.spec, builder.fields, &block.steps);
    any_of(block.fields.iter().map(|&field| {
        let condition = conditional.iter().find(|candidate| candidate.field == field);
        let is_stored = condition.map(|condition| builder.lower_condition(&condition.stored_if));
        all_of([Expr::IsSet(Access::Field(field))].into_iter().chain(is_stored))
    }))
}
