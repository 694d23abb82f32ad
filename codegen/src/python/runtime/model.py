"""Errors, limits, format descriptors and the state shared by the reader and the writer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Generic, Literal, TypeVar, overload

from .hooks import Digest, Hooks

T = TypeVar("T")
S = TypeVar("S", bound="Section")

Name = str | int
"""An entry of a string table: the string, or its hash if the file stores only the hash."""

KeyCache = dict[int, tuple[object, Any]]
"""Maps `id(value)` to the value, which keeps the id valid, and its result of `make_key`."""

ErrorKind = Literal[
    "truncated",
    "out_of_range",
    "bad_magic",
    "unsupported_version",
    "wrong_constant",
    "bad_reference",
    "left_over",
    "duplicate_block",
    "too_deep",
    "too_large",
    "packing",
    "malformed",
    "data_loss",
]

# Longer field paths are truncated to their innermost segments, which are the most useful.
_MAX_PATH_SEGMENTS = 48


class Error(ValueError):
    """Invalid input, or a value that the format cannot represent.

    When reading, `offset` is relative to the file or, if `unpacked`, to the unpacked section.
    """

    def __init__(self, kind: ErrorKind, message: str, offset: int | None = None) -> None:
        super().__init__(kind, message, offset)
        self.kind = kind
        self.message = message
        self.offset = offset
        self.section: str | None = None
        self.unpacked = False
        self.path = ""
        """The path of the field, such as `lines[2].count`."""

    def __str__(self) -> str:
        location = []
        if self.section:
            location.append(f"section {self.section}")
        if self.offset is not None:
            location.append(f"{'unpacked ' if self.unpacked else ''}offset {self.offset}")
        if self.path:
            location.append(f"field {self.path}")
        return f"{', '.join(location)}: {self.message}" if location else self.message


@dataclass
class Loss:
    """A field whose values a writer omitted."""

    type_name: str
    """The record type, section or file that has the field. Empty for unknown blocks."""
    field_name: str
    """The field, or `#unknown` for unknown blocks."""
    section: str | None
    path: str
    """With `section`, the location of the first occurrence."""
    count: int


@dataclass(frozen=True)
class Limits:
    """Resource limits of readers and writers. The defaults are far above the needs of real files."""

    depth: int = 512
    """Maximum nesting depth of records. Each level uses two Python stack frames."""
    count: int = (1 << 32) - 1
    """Maximum number of elements in a list."""
    sections: int = 256
    """Maximum number of directory entries."""
    unpacked: int = 16 << 30
    """Maximum total size of a file's sections after unpacking, in bytes."""
    string: int = 16 << 20
    """Maximum length of a NUL-terminated string, in bytes."""


@dataclass(frozen=True)
class Settings:
    """Options, limits and hooks for reading and writing."""

    options: Collection[str] = ()
    """The spec options enabled for reading. A writer uses `File.options` instead."""
    limits: Limits = field(default_factory=Limits)
    hooks: Hooks = field(default_factory=Hooks)


@dataclass(slots=True, kw_only=True)
class File:
    """Base class of all file kinds."""

    version: int = 0
    big_endian: bool = False
    """The byte order, if the format supports both."""
    options: Collection[str] = ()
    """The spec options that the file is encoded with."""
    skipped: int = 0
    """Number of unknown blocks that were skipped. Writing requires 0."""


@dataclass(slots=True, kw_only=True)
class Section:
    """Base class of all section kinds."""

    flags: int = 0
    """All flag bits, including those that the spec does not define."""
    rank: int = field(default=1 << 32, compare=False)
    """Section contents are stored by ascending rank, and in directory order within a rank."""


@dataclass(slots=True, kw_only=True)
class UnknownSection(Section):
    """A section of a kind that the spec does not define. It is written back as it was stored."""

    kind: int = 0
    data: bytes = b""


@dataclass(slots=True, kw_only=True)
class SectionedFile(File):
    """A file with a section directory."""

    sections: list[Section] = field(default_factory=list)
    """The sections, in directory order."""

    def all(self, kind: type[S]) -> list[S]:
        """Returns all sections of class `kind`."""
        return [section for section in self.sections if isinstance(section, kind)]

    def only(self, kind: type[S]) -> S:
        """Returns the section of class `kind`. Raises `LookupError` unless there is exactly one."""
        found = self.all(kind)
        if len(found) != 1:
            raise LookupError(f"expected one {kind.__name__}, found {len(found)}; use all()")
        return found[0]


def add_section(file: SectionedFile, section: Section, flags: int, rank: int) -> None:
    """Appends `section` to `file`, with the properties of its directory entry."""
    section.flags, section.rank = flags, rank
    file.sections.append(section)


class Flag:
    """A descriptor that exposes one bit of `Section.flags` as a `bool` attribute."""

    def __init__(self, bit: int) -> None:
        self._mask = 1 << bit

    @overload
    def __get__(self, section: None, owner: type) -> "Flag": ...

    @overload
    def __get__(self, section: Section, owner: type) -> bool: ...

    def __get__(self, section: Section | None, owner: type) -> "Flag | bool":
        return self if section is None else bool(section.flags & self._mask)

    def __set__(self, section: Section, enabled: bool) -> None:
        section.flags = section.flags | self._mask if enabled else section.flags & ~self._mask


class Int:
    """The encoding of an unsigned integer. With `file`, the magic determines the byte order."""

    __slots__ = ("kind", "maximum", "uleb", "width")

    def __init__(self, bits: int, kind: Literal["uleb", "little", "big", "file"]) -> None:
        self.kind = kind
        self.uleb = kind == "uleb"
        self.width = bits // 8
        self.maximum = (1 << bits) - 1


ULEB8, ULEB16, ULEB32, ULEB64 = (Int(bits, "uleb") for bits in (8, 16, 32, 64))
U8, U16LE, U32LE, U64LE = (Int(bits, "little") for bits in (8, 16, 32, 64))
U16BE, U32BE, U64BE = (Int(bits, "big") for bits in (16, 32, 64))
U16, U32, U64 = (Int(bits, "file") for bits in (16, 32, 64))


@dataclass(frozen=True, eq=False)
class Switch:
    """A file-wide boolean that conditions test: an option or a section flag."""

    name: str


@dataclass(frozen=True, eq=False)
class Table(Generic[T]):
    """Identifies a table: values that a file stores once and references by index."""

    name: str


class Codec:
    """The primitives that the reader and the writer share.

    The `name` parameter of a primitive is the last segment of an error's path. It may be empty.
    """

    def __init__(
        self, settings: Settings, options: Collection[str], known_options: Sequence[Switch]
    ):
        by_name = {option.name: option for option in known_options}
        if unknown := sorted(set(options) - by_name.keys()):
            raise LookupError(f"unknown options {unknown}; the format has {sorted(by_name)}")
        self.file_version = 0
        self.big_endian = False
        self._limits = settings.limits
        self._hooks = settings.hooks
        self._switches = self._file_switches = frozenset(by_name[name] for name in options)
        self._depth = 0
        self._path: list[str | int] = []
        self._section: str | None = None
        self._group = self._ordinal = 0
        self._key_cache: KeyCache = {}

    def is_enabled(self, switch: Switch) -> bool:
        return switch in self._switches

    def set_switch(self, switch: Switch, enabled: bool) -> None:
        self._switches = self._switches | {switch} if enabled else self._switches - {switch}

    def is_big_endian(self) -> bool:
        return self.big_endian

    def version_in(self, versions: Sequence[int]) -> bool:
        return self.file_version in versions

    def enter_record(self) -> None:
        if self._depth == self._limits.depth:
            message = f"records nest deeper than the limit of {self._depth}"
            raise self._make_error("", "too_deep", message)
        self._depth += 1

    def leave_record(self) -> None:
        self._depth -= 1

    def enter_element(self, name: str, index: int) -> None:
        self._path += name, index

    def leave_element(self) -> None:
        del self._path[-2:]

    def get_section_limit(self) -> int:
        return self._limits.sections

    def get_unpacked_limit(self) -> int:
        return self._limits.unpacked

    def get_group(self) -> int:
        return self._group

    def _set_section(self, name: str | None, group: int = 0, ordinal: int = 0) -> None:
        """Enters a section, or with no `name`, leaves it and restores the file's switches."""
        if name is None:
            self._switches = self._file_switches
        self._file_switches = self._switches
        self._section, self._group, self._ordinal = name, group, ordinal

    def _format_path(self, name: str) -> str:
        segments = [*self._path[-_MAX_PATH_SEGMENTS:], name]
        path = "".join(f"[{s}]" if isinstance(s, int) else s and f".{s}" for s in segments)
        return path.removeprefix(".")

    def _make_error(self, name: str, kind: ErrorKind, message: str) -> Error:
        error = Error(kind, message)
        error.section, error.path = self._section, self._format_path(name)
        return error

    def _make_range_error(self, name: str, minimum: int, maximum: int, value: int) -> Error:
        message = f"expected a number from {minimum} to {maximum}, found {value}"
        return self._make_error(name, "out_of_range", message)

    def _make_limit_error(self, name: str, quantity: str, limit: int) -> Error:
        return self._make_error(name, "too_large", f"the {quantity} exceeds the limit of {limit}")

    def _call_function(self, function: Callable[..., T], *arguments: object) -> T:
        """Calls `function`, converting a `RecursionError` to an `Error`."""
        try:
            return function(*arguments)
        except RecursionError:
            message = "records nest deeper than sys.getrecursionlimit() allows"
            raise self._make_error("", "too_deep", message) from None

    def _byte_order(self, encoding: Int) -> Literal["little", "big"]:
        big = encoding.kind == "big" or (encoding.kind == "file" and self.big_endian)
        return "big" if big else "little"

    def _check_version(self, accepted: Sequence[int]) -> None:
        if self.file_version not in accepted:
            supported = ", ".join(map(str, accepted))
            message = f"version {self.file_version} is not supported (supported: {supported})"
            raise self._make_error("", "unsupported_version", message)


def encode_string(text: str) -> bytes:
    """Encodes `text` as UTF-8, restoring the invalid bytes that decoding escaped."""
    return text.encode("utf-8", "surrogateescape")


def make_key(value: Any, cache: KeyCache, digest: Digest | None = None) -> Any:
    """Returns a hashable key for a table entry. Without `digest`, keys sort in table order.

    An entry can reference the same string or record many times. Through `cache`, those references
    share one key, so memory use is proportional to the number of distinct objects.
    """
    if isinstance(value, int):
        return (0, value)
    if isinstance(value, list):
        return tuple(make_key(item, cache) for item in value)
    if isinstance(value, str) and digest:
        return (0, digest(encode_string(value)))
    if id(value) in cache:
        return cache[id(value)][1]
    key: Any
    if isinstance(value, str):
        key = (1, encode_string(value))
    elif is_dataclass(value):
        key = tuple(make_key(getattr(value, member.name), cache) for member in fields(value))
    else:
        return () if value is None else value
    cache[id(value)] = value, key
    return key
