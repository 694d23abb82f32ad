//! The functions of a program, with their identifiers in the target language.

use sampleprof_spec::ir::{FieldId, Shape};
use sampleprof_spec::plan::{Encoding, Int};
use sampleprof_spec::program::{self, Function, FunctionId, Local, Program, Variable};

use super::context::TargetContext;
use super::names::Class;

/// The reader or the writer of a spec.
pub(crate) struct NamedProgram<'a> {
    pub port: &'a TargetContext<'a>,
    program: Program,
    /// `read` or `write`.
    verb: &'static str,
    element_stems: Vec<String>,
}

/// A function of a [`NamedProgram`].
#[derive(Clone, Copy)]
pub(crate) struct NamedFunction<'a> {
    pub program: &'a NamedProgram<'a>,
    pub id: FunctionId,
    pub function: &'a Function,
}

/// The type of the value that a function reads or writes.
pub(crate) enum ValueType<'a> {
    Class(&'a Class),
    Element(&'a Shape),
}

impl<'a> NamedProgram<'a> {
    pub fn lower_reader(port: &'a TargetContext<'a>) -> Self {
        Self::new(port, program::lower_reader(port.spec), "read")
    }

    pub fn lower_writer(port: &'a TargetContext<'a>) -> Self {
        Self::new(port, program::lower_writer(port.spec), "write")
    }

    fn new(port: &'a TargetContext<'a>, program: Program, verb: &'static str) -> Self {
        let mut stems = port.names.stems.clone();
        let element_stems = (program.elements.iter())
            .map(|(field, _)| stems.declare_member(&format!("{field}_element")))
            .collect();
        Self { port, program, verb, element_stems }
    }

    pub fn functions(&self) -> impl Iterator<Item = NamedFunction<'_>> {
        let functions = self.program.functions.iter();
        functions.map(|(&id, function)| NamedFunction { program: self, id, function })
    }

    pub fn function_name(&self, id: FunctionId) -> String {
        let names = &self.port.names;
        let stem = match id {
            FunctionId::Element(element) => &self.element_stems[element],
            FunctionId::Form(form) => &names.forms[form.0],
            FunctionId::Section(section) => &names.sections[section.0].stem,
            FunctionId::File(file) => &names.files[file].stem,
        };
        format!("{}_{stem}", self.verb)
    }

    pub fn value_type(&self, id: FunctionId) -> ValueType<'_> {
        let names = &self.port.names;
        ValueType::Class(match id {
            FunctionId::Element(element) => {
                return ValueType::Element(&self.program.elements[element].1);
            }
            FunctionId::Form(form) => &names.types[self.port.spec[form].of.0],
            FunctionId::Section(section) => &names.sections[section.0].class,
            FunctionId::File(file) => &names.files[file].class,
        })
    }

    /// Returns the class that function `id` reads or writes. `id` must not be an element function.
    pub fn class(&self, id: FunctionId) -> &Class {
        match self.value_type(id) {
            ValueType::Class(class) => class,
            ValueType::Element(_) => unreachable!("an element has no fields"),
        }
    }
}

impl<'a> NamedFunction<'a> {
    pub fn variable(&self, local: Local) -> &'a Variable {
        &self.function.locals[local.0]
    }

    pub fn field_name(&self, field: FieldId) -> &'a str {
        self.program.class(self.id).field_name(field)
    }

    pub fn field_shape(&self, field: FieldId) -> &'a Shape {
        &self.id.fields(self.program.port.spec)[field.0].shape
    }
}

/// Returns the name of the runtime's constant for an integer encoding.
pub(crate) fn int_constant(Int { bits, encoding }: Int) -> String {
    match encoding {
        Encoding::Uleb => format!("ULEB{bits}"),
        _ if bits == 8 => "U8".to_owned(),
        Encoding::Little => format!("U{bits}LE"),
        Encoding::Big => format!("U{bits}BE"),
        Encoding::Switched(_) => format!("U{bits}"),
    }
}
