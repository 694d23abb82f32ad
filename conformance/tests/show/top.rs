//! `sampleprof top`.

use std::process::{Command, Stdio};

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, prerequisites};
use serde_json::json;

use crate::{CONTEXTS, PLAIN, create_profile_files};

const MANGLED: &str = "\
main:100:1
 1: 10 _ZN4base3runEi:4
 2: _ZN4base3runEl:50
  1: 20
  3.1: _ZN4base3runEi:30
   65520: 30 _RNvCs1234_5crate4work:9
_ZN4base3runEi:35:4
 1: 35
_RNvCs1234_5crate4work:5:9
 1: 5
";

/// Each function with its own and its inclusive samples.
#[track_caller]
fn get_ranking(dir: &TestDirectory, arguments: &str) -> String {
    let top = dir.sampleprof(&format!("top --json {arguments}")).assert_success().stdout_json();
    let rows = top["hottest"].as_array().unwrap().iter();
    let rows = rows.map(|row| format!("{} {} {}", row["name"], row["own"], row["inclusive"]));
    rows.collect::<Vec<_>>().join(", ").replace('"', "")
}

#[test]
fn inlinees_are_counted_and_names_demangled() {
    let top = create_profile_files(MANGLED);
    assert_eq!(
        top.sampleprof("top in.prof").assert_success().assert_stderr_empty().stdout_text(),
        "100 samples in 4 functions
   Own  Inclusive  Samples  Inlined  Function
65.00%     65.00%       65      46%  base::run(int)
20.00%     50.00%       20     100%  base::run(long)
10.00%     60.00%       10       0%  main
 5.00%      5.00%        5       0%  crate::work
"
    );
    assert_eq!(
        get_ranking(&top, "in.txt --sort=inclusive -n 2"),
        "_ZN4base3runEi 65 65, main 10 60"
    );
    (top.sampleprof("top in.txt --no-demangle").assert_success())
        .assert_stdout_contains("  _ZN4base3runEl\n");
}

#[test]
fn context_samples_are_inclusive_in_callers() {
    let dir = create_profile_files(CONTEXTS);
    assert_eq!(get_ranking(&dir, "in.prof"), "serve 100 180, parse 100 100, batch 0 20");
    let parse = dir.sampleprof("top in.prof parse --json").assert_success().stdout_json();
    assert_eq!(
        parse["callers"][2],
        json!({ "name": "batch", "offset": 3, "line": 3, "discriminator": 1,
                "relation": "context", "samples": 20 })
    );
}

#[test]
fn recursive_and_duplicated_samples_count_once() {
    let recursive = create_profile_files("f:7:0\n 1: 1\n 2: g:6\n  1: 2\n  2: f:4\n   1: 4\n");
    assert_eq!(get_ranking(&recursive, "in.txt"), "f 5 7, g 2 6");
    let contexts = create_profile_files("[f:1 @ g:1 @ f:1 @ g]:3:0\n 1: 3\n");
    assert_eq!(get_ranking(&contexts, "in.txt"), "g 3 3, f 0 3");
    let duplicated =
        create_profile_files("f:3:0\n 1: 1\n 2: g:2\n  1: 2\n  !Attributes: 4\ng:2:0\n 1: 2\n");
    assert_eq!(get_ranking(&duplicated, "in.txt"), "g 2 2, f 1 1");
}

#[test]
fn own_samples_sum_to_llvm_total() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        dir.write("in.txt", random::generate_profile(seed, kind));
        let top = dir.sampleprof("top in.txt --json -n 0").assert_success().stdout_json();
        let rows = top["hottest"].as_array().unwrap().iter();
        let sum: u64 = rows.map(|row| row["own"].as_u64().unwrap()).sum();
        let summary = dir.command(&llvm, "show --sample --detailed-summary in.txt");
        summary.assert_success().assert_stdout_contains(&format!("Total count: {sum}\n"));
    }
}

#[test]
fn function_argument_shows_lines_and_calls() {
    let dir = create_profile_files(MANGLED);
    assert_eq!(
        dir.sampleprof("top in.prof base::run(int)").assert_success().stdout_text(),
        "base::run(int)
Own samples: 65 (65.00%). Inclusive: 65 (65.00%). Copies: 2.

Lines (2)
Line  Samples   Share
 -16       30  46.15%  ##############
   1       35  53.85%  ################

Callees (1)
Line  Samples     How  Function
 -16        9  called  crate::work

Inlined into (1)
Line  Samples      How  Function
 3.1       30  inlined  base::run(long), inside main

Callers (1)
Line  Samples     How  Function
   1        4  called  main

A negative line offset precedes the start of the function, as in a macro.
The profile stores -16 as 65520.
"
    );
    dir.sampleprof("top in.prof work").assert_success().assert_stdout_contains("crate::work\n");
    (dir.sampleprof("top in.prof run").assert_failure())
        .assert_stderr_contains("2 functions")
        .assert_stderr_contains("_ZN4base3runEl");
    dir.sampleprof("top in.prof absent")
        .assert_failure()
        .assert_stderr_contains("no function matches");
}

#[test]
fn symbol_list_resolves_hashes() {
    let dir = create_profile_files(PLAIN);
    let named = get_ranking(&dir, "in.prof");
    assert_ne!(get_ranking(&dir, "md5.prof"), named);
    for symbols in [
        "\u{feff}serve\r\nparse\r\n\r\nlookup \r\nexit",
        "app.o:\n0000000000001139 T serve\n00000000000011a0 0000000000000020 t parse.llvm.123\n\
         lookup T 1200 20\n                 U exit@GLIBC_2.2.5\n",
    ] {
        dir.write("symbols", symbols);
        assert_eq!(get_ranking(&dir, "md5.prof --symbols=symbols"), named);
    }
    dir.write("symbols", "serve\nparse\nlookup\nexit\n");
    (dir.sampleprof("merge md5.prof --prof-sym-list=symbols -o listed")).assert_success();
    assert_eq!(get_ranking(&dir, "listed"), named);
    dir.sampleprof("top md5.prof parse")
        .assert_success()
        .assert_stdout_contains("Own samples: 600 ");
}

#[test]
fn table_fits_terminal_width() {
    let push_back = "_ZNSt3__16vectorIiNS_9allocatorIiEEE9push_backERKi";
    let dir =
        create_profile_files(&format!("{push_back}:2:0\n 1: 2\n{}:1:0\n 1: 1\n", "x".repeat(99)));
    let top = dir.sampleprof("top in.txt").env("COLUMNS", "72").assert_success();
    let text = top.assert_stdout_contains("std::__1::vector<…>::push_back(…)\n").stdout_text();
    assert_eq!(text.lines().map(|line| line.chars().count()).max(), Some(72));
}

#[test]
fn names_are_escaped_and_no_color_is_honored() {
    let dir = create_profile_files("f\x1b[2J:1:0\n 1: 1\n");
    let top = |no_color| {
        let top = dir.sampleprof("top in.txt").env("CLICOLOR_FORCE", "1");
        top.env("NO_COLOR", no_color)
            .assert_success()
            .assert_stdout_contains("f\\u{1b}[2J")
            .stdout_text()
    };
    assert!(top("").contains('\x1b'));
    assert!(!top("1").contains('\x1b'));
}

#[test]
fn closed_pipe_ends_report_without_error() {
    let dir = create_profile_files(PLAIN);
    dir.write("other", CONTEXTS);
    for (command_line, status) in [
        ("show in.prof", 0),
        ("show --json in.prof", 0),
        ("overlap --json in.prof in.txt", 0),
        ("top in.prof", 0),
        ("diff in.prof other", 1),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut report = Command::new(env!("CARGO_BIN_EXE_sampleprof-under-test"));
        report.args(command_line.split(' ')).current_dir(dir.path(""));
        let outcome = report.stdout(Stdio::from(writer)).output().unwrap();
        assert_eq!(
            (outcome.status.code(), outcome.stderr),
            (Some(status), vec![]),
            "{command_line}"
        );
    }
}
