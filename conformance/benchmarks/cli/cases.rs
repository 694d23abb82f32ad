//! The benchmark cases.
//!
//! In the arguments of a case, `IN` expands to all input files, `FIRST` to the first input file,
//! and `OUT` to the output file. `FUNCTION` is the name of a function in every input, `LIMIT` is
//! 90% of the size of `FIRST`, and `SYMBOLS` is a file of a million names. `WEIGHTED` is `FIRST`
//! with a weight of 3, and `RENAMES` is a remapping file that renames `FUNCTION`. If a command has
//! no `OUT`, its stdout is the output.

use crate::check::Check;
use crate::inputs::{Encoding, GeneratedInput, Input};
use crate::synthetic::ProgramShape;

/// One workload, which both `sampleprof` and `llvm-profdata` run.
pub struct BenchmarkCase {
    /// The name of the group of cases that contains this case, such as `targets`.
    pub set: &'static str,
    pub name: &'static str,
    pub input: Input,
    /// The arguments of `sampleprof`, or the word `library` followed by the arguments of a
    /// [`LibraryCommand`](crate::library::LibraryCommand).
    pub arguments: &'static str,
    /// The arguments of `llvm-profdata`, without `--sample`.
    pub llvm_arguments: &'static str,
    pub check: Check,
    /// The target ratio of LLVM's wall time to the wall time of `sampleprof`.
    pub speed_target: f64,
    /// The target ratio of LLVM's peak memory to the peak memory of `sampleprof`.
    pub memory_target: Option<f64>,
}

const MERGE: &str = "merge IN -o OUT";
/// The production corpus mixes flow-sensitive and plain profiles.
const MERGE_MIXED: &str = "merge --profile-isfs IN -o OUT";
const TO_TEXT: &str = "merge --text IN -o OUT";
const TO_MD5: &str = "merge --use-md5 IN -o OUT";
const SHOW: &str = "show FIRST";

const STANDARD: GeneratedInput = GeneratedInput {
    shape: ProgramShape::PLAIN,
    megabytes: 10.0,
    encoding: Encoding::ExtBinary,
    hosts: 1,
    copies: 1,
    disjoint: false,
};
const FEW_KB: GeneratedInput = STANDARD.with_megabytes(0.005);
const SMALL: GeneratedInput = STANDARD.with_megabytes(1.0);
const TENFOLD: GeneratedInput = STANDARD.with_megabytes(100.0);
const CONTEXTS: GeneratedInput = STANDARD.with_shape(ProgramShape::CONTEXTS);
const PROBES: GeneratedInput = STANDARD.with_shape(ProgramShape::PROBES);
const TINY_FUNCTIONS: GeneratedInput = STANDARD.with_shape(ProgramShape::TINY_FUNCTIONS);
const HUGE_FUNCTION: GeneratedInput = STANDARD.with_shape(ProgramShape::HUGE_FUNCTION);

/// Returns all cases, in execution order.
pub fn list_all() -> Vec<BenchmarkCase> {
    let sets = [
        ("targets", list_target_cases()),
        ("sizes", list_size_cases()),
        ("shapes", list_shape_cases()),
        ("flags", list_flag_cases()),
        ("tools", list_tool_cases()),
        ("library", list_library_cases()),
    ];
    sets.into_iter()
        .flat_map(|(set, cases)| cases.into_iter().map(move |case| BenchmarkCase { set, ..case }))
        .collect()
}

/// The cases of the manual's main table.
#[rustfmt::skip]
fn list_target_cases() -> Vec<BenchmarkCase> {
    use Check::*;
    vec![
        new_case("merge-8-hosts",     STANDARD.with_hosts(8), MERGE).with_targets(25.0, 10.0),
        new_case("merge-android",     Input::Corpus("android/"), MERGE_MIXED).with_targets(25.0, 10.0),
        new_case("ext-to-ext",        STANDARD, MERGE).with_targets(25.0, 10.0),
        new_case("text-to-ext",       STANDARD.in_text(), MERGE).with_targets(12.0, 4.0),
        new_case("ext-to-text",       STANDARD, TO_TEXT).with_targets(12.0, 10.0),
        new_case("cs-text-to-ext",    CONTEXTS.in_text(), MERGE).with_targets(15.0, 4.0),
        new_case("cs-ext-to-ext",     CONTEXTS, MERGE).with_targets(20.0, 4.0),
        new_case("compress",          STANDARD, "merge --compress-all-sections IN -o OUT").with_check(Compressed).with_targets(7.0, 10.0),
        new_case("flatten",           STANDARD, "merge --convert-sample-profile-layout=flat IN -o OUT").with_targets(10.0, 10.0),
        new_case("nest",              CONTEXTS, "merge --convert-sample-profile-layout=nest IN -o OUT").with_targets(10.0, 4.0),
        new_case("show",              STANDARD, SHOW).with_check(Bytes).with_targets(8.0, 10.0),
        new_case("show-json",         STANDARD, "show --json IN").with_check(Json).with_targets(8.0, 10.0),
        new_case("show-function",     STANDARD, "show --function FUNCTION IN").with_check(Bytes).with_targets(50.0, 10.0),
        new_case("overlap",           STANDARD.with_hosts(2), "overlap IN").with_check(Bytes).with_targets(12.0, 10.0),
        new_case("size-limit",        STANDARD, "merge --output-size-limit LIMIT IN -o OUT").with_check(WithinSizeLimit).with_targets(50.0, 10.0),
        new_case("few-kb-merge",      FEW_KB.with_hosts(2), MERGE),
        new_case("few-kb-text",       FEW_KB.in_text(), MERGE),
        new_case("few-kb-show",       FEW_KB, SHOW).with_check(Bytes),
        new_case("few-kb-overlap",    FEW_KB.with_hosts(2), "overlap IN").with_check(Bytes),
    ]
}

/// Cases whose inputs have a tenth of the size of `STANDARD`, or ten times its size.
#[rustfmt::skip]
fn list_size_cases() -> Vec<BenchmarkCase> {
    vec![
        new_case("small-merge-8-hosts", SMALL.with_hosts(8), MERGE),
        new_case("small-ext-to-ext",    SMALL, MERGE),
        new_case("small-text-to-ext",   SMALL.in_text(), MERGE),
        new_case("small-ext-to-text",   SMALL, TO_TEXT),
        new_case("tenfold-ext-to-ext",  TENFOLD, MERGE).with_targets(25.0, 10.0),
        new_case("tenfold-text-to-ext", TENFOLD.in_text(), MERGE).with_targets(12.0, 4.0),
        new_case("tenfold-ext-to-text", TENFOLD, TO_TEXT).with_targets(12.0, 10.0),
    ]
}

/// Cases with other input encodings or extreme inputs, such as one huge function or 5000 files.
#[rustfmt::skip]
fn list_shape_cases() -> Vec<BenchmarkCase> {
    use Encoding::*;
    let disjoint = GeneratedInput { disjoint: true, ..SMALL.with_hosts(16) };
    vec![
        new_case("md5-merge",           STANDARD.with_hosts(2).with_encoding(LlvmFlag("--use-md5")), TO_MD5).with_memory_target(10.0),
        new_case("compressed-to-ext",   STANDARD.with_encoding(LlvmFlag("--compress-all-sections")), MERGE).with_memory_target(10.0),
        new_case("split-to-ext",        STANDARD.with_encoding(LlvmFlag("--split-layout")), MERGE).with_memory_target(10.0),
        new_case("raw-to-ext",          STANDARD.with_encoding(LlvmFlag("--binary")), MERGE).with_memory_target(10.0),
        new_case("cs-merge",            CONTEXTS.with_hosts(2), MERGE).with_memory_target(4.0),
        new_case("cs-ext-to-text",      CONTEXTS, TO_TEXT).with_memory_target(4.0),
        new_case("probe-merge",         PROBES.with_hosts(2), MERGE).with_memory_target(10.0),
        new_case("probe-text-to-ext",   PROBES.in_text(), MERGE).with_memory_target(4.0),
        new_case("million-symbols",     STANDARD.with_encoding(WithSymbols), MERGE).with_memory_target(10.0),
        new_case("tiny-functions",      TINY_FUNCTIONS.with_hosts(2), MERGE).with_memory_target(10.0),
        new_case("tiny-functions-text", TINY_FUNCTIONS.in_text(), MERGE).with_memory_target(4.0),
        new_case("huge-function",       HUGE_FUNCTION.with_hosts(2), MERGE).with_memory_target(10.0),
        new_case("huge-function-text",  HUGE_FUNCTION.in_text(), MERGE).with_memory_target(4.0),
        new_case("disjoint-inputs",     disjoint, MERGE).with_memory_target(10.0),
        new_case("5000-small-inputs",   STANDARD.with_megabytes(0.02).with_hosts(100).with_copies(50), MERGE).with_memory_target(10.0),
        new_case("300-inputs",          SMALL.with_hosts(20).with_copies(15), MERGE).with_memory_target(48.0),
        new_case("unsorted-repeated",   STANDARD.with_megabytes(5.0).with_encoding(Unsorted), MERGE).with_memory_target(4.0),
        new_case("merge-linux",         Input::Corpus("linux/"), MERGE_MIXED),
        new_case("merge-libart",        Input::Corpus("android/libart_"), MERGE_MIXED).with_memory_target(10.0),
    ]
}

/// Cases for the flags that the other sets do not cover. If LLVM 22 lacks a flag, the baseline is
/// the most similar LLVM command.
#[rustfmt::skip]
fn list_flag_cases() -> Vec<BenchmarkCase> {
    use Check::*;
    const LIMITED: &str = "merge --output-size-limit LIMIT IN -o OUT";
    // LLVM ignores `--profile-isfs` for ext-binary inputs.
    let raw = STANDARD.with_encoding(Encoding::LlvmFlag("--binary"));
    let compressed = STANDARD.with_encoding(Encoding::LlvmFlag("--compress-all-sections"));
    let new_extension_case = |name, arguments, llvm_arguments, check| BenchmarkCase { llvm_arguments, ..new_case(name, STANDARD, arguments).with_check(check) };
    vec![
        new_case("to-md5",        STANDARD, TO_MD5).with_memory_target(10.0),
        new_case("to-raw",        STANDARD, "merge --binary IN -o OUT").with_memory_target(10.0),
        new_case("to-split",      STANDARD, "merge --split-layout IN -o OUT").with_memory_target(10.0),
        new_case("weighted",      STANDARD.with_hosts(2), "merge IN --weighted-input WEIGHTED -o OUT").with_memory_target(10.0),
        new_case("remap",         STANDARD, "merge --remapping-file RENAMES IN -o OUT").with_memory_target(10.0),
        new_case("add-symbols",   STANDARD, "merge --prof-sym-list SYMBOLS IN -o OUT").with_memory_target(10.0),
        new_case("filter",        STANDARD, "merge --no-function=Visit.*Thread IN -o OUT").with_memory_target(10.0),
        new_case("mask-fs",       raw, "merge --profile-isfs --fs-discriminator-pass=Base IN -o OUT").with_memory_target(10.0),
        new_case("cs-flatten",    CONTEXTS, "merge --convert-sample-profile-layout=flat IN -o OUT").with_memory_target(4.0),
        new_case("cs-merge-cold", CONTEXTS, "merge --sample-merge-cold-context --sample-trim-cold-context IN -o OUT").with_memory_target(4.0),
        new_case("cs-overlap",    CONTEXTS.with_hosts(2), "overlap IN").with_check(Bytes).with_memory_target(4.0),
        new_case("show-hot-list", STANDARD, "show --hot-func-list --detailed-summary IN").with_check(Lines).with_memory_target(10.0),
        new_case("show-sections", STANDARD, "show --show-sec-info-only IN").with_check(Bytes),
        new_case("compressed-limit", compressed, "merge --compress-all-sections --output-size-limit LIMIT IN -o OUT").with_check(WithinSizeLimit).with_memory_target(10.0),
        new_extension_case("prune-samples", "merge --prune=samples --output-size-limit LIMIT IN -o OUT", LIMITED, WithinSizeLimit),
        new_extension_case("to-llvm-13",    "merge --target-llvm=13 IN -o OUT", MERGE, Readable),
        new_extension_case("to-gcc",        "merge --gcc --gcov-version=407 IN -o OUT", MERGE, Readable),
        new_extension_case("to-compact",    "merge --compbinary IN -o OUT", TO_MD5, NotEmpty),
        new_extension_case("to-indexed",    "merge --use-md5 --md5-indexed-tables IN -o OUT", TO_MD5, NotEmpty),
        new_extension_case("to-composite",  "merge --extbinary-composite-prof IN -o OUT", MERGE, NotEmpty),
    ]
}

/// Commands that LLVM lacks. The baseline is `show`, whose output a script would parse.
#[rustfmt::skip]
fn list_tool_cases() -> Vec<BenchmarkCase> {
    use Check::*;
    let tool = |name, input: GeneratedInput, arguments| BenchmarkCase { llvm_arguments: SHOW, ..new_case(name, input, arguments).with_check(NotEmpty) };
    vec![
        tool("top",     STANDARD, "top IN"),
        tool("diff",    STANDARD.with_hosts(2), "diff IN").with_check(Differences),
        tool("edit",    STANDARD, "edit --keep-hottest=1000 IN -o OUT").with_check(Readable),
        tool("edit-remove", STANDARD, "edit --remove=^_ZN3net IN -o OUT").with_check(Readable),
        tool("edit-scale",  STANDARD, "edit --scale=0.5 IN -o OUT").with_check(Readable),
        tool("edit-three",  STANDARD, "edit --remove=^_ZN3net --scale=0.5 --keep-hottest=4000 IN -o OUT").with_check(Readable),
        tool("report",  STANDARD, "report IN -o OUT"),
        tool("report-folded", STANDARD, "report --folded IN -o OUT"),
        tool("summary", STANDARD, "summary IN"),
        tool("check",   STANDARD, "check IN"),
        tool("inspect", STANDARD, "inspect IN"),
    ]
}

/// Library workloads. The baseline is the cheapest LLVM command that includes the same work.
#[rustfmt::skip]
fn list_library_cases() -> Vec<BenchmarkCase> {
    use Check::*;
    let library = |name, arguments, llvm_arguments| BenchmarkCase { llvm_arguments, ..new_case(name, STANDARD, arguments) };
    vec![
        library("library-open",   "library open IN", "show --show-sec-info-only IN").with_check(Excerpts),
        library("library-lookup", "library lookup IN FUNCTION", "merge --text --function FUNCTION IN"),
        library("library-stream", "library stream IN", "show --detailed-summary --function FUNCTION IN").with_check(Excerpts),
        library("library-build",  "library build IN", MERGE),
        library("library-write",  "library write IN", MERGE),
    ]
}

/// Creates a case in which both programs get the same arguments and must write the same profile.
fn new_case(name: &'static str, input: impl Into<Input>, command: &'static str) -> BenchmarkCase {
    BenchmarkCase {
        set: "",
        name,
        input: input.into(),
        arguments: command,
        llvm_arguments: command,
        check: Check::Profile,
        speed_target: 5.0,
        memory_target: None,
    }
}

impl BenchmarkCase {
    fn with_check(self, check: Check) -> Self {
        Self { check, ..self }
    }

    fn with_targets(self, speed_target: f64, memory_ratio: f64) -> Self {
        Self { speed_target, ..self.with_memory_target(memory_ratio) }
    }

    fn with_memory_target(self, ratio: f64) -> Self {
        let memory_target = Some(ratio);
        Self { memory_target, ..self }
    }
}

impl GeneratedInput {
    const fn with_shape(self, shape: ProgramShape) -> Self {
        Self { shape, ..self }
    }

    const fn with_megabytes(self, megabytes: f64) -> Self {
        Self { megabytes, ..self }
    }

    const fn with_encoding(self, encoding: Encoding) -> Self {
        Self { encoding, ..self }
    }

    const fn in_text(self) -> Self {
        self.with_encoding(Encoding::LlvmFlag("--text"))
    }

    const fn with_hosts(self, hosts: u64) -> Self {
        Self { hosts, ..self }
    }

    const fn with_copies(self, copies: usize) -> Self {
        Self { copies, ..self }
    }
}

impl From<GeneratedInput> for Input {
    fn from(generated: GeneratedInput) -> Self {
        Self::Generated(generated)
    }
}
