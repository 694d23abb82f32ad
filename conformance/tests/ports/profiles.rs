//! Round-trip tests on real profiles, and tests of the `drop_functions` examples.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestCommand, TestDirectory, corpus, oversized_inputs, prerequisites};

use crate::runner::{Job, RunJobs};
use crate::support::shipped_specs;

/// The llvm-profdata options that select each encoding other than the default.
const VARIANTS: [&str; 7] = [
    "--use-md5",
    "--compress-all-sections",
    "--split-layout",
    "--use-md5 --split-layout --compress-all-sections",
    "--extbinary-write-vtable-type-prof",
    "--prof-sym-list=symbols.txt",
    "--binary",
];

/// The profile that the API test programs expect, in text form.
const REFERENCE_PROFILE: &str =
    "main:1000:10\n 1: 1000\n 2: foo:500\n  1: 500\nleaf_func:100:5\n 1: 100\n";

/// A label for assertion messages, and the contents of a file.
type NamedFile = (String, Vec<u8>);

/// Reads the corpus `entries` that have a binary format.
pub fn read_binary_files(mut entries: Vec<corpus::CorpusFile>) -> Vec<NamedFile> {
    entries.retain(|entry| entry.format.ends_with("binary") || entry.format == "gcc");
    let load = |path: &Path| (path.display().to_string(), fs::read(path).unwrap());
    entries.iter().map(|entry| load(&entry.path)).collect()
}

/// Checks that `run` reproduces files of every shipped spec, from the corpus and from LLVM.
pub fn check_round_trips(run: RunJobs) {
    let (Some(llvm), Some(clang)) =
        (prerequisites::find_llvm_profdata(), prerequisites::find_clang())
    else {
        return;
    };
    let (Some(production), Some(mut tests), Some(gcc)) = (
        corpus::list_production_profiles(),
        corpus::list_directory("llvm-tests"),
        corpus::list_directory("gcc"),
    ) else {
        return;
    };
    tests.retain(|entry| {
        entry.is_llvm_readable && !entry.path.to_string_lossy().contains("unknown")
    });
    // Its name table is not sorted, although its version is 103, so a writer reorders it.
    tests.retain(|entry| !entry.path.ends_with("fnptr.binprof"));
    let samples =
        [read_binary_files(production), read_binary_files(tests), generate_variants(&llvm)]
            .concat();
    let [raw, indexed] = generate_instrumented_profiles(&clang, &llvm);
    let mut files = HashMap::from([
        ("llvm", samples),
        ("gcc", read_binary_files(gcc)),
        ("profraw", vec![raw]),
        ("profdata", vec![indexed]),
    ]);
    for spec in shipped_specs() {
        let files = files.remove(spec.name.as_str()).unwrap_or_default();
        assert!(!files.is_empty(), "no test files for spec {}", spec.name);
        let job = |(_, bytes): &NamedFile| Job::from_bytes(&spec, bytes.clone());
        let jobs: Vec<_> = files.iter().map(job).collect();
        for ((name, bytes), result) in files.iter().zip(run(&jobs)) {
            let is_same = result.written.map(|written| written == *bytes);
            assert_eq!(is_same, Ok(true), "{name}");
        }
    }
}

/// Generates sample profiles of each kind, in each encoding that LLVM writes.
fn generate_variants(llvm: &Path) -> Vec<NamedFile> {
    let dir = TestDirectory::new();
    dir.write("symbols.txt", "zeta\nalpha\n");
    let mut cases = VARIANTS.map(|options| (ProfileKind::VTABLES, options)).to_vec();
    for kind in [ProfileKind::PROBES, ProfileKind::ATTRIBUTES, ProfileKind::CSSPGO] {
        cases.extend([(kind, ""), (kind, "--use-md5")]);
    }
    let convert = |(seed, (kind, options))| {
        dir.write("in.txt", random::generate_profile(seed, kind));
        dir.command(llvm, &format!("merge --sample in.txt -o out {options}")).assert_success();
        (format!("{kind:?} {options}"), dir.read("out"))
    };
    (1..).zip(cases).map(convert).collect()
}

/// Generates the raw and the indexed profile of an instrumented program.
fn generate_instrumented_profiles(clang: &Path, llvm: &Path) -> [NamedFile; 2] {
    let dir = TestDirectory::new();
    let source =
        "int f(int x) { return x ? 0 : 2; } int (*g)(int) = f; int main() { return g(1); }";
    dir.write("main.c", source);
    dir.command(clang, "-fprofile-generate main.c -o main").assert_success();
    dir.command(dir.path("main"), "").env("LLVM_PROFILE_FILE", "raw").assert_success();
    dir.command(llvm, "merge raw -o indexed").assert_success();
    ["raw", "indexed"].map(|name| (name.to_owned(), dir.read(name)))
}

/// Writes LLVM's encodings of two small profiles to `dir`, for the API test programs.
pub fn write_reference_profiles(dir: &TestDirectory, llvm: &Path) {
    dir.write("known.txt", REFERENCE_PROFILE)
        .write("contexts.txt", "[main:2 @ foo]:500:1\n 1: 500\n[main]:9:1\n 1: 9\n");
    for (name, options) in [
        ("plain", "known.txt"),
        ("md5", "known.txt --use-md5"),
        ("split", "known.txt --split-layout --compress-all-sections"),
        ("raw", "known.txt --binary"),
        ("contexts", "contexts.txt"),
    ] {
        dir.command(llvm, &format!("merge --sample {options} -o {name}")).assert_success();
    }
}

/// Checks an `example` whose arguments are an input, an output and the top-level functions to drop.
/// Its output must match LLVM's, including the summary, and it must reject oversized inputs under a
/// memory limit.
pub fn check_example(dir: &TestDirectory, example: impl Fn(&str) -> TestCommand) {
    for (name, bytes, message) in oversized_inputs::build_oversized_files() {
        dir.write(name, bytes);
        example(&format!("{name} out"))
            .with_resource_limits()
            .assert_failure()
            .assert_stderr_contains(message);
    }
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let run_llvm = |arguments: &str| dir.command(&llvm, arguments).assert_success().stdout_text();
    for (seed, kind, options, main) in [
        (3, ProfileKind::PLAIN, "", "main"),
        (4, ProfileKind::PROBES, "--split-layout --compress-all-sections", "main"),
        (5, ProfileKind::ATTRIBUTES, "", "main"),
        (6, ProfileKind::PLAIN, "--use-md5", "15822663052811949562"),
    ] {
        dir.write("in.txt", random::generate_profile(seed, kind));
        run_llvm(&format!("merge --sample in.txt -o in {options}"));
        run_llvm(&format!("merge --sample in -o expected {options} --no-function=^{main}$"));
        example("in out main").assert_success();
        let show = |file| run_llvm(&format!("merge --sample --text {file} -o -"));
        assert_ne!(show("in"), show("expected"));
        assert_eq!(show("out"), show("expected"), "{kind:?} {options}");
        // LLVM does not print the stored summary. It is the first section; its entry is at byte 18.
        let summary = |file| {
            let bytes = dir.read(file);
            let read_u64 = |offset: usize| {
                u64::from_le_bytes(bytes[offset..offset + 8].try_into().unwrap()) as usize
            };
            bytes[read_u64(34)..][..read_u64(42)].to_vec()
        };
        assert_eq!(summary("out"), summary("expected"), "{kind:?} {options}");
    }
}
