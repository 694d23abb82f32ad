//! Emits the public header: the functions that read and write whole files.

use crate::port::context::{NamedContainer, TargetContext};
use crate::port::lazy::LazyMethod;
use crate::port::text::Doc;

use super::syntax::{STYLE, emit_comment, entry_type};
use super::{header::Header, types};

const EXPORTS: &str = "using rt::Error;
using rt::ErrorKind;
using rt::Hooks;
using rt::Limits;
using rt::Packing;
using rt::Settings;
using rt::md5;
";

pub(super) fn emit_header(port: &TargetContext) -> String {
    let mut exports = format!("{EXPORTS}using {} = rt::Loss;\n", port.names.loss);
    if port.spec.directory.is_some() {
        exports += &format!("using {} = rt::UnknownSection;\n", port.names.unknown_section);
    }
    let mut paragraphs = vec![exports];
    paragraphs.extend(port.options().map(|option| {
        let doc = emit_comment("///", option.doc);
        format!("{doc}inline constexpr char {}[] = \"{}\";\n", option.constant, option.name)
    }));
    if !port.spec.files.is_empty() {
        paragraphs.push(types::emit_variant("AnyFile", port.files()));
        paragraphs.push(emit_read_function(
            "Reads a file of any kind.",
            "AnyFile",
            "read",
            port.files(),
        ));
        paragraphs.extend(port.files().flat_map(emit_file_functions));
        paragraphs.push(WRITE_ANY.to_owned());
    }
    let methods = port.lazy_methods();
    paragraphs.extend((!methods.is_empty()).then(|| emit_lazy_file(port, &methods)));
    let [read, write] = ["read", "write"].map(|stem| format!("{}/{stem}.hpp", port.names.package));
    let header = Header {
        doc: &port.spec.doc,
        guard_suffix: "",
        includes: &[&read, &write, "specgen/lazy.hpp"],
        nested_namespace: "",
    };
    header.wrap_body(port, &paragraphs.join("\n"))
}

/// Builds an argument list: `leading_arguments`, then the read function of each of `files`.
fn append_read_functions<'a>(
    leading_arguments: &[&str],
    files: impl Iterator<Item = NamedContainer<'a>>,
) -> Vec<Doc> {
    let readers = files.map(|file| format!("detail::read_{}", file.names.stem).into());
    leading_arguments.iter().map(|&argument| argument.into()).chain(readers).collect()
}

fn emit_read_function<'a>(
    doc: &str,
    class: &str,
    name: &str,
    files: impl Iterator<Item = NamedContainer<'a>>,
) -> String {
    let arguments = append_read_functions(
        &["schema::OPTIONS", "data", "settings", "/*catalog=*/nullptr"],
        files,
    );
    let call = STYLE
        .render_lines(Doc::list(format!("return rt::open_file<{class}>("), arguments, ");"), 1);
    format!(
        "/// {doc} Throws `Error` if `data` is invalid.
inline {class} {name}(std::string_view data, const Settings& settings = {{}}) {{
{call}}}
"
    )
}

fn emit_file_functions(file: NamedContainer) -> [String; 2] {
    let (stem, class) = (&file.names.stem, &file.names.class.name);
    let write = format!(
        "/// Encodes `file`. Throws `Error` if the format cannot represent one of its values.
inline std::string write(const {class}& file, const Settings& settings = {{}}) {{
  return rt::Writer::write_file(detail::write_{stem}, schema::OPTIONS, file, settings,
                                /*allow_loss=*/false).bytes;
}}

/// Like `write`, but omits what the version, flags or branch cannot store, and lists it.
inline rt::WriteResult write_allowing_loss(const {class}& file, const Settings& settings = {{}}) {{
  return rt::Writer::write_file(detail::write_{stem}, schema::OPTIONS, file, settings,
                                /*allow_loss=*/true);
}}
"
    );
    [
        emit_read_function(
            "Reads a file of this kind.",
            class,
            &format!("read_{stem}"),
            [file].into_iter(),
        ),
        write,
    ]
}

const WRITE_ANY: &str =
    "inline std::string write(const AnyFile& file, const Settings& settings = {}) {
  return std::visit([&](const auto& kind) { return write(kind, settings); }, file);
}

inline rt::WriteResult write_allowing_loss(const AnyFile& file, const Settings& settings = {}) {
  return std::visit([&](const auto& kind) { return write_allowing_loss(kind, settings); }, file);
}
";

fn emit_lazy_file(port: &TargetContext, methods: &[LazyMethod]) -> String {
    let arguments = append_read_functions(
        &["schema::OPTIONS", "std::move(data)", "std::move(settings)"],
        port.files(),
    );
    let initializer = STYLE.render_lines(Doc::list(": lazy_(", arguments, ") {}"), 2);
    let methods: String = methods.iter().map(|method| emit_lazy_method(port, method)).collect();
    format!(
        "/// A file whose streams are decoded on demand, one record at a time.
///
/// Each method throws `Error` if the bytes that it decodes are invalid.
class LazyFile {{
 public:
  explicit LazyFile(std::string data, Settings settings = {{}})
{initializer}{methods}
 private:
  rt::LazyReader lazy_;
}};
"
    )
}

fn emit_lazy_method(port: &TargetContext, method: &LazyMethod) -> String {
    let (name, record) = (&method.name, &port.names.types[method.record.0].name);
    let streams = method.streams.iter().map(|stream| format!("\"{stream}\"").into());
    let streams = Doc::list("{", streams, "}");
    let Some((key_field, table)) = method.key else {
        let call = Doc::list("lazy_.for_each_record(", [streams, "visit".into()], ");");
        let call = STYLE.render_lines(call, 2);
        return format!(
            "
  /// Calls `visit` with each record, in file order.
  void {name}(const std::function<void({record})>& visit) const {{
{call}  }}
"
        );
    };
    let key = entry_type(port, table);
    let arguments = [
        streams,
        format!("schema::{}", port.names.tables[table.0]).into(),
        format!("\"{}\"", port.spec[method.record].fields[key_field.0].name).into(),
        format!("&{record}::{}", port.names.types[method.record.0].field_name(key_field)).into(),
        "key".into(),
    ];
    let call = STYLE.render_lines(Doc::list("return lazy_.find_record(", arguments, ");"), 2);
    format!(
        "
  /// Returns the first record with `key`, if any. With an index, decodes only that one.
  std::optional<{record}> {name}(const {key}& key) const {{
{call}  }}
"
    )
}
