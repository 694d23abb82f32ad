//! Tests of the generated Python.

use sampleprof_codegen::python;
use sampleprof_conformance::{prerequisites, workspace_root};

use crate::runner::{self, Job};
use crate::support::{emit_specs, program_path, shipped_specs, vector_specs};
use crate::{differential, profiles};

fn example_path() -> std::path::PathBuf {
    workspace_root().join("examples/drop_functions.py")
}

#[test]
fn vectors_pass_and_profiles_round_trip() {
    let Some(python) = prerequisites::find_tool("python3") else {
        return;
    };
    let dir = emit_specs(python::files, &[vector_specs(), shipped_specs()].concat());
    let runner = || dir.command(&python, "").arg(program_path("runner.py")).env("PYTHONPATH", ".");
    let run = |jobs: &[Job]| runner::run_program(&dir, runner(), jobs);
    runner::check_all_vectors(&run);
    differential::check_against_interpreter("Python", &run);
    profiles::check_round_trips(&run);
}

#[test]
fn api_tests_and_example_pass() {
    let (Some(python), Some(llvm)) =
        (prerequisites::find_tool("python3"), prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = emit_specs(python::files, &shipped_specs());
    let script = |path| dir.command(&python, "").arg(path).env("PYTHONPATH", ".");
    profiles::write_reference_profiles(&dir, &llvm);
    script(program_path("api.py")).assert_success();
    profiles::check_example(&dir, |arguments| script(example_path()).args(arguments.split(' ')));
}

#[test]
fn generated_code_passes_ruff_and_mypy() {
    let (Some(ruff), Some(mypy)) =
        (prerequisites::find_tool("ruff"), prerequisites::find_tool("mypy"))
    else {
        return;
    };
    let dir = emit_specs(python::files, &[vector_specs(), shipped_specs()].concat());
    dir.copy_file(&example_path());
    for script in ["load.py", "run.py"] {
        dir.copy_file(&workspace_root().join("conformance/benchmarks/codecs").join(script));
    }
    dir.command(ruff, "check --no-cache .").assert_success();
    dir.command(mypy, "--strict .").assert_success();
}
