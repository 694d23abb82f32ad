//! Tests of the generated C++.

use heck::ToSnakeCase;
use sampleprof_codegen::cpp;
use sampleprof_conformance::{corpus, manual, prerequisites};

use crate::runner::{self, Job};
use crate::support::{compile_spec, emit_specs, program_path, shipped_specs, vector_specs};
use crate::{differential, profiles};

const WARNING_FLAGS: &str = "-Wall -Wextra -Wpedantic -Werror";
const SANITIZER_FLAGS: &str = "-fsanitize=address,undefined -fno-sanitize-recover=all";

#[test]
fn vectors_pass_and_profiles_round_trip() {
    let Some(compiler) = prerequisites::find_tool("g++") else {
        return;
    };
    let shipped = shipped_specs();
    let specs = [&vector_specs()[..], &shipped].concat();
    let dir = emit_specs(cpp::files, &specs);
    let mut formats: String =
        specs.iter().map(|spec| format!("#include \"{}_format.hpp\"\n", spec.name)).collect();
    formats += "#define EACH_KIND(X)";
    for spec in &specs {
        for file in &spec.files {
            formats += &format!(" X({}_format, read_{})", spec.name, file.name.to_snake_case());
        }
    }
    formats.extend(shipped.iter().map(|spec| format!(" X({}_format, read)", spec.name)));
    dir.write("page.hpp", manual::read_code("cpp.md", "cpp"));
    dir.write("formats.hpp", formats + "\n");
    dir.command(compiler, &format!("-std=c++17 {WARNING_FLAGS} {SANITIZER_FLAGS} -I . -o runner"))
        .arg(program_path("runner.cpp"))
        .arg("-lz")
        .assert_success();

    let run = |jobs: &[Job]| runner::run_program(&dir, dir.command(dir.path("runner"), ""), jobs);
    runner::check_all_vectors(&run);
    differential::check_against_interpreter("C++", &run);
    profiles::check_round_trips(&run);
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    profiles::write_reference_profiles(&dir, &llvm);
    dir.command(dir.path("runner"), "api")
        .env("ASAN_OPTIONS", "hard_rss_limit_mb=1024")
        .assert_success();
}

#[test]
fn headers_compile_after_macros_with_the_names_of_fields() {
    let Some(compilers) = prerequisites::find_tools(["g++", "clang++-22"]) else {
        return;
    };
    let dir = emit_specs(cpp::files, &[compile_spec(&program_path("macros.spec"))]);
    for compiler in compilers {
        dir.command(compiler, &format!("-std=c++17 {WARNING_FLAGS} -fsyntax-only -I ."))
            .arg(program_path("macros.cpp"))
            .assert_success();
    }
}

#[test]
fn example_drops_functions_and_preserves_other_profiles() {
    let Some(_) = prerequisites::find_tools(["bash", "clang++-22"]) else {
        return;
    };
    let dir = manual::copy_examples();
    // Build with Clang, because the test above uses GCC.
    let compiler = format!("c++() {{ clang++ {WARNING_FLAGS} \"$@\"; }}\n");
    dir.shell(&(compiler + &manual::read_code("cpp.md", "sh"))).assert_success();
    let example = |arguments: &str| dir.command(dir.path("drop_functions"), arguments);
    profiles::check_example(&dir, example);

    let Some(production) = corpus::list_directory("production") else {
        return;
    };
    for (name, bytes) in profiles::read_binary_files(production) {
        example("").args([&name, "out"]).assert_success();
        assert!(dir.read("out") == bytes, "{name}");
    }
}
