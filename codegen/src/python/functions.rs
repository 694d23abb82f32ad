//! Prints the reader and writer programs as `_read.py` and `_write.py`.

use sampleprof_spec::ir::{FieldId, SectionId, Shape};
use sampleprof_spec::program::{
    Access, Expr, FunctionId, Local, LocalType, Operator, Primitive, SectionContent, Stmt,
};

use crate::port::context::TargetContext;
use crate::port::functions::{NamedFunction, NamedProgram, ValueType, int_constant};
use crate::port::text::{Doc, escape_bytes, format_integer};

use super::module::emit_private_module;
use super::syntax::{STYLE, type_annotation};

pub(super) fn emit_readers(port: &TargetContext) -> String {
    let program = NamedProgram::lower_reader(port);
    let functions = program.functions().map(|function| {
        let printer = Printer { port, function, codec: "r", record: "out", item: "" };
        let (name, ty) = (program.function_name(function.id), printer.emit_value_type());
        let parameters = ["r: rt.Reader".into()];
        let head = Doc::list(format!("def {name}("), parameters, &format!(") -> {ty}:"));
        let head = STYLE.render_lines(head, 0);
        let body = printer.emit_statements(&function.function.body, 1);
        match function.id {
            FunctionId::Element(_) => head + &body,
            // A new file has the sections of the default layout.
            FunctionId::File(file) if port.spec.files[file].has_directory() => {
                format!("{head}    out = {ty}(sections=[])\n{body}    return out\n")
            }
            _ => format!("{head}    out = {ty}()\n{body}    return out\n"),
        }
    });
    let body = functions.collect::<Vec<_>>().join("\n\n");
    emit_private_module(port, "Reads each record, section and file.", &body)
}

pub(super) fn emit_writers(port: &TargetContext) -> String {
    let program = NamedProgram::lower_writer(port);
    let functions = program.functions().map(|function| {
        let printer = Printer { port, function, codec: "w", record: "value", item: "" };
        let (name, ty) = (program.function_name(function.id), printer.emit_value_type());
        let parameters = ["w: rt.Writer".into(), format!("value: {ty}").into()];
        STYLE.render_lines(Doc::list(format!("def {name}("), parameters, ") -> None:"), 0)
            + &printer.emit_block(&function.function.body, 1)
    });
    let body = functions.collect::<Vec<_>>().join("\n\n");
    emit_private_module(port, "Writes each record, section and file.", &body)
}

struct Printer<'a> {
    port: &'a TargetContext<'a>,
    function: NamedFunction<'a>,
    /// The variable of the reader or writer.
    codec: &'static str,
    /// The variable of the value.
    record: &'static str,
    /// The variable of the current record of a stream.
    item: &'a str,
}

impl Printer<'_> {
    fn emit_value_type(&self) -> String {
        match self.function.program.value_type(self.function.id) {
            ValueType::Class(class) => format!("types.{}", class.name),
            ValueType::Element(shape) => type_annotation(self.port, shape, "types."),
        }
    }

    fn emit_section_class(&self, section: Option<SectionId>) -> String {
        section.map_or("rt.UnknownSection".to_owned(), |section| {
            format!("types.{}", self.port.names.sections[section.0].class.name)
        })
    }

    fn local_name(&self, local: Local) -> &str {
        &self.function.variable(local).name
    }

    fn emit_block(&self, statements: &[Stmt], depth: usize) -> String {
        match statements {
            [] => STYLE.render_lines("pass", depth),
            _ => self.emit_statements(statements, depth),
        }
    }

    fn emit_statements(&self, statements: &[Stmt], depth: usize) -> String {
        statements.iter().map(|statement| self.emit_statement(statement, depth)).collect()
    }

    fn emit_statement(&self, statement: &Stmt, depth: usize) -> String {
        let line = |text: Doc| STYLE.render_lines(text, depth);
        let wrap = |before: &str, value, after| line(self.emit_expr(value).surround(before, after));
        match statement {
            Stmt::Let(local, Expr::Empty) => {
                let is_set = self.function.variable(*local).ty == LocalType::Set;
                let initializer = if is_set { "set[int] = set()" } else { "list[int] = []" };
                line(format!("{}: {initializer}", self.local_name(*local)).into())
            }
            Stmt::Let(local, value) | Stmt::Assign(local, value) => {
                wrap(&format!("{} = ", self.local_name(*local)), value, "")
            }
            Stmt::Add(local, value) => {
                let is_set = self.function.variable(*local).ty == LocalType::Set;
                let method = if is_set { "add" } else { "append" };
                wrap(&format!("{}.{method}(", self.local_name(*local)), value, ")")
            }
            Stmt::SetElement(local, index, value) => wrap(
                &format!("{}[{}] = ", self.local_name(*local), self.emit_flat(index)),
                value,
                "",
            ),
            Stmt::Call(primitive, arguments) => line(self.emit_call(*primitive, arguments)),
            Stmt::If(test, then, otherwise) => self.emit_if("if", test, [then, otherwise], depth),
            Stmt::For(index, count, body) => {
                wrap(&format!("for {} in range(", self.local_name(*index)), count, "):")
                    + &self.emit_block(body, depth + 1)
            }
            Stmt::InSection(arguments, body) => {
                line(self.emit_call(Primitive::EnterSection, arguments))
                    + &self.emit_statements(body, depth)
                    + &line(self.emit_call(Primitive::LeaveSection, &[]))
            }
            Stmt::Store(field, value) => {
                wrap(&format!("{} = ", self.emit_field(*field)), value, "")
            }
            Stmt::Return(value) => wrap("return ", value, ""),
            Stmt::AddSection { content, flags, rank } => {
                let content = self.emit_section_content(content);
                let arguments =
                    ["out".into(), content, self.emit_expr(flags), self.emit_expr(rank)];
                line(Doc::list("rt.add_section(", arguments, ")"))
            }
            Stmt::ForEachRecord(index, field, body) => {
                let (index, records) = (self.local_name(*index), self.emit_field(*field));
                // Each stream gets its own variable, because record types can differ and a variable
                // has one static type.
                let item = index.replace("index", "item");
                line(format!("for {index}, {item} in enumerate({records}):").into())
                    + &Printer { item: &item, ..*self }.emit_block(body, depth + 1)
            }
            Stmt::ForEachSection(index, arms) => {
                let arms = arms.iter().enumerate().map(|(position, (section, body))| {
                    let keyword = if position == 0 { "if" } else { "elif" };
                    let class = self.emit_section_class(*section);
                    // Linters reject an `if` statement that contains only another one.
                    let (guard, body) = match &body[..] {
                        [Stmt::If(test, then, otherwise)] if otherwise.is_empty() => {
                            (format!(" and {}", self.emit_test(test)), then)
                        }
                        _ => (String::new(), body),
                    };
                    let head = format!("{keyword} isinstance(section, {class}){guard}:");
                    STYLE.render_lines(head, depth + 1) + &self.emit_block(body, depth + 2)
                });
                let index = self.local_name(*index);
                line(format!("for {index}, section in enumerate(value.sections):").into())
                    + &arms.collect::<String>()
            }
        }
    }

    fn emit_if(&self, keyword: &str, test: &Expr, branches: [&[Stmt]; 2], depth: usize) -> String {
        let rest = match branches[1] {
            [] => String::new(),
            [Stmt::If(test, then, otherwise)] => {
                self.emit_if("elif", test, [then, otherwise], depth)
            }
            otherwise => {
                STYLE.render_lines("else:", depth) + &self.emit_block(otherwise, depth + 1)
            }
        };
        STYLE.render_lines(self.emit_expr(test).surround(&format!("{keyword} "), ":"), depth)
            + &self.emit_block(branches[0], depth + 1)
            + &rest
    }

    fn emit_section_content(&self, content: &SectionContent) -> Doc {
        match content {
            SectionContent::Read(id) => {
                format!("{}(r)", self.function.program.function_name(FunctionId::Section(*id)))
                    .into()
            }
            SectionContent::Default(id) => (self.emit_section_class(Some(*id)) + "()").into(),
            SectionContent::Unknown(kind, bytes) => {
                let members = [("kind=", kind), ("data=", bytes)];
                let members = members.map(|(name, value)| self.emit_expr(value).surround(name, ""));
                Doc::list("rt.UnknownSection(", members, ")")
            }
        }
    }

    fn emit_call(&self, primitive: Primitive, arguments: &[Expr]) -> Doc {
        let arguments = arguments.iter().map(|argument| self.emit_expr(argument));
        Doc::list(format!("{}.{}(", self.codec, primitive.name()), arguments, ")")
    }

    fn emit_field(&self, field: FieldId) -> String {
        format!("{}.{}", self.record, self.function.field_name(field))
    }

    fn emit_flat(&self, expr: &Expr) -> String {
        self.emit_expr(expr).render_flat()
    }

    fn emit_expr(&self, expr: &Expr) -> Doc {
        let (names, program) = (&self.port.names, self.function.program);
        let text = match expr {
            Expr::Call(primitive, arguments) => return self.emit_call(*primitive, arguments),
            Expr::Numbers(numbers) => {
                let tail = if numbers.len() == 1 { ",)" } else { ")" };
                let numbers: Vec<_> = numbers.iter().copied().map(format_integer).collect();
                format!("({}{tail}", numbers.join(", "))
            }
            Expr::Number(number) => format_integer(*number),
            Expr::Bool(value) => if *value { "True" } else { "False" }.to_owned(),
            Expr::Local(local) => self.local_name(*local).to_owned(),
            Expr::Access(access) => self.emit_access(*access),
            Expr::IsSet(access) => self.emit_is_set(*access),
            Expr::Binary(operator, left, right) => self.emit_binary(*operator, left, right),
            Expr::Not(test) => format!("not {}", self.emit_test(test)),
            Expr::All(tests) | Expr::Any(tests) => {
                let operator = if matches!(expr, Expr::All(_)) { " and " } else { " or " };
                tests.iter().map(|test| self.emit_test(test)).collect::<Vec<_>>().join(operator)
            }
            Expr::Empty => unreachable!("only a declaration has an empty collection"),
            Expr::Length(value) => format!("len({})", self.emit_flat(value)),
            Expr::Element(vector, index) => {
                format!("{}[{}]", self.local_name(*vector), self.emit_flat(index))
            }
            Expr::Contains(set, value) => {
                format!("{} in {}", self.emit_flat(value), self.local_name(*set))
            }
            Expr::Label(label) => format!("\"{}\"", label.name),
            Expr::Text(template, numbers) => self.emit_text(template, numbers),
            Expr::ErrorKind(kind) => format!("\"{}\"", kind.name()),
            Expr::Bytes(bytes) => {
                format!("b\"{}\"", escape_bytes(bytes, |byte| format!("\\x{byte:02x}")))
            }
            Expr::Int(int) => format!("rt.{}", int_constant(*int)),
            Expr::Switch(switch) => format!("schema.{}", names.switches[switch.0]),
            Expr::Table(table) => format!("schema.{}", names.tables[table.0]),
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
                return format!("{}.{}", self.item, self.port.names.types[ty.0].field_name(field));
            }
            Access::SectionField(id, field) => {
                return format!(
                    "section.{}",
                    self.port.names.sections[id.0].class.field_name(field)
                );
            }
            Access::Value => "value",
            Access::Item => self.item,
            Access::SkippedBlocks => "value.skipped",
            Access::Section => "section",
            Access::SectionFlags => "section.flags",
            Access::SectionRank => "section.rank",
            Access::UnknownKind => "section.kind",
            Access::UnknownBytes => "section.data",
        }
        .to_owned()
    }

    fn emit_is_set(&self, access: Access) -> String {
        let value = self.emit_access(access);
        match access.field_shape(self.port.spec, self.function.id).expect("`IsSet` tests a field") {
            Shape::Ref(table) if self.port.spec[*table].entry.is_some() => {
                format!("{value} is not None")
            }
            // A truthiness test would treat the hash 0 as unset.
            Shape::Ref(_) => format!("{value} != \"\""),
            shape @ Shape::Record(_) => {
                format!("{value} != {}()", type_annotation(self.port, shape, "types."))
            }
            _ => value,
        }
    }

    fn emit_test(&self, test: &Expr) -> String {
        match test {
            Expr::All(_) | Expr::Any(_) => format!("({})", self.emit_flat(test)),
            _ => self.emit_flat(test),
        }
    }

    fn emit_binary(&self, operator: Operator, left: &Expr, right: &Expr) -> String {
        let (symbol, is_comparison) = match operator {
            Operator::Minimum => {
                return format!("min({}, {})", self.emit_flat(left), self.emit_flat(right));
            }
            Operator::Add => ("+", false),
            Operator::Subtract => ("-", false),
            Operator::Multiply => ("*", false),
            Operator::Divide => ("//", false),
            Operator::Remainder => ("%", false),
            Operator::BitAnd => ("&", false),
            Operator::Equal => ("==", true),
            Operator::NotEqual => ("!=", true),
            Operator::Less => ("<", true),
            Operator::GreaterOrEqual => (">=", true),
        };
        let [left, right] = [left, right].map(|operand| match operand {
            Expr::Binary(..) if !is_comparison => format!("({})", self.emit_flat(operand)),
            _ => self.emit_flat(operand),
        });
        format!("{left} {symbol} {right}")
    }

    fn emit_text(&self, template: &str, numbers: &[Expr]) -> String {
        let holes = numbers.iter().map(|number| format!("{{{}}}", self.emit_flat(number)));
        let pieces = template.split("{}").zip(holes.chain([String::new()]));
        let text: String = pieces.map(|(literal, hole)| format!("{literal}{hole}")).collect();
        format!("{}\"{text}\"", if numbers.is_empty() { "" } else { "f" })
    }
}
