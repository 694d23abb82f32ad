//! Tests shell completions and manual pages. `.ci/install` runs the `cargo` lines of `install.md`.

use sampleprof_conformance::{TestDirectory, manual, prerequisites};

/// Creates a home directory, and runs the page's completion and manual page commands in it.
fn install_into_home() -> Option<TestDirectory> {
    prerequisites::find_tool("bash")?;
    let [by_path, by_url, completions, pages] = manual::read_exact_blocks("install.md", "sh");
    for line in (by_path + &by_url).lines() {
        let prefixes = ["cargo install --locked --path", "cargo install --locked --git"];
        let is_run_by_ci = prefixes.iter().any(|prefix| line.starts_with(prefix));
        assert!(is_run_by_ci, ".ci/install does not run `{line}`");
    }
    let home = TestDirectory::new();
    let shell = home.shell(&(completions + &pages));
    shell.env("HOME", home.path("")).assert_success().assert_stderr_empty();
    Some(home)
}

#[test]
fn shell_completions_cover_commands_and_flags() {
    let Some(home) = install_into_home() else { return };
    for (words, expected) in [("mer", "merge\n"), ("merge --use-m", "--use-md5\n")] {
        let completion_script = format!(
            "source .local/share/bash-completion/completions/sampleprof
             COMP_WORDS=(sampleprof {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _sampleprof sampleprof ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(home.shell(&completion_script).assert_success().stdout_text(), expected);
    }
    for file in [".zfunc/_sampleprof", ".config/fish/completions/sampleprof.fish"] {
        assert!(home.read_text(file).contains("use-md5"), "{file}");
    }
    for shell in ["powershell", "elvish"] {
        let script = home.sampleprof("completions").arg(shell).assert_success();
        script.assert_stdout_contains("use-md5");
    }
}

#[test]
fn commands_have_manual_pages() {
    let Some(home) = install_into_home() else { return };
    let read_page = |name| home.read_text(&format!(".local/share/man/man1/{name}.1"));
    let main_page = home.sampleprof("manpage").assert_success();
    assert_eq!(main_page.stdout_text(), read_page("sampleprof"));
    main_page.assert_stdout_contains("sampleprof\\-merge(1)");
    let merge = read_page("sampleprof-merge");
    assert!(merge.contains("use\\-md5") && merge.contains("num\\-threads"));
}
