//! The default algorithm, which matches all locations, not only calls, across the whole program.
//!
//! [`renames`] first assigns each profile to a function. [`sites`] then aligns the old and new
//! sites of each function, using a [`score`] of their calls, layout and counts, and tracks code
//! that moved out of the function. Finally, [`calls`] maps the calls.
//!
//! A profile is *fresh* if it is consistent with the new IR. An *orphan* is a function of the old
//! program whose name is absent from the new IR and that has not been matched as a rename.

mod calls;
mod programs;
mod renames;
mod score;
mod sites;

use foldhash::HashMap;
use rayon::prelude::*;

pub(super) use self::programs::ProgramPair;
pub(super) use self::sites::match_inlined_copy;
use super::inputs::MatchInputs;
use super::mapping::MatchResult;
use super::names;

/// Minimum fraction of fresh functions for `ProgramPair::is_mostly_fresh`. Even a fresh profile
/// disagrees with the IR in a few functions.
const MIN_FRESH_FRACTION: f64 = 0.75;

pub(super) fn match_program<'a>(inputs: &'a MatchInputs) -> (MatchResult, ProgramPair<'a>) {
    let mut programs = ProgramPair::new(inputs);
    renames::find_renames(&mut programs, inputs);
    let mut deleted = programs.find_deleted_functions(&inputs.profile, &inputs.old);
    deleted.extend(programs.find_fully_inlined_functions(&inputs.profile));
    programs.deleted.clone_from(&deleted);
    programs.is_mostly_fresh = compute_fresh_fraction(&programs) >= MIN_FRESH_FRACTION;

    let names = names::to_sorted_set(programs.old.keys().copied());
    let function_mappings: Vec<_> =
        names.par_iter().map(|&name| sites::match_function(&programs, name)).collect();
    let mut mappings = HashMap::default();
    for (name, mapping) in function_mappings.into_iter().flatten() {
        mappings.entry(name).or_insert(mapping);
    }
    let match_result = MatchResult { mappings, renames: programs.renames.clone(), deleted };
    (match_result, programs)
}

/// The fraction of the profiled functions defined in the IR whose profile is fresh.
fn compute_fresh_fraction(programs: &ProgramPair) -> f64 {
    let (mut fresh_count, mut defined_count) = (0, 0);
    for (&old_name, old) in &programs.old {
        let name = programs.new_name(old_name);
        if programs.new.is_defined(name) {
            let mut bodies = programs.new.bodies(name);
            fresh_count += u32::from(bodies.any(|new| sites::is_fresh(programs, old, new)));
            defined_count += 1;
        }
    }
    f64::from(fresh_count) / f64::from(defined_count.max(1))
}
