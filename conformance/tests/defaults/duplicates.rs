//! The samples of inlinees with attribute 4 (`ContextDuplicatedIntoBase`) count exactly once.

use sampleprof::Profile;
use sampleprof_conformance::TestDirectory;

use crate::run_command;

/// Nesting replaces the two calls, which leaves 10 + 200 + 400 samples.
const CONTEXTS: &str = "[main]:110:1\n 1: 10\n 2: 100 f:100\n\
                        [main:2 @ f]:250:100\n 1: 100\n 2: 100\n 3: 50 g:50\n\
                        [main:2 @ f:3 @ g]:400:50\n 1: 50\n 2: 350\n";

/// Nests [`CONTEXTS`] into `plain`, and with merged base profiles into `based`.
fn create_nested_profiles() -> TestDirectory {
    let directory = TestDirectory::with_files(&[("contexts", CONTEXTS)]);
    let nest = "merge --convert-sample-profile-layout=nest contexts";
    run_command(&directory, &format!("{nest} -o plain"));
    run_command(&directory, &format!("{nest} --generate-merged-base-profiles -o based"));
    directory
}

/// Runs `command`, and returns the total count of its output.
fn count_samples(directory: &TestDirectory, command: &str) -> u64 {
    run_command(directory, &format!("{command} -o out"));
    run_command(directory, "check out");
    let profile = Profile::open(directory.path("out")).unwrap();
    profile.summary().total
}

#[test]
fn format_without_attributes_omits_duplicated_samples() {
    let directory = create_nested_profiles();
    let expected = run_command(&directory, "merge --text plain");
    for flags in ["--binary", "--gcc", "--target-llvm=13", "--target-llvm=12 --extbinary"] {
        assert_eq!(count_samples(&directory, &format!("merge based {flags}")), 610);
        assert_eq!(run_command(&directory, "merge --text out"), expected, "{flags}");
    }
}

#[test]
fn flattening_skips_duplicated_samples() {
    let directory = create_nested_profiles();
    let flatten = "merge --text --convert-sample-profile-layout=flat";
    let actual = run_command(&directory, &format!("{flatten} based"));
    assert_eq!(actual, run_command(&directory, &format!("{flatten} plain")));
    assert!(actual.starts_with("g:400:50\n"), "{actual}");
}

#[test]
fn merging_duplicated_with_regular_inlinees_counts_both() {
    let directory = create_nested_profiles();
    for inputs in ["--weighted-input=100,plain based", "based --weighted-input=100,plain"] {
        assert_eq!(count_samples(&directory, &format!("merge {inputs}")), 101 * 610);
        assert_eq!(count_samples(&directory, "merge out --binary"), 101 * 610);
    }
}

#[test]
fn removing_a_base_profile_makes_its_copies_count() {
    let directory = create_nested_profiles();
    for command in ["merge --function=main", "merge --no-function=^f$", "edit --keep-hottest=1"] {
        assert_eq!(count_samples(&directory, &format!("{command} based")), 610, "{command}");
    }
}

#[test]
fn edited_copies_still_count_once() {
    // `main` keeps `g` in its first copy of `f`, but the base profile of `f` keeps `h`.
    let contexts = "[main]:10:1\n 1: 10\n[main:2 @ f]:7:1\n 1: 7\n[main:2 @ f:2 @ g]:50:1\n 1: 50\n\
                    [main:3 @ f]:7:1\n 1: 7\n[main:3 @ f:2 @ h]:90:1\n 1: 90\n";
    let directory = TestDirectory::with_files(&[("contexts", contexts)]);
    let nest = "--convert-sample-profile-layout=nest --generate-merged-base-profiles";
    run_command(&directory, &format!("merge {nest} contexts -o based"));
    for (edit, expected) in [("--max-inlinees-per-site=1", 164), ("--normalize=1000", 1000)] {
        assert_eq!(count_samples(&directory, &format!("edit based {edit}")), expected);
        assert_eq!(count_samples(&directory, "merge out --binary"), expected, "{edit}");
    }
}
