//! Profiles in GCC's format keep their format, discriminators and static functions.

use sampleprof::gcc::{self, AutoFdo};
use sampleprof_conformance::{TestDirectory, convert_profile};

use crate::run_command;

const GCC_LINES: &str = " 1: 1000\n 1.1: 990\n 1.2: 10\n";

fn create_inputs() -> TestDirectory {
    let directory = TestDirectory::with_files(&[
        ("run", &format!("run:2000:1000\n{GCC_LINES}")),
        ("clang", "other:7:1\n 1: 3\n 1.1: 4\n"),
    ]);
    run_command(&directory, "merge --gcc --gcov-keep-discriminators run -o host");
    directory
}

#[test]
fn default_output_format_is_gcc_only_if_every_input_is() {
    let directory = create_inputs();
    for (inputs, format) in [("host host", "GCC"), ("host clang", "ext-binary")] {
        run_command(&directory, &format!("merge {inputs} -o out"));
        (directory.sampleprof("check out").assert_success())
            .assert_stdout_contains(&format!("format:    {format}\n"));
    }
}

#[test]
fn only_discriminators_from_other_compilers_are_folded() {
    let directory = create_inputs();
    run_command(&directory, "merge --gcc host clang -o direct");
    (directory.sampleprof("merge --text direct").assert_success())
        .assert_stdout_contains(GCC_LINES)
        .assert_stdout_contains("other:4:1\n 1: 4\n");
    for format in ["--text", "--extbinary"] {
        run_command(&directory, &format!("merge {format} host -o converted"));
        run_command(&directory, "merge --gcc converted -o back");
        assert_eq!(directory.read("back"), directory.read("host"), "{format}");
        run_command(&directory, &format!("merge {format} converted clang -o mixed"));
        run_command(&directory, "merge --gcc mixed -o back");
        assert_eq!(directory.read("back"), directory.read("direct"), "{format}");
    }
}

/// Creates a version 3 file with the function `step`, defined in `source_file`.
fn create_static_function(source_file: &str, count: u64) -> Vec<u8> {
    let profile = format!("step:{count}:1\n 1: {count}\n");
    let mut file = AutoFdo::read(convert_profile("--gcov-version=3", profile)).unwrap();
    let text = file.arena.store(source_file.bytes());
    file.files = file.arena.store([gcc::SourceFile { text }]);
    file.arena[file.names][1].file = 0;
    file.write().unwrap().into_bytes().into()
}

#[test]
fn static_functions_from_different_files_are_a_conflict() {
    let directory = TestDirectory::new();
    directory.write("a", create_static_function("a.c", 10));
    directory.write("b", create_static_function("b.c", 900));
    for format in ["--gcc", "--text", "--extbinary"] {
        (directory.sampleprof("merge a b").arg(format).assert_failure())
            .assert_stderr_contains("function step is from a.c in a and from b.c in b")
            .assert_stderr_contains("--checksum-conflict");
    }
    for (policy, kept) in [("first", "a"), ("hottest", "b")] {
        let merge = format!("merge a b --checksum-conflict={policy}");
        assert_eq!(directory.sampleprof(&merge).assert_success().stdout, directory.read(kept));
    }
    let sum = directory.sampleprof("merge a a").assert_success().assert_stderr_empty();
    assert_eq!(
        sum.stdout,
        directory.sampleprof("merge --weighted-input=2,a").assert_success().stdout
    );
}

#[test]
fn default_format_never_omits_source_files() {
    let directory = TestDirectory::with_files(&[("clang", "other:1:1\n 1: 1\n")]);
    directory.write("a", create_static_function("a.c", 10));
    (directory.sampleprof("merge a clang").assert_failure())
        .assert_stderr_contains("would omit the source files")
        .assert_stderr_contains("--gcc");
    directory.sampleprof("merge a clang --gcc").assert_success().assert_stderr_empty();
}

#[test]
fn rewrite_keeps_dotted_names_apart() {
    let mut file =
        AutoFdo::read(convert_profile("--gcc", "f_0:9:1\n 1: 9\nf_1:5:1\n 1: 5\n")).unwrap();
    for index in [1, 2] {
        let text = file.arena[file.names][index].text;
        file.arena[text][1] = b'.';
    }
    let dotted = file.write().unwrap().into_bytes();
    assert_eq!(convert_profile("", dotted.clone()), dotted);
}
