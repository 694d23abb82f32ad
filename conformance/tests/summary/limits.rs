//! Tests of output size limits and pruning strategies.

use std::cell::Cell;
use std::fs;

use sampleprof::pruning::{Budget, Exact, Failure, Inventory, Llvm, Samples, Strategy};
use sampleprof::{Arena, Error, Format, GcovVersion, Profile, WriteOptions};
use sampleprof_conformance::profiles::{encode_profile, recompute_totals, sum_body_samples};
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, compare, corpus, prerequisites};

/// Keeps the `count` hottest functions of `profile`, without using the pruning code.
fn keep_hottest(profile: &Profile, count: usize) -> Profile {
    let mut indexes = 0..;
    profile.retain(|_| indexes.next() < Some(count)).unwrap()
}

/// Asserts that `kept` has the hottest functions of `unpruned`, and that one more exceeds `limit`.
#[track_caller]
fn assert_longest_prefix(kept: &Profile, unpruned: &Profile, options: &WriteOptions, limit: u64) {
    let count = kept.functions().len();
    assert!(
        encode_profile(kept, options) == encode_profile(&keep_hottest(unpruned, count), options)
    );
    assert!(encode_profile(&keep_hottest(unpruned, count + 1), options).len() as u64 > limit);
}

/// Returns two metrics: the sum of the function totals, and the sum of the line counts.
fn count_samples(profile: &Profile) -> [u64; 2] {
    let totals = profile.functions().iter().map(|entry| entry.total);
    [totals.sum(), profile.summary().total]
}

/// Cases in which the `samples` strategy discards slightly more than half as many samples as LLVM:
/// the profile, the limit in percent, and the metric index.
const LOSS_EXCEPTIONS: [(&str, u64, usize); 2] =
    [("libjpeg_arm64.2025-03-14.afdo", 60, 0), ("liblog.2024-05-08.afdo", 20, 1)];

#[test]
fn strategies_match_or_beat_llvm_on_production_profiles() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    for entry in corpus::list_production_profiles().unwrap_or_default() {
        let (dir, options) = (TestDirectory::new(), WriteOptions::default());
        let name = dir.copy_file(&entry.path);
        let unpruned = Profile::open(&entry.path).unwrap();
        for percent in [20, 60] {
            let limit = encode_profile(&unpruned, &options).len() as u64 * percent / 100;
            let merge = format!("merge --sample {name} --output-size-limit={limit}");
            let [by_exact, by_llvm, by_samples] = ["exact", "llvm", "samples"].map(|strategy| {
                let file = dir.sampleprof(&merge).args(["--prune", strategy]).run().stdout;
                assert!(file.len() as u64 <= limit, "{merge} {strategy}");
                file
            });
            let llvm_output = dir.command(&llvm, &merge).args(["-o", "expected"]).run();
            if llvm_output.exit_code != Some(0) {
                llvm_output.assert_stderr_contains("Too much profile data");
                continue;
            }
            compare::check_same_bytes(&by_llvm, &dir.read("expected")).unwrap();

            let by_llvm = Profile::from_bytes(by_llvm).unwrap();
            let by_exact = Profile::from_bytes(by_exact).unwrap();
            assert_longest_prefix(&by_exact, &unpruned, &options, limit);
            assert!(by_exact.functions().len() >= by_llvm.functions().len());

            let by_samples = Profile::from_bytes(by_samples).unwrap();
            let [all, kept, llvm_kept] = [&unpruned, &by_samples, &by_llvm].map(count_samples);
            for metric in 0..2 {
                let [loss, llvm_loss] = [kept, llvm_kept].map(|kept| all[metric] - kept[metric]);
                let max_loss_percent =
                    if LOSS_EXCEPTIONS.contains(&(name, percent, metric)) { 52 } else { 50 };
                assert!(
                    100 * loss <= max_loss_percent * llvm_loss,
                    "{merge}: discarded {loss} samples, LLVM {llvm_loss}"
                );
            }
        }
    }
}

#[test]
fn llvm_strategy_matches_llvm_bytes() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    let formats = ["--text", "--binary", "--extbinary", "--use-md5", "--split-layout"];
    let mut compared_count = 0;
    for (seed, flags) in (0..30).zip(formats.iter().cycle()) {
        dir.write("in", random::generate_profile(seed, ProfileKind::PLAIN));
        let merge = format!("merge --sample in {flags}");
        let size = dir.sampleprof(&merge).assert_success().stdout.len();
        let merge = format!("{merge} --output-size-limit={}", size * 4 / 5);
        if dir.command(&llvm, &merge).args(["-o", "expected"]).run().exit_code == Some(0) {
            let actual = dir.sampleprof(&merge).arg("--prune=llvm").assert_success();
            compare::check_same_bytes(&actual.stdout, &dir.read("expected")).unwrap();
            compared_count += 1;
        }
    }
    assert!(compared_count >= 15, "LLVM wrote only {compared_count} profiles");
}

/// Returns options for every format, and for each setting that changes the encoding.
fn list_encodings() -> Vec<WriteOptions> {
    let extensible = WriteOptions::default;
    vec![
        WriteOptions::new(Format::Text),
        WriteOptions::new(Format::RawBinary),
        WriteOptions::new(Format::CompactBinary),
        WriteOptions::new(Format::Gcc),
        (WriteOptions::new(Format::Gcc).set_gcov_version(GcovVersion::V3)).clone(),
        extensible().set_target_llvm(11).clone(),
        extensible(),
        extensible().set_compress_all_sections(true).clone(),
        extensible().set_split_layout(true).clone(),
        extensible().set_composite(true).clone(),
        extensible().set_use_md5(true).clone(),
        extensible().set_use_md5(true).set_md5_indexed_tables(true).clone(),
    ]
}

#[test]
fn every_kind_and_encoding_respects_limit() {
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        let profile = Profile::from_bytes(random::generate_profile(seed, kind)).unwrap();
        for options in list_encodings() {
            let mut unpruned = Vec::new();
            if let Err(error) = profile.write_to(&mut unpruned, &options) {
                // Some encodings cannot represent some kinds of profile.
                assert_ne!(kind, ProfileKind::PLAIN, "{error}");
                continue;
            }
            let size = unpruned.len() as u64;
            for strategy in [&Exact as &dyn Strategy, &Llvm, &Samples] {
                let prune_to = |limit| profile.prune_to(limit, &options, strategy);
                assert_eq!(encode_profile(&prune_to(size).unwrap().profile, &options), unpruned);
                let Err(Error::TooSmallLimit { minimum_size, .. }) = prune_to(1) else {
                    panic!("expected TooSmallLimit for a limit of 1 byte")
                };
                for limit in [minimum_size, minimum_size.midpoint(size), minimum_size.max(size - 1)]
                {
                    let pruned = prune_to(limit).unwrap();
                    let file = encode_profile(&pruned.profile, &options);
                    assert!(file.len() as u64 == pruned.size && pruned.size <= limit);
                    assert!(!Profile::from_bytes(file).unwrap().is_empty());
                }
            }
            if let Ok(pruned) = profile.prune_to(size * 9 / 10, &options, &Exact) {
                assert_longest_prefix(&pruned.profile, &profile, &options, size * 9 / 10);
            }
        }
    }
}

/// Counts the trials of [`Exact`].
struct TrialCounter(Cell<usize>);

impl Strategy for TrialCounter {
    fn choose(&self, inventory: &Inventory, budget: &mut Budget) -> Result<Vec<u32>, Failure> {
        let (limit, empty_size, whole_size) =
            (budget.limit(), budget.size_of(&[])?, budget.whole_size());
        let mut trial = |kept: &[u32]| {
            self.0.set(self.0.get() + 1);
            budget.size_of(kept)
        };
        Exact.choose(inventory, &mut Budget::new(limit, empty_size, whole_size, &mut trial))
    }
}

#[test]
fn exact_strategy_needs_at_most_four_trials() {
    for entry in corpus::list_production_profiles().unwrap_or_default() {
        let profile = Profile::open(&entry.path).unwrap();
        for options in
            [Format::ExtBinary, Format::Text, Format::CompactBinary].map(WriteOptions::new)
        {
            let (limit, trials) =
                (encode_profile(&profile, &options).len() * 9 / 10, TrialCounter(0.into()));
            profile.prune_to(limit as u64, &options, &trials).unwrap();
            assert!(trials.0.get() <= 4, "{entry:?}: {} trials", trials.0.get());
        }
    }
}

#[test]
fn dropped_inlinees_are_subtracted_from_caller_totals() {
    let cold = "cold_and_with_a_name_that_is_very_long";
    let text = format!(
        "main:1111:1\n 1: 100\n 2: hot:1011\n  1: 1000\n  2: {cold}:11\n   1: 10\n   2: leaf:1\n    1: 1\n"
    );
    let dir = TestDirectory::new();
    let merge = dir.sampleprof("merge - --text --output-size-limit=60 --prune=samples");
    let output = merge.stdin(text).assert_success();
    assert_eq!(output.stdout_text(), "main:1100:1\n 1: 100\n 2: hot:1000\n  1: 1000\n");
    output.assert_stderr_contains("kept 1 of 1 functions and 99.00% of the samples, in 43 bytes");
}

#[test]
fn pruning_keeps_totals_consistent() {
    let Some(entries) = corpus::list_production_profiles() else {
        return;
    };
    let summed = recompute_totals(&Profile::open(&entries[0].path).unwrap());
    let options = WriteOptions::default();
    let pruned = summed.prune_to(20_000, &options, &Samples).unwrap();
    let (pruned, mut arena) = (pruned.profile, Arena::default());
    for entry in pruned.functions() {
        let function = pruned.decode(entry, &mut arena);
        function.walk(&arena, &mut |function| {
            assert_eq!(function.total, sum_body_samples(function, &arena));
        });
    }
}

#[test]
fn large_cold_function_does_not_evict_hot_functions() {
    let Some(case) = prerequisites::find_shared_path("cases/size-limit-overshoot") else {
        return;
    };
    let dir = TestDirectory::with_copy_of(&case);
    let output = dir.sampleprof("merge --text --output-size-limit=400 in.txt").assert_success();
    assert_eq!(output.stdout_text().matches("hot").count(), 20);
    output.assert_stderr_contains("kept 20 of 21 functions").assert_stderr_contains("in 392 bytes");
}

#[test]
fn limit_below_minimum_size_is_rejected() {
    let dir = TestDirectory::new();
    dir.write("in", "hottest:9:1\n 1: 9\nf:1:1\n 1: 1\n").write("out", "old output");
    let merge = |flags| dir.sampleprof(&format!("merge in --text -o out {flags}"));
    let output = merge("--output-size-limit=17").assert_failure();
    output.assert_stderr_contains(
        "size limit of 17 bytes is below the minimum output size of 18 bytes",
    );
    let output = merge("--output-size-limit=11 --prune=samples").assert_failure();
    output.assert_stderr_contains("the minimum output size of 12 bytes");
    merge("--prune=samples").assert_failure().assert_stderr_contains("--output-size-limit");
    assert_eq!(dir.read_text("out"), "old output");

    merge("--output-size-limit=0").assert_success().assert_stderr_empty();
    assert_eq!(dir.read("out"), fs::read(dir.path("in")).unwrap());
}
