//! Emits the expressions and type names that readers and writers share.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use sampleprof_spec::ir::{Container, Field, FieldId, FormId, HookId, Shape, SwitchId, TableId};
use sampleprof_spec::plan::{Condition, Encoding, Index, Int, Step};

use super::generator::Generator;
use super::names;

/// Describes the local `row` that a plan reads into or writes from.
#[derive(Clone, Copy)]
pub struct RowContext<'a> {
    pub fields: &'a [Field],
    /// The plan of a file or section. `None` for a record.
    pub container: Option<&'a [Step]>,
}

impl<'a> RowContext<'a> {
    /// The context for a condition that tests no field.
    pub const NONE: Self = Self { fields: &[], container: None };

    pub fn new(container: &'a Container) -> Self {
        Self { fields: &container.fields, container: Some(&container.plan) }
    }

    pub fn field_ident(&self, field: FieldId) -> Ident {
        let name = &self.fields[field.0].name;
        match self.container {
            Some(_) => names::member_ident(name),
            None => names::field_ident(name),
        }
    }
}

/// Splits `doc` into lines, escaped so that rustdoc finds no HTML, link or doctest in them.
pub fn escape_doc_lines(doc: &str) -> Vec<String> {
    let escape = |line: &str| {
        let line = line.trim().replace("```", r"\`\`\`").replace("~~~", r"\~\~\~");
        let balanced = line.matches('`').count().is_multiple_of(2);
        let mut escaped = String::from(" ");
        let mut in_code = false;
        for character in line.chars() {
            in_code ^= balanced && character == '`';
            if !in_code && matches!(character, '<' | '>' | '[' | ']') {
                escaped.push('\\');
            }
            escaped.push(if character.is_control() { ' ' } else { character });
        }
        escaped.trim_end().to_owned()
    };
    doc.lines().map(escape).collect()
}

/// Emits the doc attributes of the spec item `name`.
pub fn emit_doc(doc: &str, name: &str) -> TokenStream {
    let lines = if doc.is_empty() {
        vec![format!(" Generated from `{name}` in the spec.")]
    } else {
        escape_doc_lines(doc)
    };
    quote!(#(#[doc = #lines])*)
}

/// Emits an integer literal without a type suffix.
pub fn emit_number(value: impl Into<u64>) -> Literal {
    match value.into() {
        value @ ..=0xffff => Literal::u64_unsuffixed(value),
        value => format!("{value:#x}").parse().expect("`{:#x}` formats a valid literal"),
    }
}

pub fn emit_number_array(values: &[u64]) -> TokenStream {
    let values = values.iter().copied().map(emit_number);
    quote!([#(#values),*])
}

/// Declares a local for each measure of `plan`, because a measure may be set in a branch and used
/// after it.
pub fn declare_measures(plan: &[Step], initial_value: &TokenStream) -> TokenStream {
    let measures = Step::measure_names(plan).map(names::measure_local);
    quote!(#(let mut #measures = #initial_value;)*)
}

impl Generator<'_> {
    pub(super) fn emit_int(&self, Int { bits, encoding }: Int) -> TokenStream {
        let bits = emit_number(bits);
        match encoding {
            Encoding::Uleb => quote!(codec::Int::uleb(#bits)),
            Encoding::Little => quote!(codec::Int::le(#bits)),
            Encoding::Big => quote!(codec::Int::be(#bits)),
            Encoding::Switched(switch) => {
                let big_endian = self.emit_switch(switch);
                quote!(codec::Int::fixed(#bits, #big_endian))
            }
        }
    }

    pub(super) fn emit_int_array(&self, ints: [Int; 3]) -> TokenStream {
        let ints = ints.map(|int| self.emit_int(int));
        quote!([#(#ints),*])
    }

    pub(super) fn emit_switch(&self, switch: SwitchId) -> TokenStream {
        let name = names::switch_ident(&self.spec[switch].name);
        quote!(scope.#name)
    }

    /// Emits the length that references into `table` are checked against.
    pub(super) fn emit_table_length(&self, table: TableId) -> TokenStream {
        let name = names::field_ident(&self.spec[table].name);
        quote!(scope.lengths.#name)
    }

    pub(super) fn emit_form_path(&self, form: FormId) -> TokenStream {
        let name = names::type_ident(&self.spec[form].name);
        quote!(form::#name)
    }

    pub(super) fn emit_table_path(&self, table: TableId) -> TokenStream {
        let name = names::type_ident(&self.spec[table].name);
        quote!(table::#name)
    }

    pub(super) fn emit_hook_path(&self, hook: HookId) -> TokenStream {
        let name = names::field_ident(&self.spec[hook].name);
        quote!(hooks::#name)
    }

    pub(super) fn emit_order(&self, hook: HookId) -> TokenStream {
        let hook = self.emit_hook_path(hook);
        quote!(codec::Order { arrange: #hook::arrange, search: #hook::search })
    }

    /// Emits a closure that returns the key field of `index` from a row.
    pub(super) fn emit_key_closure(&self, index: &Index) -> TokenStream {
        let key = names::field_ident(&self.spec.index_key_field(index).name);
        quote!(|record| record.#key)
    }

    /// Emits the Rust type of `shape`.
    pub(super) fn emit_type(&self, shape: &Shape) -> TokenStream {
        match shape {
            Shape::Int(bits) => format_ident!("u{bits}").into_token_stream(),
            Shape::String | Shape::Bytes => quote!(codec::ArenaRange<u8>),
            Shape::Ref(table) => {
                let marker = self.emit_table_path(*table);
                quote!(codec::Id<#marker>)
            }
            Shape::Record(type_id) => {
                let outer = self.in_submodule.then(|| quote!(super::));
                let name = names::type_ident(&self.spec[*type_id].name);
                quote!(#outer #name)
            }
            Shape::List(element) => {
                let element = self.emit_type(element);
                quote!(codec::ArenaRange<#element>)
            }
            Shape::Table(table) => match self.spec[*table].entry {
                Some(entry) => self.emit_type(&Shape::List(Box::new(Shape::Record(entry)))),
                None => {
                    let marker = self.emit_table_path(*table);
                    quote!(codec::NameTable<#marker>)
                }
            },
            Shape::Stream(form) => {
                let form = self.emit_form_path(*form);
                quote!(codec::Stream<#form>)
            }
        }
    }

    pub(super) fn emit_condition(&self, condition: &Condition, row: RowContext) -> TokenStream {
        let operand = |inner: &Condition| {
            let expression = self.emit_condition(inner, row);
            match inner {
                Condition::Switch(_) | Condition::Version(_) | Condition::Not(_) => expression,
                _ => quote!((#expression)),
            }
        };
        match condition {
            Condition::Switch(switch) => self.emit_switch(*switch),
            Condition::Version(versions) if versions.is_empty() => quote!(false),
            Condition::Version(versions) => {
                let versions = versions.iter().copied().map(emit_number);
                quote!(matches!(scope.version, #(#versions)|*))
            }
            Condition::Equals(field, value) => {
                let (field, value) = (row.field_ident(*field), emit_number(*value));
                quote!(row.#field == #value)
            }
            Condition::HasBits(field, mask) => {
                let (field, mask) = (row.field_ident(*field), emit_number(*mask));
                quote!(row.#field & #mask != 0)
            }
            Condition::Not(inner) => {
                let inner = operand(inner);
                quote!(!#inner)
            }
            Condition::All(operands) => {
                let operands = operands.iter().map(operand);
                quote!(#(#operands)&&*)
            }
            Condition::Any(operands) => {
                let operands = operands.iter().map(operand);
                quote!(#(#operands)||*)
            }
        }
    }

    /// Emits an `if`/`else` chain, and calls `emit_steps` for each branch.
    pub(super) fn emit_if(
        &self,
        (condition, then, otherwise): (&Condition, &[Step], &[Step]),
        row: RowContext,
        emit_steps: impl Fn(&[Step]) -> TokenStream,
    ) -> TokenStream {
        let expression = self.emit_condition(condition, row);
        let then = emit_steps(then);
        let else_body = emit_steps(otherwise);
        match otherwise {
            [] => quote!(if #expression { #then }),
            [Step::If { .. }] => quote!(if #expression { #then } else #else_body),
            _ => quote!(if #expression { #then } else { #else_body }),
        }
    }
}

/// Emits an `allow` attribute, because the code for a plan is not specialized to avoid lints.
pub fn emit_lint_allowances() -> TokenStream {
    quote!(#[allow(unused_variables, unused_mut, unused_assignments, unused_parens, clippy::all)])
}
