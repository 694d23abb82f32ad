//! Assigns an id to every declaration, so that the order of declarations does not matter.

use super::context::Lowerer;
use super::int::INT_TYPE_NAMES;
use super::symbols::{SymbolTable, UniqueNumbers, check_single_use};
use crate::ast::{self, Body, Declaration, Item, Magic, Name, Statement};
use crate::diagnostic::Fault;
use crate::ir::{
    Container, Form, FormId, Hook, HookId, Section, SectionId, Switch, SwitchId, SwitchSource,
    Table, TableId, Type, TypeId, Version,
};
use crate::limits;
use crate::parse::wire::WIRE_KEYWORDS;
use crate::source::Span;

const BYTE_ORDER_SWITCH: &str = "big_endian";

impl<'a> Lowerer<'a> {
    pub(super) fn declare_all(&mut self, declarations: &'a [Item<Declaration>]) {
        let mut versions_span = None;
        // In generated code, records and files share one namespace, and all switches share another.
        let mut types = SymbolTable::new("type");
        let mut switches = SymbolTable::new("switch");
        for Item { doc, span, kind } in declarations {
            match kind {
                Declaration::Versions(versions)
                    if check_single_use(
                        &mut versions_span,
                        *span,
                        "`versions` declaration",
                        self.sink,
                    ) =>
                {
                    self.declare_versions(versions, *span);
                }
                Declaration::Option(name) => {
                    self.reject_if_reserved(name, &[&["not", BYTE_ORDER_SWITCH]]);
                    let switch =
                        self.declare_switch(name, doc, SwitchSource::Caller, &mut switches);
                    self.options.declare(name, switch, self.sink);
                }
                Declaration::Hook { name, kind } => {
                    self.hooks.declare(name, HookId(self.spec.hooks.len()), self.sink);
                    let (name, doc) = (name.value.clone(), doc.clone());
                    self.spec.hooks.push(Hook { name, doc, kind: *kind });
                }
                Declaration::Record { name, base, .. } => {
                    self.reject_if_reserved(name, &[INT_TYPE_NAMES, WIRE_KEYWORDS]);
                    types.declare(name, (), self.sink);
                    self.declare_record(name, doc, base.is_none());
                }
                Declaration::Group { name, body } => self.groups.declare(name, body, self.sink),
                Declaration::File { name, body } => {
                    types.declare(name, (), self.sink);
                    self.declare_byte_order(body, &mut switches);
                }
                Declaration::Section { name, kind, body, .. } => {
                    self.declare_section(name, doc, kind.value, body, &mut switches);
                }
                _ => {}
            }
        }
        self.resolve_base_types(declarations);
        for Item { doc, kind, .. } in declarations {
            if let Declaration::Table { name, entry, sorted, sorted_since } = kind {
                self.declare_table(name, doc, entry, *sorted, *sorted_since);
            }
        }
    }

    pub(super) fn reject_if_reserved(&mut self, name: &Name, reserved: &[&[&str]]) {
        if reserved.concat().contains(&&*name.value) {
            let message = format!("`{name}` is reserved in this context");
            let error = Fault::ReservedName.at(name.span, message).with_help("choose another name");
            self.sink.report(error);
        }
    }

    fn declare_versions(&mut self, versions: &[Item<ast::Version>], span: Span) {
        let Some(last) = versions.last() else {
            return self
                .sink
                .report(Fault::Missing.at(span, "`versions` must declare at least one version"));
        };
        if versions.len() > limits::MAX_VERSIONS {
            let message = format!("spec exceeds the limit of {} versions", limits::MAX_VERSIONS);
            return self.sink.report(Fault::TooLarge.at(span, message));
        }
        self.spec.default_version = last.kind.number.value;
        let mut numbers = UniqueNumbers::new("version");
        let mut default = None;
        for Item { doc, span, kind } in versions {
            numbers.declare(kind.number, self.sink);
            if kind.is_default
                && check_single_use(&mut default, *span, "default version", self.sink)
            {
                self.spec.default_version = kind.number.value;
            }
            self.spec.versions.push(Version { number: kind.number.value, doc: doc.clone() });
        }
    }

    fn declare_switch(
        &mut self,
        name: &Name,
        doc: &str,
        source: SwitchSource,
        switch_names: &mut SymbolTable<()>,
    ) -> SwitchId {
        switch_names.declare(name, (), self.sink);
        self.spec.switches.push(Switch { name: name.value.clone(), doc: doc.to_owned(), source });
        SwitchId(self.spec.switches.len() - 1)
    }

    fn declare_byte_order(&mut self, file: &Body, switches: &mut SymbolTable<()>) {
        if self.byte_order.is_none()
            && let Some(first) = file.first()
            && let Statement::Magic(Magic::Number { either_order: true, .. }) = first.kind
        {
            let name = Name { value: BYTE_ORDER_SWITCH.to_owned(), span: first.span };
            let doc = "Numbers of fixed width are big endian.";
            let switch = self.declare_switch(&name, doc, SwitchSource::ByteOrder, switches);
            self.options.declare(&name, switch, self.sink);
            self.byte_order = Some(switch);
        }
    }

    fn declare_record(&mut self, name: &Name, doc: &str, is_primary_form: bool) {
        self.records.declare(name, FormId(self.spec.forms.len()), self.sink);
        let (name, doc) = (name.value.clone(), doc.to_owned());
        // `resolve_base_types` corrects the type id `of` for a record that is declared with `as`.
        let of = TypeId(self.spec.types.len());
        if is_primary_form {
            self.spec.types.push(Type { name: name.clone(), doc: doc.clone(), fields: Vec::new() });
        }
        let plan = Vec::new();
        self.spec.forms.push(Form { name, doc, of, plan, recursive: false, synthetic: false });
    }

    /// Resolves the `TYPE` of each `record NAME as TYPE`.
    fn resolve_base_types(&mut self, declarations: &[Item<Declaration>]) {
        let bases: Vec<Option<&Name>> = declarations
            .iter()
            .filter_map(|item| match &item.kind {
                Declaration::Record { base, .. } => Some(base.as_ref()),
                _ => None,
            })
            .collect();
        for (form, name) in bases.iter().enumerate() {
            let Some(name) = name else { continue };
            let base = self.records.resolve(name, Fault::UnknownType, self.sink).and_then(|base| {
                let Some(base_of_base) = bases[base.0] else {
                    return Some(base);
                };
                let message =
                    format!("`{name}` is a form of another type, so it cannot follow `as`");
                let error = Fault::UnknownType.at(name.span, message);
                self.fail(error.with_related(base_of_base.span, "its type is named here"))
            });
            // After an error the form gets its own type, so that its body is still checked.
            self.spec.forms[form].of = base.map(|base| self.spec[base].of).unwrap_or_else(|| {
                let name = name.value.clone();
                self.spec.types.push(Type { name, doc: String::new(), fields: Vec::new() });
                TypeId(self.spec.types.len() - 1)
            });
        }
    }

    fn declare_table(
        &mut self,
        name: &Name,
        doc: &str,
        entry: &Name,
        sorted: bool,
        since: Option<ast::Number>,
    ) {
        self.tables.declare(name, TableId(self.spec.tables.len()), self.sink);
        let entry = (entry.value != "string")
            .then(|| {
                self.records.resolve_with_help(
                    entry,
                    Some("a table contains `string` or a record".to_owned()),
                    Fault::UnknownType,
                    self.sink,
                )
            })
            .flatten()
            .map(|form| self.spec[form].of);
        let (name, doc) = (name.value.clone(), doc.to_owned());
        let sorted_versions =
            since.and_then(|_| self.lower_version_range(ast::VersionRange { since, until: None }));
        self.spec.tables.push(Table {
            name,
            doc,
            entry,
            sorted,
            sorted_versions,
            referenced: false,
        });
    }

    fn declare_section(
        &mut self,
        name: &Name,
        doc: &str,
        kind: u64,
        body: &Body,
        switches: &mut SymbolTable<()>,
    ) {
        let section = SectionId(self.spec.sections.len());
        self.sections.declare(name, section, self.sink);
        let mut names = SymbolTable::new("section flag");
        let mut flags = Vec::new();
        for item in body {
            let Statement::Flag(flag) = &item.kind else {
                continue;
            };
            // `lower_flag_bit` reports a bit index that is out of range.
            let bit = u8::try_from(flag.bit.value).unwrap_or(u8::MAX);
            let source = SwitchSource::Flag { section, name: flag.name.value.clone(), bit };
            let qualified_name = Name { value: format!("{name}_{}", flag.name.value), ..flag.name };
            let switch = SwitchId(self.spec.switches.len());
            names.declare(&flag.name, switch, self.sink);
            flags.push(self.declare_switch(&qualified_name, &item.doc, source, switches));
        }
        self.flags.push(names);
        let (name, doc) = (name.value.clone(), doc.to_owned());
        let content = Container { name, doc, fields: Vec::new(), plan: Vec::new() };
        self.spec.sections.push(Section { kind, allowed: None, flags, needs: Vec::new(), content });
    }
}
