//! Tests of LLVM 23 and trunk features: Eytzinger tables, MD5 symbol lists, versions 104 and 105.

use std::fmt::Write;

use sampleprof::llvm::ExtBinary;
use sampleprof::{Name, Profile, ProfileFile};
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, prerequisites};
use sampleprof_runtime::hooks::md5;

use crate::{SMALL, convert_profile, convert_to_text, parse_hex, run_with_stdin};

const INDEXED: &str = "--use-md5 --md5-indexed-tables";
const COMPOSITE: &str = "--extbinary-composite-prof";
const WITHOUT_LINES: &str = "top:42:7\ncaller:21:3\n 1: callee:11\n";

/// Returns the MD5 flag sets that combine the split layout, Eytzinger tables and composite
/// sections.
fn list_encodings() -> impl Iterator<Item = String> {
    (0..8).map(|bits: usize| {
        let flags = ["--split-layout", "--md5-indexed-tables", COMPOSITE].into_iter();
        let flags = flags.enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
        flags.fold("--use-md5".to_owned(), |all, (_, flag)| all + " " + flag)
    })
}

/// Asserts that the file has `size` bytes and contains `sections`, given as (type, offset, hex).
#[track_caller]
fn assert_sections(bytes: &[u8], size: usize, sections: &[(u64, usize, &str)]) {
    assert_eq!(bytes.len(), size);
    let file = ExtBinary::read(bytes.to_vec()).unwrap();
    for &(kind, offset, hex) in sections {
        let expected = parse_hex(hex);
        let mut entries = file.directory.entries();
        let expected_entry = (kind, offset as u64, expected.len() as u64);
        assert!(
            entries.any(|entry| (entry.kind, entry.offset, entry.size) == expected_entry),
            "{expected_entry:?}"
        );
        assert_eq!(bytes[offset..][..expected.len()], expected, "{expected_entry:?}");
    }
}

#[test]
fn output_matches_trunk_writer() {
    let hashes = "fa d5 8d e7 36 64 95 db 89 ee c0 a3 a6 c1 89 01 ac bd 18 db 4c c2 f8 5c";
    let main = "0a 00 e8 07 01 01 00 e8 07 00 01 02 00 02 f4 03 01 01 00 f4 03 00 00";
    let (leaf, zero) = ("05 01 64 01 01 00 64 00 00", "00 00 00 00");
    let indexed = convert_profile(INDEXED, SMALL);
    let (names, functions) = (format!("02 00 01 {hashes}"), format!("{main} {leaf}"));
    let offsets = "00 00 00 00 17 00 00 00";
    assert_sections(&indexed, 407, &[(2, 339, &names), (32, 367, &functions), (4, 399, offsets)]);

    let split = convert_profile(&format!("{INDEXED} --split-layout"), SMALL);
    let names = format!("01 01 01 {hashes}");
    let sections =
        [(2, 371, &*names), (32, 398, main), (4, 421, zero), (32, 425, leaf), (4, 434, zero)];
    assert_sections(&split, 438, &sections);

    let composite = convert_profile(&format!("{INDEXED} --split-layout {COMPOSITE}"), SMALL);
    let main =
        "00 01 00 09 0a e8 07 01 01 00 e8 07 00 01 02 00 02 01 00 08 f4 03 01 01 00 f4 03 00 00";
    let leaf = "01 01 00 07 05 64 01 01 00 64 00 00";
    let sections = [(33, 398, main), (7, 427, zero), (33, 431, leaf), (7, 443, zero)];
    assert_sections(&composite, 447, &sections);

    let functions = "02 01 00 03 07 2a 00 00 01 01 00 03 03 15 00 01 01 00 00 01 00 02 0b 00 00";
    let sections = [(33, 347, functions), (7, 372, "02 02 00 01 08")];
    assert_sections(&convert_profile(COMPOSITE, WITHOUT_LINES), 377, &sections);

    let Some(sha256sum) = prerequisites::find_tool("sha256sum") else {
        return;
    };
    for (bytes, digest) in [
        (indexed, "514ef1227ee322aaf75c7eb3f594c404e606df419dc0380bfdd7d6f36133aa9d"),
        (split, "0d1a54da1c732618a4446b49cd980d3b4f789c8a9e7f9448db087173e082a1dd"),
        (composite, "f1e3cd755e7183e6a53dfc1ebc00fadca42926d5d09d50a8fd2f65dc85d7ec79"),
    ] {
        TestDirectory::new()
            .command(&sha256sum, "")
            .stdin(bytes)
            .assert_success()
            .assert_stdout_contains(digest);
    }
}

#[test]
fn trunk_annotates_ir_identically_for_every_encoding() {
    let (Some(lld), Some(assembler)) =
        (prerequisites::find_tool("iree-lld"), prerequisites::find_tool("llvm-as-22"))
    else {
        return;
    };
    const SAMPLED_COUNT: usize = 150;
    const LISTED_COUNT: usize = 30;
    const UNKNOWN_COUNT: usize = 20;
    let mut profile = String::new();
    for index in 0..SAMPLED_COUNT {
        let count = 100 + index;
        writeln!(profile, "f{index}:{}:{count}\n 1: {count} ext:{count}", 2 * count).unwrap();
        if index % 3 == 0 {
            writeln!(profile, " 2: inlined{index}:{count}\n  1: {count}").unwrap();
        }
    }
    let symbols: Vec<_> =
        (0..SAMPLED_COUNT + LISTED_COUNT).map(|index| format!("f{index}")).collect();
    let dir = TestDirectory::new();
    dir.write("in.txt", profile).write("symbols", symbols.join("\n"));
    dir.write("m.ll", build_ir_module(SAMPLED_COUNT + LISTED_COUNT + UNKNOWN_COUNT));
    dir.command(assembler, "m.ll -o m.bc").assert_success();
    let annotate_ir = |flags: &str| {
        let merge = format!("merge in.txt --prof-sym-list=symbols {flags} -o profile");
        dir.sampleprof(&merge).assert_success().assert_stderr_empty();
        let link = "-flavor gnu -shared m.bc -o m.so \
                    --lto-sample-profile=profile -mllvm -print-after=sample-profile";
        dir.command(&lld, link).assert_success().stderr
    };

    let (plain, hashed) = (annotate_ir(""), annotate_ir("--use-md5"));
    for count in [101, 100 + SAMPLED_COUNT as i64, 0, -1] {
        let entry_count = format!("!{{!\"function_entry_count\", i64 {count}");
        assert!(plain.contains(&entry_count), "{count}: {plain}");
        assert!(hashed.contains(&entry_count), "{count}: {hashed}");
    }
    for flags in list_encodings() {
        assert!(annotate_ir(&format!("{flags} --md5-prof-sym-list")) == hashed, "{flags}");
    }
    for flags in [COMPOSITE, "--md5-prof-sym-list", "--sample-profile-format-version=104"] {
        assert!(annotate_ir(flags) == plain, "{flags}");
    }
}

/// Builds a module whose functions `f0`, `f1`, ... each make a call on their second line.
fn build_ir_module(function_count: usize) -> String {
    let mut module = String::from(
        r#"target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
declare void @ext()
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "m.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
"#,
    );
    for index in 0..function_count {
        let (scope, call) = (4 + 2 * index, 5 + 2 * index);
        module += &format!(
            r#"define void @f{index}() "use-sample-profile" !dbg !{scope} {{
  call void @ext(), !dbg !{call}
  ret void
}}
!{scope} = distinct !DISubprogram(name: "f{index}", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!{call} = !DILocation(line: 2, scope: !{scope})
"#
        );
    }
    module
}

#[test]
fn every_profile_kind_round_trips_in_every_encoding() {
    for (seed, kind) in (0..).zip(ProfileKind::all()) {
        let profile = random::generate_profile(seed, kind);
        let expected = convert_to_text(convert_profile("--use-md5", &*profile));
        let supports_kind = |flags: &String| {
            !(kind.has_contexts && (flags.contains("split") || flags.contains("indexed")))
        };
        for mut flags in list_encodings().filter(supports_kind) {
            flags += if seed % 3 == 0 { " --compress-all-sections" } else { "" };
            let bytes = convert_profile(&flags, &*profile);
            assert_eq!(convert_to_text(&*bytes), expected, "{kind:?} {flags}");
            run_with_stdin("check", bytes, 0).assert_stderr_empty();
        }
    }
}

#[test]
fn function_lookup_works_in_every_encoding() {
    let dir = TestDirectory::new();
    for flags in list_encodings() {
        dir.write("profile", convert_profile(&flags, SMALL));
        let file = ProfileFile::open(dir.path("profile")).unwrap();
        let find_totals = |name| {
            let found = file.function(name).unwrap();
            Vec::from_iter(found.functions().iter().map(|entry| entry.total))
        };
        let found = ["main", "leaf_func", "foo", "absent"].map(find_totals);
        assert_eq!(found, [vec![1000], vec![100], vec![], vec![]], "{flags}");
    }
}

#[test]
fn md5_symbol_lists_merge_with_hashes_and_strings() {
    let dir = TestDirectory::new();
    dir.write("in.txt", SMALL);
    for (name, symbols, flags) in [
        ("a", "foo\nbar", "--md5-prof-sym-list"),
        ("b", "bar\nbaz", "--md5-prof-sym-list"),
        ("c", "foo\nqux", ""),
    ] {
        dir.write("symbols", symbols);
        let merge = format!("merge in.txt --prof-sym-list=symbols {flags} -o {name}");
        dir.sampleprof(&merge).assert_success().assert_stderr_empty();
    }
    let list = "37 b5 1d 19 4a 75 13 e4 ac bd 18 db 4c c2 f8 5c";
    assert_sections(&dir.read("a"), 413, &[(3, 392, list)]);

    let merged = dir.sampleprof("merge --md5-prof-sym-list a b c").assert_success().stdout;
    assert_eq!(merged, dir.sampleprof("merge --md5-prof-sym-list c b a").assert_success().stdout);
    let mut hashes =
        ["foo", "bar", "baz", "qux"].map(|name| Name::Hash(md5::digest(name.as_bytes())));
    hashes.sort();
    let profile = Profile::from_bytes(merged.clone()).unwrap();
    assert_eq!(Vec::from_iter(profile.symbols().iter()), hashes);
    run_with_stdin("check", merged, 0).assert_stdout_contains("an MD5 symbol list");
}

#[test]
fn version_104_differs_only_in_version_byte() {
    let mut expected = convert_profile("", SMALL);
    expected[9] = 104;
    assert_eq!(convert_profile("--sample-profile-format-version=104", SMALL), expected);
}

#[test]
fn composite_sections_require_version_105() {
    let merge_as_104 = format!("merge {COMPOSITE} --sample-profile-format-version=104");
    run_with_stdin(&merge_as_104, SMALL, 1).assert_stderr_contains("need version 105");
    let mut relabeled = convert_profile(COMPOSITE, WITHOUT_LINES);
    assert_eq!(convert_to_text(&*relabeled), WITHOUT_LINES);
    relabeled[9] = 103;
    run_with_stdin("merge", relabeled, 1)
        .assert_stderr_contains("version does not allow section composite");
}

#[test]
fn unknown_block_is_dropped_only_on_request() {
    let mut bytes = convert_profile(COMPOSITE, WITHOUT_LINES);
    // Offset 357 is the type tag of the block of `caller`.
    bytes[357] = 127;
    run_with_stdin("merge", &*bytes, 1).assert_stderr_contains("--drop-unknown");
    run_with_stdin("check", &*bytes, 0)
        .assert_stderr_contains("skipped the blocks of unknown type");
    let remaining_text = run_with_stdin("merge --text --drop-unknown", bytes, 0).stdout_text();
    assert_eq!(remaining_text, "top:42:7\ncaller:0:0\n 1: callee:11\n");
}
