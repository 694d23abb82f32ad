//! `specgen emit`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use sampleprof_codegen::{cpp, json, markdown, python, rust};

use crate::files::{load_spec, write_if_changed};

/// Generate a reader and writer, the IR, or reference documentation from a spec.
#[derive(Args)]
pub struct Emit {
    /// The output language.
    #[arg(long, value_enum)]
    lang: Language,
    /// The spec.
    spec: PathBuf,
    /// The output directory. Files are named after the spec and replace existing files.
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// The expansion of the `spec!` macro, as a module to check in.
    Rust,
    /// A typed package that can be installed with pip.
    Python,
    /// C++17 headers that depend only on zlib.
    Cpp,
    /// The checked spec and its plans, for an external back end.
    Json,
    /// Reference documentation of the format.
    Markdown,
}

impl Emit {
    pub fn run(&self) -> anyhow::Result<()> {
        let spec = load_spec(&self.spec)?;
        let single_file =
            |extension, text| vec![(PathBuf::from(format!("{}.{extension}", spec.name)), text)];
        let files = match self.lang {
            Language::Rust => single_file("rs", rust::emit_source(&spec)),
            Language::Python => python::files(&spec),
            Language::Cpp => cpp::files(&spec),
            Language::Json => single_file("json", json::emit_source(&spec)),
            Language::Markdown => single_file("md", markdown::emit_source(&spec)),
        };
        files.iter().try_for_each(|(path, text)| write_if_changed(&self.output.join(path), text))
    }
}
