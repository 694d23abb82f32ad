//! Compares `--algorithm=llvm` with `opt` on randomly generated and edited programs.

use std::fmt::Write;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use sampleprof_conformance::{TestDirectory, prerequisites};
use serde_json::Value;

use crate::ir::{self, LocationMode};
use crate::refit_in_directory;

pub const SALVAGE_FLAGS: &str =
    "-salvage-stale-profile -salvage-unused-profile -report-profile-staleness";

/// Returns the numbers in the staleness report of `opt`, in order.
pub fn parse_opt_statistics(report: &str) -> Vec<u64> {
    let lines = report.lines().filter(|line| line.starts_with('('));
    lines
        .flat_map(|line| line.split(['(', '/', ')']))
        .filter_map(|part| part.parse().ok())
        .collect()
}

/// Returns the same numbers from the JSON report of `match`.
pub fn extract_statistics(report: &Value, has_probes: bool) -> Vec<u64> {
    let statistics = &report["statistics"];
    let pair =
        |key: &str| ["count", "samples"].map(|field| statistics[key][field].as_u64().unwrap());
    let (functions, invalid) = (pair("functions"), pair("invalid_call_sites"));
    let sites = [statistics["call_sites"].as_u64().unwrap(), functions[1]];
    let rows = [
        (pair("stale_checksums"), functions),
        (pair("renamed"), functions),
        (invalid, sites),
        (pair("recovered_call_sites"), invalid),
    ];
    let rows = rows.into_iter().skip(usize::from(!has_probes));
    rows.flat_map(|(part, total)| [part[0], total[0], part[1], total[1]]).collect()
}

/// Returns a profile, and the description of its program after calls were added, removed and
/// renamed.
fn generate_edited_program(rng: &mut ChaCha8Rng, has_probes: bool) -> (String, String) {
    let (mut profile, mut description) = (String::new(), String::new());
    let old_names = ["main", "f", "g", "_Z1hi", "k", "a", "b", "c"];
    let mut new_names = old_names;
    for (index, new) in [(1, "f2"), (2, "g2"), (3, "_Z1hl")] {
        if rng.random_bool(0.6) {
            new_names[index] = new;
        }
    }
    for function in 0..5 {
        writeln!(profile, "{}:{}:1", old_names[function], rng.random_range(1000..9000)).unwrap();
        write!(description, "\n{}: 1", new_names[function]).unwrap();
        let mut new_line = 1;
        for line in 2..rng.random_range(4..16) {
            let (callee, count) = (rng.random_range(function + 1..8), rng.random_range(1..100));
            let (old, new) = (old_names[callee], new_names[callee]);
            let (record, site) = match rng.random_range(0..6) {
                0 => (format!("{count}"), String::new()),
                1 => (format!("{count} a:1 b:1"), "=*".into()),
                2 if callee > 4 && !has_probes => {
                    (format!("{old}:{count}\n  1: {count}"), format!("={new}"))
                }
                _ => (format!("{count} {old}:{count}"), format!("={new}")),
            };
            writeln!(profile, " {line}: {record}").unwrap();
            let inserted = ["", "=a", "=c"].choose(rng).filter(|_| rng.random_bool(0.2)).copied();
            for site in inserted.into_iter().chain(rng.random_bool(0.9).then_some(&*site)) {
                new_line += 1;
                write!(description, " {new_line}{site}").unwrap();
            }
        }
        if has_probes {
            writeln!(profile, " !CFGChecksum: {}", rng.random_range(1..4)).unwrap();
        }
    }
    (profile, description)
}

#[test]
fn statistics_match_opt() {
    let Some(opt) = prerequisites::find_tool("opt-22") else {
        return;
    };
    let (dir, mut renames) = (TestDirectory::new(), 0);
    for seed in 0..60 {
        let has_probes = seed % 2 == 1;
        let (profile, description) =
            generate_edited_program(&mut ChaCha8Rng::seed_from_u64(seed), has_probes);
        dir.write(
            "ir/unit.ll",
            ir::build_module(&description, LocationMode::from_has_probes(has_probes)),
        );
        let (_, report) = refit_in_directory(&dir, "--algorithm=llvm", &profile);
        let flags = format!(
            "-passes=sample-profile -sample-profile-file=old {SALVAGE_FLAGS} -disable-output ir/unit.ll"
        );
        let opt_report = dir.command(&opt, &flags).assert_success().stderr;
        assert_eq!(
            extract_statistics(&report, has_probes),
            parse_opt_statistics(&opt_report),
            "seed {seed}\n{profile}{description}"
        );
        renames += report["renames"].as_array().unwrap().len();
    }
    assert!(renames > 20, "expected the generated programs to exercise rename matching");
}
