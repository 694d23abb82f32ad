//! The IR as JSON, for external back ends.

use sampleprof_spec::ir::Spec;

/// The version of the JSON schema. It is incremented when a key is removed or changes meaning. It
/// is also incremented when `Step`, `Wire`, `Extent` or `Condition` in [`sampleprof_spec::plan`]
/// gains a variant, because a back end must handle every variant.
pub const IR_VERSION: u32 = 1;

/// Returns `{"ir_version": N, "spec": SPEC}`, pretty-printed.
pub fn emit_source(spec: &Spec) -> String {
    format!("{:#}\n", serde_json::json!({ "ir_version": IR_VERSION, "spec": spec }))
}
