"""Compares each generated reader with a baseline, by the CPU time to load a profile.

Needs cargo, g++, zlib's headers, npm and llvm-profdata-22. Builds in target/codec-benchmark.
"""

import argparse
import os
import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parent
ROOT = SOURCE_DIR.parents[2]
BUILD_DIR = ROOT / "target/codec-benchmark"
CORPUS = ROOT / "../shared/corpus/production/android"
LLVM = "llvm-profdata-22"

Command = Sequence[str | Path]


def run_command(*command: str | Path, cwd: Path = BUILD_DIR) -> str:
    paths = {"PYTHONPATH": str(BUILD_DIR), "NODE_PATH": str(BUILD_DIR / "node_modules")}
    result = subprocess.run(
        command, cwd=cwd, env=os.environ | paths, check=True, stdout=subprocess.PIPE, text=True
    )
    return result.stdout


def emit_reader(language: str) -> None:
    specgen = ["cargo", "run", "-q", "-p", "sampleprof-codegen", "--bin", "specgen", "--"]
    run_command(*specgen, "emit", "--lang", language, "llvm", "-o", BUILD_DIR, cwd=ROOT)


def build_rust() -> tuple[Command, str, Command]:
    run_command(
        "cargo", "build", "-q", "--release", "--target-dir", BUILD_DIR / "cargo", cwd=SOURCE_DIR
    )
    program = BUILD_DIR / "cargo/release/codec-benchmark"
    return [program, "generated"], "binrw", [program, "binrw"]


def build_cpp(mode: str) -> tuple[Command, str, Command]:
    emit_reader("cpp")
    run_command("g++", "-std=c++17", "-O2", "-I.", SOURCE_DIR / "load.cpp", "-lz", "-o", "load")
    return (
        [BUILD_DIR / "load", mode],
        LLVM,
        [LLVM, "show", "--sample", "--function=no such function"],
    )


def build_python() -> tuple[Command, str, Command]:
    emit_reader("python")
    if not (BUILD_DIR / "raw_profile.py").exists():
        run_command(
            sys.executable, "-m", "pip", "install", "-q", "--target", ".", "kaitaistruct==0.11"
        )
        run_command("npm", "install", "--prefix", ".", "kaitai-struct-compiler@0.11", "js-yaml@4")
        reader = run_command("node", SOURCE_DIR / "compile_ksy.js", SOURCE_DIR / "raw_profile.ksy")
        (BUILD_DIR / "raw_profile.py").write_text(reader)
    load: Command = [sys.executable, SOURCE_DIR / "load.py"]
    return [*load, "generated"], "Kaitai Struct", [*load, "kaitai"]


def measure_cpu_time(command: Command, runs: int) -> tuple[float, str]:
    """Returns the minimum user plus system time of `command` over `runs` runs, and its stdout."""

    def get_child_cpu_time() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    results = []
    for _ in range(runs):
        before = get_child_cpu_time()
        stdout = run_command(*command)
        results.append((get_child_cpu_time() - before, stdout))
    return min(results)


def main() -> None:
    cases = {
        "rust": build_rust,
        "cpp": lambda: build_cpp("whole"),
        "cpp-streamed": lambda: build_cpp("streamed"),
        "python": build_python,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "profiles", nargs="*", type=Path, help="profiles to merge [default: Android's]"
    )
    parser.add_argument("--only", choices=cases, action="append", help="run only this row")
    parser.add_argument("--runs", type=int, default=5, help="runs per reader (Python: 1)")
    options = parser.parse_args()
    profiles = [path.resolve() for path in options.profiles or sorted(CORPUS.glob("*.afdo"))]
    if not profiles:
        parser.error(f"{CORPUS} contains no profiles; pass some as arguments")

    BUILD_DIR.mkdir(parents=True, exist_ok=True)
    raw = BUILD_DIR / "profile.bin"
    # The Android corpus mixes flow-sensitive and plain profiles.
    run_command(LLVM, "merge", "--sample", "--profile-isfs", "--binary", *profiles, "-o", raw)
    print(f"{raw.stat().st_size / 1e6:.1f} MB of raw binary\n")
    print("| Reader | CPU ms | Baseline | CPU ms | Ratio |\n|---|--:|---|--:|--:|", flush=True)
    sums = set()
    for language in options.only or cases:
        generated_command, baseline_name, baseline_command = cases[language]()
        runs = 1 if language == "python" else options.runs
        generated_time, generated_sum = measure_cpu_time([*generated_command, raw], runs)
        baseline_time, baseline_sum = measure_cpu_time([*baseline_command, raw], runs)
        sums |= {generated_sum} if baseline_name == LLVM else {generated_sum, baseline_sum}
        if len(sums) != 1:
            sys.exit(f"the readers disagree on the sum of the counts: {sums}")
        times = f"{generated_time * 1000:.0f} | {baseline_name} | {baseline_time * 1000:.0f}"
        print(f"| {language} | {times} | {baseline_time / generated_time:.1f} |", flush=True)


if __name__ == "__main__":
    main()
