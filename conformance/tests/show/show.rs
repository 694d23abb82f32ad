//! Cases in which `show` extends or corrects the output of LLVM.

use sampleprof_conformance::{TestDirectory, prerequisites};

use crate::{CONTEXTS, PLAIN, create_profile_files};

/// The header of each top-level function that `command_line` prints.
#[track_caller]
fn show_headers(dir: &TestDirectory, command_line: &str, function: &str) -> Vec<String> {
    let show = dir.sampleprof(command_line).arg("--function").arg(function);
    let text = show.assert_success().assert_stderr_empty().stdout_text();
    let headers = text.lines().filter_map(|line| line.strip_prefix("Function: "));
    headers.map(String::from).collect()
}

#[test]
fn function_is_found_by_name_or_hash() {
    let dir = create_profile_files(PLAIN);
    for file in ["in.txt", "in.prof"] {
        let found = show_headers(&dir, &format!("show {file}"), "parse");
        assert_eq!(found, ["parse: 600, 300, 2 sampled lines"]);
    }
    for query in ["parse", "4414834600500299822"] {
        let found = show_headers(&dir, "show md5.prof", query);
        assert_eq!(found, ["4414834600500299822: 600, 300, 2 sampled lines"]);
    }
}

#[test]
fn contexts_are_found() {
    let dir = create_profile_files(CONTEXTS);
    let (serve, batch) =
        ("serve:2 @ parse: 80, 40, 1 sampled lines", "batch:3.1 @ parse: 20, 10, 1 sampled lines");
    assert_eq!(show_headers(&dir, "show in.txt", "[serve:2 @ parse]"), [serve]);
    assert_eq!(show_headers(&dir, "show in.prof", "batch:3.1 @ parse"), [batch]);
    assert_eq!(show_headers(&dir, "show in.prof", "parse"), [serve, batch]);
    let hashed = show_headers(&dir, "show md5.prof", "serve:2 @ parse");
    assert!(hashed.len() == 1 && hashed[0].ends_with("822: 80, 40, 1 sampled lines"));
}

#[test]
fn unmatched_function_warns_and_prints_nothing() {
    for (profile, query) in [(PLAIN, "absent"), (PLAIN, "lookup"), (CONTEXTS, "[parse]")] {
        let dir = create_profile_files(profile);
        for file in ["in.txt", "in.prof", "md5.prof"] {
            let show = dir.sampleprof(&format!("show {file} --function={query}"));
            assert_eq!(
                show.assert_success()
                    .assert_stderr_contains("matches")
                    .assert_stderr_contains(query)
                    .stdout_text(),
                ""
            );
        }
    }
}

#[test]
fn hot_list_can_be_printed_without_functions() {
    let dir = create_profile_files(PLAIN);
    let table = dir.sampleprof("show in.prof --topn=1 --all-functions=false");
    assert_eq!(
        table.assert_success().assert_stderr_empty().stdout_text(),
        "2 out of 3 functions with profile (66.67%) are considered hot functions (max sample >= 100).
1600 out of 1601 profile counts (99.94%) are from hot functions.
 Total sample (%)       Max sample        Entry sample    Function name
 1000 (62.46%)          400               100             serve
"
    );
}

#[test]
fn all_functions_flag_overrides_function_flag() {
    let show = create_profile_files(PLAIN);
    let show = show.sampleprof("show in.txt --function=exit --all-functions").assert_success();
    show.assert_stderr_contains("ignored")
        .assert_stdout_contains("Function: serve")
        .assert_stdout_contains("  65520: 300\n");
}

#[test]
fn empty_profile_is_reported() {
    let dir = create_profile_files(PLAIN);
    let empty = sampleprof::Profile::default();
    empty.save(dir.path("empty.prof"), &Default::default()).unwrap();
    let tables = "show empty.prof --hot-func-list --detailed-summary --show-prof-sym-list";
    let shown = dir.sampleprof(tables).assert_success().assert_stderr_contains("empty");
    let shown = shown.assert_stdout_contains("0 out of 0 functions with profile (0.00%)");
    assert!(!shown.stdout_text().to_lowercase().contains("nan"));
    assert_eq!(dir.sampleprof("show empty.prof --json").assert_success().stdout_text(), "[]\n");
    dir.write("empty.txt", "");
    dir.sampleprof("show empty.txt").assert_failure().assert_stderr_contains("empty");
}

#[test]
fn sums_do_not_wrap() {
    let max = u64::MAX;
    let dir = create_profile_files(&format!("a:{max}:1\n 1: {max}\nb:{max}:1\n 1: 5\n"));
    for file in ["in.txt", "in.prof"] {
        let show = dir.sampleprof(&format!("show {file} --detailed-summary --hot-func-list"));
        (show.assert_success().assert_stderr_contains("overflow"))
            .assert_stdout_contains(&format!("Total count: {max}\n"))
            .assert_stdout_contains(&format!("with count >= {max} account for 1% "))
            .assert_stdout_contains("out of 36893488147419103230 profile counts (50.00%)");
    }
}

#[test]
fn vtables_without_line_are_shown() {
    let dir = create_profile_files("f:0:0\n 4: vtables _ZTV1A:3\n");
    let show = dir.sampleprof("show in.prof").assert_success();
    show.assert_stdout_contains("body {\n  4: vtables: _ZTV1A:3 \n}\n");
}

#[test]
fn section_table_uses_llvm_main_labels() {
    let dir = create_profile_files(PLAIN);
    let flags = "--use-md5 --split-layout --md5-indexed-tables --md5-prof-sym-list";
    let merge = format!("merge in.txt -o new.prof --extbinary-composite-prof {flags}");
    dir.sampleprof(&merge).assert_success();
    let show = "show new.prof --show-sec-info-only";
    let table = dir.sampleprof(show).assert_success().stdout_text();
    let labels = table
        .lines()
        .filter_map(|line| Some((line.split_once(" - ")?.0, line.split_once("Flags: ")?.1)));
    assert_eq!(
        labels.collect::<Vec<_>>(),
        [
            ("ProfileSummarySection", "{}"),
            ("NameTableSection", "{eytzinger,fixlenmd5}"),
            ("CompositeFuncOffsetTableSection", "{eytzinger}"),
            ("CompositeProfileSection", "{}"),
            ("CompositeFuncOffsetTableSection", "{flat,eytzinger}"),
            ("CompositeProfileSection", "{flat}"),
            ("ProfileSymbolListSection", "{md5}"),
            ("FunctionMetadata", "{}"),
        ]
    );
    let json = dir.sampleprof(show).arg("--json").assert_success().stdout_json();
    assert_eq!(json["file_size"], dir.read("new.prof").len());
    assert_eq!(show_headers(&dir, "show new.prof", "exit").len(), 1);

    let text = dir.sampleprof("show in.txt --show-sec-info-only");
    assert_eq!(text.assert_success().assert_stderr_contains("only ext-binary").stdout_text(), "");
}

#[test]
fn unknown_section_is_listed_and_skipped() {
    let Some(case) = prerequisites::find_shared_path("cases/unknown-section-dropped") else {
        return;
    };
    let dir = TestDirectory::with_copy_of(&case);
    dir.sampleprof("show in.prof").assert_success().assert_stdout_contains("Function: ");
    (dir.sampleprof("show in.prof --show-sec-info-only").assert_success())
        .assert_stdout_contains("UnknownSection - Offset: 379, Size: 8, Flags: {}\n");
}

#[test]
fn failure_leaves_output_and_input_unchanged() {
    let dir = create_profile_files(PLAIN);
    dir.write("bad", "f:1:1\n x\n").write("out", "previous content");
    for line in [
        "show bad -o out",
        "overlap in.txt bad -o out",
        "show in.txt -o ./in.txt",
        "overlap in.prof in.txt -o in.txt",
    ] {
        dir.sampleprof(line).assert_failure();
        assert_eq!(dir.read_text("out"), "previous content");
        assert_eq!(dir.read_text("in.txt"), PLAIN);
    }
    let piped = dir.sampleprof("show -").stdin(dir.read("in.prof"));
    dir.sampleprof("show in.txt -o out").assert_success();
    assert_eq!(dir.read("out"), piped.assert_success().stdout);
}

#[test]
fn composite_blocks_are_listed() {
    let dir = create_profile_files("caller:0:0\n 1: callee:1\n  0: 1\n");
    let list = |file| dir.sampleprof("show --show-composite-info-only").arg(file).assert_success();
    assert_eq!(list("in.prof").assert_stderr_contains("no composite").stdout_text(), "");

    dir.sampleprof("merge in.txt --extbinary-composite-prof -o new").assert_success();
    let expected = "Function: caller
  Profile blocks: 0
Nested function: callee
  Profile blocks: 1
  Type: 0 (LBR), Payload size: 6
";
    assert_eq!(list("new").stdout_text(), expected);

    let mut bytes = dir.read("new");
    let block = [0, 6, 1, 1, 0, 0, 1, 0];
    let tag = bytes.windows(8).rposition(|bytes| bytes == block).unwrap();
    bytes[tag] = 127;
    dir.write("retyped", bytes);
    assert_eq!(list("retyped").stdout_text(), expected.replace("0 (LBR)", "127 (unknown)"));

    dir.write("cs", CONTEXTS);
    (dir.sampleprof("merge cs --extbinary-composite-prof --compress-all-sections -o cs"))
        .assert_success();
    list("cs").assert_stdout_contains("Function: parse\n  Profile blocks: 1\n");
}

#[test]
fn functions_larger_than_buffer_are_written_in_order() {
    let callee = "x".repeat(1000);
    let lines = |separator: &str| -> String {
        (0..2500).map(|line| format!(" {line}: 1{separator} {callee}:1\n")).collect()
    };
    let (mut profile, mut expected) = (String::new(), String::new());
    for name in ["a", "b", "c"] {
        profile += &format!("{name}:1:0\n{}", lines(""));
        expected += &format!(
            "Function: {name}: 1, 0, 2500 sampled lines\nSamples collected in the function's body \
             {{\n {}}}\nNo inlined callsites in this function\n",
            lines(", calls:").replace("\n ", "\n  ")
        );
    }
    let dir = create_profile_files(&profile);
    assert!(dir.sampleprof("show in.prof -j 3").assert_success().stdout_text() == expected);
    let json = dir.sampleprof("show in.prof -j 3 --json").assert_success().stdout_json();
    assert_eq!(json[2]["body"][2499]["calls"][0]["function"], callee);
}
