//! Symbol tables and uniqueness checks. Back ends convert the case of names, so two names collide
//! if they are equal in snake_case or in UpperCamelCase.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::ast::{Name, Number};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::source::Span;

/// The declared names of one namespace.
pub(super) struct SymbolTable<T> {
    /// The term for an entry in error messages, such as `table`.
    kind_name: &'static str,
    values: HashMap<String, T>,
    /// The first declaration of each case-converted name.
    converted_names: HashMap<String, Name>,
}

fn convert_case(name: &str) -> [String; 2] {
    [name.to_snake_case(), name.to_upper_camel_case()]
}

impl<T: Copy> SymbolTable<T> {
    pub fn new(kind_name: &'static str) -> Self {
        SymbolTable { kind_name, values: HashMap::new(), converted_names: HashMap::new() }
    }

    /// Declares `name`. On a collision, reports an error and keeps the first value.
    pub fn declare(&mut self, name: &Name, value: T, sink: &mut DiagnosticSink) {
        self.check_no_collision(name, sink);
        self.values.entry(name.value.clone()).or_insert(value);
        for converted in convert_case(&name.value) {
            self.converted_names.entry(converted).or_insert_with(|| name.clone());
        }
    }

    /// Reports an error if `name` collides with a declared name.
    pub fn check_no_collision(&self, name: &Name, sink: &mut DiagnosticSink) {
        if let Some(first) = self.find_collision(&name.value) {
            let (new, old) = (&name.value, &first.value);
            let error = if new == old {
                Fault::DuplicateName.at(name.span, format!("`{new}` is declared twice"))
            } else {
                let message = format!("`{new}` collides with `{old}` in generated code");
                Fault::DuplicateName
                    .at(name.span, message)
                    .with_help("names must differ in both snake_case and UpperCamelCase")
            };
            sink.report(error.with_related(first.span, "also declared here"));
        }
    }

    /// Returns the declared name that is equal to `name` after case conversion.
    pub fn find_collision(&self, name: &str) -> Option<&Name> {
        convert_case(name).iter().find_map(|converted| self.converted_names.get(converted))
    }

    pub fn get(&self, name: &str) -> Option<T> {
        self.values.get(name).copied()
    }

    /// Looks up `name`, and reports an error with `code` if it is not declared.
    pub fn resolve(&self, name: &Name, code: Fault, sink: &mut DiagnosticSink) -> Option<T> {
        self.resolve_with_help(name, None, code, sink)
    }

    /// Like [`Self::resolve`], but the error has `help` unless a declared name is similar.
    pub fn resolve_with_help(
        &self,
        name: &Name,
        help: Option<String>,
        code: Fault,
        sink: &mut DiagnosticSink,
    ) -> Option<T> {
        let found = self.get(&name.value);
        if found.is_none() && !sink.is_full() {
            let error = code.at(name.span, format!("unknown {} `{name}`", self.kind_name));
            let error = help.into_iter().fold(error, Diagnostic::with_help);
            sink.report(error.with_suggestion(&name.value, self.iter_names()));
        }
        found
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }
}

/// A set of numbers that must be unique, such as section kinds.
#[derive(Clone)]
pub(super) struct UniqueNumbers {
    kind_name: &'static str,
    first_spans: HashMap<u64, Span>,
}

impl UniqueNumbers {
    pub fn new(kind_name: &'static str) -> Self {
        UniqueNumbers { kind_name, first_spans: HashMap::new() }
    }

    pub fn declare(&mut self, number: Number, sink: &mut DiagnosticSink) {
        let first = *self.first_spans.entry(number.value).or_insert(number.span);
        if first != number.span {
            let message = format!("duplicate {} {number}", self.kind_name);
            let error = Fault::DuplicateNumber
                .at(number.span, message)
                .with_related(first, "first used here");
            sink.report(error);
        }
    }
}

/// Stores `span` in `first` and returns `true`, or reports a duplicate if `first` is already set.
pub(super) fn check_single_use(
    first: &mut Option<Span>,
    span: Span,
    description: &str,
    sink: &mut DiagnosticSink,
) -> bool {
    let Some(first) = *first else {
        *first = Some(span);
        return true;
    };
    let message = format!("only one {description} is allowed");
    let error = Fault::Repeated.at(span, message).with_related(first, "first used here");
    sink.report(error);
    false
}
