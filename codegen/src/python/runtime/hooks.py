"""Hooks: functions that a spec references by name, and their built-in implementations."""

import hashlib
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

H = TypeVar("H")

Digest = Callable[[bytes], int]
"""Maps a string to a 64-bit hash."""

Order = Callable[[list[int]], list[int]]
"""Permutes sorted, distinct hashes."""


@dataclass(frozen=True)
class Packing:
    """A compression codec.

    `unpack(data, size)` receives the expected size, and raises `ValueError` if `data` is corrupt.
    """

    pack: Callable[[bytes], bytes]
    unpack: Callable[[bytes, int], bytes]


def _decompress_zlib(packed: bytes, size: int) -> bytes:
    stream = zlib.decompressobj()
    try:
        # One extra byte detects a wrong size without decompressing the excess.
        unpacked = stream.decompress(packed, size + 1)
    except zlib.error as error:
        raise ValueError(error) from error
    if len(unpacked) <= size and not stream.eof:
        raise ValueError("the zlib stream is truncated")
    return unpacked


ZLIB = Packing(lambda data: zlib.compress(data, 9), _decompress_zlib)


def md5(text: bytes) -> int:
    """Returns the first eight bytes of the MD5 of `text` as a little-endian integer."""
    return int.from_bytes(hashlib.md5(text, usedforsecurity=False).digest()[:8], "little")


def eytzinger(hashes: list[int]) -> list[int]:
    """Arranges sorted `hashes` as a search tree: slot `i` has children `2i + 1` and `2i + 2`."""
    tree = [0] * len(hashes)
    ascending = iter(hashes)

    def fill_subtree(slot: int) -> None:
        if slot < len(tree):
            fill_subtree(2 * slot + 1)
            tree[slot] = next(ascending)
            fill_subtree(2 * slot + 2)

    fill_subtree(0)
    return tree


@dataclass(frozen=True)
class Hooks:
    """Hooks keyed by spec name, which extend or override `zlib`, `md5` and `eytzinger`.

    Reading or writing raises `LookupError` if it needs a hook that is missing.
    """

    packings: Mapping[str, Packing] = field(default_factory=dict)
    digests: Mapping[str, Digest] = field(default_factory=dict)
    orders: Mapping[str, Order] = field(default_factory=dict)

    def packing(self, name: str) -> Packing:
        """Returns the `packing` hook called `name`."""
        return _get_hook({"zlib": ZLIB, **self.packings}, name)

    def digest(self, name: str) -> Digest:
        """Returns the `digest` hook called `name`."""
        return _get_hook({"md5": md5, **self.digests}, name)

    def order(self, name: str) -> Order:
        """Returns the `order` hook called `name`."""
        return _get_hook({"eytzinger": eytzinger, **self.orders}, name)


def _get_hook(hooks: Mapping[str, H], name: str) -> H:
    if name not in hooks:
        raise LookupError(f"hook {name} is not defined; add it to Settings.hooks")
    return hooks[name]
