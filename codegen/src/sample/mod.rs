//! Generates valid files of any spec, each with its JSON, as test vectors.
//!
//! Together, the samples cover every file kind, version, option, byte order, layout, section, flag,
//! block and branch that a file can have. Each sample targets one goal that is still uncovered: a
//! solver finds the version, switches and field values that reach the goal, and all other values
//! are random. Later samples target boundary values, and the remaining samples are fully random.
//!
//! ```
//! use sampleprof_codegen::sample::Sampler;
//!
//! let text = "file A {\n kind: u32\n extra: u8 if kind == 123456\n}";
//! let spec = sampleprof_spec::compile_str("a.spec", text)?.spec;
//! let mut sampler = Sampler::new(&spec, 1);
//! let samples = sampler.by_ref().take(3).collect::<Result<Vec<_>, _>>()?;
//! assert!(samples.iter().any(|sample| sample.json["fields"]["kind"] == 123456));
//! assert!(sampler.list_uncovered().is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod conditions;
mod coverage;
mod generator;
mod goals;
mod random;
mod route;
mod solver;

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use sampleprof_spec::ir::Spec;

use crate::interpret::Interpreter;
use conditions::require_valid_version;
use coverage::Coverage;
use generator::{Generator, MAX_SCALE};
use goals::{GoalId, Goals};
use random::Random;
use route::{Route, find_route};
use solver::{Assignment, Unsolved, solve};

/// The number of candidates for one target.
const MAX_ATTEMPTS: u64 = 40;
/// The work for all candidates of one target, in bytes and steps. It also bounds the file size.
const TARGET_BUDGET: u64 = 4 << 20;
/// The number of targets that can fail for one sample, before the sample is generated without a
/// target.
const MAX_FAILED_TARGETS: usize = 4;
/// The number of times that a goal can fail as a target before it is abandoned.
const MAX_FAILURES_PER_GOAL: u32 = 3;
/// The number of further uncovered goals whose conditions a candidate tries to satisfy.
const MAX_EXTRA_GOALS: usize = 12;

/// A valid file.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The contents of the file.
    pub bytes: Vec<u8>,
    /// The result of [`Interpreter::decode`] for `bytes`. Encoding it gives `bytes`.
    pub json: serde_json::Value,
    /// The name of the file kind.
    pub file: String,
    /// The names of the options that a reader must enable.
    pub options: Vec<String>,
}

/// Something that a file can have, but that no sample has so far.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uncovered {
    /// The goal, such as `file Archive, version 2`.
    pub description: String,
    /// Why the sampler failed to cover the goal. `None` if no sample has targeted it yet.
    pub failure: Option<String>,
}

impl fmt::Display for Uncovered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)?;
        self.failure.iter().try_for_each(|failure| write!(f, " ({failure})"))
    }
}

/// The sampler found no valid file, for example because every file needs a custom hook.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampleError {
    /// Why a candidate was invalid.
    pub reason: String,
}

impl fmt::Display for SampleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot generate a valid file: {}", self.reason)
    }
}

impl std::error::Error for SampleError {}

/// An endless iterator over samples. The sequence depends only on the spec and the seed.
pub struct Sampler<'a> {
    spec: &'a Spec,
    random: Random,
    coverage: Coverage,
    /// The goals that have a description and that a file may be able to reach.
    reported_goals: Vec<GoalId>,
    /// The goals that remain to be targeted: those with a description, and then those for values.
    queue: VecDeque<GoalId>,
    /// For each goal that has failed as a target, the number of failures and the latest reason.
    failures: BTreeMap<GoalId, (u32, String)>,
}

impl<'a> Sampler<'a> {
    /// Creates a sampler that has covered nothing.
    pub fn new(spec: &'a Spec, seed: u64) -> Self {
        let (goals, mut random) = (Goals::new(spec), Random::new(seed));
        let (mut reported_goals, mut value_goals): (Vec<_>, Vec<_>) =
            (0..goals.list.len()).partition(|&id| goals.list[id].description.is_some());
        let mut route_lengths = vec![0; goals.list.len()];
        reported_goals.retain(|&id| {
            let route = find_route(spec, &goals, id, &mut random);
            route_lengths[id] = route.as_ref().map_or(0, |route| route.goals.len());
            route.err() != Some(Unsolved::Unsatisfiable)
        });
        // The deepest goals come first, because their samples also cover the enclosing branches.
        let mut targets = reported_goals.clone();
        targets.sort_by_key(|&id| Reverse(route_lengths[id]));
        random.shuffle(&mut value_goals);
        let queue = targets.into_iter().chain(value_goals).collect();
        let (coverage, failures) = (Coverage::new(goals), BTreeMap::new());
        Sampler { spec, random, coverage, reported_goals, queue, failures }
    }

    /// Returns the number of goals, excluding those whose conditions no file can satisfy.
    pub fn goal_count(&self) -> usize {
        self.reported_goals.len()
    }

    /// Lists the goals that the samples so far do not cover.
    pub fn list_uncovered(&self) -> Vec<Uncovered> {
        let uncovered = self.reported_goals.iter().filter(|&&id| !self.coverage.is_covered(id));
        let describe = |&id: &GoalId| Uncovered {
            description: self.coverage.goals.list[id].description.clone().unwrap_or_default(),
            failure: self.failures.get(&id).map(|(_, reason)| reason.clone()),
        };
        uncovered.map(describe).collect()
    }

    /// Generates the next sample.
    ///
    /// # Errors
    /// If none of a bounded number of candidates is a valid file.
    pub fn generate_sample(&mut self) -> Result<Sample, SampleError> {
        for _ in 0..MAX_FAILED_TARGETS {
            let Some(target) = self.pop_target() else { break };
            match self.generate_for_target(Some(target)) {
                Ok(sample) => return Ok(sample),
                Err(reason) => {
                    let count = self.failures.get(&target).map_or(0, |(count, _)| *count) + 1;
                    self.failures.insert(target, (count, reason));
                    let is_reported = self.coverage.goals.list[target].description.is_some();
                    if is_reported && count < MAX_FAILURES_PER_GOAL {
                        let position = self.queue.partition_point(|&id| {
                            self.coverage.goals.list[id].description.is_some()
                        });
                        self.queue.insert(position, target);
                    }
                }
            }
        }
        self.generate_for_target(None).map_err(|reason| SampleError { reason })
    }

    fn pop_target(&mut self) -> Option<GoalId> {
        self.queue.retain(|&id| !self.coverage.is_covered(id));
        self.queue.pop_front()
    }

    /// Generates progressively smaller candidates until one is valid and covers `target`.
    fn generate_for_target(&mut self, target: Option<GoalId>) -> Result<Sample, String> {
        let (mut budget, mut reason) = (TARGET_BUDGET, None);
        for attempt in 0..MAX_ATTEMPTS {
            let (route, solution) = self.plan_candidate(target, attempt < 2)?;
            let scale = match attempt {
                0..8 => MAX_SCALE - attempt / 2,
                _ => attempt % 2,
            };
            // One candidate gets half of the budget, so that a smaller candidate can follow it.
            let mut candidate_budget = budget / 2;
            budget -= candidate_budget;
            let random = self.random.fork();
            let result =
                Generator::new(self.spec, &mut self.coverage, random, scale, &mut candidate_budget)
                    .generate_file(&route.goals, &solution);
            budget += candidate_budget;
            let is_on_target = target.is_none_or(|id| self.coverage.is_covered(id));
            match result.map(|json| is_on_target.then(|| build_sample(self.spec, &json))) {
                Ok(Some(Ok(sample))) => {
                    self.coverage.commit();
                    return Ok(sample);
                }
                Ok(Some(Err(error))) => reason = Some(error.to_string()),
                Ok(None) => {}
                // Keep the first reason: a later candidate may fail merely because earlier
                // candidates have spent the budget.
                Err(error) => _ = reason.get_or_insert_with(|| error.to_owned()),
            }
            self.coverage.roll_back(0);
        }
        Err(reason.unwrap_or_else(|| "no candidate reached it".to_owned()))
    }

    /// Returns a route to `target`, and settings that satisfy its guard. With `has_extra_goals`,
    /// the settings also suit the next goals in the queue, where they are compatible.
    fn plan_candidate(
        &mut self,
        target: Option<GoalId>,
        has_extra_goals: bool,
    ) -> Result<(Route, Assignment), &'static str> {
        let (spec, goals, random) = (self.spec, &self.coverage.goals, &mut self.random);
        let describe = |unsolved| match unsolved {
            Unsolved::Unsatisfiable => "the spec has no such file",
            Unsolved::StepLimit => "the conditions are too complex to solve",
        };
        let route = match target {
            Some(target) => find_route(spec, goals, target, random).map_err(describe)?,
            None => Route { goals: Vec::new(), guard: require_valid_version(spec) },
        };
        let mut guard = route.guard.clone();
        let mut solution = solve(&guard, &Assignment::new(), random).map_err(describe)?;
        for &id in self.queue.iter().take(if has_extra_goals { MAX_EXTRA_GOALS } else { 0 }) {
            let Ok(extra) = find_route(spec, goals, id, random) else { continue };
            let combined = guard.and(extra.guard);
            if let Ok(combined_solution) = solve(&combined, &Assignment::new(), random) {
                (guard, solution) = (combined, combined_solution);
            }
        }
        Ok((route, solution))
    }
}

impl Iterator for Sampler<'_> {
    type Item = Result<Sample, SampleError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.generate_sample())
    }
}

/// Encodes `candidate`, and checks that decoding and encoding the file reproduces its bytes.
fn build_sample(
    spec: &Spec,
    candidate: &serde_json::Value,
) -> Result<Sample, Box<dyn std::error::Error>> {
    let to_name = |name: &serde_json::Value| name.as_str().unwrap_or_default().to_owned();
    let file = to_name(&candidate["file"]);
    let options: Vec<_> =
        candidate["options"].as_array().into_iter().flatten().map(to_name).collect();
    let mut interpreter = Interpreter::new(spec);
    interpreter.set_file(&file)?;
    options.iter().try_for_each(|option| interpreter.set_option(option))?;
    let bytes = interpreter.encode(candidate, false)?.bytes;
    let json = interpreter.decode(&bytes)?;
    if interpreter.encode(&json, false)?.bytes != bytes {
        return Err("the file changes when it is decoded and encoded".into());
    }
    Ok(Sample { bytes, json, file, options })
}
