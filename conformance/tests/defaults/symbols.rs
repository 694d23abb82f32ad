//! The symbol list follows filters and renames, and is read from the output of `nm`.

use sampleprof::Profile;
use sampleprof_conformance::TestDirectory;

use crate::run_command;

/// Runs `merge` with `arguments`, and returns the symbol list of its output.
fn merge_symbols(directory: &TestDirectory, arguments: &str) -> Vec<String> {
    run_command(directory, &format!("merge {arguments} -o out"));
    let profile = Profile::open(directory.path("out")).unwrap();
    profile.symbols().iter().map(|name| name.to_string()).collect()
}

#[test]
fn filters_and_renames_update_the_symbol_list() {
    let directory = TestDirectory::with_files(&[
        ("text", "hot:9:1\n 1: inlined:9\n  1: 9\nmain:5:1\n 1: 5\n"),
        ("symbols", "cold\nhot\ninlined\nmain\n"),
        ("names", "cold chilly\nhot warm\n"),
    ]);
    run_command(&directory, "merge text --prof-sym-list=symbols -o in");
    for input in ["in", "text --prof-sym-list=symbols"] {
        let symbols = merge_symbols(&directory, &format!("{input} --no-function=hot"));
        assert_eq!(symbols, ["cold", "main"]);
    }
    assert_eq!(merge_symbols(&directory, "in -r names"), ["chilly", "inlined", "main", "warm"]);
}

#[test]
fn nm_output_gives_the_defined_symbols() {
    let directory = TestDirectory::with_files(&[("in", "main:1:1\n")]);
    for listing in [
        "0000000000001139 T main\n                 U puts@GLIBC_2.2.5\n0000000000001150 t step@@V1\n",
        "\na.o:\n00001139 00000010 T main\r\n         w hook\r\n\nb.o:\n00000000 00000004 W step\n",
        "a.o:0000000000001139 T main\na.o:                 U puts\nb.o:0000000000000000 t step\n",
        "0000000000001139 T main\t/src/a.c:3\n0000000000001150 t step\t/my src/b.c:9\n",
        "main T 1139 10\nputs U\nstep t 1150 4\n",
    ] {
        directory.write("nm", listing);
        assert_eq!(merge_symbols(&directory, "in --prof-sym-list=nm"), ["main", "step"]);
    }
    directory.write("nm", "0000000000001139 T main\n0000000000001150 T ns::step(int)\n");
    (directory.sampleprof("merge in --prof-sym-list=nm").assert_failure())
        .assert_stderr_contains("nm:2: the name is demangled");
}

#[test]
fn hashed_symbol_list_needs_a_flag() {
    let directory = TestDirectory::with_files(&[("in", "main:1:1\n"), ("symbols", "cold\n")]);
    run_command(&directory, "merge in --prof-sym-list=symbols --md5-prof-sym-list -o hashed");
    let error = directory.sampleprof("merge in hashed").assert_failure().stderr;
    for (flag, release) in
        [("--md5-prof-sym-list", 24), ("--target-llvm=23", 23), ("--drop-profile-symbol-list", 23)]
    {
        assert!(error.contains(flag), "{error}");
        run_command(&directory, &format!("merge in hashed {flag} -o out"));
        run_command(&directory, &format!("check out --target-llvm={release}"));
    }
}
