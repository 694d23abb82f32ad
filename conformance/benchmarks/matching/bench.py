#!/usr/bin/env python3
"""Score `sampleprof match` on profiles of two releases of real programs. Prints Markdown.

The exit status is 1 if a score is below its minimum, refitting degrades a fresh profile, or the
statistics of `--algorithm=llvm` differ from those of opt.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
ROOT = SCRIPT_DIRECTORY.parents[2]
PAIRS = ("lua", "zstd", "sqlite", "luau", "markdown")
MIN_OVERLAPS = {"lua/line": 0.83, "lua/probe": 0.85, "zstd/line": 0.50, "zstd/probe": 0.67}
MIN_FRESH_OVERLAP = 0.999


def capture_stdout(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def extract_fractions(report: str) -> list[str]:
    """Return the `(part/total)` figures of a staleness report from sampleprof or opt."""
    return re.findall(r"\(\d+/\d+\)", report)


def score_case(program: Path, kit: Path, case: Path) -> tuple[dict[str, Any], bool]:
    """Return the scores by profile name, and whether the staleness statistics equal opt's."""
    variants = {"refitted": "old.prof", "fresh": "fresh.prof"}
    for name, profile in variants.items():
        capture_stdout(program, "match", case / profile, case / "ir", "-o", case / name, "--text")
    paths = [case / name for name in variants]
    scored = json.loads(
        capture_stdout(sys.executable, "-B", kit / "score.py", case, *paths, "--json")
    )
    report = capture_stdout(program, "match", case / "old.prof", case / "ir", "--algorithm=llvm")
    scores = {Path(name).name: score for name, score in scored["scores"].items()}
    return scores, extract_fractions(report) == extract_fractions("".join(scored["report"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", default=PAIRS, help=f"default: {' '.join(PAIRS)}")
    parser.add_argument("--dir", type=Path, default=ROOT / "target/stale", help="build cache")
    parser.add_argument("--kit", type=Path, default=ROOT.parent / "shared/stale")
    parser.add_argument("--sampleprof", type=Path, default=ROOT / "target/release/sampleprof")
    args = parser.parse_args()

    columns = [
        "Program/profile kind",
        "Old profile, unchanged",
        "Old profile, LLVM 22 salvage",
        "Old profile, refitted by the default algorithm",
        "New profile, refitted",
        "Statistics compared with `opt`",
    ]
    print(f"| {' | '.join(columns)} |", "|---" * len(columns) + "|", sep="\n")
    passed = True
    for pair in args.pairs:
        if not (args.dir / pair).exists():
            capture_stdout(
                sys.executable, SCRIPT_DIRECTORY / "pairs.py", args.kit, args.dir / pair, pair
            )
        for case in sorted((args.dir / pair).iterdir()):
            scores, statistics_match = score_case(args.sampleprof, args.kit, case)
            name, refitted, fresh = (
                f"{pair}/{case.name}",
                scores["refitted"],
                scores["fresh"]["overlap"],
            )
            cells = [
                f"{scores[row]['overlap']:.3f} / {scores[row]['in_context']:.3f}"
                for row in ("stale", "salvage", "refitted")
            ]
            cells += [f"{fresh:.4f}", "same" if statistics_match else "differ"]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
            passed &= (
                refitted["overlap"] >= MIN_OVERLAPS.get(name, scores["salvage"]["overlap"])
                and refitted["in_context"] > scores["salvage"]["in_context"]
                and fresh >= MIN_FRESH_OVERLAP
                and statistics_match
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
