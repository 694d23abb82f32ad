//! Reader and writer programs: the semantics of a spec, lowered to a small imperative language.
//!
//! Section directories, tagged blocks, indexes, extents and loss checks become ordinary statements
//! over integers and vectors. A back end prints the [`Stmt`]s and [`Expr`]s, and its runtime
//! implements the [`Primitive`]s. Unlike the IR, programs have no stable serialized form.
//!
//! # Running a reader
//! Call the function of a file with a window that covers the input, and require that the window is
//! consumed. The version, the byte order and the count of unknown blocks are then in the runtime.
//!
//! # Running a writer
//! Call the function of a file repeatedly, each time with an empty buffer. After each pass, add the
//! missing entries to each table and arrange it again. The output is final when no table has
//! changed and every result of [`Primitive::PredictOffset`] was exact. If that pass called
//! [`Primitive::DeferError`], writing fails with the first deferred error. Only tables and
//! predicted offsets persist between passes.

mod builder;
mod primitive;
mod read;
mod read_directory;
mod syntax;
mod write;
mod write_directory;
mod write_index;
mod write_omission;

pub use primitive::Primitive;
pub use syntax::{
    Access, ErrorKind, Expr, Function, FunctionId, Label, Local, LocalType, Note, Operator,
    Program, SectionContent, Stmt, Variable,
};
pub use write::find_referenced_tables;

use crate::ir::{FormId, SectionId, Spec};
use builder::FunctionBuilder;

/// Lowers `spec` to the program that reads its files.
pub fn lower_reader(spec: &Spec) -> Program {
    lower_functions(spec, |_| false, read::lower_body)
}

/// Lowers `spec` to the program that writes its files.
pub fn lower_writer(spec: &Spec) -> Program {
    let indexes = || spec.containers().flat_map(|container| container.indexes());
    lower_functions(spec, |form| indexes().any(|index| index.lead == Some(form)), write::lower_body)
}

fn lower_functions(
    spec: &Spec,
    needs_synthetic_form: impl Fn(FormId) -> bool,
    lower_body: fn(&mut FunctionBuilder<'_>),
) -> Program {
    let forms = (0..spec.forms.len()).map(FormId);
    let forms = forms.filter(|&form| !spec[form].synthetic || needs_synthetic_form(form));
    let sections = (0..spec.sections.len()).map(SectionId);
    let ids = (forms.map(FunctionId::Form).chain(sections.map(FunctionId::Section)))
        .chain((0..spec.files.len()).map(FunctionId::File));
    let mut program = Program::default();
    for id in ids {
        let mut builder = FunctionBuilder::new(spec, &mut program, id);
        lower_body(&mut builder);
        builder.finish();
    }
    program
}
