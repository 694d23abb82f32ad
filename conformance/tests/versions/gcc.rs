//! Tests of GCC's format against GCC, and against LLVM's reader of version `407*`.

use std::{env, fs};

use sampleprof::gcc::{self, AutoFdo};
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, compare, corpus, prerequisites};

use crate::{convert_profile, convert_to_text, run_with_stdin};

/// The environment variable that selects another GCC and its format version, such as `gcc-16 3`.
const COMPILER_VARIABLE: &str = "SAMPLEPROF_GCC";

/// A profile that every version can represent: totals are sums, and there are no discriminators.
const PORTABLE: &str =
    "main:1500:10\n 1: 1000 zeta:9 alpha:3\n 2: foo:500\n  1: 500\nleaf:100:5\n 1: 100\n";

fn edit_gcov_file(bytes: Vec<u8>, edit: impl FnOnce(&mut AutoFdo)) -> Vec<u8> {
    let mut file = AutoFdo::read(bytes).unwrap();
    edit(&mut file);
    file.write().unwrap().into_bytes().into()
}

/// Encodes [`PORTABLE`] in version 3, with the source file `path` and `timestamp` for `main`.
fn encode_with_source_file(path: &str, timestamp: u64) -> Vec<u8> {
    edit_gcov_file(convert_profile("--gcov-version=3", PORTABLE), |file| {
        let text = file.arena.store(path.bytes());
        file.files = file.arena.store([gcc::SourceFile { text }]);
        let main = &mut file.arena[file.functions][1];
        main.timestamp = timestamp.into();
        let name = main.name.index();
        file.arena[file.names][name].file = 0;
    })
}

#[test]
fn gcc_annotates_blocks_with_profile_counts() {
    let setting = env::var(COMPILER_VARIABLE).unwrap_or("gcc-12 2".into());
    let (compiler, version) = setting.split_once(' ').unwrap();
    let Some(compiler) = prerequisites::find_tool(compiler) else {
        return;
    };
    let source = "void hot(void), cold(void);\n\
                  void pick(int n) {\n\
                  if (n)\n\
                  hot();\n\
                  else\n\
                  cold();\n\
                  }\n";
    // Typical of clang: a line sampled only with discriminators, and a clone of the function.
    let profile = match version {
        "3" => "pick.llvm.7:9000:1000\n 1: 1000\n 2: 900\n 4: 100\n",
        _ => "pick:9000:1000\n 1: 1000\n 2.1: 900\n 2.2: 700\n 4: 100\npick.llvm.7:0:0\n",
    };
    let dir = TestDirectory::new();
    dir.write("a.c", source);
    dir.write("a.afdo", convert_profile(&format!("--gcc --gcov-version={version}"), profile));
    let compile = "-O2 -g -S a.c -fauto-profile=a.afdo -fdump-ipa-afdo-details-blocks=dump";
    dir.command(compiler, compile).assert_success().assert_stderr_empty();

    // Later GCC releases scale all counts by the same factor.
    let dump = dir.read_text("dump");
    let count_before = |call: &str| -> f64 {
        let block = &dump[..dump.rfind(call).expect(&dump)];
        let header = &block[block.rfind(";;   basic block").expect(&dump)..];
        let count = header.split("count ").nth(1).and_then(|rest| rest.split([' ', ',']).next());
        count.expect(&dump).parse().unwrap()
    };
    let (hot, cold) = (count_before(" hot ();"), count_before(" cold ();"));
    assert!(version == "3" || (hot, cold) == (900.0, 100.0), "{dump}");
    assert!((hot / cold - 9.0).abs() < 0.01, "{dump}");
}

#[test]
fn corpus_matches_llvm_and_round_trips() {
    let (Some(files), Some(llvm)) =
        (corpus::list_directory("gcc"), prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    for file in files {
        let bytes = fs::read(&file.path).unwrap();
        let run_llvm = |flags| dir.command(&llvm, flags).arg(&file.path).assert_success().stdout;
        let text = run_llvm("merge --sample --text");
        assert_eq!(convert_profile("--text", &*bytes), text);
        run_llvm("merge --sample -o expected");
        assert_eq!(convert_profile("--extbinary", &*bytes), dir.read("expected"));
        for version in ["407", "1", "2", "3"] {
            let converted = run_with_stdin(&format!("merge --gcov-version={version}"), &*bytes, 0);
            compare::check_same_profile(
                &convert_profile("--text", converted.assert_stderr_empty().stdout),
                &text,
            )
            .unwrap();
        }
        // The writer does not preserve the order of inlinees or the working set, so compare
        // lengths.
        let read_lengths = |bytes: Vec<u8>| {
            let file = AutoFdo::read(bytes.clone()).unwrap();
            (file.scope.version, file.names_length, file.functions_length, bytes.len())
        };
        assert_eq!(read_lengths(convert_profile("--gcc", &*bytes)), read_lengths(bytes));
    }
}

#[test]
fn version_407_output_matches_llvm_reader() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    for seed in 0..8 {
        let profile = random::generate_profile(seed, ProfileKind::PLAIN);
        dir.write("actual", convert_profile("--gcc --target-llvm=22", profile));
        let text =
            dir.command(&llvm, "merge --sample --text actual").assert_success().stdout_text();
        assert_eq!(convert_to_text(dir.read("actual")), text, "seed {seed}");
    }
}

#[test]
fn portable_profile_round_trips_in_every_version() {
    for (version, readers) in [
        ("407", "LLVM 5 and later"),
        ("1", "GCC 5 to 11"),
        ("2", "GCC 12 to 15"),
        ("3", "GCC 16 and later"),
    ] {
        let merged = run_with_stdin(&format!("merge --gcc --gcov-version={version}"), PORTABLE, 0);
        let bytes = merged.assert_stderr_empty().stdout;
        assert_eq!(convert_to_text(&*bytes), PORTABLE);
        assert_eq!(convert_profile("--gcc", &*bytes), bytes);
        run_with_stdin("check", bytes, 0)
            .assert_stdout_contains(&format!("read by:   {readers}\n"));
    }
}

#[test]
fn clang_discriminators_are_folded_for_versions_that_ignore_them() {
    let clang = "f:77:1\n 1: 5\n 1.1: 30 a:30\n 1.2: 20 b:20\n 2.300: 9\n 3.1: g:6\n  1: 6\n 3.2: g:7\n  1: 7\n";
    let round_trip =
        |flags| convert_to_text(run_with_stdin(&format!("merge --gcc {flags}"), clang, 0).stdout);
    assert_eq!(round_trip(""), "f:52:1\n 1: 30 a:30 b:20\n 2: 9\n 3: g:13\n  1: 13\n");
    let flagged = clang.replacen('\n', "\n # sampleprof: gcc-discriminators\n", 1);
    assert_eq!(round_trip("--gcov-version=3"), flagged.replace("2.300", "2"));
    assert_eq!(round_trip("--gcov-version=407"), clang);
    assert_eq!(round_trip("--gcov-keep-discriminators"), flagged);
    run_with_stdin("merge --gcc", clang, 0).assert_stderr_contains("--gcov-keep-discriminators");

    let native = convert_profile("--gcc --gcov-keep-discriminators", clang);
    assert_eq!(run_with_stdin("merge --gcc", &*native, 0).assert_stderr_empty().stdout, native);
}

#[test]
fn discriminator_never_overflows_into_line_offset() {
    let profile = "f:30:1\n 1.2: 10\n 1.65538: 20\n";
    let round_trip =
        |flags| convert_to_text(convert_profile(&format!("--gcov-version=407 {flags}"), profile));
    assert_eq!(round_trip("--profile-isfs"), "f:30:1\n 1.2: 30\n");
    assert_eq!(round_trip(""), "f:30:1\n 1: 20\n 1.2: 10\n");
    run_with_stdin("merge --gcc", "f:1:1\n 65536: g:1\n  1: 1\n", 1)
        .assert_stderr_contains("above 65535");
}

#[test]
fn unrepresentable_data_is_reported() {
    run_with_stdin("merge --gcc", "f:99:1\n 1: 5\n", 0)
        .assert_stderr_contains("totals other than the sums");
    run_with_stdin("merge --gcc", "[f:1 @ g]:5:1\n 1: 5\n", 1)
        .assert_stderr_contains("cannot represent contexts");
    run_with_stdin("merge --gcc", "f:5:1\n !CFGChecksum: 1\n", 1)
        .assert_stderr_contains("pseudo-probe");
    run_with_stdin("merge --gcc", convert_profile("--use-md5", PORTABLE), 1)
        .assert_stderr_contains("MD5 names");
    run_with_stdin("merge --gcc", "f:1:1\n 1: 9223372036854775808\n", 1)
        .assert_stderr_contains("2^63");
}

#[test]
fn source_files_and_timestamps_are_preserved_or_reported() {
    let early = encode_with_source_file("src/main.c", 5);
    assert_eq!(run_with_stdin("merge --gcc", &*early, 0).assert_stderr_empty().stdout, early);
    for flags in ["--gcov-version=2", "--text", "--extbinary"] {
        let merged = run_with_stdin(&format!("merge {flags}"), &*early, 0);
        merged
            .assert_stderr_contains("omitted the source files")
            .assert_stderr_contains("omitted the timestamps");
    }

    let dir = TestDirectory::new();
    dir.write("early", &early).write("late", encode_with_source_file("src/main.c", 9));
    let doubled = dir.sampleprof("merge --gcc --weighted-input=2,early").assert_success().stdout;
    assert_eq!(
        dir.sampleprof("merge --gcc late early").assert_success().assert_stderr_empty().stdout,
        doubled
    );
    dir.write("other", encode_with_source_file("test/main.c", 5));
    dir.sampleprof("merge --gcc early other")
        .assert_failure()
        .assert_stderr_contains("from src/main.c in early and from test/main.c in other");
}

#[test]
fn source_files_and_timestamps_follow_remapping() {
    let dir = TestDirectory::new();
    dir.write("in", encode_with_source_file("src/main.c", 5))
        .write("forward", "main start\n")
        .write("back", "start main\n");
    dir.sampleprof("merge --gcc in -r forward -o out").assert_success();
    dir.sampleprof("merge --gcc out -r back -o out").assert_success();
    assert_eq!(dir.read("out"), dir.read("in"));
}

#[test]
fn dialect_is_detected_by_trial_parsing() {
    type Edit = fn(&mut gcc::Scope);
    let dialects: [(_, Edit, _); 4] = [
        (2, |scope| scope.padded_strings = true, "padded strings"),
        (3, |scope| scope.without_timestamps = true, "no timestamps"),
        (3, |scope| (scope.without_timestamps, scope.without_summary) = (true, true), "no summary"),
        (2, |scope| scope.big_endian = true, "big-endian"),
    ];
    for (version, edit, feature) in dialects {
        let standard = convert_profile(&format!("--gcov-version={version}"), PORTABLE);
        let bytes = edit_gcov_file(standard, |file| edit(&mut file.scope));
        assert_eq!(convert_to_text(&*bytes), PORTABLE, "{feature}");
        run_with_stdin("check", bytes, 0).assert_stdout_contains(feature);
    }
}

#[test]
fn duplicate_function_is_alias_in_version_407() {
    let duplicate_function = |version: &str, second: usize| {
        let bytes = convert_profile(version, "a:5:1\n 1: 5\nb:5:2\n 1: 5\nc:7:2\n 1: 7\n");
        convert_to_text(edit_gcov_file(bytes, |file| {
            let [first, second] = [0, second].map(|index| file.arena[file.functions][index]);
            let name = first.name;
            file.functions = file.arena.store([first, gcc::Function { name, ..second }]);
        }))
    };
    assert_eq!(duplicate_function("--gcov-version=407", 1), "a:5:3\n 1: 5\n");
    assert_eq!(duplicate_function("--gcov-version=407", 2), "a:12:3\n 1: 12\n");
    assert_eq!(duplicate_function("--gcov-version=2", 1), "a:10:3\n 1: 10\n");
}

#[test]
fn unknown_version_is_reported() {
    let mut bytes = convert_profile("--gcc", PORTABLE);
    bytes[4] = 4;
    run_with_stdin("check", &*bytes, 1).assert_stderr_contains("version 4 of GCC's format");
    bytes[4..8].copy_from_slice(b"*22B");
    run_with_stdin("merge", bytes, 1)
        .assert_stderr_contains("version B22* of GCC's format")
        .assert_stderr_contains(".gcda");
    run_with_stdin("merge --gcov-version=4", PORTABLE, 1)
        .assert_stderr_contains("version 4 of GCC's format");
    assert_eq!(convert_to_text("gcda_dump:1:1\n"), "gcda_dump:1:1\n");
}
