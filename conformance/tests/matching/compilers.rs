//! Matching against IR from real compilers.

use sampleprof_conformance::{TestDirectory, prerequisites};

use crate::against_llvm::{SALVAGE_FLAGS, extract_statistics, parse_opt_statistics};
use crate::refit_in_directory;

const OLD_PROFILE: &str = "\
_Z5servei:9000:1000
 2: 1000
 3: 100 _Z4emiti:100
 4: 1000 _Z5routeii:1000
 1: _ZL5clampi:5900
  1: 1000
  2: 30 _Z4emiti:30
  3: 1000
_Z5routeii:2200:1000
 1: 1000
 2: 200 _Z4emiti:200
 3: 1000
";

/// The same counts at their locations in `fixtures/route.cpp`.
const FRESH_PROFILE: &str = "\
_Z5servei:9000:1000
 4: 1000
 5: 100 _Z4emiti:100
 6: 1000 _Z5routeli:1000
 3: _ZL5clampi:5900
  2: 1000
  3: 30 _Z4emiti:30
  4: 1000
_Z5routeli:2200:1000
 1: 1000
 2: 200 _Z4emiti:200
 3: 1000
";

#[test]
fn clang_dump_refits_and_matches_opt_salvage() {
    let (Some(clang), Some(opt)) =
        (prerequisites::find_clang(), prerequisites::find_tool("opt-22"))
    else {
        return;
    };
    let dir = TestDirectory::new();
    dir.write("route.cpp", include_str!("fixtures/route.cpp")).write("old", OLD_PROFILE);
    let recipe = "-O2 -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=old \
                  -mllvm -print-before=sample-profile -mllvm -ir-dump-directory=ir -c route.cpp";
    dir.command(clang, recipe).assert_success();
    assert_eq!(refit_in_directory(&dir, "", OLD_PROFILE).0, FRESH_PROFILE);

    let unit = dir.path("ir").read_dir().unwrap().next().unwrap().unwrap().path();
    let load_profile = |flags: &str| {
        dir.command(&opt, &format!("-passes=sample-profile -S {flags}")).arg(&unit).assert_success()
    };
    let extract_weights = |ir: String| {
        Vec::from_iter(
            ir.lines().filter_map(|line| Some(line.split_once("branch_weights")?.1.to_owned())),
        )
    };
    let (_, report) = refit_in_directory(&dir, "--algorithm=llvm", OLD_PROFILE);
    let salvaged = load_profile(&format!("-sample-profile-file=old {SALVAGE_FLAGS}"));
    assert_eq!(extract_statistics(&report, false), parse_opt_statistics(&salvaged.stderr));
    let actual = extract_weights(load_profile("-sample-profile-file=new").stdout_text());
    assert_eq!(actual, extract_weights(salvaged.stdout_text()));
    assert_ne!(actual, extract_weights(load_profile("-sample-profile-file=old").stdout_text()));
}

#[test]
fn copies_inlined_by_rustc_are_refitted() {
    let Some(rustc) = prerequisites::find_tool("rustc") else {
        return;
    };
    let source = "\
#[inline(always)]
fn half(value: u32) -> u32 {
    // inserted after profiling
    value / 2
}
#[no_mangle]
pub fn step(value: u32, emit: extern \"C\" fn(u32)) {
    // inserted after profiling
    // inserted after profiling
    emit(value);
    emit(half(value));
}";
    let dir = TestDirectory::new();
    dir.write("lib.rs", source).write("ir/.keep", "");
    dir.command(rustc, "--crate-type=lib -O -Cdebuginfo=limited --emit=llvm-ir=ir/lib.ll lib.rs")
        .assert_success();
    let ir = dir.read_text("ir/lib.ll");
    let half = ir.split('"').find(|name| name.starts_with('_') && name.contains("4half")).unwrap();
    let profile = |first: u32, inner: u32| {
        format!(
            "step:21:7\n {first}: 7 a:4 b:3\n {0}: 7\n {0}: {half}:7\n  {inner}: 7\n",
            first + 1
        )
    };
    assert_eq!(refit_in_directory(&dir, "", &profile(1, 1)).0, profile(3, 2));
}

#[test]
fn rustc_flags_in_help_dump_ir_and_load_refitted_profile() {
    let Some(rustc) = prerequisites::find_tool("rustc") else {
        return;
    };
    let source = "\
#[no_mangle]
pub fn step(value: u32, rare: extern \"C\" fn(), common: extern \"C\" fn(u32)) {
    // inserted after profiling
    // inserted after profiling
    if value == 0 {
        rare();
    } else {
        common(value);
    }
}";
    let profile = |line: u32| {
        let [rare, common] = [line + 1, line + 3];
        format!("step:2000:1000\n {line}: 1000\n {rare}: 100 a:100\n {common}: 900 b:900\n")
    };
    let dir = TestDirectory::new();
    dir.write("lib.rs", source).write("old", profile(1));
    let help = dir.sampleprof("match --help").assert_success().stdout_text();
    let words = help.split_once("rustc:").unwrap().1.split_whitespace();
    let flags = Vec::from_iter(words.take_while(|word| word.starts_with('-'))).join(" ");
    let compile = |profile_path: &str| {
        let flags = flags.replace("PROFILE", profile_path);
        dir.command(&rustc, &flags.replace("DIR", "ir"))
            .args(["--crate-type=lib", "-O", "--emit=llvm-ir=out.ll", "lib.rs"])
            .env("RUSTC_BOOTSTRAP", "1")
            .assert_success();
        dir.read_text("out.ll")
    };
    compile("old");
    assert_eq!(refit_in_directory(&dir, "", &profile(1)).0, profile(3));

    // LLVM adds 1 to each branch weight.
    let ir = compile("new");
    assert!(ir.contains("\"branch_weights\", i32 101, i32 901"), "{ir}");
}
