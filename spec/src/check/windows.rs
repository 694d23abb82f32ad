//! Checks that a reader can find the end of every value. Nothing may follow a field that extends to
//! the end of its window (the enclosing file, section, `sized` body or block). Each element of a
//! list or stream must occupy at least one byte, so a valid element count never exceeds the number
//! of remaining bytes.

use std::collections::HashMap;

use super::bdd::{Bdd, BddRef, FALSE, TRUE};
use super::context::CheckContext;
use super::guarded::GuardedStep;
use crate::diagnostic::{DiagnosticSink, Fault};
use crate::ir::{FormId, Spec, TypeId};
use crate::plan::{Extent, Int, Step, Wire};
use crate::source::Span;
use crate::span_map::PlanOwner;

/// The size properties of an encoded field or record.
#[derive(Clone, Copy, Default)]
struct SizeBounds {
    /// The condition under which the value can occupy zero bytes.
    empty: BddRef,
    /// The condition under which the value can extend to the end of the window.
    unbounded: BddRef,
    /// For a record, the first step that can extend to the end of the window.
    unbounded_span: Option<Span>,
    /// A lower bound on the encoded size in bytes.
    min_size: u64,
}

struct WindowChecker<'c> {
    spec: &'c Spec,
    forms: Vec<SizeBounds>,
    bdd: &'c mut Bdd,
    sink: &'c mut DiagnosticSink,
}

pub(super) fn check_windows(
    context: &CheckContext<'_>,
    type_postorder: &[TypeId],
    bdd: &mut Bdd,
    sink: &mut DiagnosticSink,
) {
    let spec = context.spec;
    let mut checker =
        WindowChecker { spec, forms: vec![SizeBounds::default(); spec.forms.len()], bdd, sink };
    for &type_id in type_postorder {
        for form in (0..spec.forms.len()).map(FormId).filter(|&form| spec[form].of == type_id) {
            if let Some(steps) = context.plans.get(&PlanOwner::Form(form)) {
                checker.forms[form.0] = checker.form_bounds(form, steps);
            }
        }
    }
    for steps in context.plans.values() {
        checker.check_nothing_past_end(steps);
        steps.iter().for_each(|guarded| checker.check_elements(guarded));
    }
}

impl WindowChecker<'_> {
    fn check_nothing_past_end(&mut self, steps: &[GuardedStep<'_>]) {
        let mut windows: HashMap<usize, (BddRef, Vec<(BddRef, Span)>)> = HashMap::new();
        for guarded in steps.iter().filter(|guarded| !matches!(guarded.step, Step::If { .. })) {
            let (consumed, consumers) = windows.entry(guarded.window).or_default();
            if self.bdd.and(*consumed, guarded.guard) != FALSE {
                let consumer = consumers
                    .iter()
                    .find(|(guard, _)| self.bdd.and(*guard, guarded.guard) != FALSE);
                let message = "no bytes remain in the window for this statement";
                let error = Fault::PastTheEnd.at(guarded.span, message);
                let error = error.with_help(
                    "if the format stores its size or count, use that as the extent; the language cannot \
                     express data that ends at a distance from the end of its window yet",
                );
                let label = "this extends to the end of the window";
                return self.sink.report(
                    error.with_related(consumer.map_or(guarded.span, |consumer| consumer.1), label),
                );
            }
            let unbounded = self.bdd.and(self.step_bounds(guarded.step).unbounded, guarded.guard);
            self.bdd.or_assign(consumed, unbounded);
            consumers.push((unbounded, guarded.span));
        }
    }

    fn check_elements(&mut self, guarded: &GuardedStep<'_>) {
        let (element, padded) = match guarded.wire() {
            Some(Wire::List { element, padded, .. }) => (self.wire_bounds(element), *padded),
            Some(Wire::Stream(form)) => (self.forms[form.0], 1),
            _ => return,
        };
        let diagnostic = if self.bdd.and(guarded.guard, element.unbounded) != FALSE {
            let message = "the first element would consume the whole window";
            let error = Fault::PastTheEnd.at(guarded.span, message);
            let error = error.with_help(
                "if the format stores each element's size, describe it with `sized[...] { ... }`",
            );
            match element.unbounded_span {
                Some(unbounded_span) => {
                    error.with_related(unbounded_span, "this extends to the end of the window")
                }
                None => error,
            }
        } else if self.bdd.and(guarded.guard, element.empty) != FALSE {
            Fault::EmptyElement
                .at(guarded.span, "an element can be encoded in zero bytes")
                .with_help("the language cannot express elements that may occupy no bytes yet")
        } else if padded > element.min_size.max(1) {
            let message = format!("an element can be encoded in fewer than {padded} bytes");
            Fault::EmptyElement
                .at(guarded.span, message)
                .with_help("a reader would treat such an element as padding")
        } else {
            return;
        };
        self.sink.report(diagnostic);
    }

    fn form_bounds(&mut self, form: FormId, steps: &[GuardedStep<'_>]) -> SizeBounds {
        let (mut nonempty, mut unbounded, mut unbounded_span) = (FALSE, FALSE, None);
        for guarded in steps.iter().filter(|guarded| guarded.window == 0) {
            let bounds = self.step_bounds(guarded.step);
            let step_nonempty = self.bdd.and_not(guarded.guard, bounds.empty);
            self.bdd.or_assign(&mut nonempty, step_nonempty);
            let step_unbounded = self.bdd.and(guarded.guard, bounds.unbounded);
            self.bdd.or_assign(&mut unbounded, step_unbounded);
            unbounded_span = unbounded_span.or((step_unbounded != FALSE).then_some(guarded.span));
        }
        SizeBounds {
            empty: self.bdd.exists_fields_not(nonempty),
            unbounded: self.bdd.exists_fields(unbounded),
            unbounded_span,
            min_size: self.plan_min_size(&self.spec[form].plan),
        }
    }

    fn plan_min_size(&self, steps: &[Step]) -> u64 {
        let sizes = steps.iter().map(|step| match step {
            Step::If { then, otherwise, .. } => {
                self.plan_min_size(then).min(self.plan_min_size(otherwise))
            }
            Step::Sized { size: Extent::Fixed(bytes), .. } => *bytes,
            Step::Sized { steps, .. } => {
                self.step_bounds(step).min_size.saturating_add(self.plan_min_size(steps))
            }
            _ => self.step_bounds(step).min_size,
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// Returns the bounds of `step` itself, excluding its nested steps.
    fn step_bounds(&self, step: &Step) -> SizeBounds {
        match step {
            Step::Field { wire, .. } => self.wire_bounds(wire),
            Step::Sized { size, .. } => extent_bounds(size, 1),
            Step::Constant { int, .. }
            | Step::Measure { int, .. }
            | Step::Blocks { count: int, .. } => int_bounds(*int),
            // Other steps can be empty, or occur only in a container, which is never a list
            // element.
            _ => min_size_bounds(0),
        }
    }

    fn wire_bounds(&self, wire: &Wire) -> SizeBounds {
        match wire {
            Wire::Int { int, .. }
            | Wire::Hash { int, .. }
            | Wire::Ref { int, .. }
            | Wire::Spans { count: int, .. } => int_bounds(*int),
            Wire::CString => min_size_bounds(1),
            Wire::Bytes(size) => extent_bounds(size, 1),
            Wire::List { count, element, .. } => {
                extent_bounds(count, self.wire_bounds(element).min_size.max(1))
            }
            Wire::Record(form) => self.forms[form.0],
            Wire::Stream(_) => extent_bounds(&Extent::End, 1),
        }
    }
}

fn min_size_bounds(min_size: u64) -> SizeBounds {
    SizeBounds {
        empty: if min_size == 0 { TRUE } else { FALSE },
        min_size,
        ..SizeBounds::default()
    }
}

fn int_bounds(int: Int) -> SizeBounds {
    min_size_bounds(int.fixed_width().unwrap_or(1) as u64)
}

/// Returns the bounds of `extent` elements of at least `min_element_size` bytes each.
fn extent_bounds(extent: &Extent, min_element_size: u64) -> SizeBounds {
    match extent {
        Extent::Prefix(int) => int_bounds(*int),
        Extent::Fixed(count) => min_size_bounds(count.saturating_mul(min_element_size)),
        Extent::Measured { .. } | Extent::UpTo { .. } => min_size_bounds(0),
        Extent::End => SizeBounds { unbounded: TRUE, ..min_size_bounds(0) },
    }
}
