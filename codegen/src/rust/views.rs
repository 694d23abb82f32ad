//! Emits views, which pair a row with its arena to give direct access to its lists.

use proc_macro2::TokenStream;
use quote::quote;
use sampleprof_spec::ir::{Field, Shape, Type};

use super::expressions::emit_doc;
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_views(&self) -> TokenStream {
        let viewed_types =
            self.spec.types.iter().filter(|record_type| !self.is_arena_independent(record_type));
        let views = viewed_types.map(|record_type| self.emit_view(record_type));
        quote! {
            /// Rows paired with their arena. A view dereferences to its row, and has an accessor
            /// for each list.
            #[allow(clippy::all)]
            pub mod view {
                #[allow(unused_imports)]
                use super::{Arena, codec, table};
                #(#views)*
            }
        }
    }

    fn emit_view(&self, record_type: &Type) -> TokenStream {
        let (doc, name) =
            (emit_doc(&record_type.doc, &record_type.name), names::type_ident(&record_type.name));
        let methods = record_type.fields.iter().filter_map(|field| self.emit_view_method(field));
        quote! {
            #doc
            #[derive(Clone, Copy, Debug)]
            pub struct #name<'a> {
                row: &'a super::#name,
                arena: &'a Arena,
            }

            impl super::#name {
                /// Pairs this row with the `arena` that stores its lists. The accessors index that
                /// [`Arena`].
                #[inline]
                pub fn view<'a>(&'a self, arena: &'a Arena) -> #name<'a> {
                    #name { row: self, arena }
                }
            }

            impl ::core::ops::Deref for #name<'_> {
                type Target = super::#name;

                #[inline]
                fn deref(&self) -> &Self::Target {
                    self.row
                }
            }

            impl<'a> #name<'a> { #(#methods)* }
        }
    }

    fn emit_view_method(&self, field: &Field) -> Option<TokenStream> {
        let name = names::field_ident(&field.name);
        let list = quote!(self.arena[self.row.#name]);
        let emit_iterator = |item, body| {
            (
                quote!(impl ::core::iter::ExactSizeIterator<Item = #item> + ::core::iter::DoubleEndedIterator + Clone + use<'a>),
                quote!(#list.iter().map(move |row| #body)),
            )
        };
        let (result, body) = match &field.shape {
            Shape::String | Shape::Bytes => (quote!(&'a [u8]), quote!(&#list)),
            Shape::Record(record_type) if !self.is_arena_independent(&self.spec[*record_type]) => {
                let view = self.emit_type(&field.shape);
                (quote!(#view<'a>), quote!(self.row.#name.view(self.arena)))
            }
            Shape::List(element) => {
                let row = self.emit_type(element);
                match **element {
                    Shape::String | Shape::Bytes => {
                        emit_iterator(quote!(&'a [u8]), quote!(&self.arena[*row]))
                    }
                    Shape::Record(record_type)
                        if self.is_arena_independent(&self.spec[record_type]) =>
                    {
                        (quote!(&'a [super::#row]), quote!(&#list))
                    }
                    Shape::Record(_) => {
                        emit_iterator(quote!(#row<'a>), quote!(row.view(self.arena)))
                    }
                    _ => (quote!(&'a [#row]), quote!(&#list)),
                }
            }
            _ => return None,
        };
        let doc = emit_doc(&field.doc, &field.name);
        Some(quote!(#doc #[inline] pub fn #name(self) -> #result { #body }))
    }
}
