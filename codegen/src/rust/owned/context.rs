//! The names and types that all parts of the `owned` module share.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sampleprof_spec::ir::{Container, FieldId, SectionId, Shape, Spec, TypeId};
use sampleprof_spec::plan::Step;
use sampleprof_spec::program::FunctionId;

use crate::rust::names;

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub spec: &'a Spec,
    pub derives_serde: bool,
    /// Whether the spec has `blocks`, so that a file can contain unknown blocks.
    pub has_blocks: bool,
    /// Whether the output goes into a submodule of `owned`, where types need a `super::` prefix.
    in_submodule: bool,
}

impl<'a> Context<'a> {
    pub fn new(spec: &'a Spec, derives_serde: bool) -> Self {
        let plans = spec.forms.iter().map(|form| &form.plan);
        let plans = plans.chain(spec.containers().map(|container| &container.plan));
        let has_blocks = (plans.flat_map(|plan| Step::walk_preorder(plan)))
            .any(|step| matches!(step, Step::Blocks { .. }));
        Context { spec, derives_serde, has_blocks, in_submodule: false }
    }

    pub fn enter_submodule(self) -> Self {
        Context { in_submodule: true, ..self }
    }

    pub fn has_options(&self) -> bool {
        self.spec.options().next().is_some()
    }

    /// The names of the members of `file` that are not fields of the spec.
    pub fn list_properties(&self, file: &Container) -> Vec<&'static str> {
        let properties = [
            ("version", file.versions().is_some()),
            ("big_endian", file.magics().len() > 1),
            ("options", self.has_options()),
            ("skipped", self.has_blocks),
            ("sections", file.has_directory()),
        ];
        properties.into_iter().filter_map(|(name, exists)| exists.then_some(name)).collect()
    }

    /// A field of the value of `owner`. It gets a trailing `_` if a property has its name.
    pub fn field_ident(&self, owner: FunctionId, field: FieldId) -> Ident {
        let ident = names::field_ident(&owner.fields(self.spec)[field.0].name);
        let is_reserved = matches!(owner, FunctionId::File(file)
            if self.list_properties(&self.spec.files[file]).iter().any(|name| ident == name));
        if is_reserved { format_ident!("{ident}_") } else { ident }
    }

    /// The struct of a record type or file.
    pub fn struct_ident(&self, name: &str) -> Ident {
        let ident = names::type_ident(name);
        if self.has_options() && ident == "Options" { format_ident!("Options_") } else { ident }
    }

    pub fn section_ident(&self, section: SectionId) -> Ident {
        names::type_ident(&self.spec[section].content.name)
    }

    /// The name of a function in the module `read` or `write`.
    pub fn function_ident(&self, id: FunctionId) -> Ident {
        let spec = self.spec;
        match id {
            FunctionId::Element(index) => format_ident!("element_{index}"),
            FunctionId::Form(form) if spec[form].synthetic => format_ident!("lead_{}", form.0),
            FunctionId::Form(form) => names::affixed_ident("record_", &spec[form].name, ""),
            FunctionId::Section(id) => names::affixed_ident("section_", &spec[id].content.name, ""),
            FunctionId::File(file) => names::affixed_ident("file_", &spec.files[file].name, ""),
        }
    }

    pub fn emit_record_type(&self, id: TypeId) -> TokenStream {
        let name = self.struct_ident(&self.spec[id].name);
        if self.in_submodule { quote!(super::#name) } else { quote!(#name) }
    }

    pub fn emit_type(&self, shape: &Shape) -> TokenStream {
        let spec = self.spec;
        let list_of = |element: &Shape| {
            let element = self.emit_type(element);
            quote!(Vec<#element>)
        };
        match shape {
            Shape::Int(bits) => {
                let name = format_ident!("u{bits}");
                quote!(#name)
            }
            Shape::String => quote!(codec::owned::Text),
            Shape::Bytes => quote!(Vec<u8>),
            Shape::Ref(table) => match spec[*table].entry.map(|id| self.emit_record_type(id)) {
                Some(record) => quote!(codec::owned::Ref<#record>),
                None => self.emit_type(&Shape::String),
            },
            Shape::Record(id) => self.emit_record_type(*id),
            Shape::List(element) => list_of(element),
            Shape::Table(id) => list_of(&spec[*id].entry.map_or(Shape::String, Shape::Record)),
            Shape::Stream(form) => list_of(&Shape::Record(spec[*form].of)),
        }
    }

    /// Emits the attributes that derive serde's traits, if they are enabled. With `has_default`,
    /// a missing field is deserialized as its default value.
    pub fn emit_serde_derive(&self, has_default: bool) -> Option<TokenStream> {
        let default = has_default.then(|| quote!(, default));
        self.derives_serde.then(|| {
            quote! {
                #[derive(codec::owned::serde::Serialize, codec::owned::serde::Deserialize)]
                #[serde(crate = "codec::owned::serde", deny_unknown_fields #default)]
            }
        })
    }
}
