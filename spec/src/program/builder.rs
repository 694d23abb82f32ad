//! Builds the statements of one function, and the expressions that readers and writers share.

use std::collections::HashMap;
use std::mem;

use super::primitive::Primitive;
use super::syntax::{
    Access, ErrorKind, Expr, Function, FunctionId, Label, Local, LocalType, Note, Operator,
    Program, Stmt, Variable,
};
use crate::ir::{
    Container, Field, HookId, Section, SectionId, Shape, Spec, SwitchId, SwitchSource, TableId,
};
use crate::plan::{Condition, Int, Step, Wire};

/// Builds a vector of expressions from values that convert to [`Expr`].
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        vec![$($crate::program::syntax::Expr::from($argument)),*]
    };
}

/// Builds the expression that calls a primitive.
macro_rules! call {
    ($primitive:ident $(, $argument:expr)* $(,)?) => {
        $crate::program::syntax::Expr::Call(
            $crate::program::primitive::Primitive::$primitive,
            vec![$($crate::program::syntax::Expr::from($argument)),*],
        )
    };
}
pub(super) use {args, call};

macro_rules! impl_from {
    ($($source:ty => $variant:ident,)*) => {$(
        impl From<$source> for Expr {
            fn from(value: $source) -> Self {
                Expr::$variant(value)
            }
        }
    )*};
}

impl_from! {
    u64 => Number,
    bool => Bool,
    Local => Local,
    Access => Access,
    Label => Label,
    ErrorKind => ErrorKind,
    Int => Int,
    SwitchId => Switch,
    TableId => Table,
    Option<HookId> => Hook,
    FunctionId => Function,
}

impl From<&str> for Expr {
    fn from(text: &str) -> Self {
        Expr::Text(text.to_owned(), Vec::new())
    }
}

impl Operator {
    pub(super) fn apply(self, left: impl Into<Expr>, right: impl Into<Expr>) -> Expr {
        match (self, left.into(), right.into()) {
            (Operator::Add | Operator::Subtract, value, Expr::Number(0))
            | (Operator::Add, Expr::Number(0), value)
            | (Operator::Multiply | Operator::Divide, value, Expr::Number(1)) => value,
            (_, left, right) => Expr::Binary(self, Box::new(left), Box::new(right)),
        }
    }
}

impl Local {
    pub(super) fn at(self, index: impl Into<Expr>) -> Expr {
        Expr::Element(self, Box::new(index.into()))
    }
}

impl Label {
    /// Labels a field, or with an empty `name`, a list element.
    pub(super) fn new(name: &str) -> Self {
        Label { name: name.to_owned(), dump_name: name.to_owned(), note: None }
    }

    /// Labels a construct that has no name in the spec, such as the section directory.
    pub(super) fn builtin(name: &str) -> Self {
        Label { dump_name: format!("#{name}"), ..Label::new(name) }
    }

    /// Labels framing of this value, such as its count.
    pub(super) fn framing(&self, part: &str) -> Self {
        let separator = if self.dump_name.is_empty() { "" } else { "." };
        Label {
            dump_name: format!("{}{separator}#{part}", self.dump_name),
            ..Label::new(&self.name)
        }
    }

    pub(super) fn with_note(self, note: Note) -> Self {
        Label { note: Some(note), ..self }
    }
}

pub(super) fn format_text(template: &str, numbers: Vec<Expr>) -> Expr {
    Expr::Text(template.to_owned(), numbers)
}

pub(super) fn length_of(value: impl Into<Expr>) -> Expr {
    Expr::Length(Box::new(value.into()))
}

pub(super) fn has_bits(value: impl Into<Expr>, mask: u64) -> Expr {
    Operator::NotEqual.apply(Operator::BitAnd.apply(value, mask), 0)
}

pub(super) fn negate(test: Expr) -> Expr {
    match test {
        Expr::Bool(value) => Expr::Bool(!value),
        Expr::Not(operand) => *operand,
        Expr::Binary(Operator::Equal, left, right) => Expr::Binary(Operator::NotEqual, left, right),
        Expr::Binary(Operator::NotEqual, left, right) => Expr::Binary(Operator::Equal, left, right),
        test => Expr::Not(Box::new(test)),
    }
}

pub(super) fn all_of(tests: impl IntoIterator<Item = Expr>) -> Expr {
    combine_tests(tests, true, Expr::All)
}

pub(super) fn any_of(tests: impl IntoIterator<Item = Expr>) -> Expr {
    combine_tests(tests, false, Expr::Any)
}

fn combine_tests(
    tests: impl IntoIterator<Item = Expr>,
    identity: bool,
    combine: fn(Vec<Expr>) -> Expr,
) -> Expr {
    let is_identity = |test: &Expr| matches!(test, Expr::Bool(value) if *value == identity);
    let mut tests: Vec<_> = tests.into_iter().filter(|test| !is_identity(test)).collect();
    if tests.len() > 1 { combine(tests) } else { tests.pop().unwrap_or(Expr::Bool(identity)) }
}

/// Builds an `if` statement, and merges it with a nested one if neither has an `else`.
fn make_if(test: Expr, mut then: Vec<Stmt>, otherwise: Vec<Stmt>) -> Stmt {
    if let ([Stmt::If(inner_test, body, inner_otherwise)], []) = (&mut then[..], &otherwise[..])
        && inner_otherwise.is_empty()
    {
        return Stmt::If(all_of([test, inner_test.clone()]), mem::take(body), otherwise);
    }
    Stmt::If(test, then, otherwise)
}

/// Returns the call that reads or writes the magic.
pub(super) fn lower_magic(
    primitive: Primitive,
    bytes: &[u8],
    swapped: Option<&(Vec<u8>, SwitchId)>,
) -> Expr {
    let swapped = swapped.map(|(bytes, _)| bytes.clone()).unwrap_or_default();
    Expr::Call(primitive, vec![Expr::Bytes(bytes.to_vec()), Expr::Bytes(swapped)])
}

/// Returns the hook with which a table's `wire` hashes strings.
pub(super) fn find_digest(wire: &Wire) -> Option<HookId> {
    match wire.element_wire() {
        Wire::Hash { hook, .. } | Wire::Spans { hook, .. } => Some(*hook),
        _ => None,
    }
}

/// The kind and the flags of each directory entry.
#[derive(Clone, Copy)]
pub(super) struct EntryColumns {
    pub kinds: Local,
    pub flags: Local,
}

pub(super) struct FunctionBuilder<'a> {
    pub spec: &'a Spec,
    pub id: FunctionId,
    pub fields: &'a [Field],
    pub plan: &'a [Step],
    /// The variable of each measure: its value in a reader, and its offset in a writer.
    pub measures: HashMap<&'a str, Local>,
    program: &'a mut Program,
    locals: Vec<Variable>,
    name_counts: HashMap<&'static str, usize>,
    statements: Vec<Stmt>,
}

impl<'a> FunctionBuilder<'a> {
    pub fn new(spec: &'a Spec, program: &'a mut Program, id: FunctionId) -> Self {
        let plan: &[Step] = match id {
            FunctionId::Element(_) => &[],
            FunctionId::Form(form) => &spec[form].plan,
            FunctionId::Section(section) => &spec[section].content.plan,
            FunctionId::File(file) => &spec.files[file].plan,
        };
        FunctionBuilder {
            spec,
            id,
            fields: id.fields(spec),
            plan,
            measures: HashMap::new(),
            program,
            locals: Vec::new(),
            name_counts: HashMap::new(),
            statements: Vec::new(),
        }
    }

    pub fn finish(self) {
        let function = Function { locals: self.locals, body: self.statements };
        self.program.functions.insert(self.id, function);
    }

    /// Returns the function for the elements of `field`. Unless the elements are records, calls
    /// `build` with the element shape to create the function.
    pub fn get_element_function(
        &mut self,
        field: &Field,
        element: &Wire,
        build: impl FnOnce(&mut FunctionBuilder<'_>, &Shape),
    ) -> FunctionId {
        let shape = match (element, &field.shape) {
            (Wire::Record(form), _) => return FunctionId::Form(*form),
            (_, Shape::Table(table)) => Shape::Ref(*table),
            (_, Shape::List(shape)) => (**shape).clone(),
            _ => unreachable!("only lists and tables have elements"),
        };
        let id = FunctionId::Element(self.program.elements.len());
        self.program.elements.push((field.name.clone(), shape.clone()));
        let mut builder = FunctionBuilder::new(self.spec, self.program, id);
        build(&mut builder, &shape);
        builder.finish();
        id
    }

    /// Declares the measures, and adds the depth check around the statements of `build`.
    pub fn build_body(&mut self, build: impl FnOnce(&mut Self)) {
        for name in Step::measure_names(self.plan) {
            let local = self.add_variable(format!("stored_{name}"), LocalType::Number);
            self.push(Stmt::Let(local, 0.into()));
            self.measures.insert(name, local);
        }
        let is_recursive = matches!(self.id, FunctionId::Form(form) if self.spec[form].recursive);
        if is_recursive {
            self.push_call(call!(EnterRecord));
        }
        build(self);
        if is_recursive {
            self.push_call(call!(LeaveRecord));
        }
    }

    pub fn push(&mut self, statement: Stmt) {
        if let Stmt::Assign(local, _) | Stmt::Add(local, _) | Stmt::SetElement(local, ..) =
            statement
        {
            self.locals[local.0].is_mutable = true;
        }
        self.statements.push(statement);
    }

    /// Appends the statement that evaluates `call`.
    pub fn push_call(&mut self, call: Expr) {
        let Expr::Call(primitive, arguments) = call else {
            unreachable!("only a call has an effect");
        };
        self.push(Stmt::Call(primitive, arguments));
    }

    fn add_variable(&mut self, name: String, ty: LocalType) -> Local {
        self.locals.push(Variable { name, ty, is_mutable: false });
        Local(self.locals.len() - 1)
    }

    /// Creates a variable without declaring it. A repeated `name` gets a numeric suffix.
    pub fn create_local(&mut self, name: &'static str, ty: LocalType) -> Local {
        let count = self.name_counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
        let name = if *count == 1 { name.to_owned() } else { format!("{name}_{count}") };
        self.add_variable(name, ty)
    }

    pub fn declare(&mut self, name: &'static str, ty: LocalType, value: Expr) -> Local {
        let local = self.create_local(name, ty);
        self.push(Stmt::Let(local, value));
        local
    }

    pub fn declare_number(&mut self, name: &'static str, value: impl Into<Expr>) -> Local {
        self.declare(name, LocalType::Number, value.into())
    }

    pub fn declare_vector(&mut self, name: &'static str) -> Local {
        self.declare(name, LocalType::Vector, Expr::Empty)
    }

    pub fn increase(&mut self, local: Local, amount: impl Into<Expr>) {
        self.push(Stmt::Assign(local, Operator::Add.apply(local, amount)));
    }

    /// Returns the statements that `build` appends, instead of appending them.
    pub fn collect(&mut self, build: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = mem::take(&mut self.statements);
        build(self);
        mem::replace(&mut self.statements, outer)
    }

    pub fn build_if(&mut self, test: Expr, then: impl FnOnce(&mut Self)) {
        self.build_if_else(test, then, |_| {});
    }

    pub fn build_if_else(
        &mut self,
        test: Expr,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match test {
            Expr::Bool(true) => then(self),
            Expr::Bool(false) => otherwise(self),
            test => {
                let statement = make_if(test, self.collect(then), self.collect(otherwise));
                self.push(statement);
            }
        }
    }

    /// Appends a chain of `if` statements that runs the arm whose number equals `value`.
    pub fn build_dispatch(
        &mut self,
        value: &Expr,
        arms: Vec<(u64, Vec<Stmt>)>,
        default: Vec<Stmt>,
    ) {
        let chain = arms.into_iter().rev().fold(default, |otherwise, (number, then)| {
            vec![make_if(Operator::Equal.apply(value.clone(), number), then, otherwise)]
        });
        self.statements.extend(chain);
    }

    pub fn build_for(&mut self, count: impl Into<Expr>, body: impl FnOnce(&mut Self, Local)) {
        let index = self.create_local("index", LocalType::Number);
        let body = self.collect(|this| body(this, index));
        self.push(Stmt::For(index, count.into(), body));
    }

    /// Appends a loop over the sections, with an arm for each kind for which `build` has statements.
    pub fn build_section_loop(&mut self, build: impl Fn(&mut Self, Local, Option<SectionId>)) {
        let index = self.create_local("index", LocalType::Number);
        let kinds = (0..self.spec.sections.len()).map(|id| Some(SectionId(id))).chain([None]);
        let arms = kinds.map(|kind| (kind, self.collect(|this| build(this, index, kind))));
        let arms: Vec<_> = arms.filter(|(_, body)| !body.is_empty()).collect();
        if !arms.is_empty() {
            self.push(Stmt::ForEachSection(index, arms));
        }
    }

    /// Runs `body` with `label[index]` appended to the path.
    pub fn build_element(&mut self, label: &Label, index: Local, body: impl FnOnce(&mut Self)) {
        self.push_call(call!(EnterElement, label.clone(), index));
        body(self);
        self.push_call(call!(LeaveElement));
    }

    pub fn lower_condition(&self, condition: &Condition) -> Expr {
        let lower = |test| self.lower_condition(test);
        match condition {
            Condition::Switch(switch) if self.spec[*switch].source == SwitchSource::ByteOrder => {
                call!(IsBigEndian)
            }
            Condition::Switch(switch) => call!(IsEnabled, *switch),
            Condition::Version(versions) if self.has_no_version() => {
                versions.contains(&self.spec.default_version).into()
            }
            Condition::Version(versions) => call!(VersionIn, Expr::Numbers(versions.clone())),
            Condition::Equals(field, value) => Operator::Equal.apply(Access::Field(*field), *value),
            Condition::HasBits(field, mask) => has_bits(Access::Field(*field), *mask),
            Condition::Not(test) => negate(lower(test)),
            Condition::All(tests) => all_of(tests.iter().map(lower)),
            Condition::Any(tests) => any_of(tests.iter().map(lower)),
        }
    }

    /// Whether the function is part of a file that stores no version, and so has the default one.
    fn has_no_version(&self) -> bool {
        let file = match self.id {
            FunctionId::File(file) => Some(&self.spec.files[file]),
            FunctionId::Section(_) => self.spec.files.iter().find(|file| file.has_directory()),
            FunctionId::Form(_) | FunctionId::Element(_) => None,
        };
        file.map(Container::versions) == Some(None)
    }

    /// Checks that the version allows `section`, and enables the switches of the section's `flags`
    /// for the whole file. `fail` builds the failure from an error message.
    pub fn register_section(
        &mut self,
        section: &Section,
        flags: &Expr,
        fail: impl FnOnce(Expr) -> Expr,
    ) {
        if let Some(allowed) = &section.allowed {
            let message =
                format!("the file's version does not allow section {}", section.content.name);
            let is_forbidden = negate(self.lower_condition(allowed));
            self.build_if(is_forbidden, |this| this.push_call(fail(message.as_str().into())));
        }
        self.enable_switches(section, flags);
    }

    /// Enables the switches that `flags`, the flags of `section`, set for the whole file.
    pub fn enable_switches(&mut self, section: &Section, flags: &Expr) {
        for (switch, _, bit) in self.spec.section_flags(section) {
            let is_set = has_bits(flags.clone(), 1 << bit);
            self.build_if(is_set, |this| this.push_call(call!(SetSwitch, switch, true)));
        }
    }

    /// Makes the current section's own `flags` override those of other sections of its kind.
    pub fn override_switches(&mut self, section: &Section, flags: &Expr) {
        for (switch, _, bit) in self.spec.section_flags(section) {
            self.push_call(call!(SetSwitch, switch, has_bits(flags.clone(), 1 << bit)));
        }
    }

    /// Declares the vectors of each entry's group, and of its ordinal: the number of earlier
    /// entries with the same kind and group. An index covers the stream whose section has the same
    /// group and ordinal.
    pub fn declare_groups(&mut self, columns: EntryColumns, group_mask: u64) -> (Local, Local) {
        let (groups, ordinals) = (self.declare_vector("groups"), self.declare_vector("ordinals"));
        self.build_for(length_of(columns.kinds), |this, index| {
            this.push(Stmt::Add(
                groups,
                Operator::BitAnd.apply(columns.flags.at(index), group_mask),
            ));
            let ordinal = this.declare_number("ordinal", 0);
            this.build_for(index, |this, earlier| {
                let is_equal =
                    |column: Local| Operator::Equal.apply(column.at(earlier), column.at(index));
                let is_peer = all_of([columns.kinds, groups].map(is_equal));
                this.build_if(is_peer, |this| this.increase(ordinal, 1));
            });
            this.push(Stmt::Add(ordinals, ordinal.into()));
        });
        (groups, ordinals)
    }
}

pub(super) fn section_limit_message() -> Expr {
    format_text("more sections than the limit of {}", vec![call!(GetSectionLimit)])
}

pub(super) fn unpacked_limit_message(total: Local) -> Expr {
    let template = "{} bytes of sections are more than the limit of {}";
    format_text(template, args![total, call!(GetUnpackedLimit)])
}
