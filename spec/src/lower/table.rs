//! Lowers the fields of files and sections that store tables.

use super::statement::PlanBuilder;
use super::symbols::{SymbolTable, UniqueNumbers};
use crate::ast::{self, Item, Number, Spanned, TableSpan};
use crate::diagnostic::Fault;
use crate::ir::{HookId, HookKind, Shape, TableId};
use crate::plan::{self, Encoding, Int, Wire};
use crate::source::Span;

/// The only hash encoding that a reader can search without decoding the table.
const SEARCHABLE_HASH: Int = Int { bits: 64, encoding: Encoding::Little };

impl PlanBuilder<'_, '_> {
    /// Lowers the wire (encoding) of the field that stores `table`.
    pub(super) fn lower_table(
        &mut self,
        table: TableId,
        ast_wire: &Spanned<ast::Wire>,
    ) -> Option<Wire> {
        let entry = self.lowerer.spec[table].entry;
        let (count, element, padded, order) = match &ast_wire.value {
            ast::Wire::List { count, element, padded, order } => (count, element, *padded, order),
            ast::Wire::Spans { count, hash, order, spans } if entry.is_none() => {
                let (count, hook) =
                    (self.lowerer.resolve_int(count), self.lower_searchable_hash(hash));
                let order = self.lowerer.resolve_hook(order, HookKind::Order);
                let spans = self.lower_spans(spans, ast_wire.span)?;
                return Some(Wire::Spans { count: count?, hook: hook?, order: order?, spans });
            }
            _ => return self.report_wrong_table(table, ast_wire.span),
        };
        let count = self.lower_list_extent(count, padded);
        let lowered = match (&element.value, order) {
            (ast::Wire::Hash(hash), Some(_)) if entry.is_none() => {
                Wire::Hash { hook: self.lower_searchable_hash(hash)?, int: SEARCHABLE_HASH }
            }
            (ast::Wire::Hash(hash), None) if entry.is_none() => {
                let (hook, int) = self.lower_hash(hash)?;
                Wire::Hash { hook, int }
            }
            (_, Some(order)) => {
                let error = Fault::Misplaced.at(order.span, "only hashes can be ordered by a hook");
                return self.fail(error);
            }
            (ast::Wire::Hash(_), None) => return self.report_wrong_table(table, element.span),
            (_, None) => match self.lower_element_wire(element)? {
                (wire, shape) if shape == entry.map_or(Shape::String, Shape::Record) => wire,
                _ => return self.report_wrong_table(table, element.span),
            },
        };
        let order = match order {
            Some(order) => Some(self.lowerer.resolve_hook(order, HookKind::Order)?),
            None => None,
        };
        let (count, padded) = count?;
        Some(Wire::List { count, element: Box::new(lowered), padded, order })
    }

    fn report_wrong_table<T>(&mut self, table: TableId, span: Span) -> Option<T> {
        let spec = &self.lowerer.spec;
        let entry = spec[table]
            .entry
            .map_or("strings".to_owned(), |type_id| format!("`{}`", spec[type_id].name));
        let message = format!("table `{}` must be stored as a list of {entry}", spec[table].name);
        let help = "a field of a file or section stores the table of the same name";
        self.fail(Fault::WrongTable.at(span, message).with_help(help))
    }

    fn lower_hash(&mut self, hash: &ast::Hash) -> Option<(HookId, Int)> {
        let hook = self.lowerer.resolve_hook(&hash.hook, HookKind::Digest);
        let int = self.lowerer.resolve_int(&hash.int)?;
        if int.bits != 64 {
            return self.fail(Fault::WrongInt.at(hash.int.span, "a hash must have 64 bits"));
        }
        Some((hook?, int))
    }

    fn lower_searchable_hash(&mut self, hash: &ast::Hash) -> Option<HookId> {
        let (hook, int) = self.lower_hash(hash)?;
        if int != SEARCHABLE_HASH {
            let message = "hashes that are searched in place must be `u64le`";
            return self.fail(Fault::WrongInt.at(hash.int.span, message));
        }
        Some(hook)
    }

    fn lower_spans(
        &mut self,
        ast_spans: &[Item<TableSpan>],
        wire_span: Span,
    ) -> Option<Vec<plan::Span>> {
        let rest_index = ast_spans.iter().position(|span| span.kind.keys_of.is_none());
        if rest_index.is_none_or(|index| index + 1 != ast_spans.len()) {
            let message = "the last span, and only that span, must be `rest`";
            let span = ast_spans.last().map_or(wire_span, |last| last.span);
            return self.fail(Fault::WrongTable.at(span, message));
        }
        let (mut names, mut groups) =
            (SymbolTable::new("span"), UniqueNumbers::new("span for group mask"));
        let mut spans = Vec::new();
        for Item { doc, span, kind } in ast_spans {
            names.declare(&kind.name, (), self.sink());
            let keys_of = match &kind.keys_of {
                Some(flags) => Some(self.lowerer.resolve_group_mask(flags)?),
                None => None,
            };
            if let Some(value) = keys_of {
                groups.declare(Number { value, span: *span }, self.sink());
            }
            spans.push(plan::Span { name: kind.name.value.clone(), doc: doc.clone(), keys_of });
        }
        Some(spans)
    }
}
