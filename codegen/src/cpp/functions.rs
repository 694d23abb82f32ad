//! Prints the reader and writer programs as `read.hpp` and `write.hpp`.

use std::cell::RefCell;
use std::collections::HashSet;

use sampleprof_spec::ir::{FieldId, SectionId, Shape};
use sampleprof_spec::program::{
    Access, Expr, FunctionId, Local, LocalType, Operator, Primitive, SectionContent, Stmt,
};

use crate::port::context::TargetContext;
use crate::port::functions::{NamedFunction, NamedProgram, ValueType, int_constant};
use crate::port::text::{Doc, escape_bytes};

use super::header::Header;
use super::syntax::{STYLE, entry_type, format_integer, type_name};

pub(super) fn emit_readers(port: &TargetContext) -> String {
    let program = NamedProgram::lower_reader(port);
    let functions = program.functions().map(|function| {
        let printer = Printer::new(function, "r", "out");
        let (name, ty) = (program.function_name(function.id), printer.emit_result_type());
        let body = printer.emit_statements(&function.function.body, 1);
        let body = match function.id {
            FunctionId::Element(_) => body,
            // A new file has the sections of the default layout.
            FunctionId::File(file) if port.spec.files[file].has_directory() => {
                format!("  {ty} out;\n  out.sections.clear();\n{body}  return out;\n")
            }
            _ => format!("  {ty} out;\n{body}  return out;\n"),
        };
        let parameters = [printer.emit_parameter("rt::Reader&", "r")];
        (Doc::list(format!("inline {ty} {name}("), parameters, ")"), body)
    });
    let header = Header {
        doc: "Reads each record, section and file.",
        guard_suffix: "read",
        includes: &["../specgen/reader.hpp", "schema.hpp"],
        nested_namespace: "::detail",
    };
    header.wrap_body(port, &emit_functions(functions))
}

pub(super) fn emit_writers(port: &TargetContext) -> String {
    let program = NamedProgram::lower_writer(port);
    let functions = program.functions().map(|function| {
        let printer = Printer::new(function, "w", "value");
        let (name, ty) = (program.function_name(function.id), printer.emit_value_type());
        let body = printer.emit_statements(&function.function.body, 1);
        let parameters = [
            printer.emit_parameter("rt::Writer&", "w"),
            printer.emit_parameter(&format!("const {ty}&"), "value"),
        ];
        (Doc::list(format!("inline void {name}("), parameters, ")"), body)
    });
    let header = Header {
        doc: "Writes each record, section and file.",
        guard_suffix: "write",
        includes: &["../specgen/writer.hpp", "schema.hpp"],
        nested_namespace: "::detail",
    };
    header.wrap_body(port, &emit_functions(functions))
}

/// Emits (signature, body) pairs, with forward declarations to allow mutual recursion.
fn emit_functions(functions: impl Iterator<Item = (Doc, String)>) -> String {
    let (mut declarations, mut definitions) = (String::new(), String::new());
    for (signature, body) in functions {
        declarations += &STYLE.render_lines(signature.clone().surround("", ";"), 0);
        let head = STYLE.render_lines(signature.surround("", " {"), 0);
        definitions += &format!("\n{head}{body}}}\n");
    }
    declarations + &definitions
}

struct Printer<'a> {
    port: &'a TargetContext<'a>,
    function: NamedFunction<'a>,
    /// The variable of the reader or writer.
    codec: &'static str,
    /// The variable of the value.
    record: &'static str,
    /// The variables that the text printed so far reads. Compilers warn about unused variables.
    used_variables: RefCell<HashSet<&'a str>>,
}

impl<'a> Printer<'a> {
    fn new(function: NamedFunction<'a>, codec: &'static str, record: &'static str) -> Self {
        let port = function.program.port;
        Self { port, function, codec, record, used_variables: RefCell::default() }
    }

    fn use_variable(&self, name: &'a str) -> &'a str {
        self.used_variables.borrow_mut().insert(name);
        name
    }

    fn is_used(&self, name: &str) -> bool {
        self.used_variables.borrow().contains(name)
    }

    fn local_name(&self, local: Local) -> &'a str {
        &self.function.variable(local).name
    }

    fn use_local(&self, local: Local) -> &'a str {
        self.use_variable(self.local_name(local))
    }

    /// Emits a parameter, and omits its name if the function body does not use it. The body must be
    /// printed first.
    fn emit_parameter(&self, ty: &str, name: &str) -> Doc {
        if self.is_used(name) { format!("{ty} {name}").into() } else { ty.into() }
    }

    fn emit_value_type(&self) -> String {
        match self.function.program.value_type(self.function.id) {
            ValueType::Class(class) => class.name.clone(),
            ValueType::Element(shape) => type_name(self.port, shape),
        }
    }

    /// Emits the result type of a reader. The entries of a string table are read as plain values,
    /// so that `rt::Pool` can move them into one allocation.
    fn emit_result_type(&self) -> String {
        let NamedFunction { program, id, function } = self.function;
        match (program.value_type(id), function.body.last()) {
            (_, Some(Stmt::Return(Expr::Call(Primitive::ReadRef, _)))) => self.emit_value_type(),
            (ValueType::Element(Shape::Ref(_)), _) => "Name::Value".to_owned(),
            _ => self.emit_value_type(),
        }
    }

    fn section_class(&self, section: SectionId) -> &str {
        &self.port.names.sections[section.0].class.name
    }

    /// Prints the statements last to first, so that all uses of a variable are known when its
    /// declaration is printed.
    fn emit_statements(&self, statements: &[Stmt], depth: usize) -> String {
        let reversed = statements.iter().rev();
        let texts: Vec<_> =
            reversed.map(|statement| self.emit_statement(statement, depth)).collect();
        texts.into_iter().rev().collect()
    }

    /// Emits `statements` and the closing brace of a block at indentation level `depth`.
    fn emit_block(&self, statements: &[Stmt], depth: usize) -> String {
        self.emit_statements(statements, depth + 1) + &STYLE.render_lines("}", depth)
    }

    fn emit_statement(&self, statement: &Stmt, depth: usize) -> String {
        let line = |text: Doc| STYLE.render_lines(text.surround("", ";"), depth);
        let wrap = |before: &str, value, after| line(self.emit_expr(value).surround(before, after));
        let emit_loop_head = |index: Local, count: &str| {
            let index = self.local_name(index);
            let head = format!("for (std::uint64_t {index} = 0; {index} < {count}; ++{index}) {{");
            STYLE.render_lines(head, depth)
        };
        match statement {
            Stmt::Let(local, Expr::Empty) => line(self.emit_declarator(*local).into()),
            Stmt::Let(local, value) => wrap(&(self.emit_declarator(*local) + " = "), value, ""),
            Stmt::Assign(local, value) => {
                wrap(&format!("{} = ", self.local_name(*local)), value, "")
            }
            Stmt::Add(local, value) => {
                let is_set = self.function.variable(*local).ty == LocalType::Set;
                let method = if is_set { "insert" } else { "push_back" };
                wrap(&format!("{}.{method}(", self.use_local(*local)), value, ")")
            }
            Stmt::SetElement(local, index, value) => wrap(
                &format!("{}[{}] = ", self.use_local(*local), self.emit_flat(index)),
                value,
                "",
            ),
            Stmt::Call(primitive, arguments) => line(self.emit_call(*primitive, arguments)),
            Stmt::If(test, then, otherwise) => self.emit_if("if", test, [then, otherwise], depth),
            Stmt::For(index, count, body) => {
                emit_loop_head(*index, &self.emit_operand(count)) + &self.emit_block(body, depth)
            }
            Stmt::InSection(arguments, body) => {
                line(self.emit_call(Primitive::EnterSection, arguments))
                    + &self.emit_statements(body, depth)
                    + &line(self.emit_call(Primitive::LeaveSection, &[]))
            }
            Stmt::Store(field, value) => {
                let target = self.emit_field(*field);
                let Shape::Table(table) = self.function.field_shape(*field) else {
                    return wrap(&format!("{target} = "), value, "");
                };
                let entry = entry_type(self.port, *table);
                let head = format!("{target} = rt::Pool<{entry}>::make_entries(");
                line(Doc::list(head, [self.emit_expr(value)], ")"))
            }
            Stmt::Return(value) => wrap("return ", value, ""),
            Stmt::AddSection { content, flags, rank } => {
                let content = self.emit_section_content(content);
                let arguments =
                    ["out".into(), content, self.emit_expr(flags), self.emit_expr(rank)];
                line(Doc::list("rt::add_section(", arguments, ")"))
            }
            Stmt::ForEachRecord(index, field, body) => {
                let records = self.emit_field(*field);
                let item = format!("const auto& item = {records}[{}];", self.local_name(*index));
                emit_loop_head(*index, &format!("{records}.size()"))
                    + &STYLE.render_lines(item, depth + 1)
                    + &self.emit_block(body, depth)
            }
            Stmt::ForEachSection(index, arms) => {
                let name = self.local_name(*index);
                let sections = name.replace("index", "sections");
                let list = format!("rt::list_sections({})", self.use_variable(self.record));
                let arms = arms.iter().map(|(section, body)| {
                    let pointer = section.map_or(format!("{sections}[{name}].second"), |section| {
                        let class = self.section_class(section);
                        format!("std::get_if<{class}>({sections}[{name}].first)")
                    });
                    let body = self.emit_block(body, depth + 1);
                    let is_used = body.contains("section->") || body.contains("*section");
                    let declaration = if is_used { "const auto* section = " } else { "" };
                    STYLE.render_lines(format!("if ({declaration}{pointer}) {{"), depth + 1) + &body
                });
                line(format!("const auto {sections} = {list}").into())
                    + &emit_loop_head(*index, &format!("{sections}.size()"))
                    + &arms.collect::<String>()
                    + &STYLE.render_lines("}", depth)
            }
        }
    }

    fn emit_declarator(&self, local: Local) -> String {
        let variable = self.function.variable(local);
        let attribute = if self.is_used(&variable.name) { "" } else { "[[maybe_unused]] " };
        let qualifier = if variable.is_mutable { "" } else { "const " };
        let ty = match variable.ty {
            LocalType::Number => "std::uint64_t",
            LocalType::Vector => "rt::IntegerVector",
            LocalType::Set => "std::set<std::uint64_t>",
        };
        format!("{attribute}{qualifier}{ty} {}", variable.name)
    }

    fn emit_if(&self, keyword: &str, test: &Expr, branches: [&[Stmt]; 2], depth: usize) -> String {
        let rest = match branches[1] {
            [] => STYLE.render_lines("}", depth),
            [Stmt::If(test, then, otherwise)] => {
                self.emit_if("} else if", test, [then, otherwise], depth)
            }
            otherwise => STYLE.render_lines("} else {", depth) + &self.emit_block(otherwise, depth),
        };
        STYLE.render_lines(self.emit_expr(test).surround(&format!("{keyword} ("), ") {"), depth)
            + &self.emit_statements(branches[0], depth + 1)
            + &rest
    }

    fn emit_section_content(&self, content: &SectionContent) -> Doc {
        match content {
            SectionContent::Read(id) => {
                let function = self.function.program.function_name(FunctionId::Section(*id));
                format!("{function}({})", self.codec).into()
            }
            SectionContent::Default(id) => format!("{}()", self.section_class(*id)).into(),
            SectionContent::Unknown(kind, bytes) => {
                let members = ["{}".into(), self.emit_expr(kind), self.emit_expr(bytes)];
                Doc::list("rt::UnknownSection{", members, "}")
            }
        }
    }

    /// Emits a call of a primitive. A function argument becomes a template argument.
    fn emit_call(&self, primitive: Primitive, arguments: &[Expr]) -> Doc {
        let (functions, values): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|argument| matches!(argument, Expr::Function(_)));
        let mut callee = format!("{}.{}", self.use_variable(self.codec), primitive.name());
        callee.extend(functions.first().map(|function| format!("<{}>", self.emit_flat(function))));
        Doc::list(callee + "(", values.into_iter().map(|value| self.emit_expr(value)), ")")
    }

    fn emit_field(&self, field: FieldId) -> String {
        format!("{}.{}", self.use_variable(self.record), self.function.field_name(field))
    }

    fn emit_flat(&self, expr: &Expr) -> String {
        self.emit_expr(expr).render_flat()
    }

    fn emit_expr(&self, expr: &Expr) -> Doc {
        let (names, program) = (&self.port.names, self.function.program);
        let text = match expr {
            Expr::Call(primitive, arguments) => return self.emit_call(*primitive, arguments),
            Expr::Binary(operator, left, right) => return self.emit_binary(*operator, left, right),
            Expr::Text(text, numbers) if numbers.is_empty() => format!("\"{text}\""),
            Expr::Text(template, numbers) => {
                let numbers = Doc::list("{", numbers.iter().map(|n| self.emit_expr(n)), "}");
                let arguments = [format!("\"{template}\"").into(), numbers];
                return Doc::list("rt::format_text(", arguments, ")");
            }
            Expr::Numbers(numbers) => {
                let numbers: Vec<_> = numbers.iter().copied().map(format_integer).collect();
                format!("{{{}}}", numbers.join(", "))
            }
            Expr::Number(number) => format_integer(*number),
            Expr::Bool(value) => value.to_string(),
            Expr::Local(local) => self.use_local(*local).to_owned(),
            Expr::Access(access) => self.emit_access(*access),
            Expr::IsSet(access) => format!("rt::is_set({})", self.emit_access(*access)),
            Expr::Not(test) => format!("!{}", self.emit_operand(test)),
            Expr::All(tests) | Expr::Any(tests) => {
                let operator = if matches!(expr, Expr::All(_)) { " && " } else { " || " };
                let tests = tests.iter().map(|test| match test {
                    Expr::Binary(..) => self.emit_flat(test),
                    _ => self.emit_operand(test),
                });
                tests.collect::<Vec<_>>().join(operator)
            }
            Expr::Empty => unreachable!("only a declaration has an empty collection"),
            Expr::Length(value) => format!("{}.size()", self.emit_flat(value)),
            Expr::Element(vector, index) => {
                format!("{}[{}]", self.use_local(*vector), self.emit_flat(index))
            }
            Expr::Contains(set, value) => {
                format!("{}.count({})", self.use_local(*set), self.emit_flat(value))
            }
            Expr::Label(label) => format!("\"{}\"", label.name),
            Expr::ErrorKind(kind) => format!("rt::ErrorKind::{}", kind.name()),
            Expr::Bytes(bytes) => {
                // Escapes are octal: a hexadecimal escape would consume a following hex digit.
                let text = escape_bytes(bytes, |byte| format!("\\{byte:03o}"));
                format!("{{\"{text}\", {}}}", bytes.len())
            }
            Expr::Int(int) => format!("rt::{}", int_constant(*int)),
            Expr::Switch(switch) => format!("schema::{}", names.switches[switch.0]),
            Expr::Table(table) => format!("schema::{}", names.tables[table.0]),
            Expr::Hook(hook) => {
                format!("\"{}\"", hook.map_or("", |hook| &self.port.spec[hook].name))
            }
            Expr::Function(id) => program.function_name(*id),
            Expr::Stream(owner, field) => {
                format!("\"{}\"", program.class(*owner).stream_id(*field))
            }
        };
        text.into()
    }

    fn emit_access(&self, access: Access) -> String {
        match access {
            Access::Field(field) => return self.emit_field(field),
            Access::ItemField(ty, field) => {
                return format!("item.{}", self.port.names.types[ty.0].field_name(field));
            }
            Access::SectionField(id, field) => {
                return format!(
                    "section->{}",
                    self.port.names.sections[id.0].class.field_name(field)
                );
            }
            Access::SkippedBlocks => return format!("{}.skipped", self.use_variable(self.record)),
            Access::Value => self.use_variable(self.record),
            Access::Item => "item",
            Access::Section => "*section",
            Access::SectionFlags => "section->flags",
            Access::SectionRank => "section->rank",
            Access::UnknownKind => "section->kind",
            Access::UnknownBytes => "section->data",
        }
        .to_owned()
    }

    /// Emits `expr`, in parentheses if it has an infix operator.
    fn emit_operand(&self, expr: &Expr) -> String {
        let is_infix = match expr {
            Expr::Binary(operator, ..) => matches!(get_notation(*operator), Notation::Infix(_)),
            _ => matches!(expr, Expr::All(_) | Expr::Any(_)),
        };
        if is_infix { format!("({})", self.emit_flat(expr)) } else { self.emit_flat(expr) }
    }

    fn emit_binary(&self, operator: Operator, left: &Expr, right: &Expr) -> Doc {
        match get_notation(operator) {
            Notation::Function(name) => {
                Doc::list(format!("{name}("), [left, right].map(|side| self.emit_expr(side)), ")")
            }
            Notation::Infix(symbol) => {
                format!("{} {symbol} {}", self.emit_operand(left), self.emit_operand(right)).into()
            }
        }
    }
}

/// The C++ syntax of an [`Operator`].
enum Notation {
    Function(&'static str),
    Infix(&'static str),
}

fn get_notation(operator: Operator) -> Notation {
    match operator {
        Operator::Add => Notation::Function("rt::saturating_add"),
        Operator::Multiply => Notation::Function("rt::saturating_multiply"),
        Operator::Minimum => Notation::Function("std::min<std::uint64_t>"),
        Operator::Subtract => Notation::Infix("-"),
        Operator::Divide => Notation::Infix("/"),
        Operator::Remainder => Notation::Infix("%"),
        Operator::BitAnd => Notation::Infix("&"),
        Operator::Equal => Notation::Infix("=="),
        Operator::NotEqual => Notation::Infix("!="),
        Operator::Less => Notation::Infix("<"),
        Operator::GreaterOrEqual => Notation::Infix(">="),
    }
}
