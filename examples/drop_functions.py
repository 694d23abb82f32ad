"""Removes top-level functions from a profile and recomputes its summary.

specgen emit --lang python llvm -o llvm-format && pip install ./llvm-format
python drop_functions.py INPUT OUTPUT [FUNCTION...]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import llvm_format as llvm

# The attribute of an inlinee whose samples are also counted in its top-level function.
DUPLICATED = 4


def collect_counts(function: llvm.Function, metadata: llvm.Function | None) -> Iterator[int]:
    """Yields the counts of `function` and its inlinees."""
    yield from (line.count for line in function.lines)
    for inlinee in function.inlinees:
        inlinee_metadata = find_metadata(inlinee, metadata.inlinees if metadata else [])
        if not (inlinee_metadata and inlinee_metadata.attributes & DUPLICATED):
            yield from collect_counts(inlinee, inlinee_metadata)


def find_metadata(inlinee: llvm.Function, candidates: list[llvm.Function]) -> llvm.Function | None:
    key = (inlinee.location, inlinee.name)
    return next(
        (metadata for metadata in candidates if (metadata.location, metadata.name) == key), None
    )


def update_summary(profile: llvm.ExtBinary) -> None:
    functions = [f for section in profile.all(llvm.ProfilesSection) for f in section.functions]
    metadata = {
        f.name: f for section in profile.all(llvm.MetadataSection) for f in section.functions
    }
    counts = Counter(count for f in functions for count in collect_counts(f, metadata.get(f.name)))

    summary = profile.summary.summary
    summary.total = sum(counts.elements()) % 2**64
    summary.max_count = max(counts, default=0)
    summary.max_head = max((function.head for function in functions), default=0)
    summary.counts = counts.total()
    summary.functions = len(functions)

    ascending = sorted(counts.items())
    cumulative = num_counts = min_count = 0
    for cutoff in summary.cutoffs:
        while ascending and cumulative < summary.total * cutoff.share // 1_000_000:
            min_count, frequency = ascending.pop()
            cumulative += min_count * frequency
            num_counts += frequency
        cutoff.min_count, cutoff.counts = min_count, num_counts


def main(input_path: str, output_path: str, *names: str) -> None:
    profile = llvm.read_ext_binary(Path(input_path).read_bytes())
    if profile.summary.context or profile.all(llvm.CompositeSection):
        sys.exit("context-sensitive and composite profiles are not supported")

    dropped_names = {*names, *(llvm.md5(name.encode()) for name in names)}
    for section in profile.sections:
        if isinstance(section, llvm.ProfilesSection | llvm.MetadataSection):
            section.functions = [f for f in section.functions if f.name not in dropped_names]
    if names:
        # The writer rebuilds the table from the names that are still referenced.
        profile.names.names.clear()
    update_summary(profile)
    Path(output_path).write_bytes(llvm.write(profile))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
