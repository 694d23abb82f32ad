//! Emits `Layout`, the enum of section orders.

use proc_macro2::TokenStream;
use quote::quote;

use super::expressions::{emit_doc, emit_number, emit_number_array};
use super::generator::Generator;
use super::names;

impl Generator<'_> {
    pub(super) fn emit_layouts(&self) -> Option<TokenStream> {
        let layouts = &self.spec.layouts;
        let variants: Vec<_> =
            layouts.iter().map(|layout| names::layout_ident(&layout.name)).collect();
        let docs = layouts.iter().map(|layout| emit_doc(&layout.doc, &layout.name));
        let slots = layouts.iter().map(|layout| {
            let kinds = layout.slots.iter().map(|slot| emit_number(self.spec[slot.section].kind));
            let groups = layout.slots.iter().map(|slot| emit_number(slot.group));
            quote!([#((#kinds, #groups)),*])
        });
        let byte_orders = layouts.iter().map(|layout| {
            emit_number_array(
                &layout.byte_order.iter().map(|&slot| slot as u64).collect::<Vec<_>>(),
            )
        });
        (!layouts.is_empty()).then(|| {
            quote! {
                /// An order of the sections in a file.
                #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
                pub enum Layout {
                    #[default]
                    #(#docs #variants,)*
                }

                impl Layout {
                    /// The kind and group of each section, in directory order.
                    pub fn slots(self) -> &'static [(u64, u64)] {
                        match self { #(Self::#variants => &#slots,)* }
                    }

                    /// The storage order of the section contents, as indexes into
                    /// [`slots`](Self::slots).
                    pub fn byte_order(self) -> &'static [usize] {
                        match self { #(Self::#variants => &#byte_orders,)* }
                    }
                }
            }
        })
    }
}
