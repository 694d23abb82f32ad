"""Loads a whole raw-binary profile, and prints the sum of its line counts."""

import sys
from pathlib import Path
from typing import Any


def sum_with_generated(data: bytes) -> int:
    import llvm_format

    def sum_counts(function: llvm_format.Function) -> int:
        lines = sum(line.count for line in function.lines)
        return lines + sum(map(sum_counts, function.inlinees))

    return sum(map(sum_counts, llvm_format.read_raw_binary(data).functions))


def sum_with_kaitai(data: bytes) -> int:
    from raw_profile import RawProfile  # type: ignore[import-not-found]

    def sum_counts(function: Any) -> int:
        lines: int = sum(line.count.value for line in function.body.lines)
        return lines + sum(map(sum_counts, function.body.inlinees))

    return sum(map(sum_counts, RawProfile.from_bytes(data).functions))


if __name__ == "__main__":
    reader, path = sys.argv[1:]
    readers = {"generated": sum_with_generated, "kaitai": sum_with_kaitai}
    print(readers[reader](Path(path).read_bytes()))
