//! A language for describing binary formats, and its compiler front end.
//!
//! Compilation has three stages. `load` parses the files. `lower` resolves names and builds the
//! [`ir`], which has a [`plan`] for each record, file and section: the steps that read and write
//! it. `check` proves that the reader of every plan decodes what its writer encodes. Compilation
//! runs on the calling thread, and stops after the first stage that reports errors.
//!
//! ```
//! let text = "
//!     file Greeting {
//!         magic \"HI\"
//!         names: list[uleb32] of cstring
//!     }
//! ";
//! let spec = sampleprof_spec::compile_str("greeting.spec", text)?.spec;
//! assert_eq!(spec.files[0].fields[0].name, "names");
//! # Ok::<(), sampleprof_spec::Diagnostics>(())
//! ```
//!
//! # Terminology
//!
//! In this crate, to *store* a value means to serialize it in a file. A *back end* generates code
//! or documentation from the IR, and a *port* is the generated code and runtime of one language.
//!
//! - [Type](ir::Type): the in-memory fields of a record.
//! - [Form](ir::Form): one encoding of a type. `record A` declares a type and its *primary form*,
//!   and `record B as A` adds a form. [`Form::of`](ir::Form::of) is the type that a form encodes.
//! - [Container](ir::Container): a kind of file, or the content of a kind of section.
//! - [Plan](plan): the list of [steps](plan::Step) that both reads and writes a form or container.
//! - [Wire](plan::Wire): the encoding of one field, such as `uleb32` or `list[u8] of cstring`.
//! - [Shape](ir::Shape): the in-memory type of one field.
//! - [Extent](plan::Extent): how a reader finds a size or an element count. It is the `u8` in
//!   `list[u8]`.
//! - [Measure](plan::Step::Measure): a count, size or offset that is stored separately from the
//!   data that it describes, such as `n: count u8` for a later `list[n]`. A writer computes it.
//! - Window: the byte range that steps read from. It is the file, a section, a `sized` body or a
//!   block.
//! - [Block](plan::Block): an optional part of a record, with a tag and a size.
//! - [Switch](ir::Switch): a Boolean that conditions can test. It is an option that the caller
//!   sets, a section flag, or the byte order.
//! - [Table](ir::Table): values that a file stores once and references by index, such as names.
//! - [Stream](plan::Wire::Stream): consecutive records that can be decoded one at a time.
//! - [Index](plan::Index): a map from keys to the offsets of a stream's records.
//! - [Lead](plan::Index::lead): the leading fields of a record that precede the offset in its index
//!   entry, as declared with `after FIELD`.
//! - [Directory](ir::Directory): the section header table of a file.
//! - [Layout](ir::Layout): the sections that a writer emits, in order. Each is a [slot](ir::Slot).
//! - [Section group](ir::CommonFlag::groups): the sections that have the same values for the flags
//!   declared with `groups`. It is unrelated to `group NAME`, a list of statements that `..NAME`
//!   expands in place.
//! - [Hook](ir::Hook): hand-written code for compression, hashing or ordering.

mod ast;
mod check;
mod diagnostic;
pub mod diff;
mod format;
mod ids;
pub mod ir;
pub mod limits;
mod load;
pub mod loss;
mod lower;
pub mod notation;
mod parse;
pub mod plan;
pub mod program;
mod query;
pub mod shipped;
mod source;
mod span_map;

use std::path::{Path, PathBuf};

use diagnostic::DiagnosticSink;
pub use diagnostic::{Diagnostics, Fault};
pub use format::format;
use limits::Limits;
use load::Root;

/// The result of a successful compilation.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The IR.
    pub spec: ir::Spec,
    /// The absolute paths of the root spec file and its imports, excluding shipped specs and text
    /// passed to [`compile_str`].
    pub files: Vec<PathBuf>,
    /// The warnings, if there are any: parts of the spec that are valid but likely unintended.
    pub warnings: Option<Diagnostics>,
}

/// Compiles the spec at `path`.
///
/// # Errors
/// Fails if a file cannot be read or the spec is invalid.
pub fn compile_file(path: &Path) -> Result<Compiled, Diagnostics> {
    compile_file_with(path, Limits::default())
}

/// Like [`compile_file`], with custom `limits`.
///
/// # Errors
/// See [`compile_file`].
pub fn compile_file_with(path: &Path, limits: Limits) -> Result<Compiled, Diagnostics> {
    compile_root(Root::File(path), limits)
}

/// Compiles `text` as the contents of `file_name`. Imports are resolved relative to `file_name`.
///
/// # Errors
/// Fails if an import cannot be read or the spec is invalid.
pub fn compile_str(file_name: &str, text: &str) -> Result<Compiled, Diagnostics> {
    compile_str_with(file_name, text, Limits::default())
}

/// Like [`compile_str`], with custom `limits`.
///
/// # Errors
/// See [`compile_str`].
pub fn compile_str_with(
    file_name: &str,
    text: &str,
    limits: Limits,
) -> Result<Compiled, Diagnostics> {
    compile_root(Root::Text { file_name, text }, limits)
}

/// Compiles one of the [`shipped`] specs.
///
/// # Errors
/// Fails if `name` is not in [`shipped::NAMES`].
pub fn compile_shipped(name: &str) -> Result<Compiled, Diagnostics> {
    compile_root(Root::Shipped(name), Limits::default())
}

fn compile_root(root: Root<'_>, limits: Limits) -> Result<Compiled, Diagnostics> {
    let mut sink = DiagnosticSink::default();
    let loaded = load::load_spec(root, limits, &mut sink);
    if sink.is_empty() {
        let (spec, span_map) = lower::lower_spec(&loaded, &mut sink);
        if sink.is_empty() {
            sink = check::check_spec(&spec, &span_map);
        }
        if sink.is_empty() {
            sink = check::collect_warnings(&spec, &span_map, &loaded.declarations);
            let warnings = (!sink.is_empty()).then(|| sink.into_diagnostics(loaded.sources));
            return Ok(Compiled { spec, files: loaded.paths, warnings });
        }
    }
    Err(sink.into_diagnostics(loaded.sources))
}
