//! Emits lookups of a table's length, and of the span that an `index[span]` is parallel to, in the
//! file or section that stores the table.
//!
//! Conditions decide whether a container stores the table, and with which wire, so the lookup
//! evaluates them again. A section cannot access the fields of its file, so the lengths and spans
//! of those tables are passed in `Scope`.

use std::collections::BTreeSet;
use std::{ptr, slice};

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{Container, Shape, TableId};
use sampleprof_spec::plan::{Index, IndexEntries, Step, Wire};

use super::expressions::{RowContext, emit_number, emit_number_array};
use super::generator::Generator;
use super::names;

/// A table that precedes the section directory and that has a parallel index.
pub(super) struct HeaderTable {
    id: TableId,
    /// The field of `Scope` that stores the start and end of the span for each of `groups`.
    pub field: Ident,
    pub groups: Vec<u64>,
}

/// Whether a lookup is part of a reader or of a writer.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    Read,
    Write,
}

/// Emits an expression for a property of a table, given its field and its wire.
type TableQuery<'a> = &'a dyn Fn(Ident, &Wire) -> TokenStream;

impl Generator<'_> {
    pub(super) fn header_tables(&self) -> impl Iterator<Item = HeaderTable> {
        let spec = self.spec;
        let indexes = spec.containers().flat_map(Container::indexes);
        let tables: BTreeSet<_> = indexes
            .filter(|index| matches!(index.entries, IndexEntries::Parallel { .. }))
            .map(|index| index.table)
            .collect();
        tables.into_iter().filter_map(|id| {
            let files = spec.files.iter().filter(|file| file.has_directory());
            let spans = files.flat_map(|file| file.table_wires(id)).flat_map(keyed_spans);
            let groups: BTreeSet<_> = spans.map(|(_, group)| group).collect();
            (!groups.is_empty()).then(|| HeaderTable {
                id,
                field: names::header_spans_field(&spec[id].name),
                groups: groups.into_iter().collect(),
            })
        })
    }

    /// Emits statements that copy into `scope` the spans of the tables in the file `row`.
    pub(super) fn emit_header_span_update(&self, row: RowContext) -> TokenStream {
        let updates = self.header_tables().map(|table| {
            let (field, groups) = (table.field, emit_number_array(&table.groups));
            let lookup = self.emit_table_query(table.id, row, None, &emit_span_for_group);
            quote! {
                scope.#field = #groups.map(|group: u64| {
                    let mut found = None::<::std::ops::Range<u32>>;
                    #lookup
                    found.map_or((0, 0), |keys| (keys.start, keys.end))
                });
            }
        });
        updates.collect()
    }

    /// Emits statements that copy into `scope` the length of `table`, if an earlier section stores
    /// it.
    pub(super) fn emit_length_update(&self, table: TableId) -> TokenStream {
        let length = self.emit_table_length(table);
        let lookup = self.emit_earlier_section_query(
            table,
            Direction::Read,
            &|field, _| quote!(row.#field.len() as u32),
        );
        quote! {
            let mut found = None;
            #lookup
            #length = found.unwrap_or(#length);
        }
    }

    /// Emits the range of keys that the parallel `index` in the section `row` covers.
    pub(super) fn emit_parallel_keys(
        &self,
        index: &Index,
        row: RowContext,
        direction: Direction,
    ) -> TokenStream {
        let in_section = self.emit_table_query(index.table, row, Some(index), &emit_span_for_group);
        let earlier = self.emit_earlier_section_query(index.table, direction, &emit_span_for_group);
        let header = self.header_tables().find(|table| table.id == index.table);
        let header = header.map(|HeaderTable { field, groups, .. }| {
            let groups = emit_number_array(&groups);
            quote! {
                let span = #groups.iter().position(|&other: &u64| other == group);
                found = found.or(span.map(|span| scope.#field[span].0..scope.#field[span].1));
            }
        });
        quote!({
            let (group, mut found) = (directory.group(section_index), None);
            #in_section
            #earlier
            #header
            found.unwrap_or(0..0)
        })
    }

    /// Emits statements that set `found`, if it is `None`, from the nearest earlier section that
    /// stores `table`.
    fn emit_earlier_section_query(
        &self,
        table: TableId,
        direction: Direction,
        query: TableQuery,
    ) -> TokenStream {
        let earlier_scope = match direction {
            Direction::Read => quote!(directory.get_read_scope(earlier_index)),
            Direction::Write => quote!(context.scopes[earlier_index]),
        };
        let kinds = self.sections_storing(table).map(|(section, _)| {
            let kind = emit_number(section.kind);
            let variant = names::type_ident(&section.content.name);
            let lookup =
                self.emit_table_query(table, RowContext::new(&section.content), None, query);
            quote! {
                if found.is_none() && directory.entry(earlier_index).kind == #kind {
                    if let Section::#variant(row) = directory.section(earlier_index)? {
                        let scope = &#earlier_scope;
                        #lookup
                    }
                }
            }
        });
        quote!(for earlier_index in (0..section_index).rev() { #(#kinds)* })
    }

    /// Emits statements that set `found` if `row` stores `table` before the step `until`.
    pub(super) fn emit_table_query(
        &self,
        table: TableId,
        row: RowContext,
        until: Option<&Index>,
        query: TableQuery,
    ) -> TokenStream {
        let plan = row.container.unwrap_or_default();
        let preceding = Step::walk_preorder(plan).take_while(|step| match (step, until) {
            (Step::Index(index), Some(until)) => !ptr::eq(index, until),
            _ => true,
        });
        let stores = preceding.filter(|step| match step {
            Step::Field { field, .. } => row.fields[field.0].shape == Shape::Table(table),
            _ => false,
        });
        self.emit_guarded_query(&stores.collect::<Vec<_>>(), plan, row, query)
    }

    /// Emits `query` for each of `stores`, under the conditions in `steps` that guard it.
    fn emit_guarded_query(
        &self,
        stores: &[&Step],
        steps: &[Step],
        row: RowContext,
        query: TableQuery,
    ) -> TokenStream {
        let is_store = |step: &Step| stores.iter().any(|&store| ptr::eq(store, step));
        let contains_store =
            |step: &&Step| Step::walk_preorder(slice::from_ref(step)).any(is_store);
        let emit_branch = |steps| self.emit_guarded_query(stores, steps, row, query);
        let statements = steps.iter().filter(contains_store).map(|step| match step {
            Step::Field { field, wire, .. } => {
                let value = query(row.field_ident(*field), wire);
                quote!(found = Some(#value);)
            }
            Step::If { condition, then, otherwise } => {
                let condition = self.emit_condition(condition, row);
                let (then, otherwise) = (emit_branch(then), emit_branch(otherwise));
                if then.to_string() == otherwise.to_string() {
                    then
                } else {
                    quote!(if #condition { #then } else { #otherwise })
                }
            }
            window => window.branches().into_iter().map(emit_branch).collect(),
        });
        statements.collect()
    }
}

fn emit_span_for_group(field: Ident, wire: &Wire) -> TokenStream {
    let arms = keyed_spans(wire).map(|(span, group)| {
        let (span, group) = (emit_number(span), emit_number(group));
        quote!(#group => row.#field.span(#span),)
    });
    match wire {
        Wire::Spans { .. } => quote!(match group { #(#arms)* _ => 0..0 }),
        _ => quote!(0..0),
    }
}

/// The index and the group of each span of `wire` that contains keys.
fn keyed_spans(wire: &Wire) -> impl Iterator<Item = (u64, u64)> {
    let spans = match wire {
        Wire::Spans { spans, .. } => spans.as_slice(),
        _ => &[],
    };
    (0..).zip(spans.iter().filter_map(|span| span.keys_of))
}
