//! Lowers the writing of streams and their indexes. A stream saves a key and an offset for each
//! record in two vectors, which its index loads.

use super::builder::{FunctionBuilder, any_of, args, call, format_text, length_of};
use super::syntax::Operator::{Add, Equal, GreaterOrEqual, Less, NotEqual, Subtract};
use super::syntax::{Access, ErrorKind, Expr, FunctionId, Label, Local, LocalType, Stmt};
use crate::ir::{FieldId, FormId, SectionId, Spec};
use crate::plan::{Index, IndexEntries, Int};

/// The properties of an index that determine its keys and offsets.
#[derive(Clone, Copy, PartialEq)]
struct IndexSource {
    container: FunctionId,
    stream: FieldId,
    key: FieldId,
    lead: Option<FormId>,
    from_file: bool,
}

impl IndexSource {
    fn new(owner: FunctionId, index: &Index) -> Self {
        let Index { stream, key, lead, from_file, .. } = *index;
        let container = index.section.map_or(owner, FunctionId::Section);
        IndexSource { container, stream, key, lead, from_file }
    }
}

/// Lists the distinct sources, each with one of its indexes. The vectors of source `n` have the ids
/// `2n` (keys) and `2n + 1` (offsets).
fn list_sources(spec: &Spec) -> Vec<(IndexSource, &Index)> {
    let files = (0..spec.files.len()).map(FunctionId::File);
    let sections = (0..spec.sections.len()).map(|id| FunctionId::Section(SectionId(id)));
    let mut sources = Vec::new();
    for (owner, container) in files.chain(sections).zip(spec.containers()) {
        for index in container.indexes() {
            let source = IndexSource::new(owner, index);
            if sources.iter().all(|(known, _)| *known != source) {
                sources.push((source, index));
            }
        }
    }
    sources
}

pub(super) fn lower_stream(builder: &mut FunctionBuilder<'_>, field: FieldId, form: FormId) {
    let spec = builder.spec;
    let (label, records) = (Label::new(&builder.fields[field.0].name), Access::Field(field));
    let mut sources: Vec<_> = (0u64..).step_by(2).zip(list_sources(spec)).collect();
    sources.retain(|(_, (source, _))| (source.container, source.stream) == (builder.id, field));
    if sources.is_empty() {
        return builder.push_call(call!(WriteList, label, FunctionId::Form(form), records));
    }
    builder.push_call(call!(CheckCount, label.clone(), length_of(records)));
    let start = builder.declare_number("start", call!(GetOffset));
    let mut columns = Vec::new();
    for (id, (source, index)) in sources {
        let base =
            source.from_file.then(|| builder.declare_number("base", call!(PredictOffset, id)));
        let (keys, offsets) = (builder.declare_vector("keys"), builder.declare_vector("offsets"));
        columns.push((id, index, base.map_or(Expr::Number(0), Expr::from), keys, offsets));
    }
    let write_item =
        |form| call!(WriteRecord, Label::default(), FunctionId::Form(form), Access::Item);
    let position = builder.create_local("index", LocalType::Number);
    let body = builder.collect(|builder| {
        builder.build_element(&label, position, |builder| {
            let offset = builder.declare_number("offset", Subtract.apply(call!(GetOffset), start));
            for (_, index, base, keys, offsets) in &columns {
                let mut offset = Add.apply(base.clone(), offset);
                if let Some(lead) = index.lead {
                    builder.push_call(call!(BeginDryRun));
                    builder.push_call(write_item(lead));
                    offset = Add.apply(offset, builder.declare_number("size", call!(EndDryRun)));
                }
                let key = Access::ItemField(spec[form].of, index.key);
                builder.push(Stmt::Add(*keys, call!(SaveKey, index.table, key)));
                builder.push(Stmt::Add(*offsets, offset));
            }
            builder.push_call(write_item(form));
        });
    });
    builder.push(Stmt::ForEachRecord(position, field, body));
    for (id, _, _, keys, offsets) in columns {
        builder.push_call(call!(SaveVector, id, keys));
        builder.push_call(call!(SaveVector, id + 1, offsets));
    }
}

pub(super) fn lower_index(builder: &mut FunctionBuilder<'_>, index: &Index) {
    let source = IndexSource::new(builder.id, index);
    let number = list_sources(builder.spec).iter().position(|(known, _)| *known == source);
    let id = 2 * number.expect("every index has a source") as u64;
    let handles = builder.declare("handles", LocalType::Vector, call!(LoadVector, id));
    let offsets = builder.declare("offsets", LocalType::Vector, call!(LoadVector, id + 1));
    let keys = builder.declare_vector("keys");
    builder.build_for(length_of(handles), |builder, record| {
        let key = call!(ResolveKey, Label::builtin("index"), index.table, handles.at(record));
        builder.push(Stmt::Add(keys, key));
    });
    match index.entries {
        IndexEntries::Pairs { count, key, sorted } => {
            lower_pairs(builder, [count, key, index.offset], sorted, keys, offsets);
        }
        IndexEntries::Parallel { absent } => lower_parallel(builder, index, absent, keys, offsets),
    }
}

fn lower_pairs(
    builder: &mut FunctionBuilder<'_>,
    [count, key, offset]: [Int; 3],
    is_sorted: bool,
    keys: Local,
    offsets: Local,
) {
    let label = Label::builtin("index");
    let order =
        is_sorted.then(|| builder.declare("order", LocalType::Vector, call!(SortIndexes, keys)));
    builder.push_call(call!(WriteUint, label.clone(), count, length_of(keys)));
    builder.push_call(call!(CheckCount, label.clone(), length_of(keys)));
    builder.build_for(length_of(keys), |builder, entry| {
        let record = order.map_or(entry.into(), |order| order.at(entry));
        builder.build_element(&label, entry, |builder| {
            builder.push_call(call!(WriteUint, Label::new("key"), key, keys.at(record.clone())));
            builder.push_call(call!(WriteUint, Label::new("offset"), offset, offsets.at(record)));
        });
    });
}

fn lower_parallel(
    builder: &mut FunctionBuilder<'_>,
    index: &Index,
    absent: u64,
    keys: Local,
    offsets: Local,
) {
    let label = Label::builtin("index");
    let start = builder.declare_number("start", call!(GetSpanStart, index.table, call!(GetGroup)));
    let count = builder.declare_number("count", call!(GetSpanLength, index.table, call!(GetGroup)));
    let entries = builder.declare_vector("entries");
    builder.build_for(count, |builder, _| builder.push(Stmt::Add(entries, absent.into())));
    builder.build_for(length_of(keys), |builder, record| {
        let key = builder.declare_number("key", keys.at(record));
        let entry = Subtract.apply(key, start);
        let is_invalid = any_of([
            Less.apply(key, start),
            GreaterOrEqual.apply(entry.clone(), count),
            NotEqual.apply(entries.at(entry.clone()), absent),
        ]);
        let defer = |builder: &mut FunctionBuilder<'_>, kind: ErrorKind, template, number: Expr| {
            builder.push_call(call!(
                DeferError,
                label.clone(),
                kind,
                format_text(template, args![number])
            ));
        };
        builder.build_if_else(
            is_invalid,
            |builder| {
                let template = "key {} is duplicated or outside the span of the index";
                defer(builder, ErrorKind::Malformed, template, key.into());
            },
            |builder| {
                builder.build_if_else(
                    Equal.apply(offsets.at(record), absent),
                    |builder| {
                        let template = "offset {} is reserved for absent records";
                        defer(builder, ErrorKind::OutOfRange, template, absent.into());
                    },
                    |builder| builder.push(Stmt::SetElement(entries, entry, offsets.at(record))),
                );
            },
        );
    });
    builder.build_for(count, |builder, entry| {
        builder.push_call(call!(WriteUint, label.clone(), index.offset, entries.at(entry)));
    });
}
