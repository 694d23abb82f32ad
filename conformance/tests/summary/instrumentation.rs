//! Summaries of instrumentation profiles that real programs write.

use std::path::Path;

use sampleprof::instrumentation::profdata::Indexed;
use sampleprof::instrumentation::profraw::{Narrow, Wide};
use sampleprof::instrumentation::{Pass, Profile};
use sampleprof_conformance::{TestDirectory, prerequisites, workspace_root};

use crate::{list_summary_values, parse_llvm_summary, run_summary};

const IR_FLAGS: &str = "-O1 -fprofile-generate";

/// Builds the C++ program with `flags` and runs it, which writes the profile `raw`.
pub fn run_program(dir: &TestDirectory, clang: &Path, flags: &str) {
    dir.write("work.cpp", include_str!("programs/work.cpp"));
    let build = format!("-fno-rtti -fno-exceptions work.cpp -o work -lstdc++ {flags}");
    dir.command(clang, &build).assert_success();
    run_executable(dir, "raw");
}

fn run_executable(dir: &TestDirectory, file_pattern: &str) {
    let program = dir.command(dir.path("work"), "");
    program.env("LLVM_PROFILE_FILE", file_pattern).assert_success();
}

/// Compares `show` and `summary` with LLVM's `show`.
#[track_caller]
fn assert_matches_llvm(dir: &TestDirectory, llvm: &Path, arguments: &str) {
    let show = format!("show --detailed-summary {arguments}");
    let expected = dir.command(llvm, &show).assert_success().stdout_text();
    assert_eq!(dir.sampleprof(&show).assert_success().stdout_text(), expected, "{arguments}");
    let recomputed = run_summary(dir, &format!("--recompute {arguments}"));
    assert_eq!(list_summary_values(&recomputed), parse_llvm_summary(&expected), "{arguments}");
    // LLVM's stored summary of a front-end profile omits the functions whose hash has bit 60 set.
    if expected.contains("level: IR") {
        assert_eq!(
            list_summary_values(&run_summary(dir, arguments)),
            list_summary_values(&recomputed),
            "{arguments}"
        );
    }
}

/// Compares the profile `raw` and LLVM's conversions of it to the other formats.
#[track_caller]
fn assert_every_format_matches_llvm(dir: &TestDirectory, llvm: &Path) {
    dir.command(llvm, "merge raw -o indexed").assert_success();
    dir.command(llvm, "merge raw --text -o text").assert_success();
    for file in ["raw", "indexed", "text"] {
        assert_matches_llvm(dir, llvm, file);
    }
    assert!(run_summary(dir, "raw")["total"].as_u64() > Some(0));
    assert_indexed_round_trip(&dir.read("indexed"));
}

#[track_caller]
fn assert_indexed_round_trip(bytes: &[u8]) {
    let rewritten = Indexed::read(bytes.to_vec()).unwrap().write().unwrap();
    assert_eq!(rewritten.into_bytes(), bytes);
}

#[track_caller]
fn assert_raw_round_trip(bytes: &[u8]) {
    let rewritten = Wide::read(bytes.to_vec()).unwrap().write().unwrap();
    assert_eq!(rewritten.into_bytes(), bytes);
}

#[test]
fn every_instrumentation_mode_matches_llvm() {
    let Some((clang, llvm)) = prerequisites::find_clang().zip(prerequisites::find_llvm_profdata())
    else {
        return;
    };
    for flags in [
        IR_FLAGS,
        "-fprofile-instr-generate",
        "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc",
        "-O1 -fprofile-generate -mllvm -enable-vtable-value-profiling",
        "-O1 -fprofile-generate -mllvm -pgo-instrument-entry -mllvm -pgo-instrument-loop-entries",
        "-O1 -fprofile-generate -mllvm -pgo-block-coverage",
        "-O1 -fprofile-generate -mllvm -pgo-function-entry-coverage",
        "-O1 -fprofile-generate -ftemporal-profile",
        "-O1 -fprofile-generate -ftemporal-profile -mllvm -pgo-block-coverage",
        "-O1 -fprofile-generate -Wl,--build-id=none",
    ] {
        let dir = TestDirectory::new();
        run_program(&dir, &clang, flags);
        assert_every_format_matches_llvm(&dir, &llvm);
        assert_raw_round_trip(&dir.read("raw"));
    }
}

/// The expected counts are those that `calls.rs` states.
#[test]
fn rustc_profile_has_call_counts_of_program() {
    let Some(rustc) = prerequisites::find_tool("rustc") else {
        return;
    };
    for flag in ["-Cprofile-generate", "-Cinstrument-coverage"] {
        let dir = TestDirectory::new();
        dir.write("work.rs", include_str!("programs/calls.rs"));
        dir.command(&rustc, "-Copt-level=1 -Cpanic=abort work.rs").arg(flag).assert_success();
        run_executable(&dir, "raw");

        let profile = Profile::open(dir.path("raw")).unwrap();
        let mut counts = Vec::from_iter(profile.functions(Pass::BeforeInlining)).concat();
        counts.sort_unstable();
        // `-Cprofile-generate` also instruments the startup code of std, which runs at most once.
        let (startup_counts, own_counts) = counts.split_last_chunk().unwrap();
        assert_eq!(own_counts, &[1, 3, 15, 105], "{flag}");
        assert_eq!(startup_counts.is_empty(), flag == "-Cinstrument-coverage");
        let total = 124 + startup_counts.iter().sum::<u64>();
        let function_count = counts.len() as u64;
        let expected = [function_count, 105, 0, function_count, total];
        assert_eq!(list_summary_values(&run_summary(&dir, "raw"))[..5], expected, "{flag}");
        assert_raw_round_trip(&dir.read("raw"));
    }
}

/// Copies the files of `llvm23`, whose README describes them.
fn copy_llvm_23_fixtures() -> TestDirectory {
    TestDirectory::with_copy_of(&workspace_root().join("conformance/tests/summary/llvm23"))
}

#[test]
fn llvm_23_profiles_match_its_recorded_output() {
    let dir = copy_llvm_23_fixtures();
    for file in ["work.profraw", "uniform.profraw", "narrow.profraw", "uniform.profdata"] {
        let expected = dir.read_text("work.txt");
        let show = dir.sampleprof("show --detailed-summary").arg(file);
        assert_eq!(show.assert_success().stdout_text(), expected, "{file}");
        assert_eq!(
            list_summary_values(&run_summary(&dir, file)),
            parse_llvm_summary(&expected),
            "{file}"
        );
    }
    assert_raw_round_trip(&dir.read("uniform.profraw"));
    assert_indexed_round_trip(&dir.read("uniform.profdata"));
}

#[test]
fn version_11_has_uniform_counters_and_wave_size() {
    let dir = copy_llvm_23_fixtures();
    let wide = Wide::read(dir.read("uniform.profraw")).unwrap();
    let narrow = Narrow::read(dir.read("narrow.profraw")).unwrap();
    assert_eq!(wide.arena[wide.uniform_counters], wide.arena[wide.counters]);
    assert_eq!(narrow.arena[narrow.uniform_counters], wide.arena[wide.counters]);
    let functions = [&wide.arena[wide.functions], &narrow.arena[narrow.functions]].concat();
    assert!(functions.iter().all(|function| function.wave_size == 64));
    assert_eq!(narrow.write().unwrap().into_bytes(), dir.read("narrow.profraw"));
}

#[test]
fn version_14_has_packed_bitmap_and_uniformity_bits() {
    let dir = copy_llvm_23_fixtures();
    let file = Indexed::read(dir.read("bitmap.profdata")).unwrap();
    let function = &file.arena[file.arena.items[0].functions][0];
    assert_eq!(file.arena[function.packed_bitmap], [0x11, 0x22, 0x33]);
    assert_eq!(list_summary_values(&run_summary(&dir, "bitmap.profdata"))[..5], [1, 5, 3, 2, 8]);
    assert_indexed_round_trip(&dir.read("bitmap.profdata"));

    let file = Indexed::read(dir.read("uniform.profdata")).unwrap();
    for function in file.arena.items.iter().flat_map(|item| &file.arena[item.functions]) {
        // Every block is uniform.
        let expected = (1 << function.counts.len()) - 1;
        assert_eq!(file.arena[function.uniformity_bits][0] & expected, expected);
    }
}

/// LLVM 22 reads only its own raw version, so LLVM 14 converts the file first.
#[test]
fn llvm_14_profiles_match_llvm() {
    let Some((clang, llvm_14)) =
        prerequisites::find_tool("clang-14").zip(prerequisites::find_tool("llvm-profdata-14"))
    else {
        return;
    };
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let coverage = "-O1 -fprofile-generate -mllvm -pgo-function-entry-coverage";
    for flags in [IR_FLAGS, "-fprofile-instr-generate", coverage] {
        let dir = TestDirectory::new();
        run_program(&dir, &clang, flags);
        dir.sampleprof("inspect raw").assert_success();
        dir.command(&llvm_14, "merge raw -o indexed").assert_success();
        assert_matches_llvm(&dir, &llvm, "indexed");
        assert_eq!(
            list_summary_values(&run_summary(&dir, "raw")),
            list_summary_values(&run_summary(&dir, "indexed --recompute"))
        );
    }
}

#[test]
fn context_sensitive_counters_have_separate_summary() {
    let Some((clang, llvm)) = prerequisites::find_clang().zip(prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    run_program(&dir, &clang, IR_FLAGS);
    dir.command(&llvm, "merge raw -o first").assert_success();
    std::fs::remove_file(dir.path("raw")).unwrap();
    run_program(&dir, &clang, "-O2 -fprofile-use=first -fcs-profile-generate");
    dir.command(&llvm, "merge raw first -o both").assert_success();
    dir.command(&llvm, "merge both --text -o text").assert_success();
    for arguments in ["raw --showcs", "both", "both --showcs", "text", "text --showcs"] {
        assert_matches_llvm(&dir, &llvm, arguments);
    }
    assert_ne!(run_summary(&dir, "both")["total"], run_summary(&dir, "both --showcs")["total"]);
}

#[test]
fn concatenated_raw_profiles_are_summed() {
    let Some((clang, llvm)) = prerequisites::find_clang().zip(prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    run_program(&dir, &clang, IR_FLAGS);
    let profile = dir.read("raw");
    dir.write("three", [&profile[..], &profile, &[0; 24], &profile].concat());
    assert_matches_llvm(&dir, &llvm, "three");
    let total = |file| run_summary(&dir, file)["total"].as_u64().unwrap();
    assert_eq!(total("three"), 3 * total("raw"));
}

#[test]
fn continuous_mode_profile_matches_llvm() {
    let Some((clang, llvm)) = prerequisites::find_clang().zip(prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    run_program(&dir, &clang, "-fprofile-instr-generate -fprofile-continuous");
    run_executable(&dir, "%cmapped");
    assert_matches_llvm(&dir, &llvm, "mapped");
}

/// The generated writer creates the files for these targets, and LLVM checks them.
#[test]
fn big_endian_and_32_bit_profiles_match_llvm() {
    let Some((clang, llvm)) = prerequisites::find_clang().zip(prerequisites::find_llvm_profdata())
    else {
        return;
    };
    let dir = TestDirectory::new();
    run_program(&dir, &clang, "-fprofile-instr-generate");
    let mut wide = Wide::read(dir.read("raw")).unwrap();
    let mut narrow = Narrow {
        scope: wide.scope,
        variant: wide.variant,
        last_value_kind: wide.last_value_kind,
        counters_delta: wide.counters_delta & 0xffff_ffff,
        functions: wide.functions,
        counters: wide.counters,
        names: wide.names,
        arena: wide.arena.clone(),
        ..Narrow::default()
    };
    // A record shrinks from 64 bytes to 48, and its pointer is relative to the record.
    for (index, function) in (0..).zip(&mut narrow.arena[narrow.functions]) {
        function.counters_delta = function.counters_delta.wrapping_add(16 * index) & 0xffff_ffff;
        (function.bitmap_delta, function.address, function.values_address) = (0, 0, 0);
    }
    for big_endian in [false, true] {
        (wide.scope.big_endian, narrow.scope.big_endian) = (big_endian, big_endian);
        for file in [wide.write(), narrow.write()] {
            dir.write("other", file.unwrap().into_bytes());
            assert_matches_llvm(&dir, &llvm, "other");
            assert_eq!(run_summary(&dir, "other"), run_summary(&dir, "raw"));
        }
    }
}

#[test]
fn pseudo_counts_are_excluded_from_summary() {
    let dir = TestDirectory::new();
    let (hot, warm) = (u64::MAX, u64::MAX - 1);
    dir.write("text", format!(":ir\nhot\n1\n2\n{hot}\n50\nwarm\n2\n1\n{warm}\nreal\n3\n2\n4\n6\n"));
    assert_eq!(list_summary_values(&run_summary(&dir, "text"))[..5], [1, 4, 6, 2, 10]);
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    dir.command(&llvm, "merge text -o indexed").assert_success();
    assert_matches_llvm(&dir, &llvm, "text");
    assert_matches_llvm(&dir, &llvm, "indexed");

    let show = "show text --detailed-summary --detailed-summary-cutoffs=999999,1,123456";
    let expected = dir.command(&llvm, show).assert_success().stdout_text();
    assert_eq!(dir.sampleprof(show).assert_success().stdout_text(), expected);
}

#[test]
fn text_accepts_bom_crlf_and_whitespace() {
    let dir = TestDirectory::new();
    dir.write("clean", ":ir\nmain\n16\n2\n4\n6\n");
    dir.write(
        "saved",
        "\u{feff}# comment\r\n:IR \r\n\r\nmain\r\n0x10\r\n 2\r\n4  \r\n  # comment\r\n6",
    );
    assert_eq!(run_summary(&dir, "saved"), run_summary(&dir, "clean"));
}
