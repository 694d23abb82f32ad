//! Compiles specs and emits their generated code for the tests.

use std::path::PathBuf;

use sampleprof_conformance::{TestDirectory, vectors, workspace_root};
use sampleprof_spec::ir::Spec;
use sampleprof_spec::{compile_file, compile_shipped, shipped};

pub type BackEnd = fn(&Spec) -> Vec<(PathBuf, String)>;

pub fn shipped_specs() -> Vec<Spec> {
    let compile = |name: &&str| compile_shipped(name).expect("a shipped spec compiles").spec;
    shipped::NAMES.iter().map(compile).collect()
}

pub fn compile_spec(path: &std::path::Path) -> Spec {
    compile_file(path).unwrap_or_else(|diagnostics| panic!("{diagnostics}")).spec
}

pub fn vector_specs() -> Vec<Spec> {
    vectors::load_suites().iter().map(|suite| compile_spec(&suite.spec)).collect()
}

/// Creates a test directory with the output of `back_end` for each of `specs`.
pub fn emit_specs(back_end: BackEnd, specs: &[Spec]) -> TestDirectory {
    let dir = TestDirectory::new();
    for (path, text) in specs.iter().flat_map(back_end) {
        dir.write(path.to_str().expect("an ASCII path"), text);
    }
    dir
}

/// Returns the path of the test program `name`.
pub fn program_path(name: &str) -> PathBuf {
    workspace_root().join("conformance/tests/ports/programs").join(name)
}
