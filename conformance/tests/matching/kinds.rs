//! Tests that refitting preserves probes, contexts, discriminators, vtables and MD5 names.

use sampleprof_conformance::{TestDirectory, random};

use crate::ir::{self, LocationMode};
use crate::{refit_in_directory, refit_to_ir};

#[test]
fn probes_move_and_get_the_new_checksum() {
    let old = "f:9:1\n 1: 1\n 2: g:8\n  1: 8\n  !CFGChecksum: 7\n !CFGChecksum: 7\n";
    let (new, report) =
        refit_to_ir(old, &ir::build_module("f: 1 2 3 4=g\ng: 1", LocationMode::Probes(9)));
    assert_eq!(new, "f:9:1\n 1: 1\n 4: g:8\n  1: 8\n  !CFGChecksum: 9\n !CFGChecksum: 9\n");
    assert_eq!(report["statistics"]["stale_checksums"]["count"], 1);
}

#[test]
fn contexts_move_and_drop_deleted_call_frames() {
    let old =
        "[main:1 @ f:1 @ g]:8:4\n 1: 8 a:8\n[main:2 @ h]:5:5\n 1: 5\n[main:1 @ f]:3:3\n 1: 3 g:3\n";
    let (new, _) = refit_to_ir(old, &ir::build_line_module("main: 4=f\nf: 2.1=g\ng: 3=a\nh: 1"));
    let expected =
        "[main:4 @ f:2.1 @ g]:8:4\n 3: 8 a:8\n[h]:5:5\n 1: 5\n[main:4 @ f]:3:3\n 2.1: 3 g:3\n";
    assert_eq!(new, expected);
}

#[test]
fn flow_sensitive_bits_and_vtables_move_with_line() {
    let dir = TestDirectory::new();
    dir.write("ir/unit.ll", ir::build_module("f: 3.2=g 4", LocationMode::FlowSensitive));
    let old = "f:9:1\n 1.1: 4 g:4\n 1.1: vtables V:4\n 1.4097: 3\n 2.256: 2\n";
    let (new, _) = refit_in_directory(&dir, "--profile-isfs", old);
    assert!(new.ends_with(" 3.2: 4 g:4\n 3.2: vtables V:4 \n 3.4098: 3\n 4.256: 2\n"), "{new}");
}

#[test]
fn ir_without_discriminators_preserves_profile_discriminators() {
    let (new, _) = refit_to_ir("f:9:1\n 1: 4 g:4\n 1.2: 5\n", &ir::build_line_module("f: 3=g"));
    assert_eq!(new, "f:9:1\n 3: 4 g:4\n 3.2: 5\n");
}

#[test]
fn hashed_names_match_and_stay_hashed() {
    let dir = TestDirectory::new();
    dir.write("ir/unit.ll", ir::build_line_module("main: 2=scan\nscan: 2=a 3"));
    dir.write("old", "lex:12:4\n 1: 4 a:4\n 2: 8\nmain:4:1\n 1: 4 lex:4\n");
    dir.write("expected", "scan:12:4\n 2: 4 a:4\n 3: 8\nmain:4:1\n 2: 4 scan:4\n");
    for command in [
        "merge --use-md5 old -o old",
        "match old ir -o new",
        "merge --use-md5 expected -o expected",
        "merge expected -o expected",
    ] {
        dir.sampleprof(command).assert_success();
    }
    assert_eq!(dir.read("new"), dir.read("expected"));
}

#[test]
fn functions_outside_ir_are_unchanged() {
    let dir = TestDirectory::new();
    for (seed, kind) in (0..).zip(random::ProfileKind::all()) {
        let mode = LocationMode::from_has_probes(kind.has_probes);
        dir.write("unit.ll", ir::build_module("unrelated: 1 2=main", mode));
        dir.write("old", random::generate_profile(seed, kind));
        dir.sampleprof("match old unit.ll -o new")
            .assert_success()
            .assert_stderr_contains("no sample in the profile");
        assert_eq!(
            dir.read("new"),
            dir.sampleprof("merge old").assert_success().stdout,
            "{kind:?}"
        );
    }
}

#[test]
fn result_is_complete_and_independent_of_thread_count() {
    let dir = TestDirectory::new();
    let description =
        "main: 1=f 2 3=fo 4=new\nstatic new: 1=foo 2=Bar\nf: 1 2=* 3=fo\n_Z3bazv: 1 2=zeta";
    for (seed, kind) in (0..).zip(random::ProfileKind::all()) {
        dir.write(
            "ir/unit.ll",
            ir::build_module(description, LocationMode::from_has_probes(kind.has_probes)),
        );
        let old = random::generate_profile(seed, kind);
        refit_in_directory(&dir, "--algorithm=llvm", &old);
        assert_eq!(refit_in_directory(&dir, "-j1", &old), refit_in_directory(&dir, "-j3", &old));
    }
}
