//! The `merge` command lines of production pipelines and of LLVM's own tests.

use std::fs;

use sampleprof_conformance::{DifferentialTest, corpus};

/// Asserts that the merge matches LLVM's, and saves its output as `name` for later steps.
#[track_caller]
fn compare_and_save(test: &DifferentialTest, name: &str, arguments: &str) {
    test.assert_matches_llvm(arguments);
    test.dir.write(name, test.dir.read("actual"));
}

#[test]
fn chromeos_and_kernel_pipelines_match_llvm() {
    let (Some(test), Some(files)) = (DifferentialTest::new(), corpus::list_production_profiles())
    else {
        return;
    };
    let liblog_files = files.iter().filter(|file| file.path.to_string_lossy().contains("liblog."));
    for (name, file) in ["field", "benchmark"].into_iter().zip(liblog_files) {
        test.dir.write(name, fs::read(&file.path).unwrap());
    }
    // Only one has flow-sensitive discriminators, and LLVM uses the flag of the last input.
    compare_and_save(
        &test,
        "mixed",
        "-profile-isfs -weighted-input=75,field -weighted-input=25,benchmark --extbinary",
    );
    compare_and_save(&test, "edited", "-text mixed");
    // LLVM reads sampleprof's text but ignores the flag comment, so it needs `-profile-isfs`.
    test.assert_matches_llvm("-profile-isfs edited --extbinary");

    compare_and_save(&test, "sum", "-profile-isfs mixed field");
    test.dir.sampleprof("merge -profile-isfs -o mixed mixed field").assert_success();
    assert_eq!(test.dir.read("mixed"), test.dir.read("sum"));
}

#[test]
fn llvm_test_command_lines_match_llvm() {
    let Some(test) = DifferentialTest::with_llvm_test_inputs() else { return };
    let plain = "sample-profile.proftext";
    compare_and_save(&test, "raw", &format!("{plain} --binary"));
    compare_and_save(&test, "hashed", &format!("--extbinary --use-md5 {plain}"));
    compare_and_save(&test, "split", &format!("--extbinary --split-layout {plain}"));
    compare_and_save(
        &test,
        "one",
        &format!("-extbinary -prof-sym-list=profile-symbol-list-1.text {plain}"),
    );
    compare_and_save(
        &test,
        "two",
        &format!("-compress-all-sections -prof-sym-list=profile-symbol-list-2.text {plain}"),
    );
    compare_and_save(&test, "nested", "--extbinary sample-flatten-profile.proftext");
    compare_and_save(&test, "probes", "--extbinary pseudo-probe-profile.proftext");

    let cold = "--text cs-sample.proftext --sample-merge-cold-context";
    let flat = "--convert-sample-profile-layout flat --text";
    let weighted = "-text -weighted-input=3,weight-sample-bar.proftext";
    for arguments in [
        format!("--text {plain} raw"),
        format!("{plain} --text --function _Z3.* --no-function fooi$"),
        format!("{plain} --text --no-function main"),
        "hashed --text --function _Z3fooi".into(),
        "cs-sample.proftext --text --function main.*@.*_Z5funcBi".into(),
        "--text --split-layout split".into(),
        "--text split-layout.profdata".into(),
        "-extbinary one two".into(),
        "-extbinary --drop-profile-symbol-list one two".into(),
        "--text probes pseudo-probe-profile.proftext".into(),
        "--text sample-empty-lines.proftext".into(),
        "--text sample-nametable-after-samples.profdata".into(),
        format!("--text {plain} -r sample-remap.remap"),
        "sample-fs.proftext -profile-isfs -fs-discriminator-pass=Base --binary".into(),
        "sample-fs.proftext -profile-isfs --extbinary".into(),
        format!("{cold} --profile-summary-cold-count 500"),
        format!("{cold} --sample-trim-cold-context --profile-summary-cold-count 500"),
        format!("{cold} --sample-trim-cold-context --profile-summary-cutoff-cold 990000"),
        format!("{flat} sample-flatten-profile.proftext"),
        format!("{flat} sample-flatten-profile-cs.proftext"),
        format!("{flat} nested"),
        format!("{weighted} -weighted-input=5,weight-sample-foo.proftext"),
    ] {
        test.assert_matches_llvm(&arguments);
    }
}

#[test]
fn llvm_test_diagnostics_are_reproduced() {
    let Some(DifferentialTest { dir, .. }) = DifferentialTest::with_llvm_test_inputs() else {
        return;
    };
    let overflow = "merge --sample overflow-sample.proftext -o out";
    let twice = dir.sampleprof(overflow).arg("overflow-sample.proftext");
    twice.assert_success().assert_stderr_contains(": main: Counter overflow");
    assert!(!dir.sampleprof(overflow).assert_success().stderr.contains(": main: "));

    let merge = |argument| dir.sampleprof("merge -sample -o out").arg(argument).assert_failure();
    merge("sample-remap.remap")
        .assert_stderr_contains("sample-remap.remap: Unrecognized sample profile encoding format");
    merge("-weighted-input=3,absent.proftext")
        .assert_stderr_contains("absent.proftext: No such file or directory");
    merge("-text").assert_stderr_contains("no input files specified");
}
