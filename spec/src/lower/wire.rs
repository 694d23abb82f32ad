//! Lowers fields and their wires (encodings). All statements that store a field must agree on its
//! shape (in-memory type), except for the width of integers.

use super::context::Lowerer;
use super::int::{explain_numeric_type, is_int_type};
use super::statement::PlanBuilder;
use crate::ast::{self, MeasureKind, Name, Number, Spanned};
use crate::diagnostic::{Diagnostic, Fault};
use crate::ir::{Field, FieldId, Shape};
use crate::plan::{Encoding, Extent, Int, Step, Wire};
use crate::source::Span;

impl PlanBuilder<'_, '_> {
    pub(super) fn lower_field(
        &mut self,
        name: &Name,
        doc: String,
        ast_wire: &Spanned<ast::Wire>,
    ) -> Option<Step> {
        let table = self.lowerer.tables.get(&name.value);
        let lowered = match table.filter(|_| !self.is_in_record()) {
            Some(table) => {
                self.lower_table(table, ast_wire).map(|wire| (wire, Shape::Table(table)))
            }
            None => self.lower_wire(ast_wire),
        };
        let existing = self.fields.names.get(&name.value);
        if existing.is_none() {
            let new_field = (FieldId(self.fields.list.len()), ast_wire.span);
            self.measures.check_no_collision(name, self.lowerer.sink);
            let value = lowered.is_some().then_some(new_field);
            self.fields.names.declare(name, value, self.lowerer.sink);
        }
        let (wire, shape) = lowered?;
        let Some(existing) = existing else {
            self.fields.list.push(Field { name: name.value.clone(), doc: doc.clone(), shape });
            return Some(Step::Field { field: FieldId(self.fields.list.len() - 1), doc, wire });
        };
        let (field, first) = existing?;
        let merged = &mut self.fields.list[field.0];
        if !widen_shape(&mut merged.shape, &shape) {
            let message = format!("field `{name}` is stored with incompatible types");
            let error =
                Fault::ShapeMismatch.at(ast_wire.span, message).with_label("conflicting type");
            let help = "rename one of the fields";
            let error = error.with_related(first, "first stored here").with_help(help);
            return self.fail(error);
        }
        if merged.doc.is_empty() {
            merged.doc.clone_from(&doc);
        }
        Some(Step::Field { field, doc, wire })
    }

    fn lower_wire(&mut self, ast_wire: &Spanned<ast::Wire>) -> Option<(Wire, Shape)> {
        match &ast_wire.value {
            ast::Wire::List { order: Some(order), .. } => {
                self.report_table_only_wire(order.span, "`ordered by`")
            }
            ast::Wire::Spans { count, .. } => self.report_table_only_wire(count.span, "`spans`"),
            ast::Wire::List { count, element, padded, .. } => {
                let extent = self.lower_list_extent(count, *padded);
                let element = self.lower_element_wire(element);
                let ((count, padded), (element, shape)) = (extent?, element?);
                let wire = Wire::List { count, element: Box::new(element), padded, order: None };
                Some((wire, Shape::List(Box::new(shape))))
            }
            ast::Wire::Stream(_) if self.is_in_record() => {
                let message = "a stream is allowed only in a file or section";
                let error = Fault::Misplaced.at(ast_wire.span, message);
                self.fail(error.with_help("in a record, use `list[end] of`"))
            }
            ast::Wire::Stream(name) => {
                let Lowerer { records, sink, .. } = self.lowerer;
                let form = records.resolve(name, Fault::UnknownType, sink)?;
                Some((Wire::Stream(form), Shape::Stream(form)))
            }
            _ => self.lower_element_wire(ast_wire),
        }
    }

    /// Lowers a wire that can be a list element.
    pub(super) fn lower_element_wire(
        &mut self,
        ast_wire: &Spanned<ast::Wire>,
    ) -> Option<(Wire, Shape)> {
        let lowerer = &mut *self.lowerer;
        Some(match &ast_wire.value {
            ast::Wire::Named { name, range } if range.is_some() || is_int_type(&name.value) => {
                let int = lowerer.resolve_int(name)?;
                let range = range.map_or(Some(None), |range| self.lower_range(range, int))?;
                (Wire::Int { int, range }, Shape::Int(int.bits))
            }
            ast::Wire::Named { name, .. } => {
                let help = explain_numeric_type(&name.value).unwrap_or_else(|| {
                    "a wire is a record, an integer type, `cstring`, `string[...]`, `bytes[...]`, \
                     `ref`, `list` or `stream`"
                        .to_owned()
                });
                let Lowerer { records, sink, .. } = lowerer;
                let form = records.resolve_with_help(name, Some(help), Fault::UnknownType, sink)?;
                (Wire::Record(form), Shape::Record(lowerer.spec[form].of))
            }
            ast::Wire::CString => (Wire::CString, Shape::String),
            ast::Wire::String(size) => {
                (Wire::Bytes(self.lower_extent(size, &[MeasureKind::Size])?), Shape::String)
            }
            ast::Wire::Bytes(size) => {
                (Wire::Bytes(self.lower_extent(size, &[MeasureKind::Size])?), Shape::Bytes)
            }
            ast::Wire::Ref { table, int } => {
                let table = lowerer.tables.resolve(table, Fault::UnknownTable, lowerer.sink);
                let default_int = Int { bits: 32, encoding: Encoding::Uleb };
                let int = int.as_ref().map_or(Some(default_int), |int| lowerer.resolve_int(int))?;
                (Wire::Ref { table: table?, int }, Shape::Ref(table?))
            }
            ast::Wire::Hash(_) => return self.report_table_only_wire(ast_wire.span, "`hash`"),
            ast::Wire::List { .. } | ast::Wire::Spans { .. } | ast::Wire::Stream(_) => {
                let error =
                    Fault::Misplaced.at(ast_wire.span, "this wire cannot be a list element");
                return self
                    .fail(error.with_help("wrap it in a record, and use a list of that record"));
            }
        })
    }

    fn report_table_only_wire<T>(&mut self, span: Span, construct: &str) -> Option<T> {
        let message = format!("{construct} is allowed only in a table of strings");
        let error = Fault::Misplaced.at(span, message);
        let help = "to store a table, give a field of a file or section the table's name";
        self.fail(error.with_help(help))
    }

    /// Lowers a range. The inner option is `None` if the range covers all values of `int`.
    fn lower_range(
        &mut self,
        (minimum, maximum): ast::Range,
        int: Int,
    ) -> Option<Option<(u64, u64)>> {
        let range = (minimum.value, self.lowerer.check_fits(maximum, int)?);
        if range.0 > range.1 {
            let span = minimum.span.to(maximum.span);
            return self
                .fail(Fault::EmptyRange.at(span, "empty range: the minimum exceeds the maximum"));
        }
        Some((range != (0, int.max_value())).then_some(range))
    }

    /// Lowers the extent and the `padded` value of a list.
    pub(super) fn lower_list_extent(
        &mut self,
        count: &ast::Extent,
        padded: Option<Number>,
    ) -> Option<(Extent, u64)> {
        match (self.lower_extent(count, &[MeasureKind::Count])?, padded) {
            (count, None) => Some((count, 1)),
            (Extent::End, Some(padded)) => Some((Extent::End, self.lowerer.check_size(padded, 1)?)),
            (_, Some(padded)) => {
                let error = Fault::Misplaced.at(padded.span, "only a `list[end]` can be padded");
                self.fail(error.with_help(
                    "if the format has padding after this list, describe it with `align`",
                ))
            }
        }
    }

    /// Lowers the size or count in `[...]`. If `extent` names a measure (an earlier `count`, `size`
    /// or `offset`), the measure's kind must be in `kinds`.
    pub(super) fn lower_extent(
        &mut self,
        extent: &ast::Extent,
        kinds: &[MeasureKind],
    ) -> Option<Extent> {
        let name = match extent {
            ast::Extent::Fixed(number) => {
                return self.lowerer.check_size(*number, 0).map(Extent::Fixed);
            }
            ast::Extent::Named(name) if name.value == "end" => return Some(Extent::End),
            ast::Extent::Named(name) if is_int_type(&name.value) => {
                return self.lowerer.resolve_int(name).map(Extent::Prefix);
            }
            ast::Extent::Named(name) => name,
        };
        let measure = self.measures.get(&name.value);
        let Some(measure) = measure.filter(|measure| measure.window == self.window) else {
            return self.report_unknown_measure(name, kinds[0]);
        };
        if !kinds.contains(&measure.kind) {
            let message = format!("`{}` is not a `{}` measure", name.value, kinds[0].keyword());
            let error = Fault::WrongMeasure.at(name.span, message);
            let label = format!("declared as `{}` here", measure.kind.keyword());
            let help = "a list takes a `count`, bytes take a `size`, and `sized` takes a `size` or `offset`; \
                a list with a size in bytes is a `list[end]` inside `sized`";
            return self.fail(error.with_related(measure.span, label).with_help(help));
        }
        let (name, int) = (name.value.clone(), measure.int?);
        Some(match measure.kind {
            MeasureKind::Offset => Extent::UpTo { name, int },
            MeasureKind::Count | MeasureKind::Size => Extent::Measured { name, int },
        })
    }

    fn report_unknown_measure<T>(&mut self, name: &Name, kind: MeasureKind) -> Option<T> {
        let Name { value, span } = name;
        let error = if let Some(declared) = self.measures.get(value) {
            let message = format!("measure `{value}` is declared in another window");
            Fault::UnknownMeasure
                .at(*span, message)
                .with_related(declared.span, "declared here")
                .with_help(
                    "the language cannot express a measure outside the window of its data yet",
                )
        } else if let Some(Some((_, wire))) = self.fields.names.get(value) {
            Fault::UnknownMeasure
                .at(*span, format!("expected a measure, found field `{value}`"))
                .with_related(wire, format!("insert `{}` before this type", kind.keyword()))
        } else {
            let candidates = self.measures.iter_names().chain(["end"]);
            let message = format!("`{value}` is neither an integer type nor an earlier measure");
            let error = Fault::UnknownMeasure.at(*span, message);
            let error = explain_numeric_type(value).into_iter().fold(error, Diagnostic::with_help);
            error.with_suggestion(value, candidates)
        };
        self.fail(error)
    }
}

/// Widens `shape` to fit `other`. Returns `false` if they differ in more than integer width.
fn widen_shape(shape: &mut Shape, other: &Shape) -> bool {
    match (shape, other) {
        (Shape::Int(bits), Shape::Int(other)) => {
            *bits = (*bits).max(*other);
            true
        }
        (Shape::List(element), Shape::List(other)) => widen_shape(element, other),
        (shape, other) => shape == other,
    }
}
