//! What the back ends make of two small specs. These show change; the vectors show what is right.

use sampleprof_codegen::{cpp, python, rust};
use sampleprof_conformance::workspace_root;
use sampleprof_spec::ir::Spec;

use crate::BackEnd;

/// The files that depend on the spec, one after another.
fn generated(back_end: BackEnd, spec: &Spec) -> String {
    let files = back_end(spec).into_iter();
    let own = files.filter(|(_, text)| text.contains("Made by `specgen"));
    own.map(|(path, text)| format!("==> {}\n{text}\n", path.display()))
        .collect()
}

#[test]
fn generated_code_stays_as_it_is() {
    for name in ["trees", "sections"] {
        let path = workspace_root().join(format!("conformance/vectors/{name}.spec"));
        let spec = crate::compile(&path);
        insta::assert_snapshot!(format!("{name}_rust"), rust::source(&spec));
        insta::assert_snapshot!(format!("{name}_python"), generated(python::files, &spec));
        insta::assert_snapshot!(format!("{name}_cpp"), generated(cpp::files, &spec));
    }
}
