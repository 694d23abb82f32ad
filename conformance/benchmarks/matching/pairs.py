#!/usr/bin/env python3
"""Build profiles of two releases of a program, for the benchmark of `match`.

Usage: pairs.py KIT OUTPUT lua|zstd|sqlite|luau|markdown

A pair is an old and a new release of one program. KIT is the directory that contains make_pair.py,
which defines the lua and zstd pairs. OUTPUT receives MODE/old.prof (the old release's profile),
MODE/fresh.prof (the new release's profile) and MODE/ir/*.ll (the new release's IR), where MODE is
`line` or `probe`.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
KIT, OUTPUT = (Path(argument).resolve() for argument in sys.argv[1:3])
PAIR = sys.argv[3]
sys.dont_write_bytecode = True
sys.path.insert(0, str(KIT))

import make_pair  # type: ignore[import-not-found]
from callgrind_to_raw import CALLGRIND_FLAGS, convert  # type: ignore[import-not-found]
from toolchain import llvm, run  # type: ignore[import-not-found]


def build_with_kit() -> None:
    sys.argv[1:] = [str(OUTPUT), f"--pair={PAIR}"]
    make_pair.main()


def build_sqlite() -> None:
    """SQLite 3.39.2 and 3.46.0."""
    make_pair.PAIRS["sqlite"] = make_pair.Pair(
        old="libsqlite3-sys@0.25.2:sqlite3",
        new="libsqlite3-sys@0.30.1:sqlite3",
        sources=("sqlite3.c",),
        driver=SCRIPT_DIRECTORY / "sqlite_driver.c",
        cflags=("-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"),
    )
    build_with_kit()


def build_luau() -> None:
    """The parser and compiler of Luau 0.606 and 0.640."""
    make_pair.PAIRS["luau"] = make_pair.Pair(
        old="luau0-src@0.7.11:luau",
        new="luau0-src@0.10.3:luau",
        sources=("Ast/src/*.cpp", "Compiler/src/*.cpp"),
        driver=SCRIPT_DIRECTORY / "luau_driver.cpp",
        cflags=("-std=c++17", "-DNDEBUG", "-ICommon/include", "-IAst/include"),
    )
    compile_unit = make_pair.Build.clang
    make_pair.Build.clang = lambda build, unit, *extra: compile_unit(
        build, unit, f"-I{build.root}/Compiler/include", *extra
    )
    make_pair.llvm = lambda tool: llvm("clang++" if tool == "clang" else tool)
    build_with_kit()


def build_driver(package: Path, version: str, features: str, *rustflags: str) -> Path:
    """Build the Markdown driver against one release of pulldown-cmark; return its path."""
    package.mkdir(parents=True, exist_ok=True)
    shutil.copy(SCRIPT_DIRECTORY / "markdown_driver.rs", package / "main.rs")
    (package / "Cargo.toml").write_text(
        f"""
        [workspace]
        [package]
        name = "driver"
        edition = "2021"
        [[bin]]
        name = "driver"
        path = "main.rs"
        [dependencies]
        pulldown-cmark = {{ version = "={version}", default-features = false, features = [{features}] }}
        [profile.release]
        debug = "limited"
        codegen-units = 1
        """
    )
    flags = ("-Zdebuginfo-for-profiling", "-Crelocation-model=static", *rustflags)
    subprocess.run(
        ["cargo", "build", "--quiet", "--release", "--target=x86_64-unknown-linux-gnu"],
        cwd=package,
        env=os.environ
        | {"RUSTC_BOOTSTRAP": "1", "RUSTFLAGS": " ".join(flags), "CARGO_TARGET_DIR": "target"},
        check=True,
    )
    return package / "target/x86_64-unknown-linux-gnu/release/driver"


def collect_profile(program: Path, output: Path) -> None:
    """Run `program` under callgrind and symbolize the counts."""
    stripped, dump, raw = (program.with_suffix(suffix) for suffix in (".stripped", ".out", ".raw"))
    run(llvm("llvm-objcopy"), "--strip-debug", program, stripped)
    run("valgrind", *CALLGRIND_FLAGS, f"--callgrind-out-file={dump}", stripped)
    with dump.open() as lines:
        raw.write_text(convert(lines, stripped.name))
    inputs = (f"--binary={program}", f"--unsymbolized-profile={raw}", "--use-offset=false")
    run(llvm("llvm-profgen"), *inputs, "--format=text", f"--output={output}")


def build_markdown() -> None:
    """pulldown-cmark 0.9.6 and 0.12.2, in `line` mode only: rustc has no pseudo-probes."""
    out, new = OUTPUT / "line", ("0.12.2", '"html"')
    collect_profile(build_driver(out / "build-old", "0.9.6", ""), out / "old.prof")
    collect_profile(build_driver(out / "build-new", *new), out / "fresh.prof")
    dump = ("-print-before=sample-profile", f"-ir-dump-directory={out / 'ir'}")
    use_flag = f"-Cprofile-sample-use={out / 'old.prof'}"
    build_driver(out / "build-new", *new, use_flag, *(f"-Cllvm-args={flag}" for flag in dump))


BUILDERS = {"sqlite": build_sqlite, "luau": build_luau, "markdown": build_markdown}
BUILDERS.get(PAIR, build_with_kit)()
