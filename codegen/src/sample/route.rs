//! Finds a chain of nested records that leads from a file or a section to a goal.

use sampleprof_spec::ir::Spec;

use super::conditions::{require_section, require_valid_version};
use super::goals::{GoalId, Goals};
use super::random::Random;
use super::solver::{Assignment, Formula, Owner, Unsolved, Variable, solve};

/// The number of partial routes after which a search fails with [`Unsolved::StepLimit`].
const MAX_PARTIAL_ROUTES: usize = 2_000;

#[derive(Clone)]
pub(super) struct Route {
    /// The goals of the fields that contain the next record, outermost first, and then the target.
    pub goals: Vec<GoalId>,
    /// The condition under which a file reaches all of `goals`.
    pub guard: Formula,
}

/// Returns a random route to `target`. [`Unsolved::Unsatisfiable`] means that no file reaches it.
///
/// The search goes outward from `target`. It visits each form at most once on a route, because a
/// recursive call can only add conditions.
pub(super) fn find_route(
    spec: &Spec,
    goals: &Goals,
    target: GoalId,
    random: &mut Random,
) -> Result<Route, Unsolved> {
    let guard = require_valid_version(spec).and(goals.list[target].guard.clone());
    let mut pending = vec![Route { goals: vec![target], guard }];
    let mut failure = Unsolved::Unsatisfiable;
    for _ in 0..MAX_PARTIAL_ROUTES {
        let mut route = pending.pop().ok_or(failure)?;
        let owner = goals.list[route.goals[0]].owner;
        route.guard = match owner {
            Some(Owner::File(index)) => route.guard.and(Variable::File.equals(index as u64)),
            Some(Owner::Section(id)) => route.guard.and(require_section(spec, id)),
            _ => route.guard,
        };
        let mut uses = Vec::new();
        if let Some(Owner::Form(form)) = owner {
            let get_owner = |id: &GoalId| goals.list[*id].owner;
            let is_new = |id: &&GoalId| route.goals.iter().all(|on| get_owner(on) != get_owner(id));
            uses.extend(goals.uses.get(&form).into_iter().flatten().filter(is_new).copied());
            random.shuffle(&mut uses);
        }
        // With a single way to continue, solving now would not prune any alternative.
        if uses.len() != 1 {
            match solve(&route.guard, &Assignment::new(), random) {
                Ok(_) if !matches!(owner, Some(Owner::Form(_))) => return Ok(route),
                Ok(_) => {}
                Err(unsolved) => {
                    failure = failure.max(unsolved);
                    continue;
                }
            }
        }
        pending.extend(uses.into_iter().map(|id| Route {
            goals: [&[id], &route.goals[..]].concat(),
            guard: route.guard.and(goals.list[id].guard.clone()),
        }));
    }
    Err(Unsolved::StepLimit)
}
