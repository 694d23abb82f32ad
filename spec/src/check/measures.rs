//! Checks each [measure](crate::plan::Step::Measure): a count, size or offset that is stored
//! separately from its data. The measure must be stored on every path that uses it. It must be
//! used, and at most once per path, because a writer could not force two lists or byte ranges to
//! have the same length.

use std::collections::{HashMap, HashSet};

use super::bdd::{Bdd, FALSE};
use super::context::CheckContext;
use super::guarded::{GuardedStep, find_duplicates};
use crate::diagnostic::{DiagnosticSink, Fault};
use crate::plan::{Step, Wire};

pub(super) fn check_measures(context: &CheckContext<'_>, bdd: &mut Bdd, sink: &mut DiagnosticSink) {
    for steps in context.plans.values() {
        let used: HashSet<_> = steps.iter().filter_map(find_used_measure).collect();
        let mut stored = HashMap::new();
        for guarded in steps {
            if let Step::Measure { name, .. } = guarded.step {
                stored.insert(name.as_str(), guarded);
            }
            if let Some((name, measure)) =
                find_used_measure(guarded).and_then(|name| stored.get_key_value(name))
                && bdd.and_not(guarded.guard, measure.guard) != FALSE
            {
                let message = format!("measure `{name}` is not always stored before this");
                let error = Fault::UnknownMeasure.at(guarded.span, message);
                sink.report(error.with_related(measure.span, "stored under a narrower condition"));
            }
            if let Step::Measure { name, .. } = guarded.step
                && !used.contains(name.as_str())
            {
                let help = format!(
                    "use it in a later extent, as `[{name}]`, or make it a plain integer field"
                );
                let error = Fault::UnusedMeasure
                    .at(guarded.span, format!("measure `{name}` is never used"));
                sink.report(error.with_help(help));
            }
        }
        for (name, first, second) in find_duplicates(steps, find_used_measure, bdd) {
            let error =
                Fault::Repeated.at(second, format!("measure `{name}` is used by two extents"));
            sink.report(error.with_related(first, "first used here"));
        }
    }
}

fn find_used_measure<'a>(guarded: &GuardedStep<'a>) -> Option<&'a str> {
    match (guarded.step, guarded.wire()) {
        (Step::Sized { size: extent, .. }, _)
        | (_, Some(Wire::Bytes(extent) | Wire::List { count: extent, .. })) => {
            extent.measure_name()
        }
        _ => None,
    }
}
