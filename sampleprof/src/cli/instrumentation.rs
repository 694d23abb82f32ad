//! The flags of `llvm-profdata` that are for instrumentation and memory profiles.

use anyhow::bail;

use super::messages;
use crate::instrumentation::Pass;

/// A flag that LLVM accepts and ignores with `--sample`.
pub(super) enum IgnoredFlag {
    /// A flag without a value.
    Switch,
    /// A flag with a value.
    Option,
}

/// Flags that select another kind of profile.
const REJECTED_FLAGS: &[&str] = &["instr", "memory", "supplement-instr-with-sample"];

/// The flags that each command ignores. Those that take a value end in `=`.
const IGNORED_FLAGS: &[(&str, &str)] = &[
    (
        "merge",
        "binary-file= correlate= debug-file-directory= debug-info= debuginfod \
         instr-prof-cold-threshold= keep-vtable-symbols max-debug-info-correlation-warnings= \
         memprof-full-schema memprof-random-hotness memprof-random-hotness-seed= memprof-version= \
         profiled-binary= sparse suppl-min-size-threshold= temporal-profile-max-trace-length= \
         temporal-profile-trace-reservoir-size= write-prev-version zero-counter-threshold=",
    ),
    (
        "show",
        "binary-ids counts covered debug-info= ic-targets \
         list-below-cutoff max-debug-info-correlation-warnings= memop-sizes profile-version \
         profiled-binary= show-vtables temporal-profile-traces text value-cutoff=",
    ),
    ("overlap", "cs"),
];

/// Warns if `command` ignores the flag `name`, and fails if the flag selects another kind of
/// profile. Returns `None` for all other flags.
pub(super) fn check_unsupported_flag(
    command: &str,
    name: &str,
) -> anyhow::Result<Option<IgnoredFlag>> {
    if REJECTED_FLAGS.contains(&name) {
        bail!(
            "--{name} is for instrumentation profiles, and sampleprof handles only sample \
             profiles; use llvm-profdata"
        );
    }
    let flags = IGNORED_FLAGS.iter().filter(|(flag_command, _)| *flag_command == command);
    let mut flags = flags.flat_map(|(_, flags)| flags.split(' '));
    let ignored_flag = flags.find_map(|flag| match flag.strip_prefix(name)? {
        "" => Some(IgnoredFlag::Switch),
        "=" => Some(IgnoredFlag::Option),
        _ => None,
    });
    warn_if_ignored(ignored_flag.is_some(), name);
    Ok(ignored_flag)
}

pub(super) fn warn_if_ignored(is_ignored: bool, name: &str) {
    let warning = || format!("--{name} is ignored: it is for instrumentation profiles");
    messages::print_warnings(is_ignored.then(warning));
}

/// Returns the pass whose counters `--showcs` selects.
pub(super) fn select_pass(showcs: bool) -> Pass {
    if showcs { Pass::AfterInlining } else { Pass::BeforeInlining }
}
