//! Executes the statements of a program. A [`Runtime`] supplies the primitives.
//!
//! The functions that are part of the recursion for nested records are small, so that the depth
//! limit is reached before the stack overflows, even without optimization.

use std::collections::HashSet;

use sampleprof_spec::ir::{FieldId, HookId, SectionId, Spec, TableId};
use sampleprof_spec::plan::Int;
use sampleprof_spec::program::{
    Access, ErrorKind, Expr, Function, FunctionId, Label, Local, LocalType, Operator, Primitive,
    SectionContent, Stmt,
};

use super::value::{SectionKind, SectionValue, Value};

/// The largest number of arguments of a primitive.
const MAX_ARGUMENTS: usize = 7;

/// The primitives of a reader or a writer.
pub(super) trait Runtime<'a>: Sized {
    type Error;

    fn spec(&self) -> &'a Spec;

    /// Evaluates a primitive that has no effect. Returns `None` for any other primitive.
    fn query(&self, primitive: Primitive, arguments: &Arguments<'a, '_>) -> Option<u64>;

    /// Runs any other primitive.
    fn call(
        &mut self,
        primitive: Primitive,
        arguments: &Arguments<'a, '_>,
    ) -> Result<Value<'a>, Self::Error>;

    /// Runs [`Stmt::InSection`], given the name and the other arguments by position.
    fn run_section(
        &mut self,
        name: String,
        numbers: [u64; MAX_ARGUMENTS],
        body: impl FnOnce(&mut Self) -> Result<(), Self::Error>,
    ) -> Result<(), Self::Error>;

    /// Calls the function of a section, for [`SectionContent::Read`].
    fn call_function(&mut self, id: FunctionId, value: Value<'a>)
    -> Result<Value<'a>, Self::Error>;
}

#[derive(Clone)]
enum Variable {
    Number(u64),
    Vector(Vec<u64>),
    Set(HashSet<u64>),
}

/// The variables of one call of a function.
pub(super) struct Frame<'a> {
    pub id: FunctionId,
    /// The parameter of a writer, or the element that a reader returns.
    pub value: Value<'a>,
    /// The fields that a reader has assigned, in serialized order.
    pub stored: Vec<(FieldId, Value<'a>)>,
    pub sections: Vec<SectionValue<'a>>,
    pub skipped_blocks: u64,
    locals: Vec<Variable>,
    /// The current record of a stream, and the index of the current section.
    item: Value<'a>,
    section_index: usize,
}

/// The arguments of a primitive, by position.
pub(super) struct Arguments<'a, 'f> {
    pub frame: &'f Frame<'a>,
    /// The value of each number or Boolean.
    pub numbers: [u64; MAX_ARGUMENTS],
    /// The value of the last text argument.
    pub text: String,
    pub exprs: &'f [Expr],
}

macro_rules! define_accessors {
    ($($name:ident: $pattern:pat => $value:expr, $ty:ty;)*) => {$(
        pub fn $name(&self, index: usize) -> $ty {
            match &self.exprs[index] {
                $pattern => $value,
                other => unreachable!("argument {index} has the wrong type: {other:?}"),
            }
        }
    )*};
}

impl<'a, 'f> Arguments<'a, 'f> {
    define_accessors! {
        label: Expr::Label(label) => label, &'f Label;
        int: Expr::Int(int) => *int, Int;
        table: Expr::Table(table) => *table, TableId;
        hook: Expr::Hook(hook) => *hook, Option<HookId>;
        function: Expr::Function(id) => *id, FunctionId;
        bytes: Expr::Bytes(bytes) => bytes, &'f [u8];
        constants: Expr::Numbers(numbers) => numbers, &'f [u64];
        literal: Expr::Text(text, _) => text, &'f str;
        error_kind: Expr::ErrorKind(kind) => *kind, ErrorKind;
    }

    pub fn value(&self, index: usize) -> Value<'a> {
        match &self.exprs[index] {
            Expr::Access(access) => self.frame.get_value(*access),
            other => unreachable!("{other:?} is not a value"),
        }
    }

    pub fn vector(&self, index: usize) -> &'f [u64] {
        match &self.exprs[index] {
            Expr::Local(local) => self.frame.get_vector(*local),
            other => unreachable!("{other:?} is not a vector"),
        }
    }
}

impl<'a> Frame<'a> {
    pub fn new(id: FunctionId, function: &Function, value: Value<'a>) -> Box<Self> {
        let locals = function.locals.iter().map(|variable| match variable.ty {
            LocalType::Number => Variable::Number(0),
            LocalType::Vector => Variable::Vector(Vec::new()),
            LocalType::Set => Variable::Set(HashSet::new()),
        });
        Box::new(Frame {
            id,
            value,
            stored: Vec::new(),
            sections: Vec::new(),
            skipped_blocks: 0,
            locals: locals.collect(),
            item: Value::Empty,
            section_index: 0,
        })
    }

    /// Returns the record of the fields that a reader has stored.
    pub fn take_record(&mut self, spec: &'a Spec) -> Value<'a> {
        let fields = self.id.fields(spec);
        let with_name = |(field, value): (FieldId, _)| (fields[field.0].name.as_str(), value);
        Value::Record(self.stored.drain(..).map(with_name).collect())
    }

    pub fn run<R: Runtime<'a>>(&mut self, runtime: &mut R, body: &[Stmt]) -> Result<(), R::Error> {
        for statement in body {
            match statement {
                Stmt::Call(primitive, exprs) => self.call(runtime, *primitive, exprs).map(drop),
                Stmt::Store(field, expr) => {
                    self.compute(runtime, expr).map(|value| self.stored.push((*field, value)))
                }
                Stmt::If(test, then, otherwise) => {
                    let branch = if self.evaluate(runtime, test) != 0 { then } else { otherwise };
                    self.run(runtime, branch)
                }
                Stmt::For(index, count, body) => self.run_loop(runtime, *index, count, body),
                _ => self.run_other_statement(runtime, statement),
            }?;
        }
        Ok(())
    }

    fn run_loop<R: Runtime<'a>>(
        &mut self,
        runtime: &mut R,
        index: Local,
        count: &Expr,
        body: &[Stmt],
    ) -> Result<(), R::Error> {
        for number in 0..self.evaluate(runtime, count) {
            self.locals[index.0] = Variable::Number(number);
            self.run(runtime, body)?;
        }
        Ok(())
    }

    fn run_other_statement<R: Runtime<'a>>(
        &mut self,
        runtime: &mut R,
        statement: &Stmt,
    ) -> Result<(), R::Error> {
        match statement {
            Stmt::Let(local, Expr::Empty) => match &mut self.locals[local.0] {
                Variable::Set(set) => set.clear(),
                vector => *vector = Variable::Vector(Vec::new()),
            },
            Stmt::Let(local, expr) | Stmt::Assign(local, expr) => {
                self.locals[local.0] = match self.compute(runtime, expr)? {
                    Value::List(items) => {
                        Variable::Vector(items.iter().map(Value::to_number).collect())
                    }
                    value => Variable::Number(value.to_number()),
                };
            }
            Stmt::Add(local, expr) => {
                let number = self.compute(runtime, expr)?.to_number();
                match &mut self.locals[local.0] {
                    Variable::Vector(vector) => vector.push(number),
                    Variable::Set(set) => drop(set.insert(number)),
                    Variable::Number(_) => unreachable!("a number has no elements"),
                }
            }
            Stmt::SetElement(local, index, expr) => {
                let (index, number) = (self.evaluate(runtime, index), self.evaluate(runtime, expr));
                if let Variable::Vector(vector) = &mut self.locals[local.0] {
                    vector[index as usize] = number;
                }
            }
            Stmt::Return(expr) => self.value = self.compute(runtime, expr)?,
            Stmt::InSection(exprs, body) => {
                let Arguments { numbers, text, .. } = self.evaluate_arguments(runtime, exprs);
                runtime.run_section(text, numbers, |runtime| self.run(runtime, body))?;
            }
            Stmt::AddSection { content, flags, rank } => {
                let (kind, content) = self.read_section(runtime, content)?;
                let (flags, rank) = (self.evaluate(runtime, flags), self.evaluate(runtime, rank));
                self.sections.push(SectionValue { kind, flags, rank, content });
            }
            Stmt::ForEachRecord(index, field, body) => {
                for (number, record) in (0..).zip(self.get_value(Access::Field(*field)).elements())
                {
                    (self.locals[index.0], self.item) = (Variable::Number(number), record.clone());
                    self.run(runtime, body)?;
                }
            }
            Stmt::ForEachSection(index, arms) => {
                for number in 0..self.sections.len() {
                    (self.locals[index.0], self.section_index) =
                        (Variable::Number(number as u64), number);
                    let kind = self.sections[number].kind.known_id();
                    if let Some((_, body)) = arms.iter().find(|(section, _)| *section == kind) {
                        self.run(runtime, body)?;
                    }
                }
            }
            Stmt::Call(..) | Stmt::Store(..) | Stmt::If(..) | Stmt::For(..) => {
                unreachable!("`run` handles {statement:?}")
            }
        }
        Ok(())
    }

    fn read_section<R: Runtime<'a>>(
        &self,
        runtime: &mut R,
        content: &SectionContent,
    ) -> Result<(SectionKind, Value<'a>), R::Error> {
        let known = |id: &SectionId, fields| (SectionKind::Known(*id), fields);
        Ok(match content {
            SectionContent::Read(id) => {
                known(id, runtime.call_function(FunctionId::Section(*id), Value::Empty)?)
            }
            SectionContent::Default(id) => known(id, Value::Record([].into())),
            SectionContent::Unknown(kind, bytes) => {
                (SectionKind::Unknown(self.evaluate(runtime, kind)), self.compute(runtime, bytes)?)
            }
        })
    }

    /// Evaluates an expression that may have an effect.
    fn compute<R: Runtime<'a>>(&self, runtime: &mut R, expr: &Expr) -> Result<Value<'a>, R::Error> {
        match expr {
            Expr::Call(primitive, exprs) => self.call(runtime, *primitive, exprs),
            _ => Ok(Value::Number(self.evaluate(runtime, expr))),
        }
    }

    fn call<R: Runtime<'a>>(
        &self,
        runtime: &mut R,
        primitive: Primitive,
        exprs: &[Expr],
    ) -> Result<Value<'a>, R::Error> {
        let arguments = self.evaluate_arguments(runtime, exprs);
        match runtime.query(primitive, &arguments) {
            Some(number) => Ok(Value::Number(number)),
            None => runtime.call(primitive, &arguments),
        }
    }

    fn evaluate_arguments<'f>(
        &'f self,
        runtime: &impl Runtime<'a>,
        exprs: &'f [Expr],
    ) -> Arguments<'a, 'f> {
        let (mut numbers, mut text) = ([0; MAX_ARGUMENTS], String::new());
        for (number, expr) in numbers.iter_mut().zip(exprs) {
            if let Expr::Text(template, holes) = expr {
                text = holes.iter().fold(template.clone(), |text, hole| {
                    text.replacen("{}", &self.evaluate(runtime, hole).to_string(), 1)
                });
            } else {
                *number = self.evaluate(runtime, expr);
            }
        }
        Arguments { frame: self, numbers, text, exprs }
    }

    /// Evaluates a number, a Boolean (as 0 or 1) or a switch (as its index). Anything else is 0.
    fn evaluate(&self, runtime: &impl Runtime<'a>, expr: &Expr) -> u64 {
        let evaluate = |expr: &Expr| self.evaluate(runtime, expr);
        match expr {
            Expr::Number(number) => *number,
            Expr::Bool(value) => u64::from(*value),
            Expr::Switch(switch) => switch.0 as u64,
            Expr::Local(local) => match self.locals[local.0] {
                Variable::Number(number) => number,
                _ => 0,
            },
            Expr::Access(access) => self.get_value(*access).to_number(),
            Expr::IsSet(access) => {
                let spec = runtime.spec();
                let shape = access.field_shape(spec, self.id).expect("`IsSet` tests a field");
                self.get_value(*access).is_set(spec, shape).into()
            }
            Expr::Call(primitive, exprs) => {
                let result = runtime.query(*primitive, &self.evaluate_arguments(runtime, exprs));
                result.expect("a nested primitive has no effect")
            }
            Expr::Binary(operator, left, right) => {
                apply(*operator, evaluate(left), evaluate(right))
            }
            Expr::Not(test) => (evaluate(test) == 0).into(),
            Expr::All(tests) => tests.iter().all(|test| evaluate(test) != 0).into(),
            Expr::Any(tests) => tests.iter().any(|test| evaluate(test) != 0).into(),
            Expr::Length(list) => match **list {
                Expr::Local(local) => self.get_vector(local).len() as u64,
                Expr::Access(access) => self.get_value(access).elements().len() as u64,
                _ => unreachable!("{list:?} has no length"),
            },
            Expr::Element(vector, index) => self.get_vector(*vector)[evaluate(index) as usize],
            Expr::Contains(set, number) => {
                matches!(&self.locals[set.0], Variable::Set(set) if set.contains(&evaluate(number)))
                    .into()
            }
            _ => 0,
        }
    }

    fn get_vector(&self, local: Local) -> &[u64] {
        match &self.locals[local.0] {
            Variable::Vector(vector) => vector,
            _ => unreachable!("the variable is not a vector"),
        }
    }

    fn get_value(&self, access: Access) -> Value<'a> {
        let section = || &self.sections[self.section_index];
        match access {
            Access::Field(id) => match &self.value {
                Value::Record(fields) => fields[id.0].1.clone(),
                _ => (self.stored.iter().rfind(|(field, _)| *field == id))
                    .map_or(Value::Empty, |(_, value)| value.clone()),
            },
            Access::Value => self.value.clone(),
            Access::Item => self.item.clone(),
            Access::ItemField(_, id) => match &self.item {
                Value::Record(fields) => fields[id.0].1.clone(),
                _ => Value::Empty,
            },
            Access::SkippedBlocks => Value::Number(self.skipped_blocks),
            Access::Section | Access::UnknownBytes => section().content.clone(),
            Access::SectionField(_, id) => match &section().content {
                Value::Record(fields) => fields[id.0].1.clone(),
                _ => Value::Empty,
            },
            Access::SectionFlags => Value::Number(section().flags),
            Access::SectionRank => Value::Number(section().rank),
            Access::UnknownKind => match section().kind {
                SectionKind::Unknown(kind) => Value::Number(kind),
                SectionKind::Known(_) => Value::Empty,
            },
        }
    }
}

fn apply(operator: Operator, left: u64, right: u64) -> u64 {
    match operator {
        Operator::Add => left.saturating_add(right),
        Operator::Subtract => left - right,
        Operator::Multiply => left.saturating_mul(right),
        Operator::Divide => left / right,
        Operator::Remainder => left % right,
        Operator::BitAnd => left & right,
        Operator::Minimum => left.min(right),
        Operator::Equal => (left == right).into(),
        Operator::NotEqual => (left != right).into(),
        Operator::Less => (left < right).into(),
        Operator::GreaterOrEqual => (left >= right).into(),
    }
}
