"""The primitives of a reader. `sampleprof_spec::program::Primitive` specifies each of them."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from .model import (
    Codec,
    Error,
    ErrorKind,
    File,
    Int,
    KeyCache,
    Name,
    Settings,
    Switch,
    Table,
    make_key,
)

T = TypeVar("T")
F = TypeVar("F", bound=File)


@dataclass
class _StoredTable:
    entries: list[Any] = field(default_factory=list)
    digest: str = ""
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)


_NO_TABLE = _StoredTable()


class Reader(Codec):
    """A cursor in a window of bytes. Every method raises `Error` on invalid input."""

    def __init__(self, data: bytes, settings: Settings, options: Sequence[Switch], lazy: bool):
        super().__init__(settings, settings.options, options)
        self._file = self._data = data
        self._start = self._position = 0
        self._end = len(data)
        self._outer_windows: list[tuple[int, int, int]] = []
        self._unpacked = False
        self._tables: dict[Table[Any], _StoredTable] = {}
        self._skipped = 0
        self._lazy = lazy
        self._streams: list[tuple[str, Reader, Callable[[Reader], Any]]] = []
        self._indexes: dict[tuple[str, str, int, int], tuple[bool, dict[Any, int]]] = {}

    def get_offset(self) -> int:
        return self._position

    def get_remaining(self) -> int:
        return self._end - self._position

    def is_lazy(self) -> bool:
        return self._lazy

    def fail_at(self, name: str, kind: ErrorKind, message: str, offset: int) -> NoReturn:
        self._position = offset
        raise self._make_error(name, kind, message)

    def read_magic(self, magic: bytes, swapped: bytes) -> None:
        start = self._data[: len(magic)]
        self.big_endian = not magic.startswith(start)
        if self.big_endian and not swapped.startswith(start):
            raise self._make_error("", "bad_magic", "the magic bytes do not match the format")
        self.read_bytes("", len(magic))

    def read_version(self, encoding: Int, accepted: Sequence[int]) -> None:
        start = self._position
        self.file_version = self.read_uint("version", encoding)
        end, self._position = self._position, start
        self._check_version(accepted)
        self._position = end

    def read_constant(self, name: str, encoding: Int, expected: int) -> None:
        start = self._position
        if (found := self.read_uint(name, encoding)) != expected:
            self.fail_at(name, "wrong_constant", f"expected {expected:#x}, found {found:#x}", start)

    def read_uint(self, name: str, encoding: Int) -> int:
        if not encoding.uleb:
            return int.from_bytes(self.read_bytes(name, encoding.width), self._byte_order(encoding))
        position = self._position
        if position < self._end and (byte := self._data[position]) < 0x80:
            self._position = position + 1
            return byte
        value = shift = 0
        for byte in self._data[position : min(position + 10, self._end)]:
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                if value > encoding.maximum:
                    raise self._make_range_error(name, 0, encoding.maximum, value)
                self._position = position + shift // 7
                return value
        if shift == 70:
            raise self._make_error(name, "out_of_range", "the ULEB128 value exceeds 64 bits")
        raise self._make_error(name, "truncated", "truncated: expected a ULEB128 value")

    def read_uint_in_range(self, name: str, encoding: Int, minimum: int, maximum: int) -> int:
        start = self._position
        if minimum <= (value := self.read_uint(name, encoding)) <= maximum:
            return value
        self._position = start
        raise self._make_range_error(name, minimum, maximum, value)

    def peek_uint(self, encoding: Int, offset: int, size: int) -> int:
        reader = copy(self)
        reader._position, reader._end = offset, offset + size
        try:
            return reader.read_uint("", encoding)
        except Error:
            return 0

    def read_cstring(self, name: str) -> str:
        start = self._position
        end = self._data.find(0, start, self._end)
        if end < 0:
            raise self._make_error(name, "truncated", "the string has no NUL terminator")
        if end - start > self._limits.string:
            raise self._make_limit_error(name, "string length", self._limits.string)
        self._position = end + 1
        return self._data[start:end].decode("utf-8", "surrogateescape")

    def read_string(self, name: str, size: int) -> str:
        return self.read_bytes(name, size).decode("utf-8", "surrogateescape")

    def read_bytes(self, name: str, size: int) -> bytes:
        start = self._position
        if size > self._end - start:
            raise self._make_truncation_error(name, size)
        self._position = start + size
        return self._data[start : start + size]

    def read_hash(self, name: str, encoding: Int) -> Name:
        return self.read_uint(name, encoding)

    def read_ref(self, name: str, table: Table[T], encoding: Int) -> T:
        start = self._position
        index = self.read_uint(name, encoding)
        entries: list[T] = self._tables.get(table, _NO_TABLE).entries
        if index < len(entries):
            return entries[index]
        message = f"index {index} is out of bounds for table {table.name} of size {len(entries)}"
        self.fail_at(name, "bad_reference", message, start)

    def read_key(self, name: str, table: Table[Any], encoding: Int) -> int:
        start = self._position
        self.read_ref(name, table, encoding)
        self._position = start
        return self.read_uint(name, encoding)

    def read_record(self, name: str, read: "Callable[[Reader], T]") -> T:
        self._path.append(name)
        record = read(self)
        self._path.pop()
        return record

    def check_count(self, name: str, count: int) -> None:
        if self._limits.count < count <= self._end - self._position:
            raise self._make_limit_error(name, "list length", self._limits.count)

    def read_list(self, name: str, read: "Callable[[Reader], T]", count: int) -> list[T]:
        items: list[T] = []
        if count:
            if count > self._limits.count:
                self.check_count(name, count)
            path = self._path
            path += name, 0
            for path[-1] in range(count):
                items.append(read(self))
            del path[-2:]
        return items

    def read_list_to_end(self, name: str, read: "Callable[[Reader], T]", alignment: int) -> list[T]:
        items: list[T] = []
        while self._end - self._position >= alignment:
            if len(items) == self._limits.count:
                raise self._make_limit_error(name, "list length", self._limits.count)
            self._path += name, len(items)
            items.append(read(self))
            del self._path[-2:]
        self.skip_rest()
        return items

    def read_stream(self, name: str, read: "Callable[[Reader], T]", stream: str) -> list[T]:
        if self._lazy:
            self._streams.append((stream, self._fork_reader(), read))
            self.skip_rest()
        return self.read_list_to_end(name, read, 1)

    def enter_window(self, size: int) -> None:
        end = self._position + size
        if end > self._end:
            raise self._make_truncation_error("", size)
        self._outer_windows.append((self._start, end, self._end))
        self._start, self._end = self._position, end

    def leave_window(self) -> None:
        self._check_consumed()
        self._start, self._position, self._end = self._outer_windows.pop()

    def align_to(self, alignment: int) -> None:
        self.read_bytes("", (self._start - self._position) % alignment)

    def skip_rest(self) -> None:
        self._position = self._end

    def skip_block(self) -> None:
        self.skip_rest()
        self._skipped += 1

    def enter_section(
        self, name: str, index: int, group: int, ordinal: int, offset: int, size: int
    ) -> None:
        self._set_section(name, group, ordinal)
        self._outer_windows.append((self._start, self._position, self._end))
        self._start = self._position = min(offset, self._end)
        if size > self._end - self._position:
            raise self._make_truncation_error("", size)
        self._end = self._position + size

    def leave_section(self) -> None:
        self.leave_window()
        self._set_section(None)
        self._data, self._unpacked = self._file, False

    def unpack_section(self, hook: str, packed_size: int, size: int) -> None:
        start = self._position
        packed = self.read_bytes("", packed_size)
        self._check_consumed()
        try:
            data = self._hooks.packing(hook).unpack(packed, size)
            if len(data) != size:
                raise ValueError(f"expected {size} bytes, found {len(data)}")
        except ValueError as error:
            self.fail_at("", "packing", f"the section cannot be unpacked: {error}", start)
        self._data, self._start, self._position, self._end = data, 0, 0, size
        self._unpacked = True

    def register_table(self, table: Table[T], digest: str, entries: list[T]) -> None:
        self._tables[table] = _StoredTable(entries, digest)

    def register_span(self, table: Table[Any], group: int, start: int, length: int) -> None:
        self._tables[table].spans[group] = start, length

    def get_span_start(self, table: Table[Any], group: int) -> int:
        return self._tables.get(table, _NO_TABLE).spans.get(group, (0, 0))[0]

    def get_span_length(self, table: Table[Any], group: int) -> int:
        return self._tables.get(table, _NO_TABLE).spans.get(group, (0, 0))[1]

    def register_index(
        self,
        stream: str,
        key: str,
        table: Table[Any],
        from_file: bool,
        keys: list[int],
        offsets: list[int],
    ) -> None:
        if self._lazy:
            entries = self._tables.get(table, _NO_TABLE).entries
            pairs = zip(reversed(keys), reversed(offsets), strict=True)
            by_key = {make_key(entries[index], self._key_cache): offset for index, offset in pairs}
            self._indexes[stream, key, self._group, self._ordinal] = from_file, by_key

    def iterate_records(self, streams: Sequence[str]) -> Iterator[Any]:
        """Decodes and yields the records of `streams`."""
        for stream, start, read in self._streams:
            reader = start._fork_reader()
            while stream in streams and reader.get_remaining():
                yield reader._call_function(read, reader)

    def find_record(
        self, streams: Sequence[str], table: Table[Any], key: str, member: str, value: Any
    ) -> Any:
        """Returns the first record of `streams` whose `member` equals `value`, or `None`.

        `key` is the spec's name for the attribute `member`.
        """
        cache: KeyCache = {}
        for stream, start, read in self._streams:
            if stream not in streams:
                continue
            hook = start._tables.get(table, _NO_TABLE).digest
            target = make_key(value, cache, self._hooks.digest(hook) if hook else None)
            reader = start._fork_reader()
            index = self._indexes.get((stream, key, start._group, start._ordinal))
            if index is None:
                while reader.get_remaining():
                    record = reader._call_function(read, reader)
                    if make_key(getattr(record, member), cache) == target:
                        return record
            elif target in index[1]:
                offset = index[1][target] + (0 if index[0] else reader._position)
                if reader._position <= offset < reader._end:
                    reader._position = offset
                    record = reader._call_function(read, reader)
                    if make_key(getattr(record, member), cache) == target:
                        return record
                message = "the index entry does not point to a record with its key"
                reader.fail_at("", "malformed", message, offset)
        return None

    def _fork_reader(self) -> "Reader":
        """Returns a reader of the rest of the window that tables read later do not affect."""
        fork = copy(self)
        fork._tables, fork._outer_windows, fork._path = dict(self._tables), [], []
        return fork

    def _check_consumed(self) -> None:
        if remaining := self._end - self._position:
            message = f"{remaining} trailing bytes after the last field"
            raise self._make_error("", "left_over", message)

    def _make_error(self, name: str, kind: ErrorKind, message: str) -> Error:
        error = super()._make_error(name, kind, message)
        error.offset, error.unpacked = self._position, self._unpacked
        return error

    def _make_truncation_error(self, name: str, size: int) -> Error:
        message = f"truncated: expected {size} bytes in {self.get_remaining()} bytes"
        return self._make_error(name, "truncated", message)


def open_file(
    kinds: Sequence[Callable[[Reader], F]],
    options: Sequence[Switch],
    data: bytes,
    settings: Settings,
    lazy: bool = False,
) -> tuple[F, Reader]:
    """Reads `data` as the first of `kinds` whose magic and version match."""
    mismatch = Error("bad_magic", "the magic bytes do not match the format", 0)
    for read in kinds:
        reader = Reader(bytes(data), settings, options, lazy)
        try:
            file = reader._call_function(read, reader)
            reader._check_consumed()
        except Error as error:
            if error.kind not in ("bad_magic", "unsupported_version"):
                raise
            if mismatch.kind == "bad_magic":
                mismatch = error
        else:
            file.version, file.big_endian = reader.file_version, reader.big_endian
            file.options, file.skipped = tuple(settings.options), reader._skipped
            return file, reader
    raise mismatch
