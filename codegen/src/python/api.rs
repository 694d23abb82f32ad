//! Emits `__init__.py`: the exports and the functions that read and write whole files.

use crate::port::context::{NamedContainer, TargetContext};
use crate::port::lazy::LazyMethod;
use crate::port::schema::OptionConstant;
use crate::port::text::Doc;

use super::module::emit_module_header;
use super::syntax::{STYLE, emit_docstring, entry_type};

const RUNTIME_EXPORTS: &str = "Error ErrorKind Hooks Limits Name Packing Settings md5";

const FILE_IMPORTS: &str = "import typing
from collections import abc

from . import _read, _write
from . import _runtime as rt
from . import _schema as schema
";

pub(super) fn emit_module(port: &TargetContext) -> String {
    let names = &port.names;
    let section = port.spec.directory.as_ref().map(|_| "Section");
    let runtime: Vec<_> = RUNTIME_EXPORTS.split(' ').chain(section).collect();
    let containers = port.sections().chain(port.files());
    let classes = names.types.iter().chain(containers.map(|named| &named.names.class));
    let generated = classes.map(|class| &class.name).chain(&names.layouts);
    let generated: Vec<_> = generated.map(String::as_str).collect();
    let mut imports = emit_import("._runtime", &runtime) + &emit_import("._types", &generated);
    let mut exports: Vec<_> = runtime.into_iter().chain(generated).map(String::from).collect();

    let mut body = format!("\n{} = rt.Loss\n", names.loss);
    exports.push(names.loss.clone());
    if section.is_some() {
        body += &format!("{} = rt.UnknownSection\n", names.unknown_section);
        exports.push(names.unknown_section.clone());
    }
    for OptionConstant { constant, name, doc } in port.options() {
        body += &format!("\n{constant} = \"{name}\"\n{}", emit_docstring(doc));
        exports.push(constant.into());
    }
    if !names.files.is_empty() {
        imports.insert_str(0, FILE_IMPORTS);
        let readers: Vec<_> = port.files().map(|file| emit_read_function(&file)).collect();
        body += &format!(
            "\n{}\n\n{READ_ANY}\n\n{}\n\n{WRITE}",
            emit_file_kinds(port),
            readers.join("\n\n")
        );
        exports.extend(["AnyFile", "read", "write", "write_allowing_loss"].map(String::from));
        exports.extend(names.files.iter().map(|file| format!("read_{}", file.stem)));
    }
    if names.files.is_empty() {
        imports.insert_str(0, "from . import _runtime as rt\n");
    }
    let methods: String =
        port.lazy_methods().iter().map(|method| emit_lazy_method(port, method)).collect();
    if !methods.is_empty() {
        body += &format!("\n\n{LAZY_FILE}{methods}");
        exports.push("LazyFile".into());
    }

    exports.sort_by_cached_key(|name| export_order(name));
    let exports = exports.iter().map(|name| format!("\"{name}\"").into());
    let exports = STYLE.render_lines(Doc::list("__all__ = [", exports, "]"), 0);
    let head = emit_module_header(port, &port.spec.doc);
    format!("{head}# isort: skip_file\n{imports}\n{exports}{body}")
}

fn emit_import(module: &str, names: &[&str]) -> String {
    if names.is_empty() {
        return String::new();
    }
    let lines: String =
        names.iter().map(|name| STYLE.render_lines(format!("{name},"), 1)).collect();
    format!("from {module} import (\n{lines})\n")
}

/// The order that ruff requires in `__all__`: constants, classes, functions; numbers by value.
fn export_order(name: &str) -> (bool, bool, String) {
    let tokens = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let padded = tokens.map(String::from_utf8_lossy).map(|token| match token.parse::<u64>() {
        Ok(number) => format!("{number:020}"),
        Err(_) => token.into_owned(),
    });
    let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
    (!is_constant, name.starts_with(char::is_lowercase), padded.collect())
}

/// Emits `AnyFile` and the tables of read and write functions.
fn emit_file_kinds(port: &TargetContext) -> String {
    let files = &port.names.files;
    let union: Vec<_> = files.iter().map(|file| file.class.name.as_str()).collect();
    let readers = files.iter().map(|file| format!("_read.read_{}", file.stem).into());
    let writers =
        files.iter().map(|file| format!("{}: _write.write_{}", file.class.name, file.stem).into());
    let readers = Doc::list("_READERS: list[abc.Callable[[rt.Reader], AnyFile]] = [", readers, "]");
    let writers = Doc::list(
        "_WRITERS: dict[type, abc.Callable[[rt.Writer, typing.Any], None]] = {",
        writers,
        "}",
    );
    format!(
        "AnyFile = {}\n\n_DEFAULTS = Settings()\n{}{}",
        union.join(" | "),
        STYLE.render_lines(readers, 0),
        STYLE.render_lines(writers, 0)
    )
}

const READ_ANY: &str = r#"def read(data: bytes, settings: Settings = _DEFAULTS) -> AnyFile:
    """Reads a file of any kind. Raises `Error` if `data` is invalid."""
    return rt.open_file(_READERS, schema.OPTIONS, data, settings)[0]
"#;

fn emit_read_function(file: &NamedContainer) -> String {
    let (stem, class) = (&file.names.stem, &file.names.class.name);
    format!(
        r#"def read_{stem}(data: bytes, settings: Settings = _DEFAULTS) -> {class}:
    """Reads a file of this kind. Raises `Error` if `data` is invalid or of another kind."""
    return rt.open_file([_read.read_{stem}], schema.OPTIONS, data, settings)[0]
"#
    )
}

const WRITE: &str = r#"def write(file: AnyFile, settings: Settings = _DEFAULTS) -> bytes:
    """Encodes `file`. Raises `Error` if the format cannot represent one of its values.

    Counts, sizes and indexes are derived. Referenced entries missing from a table are added.
    """
    return rt.write_file(_WRITERS[type(file)], schema.OPTIONS, file, settings, False)[0]


def write_allowing_loss(
    file: AnyFile, settings: Settings = _DEFAULTS
) -> tuple[bytes, list[rt.Loss]]:
    """Like `write`, but omits what the version, flags or branch cannot store, and lists it."""
    return rt.write_file(_WRITERS[type(file)], schema.OPTIONS, file, settings, True)
"#;

const LAZY_FILE: &str = r#"class LazyFile:
    """A file whose streams are decoded on demand, one record at a time.

    Each method raises `Error` if the bytes that it decodes are invalid.
    """

    def __init__(self, data: bytes, settings: Settings = _DEFAULTS) -> None:
        _, self._reader = rt.open_file(_READERS, schema.OPTIONS, data, settings, lazy=True)
"#;

fn emit_lazy_method(port: &TargetContext, method: &LazyMethod) -> String {
    let (name, record) = (&method.name, &port.names.types[method.record.0].name);
    let streams = method.streams.iter().map(|stream| format!("\"{stream}\"").into());
    let streams = Doc::list("[", streams, "]");
    let Some((key_field, table)) = method.key else {
        let call = STYLE
            .render_lines(Doc::list("return self._reader.iterate_records(", [streams], ")"), 2);
        return format!(
            r#"
    def {name}(self) -> abc.Iterator[{record}]:
        """Yields the records in file order."""
{call}"#
        );
    };
    let key = entry_type(port, table, "");
    let arguments = [
        streams,
        format!("schema.{}", port.names.tables[table.0]).into(),
        format!("\"{}\"", port.spec[method.record].fields[key_field.0].name).into(),
        format!("\"{}\"", port.names.types[method.record.0].field_name(key_field)).into(),
        "key".into(),
    ];
    let head = format!("found: {record} | None = self._reader.find_record(");
    let call = STYLE.render_lines(Doc::list(head, arguments, ")"), 2);
    format!(
        r#"
    def {name}(self, key: {key}) -> {record} | None:
        """Returns the first record with `key`, or `None`. With an index, decodes only that one."""
{call}        return found
"#
    )
}
