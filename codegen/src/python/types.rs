//! Emits `_types.py`: the records, sections, layouts and files.

use sampleprof_spec::ir::{Field, Layout, Shape, TypeId};

use crate::port::context::{NamedContainer, TargetContext};
use crate::port::names::Class;
use crate::port::schema::layout_slots;
use crate::port::text::{Doc, format_integer};

use super::module::emit_module_header;
use super::syntax::{STYLE, emit_docstring, type_annotation};

pub(super) fn emit_module(port: &TargetContext) -> String {
    let layouts = port.spec.layouts.iter().zip(&port.names.layouts);
    let definitions: Vec<_> = (port.types_in_order().into_iter().map(|id| emit_record(port, id)))
        .chain(port.sections().map(|section| emit_section(port, &section)))
        .chain(layouts.map(|(layout, name)| emit_layout(port, layout, name)))
        .chain(port.files().map(|file| emit_file(port, &file)))
        .collect();
    format!(
        "{}from __future__ import annotations\n\nimport dataclasses\n\nfrom . import _runtime as rt\n\n\n{}",
        emit_module_header(port, "The format's records, sections and files."),
        definitions.join("\n\n")
    )
}

fn emit_field(port: &TargetContext, field: &Field, name: &str) -> String {
    let ty = type_annotation(port, &field.shape, "");
    let value = match field.shape {
        Shape::Int(_) => "= 0".into(),
        Shape::Ref(table) if port.spec[table].entry.is_some() => "| None = None".into(),
        Shape::String | Shape::Ref(_) => "= \"\"".into(),
        Shape::Bytes => "= b\"\"".into(),
        Shape::Record(_) => emit_default_factory(&ty),
        Shape::List(_) | Shape::Table(_) | Shape::Stream(_) => emit_default_factory("list"),
    };
    let doc = port.spec.field_doc(field);
    format!("{name}: {ty} {value}\n{}", emit_docstring(doc))
}

fn emit_default_factory(factory: &str) -> String {
    format!("= dataclasses.field(default_factory={factory})")
}

/// Emits a dataclass, with `extra_members` after its fields.
fn emit_class(
    port: &TargetContext,
    class: &Class,
    base: Option<&str>,
    doc: &str,
    fields: &[Field],
    extra_members: Vec<String>,
) -> String {
    let fields =
        fields.iter().zip(&class.fields).map(|(field, name)| emit_field(port, field, name));
    let mut body = [vec![emit_docstring(doc), fields.collect()], extra_members].concat();
    body.retain(|paragraph| !paragraph.is_empty());
    let body =
        STYLE.indent_lines(&if body.is_empty() { "pass".to_owned() } else { body.join("\n") });
    let name = &class.name;
    match base {
        Some(base) => format!(
            "@dataclasses.dataclass(slots=True, kw_only=True)\nclass {name}(rt.{base}):\n{body}"
        ),
        None => format!("@dataclasses.dataclass(slots=True)\nclass {name}:\n{body}"),
    }
}

fn emit_record(port: &TargetContext, id: TypeId) -> String {
    let (ty, names) = (&port.spec[id], &port.names.types[id.0]);
    emit_class(port, names, None, &ty.doc, &ty.fields, Vec::new())
}

fn emit_section(
    port: &TargetContext,
    NamedContainer { container, names }: &NamedContainer,
) -> String {
    let flags = (names.flags.iter()).map(|flag| {
        format!("{} = rt.Flag({})\n{}", flag.name, flag.bit, emit_docstring(&flag.doc))
    });
    emit_class(
        port,
        &names.class,
        Some("Section"),
        &container.doc,
        &container.fields,
        vec![flags.collect()],
    )
}

fn emit_layout(port: &TargetContext, layout: &Layout, name: &str) -> String {
    let sections = layout_slots(layout).map(|(section, group, rank)| {
        let class = &port.section(section).names.class.name;
        match group {
            0 => format!("{class}(rank={rank})").into(),
            _ => format!("{class}(flags={}, rank={rank})", format_integer(group)).into(),
        }
    });
    let doc = STYLE.indent_lines(&emit_docstring(&layout.doc));
    let body = STYLE.render_lines(Doc::list("return [", sections, "]"), 1);
    format!("def {name}() -> list[rt.Section]:\n{doc}{body}")
}

fn emit_file(port: &TargetContext, NamedContainer { container, names }: &NamedContainer) -> String {
    let mut defaults = match port.spec.default_file_version(container) {
        0 => String::new(),
        version => format!("version: int = {}\n", format_integer(version)),
    };
    if let Some(layout) = port.default_layout(container) {
        // A field may shadow the layout function in the class body, but not inside a lambda.
        defaults += &format!(
            "sections: list[rt.Section] {}\n",
            emit_default_factory(&format!("lambda: {layout}()"))
        );
    }
    let accessors = names.accessors.iter().zip(&port.names.sections).map(|(name, section)| {
        let class = &section.class.name;
        format!("@property\ndef {name}(self) -> {class}:\n    return self.only({class})\n")
    });
    let base = if container.has_directory() { "SectionedFile" } else { "File" };
    let extra_members = [defaults].into_iter().chain(accessors).collect();
    emit_class(port, &names.class, Some(base), &container.doc, &container.fields, extra_members)
}
