//! The memory of a report is not proportional to name length times reference count.

use sampleprof::{Name, Profile};
use sampleprof_conformance::TestDirectory;

/// Less than the 64 MiB that each test would need to copy a name for each reference.
const DATA_LIMIT_KIB: usize = 48 << 10;
const REFERENCE_COUNT: usize = 256;
const NAME_BYTES: usize = 256 << 10;

/// Saves the profiles `a` and `b`, which `create_text` builds from different counts, with the name
/// `long` extended to [`NAME_BYTES`]. Then runs each of `commands` within the memory limit.
#[track_caller]
fn assert_bounded_memory(create_text: impl Fn(u64) -> String, commands: &[&str]) {
    let (dir, long_name) = (TestDirectory::new(), "x".repeat(NAME_BYTES));
    for (file, count) in [("a", 5), ("b", 9)] {
        let profile = Profile::from_bytes(create_text(count)).unwrap();
        let names = profile.names().iter().map(|name| match name {
            Name::Text(b"long") => Name::from(&*long_name),
            _ => name,
        });
        let profile = profile.rename(names).unwrap();
        profile.save(dir.path(file), &Default::default()).unwrap();
    }
    for command in commands {
        let limit = format!("ulimit -d {DATA_LIMIT_KIB}");
        dir.shell(&format!("{limit}; sampleprof {command} -j1 > /dev/null")).assert_success();
    }
}

#[test]
fn repeated_call_target_is_not_copied() {
    let create_text = |count| {
        let lines = (0..REFERENCE_COUNT).map(|line| format!(" {line}: 9 long:{count} other:1\n"));
        format!("main:1:1\n{}", lines.collect::<String>())
    };
    assert_bounded_memory(
        create_text,
        &["top a main", "merge a --text", "show a", "show a --json", "diff a b -n 0 --threshold=0"],
    );
}

#[test]
fn name_in_many_contexts_is_not_copied() {
    let create_text = |count| {
        let contexts =
            (0..REFERENCE_COUNT).map(|line| format!("[long:{line} @ f]:{count}:1\n 1: {count}\n"));
        contexts.collect()
    };
    assert_bounded_memory(
        create_text,
        &[
            "show a --hot-func-list",
            "overlap a b --value-cutoff=0",
            "merge a --text",
            "top a f",
            "report a b",
        ],
    );
}

#[test]
fn name_in_deep_inline_stack_is_not_copied() {
    let create_text = |count| {
        let inlinees = (1..=REFERENCE_COUNT).map(|depth| format!("{:depth$}1: long:{count}\n", ""));
        let leaf_line = format!("{:REFERENCE_COUNT$} 1: {count}\n", "");
        format!("main:1:1\n{}{leaf_line}", inlinees.collect::<String>())
    };
    assert_bounded_memory(
        create_text,
        &["report a --folded", "report a b", "merge a --text", "show a"],
    );
}
