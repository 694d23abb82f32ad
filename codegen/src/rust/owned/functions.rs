//! Prints the statements and expressions of a reader or writer program.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use sampleprof_spec::ir::{HookKind, SectionId, Shape};
use sampleprof_spec::plan::{Encoding, Int};
use sampleprof_spec::program::{
    Access, Expr, Function, FunctionId, Local, LocalType, Operator, Primitive, Program,
    SectionContent, Stmt,
};

use super::context::Context;
use super::primitives::{Arguments, emit_call};
use crate::rust::expressions::{emit_number, emit_number_array};
use crate::rust::names;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Read,
    Write,
}

pub(super) fn emit_functions(
    context: Context,
    program: &Program,
    direction: Direction,
) -> TokenStream {
    let context = context.enter_submodule();
    let printers = (program.functions.iter()).map(|(&id, function)| Printer {
        context,
        program,
        direction,
        id,
        function,
    });
    printers.map(|printer| printer.emit_function()).collect()
}

struct Printer<'a> {
    context: Context<'a>,
    program: &'a Program,
    direction: Direction,
    id: FunctionId,
    function: &'a Function,
}

impl Printer<'_> {
    fn emit_function(&self) -> TokenStream {
        let (name, ty) = (self.context.function_ident(self.id), self.emit_value_type());
        let body = self.emit_statements(&self.function.body);
        if self.direction == Direction::Write {
            return quote! {
                pub(super) fn #name(writer: &mut Writer, value: &#ty) -> Result<()> { #body Ok(()) }
            };
        }
        let body = match self.id {
            FunctionId::Element(_) => body,
            // A default file has the sections of the default layout.
            FunctionId::File(file) if self.context.spec.files[file].has_directory() => {
                quote!(let mut value = #ty::default(); value.sections.clear(); #body Ok(value))
            }
            _ => quote!(let mut value = #ty::default(); #body Ok(value)),
        };
        quote!(pub(super) fn #name(reader: &mut Reader) -> Result<#ty> { #body })
    }

    fn emit_value_type(&self) -> TokenStream {
        let (context, spec) = (self.context, self.context.spec);
        match self.id {
            FunctionId::Element(index) => context.emit_type(&self.program.elements[index].1),
            FunctionId::Form(form) => context.emit_record_type(spec[form].of),
            FunctionId::Section(section) => {
                let name = context.section_ident(section);
                quote!(super::section::#name)
            }
            FunctionId::File(file) => {
                let name = context.struct_ident(&spec.files[file].name);
                quote!(super::#name)
            }
        }
    }

    /// The variable of the reader or writer.
    fn runtime_ident(&self) -> Ident {
        format_ident!("{}", if self.direction == Direction::Read { "reader" } else { "writer" })
    }

    fn local_ident(&self, local: Local) -> Ident {
        format_ident!("{}", self.function.locals[local.0].name)
    }

    fn emit_statements(&self, statements: &[Stmt]) -> TokenStream {
        statements.iter().map(|statement| self.emit_statement(statement)).collect()
    }

    fn emit_statement(&self, statement: &Stmt) -> TokenStream {
        match statement {
            Stmt::Let(local, value) => {
                let variable = &self.function.locals[local.0];
                let ty = match variable.ty {
                    LocalType::Number => quote!(u64),
                    LocalType::Vector => quote!(Vec<u64>),
                    LocalType::Set => quote!(::std::collections::BTreeSet<u64>),
                };
                let mutability = variable.is_mutable.then(|| quote!(mut));
                let (name, value) = (self.local_ident(*local), self.emit_expr(value));
                quote!(let #mutability #name: #ty = #value;)
            }
            Stmt::Assign(local, value) => {
                let (name, value) = (self.local_ident(*local), self.emit_expr(value));
                quote!(#name = #value;)
            }
            Stmt::Add(local, value) => {
                let (name, value) = (self.local_ident(*local), self.emit_expr(value));
                match self.function.locals[local.0].ty {
                    LocalType::Set => quote!(#name.insert(#value);),
                    _ => quote!(#name.push(#value);),
                }
            }
            Stmt::SetElement(local, index, value) => {
                let (element, value) = (self.emit_element(*local, index), self.emit_expr(value));
                quote!(#element = #value;)
            }
            // Only a lazy reader uses an index.
            Stmt::Call(Primitive::RegisterIndex, _) => quote!(),
            Stmt::Call(primitive, arguments) => {
                let call = self.emit_call(*primitive, arguments);
                quote!(#call;)
            }
            Stmt::If(test, then, otherwise) => {
                let (test, then) = (self.emit_expr(test), self.emit_statements(then));
                let alternative = self.emit_statements(otherwise);
                match otherwise[..] {
                    [] => quote!(if #test { #then }),
                    [Stmt::If(..)] => quote!(if #test { #then } else #alternative),
                    _ => quote!(if #test { #then } else { #alternative }),
                }
            }
            Stmt::For(index, count, body) => {
                let (index, count) = (self.local_ident(*index), self.emit_expr(count));
                let body = self.emit_statements(body);
                quote!(for #index in 0..#count { #body })
            }
            Stmt::InSection(arguments, body) => {
                let enter = self.emit_call(Primitive::EnterSection, arguments);
                let leave = self.emit_call(Primitive::LeaveSection, &[]);
                let body = self.emit_statements(body);
                quote!(#enter; #body #leave;)
            }
            Stmt::Store(field, value) => {
                let target = self.emit_place(Access::Field(*field));
                let value = self.emit_narrowed(Access::Field(*field), value);
                quote!(#target = #value;)
            }
            Stmt::Return(value) => {
                let value = self.emit_narrowed(Access::Value, value);
                quote!(Ok(#value))
            }
            Stmt::AddSection { content, flags, rank } => {
                let content = self.emit_section_content(content);
                let (flags, rank) = (self.emit_expr(flags), self.emit_expr(rank));
                quote! {
                    let content = #content;
                    value.sections.push(SectionEntry { flags: #flags, rank: #rank, content });
                }
            }
            Stmt::ForEachRecord(index, field, body) => {
                let (index, body) = (self.local_ident(*index), self.emit_statements(body));
                let records = self.emit_place(Access::Field(*field));
                quote!(for (#index, item) in (0u64..).zip(&#records) { #body })
            }
            Stmt::ForEachSection(index, arms) => {
                let index = self.local_ident(*index);
                let has_every_arm = arms.len() > self.context.spec.sections.len();
                let default_arm = (!has_every_arm).then(|| quote!(_ => {}));
                let arms = arms.iter().map(|(section, body)| {
                    let (variant, body) = (self.emit_variant(*section), self.emit_statements(body));
                    quote!(#variant(content) => { #body })
                });
                quote! {
                    for (#index, section) in (0u64..).zip(&value.sections) {
                        match &section.content { #(#arms)* #default_arm }
                    }
                }
            }
        }
    }

    fn emit_variant(&self, section: Option<SectionId>) -> TokenStream {
        let name = section.map_or(format_ident!("Opaque"), |id| self.context.section_ident(id));
        quote!(super::Section::#name)
    }

    fn emit_section_content(&self, content: &SectionContent) -> TokenStream {
        let (section, value) = match content {
            SectionContent::Read(id) => {
                let function = self.context.function_ident(FunctionId::Section(*id));
                (Some(*id), quote!(#function(reader)?))
            }
            SectionContent::Default(id) => (Some(*id), quote!(Default::default())),
            SectionContent::Unknown(kind, bytes) => {
                let (kind, bytes) = (self.emit_expr(kind), self.emit_expr(bytes));
                (None, quote!(UnknownSection { kind: #kind, bytes: #bytes }))
            }
        };
        let variant = self.emit_variant(section);
        quote!(#variant(#value))
    }

    /// Emits `value`, cast to the width of `target` if that is an integer.
    fn emit_narrowed(&self, target: Access, value: &Expr) -> TokenStream {
        match self.get_shape(target) {
            Some(shape @ Shape::Int(..64)) => {
                let (value, ty) = (self.emit_operand(value), self.context.emit_type(shape));
                quote!(#value as #ty)
            }
            _ => self.emit_expr(value),
        }
    }

    fn emit_call(&self, primitive: Primitive, arguments: &[Expr]) -> TokenStream {
        let arguments = Arguments {
            exprs: arguments,
            tokens: arguments.iter().map(|argument| self.emit_argument(argument)).collect(),
        };
        emit_call(self.context.spec, &self.runtime_ident(), primitive, &arguments)
    }

    /// Emits a number or a Boolean by value, and a vector or any other data by reference.
    fn emit_argument(&self, argument: &Expr) -> TokenStream {
        let value = self.emit_expr(argument);
        let is_data = match argument {
            Expr::Local(local) => self.function.locals[local.0].ty != LocalType::Number,
            Expr::Access(Access::UnknownBytes) => true,
            Expr::Access(access @ (Access::Field(_) | Access::ItemField(..))) => {
                !matches!(self.get_shape(*access), Some(Shape::Int(_)))
            }
            _ => false,
        };
        if is_data { quote!(&#value) } else { value }
    }

    fn get_shape(&self, access: Access) -> Option<&Shape> {
        let spec = self.context.spec;
        match (access, self.id) {
            (Access::Value, FunctionId::Element(index)) => Some(&self.program.elements[index].1),
            _ => access.field_shape(spec, self.id),
        }
    }

    /// Emits a field, or the variable that refers to an element, a record or a section.
    fn emit_place(&self, access: Access) -> TokenStream {
        match access {
            Access::Field(field) => {
                let name = self.context.field_ident(self.id, field);
                quote!(value.#name)
            }
            Access::ItemField(ty, field) => {
                let name = names::field_ident(&self.context.spec[ty].fields[field.0].name);
                quote!(item.#name)
            }
            Access::SectionField(id, field) => {
                let name = self.context.field_ident(FunctionId::Section(id), field);
                quote!(content.#name)
            }
            Access::Value => quote!(value),
            Access::Item => quote!(item),
            Access::SkippedBlocks if self.context.has_blocks => quote!(value.skipped),
            Access::SkippedBlocks => quote!(0),
            Access::Section => quote!(content),
            Access::SectionFlags => quote!(section.flags),
            Access::SectionRank => quote!(section.rank),
            Access::UnknownKind => quote!(content.kind),
            Access::UnknownBytes => quote!(content.bytes),
        }
    }

    fn emit_access(&self, access: Access) -> TokenStream {
        let place = self.emit_place(access);
        match self.get_shape(access) {
            Some(Shape::Int(_)) if access == Access::Value => quote!(u64::from(*value)),
            Some(Shape::Int(..64)) => quote!(u64::from(#place)),
            _ => place,
        }
    }

    fn emit_element(&self, vector: Local, index: &Expr) -> TokenStream {
        let (vector, index) = (self.local_ident(vector), self.emit_operand(index));
        quote!(#vector[#index as usize])
    }

    /// Emits `expr`, in parentheses if it has an infix operator.
    fn emit_operand(&self, expr: &Expr) -> TokenStream {
        let tokens = self.emit_expr(expr);
        match expr {
            Expr::Binary(Operator::Add | Operator::Multiply | Operator::Minimum, ..) => tokens,
            Expr::Binary(..) | Expr::All(_) | Expr::Any(_) | Expr::Length(_) | Expr::IsSet(_) => {
                quote!((#tokens))
            }
            _ => tokens,
        }
    }

    fn emit_expr(&self, expr: &Expr) -> TokenStream {
        let emit_test = |test: &Expr| match test {
            Expr::All(_) | Expr::Any(_) => self.emit_operand(test),
            _ => self.emit_expr(test),
        };
        match expr {
            // Without a suffix, a literal whose type nothing determines would be an `i32`.
            Expr::Number(number @ 0x8000_0000..) => {
                Literal::u64_suffixed(*number).into_token_stream()
            }
            Expr::Number(number) => emit_number(*number).into_token_stream(),
            Expr::Bool(value) => quote!(#value),
            Expr::Local(local) => self.local_ident(*local).into_token_stream(),
            Expr::Access(access) => self.emit_access(*access),
            Expr::IsSet(access) => self.emit_is_set(*access),
            Expr::Call(primitive, arguments) => self.emit_call(*primitive, arguments),
            Expr::Binary(operator, left, right) => self.emit_binary(*operator, left, right),
            Expr::Not(test) => {
                let test = self.emit_operand(test);
                quote!(!#test)
            }
            Expr::All(tests) => {
                let tests = tests.iter().map(emit_test);
                quote!(#(#tests)&&*)
            }
            Expr::Any(tests) => {
                let tests = tests.iter().map(emit_test);
                quote!(#(#tests)||*)
            }
            Expr::Empty => quote!(Default::default()),
            Expr::Length(list) => {
                let list = self.emit_expr(list);
                quote!(#list.len() as u64)
            }
            Expr::Element(vector, index) => self.emit_element(*vector, index),
            Expr::Contains(set, number) => {
                let (set, number) = (self.local_ident(*set), self.emit_operand(number));
                quote!(#set.contains(&#number))
            }
            Expr::Label(label) => label.name.to_token_stream(),
            Expr::Text(text, numbers) if numbers.is_empty() => quote!(#text),
            Expr::Text(template, numbers) => {
                let numbers = numbers.iter().map(|number| self.emit_expr(number));
                quote!(&format!(#template, #(#numbers),*))
            }
            Expr::ErrorKind(kind) => {
                let name = format_ident!("{}", format!("{kind:?}"));
                quote!(ErrorKind::#name)
            }
            Expr::Bytes(bytes) => Literal::byte_string(bytes).into_token_stream(),
            Expr::Numbers(numbers) => {
                let numbers = emit_number_array(numbers);
                quote!(&#numbers)
            }
            Expr::Int(int) => self.emit_int(*int),
            Expr::Switch(switch) => Literal::usize_unsuffixed(switch.0).into_token_stream(),
            Expr::Table(table) => Literal::usize_unsuffixed(table.0).into_token_stream(),
            Expr::Hook(Some(hook)) => {
                let hook = &self.context.spec[*hook];
                let function = match (hook.kind, self.direction) {
                    (HookKind::Packing, Direction::Read) => quote!(unpack),
                    (HookKind::Packing, Direction::Write) => quote!(pack),
                    (HookKind::Digest, _) => quote!(digest),
                    (HookKind::Order, _) => quote!(arrange),
                };
                let module = names::field_ident(&hook.name);
                quote!(super::super::hooks::#module::#function)
            }
            Expr::Function(id) => self.context.function_ident(*id).into_token_stream(),
            // `emit_call` passes neither of these to the runtime.
            Expr::Hook(None) | Expr::Stream(..) => quote!(),
        }
    }

    fn emit_int(&self, int: Int) -> TokenStream {
        let (bits, runtime) = (emit_number(int.bits), self.runtime_ident());
        match int.encoding {
            Encoding::Uleb => quote!(Int::uleb(#bits)),
            Encoding::Little => quote!(Int::le(#bits)),
            Encoding::Big => quote!(Int::be(#bits)),
            Encoding::Switched(_) => quote!(Int::fixed(#bits, #runtime.state.is_big_endian)),
        }
    }

    fn emit_is_set(&self, access: Access) -> TokenStream {
        let (spec, place) = (self.context.spec, self.emit_place(access));
        match self.get_shape(access).expect("`IsSet` tests a field") {
            Shape::Int(_) => quote!(#place != 0),
            Shape::Ref(table) if spec[*table].entry.is_some() => quote!(#place.get().is_some()),
            Shape::Record(id) => {
                let ty = self.context.emit_record_type(*id);
                quote!(#place != #ty::default())
            }
            // A `Text` that is a hash is never empty.
            _ => quote!(!#place.is_empty()),
        }
    }

    fn emit_binary(&self, operator: Operator, left: &Expr, right: &Expr) -> TokenStream {
        let call = |function: TokenStream| {
            let (left, right) = (self.emit_expr(left), self.emit_expr(right));
            quote!(u64::#function(#left, #right))
        };
        let symbol = match operator {
            Operator::Add => return call(quote!(saturating_add)),
            Operator::Multiply => return call(quote!(saturating_mul)),
            Operator::Minimum => return call(quote!(min)),
            Operator::Subtract => quote!(-),
            Operator::Divide => quote!(/),
            Operator::Remainder => quote!(%),
            Operator::BitAnd => quote!(&),
            Operator::Equal => quote!(==),
            Operator::NotEqual => quote!(!=),
            Operator::Less => quote!(<),
            Operator::GreaterOrEqual => quote!(>=),
        };
        let (left, right) = (self.emit_operand(left), self.emit_operand(right));
        quote!(#left #symbol #right)
    }
}
