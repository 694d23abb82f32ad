//! Every profile that a command writes is complete, and passes `check`.

use std::env;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sampleprof::{Format, GcovVersion, Profile, WriteOptions};
use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::random::{self, FUNCTION_NAMES, ProfileKind};

use crate::run_command;

const FORMATS: &str = "--extbinary --extbinary --extbinary --sample --text --binary --compbinary --gcc \
    --gcov-version=1 --gcov-version=3 --gcov-version=407 --sample-profile-format-version=100 \
    --sample-profile-format-version=101 --sample-profile-format-version=102 \
    --sample-profile-format-version=104 --extbinary-composite-prof";
const OUTPUT_FLAGS: &str = "--use-md5 --use-md5 --compress-all-sections --split-layout --gen-partial-profile \
    --md5-indexed-tables --md5-prof-sym-list --extbinary-write-vtable-type-prof --profile-isfs \
    --gcov-keep-discriminators --profile-summary-contextless=0 --output-size-limit=700 \
    --fs-discriminator-pass=Base";
const MERGE_FLAGS: &str = "b --weighted-input=1/3,b --weighted-input=0.0001,b --function=^foo$ \
    --function=^none$ --no-function=^main$ --convert-sample-profile-layout=flat \
    --convert-sample-profile-layout=nest --generate-merged-base-profiles --sample-merge-cold-context \
    --sample-trim-cold-context --prof-sym-list=symbols --remapping-file=names";
const EDIT_FLAGS: &str = "--remove=^foo$ --max-inline-depth=1 --max-inlinees-per-site=1 --max-call-targets=1 \
    --keep-hottest=2 --scale=0.01 --normalize=1000 --drop-zeros --remove-identical=2";

#[test]
fn every_written_profile_passes_check() {
    let round_count = env::var("SAMPLEPROF_CHECK_ROUNDS").map_or(4, |text| text.parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (mut attempt_count, mut written_count) = (0, 0);
    for (seed, kind) in (0..).zip((0..round_count).flat_map(|_| ProfileKind::all())) {
        let directory = TestDirectory::with_files(&[
            ("a", &random::generate_profile(2 * seed, kind)),
            ("b", &random::generate_profile(2 * seed + 1, kind)),
            ("symbols", &FUNCTION_NAMES.join("\n")),
            ("names", "zeta aardvark\n"),
        ]);
        let mut input = "a";
        for _ in 0..10 {
            let (command, flags) =
                *[("merge", MERGE_FLAGS), ("edit", EDIT_FLAGS)].choose(&mut rng).unwrap();
            let mut arguments = format!("{command} {input} --checksum-conflict=hottest -o out");
            for (flags, max_count) in [(flags, 3), (OUTPUT_FLAGS, 3), (FORMATS, 1)] {
                let flags: Vec<_> = flags.split_whitespace().collect();
                let count = rng.random_range(0..=max_count);
                arguments.extend(flags.sample(&mut rng, count).flat_map(|flag| [" ", flag]));
            }
            let target = rng.random_bool(0.3).then(|| rng.random_range(5..=24));
            let target =
                target.map_or_else(String::new, |release| format!("--target-llvm={release}"));
            let output = directory.sampleprof(&format!("{arguments} {target}")).run();
            assert!(matches!(output.exit_code, Some(0 | 1)), "{output}");
            attempt_count += 1;
            if output.exit_code == Some(0) {
                written_count += 1;
                let check = directory.sampleprof(&format!("check out {target}")).run();
                assert_eq!(check.exit_code, Some(0), "seed {seed}: {output}\n{check}");
                // The next command sometimes starts from this encoding.
                input = ["a", "out"].choose(&mut rng).unwrap();
            }
        }
    }
    assert!(written_count > attempt_count / 3, "{written_count} of {attempt_count}");
}

#[test]
fn empty_text_output_round_trips() {
    let directory =
        TestDirectory::with_files(&[("in", "f:1:1\n 1: 1\n"), ("comment", "# no samples\n")]);
    run_command(&directory, "merge --text --function=none in -o empty");
    assert_eq!(directory.read_text("empty"), "# sampleprof: empty\n");
    assert_eq!(run_command(&directory, "merge --text empty in"), "f:1:1\n 1: 1\n");
    (directory.sampleprof("merge comment").assert_failure())
        .assert_stderr_contains("the profile is empty");
}

#[test]
fn nesting_keeps_the_other_targets_of_a_line() {
    let directory = TestDirectory::with_files(&[(
        "in",
        "[main]:100:1\n 2: 100 f:100 g:40\n[main:2 @ f]:500:100\n 1: 500\n",
    )]);
    let nested = run_command(&directory, "merge --text --convert-sample-profile-layout=nest in");
    assert_eq!(nested, "main:500:1\n 2: 0 g:40\n 2: f:500\n  1: 500\n");
}

#[test]
fn write_options_report_the_implied_format() {
    let create = WriteOptions::default;
    let profile = Profile::from_bytes("f:1:1\n 1: 1\n").unwrap();
    for (options, expected) in [
        (&mut create(), Format::ExtBinary),
        (create().set_gcov_version(GcovVersion::V3), Format::Gcc),
        (create().set_format_version(102), Format::RawBinary),
        (create().set_target_llvm(13), Format::RawBinary),
        (create().set_target_llvm(13).set_use_md5(true), Format::ExtBinary),
    ] {
        assert_eq!(options.format(), expected);
        assert_eq!(profile.output_format(options).unwrap(), expected);
    }
}
