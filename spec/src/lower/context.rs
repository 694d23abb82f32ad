//! The state that all phases of lowering share.

use std::collections::BTreeMap;

use super::symbols::SymbolTable;
use crate::ast::{self, Body, Spanned};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::ir::{Field, FieldId, FormId, HookId, HookKind, SectionId, Spec, SwitchId, TableId};
use crate::load::LoadedSpec;
use crate::source::Span;
use crate::span_map::SpanMap;

/// The fields of a type or container, collected while its plans are lowered.
pub(super) struct FieldTable {
    pub list: Vec<Field>,
    /// The id of each field and the span of its first encoding, or `None` if that encoding had an
    /// error.
    pub names: SymbolTable<Option<(FieldId, Span)>>,
}

impl Default for FieldTable {
    fn default() -> Self {
        FieldTable { list: Vec::new(), names: SymbolTable::new("field") }
    }
}

pub(super) struct Lowerer<'a> {
    pub spec: Spec,
    pub span_map: SpanMap,
    pub sink: &'a mut DiagnosticSink,

    pub records: SymbolTable<FormId>,
    pub groups: SymbolTable<&'a Spanned<Body>>,
    pub tables: SymbolTable<TableId>,
    pub hooks: SymbolTable<HookId>,
    pub sections: SymbolTable<SectionId>,
    /// The options, and `big_endian`.
    pub options: SymbolTable<SwitchId>,
    /// The flags of each section.
    pub flags: Vec<SymbolTable<SwitchId>>,
    /// The bit index of each common flag, and whether the flag is declared with `groups`.
    pub common_flags: SymbolTable<(u8, bool)>,
    /// The switch that selects the byte order of `u16`, `u32` and `u64`.
    pub byte_order: Option<SwitchId>,

    pub type_fields: Vec<FieldTable>,
    pub section_fields: Vec<FieldTable>,
    /// The number of source bytes that group expansion and indexes have duplicated.
    pub duplicated_bytes: usize,
    pub max_duplicated_bytes: usize,
    /// The record prefixes generated for indexes, keyed by original form, index of the last step,
    /// and name suffix.
    pub prefix_forms: BTreeMap<(FormId, usize, String), FormId>,
}

impl<'a> Lowerer<'a> {
    pub fn new(loaded: &LoadedSpec, sink: &'a mut DiagnosticSink) -> Self {
        Lowerer {
            spec: Spec { name: loaded.name.clone(), doc: loaded.doc.clone(), ..Spec::default() },
            span_map: SpanMap::default(),
            sink,
            records: SymbolTable::new("type"),
            groups: SymbolTable::new("group"),
            tables: SymbolTable::new("table"),
            hooks: SymbolTable::new("hook"),
            sections: SymbolTable::new("section"),
            options: SymbolTable::new("option or flag"),
            flags: Vec::new(),
            common_flags: SymbolTable::new("directory flag"),
            byte_order: None,
            type_fields: Vec::new(),
            section_fields: Vec::new(),
            duplicated_bytes: 0,
            max_duplicated_bytes: loaded.limits.bytes,
            prefix_forms: BTreeMap::new(),
        }
    }

    /// Reports `diagnostic` and returns `None`.
    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.sink.fail(diagnostic)
    }

    /// Records that `byte_count` bytes of source text are duplicated at `span`. Returns `None` if
    /// the total exceeds `max_duplicated_bytes`.
    pub fn count_duplicated_bytes(&mut self, byte_count: usize, span: Span) -> Option<()> {
        let was_within_limit = self.duplicated_bytes <= self.max_duplicated_bytes;
        self.duplicated_bytes += byte_count;
        if was_within_limit && self.duplicated_bytes > self.max_duplicated_bytes {
            let message = format!(
                "groups and indexes duplicate more than {} bytes of source text",
                self.max_duplicated_bytes
            );
            let help = "convert frequently used groups to records";
            self.sink.report(Fault::TooLarge.at(span, message).with_help(help));
        }
        (self.duplicated_bytes <= self.max_duplicated_bytes).then_some(())
    }

    pub fn resolve_hook(&mut self, name: &ast::Name, kind: HookKind) -> Option<HookId> {
        let hook = self.hooks.resolve(name, Fault::UnknownHook, self.sink)?;
        let [actual, expected] = [self.spec[hook].kind, kind].map(HookKind::keyword);
        if actual != expected {
            let message = format!("hook `{name}` has kind `{actual}`");
            let error = Fault::WrongHook.at(name.span, message);
            return self.fail(error.with_label(format!("expected a hook of kind `{expected}`")));
        }
        Some(hook)
    }
}
