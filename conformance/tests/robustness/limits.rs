//! Input that exceeds a limit is rejected quickly, and custom `Limits` apply to every operation.

use std::io;

use sampleprof::diff::Diff;
use sampleprof::show::{self, ShowOptions};
use sampleprof::{
    Arena, BaseProfiles, ChecksumConflict, Draft, Entry, Format, Function, Input, Limits, Line,
    Profile, ProfileFile, ReadOptions, Result, Target, WriteOptions, merge,
};
use sampleprof_conformance::TestDirectory;
use sampleprof_conformance::oversized_inputs::{self, build_nested_text};
use sampleprof_conformance::profiles::encode_profile;

use crate::SMALL;

#[cfg(target_os = "linux")]
#[test]
fn oversized_input_is_rejected_within_resource_limits() {
    let dir = TestDirectory::new();
    for (name, bytes, expected_message) in oversized_inputs::build_oversized_files() {
        dir.write(name, bytes);
        for command in ["merge", "show", "top", "check", "inspect -o /dev/null"] {
            let line = format!("{command} -j2 {name}");
            dir.sampleprof(&line)
                .with_resource_limits()
                .assert_failure()
                .assert_stderr_contains(expected_message);
        }
    }
    dir.write("long", "f".repeat(17 << 20) + ":1:1\n");
    let merge = dir.sampleprof("merge -j2 long").with_resource_limits();
    merge.assert_failure().assert_stderr_contains("long:1: a name is longer than the limit");
    dir.write("in", SMALL);
    let merge = dir.sampleprof("merge -j2 in --prof-sym-list long").with_resource_limits();
    merge.assert_failure().assert_stderr_contains("long:1: a name is longer than the limit");
}

#[cfg(target_os = "linux")]
#[test]
fn duplicate_records_do_not_take_quadratic_time() {
    let dir = TestDirectory::new();
    dir.write("functions", oversized_inputs::build_repeated_function([50_000, 1], [1, 50_000]))
        .write("some", oversized_inputs::build_repeated_function([256, 1], [1, 1]))
        .write("metadata", oversized_inputs::build_repeated_function([1, 50_000], [50_000, 1]));
    let run = |line| dir.sampleprof(line).arg("-j2").with_resource_limits();
    run("merge functions").assert_failure().assert_stderr_contains("limit of 256");
    run("merge --text some").assert_success().assert_stdout_contains("f:256:0");
    let found = run("show --function=f metadata").assert_success();
    found.assert_stdout_contains("CFG checksum 7");
}

/// The file is sparse, and has a different function at the offset truncated to 32 bits.
#[cfg(target_os = "linux")]
#[test]
fn section_offset_may_exceed_32_bits() {
    use std::os::unix::fs::FileExt;

    use sampleprof_conformance::binary_builder::{
        NAME_SECTION, PROFILE_SECTION, encode_file_header,
    };

    let (dir, wrapped_offset, large_offset) = (TestDirectory::new(), 200, (1 << 32) + 200);
    let entries = [[NAME_SECTION, 0, 100, 3], [PROFILE_SECTION, 0, large_offset, 5]];
    let file = std::fs::File::create(dir.path("sparse")).unwrap();
    for (offset, bytes) in [
        (0, &*encode_file_header(&entries)),
        (100, b"\x01f\0"),
        (wrapped_offset, &[1, 0, 1, 0, 0]),
        (large_offset, &[2, 0, 7, 0, 0]),
    ] {
        file.write_all_at(bytes, offset).unwrap();
    }
    let run = |line| dir.sampleprof(line).with_resource_limits().assert_success();
    assert_eq!(run("merge -j2 --text sparse").stdout_text(), "f:7:2\n");
    run("inspect -j2 --json sparse").assert_stdout_contains(&large_offset.to_string());
}

#[test]
fn huge_thread_count_is_accepted() {
    let dir = TestDirectory::new();
    let merge = dir.sampleprof("merge --text -j 100000 -");
    assert_eq!(merge.stdin(SMALL).assert_success().stdout_text(), SMALL);
}

fn options_with_limits(limits: Limits) -> ReadOptions {
    ReadOptions { limits, ..ReadOptions::default() }
}

fn options_with_depth(depth: u32) -> ReadOptions {
    options_with_limits(Limits { depth, ..Limits::default() })
}

fn read_profile(bytes: impl Into<Vec<u8>>, options: ReadOptions) -> Result<Profile> {
    merge(&[Input::bytes("input", bytes.into())], &options.into())
}

/// Runs every operation and format on a profile whose inline depth equals the limit `depth`.
fn assert_operations_succeed_at_depth(depth: u32) {
    let profile = read_profile(build_nested_text(depth), options_with_depth(depth)).unwrap();
    let copied = profile.transform(|function, arena, copy| copy.push(&function, arena));
    let copied = copied.unwrap().retain(|_| true).unwrap();
    assert!(Diff::new([&profile, &copied], None).same);
    assert_eq!(copied.hashed().unwrap().limits().depth, depth);
    let flat = profile.flatten(ChecksumConflict::Error).unwrap();
    assert_eq!(flat.functions().len(), 2);

    let dir = TestDirectory::new();
    let mut encodings = [Format::Text, Format::RawBinary, Format::CompactBinary, Format::Gcc]
        .map(WriteOptions::new)
        .to_vec();
    encodings.push(WriteOptions::default().set_compress_all_sections(true).clone());
    encodings.push(WriteOptions::default().set_composite(true).clone());
    for options in encodings {
        let bytes = encode_profile(&copied, &options);
        let error = read_profile(bytes.clone(), options_with_depth(depth - 1)).unwrap_err();
        assert!(error.to_string().contains("deeper"), "{options:?}: {error}");
        let path = dir.write("file", bytes).path("file");
        let file = ProfileFile::open_with(&path, &options_with_depth(depth)).unwrap();
        let found = file.function("f").unwrap();
        assert_eq!(found.to_text().unwrap().matches(": ").count(), depth as usize);
        for json in [false, true] {
            let options = ShowOptions { json, ..ShowOptions::default() };
            show::show(&file, &options, &mut io::sink()).unwrap();
        }
    }
}

#[test]
fn default_depth_fits_default_stack_size() {
    assert_operations_succeed_at_depth(Limits::default().depth);
}

#[test]
fn raised_depth_limit_applies_to_every_operation() {
    const DEPTH: u32 = 1000;
    let pool = rayon::ThreadPoolBuilder::new().stack_size(DEPTH as usize * (4 << 10));
    pool.num_threads(2).build().unwrap().install(|| assert_operations_succeed_at_depth(DEPTH));
}

#[test]
fn nesting_contexts_uses_depth_limit_of_profile() {
    let context = |callers| format!("[{}f]:1:1\n", "f:1 @ ".repeat(callers));
    let contexts: String = (0..=520).map(context).collect();
    let nest = |depth| {
        let profile = read_profile(contexts.clone(), options_with_depth(depth)).unwrap();
        profile.nest(BaseProfiles::Unnested, ChecksumConflict::Error)
    };
    assert_eq!(nest(520).unwrap().functions()[0].total, 521);
    assert!(nest(519).unwrap_err().to_string().contains("limit of 519"));
}

#[test]
fn list_length_limit_is_enforced() {
    let element_formatters: [fn(u32) -> String; 3] = [
        |index| format!("\n {index}: 1"),
        |index| format!("\n {index}: f:1"),
        |index| format!("{} t{index}:1", if index == 0 { "\n 1: 1" } else { "" }),
    ];
    for format_element in element_formatters {
        let text = "f:1:0".to_owned() + &(0..40).map(format_element).collect::<String>();
        let profile = Profile::from_bytes(text).unwrap();
        for format in [Format::Text, Format::RawBinary, Format::ExtBinary] {
            let read_with_limit = |list_elements| {
                let limits = Limits { list_elements, ..Limits::default() };
                read_profile(
                    encode_profile(&profile, &WriteOptions::new(format)),
                    options_with_limits(limits),
                )
            };
            // With 40 call targets, the name table has 41 entries.
            read_with_limit(41).unwrap().flatten(ChecksumConflict::Error).unwrap();
            let message = read_with_limit(39).unwrap_err().to_string();
            assert!(message.contains("limit of 39"), "{format}: {message}");
        }
    }
}

#[test]
fn lowered_limits_apply_to_every_format() {
    let profile = Profile::from_bytes(SMALL).unwrap();
    let read_error = |format, limits| {
        let bytes = encode_profile(&profile, &WriteOptions::new(format));
        read_profile(bytes, options_with_limits(limits)).unwrap_err().to_string()
    };
    let (mut string_limit, mut section_limit, mut unpacked_limit) =
        <(Limits, Limits, Limits)>::default();
    (string_limit.string_bytes, section_limit.sections, unpacked_limit.unpacked_bytes) = (3, 3, 3);
    for (format, limits) in [
        (Format::Text, string_limit),
        (Format::RawBinary, string_limit),
        (Format::Gcc, string_limit),
        (Format::ExtBinary, string_limit),
        (Format::ExtBinary, section_limit),
        (Format::ExtBinary, unpacked_limit),
    ] {
        let message = read_error(format, limits);
        assert!(message.contains("limit of 3"), "{format}: {message}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn every_command_succeeds_at_depth_limit() {
    let dir = TestDirectory::new();
    dir.write("text", build_nested_text(Limits::default().depth));
    dir.sampleprof("merge text -o binary").assert_success();
    for line in [
        "top binary g",
        "overlap text binary",
        "check binary",
        "inspect binary",
        "report binary",
        "merge --output-size-limit=1000 --prune=samples binary",
    ] {
        let line = format!("{line} -j2 -o /dev/null");
        dir.sampleprof(&line).with_resource_limits().assert_success();
    }
}

/// The last function, which is the coldest, starts more than 4 GiB into its section.
#[test]
#[ignore = "needs 10 GB of memory and 5 GB of disk; run it with --release"]
fn offsets_beyond_32_bits_are_written_or_rejected() {
    let (mut builder, mut arena) = (Draft::new(), Arena::default());
    let targets = (0..100_000).map(|callee| Target {
        name: builder.name(&*format!("callee{callee:05}")),
        count: u64::MAX,
    });
    let line = Line { targets: arena.store(targets), ..Line::default() };
    let lines = arena.store([line]);
    for total in 1..=3_500 {
        let function = Function {
            name: builder.name(&*format!("f{total}")),
            total,
            lines,
            ..Function::default()
        };
        builder.push(&function, &arena).unwrap();
    }
    let (profile, dir) = (builder.finish().unwrap(), TestDirectory::new());
    let sizes = profile.functions().iter().map(Entry::encoded_size);
    assert!(sizes.rev().skip(1).sum::<usize>() > 1 << 32);

    let mut options = WriteOptions::default();
    profile.save(dir.path("large"), &options).unwrap();
    let found = ProfileFile::open(dir.path("large")).unwrap().function("f1");
    assert_eq!(found.unwrap().functions()[0].total, 1);
    dir.sampleprof("check large").assert_success();

    // The offsets of indexed tables have 32 bits.
    options.set_use_md5(true).set_md5_indexed_tables(true);
    let error = profile.write_to(io::sink(), &options).unwrap_err();
    assert!(error.to_string().contains("4294967295"), "{error}");
}
