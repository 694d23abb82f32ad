//! Emits a `Copy` struct for each record type. Its lists are ranges in an arena.

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::{Field, FieldId, Shape, Type};
use sampleprof_spec::plan::Wire;

use super::expressions::{RowContext, emit_doc};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_rows(&self) -> TokenStream {
        self.spec.types.iter().map(|row| self.emit_row(row)).collect()
    }

    fn emit_row(&self, record_type: &Type) -> TokenStream {
        let (doc, name) =
            (emit_doc(&record_type.doc, &record_type.name), names::type_ident(&record_type.name));
        let fields = self.emit_fields(RowContext { fields: &record_type.fields, container: None });
        // Comparing two lists requires the arena, so only rows without lists derive these.
        let comparison_traits = self
            .is_arena_independent(record_type)
            .then(|| quote!(PartialEq, Eq, PartialOrd, Ord, Hash));
        quote! {
            #doc
            #[derive(Clone, Copy, Debug, Default, #comparison_traits)]
            pub struct #name { #fields }
        }
    }

    pub(super) fn emit_fields(&self, row: RowContext) -> TokenStream {
        let field = |(index, field): (usize, &Field)| {
            let doc = emit_doc(self.spec.field_doc(field), &field.name);
            let (name, shape) = (row.field_ident(FieldId(index)), self.emit_type(&field.shape));
            quote!(#doc pub #name: #shape,)
        };
        row.fields.iter().enumerate().map(field).collect()
    }

    /// Whether `record_type` contains no list or string, directly or in a nested record.
    pub(super) fn is_arena_independent(&self, record_type: &Type) -> bool {
        record_type.fields.iter().all(|field| match field.shape {
            Shape::Int(_) | Shape::Ref(_) => true,
            Shape::Record(inner) => self.is_arena_independent(&self.spec[inner]),
            _ => false,
        })
    }

    /// Whether the list element `element` can contain, at any depth, a list of its own type.
    pub(super) fn is_nested(&self, element: &Wire) -> bool {
        let Wire::Record(form) = *element else {
            return false;
        };
        let record_type = self.spec[form].of;
        let mut reachable = vec![record_type];
        let mut next = 0;
        while let Some(&outer_type) = reachable.get(next) {
            for field in &self.spec[outer_type].fields {
                let inner = match &field.shape {
                    Shape::List(element) if **element == Shape::Record(record_type) => return true,
                    Shape::List(element) => element,
                    shape => shape,
                };
                if let Shape::Record(inner) = inner
                    && !reachable.contains(inner)
                {
                    reachable.push(*inner);
                }
            }
            next += 1;
        }
        false
    }
}
