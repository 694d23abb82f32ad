//! Lowers the statements of one record, file or section to a plan.

use super::context::{FieldTable, Lowerer};
use super::int::INT_TYPE_NAMES;
use super::symbols::{SymbolTable, UniqueNumbers};
use crate::ast::{self, Body, Item, MeasureKind, Name, Number, Statement};
use crate::diagnostic::{Diagnostic, DiagnosticSink, Fault};
use crate::ir::SectionId;
use crate::limits;
use crate::plan::{Block, Extent, Int, Step};
use crate::source::Span;
use crate::span_map::PlanOwner;

/// A `count`, `size` or `offset` statement, whose name a later `[...]` can refer to.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub span: Span,
    pub window: usize,
    pub kind: MeasureKind,
    /// The integer type, or `None` if it was invalid.
    pub int: Option<Int>,
}

pub(super) struct PlanBuilder<'l, 'a> {
    pub lowerer: &'l mut Lowerer<'a>,
    pub owner: PlanOwner,
    pub fields: &'l mut FieldTable,
    /// Every measure of the plan so far.
    pub measures: SymbolTable<Measure>,
    /// The id of the current window: 0 for the outermost, then numbered in opening order.
    pub window: usize,
    window_count: usize,
    /// The groups that are being expanded.
    group_stack: Vec<&'a Name>,
    depth: usize,
    /// The span of the `version` statement.
    pub version_span: Option<Span>,
    step_spans: Vec<Span>,
}

impl<'l, 'a> PlanBuilder<'l, 'a> {
    pub fn new(lowerer: &'l mut Lowerer<'a>, owner: PlanOwner, fields: &'l mut FieldTable) -> Self {
        PlanBuilder {
            lowerer,
            owner,
            fields,
            measures: SymbolTable::new("measure"),
            window: 0,
            window_count: 0,
            group_stack: Vec::new(),
            depth: 0,
            version_span: None,
            step_spans: Vec::new(),
        }
    }

    pub fn build_plan(mut self, body: &'a Body) -> Vec<Step> {
        let mut plan = Vec::new();
        for (index, item) in body.iter().enumerate() {
            match (&item.kind, self.owner) {
                (Statement::Flag(_), PlanOwner::Section(_)) => {}
                (Statement::Magic(magic), PlanOwner::File(_)) if index == 0 => {
                    self.step_spans.push(item.span);
                    plan.extend(self.lower_magic(magic, item.span));
                }
                (Statement::Version { int, range }, PlanOwner::File(_)) => {
                    self.step_spans.push(item.span);
                    plan.extend(self.lower_version(int, *range, item.span));
                }
                (Statement::Directory { .. }, PlanOwner::File(_)) if index + 1 == body.len() => {
                    self.step_spans.push(item.span);
                    plan.push(Step::Directory);
                }
                _ => self.lower_statement(&item.kind, item, &mut plan),
            }
        }
        let span_map = &mut self.lowerer.span_map;
        span_map.steps.insert(self.owner, self.step_spans);
        plan
    }

    pub fn sink(&mut self) -> &mut DiagnosticSink {
        self.lowerer.sink
    }

    pub fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.lowerer.fail(diagnostic)
    }

    pub fn current_section(&self) -> Option<SectionId> {
        match self.owner {
            PlanOwner::Section(section) => Some(section),
            _ => None,
        }
    }

    pub fn is_in_record(&self) -> bool {
        matches!(self.owner, PlanOwner::Form(_))
    }

    /// Appends the steps of `statement` to `plan`. `statement` is either `item.kind` or, if `item`
    /// has a trailing condition, the statement before that condition.
    fn lower_statement(
        &mut self,
        statement: &'a Statement,
        item: &'a Item<Statement>,
        plan: &mut Vec<Step>,
    ) {
        if self.sink().is_full() {
            return;
        }
        if self.depth > limits::MAX_DEPTH {
            let message = format!(
                "nesting exceeds the limit of {} levels after group expansion",
                limits::MAX_DEPTH
            );
            return self.sink().report(Fault::TooDeep.at(item.span, message));
        }
        self.depth += 1;
        if let Statement::Group(name) = statement {
            self.expand_group(name, plan);
        } else {
            self.step_spans.push(item.span);
            plan.extend(self.lower_step(statement, item));
        }
        self.depth -= 1;
    }

    fn lower_step(&mut self, statement: &'a Statement, item: &'a Item<Statement>) -> Option<Step> {
        let doc = item.doc.clone();
        let mut misplaced = |message| self.fail(Fault::Misplaced.at(item.span, message));
        match statement {
            Statement::Magic(_) => misplaced("`magic` must be the first statement of a file"),
            Statement::Version { .. } => {
                misplaced("`version` is allowed only at the top level of a file")
            }
            Statement::Directory { .. } => {
                misplaced("`directory` must be the last statement of a file")
            }
            Statement::Flag(_) => {
                misplaced("`flag` is allowed only at the top level of a section or directory")
            }
            Statement::Group(_) => unreachable!("`lower_statement` expands groups"),
            Statement::Field { name, wire } => self.lower_field(name, doc, wire),
            Statement::Constant { name, int, value } => {
                let int = self.lowerer.resolve_int(int)?;
                let value = self.lowerer.check_fits(*value, int)?;
                Some(Step::Constant { name: name.value.clone(), doc, int, value })
            }
            Statement::Measure { name, kind, int } => self.lower_measure(name, doc, *kind, int),
            Statement::If { condition, then, otherwise } => {
                let condition = self.lower_condition(condition);
                let (then, otherwise) = (self.lower_branch(then), self.lower_branch(otherwise));
                Some(Step::If { condition: condition?, then, otherwise })
            }
            Statement::Guarded(condition, inner) => {
                let condition = self.lower_condition(condition);
                let mut then = Vec::new();
                self.lower_statement(inner, item, &mut then);
                Some(Step::If { condition: condition?, then, otherwise: Vec::new() })
            }
            Statement::Sized { size, unit, plus, body } => {
                self.lower_sized(size, *unit, *plus, body)
            }
            Statement::Align(alignment) => self.lowerer.check_size(*alignment, 1).map(Step::Align),
            Statement::Blocks { count, tag, size, blocks } => {
                self.lower_blocks([count, tag, size], blocks, item.span)
            }
            Statement::Index(index) => self.lower_index(index, doc, item.span).map(Step::Index),
        }
    }

    fn lower_statements(&mut self, body: &'a Body, plan: &mut Vec<Step>) {
        for item in body {
            self.lower_statement(&item.kind, item, plan);
        }
    }

    fn lower_branch(&mut self, body: &'a Body) -> Vec<Step> {
        let mut steps = Vec::new();
        self.lower_statements(body, &mut steps);
        steps
    }

    fn lower_window(&mut self, body: &'a Body) -> Vec<Step> {
        self.window_count += 1;
        let outer = std::mem::replace(&mut self.window, self.window_count);
        let steps = self.lower_branch(body);
        self.window = outer;
        steps
    }

    fn expand_group(&mut self, name: &'a Name, plan: &mut Vec<Step>) {
        let Lowerer { groups, sink, .. } = self.lowerer;
        let Some(body) = groups.resolve(name, Fault::UnknownGroup, sink) else {
            return;
        };
        let mut outer_groups = self.group_stack.iter();
        if let Some(outer) = outer_groups.find(|outer| outer.value == name.value) {
            let message = format!("group `{name}` expands recursively");
            let error = Fault::GroupCycle.at(name.span, message);
            let help =
                "groups are expanded in place; only a record can be recursive, through a list";
            let error = error.with_related(outer.span, "while expanding this").with_help(help);
            return sink.report(error);
        }
        let size = body.span.range().len();
        if self.lowerer.count_duplicated_bytes(size, name.span).is_some() {
            self.group_stack.push(name);
            self.lower_statements(&body.value, plan);
            self.group_stack.pop();
        }
    }

    fn lower_measure(
        &mut self,
        name: &Name,
        doc: String,
        kind: MeasureKind,
        int: &Name,
    ) -> Option<Step> {
        let lowerer = &mut *self.lowerer;
        lowerer.reject_if_reserved(name, &[INT_TYPE_NAMES, &["end"]]);
        self.fields.names.check_no_collision(name, lowerer.sink);
        let int = lowerer.resolve_fixed_int(int, "a measure");
        let measure = Measure { span: name.span, window: self.window, kind, int };
        self.measures.declare(name, measure, lowerer.sink);
        Some(Step::Measure { name: name.value.clone(), doc, int: int? })
    }

    fn lower_sized(
        &mut self,
        extent: &ast::Extent,
        unit: Option<Number>,
        plus: Option<Number>,
        body: &'a Body,
    ) -> Option<Step> {
        let size = self.lower_extent(extent, &[MeasureKind::Size, MeasureKind::Offset]);
        let steps = self.lower_window(body);
        let size = size?;
        let misplaced = match (&size, unit.or(plus)) {
            (Extent::End, _) => Some((extent.span(), "`sized[end]` has no effect")),
            (Extent::Fixed(_) | Extent::UpTo { .. }, Some(number)) => {
                Some((number.span, "`unit` and `plus` require a size prefix or a size measure"))
            }
            (Extent::UpTo { .. }, _)
                if self.window != 0 || !matches!(self.owner, PlanOwner::File(_)) =>
            {
                Some((
                    extent.span(),
                    "an `offset` measure can end only an outermost window of a file",
                ))
            }
            _ => None,
        };
        if let Some((span, message)) = misplaced {
            return self.fail(Fault::Misplaced.at(span, message));
        }
        if let (Extent::Prefix(int) | Extent::Measured { int, .. }, Some(plus)) = (&size, plus) {
            self.lowerer.check_fits(plus, *int)?;
        }
        let unit = unit.map_or(Some(1), |unit| self.lowerer.check_size(unit, 1))?;
        let plus = plus.map_or(Some(0), |plus| self.lowerer.check_size(plus, 0))?;
        Some(Step::Sized { size, unit, plus, steps })
    }

    fn lower_blocks(
        &mut self,
        ints: [&Name; 3],
        ast_blocks: &'a [Item<ast::Block>],
        span: Span,
    ) -> Option<Step> {
        if !self.is_in_record() {
            let error = Fault::Misplaced.at(span, "`blocks` is allowed only in a record");
            return self
                .fail(error.with_help("move the blocks to a record, and store that record here"));
        }
        let [count, tag, size] = ints.map(|int| self.lowerer.resolve_int(int));
        let (mut names, mut tags) = (SymbolTable::new("block"), UniqueNumbers::new("tag"));
        let mut blocks = Vec::new();
        for Item { doc, kind: block, .. } in ast_blocks {
            names.declare(&block.name, (), self.sink());
            tags.declare(block.tag, self.sink());
            let tag =
                tag.and_then(|int| self.lowerer.check_fits(block.tag, int)).unwrap_or_default();
            let steps = self.lower_window(&block.body);
            let mut fields: Vec<_> = Step::stored_fields(&steps).map(|(field, _)| field).collect();
            fields.sort_unstable();
            fields.dedup();
            blocks.push(Block {
                name: block.name.value.clone(),
                doc: doc.clone(),
                tag,
                fields,
                steps,
            });
        }
        Some(Step::Blocks { count: count?, tag: tag?, size: size?, blocks })
    }
}
