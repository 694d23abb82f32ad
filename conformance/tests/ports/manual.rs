//! Runs the code blocks of `tutorial.md` and `python.md`.

use sampleprof_conformance::{TestCommand, TestDirectory, manual, prerequisites, workspace_root};

use crate::profiles;

/// Whether pip can build a generated package without a network.
fn has_pip_and_flit() -> bool {
    let Some([_, python]) = prerequisites::find_tools(["bash", "python3"]) else {
        return false;
    };
    let dir = TestDirectory::new();
    let import = dir.command(python, "-c").arg("import flit_core, pip");
    import.run().exit_code == Some(0)
        || prerequisites::skip_test("python3 lacks pip or flit_core").unwrap_or(false)
}

/// Creates a shell command in which pip installs into `dir` and uses no package index.
fn create_pip_shell(dir: &TestDirectory, script: &str) -> TestCommand {
    (dir.shell(script))
        .env("PIP_NO_INDEX", "1")
        // pip inverts this variable: 0 disables build isolation.
        .env("PIP_NO_BUILD_ISOLATION", "0")
        .env("PIP_TARGET", "site")
        .env("PYTHONPATH", "site")
}

#[test]
fn tutorial_programs_produce_identical_output() {
    let tools = prerequisites::find_tools(["clang-22", "c++", "llvm-objdump-22"]);
    let Some([.., objdump]) = tools.filter(|_| has_pip_and_flit()) else {
        return;
    };
    let dir = TestDirectory::new();
    let checkout = workspace_root().to_str().expect("a UTF-8 path");
    for (label, text) in manual::read_all_blocks("tutorial.md") {
        if label != "sh" {
            let (_, name) = label.split_once(' ').expect("a block names its file");
            dir.write(name, text.replace("../sampleprof", checkout));
        }
    }
    let [compile, check, rust, python, cpp] = manual::read_exact_blocks("tutorial.md", "sh");
    (create_pip_shell(&dir, &(compile + &check)).assert_success())
        .assert_stdout_contains(r#"exports[1].name = "twice""#);

    let mut corrupt = dir.read("add.wasm");
    let export = corrupt.windows(6).position(|bytes| bytes == b"\x05twice");
    corrupt[export.expect("the module exports it") + 6] = 9;
    dir.write("corrupt.wasm", corrupt);

    let outputs = [rust, python, cpp].map(|script| {
        let (build, run) = script.trim().rsplit_once('\n').unwrap_or(("", &script));
        create_pip_shell(&dir, build).assert_success();
        let failure = create_pip_shell(&dir, &run.replace("add.wasm", "corrupt.wasm")).run();
        failure.assert_stderr_contains(dir.read_text("error").trim());
        dir.write("stripped.wasm", "");
        assert_eq!(
            create_pip_shell(&dir, run).assert_success().stdout_text(),
            dir.read_text("output")
        );
        dir.read("stripped.wasm")
    });
    assert!(outputs.iter().all(|output| *output == outputs[0]));
    let show = |arguments| dir.command(&objdump, arguments).assert_success().stdout_text();
    assert!(show("-h add.wasm").contains("producers"));
    assert!(!show("-h stripped.wasm").contains("producers"));
    assert!(show("-d stripped.wasm").contains("i32.add"));
}

#[test]
fn installed_package_runs_manual_examples() {
    let Some(llvm) = prerequisites::find_llvm_profdata().filter(|_| has_pip_and_flit()) else {
        return;
    };
    let dir = TestDirectory::new();
    profiles::write_reference_profiles(&dir, &llvm);
    dir.write("app.afdo", dir.read("plain"))
        .write("page.py", manual::read_code("python.md", "python"));
    let script = manual::read_code("python.md", "sh") + "python page.py";
    create_pip_shell(&dir, &script).assert_success().assert_stdout_contains("name='main'");
    dir.command(&llvm, "show --sample hashed.afdo")
        .assert_success()
        .assert_stdout_contains("Function: 110832587303349897");
}
