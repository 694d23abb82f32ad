//! Fractional weights: the exact sum is rounded once, toward zero.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::random::{self, ProfileKind};

use crate::{format_padding, run_command};

#[test]
fn mean_of_equal_hosts_equals_the_host() {
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        let directory =
            TestDirectory::with_files(&[("text", &random::generate_profile(seed, kind))]);
        run_command(&directory, "merge text -o binary");
        directory.write("list", "1/100,text\n0.01,binary\n".repeat(50));
        let mean = run_command(&directory, "merge --text -f list");
        assert_eq!(mean, run_command(&directory, "merge --text text"), "{kind:?}");
    }
}

#[test]
fn weighted_sum_is_exact_across_batches() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    // The second set has no common denominator that fits in 64 bits.
    for denominators in [[3, 10, 7], [10_000_019, 10_000_079, 10_000_103u128]] {
        let directory = TestDirectory::with_files(&[("padding", &format_padding(""))]);
        let common: u128 = denominators.iter().product();
        let (mut list, mut exact_sum) = (String::new(), 0);
        for index in 0..130 {
            let (numerator, count) = (rng.random_range(1..100), rng.random_range(0..1 << 40));
            let denominator = denominators[index % 3];
            directory.write(&index.to_string(), format!("f:{count}:0\n 1: {count} g:{count}\n"));
            list += &format!("{numerator}/{denominator},{index}\npadding\n");
            exact_sum += count * numerator * (common / denominator);
        }
        directory.write("list", list);
        let sum = exact_sum / common;
        let actual = run_command(&directory, "merge --text --function=^f$ -f list");
        assert_eq!(actual, format!("f:{sum}:0\n 1: {sum} g:{sum}\n"));
    }
}

#[test]
fn mean_of_maximum_counts_does_not_overflow() {
    let host = format!("f:{0}:{0}\n 1: {0}\n", u64::MAX);
    let directory =
        TestDirectory::with_files(&[("host", &host), ("list", &"1/3,host\n".repeat(3))]);
    let merge = directory.sampleprof("merge --text -f list");
    assert_eq!(merge.assert_success().assert_stderr_empty().stdout_text(), host);
}

#[test]
fn total_stays_the_sum_of_its_rounded_parts() {
    let profile = "f:15:3\n 1: 3 a:3 b:2\n 2: 5\n 3: g:7\n  1: 3\n  2: 4\nh:100:0\n 1: 3\n";
    let expected = "h:49:0\n 1: 1\nf:6:1\n 1: 1 a:1 b:1\n 2: 2\n 3: g:3\n  1: 1\n  2: 2\n";
    let directory = TestDirectory::with_files(&[("in", profile)]);
    assert_eq!(run_command(&directory, "merge --text --weighted-input=0.5,in"), expected);
    assert_eq!(run_command(&directory, "edit --scale=0.5 in"), expected);
}

#[test]
fn repeated_decay_removes_the_function_and_its_symbol() {
    let directory = TestDirectory::with_files(&[
        ("old", "gone:20:10\n 1: 20\nunsampled:0:0\n 1: 0\n"),
        ("today", "live:10:1\n 1: 10\n"),
        ("symbols", "cold\ngone\nlive\nunsampled\n"),
    ]);
    run_command(&directory, "merge old --prof-sym-list=symbols -o total");
    for _ in 0..20 {
        run_command(&directory, "merge --weighted-input=0.99,total today -o total");
    }
    let shown = run_command(&directory, "show --show-prof-sym-list total");
    assert!(!shown.contains("gone"), "{shown}");
    assert!(shown.contains("Function: unsampled") && shown.ends_with("cold\nlive\nunsampled\n"));
}

#[test]
fn normalizing_removes_a_function_without_samples_and_its_symbol() {
    let directory = TestDirectory::with_files(&[
        ("text", "f:1000:0\n 1: 1000\ng:1:0\n 1: 1\n"),
        ("symbols", "f\ng\n"),
    ]);
    run_command(&directory, "merge text --prof-sym-list=symbols -o in");
    run_command(&directory, "edit in --normalize=10 -o out");
    assert_eq!(run_command(&directory, "merge --text out"), "f:10:0\n 1: 10\n");
    assert!(run_command(&directory, "show --show-prof-sym-list out").ends_with("=\nf\n"));
}
