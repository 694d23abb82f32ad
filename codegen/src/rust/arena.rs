//! Emits `Arena`, which has one pool per list element type.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sampleprof_spec::ir::{Shape, TableId};

use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_arena(&self) -> TokenStream {
        let pools = self.collect_pool_shapes();
        let names: Vec<_> = pools.iter().map(|element| self.pool_name(element)).collect();
        let types: Vec<_> = pools.iter().map(|element| self.emit_type(element)).collect();
        let remaps =
            (0..self.spec.tables.len()).map(|table| self.emit_remap_method(TableId(table), &pools));
        quote! {
            /// Storage for list elements. Index it with a row's [`ArenaRange`](codec::ArenaRange) to get the
            /// list.
            ///
            /// Indexing with a range from another arena, or from before [`clear`](Self::clear),
            /// panics in debug builds. In release builds it yields unrelated rows, or panics if it
            /// is out of bounds.
            #[derive(Clone, Debug, Default)]
            pub struct Arena {
                #(
                    /// The elements of all lists of this type.
                    pub #names: Vec<#types>,
                )*
                /// The identity of the arena, and the number of unknown blocks that were skipped.
                pub state: codec::ArenaState,
            }

            impl codec::Arena for Arena {
                #[inline]
                fn state(&self) -> &codec::ArenaState {
                    &self.state
                }
            }

            impl Arena {
                /// Removes all lists and keeps the capacity.
                #[inline]
                pub fn clear(&mut self) {
                    #(self.#names.clear();)*
                    self.state = codec::ArenaState::default();
                }

                /// Appends a list and returns its range.
                ///
                /// # Panics
                /// If the pool grows beyond `u32::MAX` elements.
                #[inline]
                pub fn store<T>(&mut self, rows: impl ::core::iter::IntoIterator<Item = T>) -> codec::ArenaRange<T>
                where
                    Self: codec::ArenaStorage<T>,
                {
                    let pool = codec::ArenaStorage::rows_mut(self);
                    let start = pool.len();
                    pool.extend(rows);
                    codec::ArenaRange::in_arena(start..pool.len(), self)
                }

                #(#remaps)*
            }

            impl<T> ::core::ops::Index<codec::ArenaRange<T>> for Arena
            where
                Self: codec::ArenaStorage<T>,
            {
                type Output = [T];

                #[inline]
                fn index(&self, list: codec::ArenaRange<T>) -> &[T] {
                    &codec::ArenaStorage::rows(self)[list.range_in(self)]
                }
            }

            impl<T> ::core::ops::IndexMut<codec::ArenaRange<T>> for Arena
            where
                Self: codec::ArenaStorage<T>,
            {
                #[inline]
                fn index_mut(&mut self, list: codec::ArenaRange<T>) -> &mut [T] {
                    let range = list.range_in(self);
                    &mut codec::ArenaStorage::rows_mut(self)[range]
                }
            }

            #(
                impl codec::ArenaStorage<#types> for Arena {
                    #[inline]
                    fn rows(&self) -> &Vec<#types> {
                        &self.#names
                    }

                    #[inline]
                    fn rows_mut(&mut self) -> &mut Vec<#types> {
                        &mut self.#names
                    }
                }
            )*
        }
    }

    /// The shapes of all list elements, one per Rust type.
    fn collect_pool_shapes(&self) -> Vec<Shape> {
        let spec = self.spec;
        let fields = (spec.types.iter().flat_map(|row| &row.fields))
            .chain(spec.containers().flat_map(|container| &container.fields));
        let elements = fields.flat_map(|field| match &field.shape {
            Shape::String | Shape::Bytes => vec![Shape::Int(8)],
            Shape::List(element) => match **element {
                Shape::String | Shape::Bytes => vec![Shape::Bytes, Shape::Int(8)],
                _ => vec![(**element).clone()],
            },
            Shape::Table(table) => spec[*table].entry.map(Shape::Record).into_iter().collect(),
            _ => Vec::new(),
        });
        let mut pools = Vec::new();
        for element in elements {
            if !pools.contains(&element) {
                pools.push(element);
            }
        }
        pools
    }

    /// The field of `Arena` for `element`. Only record pools end in `s`, which avoids collisions.
    fn pool_name(&self, element: &Shape) -> Ident {
        match element {
            Shape::Record(type_id) => names::affixed_ident("", &self.spec[*type_id].name, "s"),
            Shape::Ref(table) => names::affixed_ident("", &self.spec[*table].name, "_id_pool"),
            Shape::Int(bits) => format_ident!("u{bits}_pool"),
            _ => format_ident!("string_pool"),
        }
    }

    /// Emits the method that rewrites all references into `table`.
    fn emit_remap_method(&self, table: TableId, pools: &[Shape]) -> Option<TokenStream> {
        let loops = pools.iter().filter_map(|element| {
            let pool = self.pool_name(element);
            let references = self.collect_references(element, table, quote!(row));
            let targets = references.iter().map(|reference| match element {
                Shape::Ref(_) => quote!(*#reference),
                _ => reference.clone(),
            });
            (!references.is_empty()).then(|| {
                quote! {
                    for row in &mut self.#pool { #(#targets = #references.map_if_set(&mut map);)* }
                }
            })
        });
        let loops: Vec<_> = loops.collect();
        let name = names::affixed_ident("remap_", &self.spec[table].name, "");
        let id = self.emit_type(&Shape::Ref(table));
        (!loops.is_empty()).then(|| {
            quote! {
                /// Applies `map` to every reference into this table that is set. Rows outside any
                /// list are not in the arena and are unchanged.
                #[inline]
                pub fn #name(&mut self, mut map: impl FnMut(#id) -> #id) {
                    #(#loops)*
                }
            }
        })
    }

    /// The references into `table` in the value `lvalue`, excluding those inside lists.
    fn collect_references(
        &self,
        shape: &Shape,
        table: TableId,
        lvalue: TokenStream,
    ) -> Vec<TokenStream> {
        match shape {
            Shape::Ref(target) if *target == table => vec![lvalue],
            Shape::Record(type_id) => (self.spec[*type_id].fields.iter())
                .flat_map(|field| {
                    let name = names::field_ident(&field.name);
                    self.collect_references(&field.shape, table, quote!(#lvalue.#name))
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}
