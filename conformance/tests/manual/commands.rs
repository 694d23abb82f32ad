//! Runs the examples of `commands.md` on the example profiles, and compares its flags with
//! `--help`.

use std::collections::BTreeSet;

use sampleprof_conformance::{TestDirectory, manual, prerequisites, workspace_root};

use crate::find_long_flags;

#[test]
fn documented_commands_succeed() {
    let Some(_) = prerequisites::find_tools(["bash", "gzip", "nm"]) else {
        return;
    };
    let dir = manual::copy_examples();
    let raw_profile = workspace_root().join("conformance/fuzz/seeds/profraw/values");
    dir.write("default.profraw", std::fs::read(raw_profile).unwrap());
    dir.shell(
        "ln -s \"$SAMPLEPROF\" app
        mkdir hosts; cp *.txt hosts
        sampleprof merge hosts -o app.afdo
        sampleprof merge hosts --use-md5 -o hashed.afdo
        sampleprof merge monday.txt -o old.afdo; cp old.afdo total.afdo; gzip -k old.afdo
        sampleprof merge tuesday.txt -o new.afdo; cp new.afdo today.afdo",
    )
    .assert_success();
    for line in manual::read_code("commands.md", "sh").lines() {
        let is_different = line == "sampleprof diff old.afdo new.afdo";
        dir.shell(line).assert_exit_code(is_different.into());
    }
}

#[test]
fn documented_flags_match_help() {
    let dir = TestDirectory::new();
    let top_level_help = dir.sampleprof("--help").assert_success().stdout_text();
    let command_section = top_level_help.lines().skip_while(|line| *line != "Commands:");
    let commands = command_section.skip(1).take_while(|line| !line.is_empty());
    let help: String = commands
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .map(|command| dir.sampleprof(&format!("{command} --help")).run().stdout_text())
        .collect();
    let pages = ["commands.md", "matching.md"].map(manual::read_code_spans).concat();
    let pages = pages.join(" ");

    let [help_flags, documented_flags] = [&help, &pages].map(|text| find_long_flags(text));
    // The page lists these LLVM flags only to say that they do not apply.
    let llvm_only_flags =
        "--counts --instr --memory --sparse --supplement-instr-with-sample --version";
    let unmatched: BTreeSet<_> =
        help_flags.symmetric_difference(&documented_flags).copied().collect();
    assert_eq!(&unmatched - &find_long_flags(llvm_only_flags), [].into());
}
