//! Checks the fuzzer's properties on its seed files and on deterministic mutants of them.

use std::path::PathBuf;
use std::{fs, panic};

use sampleprof_conformance::{TestDirectory, random, workspace_root};

use crate::properties;

/// Returns the sorted paths that end in `suffix` in `directory`, relative to the workspace root.
fn list_files(directory: &str, suffix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(workspace_root().join(directory)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(suffix));
    paths.sort();
    paths
}

/// Asserts that `property` holds, and that the parser accepts some mutants and rejects others.
fn assert_property_holds(property: fn(&[u8]) -> bool, seeds: &[PathBuf]) {
    let (dir, mut accepted_count) = (TestDirectory::new(), 0);
    let mut check = |bytes: &[u8]| match panic::catch_unwind(|| property(bytes)) {
        Ok(is_accepted) => accepted_count += usize::from(is_accepted),
        Err(panic) => {
            dir.write("input", bytes);
            panic::resume_unwind(panic)
        }
    };
    let seeds: Vec<_> = seeds.iter().map(|path| fs::read(path).unwrap()).collect();
    seeds.iter().for_each(|seed| check(seed));
    let mutant_count = random::generate_mutants(&seeds).map(|mutant| check(&mutant)).count();
    assert!(
        seeds.len() < accepted_count && accepted_count < mutant_count,
        "{accepted_count} of {mutant_count} inputs were accepted"
    );
}

/// Defines a test for each fuzz target and its property function.
macro_rules! define_mutation_tests {
    ($($target:ident: $property:ident,)*) => {$(
        #[test]
        fn $property() {
            let seeds = list_files(concat!("conformance/fuzz/seeds/", stringify!($target)), "");
            assert_property_holds(properties::$property, &seeds);
        }
    )*};
}
define_mutation_tests! {
    llvm: check_llvm,
    gcc: check_gcc,
    profraw: check_profraw,
    profdata: check_profdata,
    text: check_text,
    ir: check_ir,
    spec: check_spec,
}

#[test]
fn every_shipped_spec_is_fuzzed() {
    for name in sampleprof_spec::shipped::NAMES {
        assert_eq!(
            list_files("conformance/fuzz/targets", &format!("/{name}.rs")).len(),
            1,
            "{name}"
        );
    }
}
