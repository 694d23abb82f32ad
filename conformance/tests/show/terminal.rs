//! Control characters in names are escaped on a terminal, and nowhere else.

use sampleprof::{Name, Profile};
use sampleprof_conformance::{TestDirectory, prerequisites};

const NAME: &str = "f\x1b[2Jtitle\x07\t\x7f\u{9b}é";
const ESCAPED_NAME: &str = r"f\u{1b}[2Jtitle\u{7}\t\u{7f}\u{9b}é";

/// Creates `in`, a profile in which `name` is a function, an inlinee, a call target and a symbol.
fn create_input(name: &str) -> TestDirectory {
    let profile = Profile::from_bytes("f:9:1\n 1: 5 f:5\n 2: f:4\n  1: 4\n").unwrap();
    let mut profile = profile.rename([Name::from(name)]).unwrap();
    profile.add_symbols([Name::from(name)]);
    let dir = TestDirectory::new();
    profile.save(dir.path("in"), &Default::default()).unwrap();
    dir.write("other", "g:1:1\n 1: 1\n");
    dir
}

/// Runs `command` on a pseudoterminal and returns its output, or `None` if `script` is missing.
#[track_caller]
fn run_on_terminal(dir: &TestDirectory, command: &str, no_color: &str) -> Option<String> {
    let output = (dir.command(prerequisites::find_tool("script")?, "--quiet screen --command"))
        .arg(format!("\"$SAMPLEPROF\" {command}"))
        .env("SAMPLEPROF", env!("CARGO_BIN_EXE_sampleprof-under-test"))
        .env("SHELL", "/bin/sh")
        .env("TERM", "xterm")
        .env("COLUMNS", "200")
        .env("NO_COLOR", no_color)
        .assert_success();
    Some(output.stdout_text().replace("\r\n", "\n"))
}

#[track_caller]
fn assert_escaped(dir: &TestDirectory, command: &str, expected_name: &str) {
    if let Some(screen) = run_on_terminal(dir, command, "1") {
        let has_control = screen.contains(|c: char| c.is_control() && c != '\n');
        assert!(!has_control && screen.contains(expected_name), "{command}: {screen:?}");
        assert_eq!(
            screen.matches("title").count(),
            screen.matches(expected_name).count(),
            "{command}: {screen:?}"
        );
    }
}

#[test]
fn reports_escape_names_on_terminal() {
    let dir = create_input(&format!("{NAME}\n"));
    dir.sampleprof("merge in --extbinary-composite-prof -o composite").assert_success();
    for command in [
        "show in --hot-func-list --show-prof-sym-list",
        "show in -o /dev/tty",
        "show composite --show-composite-info-only",
        "overlap in in --value-cutoff=0",
        "top in",
        "top in title",
        "diff in other",
        "report in --folded",
    ] {
        assert_escaped(&dir, command, &format!(r"{ESCAPED_NAME}\n"));
    }
}

#[test]
fn text_profiles_escape_names_on_terminal() {
    let dir = create_input(NAME);
    for command in ["merge in --text", "edit in --scale=2 --text -o -"] {
        assert_escaped(&dir, command, ESCAPED_NAME);
    }
}

#[test]
fn json_on_terminal_is_escaped_and_valid() {
    let dir = create_input(NAME);
    for command in ["show in --json", "top in --json"] {
        let Some(screen) = run_on_terminal(&dir, command, "1") else {
            return;
        };
        assert!(!screen.contains(['\x7f', '\u{9b}']), "{screen:?}");
        let json: serde_json::Value = serde_json::from_str(&screen).unwrap();
        assert_eq!(json, dir.sampleprof(command).assert_success().stdout_json());
    }
}

#[test]
fn styles_are_not_escaped_on_terminal() {
    let Some(screen) = run_on_terminal(&create_input(NAME), "top in", "") else {
        return;
    };
    assert!(screen.starts_with("\x1b[1m9 samples in 1 functions\x1b[0m\n"), "{screen:?}");
}

#[test]
fn diagnostics_escape_control_characters() {
    let dir = create_input(NAME);
    (dir.sampleprof("show").arg(NAME).env("CLICOLOR_FORCE", "1").assert_failure())
        .assert_stderr_contains(ESCAPED_NAME);
}

#[test]
fn names_are_not_escaped_in_pipe() {
    let dir = create_input(NAME);
    for command in ["show in", "overlap in in --value-cutoff=0", "merge in --text"] {
        dir.sampleprof(command).assert_success().assert_stdout_contains(NAME);
    }
}
