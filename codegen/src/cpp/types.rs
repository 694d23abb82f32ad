//! Emits `types.hpp`: the records, sections, layouts and files.

use sampleprof_spec::ir::{Field, Layout, Shape, TypeId};

use crate::port::context::{NamedContainer, TargetContext};
use crate::port::names::{Class, Flag};
use crate::port::schema::layout_slots;
use crate::port::text::Doc;

use super::header::Header;
use super::syntax::{STYLE, emit_comment, format_integer, type_name};

const PRELUDE: &str = "namespace rt = ::specgen;
using rt::Name;
using rt::Ref;
using rt::operator==;
using rt::operator!=;
using rt::operator<;
";

pub(super) fn emit_header(port: &TargetContext) -> String {
    let declarations = port.names.types.iter().map(|class| format!("struct {};\n", class.name));
    let any_section =
        port.spec.directory.as_ref().map(|_| emit_variant("AnySection", port.sections()));
    let layouts = port.spec.layouts.iter().zip(&port.names.layouts);
    let mut paragraphs: Vec<_> = [PRELUDE.to_owned(), declarations.collect()]
        .into_iter()
        .chain(port.types_in_order().into_iter().map(|id| emit_record(port, id)))
        .chain(port.sections().map(|section| emit_section(port, &section)))
        .chain(any_section)
        .chain(layouts.map(|(layout, name)| emit_layout(port, layout, name)))
        .chain(port.files().map(|file| emit_file(port, &file)))
        .collect();
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    let header = Header {
        doc: "The format's records, sections and files.",
        guard_suffix: "types",
        includes: &["../specgen/values.hpp"],
        nested_namespace: "",
    };
    header.wrap_body(port, &paragraphs.join("\n"))
}

/// Emits the alias `name` for a `std::variant` of `containers`.
pub(super) fn emit_variant<'a>(
    name: &str,
    containers: impl Iterator<Item = NamedContainer<'a>>,
) -> String {
    let classes = containers.map(|named| named.names.class.name.as_str().into());
    STYLE.render_lines(Doc::list(format!("using {name} = std::variant<"), classes, ">;"), 0)
}

fn emit_field(port: &TargetContext, field: &Field, name: &str) -> String {
    let doc = port.spec.field_doc(field);
    let zero = if matches!(field.shape, Shape::Int(_)) { " = 0" } else { "" };
    format!("{}{} {name}{zero};\n", emit_comment("///", doc), type_name(port, &field.shape))
}

/// Emits a struct, with `extra_members` after its fields.
fn emit_struct(
    port: &TargetContext,
    class: &Class,
    base: &str,
    doc: &str,
    fields: &[Field],
    extra_members: Vec<String>,
) -> String {
    let fields =
        fields.iter().zip(&class.fields).map(|(field, name)| emit_field(port, field, name));
    let members = class.fields.iter().map(Doc::from);
    let tie =
        STYLE.render_lines(Doc::list("auto tie() const { return std::tie(", members, "); }"), 0);
    let mut body = [vec![fields.collect()], extra_members, vec![tie]].concat();
    body.retain(|paragraph| !paragraph.is_empty());
    let body = STYLE.indent_lines(&body.join("\n"));
    format!("{}struct {}{base} {{\n{body}}};\n", emit_comment("///", doc), class.name)
}

fn emit_record(port: &TargetContext, id: TypeId) -> String {
    let (ty, names) = (&port.spec[id], &port.names.types[id.0]);
    emit_struct(port, names, "", &ty.doc, &ty.fields, Vec::new())
}

fn emit_section(
    port: &TargetContext,
    NamedContainer { container, names }: &NamedContainer,
) -> String {
    let flags = names.flags.iter().map(|Flag { name, doc, bit }| {
        let doc = emit_comment("///", doc);
        format!(
            "{doc}bool {name}() const {{ return has_flag({bit}); }}\n\
             void {name}(bool enabled) {{ set_flag({bit}, enabled); }}\n"
        )
    });
    emit_struct(
        port,
        &names.class,
        " : rt::Section",
        &container.doc,
        &container.fields,
        vec![flags.collect()],
    )
}

fn emit_layout(port: &TargetContext, layout: &Layout, name: &str) -> String {
    let sections = layout_slots(layout).map(|(section, group, rank)| {
        let class = &port.section(section).names.class.name;
        format!("rt::make_section<{class}>(/*group=*/{}, /*rank=*/{rank})", format_integer(group))
            .into()
    });
    let body = STYLE.render_lines(Doc::list("return {", sections, "};"), 1);
    format!(
        "{}inline std::vector<AnySection> {name}() {{\n{body}}}\n",
        emit_comment("///", &layout.doc)
    )
}

fn emit_file(port: &TargetContext, NamedContainer { container, names }: &NamedContainer) -> String {
    let mut defaults = match port.spec.default_file_version(container) {
        0 => String::new(),
        version => format!("  version = {};\n", format_integer(version)),
    };
    if let Some(layout) = port.default_layout(container) {
        defaults += &format!("  sections = {}::{layout}();\n", port.names.package);
    }
    if !defaults.is_empty() {
        defaults = format!("{}() {{\n{defaults}}}\n", names.class.name);
    }
    let accessors = names.accessors.iter().zip(&port.names.sections).map(|(name, section)| {
        let body = format!("{{ return only<{}>(); }}", section.class.name);
        format!("auto& {name}() {body}\nconst auto& {name}() const {body}\n")
    });
    let base =
        if container.has_directory() { " : rt::SectionedFile<AnySection>" } else { " : rt::File" };
    emit_struct(
        port,
        &names.class,
        base,
        &container.doc,
        &container.fields,
        vec![defaults, accessors.collect()],
    )
}
