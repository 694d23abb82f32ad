//! Emits the code that orders and numbers the entries of tables for a writer.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use sampleprof_spec::ir::{Container, FieldId, Shape, TableId, TypeId};
use sampleprof_spec::plan::{Condition, Wire};
use sampleprof_spec::program::find_referenced_tables;

use super::expressions::{RowContext, emit_lint_allowances, emit_number_array};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    /// Emits `codec::Sortable` for each type that is part of a table entry.
    pub(super) fn emit_sort_keys(&self) -> TokenStream {
        let entry_types = self.spec.tables.iter().filter_map(|table| table.entry).collect();
        let implementations = self.collect_reachable_types(entry_types).into_iter().map(|type_id| {
            let record_type = &self.spec[type_id];
            let statements = record_type.fields.iter().map(|field| {
                let (name, label) = (names::field_ident(&field.name), &field.name);
                quote!(codec::Sortable::append_key(&self.#name, arena, key).within(#label)?;)
            });
            let mut body = quote!(#(#statements)*);
            if self.spec.forms.iter().any(|form| form.of == type_id && form.recursive) {
                body = quote!(key.enter_record()?; #body key.leave_record(););
            }
            let (name, allow) = (names::type_ident(&record_type.name), emit_lint_allowances());
            quote! {
                #allow
                impl codec::Sortable<Arena> for #name {
                    fn append_key(&self, arena: &Arena, key: &mut codec::SortKey) -> codec::Result<()> {
                        #body
                        Ok(())
                    }
                }
            }
        });
        implementations.collect()
    }

    /// Emits an expression for the `codec::Numbering` of `table`, which is the field `field` of
    /// `row`. `wire` is `None` if the output omits the table. The expression `tables` yields the
    /// tables that precede it.
    pub(super) fn emit_numbering(
        &self,
        table: TableId,
        field: &Ident,
        wire: Option<&Wire>,
        tables: &TokenStream,
    ) -> TokenStream {
        let format = wire.map_or(quote!(None), |wire| {
            let format = self.emit_table_format(table, wire);
            quote!(Some(#format))
        });
        if self.spec[table].entry.is_none() {
            return quote!(row.#field.number_entries(#tables, #format));
        }
        let (marker, label) = (self.emit_table_path(table), &self.spec[table].name);
        let has_sections = self.sections_storing(table).next().is_some();
        quote!(#tables.number_rows::<#marker, _, _>(row.#field, arena, #format, #has_sections).within(#label)?)
    }

    /// Emits the `codec::TableFormat` of `table`, which is stored with `wire`.
    fn emit_table_format(&self, table: TableId, wire: &Wire) -> TokenStream {
        let is_sorted = match &self.spec[table].sorted_versions {
            Some(versions) => {
                self.emit_condition(&Condition::Version(versions.clone()), RowContext::NONE)
            }
            None => self.spec[table].sorted.to_token_stream(),
        };
        let (digest, order, span_groups) = match wire {
            Wire::Spans { hook, order, spans, .. } => {
                (Some(*hook), Some(*order), spans.iter().filter_map(|span| span.keys_of).collect())
            }
            Wire::List { element, order, .. } => match **element {
                Wire::Hash { hook, .. } => (Some(hook), *order, Vec::new()),
                _ => (None, None, Vec::new()),
            },
            _ => unreachable!("the wire of a table is a list or spans"),
        };
        let digest = digest.map(|hook| self.emit_hook_path(hook));
        let referenced = find_referenced_tables(self.spec, wire);
        let referenced: Vec<_> = referenced.iter().map(|table| table.0 as u64).collect();
        let emit_slice = |numbers: &[u64]| {
            let array = emit_number_array(numbers);
            (!numbers.is_empty()).then(|| quote!(&#array))
        };
        let optional_fields = [
            (quote!(digest), digest.map(|hook| quote!(Some(#hook::digest)))),
            (quote!(order), order.map(|hook| self.emit_order(hook)).map(|it| quote!(Some(#it)))),
            (quote!(span_groups), emit_slice(&span_groups)),
            (quote!(referenced_tables), emit_slice(&referenced)),
        ];
        let fields = (optional_fields.into_iter())
            .filter_map(|(name, value)| value.map(|value| quote!(#name: #value,)));
        quote!(codec::TableFormat { is_sorted: #is_sorted, #(#fields)* ..Default::default() })
    }

    /// Emits statements that add each table of the section `content` to `tables`.
    pub(super) fn emit_table_numberings(&self, content: &Container) -> TokenStream {
        let (row, tables) = (RowContext::new(content), quote!(tables));
        let statements = content.fields.iter().enumerate().filter_map(|(index, field)| {
            let Shape::Table(table) = field.shape else {
                return None;
            };
            let query = self.emit_table_query(table, row, None, &|field, wire| {
                self.emit_numbering(table, &field, Some(wire), &tables)
            });
            let omitted = self.emit_numbering(table, &row.field_ident(FieldId(index)), None, &tables);
            let marker = self.emit_table_path(table);
            Some(quote! {
                let mut found = None;
                #query
                tables.insert::<#marker>(match found { Some(numbering) => numbering, None => #omitted });
            })
        });
        statements.collect()
    }

    /// The types in `pending`, and those that they contain at any depth.
    fn collect_reachable_types(&self, mut pending: Vec<TypeId>) -> BTreeSet<TypeId> {
        let mut types = BTreeSet::new();
        while let Some(type_id) = pending.pop() {
            if types.insert(type_id) {
                let shapes = self.spec[type_id].fields.iter().map(|field| &field.shape);
                pending.extend(shapes.filter_map(|shape| match get_element_shape(shape) {
                    Shape::Record(inner) => Some(*inner),
                    _ => None,
                }));
            }
        }
        types
    }
}

fn get_element_shape(shape: &Shape) -> &Shape {
    match shape {
        Shape::List(element) => element,
        other => other,
    }
}
