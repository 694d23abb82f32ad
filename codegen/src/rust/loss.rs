//! Emits the checks for values that a plan would not store.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{Container, FieldId, Shape, TableId};
use sampleprof_spec::loss::find_conditional_fields;
use sampleprof_spec::plan::{Block, Step};

use super::expressions::RowContext;
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    /// Emits statements that report each field of `row` that has a non-default value while `plan`
    /// does not store it, and the unknown blocks of a container. `type_name` is the name of the row's
    /// type or container.
    pub(super) fn emit_loss_checks(
        &self,
        type_name: &str,
        plan: &[Step],
        row: RowContext,
    ) -> TokenStream {
        let conditional_fields = find_conditional_fields(self.spec, row.fields, plan);
        let checks = conditional_fields.iter().map(|conditional| {
            let is_stored = self.emit_condition(&conditional.stored_if, row);
            let has_value = self.emit_nondefault_test(conditional.field, row);
            let (field_name, message) = (&row.fields[conditional.field.0].name, &conditional.message);
            // References keep the values of an omitted table.
            let numbering = match row.fields[conditional.field.0].shape {
                Shape::Table(table) => {
                    let (field, marker) = (row.field_ident(conditional.field), self.emit_table_path(table));
                    let numbering = self.emit_numbering(table, &field, None, &quote!(output.tables()));
                    quote!(output.insert_table::<#marker>(#numbering);)
                }
                _ => quote!(),
            };
            // The condition comes first, because it is usually the same for every row.
            quote! {
                if !(#is_stored) && (#has_value) {
                    output.omit_field(&const { codec::FieldName::new(#type_name, #field_name) }, #message)?;
                    #numbering
                }
            }
        });
        let unknown_blocks = row.container.map(|_| quote!(output.omit_unknown_blocks(arena)?;));
        quote!(#unknown_blocks #(#checks)*)
    }

    /// Emits the body of the method that returns the `codec::OmittedContent` of a section. Later
    /// references keep their values, because the tables of the section are added to `tables`.
    pub(super) fn emit_section_omission(&self, content: &Container) -> TokenStream {
        let (row, tables) = (RowContext::new(content), quote!(tables));
        let (mut tests, mut numberings, mut streams) = (Vec::new(), Vec::new(), Vec::new());
        for (index, field) in content.fields.iter().enumerate() {
            let name = row.field_ident(FieldId(index));
            tests.extend(self.collect_nondefault_tests(&field.shape, quote!(row.#name), &tables));
            match field.shape {
                Shape::Table(table) => numberings.push(self.emit_omitted_table(table, &name)),
                Shape::Stream(_) => streams.push(name),
                _ => {}
            }
        }
        let has_values = emit_disjunction(&tests);
        quote! {
            let (row, arena) = (self, &self.arena);
            let has_values = #has_values;
            let unknown_block_count =
                arena.state.skipped_blocks #(+ row.#streams.count_unknown_blocks()?)*;
            #(#numberings)*
            Ok(codec::OmittedContent { has_values, unknown_block_count })
        }
    }

    /// Emits a statement that adds the entries in `field` to `tables`, without storing them.
    fn emit_omitted_table(&self, table: TableId, field: &Ident) -> TokenStream {
        let numbering = self.emit_numbering(table, field, None, &quote!((&*tables)));
        let marker = self.emit_table_path(table);
        quote!(let numbering = #numbering; tables.insert::<#marker>(numbering);)
    }

    /// Emits an expression that is true if `plan` stores `field`.
    pub(super) fn emit_storage_test(
        &self,
        field: FieldId,
        plan: &[Step],
        row: RowContext,
    ) -> TokenStream {
        (find_conditional_fields(self.spec, row.fields, plan).iter())
            .find(|conditional| conditional.field == field)
            .map_or(quote!(true), |conditional| self.emit_condition(&conditional.stored_if, row))
    }

    /// Emits an expression that is true if `block` would store a non-default value.
    pub(super) fn emit_presence_test(&self, block: &Block, row: RowContext) -> TokenStream {
        let conditional_fields = find_conditional_fields(self.spec, row.fields, &block.steps);
        let tests = block.fields.iter().map(|&field| {
            let has_value = self.emit_nondefault_test(field, row);
            match conditional_fields.iter().find(|conditional| conditional.field == field) {
                Some(conditional) => {
                    let is_stored = self.emit_condition(&conditional.stored_if, row);
                    quote!((#is_stored) && (#has_value))
                }
                None => has_value,
            }
        });
        emit_disjunction(&tests.collect::<Vec<_>>())
    }

    /// Emits an expression that is true if `field` has a non-default value.
    fn emit_nondefault_test(&self, field: FieldId, row: RowContext) -> TokenStream {
        let (name, shape) = (row.field_ident(field), &row.fields[field.0].shape);
        let emit_test = |tables: TokenStream| {
            emit_disjunction(&self.collect_nondefault_tests(shape, quote!(row.#name), &tables))
        };
        // A container checks for losses before it writes its tables, but their entries determine
        // whether a reference is the empty string.
        let numberings: Vec<_> = (row.fields[..field.0].iter().enumerate())
            .filter_map(|(index, earlier)| match earlier.shape {
                Shape::Table(table)
                    if self.spec[table].entry.is_none() && self.has_reference(shape, table) =>
                {
                    Some(self.emit_omitted_table(table, &row.field_ident(FieldId(index))))
                }
                _ => None,
            })
            .collect();
        if numberings.is_empty() {
            return emit_test(quote!(output.tables()));
        }
        let test = emit_test(quote!(tables));
        quote!({ let tables = &mut output.tables().clone(); #(#numberings)* #test })
    }

    /// Whether `shape` is a reference into `table`, or contains one outside a list.
    fn has_reference(&self, shape: &Shape, table: TableId) -> bool {
        match shape {
            Shape::Record(type_id) => self.spec[*type_id]
                .fields
                .iter()
                .any(|field| self.has_reference(&field.shape, table)),
            _ => *shape == Shape::Ref(table),
        }
    }

    /// Returns tests, at least one of which is true if `lvalue` is nonzero, non-empty or set.
    fn collect_nondefault_tests(
        &self,
        shape: &Shape,
        lvalue: TokenStream,
        tables: &TokenStream,
    ) -> Vec<TokenStream> {
        match shape {
            Shape::Int(_) => vec![quote!(#lvalue != 0)],
            Shape::Ref(_) => vec![quote!(#tables.has_value(#lvalue))],
            Shape::Record(type_id) => (self.spec[*type_id].fields.iter())
                .flat_map(|field| {
                    let name = names::field_ident(&field.name);
                    self.collect_nondefault_tests(&field.shape, quote!(#lvalue.#name), tables)
                })
                .collect(),
            Shape::Stream(_) => vec![quote!(!#lvalue.bytes().is_empty())],
            _ => vec![quote!(!#lvalue.is_empty())],
        }
    }
}

fn emit_disjunction(tests: &[TokenStream]) -> TokenStream {
    if tests.is_empty() { quote!(false) } else { quote!(#(#tests)||*) }
}
