//! Emits a marker type for each form, with its reader and writer.

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::FormId;
use sampleprof_spec::plan::{Condition, Step};

use super::expressions::{RowContext, emit_doc, emit_lint_allowances};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_forms(&self) -> TokenStream {
        let forms = &self.spec.forms;
        let markers = forms.iter().map(|form| {
            let (doc, name) = (emit_doc(&form.doc, &form.name), names::type_ident(&form.name));
            let hidden = form.synthetic.then(|| quote!(#[doc(hidden)]));
            quote!(#doc #hidden #[derive(Clone, Copy, Debug)] pub enum #name {})
        });
        let codecs = (0..forms.len()).map(|form| self.emit_form_codec(FormId(form)));
        quote! {
            /// The encodings of records. Each type implements [`Form`](codec::Form).
            pub mod form { #(#markers)* }
            #(#codecs)*
        }
    }

    fn emit_form_codec(&self, id: FormId) -> TokenStream {
        let (form, same_encoding) = (&self.spec[id], self.emit_encoding_comparison(id));
        let record_type = &self.spec[form.of];
        let (name, row_type) =
            (names::type_ident(&form.name), names::type_ident(&record_type.name));
        let row = RowContext { fields: &record_type.fields, container: None };
        let mut read = self.emit_read_plan(&form.plan, row);
        let mut write = self.emit_write_plan(&record_type.name, &form.plan, row);
        if form.recursive {
            read = quote!(input.enter_record()?; #read input.leave_record(););
            write = quote!(output.enter_record()?; #write output.leave_record(););
        }
        let allow = emit_lint_allowances();
        quote! {
            #allow
            impl codec::Form for form::#name {
                type Row = #row_type;
                type Arena = Arena;
                type Scope = Scope;

                #[inline(always)]
                fn read(input: &mut codec::Cursor, scope: &Scope, arena: &mut Arena) -> codec::Result<#row_type> {
                    let mut row = #row_type::default();
                    #read
                    Ok(row)
                }

                #[inline(always)]
                fn write(row: &#row_type, scope: &Scope, arena: &Arena, output: &mut codec::Sink) -> codec::Result<()> {
                    #write
                    Ok(())
                }

                fn same_encoding(a: &Scope, b: &Scope) -> bool {
                    #same_encoding
                }

                fn without_table_lengths(scope: &Scope) -> Scope {
                    Scope { lengths: Scope::default().lengths, ..*scope }
                }

                fn clear(arena: &mut Arena) {
                    arena.clear();
                }
            }
        }
    }

    /// Emits an expression that is true if `form` has the same encoding in the scopes `a` and `b`.
    /// That is the case if every condition in it, or in a nested form, has the same value in both.
    fn emit_encoding_comparison(&self, form: FormId) -> TokenStream {
        let (mut forms, mut pending, mut conditions) = (vec![form], Vec::new(), Vec::new());
        let mut next = 0;
        while let Some(&form) = forms.get(next) {
            for step in Step::walk_preorder(&self.spec[form].plan) {
                match step {
                    Step::If { condition, .. } => pending.push(condition.clone()),
                    Step::Field { wire, .. } => {
                        forms.extend(
                            wire.record_form().filter(|inner_form| !forms.contains(inner_form)),
                        );
                    }
                    _ => {}
                }
            }
            next += 1;
        }
        pending.extend(self.spec.byte_order_switch().map(Condition::Switch));
        while let Some(condition) = pending.pop() {
            match condition {
                Condition::Not(inner) => pending.push(*inner),
                Condition::All(inner) | Condition::Any(inner) => pending.extend(inner),
                Condition::Switch(_) | Condition::Version(_)
                    if !conditions.contains(&condition) =>
                {
                    conditions.push(condition);
                }
                _ => {}
            }
        }
        let conditions: Vec<_> = conditions
            .iter()
            .map(|condition| self.emit_condition(condition, RowContext::NONE))
            .collect();
        if conditions.is_empty() {
            return quote!(true);
        }
        quote! {
            let conditions = |scope: &Scope| [#(#conditions),*];
            conditions(a) == conditions(b)
        }
    }
}
