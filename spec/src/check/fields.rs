//! Checks that a field is serialized at most once on any path, and always before a condition tests
//! the field. A writer tests the in-memory value, so if that value were not in the file, a reader
//! could take a different branch than the writer.

use std::collections::HashMap;

use super::bdd::{Bdd, BddRef, FALSE};
use super::context::CheckContext;
use super::guarded::{GuardedStep, find_duplicates};
use crate::diagnostic::{DiagnosticSink, Fault};
use crate::ir::{Field, FieldId};
use crate::plan::{Condition, Step};

pub(super) fn check_fields(context: &CheckContext<'_>, bdd: &mut Bdd, sink: &mut DiagnosticSink) {
    for (owner, steps) in &context.plans {
        let fields = owner.fields(context.spec);
        check_stored_once(steps, fields, bdd, sink);
        check_stored_before_tested(steps, fields, bdd, sink);
    }
}

fn check_stored_once(
    steps: &[GuardedStep<'_>],
    fields: &[Field],
    bdd: &mut Bdd,
    sink: &mut DiagnosticSink,
) {
    let field = |guarded: &GuardedStep<'_>| match guarded.step {
        Step::Field { field, .. } => Some(*field),
        _ => None,
    };
    for (field, first, second) in find_duplicates(steps, field, bdd) {
        let message = format!("field `{}` can be stored twice", fields[field.0].name);
        let help = "if the format stores both values, rename one field";
        let error = Fault::StoredTwice.at(second, message).with_help(help);
        sink.report(if first == second {
            error.with_label("the enclosing group is expanded twice")
        } else {
            error.with_related(first, "first stored here")
        });
    }
}

fn check_stored_before_tested(
    steps: &[GuardedStep<'_>],
    fields: &[Field],
    bdd: &mut Bdd,
    sink: &mut DiagnosticSink,
) {
    // Tagged blocks are optional and unordered, so a test can use only the fields of its own block
    // and the fields outside all blocks. Block id 0 means outside all blocks.
    let mut guard_by_field: HashMap<(FieldId, usize), BddRef> = HashMap::new();
    for guarded in steps {
        if let Step::Field { field, .. } = guarded.step {
            bdd.or_assign(
                guard_by_field.entry((*field, guarded.block)).or_default(),
                guarded.guard,
            );
        }
        for &(test, guard) in &guarded.tests {
            let (Condition::Equals(field, _) | Condition::HasBits(field, _)) = *test else {
                continue;
            };
            let store_guards =
                [0, guarded.block].map(|block| guard_by_field.get(&(field, block)).copied());
            let store_guards = store_guards.into_iter().flatten();
            if store_guards.fold(guard, |uncovered, stored| bdd.and_not(uncovered, stored)) != FALSE
            {
                let message = format!(
                    "field `{}` is not always stored before this test",
                    fields[field.0].name
                );
                let help = "test it only under the conditions, and in the block, that store it";
                sink.report(Fault::TestedTooEarly.at(guarded.span, message).with_help(help));
            }
        }
    }
}
