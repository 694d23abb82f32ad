//! Tests of the spec language.

mod accepted;
mod diagnostics;
mod diff;
mod diff_layout;
mod diff_properties;
mod format;
mod hints;
mod limits;
mod shipped;
mod warnings;

use sampleprof_spec::ir::Spec;
use sampleprof_spec::{Fault, compile_str};

#[track_caller]
fn compile_spec(text: &str) -> Spec {
    compile_str("test.spec", text).unwrap().spec
}

#[track_caller]
fn collect_error_codes(text: &str) -> Vec<Fault> {
    compile_str("test.spec", text).unwrap_err().codes().collect()
}
