"""The primitives of a writer. `sampleprof_spec::program::Primitive` specifies each of them."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeVar

from .model import (
    Codec,
    Error,
    ErrorKind,
    File,
    Int,
    Loss,
    Name,
    Settings,
    Switch,
    Table,
    encode_string,
)
from .tables import TableBuilder

T = TypeVar("T")
F = TypeVar("F", bound=File)

_HEADER = -1
"""The section index of the part of a file that precedes its sections."""


class Writer(Codec):
    """One pass over a file. Every method raises `Error` if the format cannot store its value."""

    def __init__(self, file: File, settings: Settings, options: Sequence[Switch], allow_loss: bool):
        super().__init__(settings, file.options, options)
        self.file_version = file.version
        self.big_endian = file.big_endian
        self._allow_loss = allow_loss
        self._losses: dict[tuple[str, str], Loss] = {}
        self._deferred_error: Error | None = None
        self._out = self._header = bytearray()
        self._section_index = _HEADER
        self._section_buffers: dict[int, bytearray] = {}
        self._window_starts = [0]
        self._dry_run_starts: list[int] = []
        self._builders: dict[tuple[int, Table[Any]], TableBuilder] = {}
        self._activated: dict[int, dict[Table[Any], TableBuilder]] = {}
        self._tables: dict[Table[Any], TableBuilder] = {}
        self._keys: list[Any] = []
        self._vectors: dict[tuple[int, int, int], list[int]] = {}
        self._predicted_offsets: dict[int, int] = {}
        self._actual_offsets: dict[int, int] = {}

    def get_offset(self) -> int:
        return len(self._out)

    def fail(self, name: str, kind: ErrorKind, message: str) -> NoReturn:
        raise self._make_error(name, kind, message)

    def defer_error(self, name: str, kind: ErrorKind, message: str) -> None:
        if self._deferred_error is None and not self._dry_run_starts:
            self._deferred_error = self._make_error(name, kind, message)

    def report_loss(self, name: str, owner: str, message: str, count: int) -> None:
        if self._dry_run_starts:
            return
        if not self._allow_loss:
            self.fail(name, "data_loss", message)
        if (owner, name) not in self._losses:
            self._losses[owner, name] = Loss(owner, name, self._section, self._format_path(name), 0)
        self._losses[owner, name].count += count

    def write_magic(self, magic: bytes, swapped: bytes) -> None:
        self.big_endian &= bool(swapped)
        self._out += swapped if self.big_endian else magic

    def write_version(self, encoding: Int, accepted: Sequence[int]) -> None:
        self._check_version(accepted)
        self.write_uint("version", encoding, self.file_version)

    def write_uint(self, name: str, encoding: Int, value: int) -> None:
        if not 0 <= value <= encoding.maximum:
            raise self._make_range_error(name, 0, encoding.maximum, value)
        if encoding.uleb:
            while value >= 0x80:
                self._out.append(value & 0x7F | 0x80)
                value >>= 7
            self._out.append(value)
        else:
            self._out += value.to_bytes(encoding.width, self._byte_order(encoding))

    def write_uint_in_range(
        self, name: str, encoding: Int, minimum: int, maximum: int, value: int
    ) -> None:
        if not minimum <= value <= maximum:
            raise self._make_range_error(name, minimum, maximum, value)
        self.write_uint(name, encoding, value)

    def insert_uint(self, name: str, encoding: Int, distance: int, value: int) -> None:
        offset, encoded = len(self._out) - distance, self._encode_uint(name, encoding, value)
        self._out[offset:offset] = encoded
        for key, actual in self._actual_offsets.items():
            if actual >= offset and self._out is self._header:
                self._actual_offsets[key] += len(encoded)

    def patch_uint(self, name: str, encoding: Int, offset: int, value: int) -> None:
        self._out[offset : offset + encoding.width] = self._encode_uint(name, encoding, value)

    def predict_offset(self, key: int) -> int:
        self._actual_offsets[key] = len(self._out)
        self._predicted_offsets[key] = max(len(self._out), self._predicted_offsets.get(key, 0))
        return self._predicted_offsets[key]

    def write_cstring(self, name: str, text: Name) -> None:
        size = self.write_string(name, text)
        if self._out.find(0, len(self._out) - size) >= 0:
            self.fail(name, "malformed", "the string contains a NUL byte")
        if size > self._limits.string:
            raise self._make_limit_error(name, "string length", self._limits.string)
        self._out.append(0)

    def write_string(self, name: str, text: Name) -> int:
        if isinstance(text, int):
            message = f"only the hash {text} is known, but the format requires the string"
            self.fail(name, "malformed", message)
        return self.write_bytes(name, encode_string(text))

    def write_bytes(self, name: str, data: bytes) -> int:
        self._out += data
        return len(data)

    def write_hash(self, name: str, digest: str, encoding: Int, text: Name) -> None:
        value = text if isinstance(text, int) else self._hooks.digest(digest)(encode_string(text))
        self.write_uint(name, encoding, value)

    def write_ref(self, name: str, table: Table[T], encoding: Int, entry: T | None) -> None:
        self.write_uint(name, encoding, self._find_entry(name, table, entry))

    def write_record(self, name: str, write: "Callable[[Writer, T], None]", record: T) -> None:
        self._path.append(name)
        write(self, record)
        self._path.pop()

    def check_count(self, name: str, count: int) -> None:
        if count > self._limits.count:
            raise self._make_limit_error(name, "list length", self._limits.count)

    def write_list(self, name: str, write: "Callable[[Writer, T], None]", items: list[T]) -> None:
        if items:
            self.check_count(name, len(items))
            path = self._path
            path += name, 0
            for path[-1], item in enumerate(items):
                write(self, item)
            del path[-2:]

    def begin_window(self) -> None:
        self._window_starts.append(len(self._out))

    def end_window(self) -> int:
        return len(self._out) - self._window_starts.pop()

    def align_to(self, alignment: int) -> None:
        self._out += bytes((self._window_starts[-1] - len(self._out)) % alignment)

    def begin_dry_run(self) -> None:
        self._dry_run_starts.append(len(self._out))

    def end_dry_run(self) -> int:
        start, end = self._dry_run_starts.pop(), len(self._out)
        del self._out[start:]
        return end - start

    def enter_section(self, name: str, index: int, group: int, ordinal: int) -> None:
        self._set_section(name, group, ordinal)
        self._section_index, self._tables = index, {}
        self._out = self._section_buffers[index] = bytearray()
        for earlier in range(_HEADER, index):
            self._tables |= self._activated.get(earlier, {})

    def leave_section(self) -> None:
        self._set_section(None)
        self._out = self._header

    def pack_section(self, hook: str) -> int:
        self._out[:] = self._hooks.packing(hook).pack(bytes(self._out))
        return len(self._out)

    def append_section(self, index: int) -> None:
        self._out += self._section_buffers[index]

    def has_hashes(self, table: Table[Any]) -> bool:
        return table in self._tables and self._tables[table].has_hashes

    def prepare_table(
        self,
        table: Table[T],
        digest: str,
        order: str,
        is_sorted: bool,
        refers_to_hashes: bool,
        groups: Sequence[int],
        entries: list[T],
    ) -> int:
        if (self._section_index, table) not in self._builders:
            self._builders[self._section_index, table] = TableBuilder(
                entries,
                self._hooks.digest(digest) if digest else None,
                self._hooks.order(order) if order else None,
                is_sorted,
                refers_to_hashes,
                groups,
                self._key_cache,
            )
        return len(self._builders[self._section_index, table].entries)

    def write_entries(
        self, name: str, write: "Callable[[Writer, T], None]", table: Table[T]
    ) -> None:
        self.write_list(name, write, self._builders[self._section_index, table].entries)

    def activate_table(self, table: Table[Any]) -> None:
        self._tables[table] = self._builders[self._section_index, table]
        self._activated.setdefault(self._section_index, {})[table] = self._tables[table]

    def get_span_start(self, table: Table[Any], group: int) -> int:
        return self._get_span(table, group).start

    def get_span_length(self, table: Table[Any], group: int) -> int:
        return len(self._get_span(table, group))

    def save_key(self, table: Table[T], entry: T | None) -> int:
        self._keys.append(entry)
        return len(self._keys) - 1

    def resolve_key(self, name: str, table: Table[Any], handle: int) -> int:
        index = self._find_entry(name, table, self._keys[handle])
        self._tables[table].add_span_key(self._group, self._keys[handle])
        return index

    def save_vector(self, key: int, values: list[int]) -> None:
        self._vectors[key, self._group, self._ordinal] = values

    def load_vector(self, key: int) -> list[int]:
        return self._vectors.get((key, self._group, self._ordinal), [])

    def sort_indexes(self, values: list[int]) -> list[int]:
        return sorted(range(len(values)), key=values.__getitem__)

    def _get_span(self, table: Table[Any], group: int) -> range:
        return self._tables[table].spans.get(group, range(0)) if table in self._tables else range(0)

    def _find_entry(self, name: str, table: Table[T], entry: T | None) -> int:
        if entry is None:
            self.fail(name, "bad_reference", "the reference is not set")
        if table not in self._tables:
            message = f"table {table.name} is not stored before this reference"
            self.fail(name, "bad_reference", message)
        return self._tables[table].get_index(entry)

    def _encode_uint(self, name: str, encoding: Int, value: int) -> bytearray:
        start = len(self._out)
        self.write_uint(name, encoding, value)
        encoded = self._out[start:]
        del self._out[start:]
        return encoded


def write_file(
    write: Callable[[Writer, F], None],
    options: Sequence[Switch],
    file: F,
    settings: Settings,
    allow_loss: bool,
) -> tuple[bytes, list[Loss]]:
    """Encodes `file`, repeating the pass until the tables and the predicted offsets are final."""
    writer = Writer(file, settings, options, allow_loss)
    while True:
        writer._call_function(write, writer, file)
        changed = sum(builder.add_missing_entries() for builder in writer._builders.values())
        if not changed and writer._predicted_offsets == writer._actual_offsets:
            if writer._deferred_error:
                raise writer._deferred_error
            return bytes(writer._out), list(writer._losses.values())
        previous, writer = writer, Writer(file, settings, options, allow_loss)
        writer._builders = previous._builders
        writer._predicted_offsets = {} if changed else previous._actual_offsets
