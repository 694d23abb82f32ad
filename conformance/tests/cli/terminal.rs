//! The progress bar, which is drawn only on a terminal.

use sampleprof_conformance::{TestDirectory, prerequisites};

use crate::SERVER;

#[test]
fn progress_is_shown_only_for_long_runs_on_terminal() {
    // `script` runs a command in a pseudoterminal and prints everything written to it.
    let Some(script) = prerequisites::find_tool("script") else {
        return;
    };
    let dir = TestDirectory::with_files(&[("in", SERVER)]);
    let capture_terminal = |redirection: &str, wait_command: &str| {
        // Standard input stays open until `wait_command` finishes.
        let merge =
            format!("(cat in; {wait_command}) | \"$SAMPLEPROF\" merge - -o out {redirection}");
        let command = dir.command(&script, "--quiet --return --flush screen --command").arg(merge);
        let command = command.env("SAMPLEPROF", env!("CARGO_BIN_EXE_sampleprof-under-test"));
        command.env("TERM", "xterm").env("SHELL", "/bin/sh").assert_success().stdout_text()
    };
    let wait_until_drawn =
        "for try in $(seq 300); do grep -q 'mergin[g]' screen && break; sleep 0.1; done";
    let screen = capture_terminal("", wait_until_drawn);
    assert!(screen.contains("merging"), "{screen:?}");
    assert!(screen.ends_with("\x1b[2K"), "the progress bar was not erased: {screen:?}");

    assert_eq!(capture_terminal("2> log", "sleep 1"), "");
    assert_eq!(dir.read_text("log"), "");
}
