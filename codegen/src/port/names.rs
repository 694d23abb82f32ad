//! Maps spec names to valid identifiers of the target language.
//!
//! A name that collides with a keyword, a runtime name or an earlier name gets the suffix `_`, then
//! `_2`, `_3` and so on.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use sampleprof_spec::ir::{Field, FieldId, Spec, SwitchSource};

/// The reserved words of a language, separated by whitespace.
pub(crate) struct Reserved {
    /// Words reserved in every scope.
    pub everywhere: &'static str,
    /// Additional words reserved for class members.
    pub members: &'static str,
}

/// Names that every generated package defines in addition to the spec's types.
const PACKAGE: &str = "AnyFile Error ErrorKind Hooks LazyFile Limits Name Packing Ref Settings";
const FILE_MEMBERS: &str = "version big_endian options skipped";
/// Additional package names and file members of a format with a section directory.
const DIRECTORY_PACKAGE: &str = "AnySection Section";
const DIRECTORY_MEMBERS: &str = "sections all only";
const SECTION_MEMBERS: &str = "flags rank";

/// The identifiers of a spec. Each list is parallel to the `Spec` field of the same name.
pub(crate) struct Names {
    /// The package or namespace. Its `_format` suffix avoids keywords and library names.
    pub package: String,
    pub types: Vec<Class>,
    /// The function name of each form, without the `read_` or `write_` prefix.
    pub forms: Vec<String>,
    pub files: Vec<ContainerNames>,
    pub sections: Vec<ContainerNames>,
    pub layouts: Vec<String>,
    pub switches: Vec<String>,
    pub tables: Vec<String>,
    /// The declared function names, without the `read_` or `write_` prefix.
    pub stems: Scope,
    /// The exported names of two runtime classes. A class of the spec takes precedence.
    pub loss: String,
    pub unknown_section: String,
}

/// The names of a class and its fields.
pub(crate) struct Class {
    pub name: String,
    pub fields: Vec<String>,
}

/// The names of a file or a section.
pub(crate) struct ContainerNames {
    pub class: Class,
    /// The function name without the `read_` or `write_` prefix.
    pub stem: String,
    /// The flags of a section: those of its kind, then the directory's common flags.
    pub flags: Vec<Flag>,
    /// The accessor of each section kind, for a file with a section directory.
    pub accessors: Vec<String>,
}

/// A section flag, exposed as a class member.
pub(crate) struct Flag {
    pub name: String,
    pub doc: String,
    pub bit: u8,
}

/// A set of identifiers that must be unique.
#[derive(Clone, Default)]
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    fn reserve_words(mut self, reserved: &str) -> Self {
        self.0.extend(reserved.split_whitespace().map(str::to_owned));
        self
    }

    /// Declares `name`, with a suffix if it is already declared, and returns the identifier.
    fn declare_unique(&mut self, name: &str) -> String {
        let suffixes = ["", "_"].map(str::to_owned).into_iter();
        let suffixes = suffixes.chain((2..).map(|number: u32| format!("_{number}")));
        let mut names = suffixes.map(|suffix| format!("{name}{suffix}"));
        names
            .find(|candidate| self.0.insert(candidate.clone()))
            .expect("the suffixes are unbounded")
    }

    /// Declares `name` in snake case.
    pub fn declare_member(&mut self, name: &str) -> String {
        self.declare_unique(&name.to_snake_case())
    }

    fn declare_class(&mut self, name: &str, fields: &[Field], members: &mut Self) -> Class {
        Class {
            name: self.declare_unique(&name.to_upper_camel_case()),
            fields: fields.iter().map(|field| members.declare_member(&field.name)).collect(),
        }
    }
}

impl Names {
    pub fn new(spec: &Spec, reserved: &Reserved) -> Self {
        let keywords = Scope::default().reserve_words(reserved.everywhere);
        let members = keywords.clone().reserve_words(reserved.members);
        let mut package = keywords.reserve_words(PACKAGE);
        if spec.directory.is_some() {
            package = package.reserve_words(DIRECTORY_PACKAGE);
        }
        let mut stems = Scope::default();

        let types = (spec.types.iter())
            .map(|ty| package.declare_class(&ty.name, &ty.fields, &mut members.clone()))
            .collect();
        let files = spec.files.iter().map(|file| {
            let mut members = members.clone().reserve_words(FILE_MEMBERS);
            let mut sections = [].iter();
            if file.has_directory() {
                (members, sections) =
                    (members.reserve_words(DIRECTORY_MEMBERS), spec.sections.iter());
            }
            ContainerNames {
                class: package.declare_class(&file.name, &file.fields, &mut members),
                stem: stems.declare_member(&file.name),
                flags: Vec::new(),
                accessors: sections
                    .map(|section| members.declare_member(&section.content.name))
                    .collect(),
            }
        });
        let files: Vec<_> = files.collect();
        let sections = spec.sections.iter().map(|section| {
            let mut members = members.clone().reserve_words(SECTION_MEMBERS);
            let name = format!("{}_section", section.content.name);
            let kind_flags =
                (spec.section_flags(section)).map(|(id, name, bit)| (name, &spec[id].doc, bit));
            let common = spec.directory.iter().flat_map(|directory| &directory.flags);
            let flags = kind_flags.chain(common.map(|flag| (&*flag.name, &flag.doc, flag.bit)));
            ContainerNames {
                class: package.declare_class(&name, &section.content.fields, &mut members),
                stem: stems.declare_member(&name),
                flags: flags
                    .map(|(name, doc, bit)| Flag {
                        name: members.declare_member(name),
                        doc: doc.clone(),
                        bit,
                    })
                    .collect(),
                accessors: Vec::new(),
            }
        });
        let sections = sections.collect();
        for file in &files {
            package.declare_unique(&format!("read_{}", file.stem));
        }
        let layouts = (spec.layouts.iter())
            .map(|layout| package.declare_member(&format!("{}_layout", layout.name)))
            .collect();
        let mut declare_constant = |name: &str, kind: &str| {
            package.declare_unique(&format!("{name}_{kind}").to_snake_case().to_uppercase())
        };
        let switches = spec.switches.iter().map(|switch| match switch.source {
            SwitchSource::Caller => declare_constant(&switch.name, "option"),
            _ => declare_constant(&switch.name, "flag"),
        });
        let switches = switches.collect();
        let ascii = spec.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let stem = format!("{ascii}_format").to_snake_case();
        let prefix = if stem.starts_with(char::is_numeric) { "n" } else { "" };
        Self {
            package: format!("{prefix}{stem}"),
            types,
            forms: spec.forms.iter().map(|form| stems.declare_member(&form.name)).collect(),
            files,
            sections,
            layouts,
            switches,
            tables: spec
                .tables
                .iter()
                .map(|table| declare_constant(&table.name, "table"))
                .collect(),
            stems,
            loss: package.declare_unique("Loss"),
            unknown_section: package.declare_unique("UnknownSection"),
        }
    }
}

impl Class {
    pub fn field_name(&self, id: FieldId) -> &str {
        &self.fields[id.0]
    }

    /// Returns the id by which the runtime identifies the stream in `field`.
    pub fn stream_id(&self, field: FieldId) -> String {
        format!("{}.{}", self.name, self.field_name(field))
    }
}
