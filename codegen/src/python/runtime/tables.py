"""Table construction for the writer.

A write pass uses each table as given, and collects the referenced entries that it lacks. If there
are any, they are added and the file is written again.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from .hooks import Digest, Order
from .model import KeyCache, make_key


class TableBuilder:
    """A table being written. It may have one span for each of `groups`, and one for the rest."""

    def __init__(
        self,
        entries: Sequence[Any],
        digest: Digest | None,
        order: Order | None,
        is_sorted: bool,
        refers_to_hashes: bool,
        groups: Sequence[int],
        key_cache: KeyCache,
    ) -> None:
        self._is_sorted = is_sorted
        self._key_cache = key_cache
        self._digest = digest
        self._order = order
        self._missing: dict[Any, Any] = {}
        self._keys: dict[int, set[Any]] = {group: set() for group in groups}
        self._keys_changed = False
        self.spans: dict[int, range] = {}
        # Hashes may be in the order of the original strings, which sorting would discard.
        self.has_hashes = refers_to_hashes or any(isinstance(entry, int) for entry in entries)
        self._arrange_entries(entries, sort=is_sorted and not self.has_hashes)

    def get_index(self, entry: object) -> int:
        """Returns the index of the first equal entry, or 0 until `add_missing_entries` adds one."""
        # The file keeps every entry alive, and most references share the table's object.
        index = self._index_by_object.get(id(entry))
        if index is None:
            if not self._index_by_key:
                for position, stored in enumerate(self.entries):
                    self._index_by_key.setdefault(self._make_key(stored), position)
            key = self._make_key(entry)
            index = self._index_by_object[id(entry)] = self._index_by_key.get(key, 0)
            if key not in self._index_by_key:
                self._missing.setdefault(key, entry)
        return index

    def add_span_key(self, group: int, entry: object) -> None:
        """Assigns `entry` to the span of `group`, if that group has a span."""
        if group in self._keys and (key := self._make_key(entry)) not in self._keys[group]:
            self._keys[group].add(key)
            self._keys_changed = True

    def add_missing_entries(self) -> bool:
        """Applies the collected entries and span keys. Returns whether the table changed."""
        if not self._missing and not self._keys_changed:
            return False
        self._arrange_entries([*self.entries, *self._missing.values()], sort=self._is_sorted)
        self._missing, self._keys_changed = {}, False
        return True

    def _make_key(self, entry: object) -> Any:
        return make_key(entry, self._key_cache, self._digest)

    def _arrange_entries(self, entries: Sequence[Any], sort: bool) -> None:
        if self._order:
            rest = {self._make_key(entry) for entry in entries}
            spans: list[set[Any]] = []
            for group, keys in self._keys.items():
                start = sum(map(len, spans))
                spans.append(rest & keys)
                self.spans[group] = range(start, start + len(spans[-1]))
                rest -= keys
            hashes = (sorted(value for _, value in span) for span in [*spans, rest])
            entries = list(chain.from_iterable(map(self._order, hashes)))
        elif sort:
            entries = sorted(entries, key=lambda entry: make_key(entry, self._key_cache))
        self.entries: list[Any] = list(entries)
        self._index_by_object: dict[int, int] = {}
        self._index_by_key: dict[Any, int] = {}
