//! Algebraic properties of `merge`, tested on seeded random profiles without LLVM.

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, convert_profile, convert_to_text};

/// Pairs each profile kind with `round_count` seeds, starting at `first_seed`.
fn generate_cases(first_seed: u64, round_count: usize) -> impl Iterator<Item = (u64, ProfileKind)> {
    (first_seed..).zip((0..round_count).flat_map(|_| ProfileKind::all()))
}

/// Creates `input_count` random profiles in files named `0`, `1` and so on.
fn create_random_inputs(input_count: u64, seed: u64, kind: ProfileKind) -> TestDirectory {
    let dir = TestDirectory::new();
    for index in 0..input_count {
        dir.write(&index.to_string(), random::generate_profile(seed << 16 | index, kind));
    }
    dir
}

fn run_merge(dir: &TestDirectory, arguments: &str) -> Vec<u8> {
    let merge = dir.sampleprof(&format!("merge {arguments}"));
    merge.assert_success().stdout
}

#[test]
fn every_encoding_round_trips() {
    for (seed, kind) in generate_cases(0, 3) {
        let profile = random::generate_profile(seed, kind);
        let expected = convert_profile("", profile.clone());
        let encodings = [
            ("--extbinary", true),
            ("--text", true),
            ("--compress-all-sections", true),
            ("--split-layout", !kind.has_contexts),
            ("--binary", kind == ProfileKind::PLAIN),
        ];
        for (encoding, _) in encodings.iter().filter(|(_, is_supported)| *is_supported) {
            let actual = convert_profile("", convert_profile(encoding, profile.clone()));
            assert!(actual == expected, "seed {seed}, {encoding}");
        }
    }
}

#[test]
fn hashed_names_round_trip_through_text() {
    for (seed, kind) in generate_cases(100, 1) {
        let hashed = convert_profile("--use-md5", random::generate_profile(seed, kind));
        let actual = convert_profile("", convert_to_text(hashed.clone()));
        assert!(actual == convert_profile("", hashed), "seed {seed}");
    }
}

#[test]
fn integer_weight_equals_repeated_input() {
    for (seed, kind) in generate_cases(200, 1) {
        let dir = create_random_inputs(2, seed, kind);
        let weighted = run_merge(&dir, "0 --weighted-input=3,1");
        assert!(weighted == run_merge(&dir, "0 1 1 1"), "seed {seed}");
    }
}

#[test]
fn merge_is_commutative() {
    for (seed, kind) in generate_cases(300, 1) {
        let dir = create_random_inputs(3, seed, kind);
        assert!(run_merge(&dir, "0 1 2") == run_merge(&dir, "2 0 1"), "seed {seed}");
    }
}

#[test]
fn merge_is_associative() {
    for (seed, kind) in generate_cases(400, 1) {
        let dir = create_random_inputs(5, seed, kind);
        run_merge(&dir, "0 1 -o left");
        run_merge(&dir, "2 3 --text -o right");
        run_merge(&dir, "right 4 --compress-all-sections -o right");
        let tree = run_merge(&dir, "left right");
        assert!(tree == run_merge(&dir, "0 1 2 3 4"), "seed {seed}");
    }
}

#[test]
fn hashes_merge_with_names_at_every_depth() {
    for (seed, kind) in generate_cases(500, 1) {
        let dir = create_random_inputs(2, seed, kind);
        run_merge(&dir, "0 --use-md5 -o hashed");
        // Names keep their order when first hashed, so compare after a second pass.
        let expected = convert_to_text(run_merge(&dir, "0 1 --use-md5"));
        assert_eq!(convert_to_text(run_merge(&dir, "hashed 1")), expected, "seed {seed}");
        assert_eq!(convert_to_text(run_merge(&dir, "1 hashed")), expected, "seed {seed}");
    }
}

#[test]
fn output_is_independent_of_thread_count() {
    for kind in [ProfileKind::VTABLES, ProfileKind::CSSPGO] {
        // Enough functions to be split across threads.
        let generate_large_profile = |first_seed: u64| -> String {
            let part = |seed| {
                random::generate_profile(seed, kind).replace("o", &format!("o{}", seed % 700))
            };
            (first_seed..first_seed + 1000).map(part).collect()
        };
        let dir = TestDirectory::new();
        dir.write("a", generate_large_profile(0)).write("b", generate_large_profile(500));
        run_merge(&dir, "b -o b");
        for flags in ["--extbinary", "--text", "--use-md5 --compress-all-sections"] {
            let merge_with_threads =
                |thread_count| run_merge(&dir, &format!("a b {flags} -j {thread_count}"));
            let expected = merge_with_threads(1);
            assert!(
                expected == merge_with_threads(2) && expected == merge_with_threads(16),
                "{kind:?}, {flags}"
            );
        }
    }
}

#[test]
fn input_in_later_batch_resolves_checksum_conflict() {
    let format_record =
        |name: &str, total, checksum| format!("{name}:{total}:0\n !CFGChecksum: {checksum}\n");
    let dir = TestDirectory::new();
    // 64 copies of `large` make the inputs span several batches.
    dir.write("large", format_record(&"x".repeat(1 << 20), 1, 1))
        .write("a", format_record("f", 10, 1))
        .write("b", format_record("f", 15, 2));
    let inputs = format!("a b {}a", "large ".repeat(64));
    for policy in ["last", "hottest"] {
        let flags = format!("--text --function=^f$ --checksum-conflict={policy}");
        let actual = run_merge(&dir, &format!("{inputs} {flags}"));
        assert_eq!(actual, format_record("f", 20, 1).as_bytes(), "{policy}");
    }
}

#[test]
fn function_with_many_records_is_summed_completely() {
    let format_record = |count: u64, checksum| {
        let lines = (0..500).map(|line| format!(" {line}: {count} g:{count}\n"));
        let lines: String = lines.collect();
        format!("f:{count}:0\n{lines} !CFGChecksum: {checksum}\n")
    };
    let dir = TestDirectory::new();
    // This many records make the merge compact its pending records before it has decoded all.
    dir.write("a", format_record(1, 1).repeat(40)).write("b", format_record(1, 2).repeat(60));
    assert_eq!(run_merge(&dir, "--text a"), format_record(40, 1).as_bytes());
    for policy in ["first", "last", "hottest"] {
        let actual = run_merge(&dir, &format!("--text --checksum-conflict={policy} a b a"));
        assert_eq!(actual, format_record(80, 1).as_bytes(), "{policy}");
    }
}

#[test]
fn reused_input_is_written_with_canonical_varints() {
    let plain = convert_profile("--binary", "f:5:0\n 1: 5\n");
    // The file ends with the line's count, its target count and the inlinee count.
    let (prefix, suffix) = plain.split_at(plain.len() - 3);
    assert_eq!(suffix, [5, 0, 0]);
    let padded = [prefix, &[0x85, 0x00, 0, 0]].concat();
    assert_eq!(convert_profile("--binary", padded), plain);
}
