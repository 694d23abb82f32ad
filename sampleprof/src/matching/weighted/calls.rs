//! Maps the calls of an old function, after its lines are mapped.
//!
//! A call usually moves with its line. If the line now has a different callee, the new callee may
//! be another instantiation of the old callee's template, a modified clone of the old callee, or a
//! new wrapper around the old callee. Otherwise the call is searched for elsewhere in the function,
//! and is considered deleted if not found.
//!
//! A *new function* is a function that the old program is not known to contain. Calls may have
//! moved into a new function, so the search also covers the new functions that are called.

use std::collections::BTreeSet;

use foldhash::HashMap;
use sampleprof_runtime::matching::Point;

use super::programs::ProgramPair;
use super::renames;
use super::score::MAX_CALLEES_SEARCHED;
use crate::matching::mapping::{CallFrame, FunctionMapping, TargetLocation};
use crate::matching::names::Guid;
use crate::matching::program::FunctionBody;
use crate::matching::site_list::SiteList;

/// Maximum number of nested new functions through which a call is tracked.
const MAX_CALL_DEPTH: usize = 3;

/// A new function and the call path that reaches it.
#[derive(Clone)]
pub(super) struct NewCallee<'a> {
    pub(super) call_path: Vec<CallFrame>,
    pub(super) function: &'a FunctionBody,
}

/// Returns the new functions that are reachable from `calls`, in breadth-first order.
pub(super) fn find_new_callees<'a>(
    programs: &'a ProgramPair,
    calls: impl Iterator<Item = (Point, Guid)>,
) -> Vec<NewCallee<'a>> {
    let extend_path = |path: &[CallFrame], (point, callee): (Point, Guid)| {
        let can_extend = path.len() < MAX_CALL_DEPTH
            && path.iter().all(|call_frame| call_frame.callee != callee);
        let function =
            programs.new.get(callee).filter(|_| can_extend && programs.is_unmatched(callee))?;
        let checksum = function.site_list.checksum;
        let is_inlined = programs.new.is_likely_inlined(function);
        let call_frame = CallFrame { point, callee, checksum, is_inlined };
        Some(NewCallee { call_path: [path, &[call_frame]].concat(), function })
    };
    let mut new_callees =
        Vec::from_iter(calls.filter_map(|call| extend_path(&[], call)).take(MAX_CALLEES_SEARCHED));
    for next in 0..MAX_CALLEES_SEARCHED {
        let Some(NewCallee { call_path, function }) = new_callees.get(next).cloned() else {
            break;
        };
        let nested = function.site_list.calls().take(MAX_CALLEES_SEARCHED);
        new_callees.extend(
            nested
                .filter_map(|call| extend_path(&call_path, call))
                .take(MAX_CALLEES_SEARCHED - new_callees.len()),
        );
    }
    new_callees
}

/// Maps each function that is called from one of `new_callees` to the location of that call, or to
/// `None` if the function is called on several call paths.
fn index_nested_calls(new_callees: &[NewCallee]) -> HashMap<Guid, Option<TargetLocation>> {
    let mut nested_calls = HashMap::default();
    for NewCallee { call_path, function } in new_callees {
        for (point, callee) in function.site_list.calls() {
            let location = nested_calls
                .entry(callee)
                .or_insert_with(|| Some(TargetLocation::in_callee(call_path, point)));
            location.take_if(|location| location.call_path != *call_path);
        }
    }
    nested_calls
}

/// Builds the mapping of `old` to `new`, given the destination of each old site.
pub(super) fn build_mapping(
    programs: &ProgramPair,
    old: &SiteList,
    new: &FunctionBody,
    destinations: &[Option<TargetLocation>],
) -> FunctionMapping {
    let mut mapping = FunctionMapping {
        name: new.name,
        unit: new.unit,
        checksum: new.site_list.checksum,
        ..FunctionMapping::default()
    };
    // The new calls that no old call has matched.
    let calls = new.site_list.calls();
    let mut unmatched_calls =
        BTreeSet::from_iter(calls.map(|(point, callee)| (callee, Some(point))));
    let mut unresolved_calls = Vec::new();
    for ((&point, site), destination) in old.points.iter().zip(&old.sites).zip(destinations) {
        if *destination != Some(TargetLocation::in_function(point)) {
            mapping.lines.insert(point, Vec::from_iter(destination.clone()));
        }
        for &callee in &site.callees {
            let Some(resolved) = destination
                .as_ref()
                .and_then(|destination| resolve_call(programs, new, destination, callee))
            else {
                unresolved_calls.push((point, callee));
                continue;
            };
            unmatched_calls.remove(&(programs.new_name(callee), Some(resolved.point)));
            if resolved != TargetLocation::in_function(point) {
                mapping.calls.insert((point, callee), vec![resolved]);
            }
        }
    }
    // If several static functions have this name, an unresolved call on an unmoved line may belong
    // to one of the other functions, so that call is left unchanged.
    unresolved_calls.retain(|(point, _)| {
        programs.new.body_ids(new.name).len() <= 1 || mapping.lines.contains_key(point)
    });
    if unresolved_calls.is_empty() {
        return mapping;
    }

    let nested_calls = index_nested_calls(&find_new_callees(programs, new.site_list.calls()));
    let is_edited =
        old.points[old.body_range()].iter().any(|point| mapping.lines.contains_key(point));
    let line_zero_sites = &old.points[old.line_zero_sites()];
    for (point, callee) in unresolved_calls {
        let name = programs.new_name(callee);
        // The back end can merge several calls of one callee into a single call, which then has no
        // single source location.
        let is_merged_call =
            unmatched_calls.range((name, None)..).nth(1).is_some_and(|call| call.0 == name);
        if !is_edited
            && (line_zero_sites.contains(&point) || is_merged_call && programs.is_mostly_fresh)
        {
            if let Some(destinations) = mapping.lines.get(&point) {
                mapping.calls.insert((point, callee), destinations.clone());
            }
            continue;
        }
        let next = unmatched_calls.range((name, None)..).next().copied();
        let direct = next
            .filter(|call| call.0 == name && unmatched_calls.remove(call))
            .and_then(|call| call.1);
        let direct = direct.and_then(|point| {
            resolve_call(programs, new, &TargetLocation::in_function(point), callee)
        });
        let destination = direct.or_else(|| nested_calls.get(&name)?.clone());
        // Keep an unmatched call in unedited code: the back end adds calls and resolves aliases.
        if destination.is_some()
            || is_edited
            || programs.is_orphan(callee)
            || mapping.lines.contains_key(&point)
        {
            mapping.calls.insert((point, callee), Vec::from_iter(destination));
        }
    }
    mapping
}

/// Finds the call of `callee` at `destination`, or in a new wrapper that is called there.
fn resolve_call(
    programs: &ProgramPair,
    new: &FunctionBody,
    destination: &TargetLocation,
    callee: Guid,
) -> Option<TargetLocation> {
    let owner = destination
        .call_path
        .last()
        .map_or(Some(new), |call_frame| programs.new.get(call_frame.callee))?;
    let site = &owner.site_list.sites[owner.site_list.index_of(destination.point)?];
    let name = programs.new_name(callee);
    if programs.may_call(site, callee) {
        return Some(TargetLocation {
            body: owner.find_inlined_copy(destination.point, name),
            ..destination.clone()
        });
    }
    let replace_with = |&other: &Guid| {
        let definition = programs.new.body_ids(other).first().copied();
        let body = owner.find_inlined_copy(destination.point, other).or(definition)?;
        Some(TargetLocation { body: Some(body), ..destination.clone() })
    };
    let find_in_wrapper = || {
        let calls = site.callees.iter().map(|&wrapper| (destination.point, wrapper));
        index_nested_calls(&find_new_callees(programs, calls))
            .remove(&name)?
            .filter(|_| destination.call_path.is_empty())
    };
    let other_callees = || site.callees.iter().filter(|_| programs.old.contains_key(&callee));
    let same_template = other_callees().find(|&&other| programs.has_same_template(callee, other));
    let find_clone = || other_callees().find(|&&other| renames::is_clone(programs, callee, other));
    same_template
        .and_then(replace_with)
        .or_else(find_in_wrapper)
        .or_else(|| replace_with(find_clone()?))
}
