//! Properties of every edit on every kind of profile.

use std::collections::BTreeSet;

use sampleprof::edit::{Edit, EditOptions, ElementCounts, edit};
use sampleprof::{Arena, Function, Name, Profile, WriteOptions};
use sampleprof_conformance::profiles::{recompute_totals, sum_body_samples};
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_conformance::{TestDirectory, prerequisites};

fn list_edits() -> [Edit; 10] {
    [
        Edit::RemoveIdentical(2),
        Edit::Remove("^fo+$|baz".parse().unwrap()),
        Edit::MaxInlineDepth(0),
        Edit::MaxInlineDepth(1),
        Edit::MaxInlineesPerSite(1),
        Edit::MaxCallTargets(1),
        Edit::KeepHottest(3),
        Edit::Scale("1/3".parse().unwrap()),
        Edit::Normalize(1001),
        Edit::DropZeros,
    ]
}

/// Generates a random profile in which every total is the sum of its lines and inlinees.
fn generate_consistent_profile(seed: u64, kind: ProfileKind) -> Profile {
    recompute_totals(&Profile::from_bytes(random::generate_profile(seed, kind)).unwrap())
}

fn measure_inline_depth(function: &Function, arena: &Arena) -> usize {
    let depths =
        arena[function.inlinees].iter().map(|inlinee| 1 + measure_inline_depth(inlinee, arena));
    depths.max().unwrap_or(0)
}

/// Whether `profile` satisfies the postcondition of `edit`, and all its totals are consistent.
fn satisfies_postcondition(profile: &Profile, edit: &Edit) -> bool {
    let all_functions = |predicate: &dyn Fn(&Function, &Arena) -> bool| {
        profile.functions().iter().all(|entry| {
            let mut arena = Arena::default();
            let function = profile.decode(entry, &mut arena);
            (arena.functions.iter().chain([&function])).all(|function| predicate(function, &arena))
        })
    };
    let is_satisfied = match *edit {
        Edit::Remove(_) => ["fo", "foo", "_Z3bazi"]
            .iter()
            .all(|&name| profile.find_name(Name::from(name)).is_none()),
        Edit::MaxInlineDepth(max_depth) => {
            (profile.functions().iter()).all(|entry| profile.frames(entry).len() <= max_depth + 1)
                && all_functions(&|function, arena| {
                    measure_inline_depth(function, arena) <= max_depth
                })
        }
        Edit::MaxInlineesPerSite(_) => all_functions(&|function, arena| {
            arena[function.inlinees].is_sorted_by(|a, b| a.location < b.location)
        }),
        Edit::MaxCallTargets(limit) => all_functions(&|function, arena| {
            arena[function.lines].iter().all(|line| line.targets.len() <= limit)
        }),
        Edit::KeepHottest(limit) => {
            BTreeSet::from_iter(profile.functions().iter().map(|entry| entry.name)).len() <= limit
        }
        Edit::Normalize(samples) => ElementCounts::from_profile(profile).samples == samples,
        Edit::DropZeros => {
            all_functions(&|_, arena| arena.targets.iter().all(|target| target.count > 0))
        }
        _ => true,
    };
    is_satisfied
        && all_functions(&|function, arena| function.total == sum_body_samples(function, arena))
}

#[test]
fn edits_satisfy_postconditions_and_preserve_totals_and_flags() {
    for (kind, seed) in ProfileKind::all().flat_map(|kind| (0..8).map(move |seed| (kind, seed))) {
        let profile = generate_consistent_profile(seed, kind);
        for step in list_edits() {
            let edited = edit(&profile, std::slice::from_ref(&step), &EditOptions::default());
            let edited = edited.unwrap().profile;
            assert!(satisfies_postcondition(&edited, &step), "{step} on seed {seed} of {kind:?}");
            assert_eq!(edited.flags(), profile.flags(), "{step}");
        }
    }
}

#[test]
fn llvm_reads_edited_profiles_with_expected_total() {
    let Some(llvm) = prerequisites::find_llvm_profdata() else {
        return;
    };
    let dir = TestDirectory::new();
    for kind in ProfileKind::all() {
        let edited = edit(
            &generate_consistent_profile(1, kind),
            &list_edits()[3..],
            &EditOptions::default(),
        );
        let profile = edited.unwrap().profile;
        profile.save(dir.path("out"), &WriteOptions::default()).unwrap();
        // LLVM recomputes the summary when it writes a profile.
        dir.command(&llvm, "merge --sample out -o rewritten").assert_success();
        let show = dir.command(&llvm, "show --sample --detailed-summary rewritten");
        show.assert_success().assert_stdout_contains("Total count: 1001\n");
    }
}
