//! Tests where the default algorithm moves samples after each kind of source edit.

use sampleprof_conformance::TestDirectory;
use serde_json::json;

use crate::{ir, refit_in_directory, refit_to_ir};

/// Asserts that refitting the profile `old` to the IR that [`ir`] builds from `description` gives
/// `expected`. In both profiles, `|` separates lines.
#[track_caller]
fn assert_refits_to(old: &str, description: &str, expected: &str) {
    let text = |profile: &str| profile.replace('|', "\n") + "\n";
    assert_eq!(refit_to_ir(&text(old), &ir::build_line_module(description)).0, text(expected));
}

#[test]
fn fresh_profile_is_unchanged() {
    let profile = "f:99:5| 0: 5| 1: 5 g:5| 2.1: 3| 65436: 2| 3: g:40|  1: 20";
    assert_refits_to(profile, "f: 1=g 2.1 3=g 4\ng: 1", profile);
}

#[test]
fn lines_without_calls_move() {
    assert_refits_to(
        "f:60:9| 1: 9| 2: 8 g:8| 3: 7| 5: 6| 6: 5",
        "f: 1 2 3 4=g 5 7 8",
        "f:60:9| 3: 9| 4: 8 g:8| 5: 7| 7: 6| 8: 5",
    );
    assert_refits_to("f:6:1| 1: 1| 2: 2| 4: 3", "f: 5 6 8", "f:6:1| 5: 1| 6: 2| 8: 3");
}

#[test]
fn blocks_move_within_a_line() {
    assert_refits_to(
        "f:9:1| 1: 1| 1.1: 3 g:3| 1.2: 5| 2: 0",
        "f: 1 1.3=g 1.4 2",
        "f:9:1| 1: 1| 1.3: 3 g:3| 1.4: 5| 2: 0",
    );
}

#[test]
fn every_inlined_copy_moves() {
    assert_refits_to(
        "f:30:1| 1: g:30|  1: 10 a:10|  2: 20|g:3:1| 1: 1 a:1| 2: 2",
        "f: 4=g\ng: 3=a 4",
        "f:30:1| 4: g:30|  3: 10 a:10|  4: 20|g:3:1| 3: 1 a:1| 4: 2",
    );
}

#[test]
fn samples_move_with_reordered_statements() {
    assert_refits_to(
        "f:10:1| 1: 1 a:1| 2: 2 b:2| 3: 3 c:3| 4: 4 d:4",
        "f: 1=d 2=a 3=b 4=c",
        "f:10:1| 1: 4 d:4| 2: 1 a:1| 3: 2 b:2| 4: 3 c:3",
    );
}

#[test]
fn single_moved_call_is_remapped() {
    assert_refits_to("f:9:1| 1: 1| 2: 5 g:5| 5: 3", "f: 1 3=g 5", "f:9:1| 1: 1| 3: 5 g:5| 5: 3");
}

#[test]
fn samples_on_line_zero_move_to_its_new_offset() {
    // Samples on source line 0 have the offset `-start_line` modulo 65536. The function now starts
    // on line 100 (offset 65436), and in the old source on line 36 (65500) or 60000 (5536).
    for offset in [65500, 5536] {
        assert_refits_to(
            &format!("f:9:1| 1: 1| 2: 5| {offset}: 3"),
            "f: 1 2",
            "f:9:1| 1: 1| 2: 5| 65436: 3",
        );
    }
}

#[test]
fn deleted_code_is_dropped_and_counted() {
    let (new, report) = refit_to_ir(
        "f:20:1\n 1: 1 a:1\n 2: 7 b:7\n 3: 2 c:2\n",
        &ir::build_line_module("f: 1=a 2=c"),
    );
    assert_eq!(new, "f:6:1\n 1: 1 a:1\n 2: 2 c:2\n");
    let row =
        json!({"name": "f", "kept": 1, "moved": 2, "dropped": 7, "outside": 0, "duplicated": 0});
    assert_eq!(report["functions"], json!([row]));
}

#[test]
fn inlinee_of_deleted_call_becomes_top_level() {
    assert_refits_to(
        "f:31:1| 3: 1 a:1| 1: g:30|  1: 10|  2: 20",
        "f: 1=a\ng: 1 2",
        "g:30:10| 1: 10| 2: 20|f:1:1| 1: 1 a:1",
    );
}

#[test]
fn inlinee_moves_under_new_wrapper() {
    let old = "f:30:1| 1: g:30|  1: 30";
    assert_refits_to(old, "f: 1=w\nstatic w: 2=g\ng: 1", "f:30:1| 1: w:30|  2: g:30|   1: 30");
    assert_refits_to(old, "f: 1=w\nnoinline w: 2=g\ng: 1", "w:30:30| 2: g:30|  1: 30|f:0:1");
}

#[test]
fn extracted_code_moves_to_new_callee() {
    assert_refits_to(
        "f:15:1| 1: 1 a:1| 2: 2 b:2| 3: 3| 4: 4 c:4| 5: 5 d:5",
        "f: 1=a 2=part 3=d\nstatic part: 1=b 2 3=c",
        "f:15:1| 1: 1 a:1| 3: 5 d:5| 2: part:9|  1: 2 b:2|  2: 3|  3: 4 c:4",
    );
}

#[test]
fn samples_of_callee_inlined_in_source_move_to_caller() {
    assert_refits_to(
        "f:15:1| 1: 1 a:1| 3: 5 d:5| 2: part:9|  1: 2 b:2|  2: 3|  3: 4 c:4",
        "f: 1=a 2=b 3 4=c 5=d",
        "f:15:1| 1: 1 a:1| 2: 2 b:2| 3: 3| 4: 4 c:4| 5: 5 d:5",
    );
}

#[test]
fn rename_is_detected_from_caller_and_remapped() {
    let old = "lex:12:4\n 1: 4 a:4\n 2: 8\nmain:4:1\n 1: 4 lex:4\n";
    let (new, report) =
        refit_to_ir(old, &ir::build_line_module("main: 1=scan\nscan: 2=a 3\ncold: 1=a 2"));
    assert_eq!(new, "scan:12:4\n 2: 4 a:4\n 3: 8\nmain:4:1\n 1: 4 scan:4\n");
    assert_eq!(report["renames"], json!([{"old": {"name": "lex"}, "new": {"name": "scan"}}]));
}

#[test]
fn signature_change_is_detected_without_caller() {
    assert_refits_to(
        "_Z4stepi:3:1| 1: 1 a:1| 2: 2",
        "_Z4stepl: 1=a 2",
        "_Z4stepl:3:1| 1: 1 a:1| 2: 2",
    );
}

#[test]
fn inlinee_moves_to_newly_called_instantiation() {
    assert_refits_to(
        "f:5:1| 1: _Z3getIiEvv:5|  1: 5|_Z3getIiEvv:2:2| 1: 2",
        "f: 1=_Z3getIlEvv\n_Z3getIiEvv: 1\n_Z3getIlEvv: 1",
        "f:5:1| 1: _Z3getIlEvv:5|  1: 5|_Z3getIiEvv:2:2| 1: 2",
    );
}

#[test]
fn similar_function_in_other_unit_is_not_renamed() {
    let profile = "external:10:1| 1: 1 a:1| 2: 2 b:2| 3: 3 c:3| 4: 4 d:4|f:1:1| 1: 1 external:1";
    assert_refits_to(profile, "f: 1=*\nsimilar: 1=a 2=b 3=c 4=d", profile);
}

#[test]
fn same_qualified_name_in_other_unit_is_not_renamed() {
    let inlined = "external:3:1| 1: _Z4stepi:3|  1: 1 a:1|  2: 2";
    assert_refits_to(inlined, "_Z4stepl: 1=a 2", inlined);
    let statics = "init.__uniq.1:3:1| 1: 1 a:1| 2: 2|f.__uniq.2:1:1| 1: 1";
    assert_refits_to(statics, "static init.__uniq.2: 1=a 2\nstatic f.__uniq.2: 1", statics);
}

#[test]
fn inlinees_of_deleted_function_are_recovered() {
    assert_refits_to("gone:7:1| 1: 1| 2: g:6|  1: 6", "static g: 1", "g:6:6| 1: 6");
}

#[test]
fn static_functions_with_same_name_match_per_unit() {
    let dir = TestDirectory::new();
    dir.write("ir/a.ll", ir::build_line_module("f: 1=h\nstatic h: 3=a 4"));
    dir.write("ir/b.ll", ir::build_line_module("g: 1=h\nstatic h: 1=b 2"));
    let profile = |line| format!("f:5:1\n 1: h:5\n  {line}: 5 a:5\ng:2:1\n 1: h:2\n  1: 2 b:2\n");
    assert_eq!(refit_in_directory(&dir, "", &profile(1)).0, profile(3));
}

#[test]
fn old_ir_reveals_edit_invisible_in_profile() {
    // This profile has no call targets for the library calls, so without the old IR it does not
    // appear stale.
    let dir = TestDirectory::new();
    dir.write("old.ll", ir::build_line_module("f: 1=puts 2=exit"))
        .write("ir/new.ll", ir::build_line_module("f: 1 2 3=puts 4=exit"));
    let old = "f:9:7\n 1: 7\n 2: 2\n";
    assert_eq!(refit_in_directory(&dir, "", old).0, old);
    assert_eq!(refit_in_directory(&dir, "--old-ir old.ll", old).0, "f:9:7\n 3: 7\n 4: 2\n");
}
