//! Stale profile matching: maps a profile of an older program to the current IR, ahead of
//! compilation.
//!
//! ```no_run
//! use sampleprof::{Profile, WriteOptions, ir::Module, matching};
//!
//! let old = Profile::open("old.prof")?;
//! let units = Module::open_all(&["ir"])?;
//! let (new, report) = matching::refit(&old, &units, &matching::Options::default())?;
//! println!("{} samples moved, {} dropped", report.samples.moved, report.samples.dropped);
//! new.save("new.prof", &WriteOptions::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The profile is read twice. In each pass, the `store` module decodes each function into a tree
//! (module `samples`). The first pass sums the copies of each function: its top-level profile, its
//! inlined instances and its contexts (`site_list`). An algorithm (`weighted` or `llvm`) compares
//! those sums with the IR (`unit`, `program`) and computes a `mapping`. The second pass *refits*
//! the profile, that is, moves its samples as the mapping directs (`refit`), and computes
//! `statistics`.
//!
//! *Old* refers to the profiled program, and *new* to the current IR. A *unit* is a translation
//! unit: one IR module. The given units may be only part of the program.

mod anchors;
mod inputs;
mod llvm;
mod mapping;
mod names;
mod program;
mod refit;
mod report;
mod samples;
mod site_list;
mod statistics;
mod store;
mod unit;
mod weighted;

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;
use sampleprof_runtime::codec::Name;

use self::inputs::MatchInputs;
use self::mapping::MatchResult;
use self::names::Guid;
use self::refit::Refitter;
pub use self::report::{CountWithSamples, FunctionReport, Rename, Report, Statistics, Tally};
use self::samples::FunctionSamples;
use self::statistics::{ModuleMatchStates, StalenessCounter};
use self::store::{TreeReader, TreeWriter};
use crate::error::Result;
use crate::ir::Module;
use crate::profile::Profile;

/// The algorithm that maps profile locations to IR locations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Algorithm {
    /// Align all locations by weighted scores, and track moved code across the whole program.
    #[default]
    Weighted,
    /// Reproduce LLVM 22's matching, which handles each translation unit separately.
    Llvm,
}

/// Matching options.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The matching algorithm.
    pub algorithm: Algorithm,
    /// The IR of the profiled program, or empty. [`Algorithm::Llvm`] does not need it.
    pub old_ir: &'a [Module],
}

/// Reports how stale `profile` is for `ir`, which may be all or part of a program.
///
/// # Errors
/// If only one of `profile` and `ir` uses pseudo-probes, or a context has more frames than the
/// profile's depth limit.
pub fn report(profile: &Profile, ir: &[Module], options: &Options) -> Result<Report> {
    let reader = TreeReader::new(profile)?;
    let inputs = MatchInputs::new(profile, &reader, ir, options.old_ir)?;
    run_matching(&reader, &inputs, options.algorithm, |_| Ok(()))
}

/// Like [`report()`], but also returns the profile refitted to `ir`.
///
/// # Errors
/// As for [`report()`], and if moving samples into new callees exceeds the depth limit.
pub fn refit(profile: &Profile, ir: &[Module], options: &Options) -> Result<(Profile, Report)> {
    let reader = TreeReader::new(profile)?;
    let inputs = MatchInputs::new(profile, &reader, ir, options.old_ir)?;
    let mut writer = TreeWriter::new(&reader, &inputs.name_texts);
    let report = run_matching(&reader, &inputs, options.algorithm, |samples| writer.push(samples))?;
    Ok((writer.finish()?, report))
}

fn run_matching(
    reader: &TreeReader,
    inputs: &MatchInputs,
    algorithm: Algorithm,
    mut write: impl FnMut(FunctionSamples) -> Result<()> + Send,
) -> Result<Report> {
    let (match_result, programs, module_states) = match algorithm {
        Algorithm::Llvm => {
            let (match_result, module_states) = llvm::match_program(inputs);
            (match_result, None, module_states)
        }
        Algorithm::Weighted => {
            let (match_result, programs) = weighted::match_program(inputs);
            let old_names = match_result.renames.iter().map(|(&old, &new)| (new, old)).collect();
            let compute_states = |unit| {
                ModuleMatchStates::from_match_result(inputs, unit, &match_result, &old_names)
            };
            let module_states = inputs.units.par_iter().map(compute_states).collect();
            (match_result, Some(programs), module_states)
        }
    };
    let staleness_counter = StalenessCounter::new(inputs, module_states);
    let mut report = Report { statistics: staleness_counter.base_statistics, ..Report::default() };
    let mut tallies: HashMap<Guid, Tally> = HashMap::default();
    reader.map_functions(
        |old, depth| {
            let refitter =
                Refitter::new(&match_result, programs.as_ref(), inputs.scheme, inputs.has_contexts);
            (
                staleness_counter.count_samples(old.context_leaf(depth)),
                refitter.refit_top_level(&old),
            )
        },
        |(statistics, (new, function_tallies))| {
            report.statistics += statistics;
            for (name, tally) in function_tallies {
                *tallies.entry(name).or_default() += tally;
                report.samples += tally;
            }
            new.into_iter().try_for_each(&mut write)
        },
    )?;

    report.functions = list_stale_functions(inputs, tallies);
    report.renames = list_renames(inputs, &match_result);
    Ok(report)
}

fn list_stale_functions(
    inputs: &MatchInputs,
    tallies: HashMap<Guid, Tally>,
) -> Vec<FunctionReport> {
    let mut stale = Vec::from_iter(tallies);
    stale.retain(|(_, samples)| samples.stale() > 0);
    stale.sort_by_key(|&(name, samples)| (Reverse(samples.stale()), inputs.resolve_name(name)));
    let to_report_entry =
        |(name, samples)| FunctionReport { name: inputs.resolve_name(name).into(), samples };
    stale.into_iter().map(to_report_entry).collect()
}

fn list_renames(inputs: &MatchInputs, match_result: &MatchResult) -> Vec<Rename> {
    let resolve_names = |(&old, &new)| [old, new].map(|name| inputs.resolve_name(name));
    let mut renames = Vec::from_iter(match_result.renames.iter().map(resolve_names));
    renames.sort();
    let to_report_entry = |[old, new]: [Name; 2]| Rename { old: old.into(), new: new.into() };
    renames.into_iter().map(to_report_entry).collect()
}
