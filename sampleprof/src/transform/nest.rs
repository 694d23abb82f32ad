//! Converts contexts to nested inlinees.
//!
//! Contexts form a forest: the parent of a context is that context without its last frame. Context
//! ids are in preorder, so each tree is built bottom-up by iterating in reverse, without recursion.

use sampleprof_runtime::codec::{ArenaRange, Limit};

use crate::codecs::llvm::{Arena, Frame, Function};
use crate::codecs::retain_rows;
use crate::error::{Error, Result};
use crate::merge::ChecksumConflict;
use crate::profile::Profile;
use crate::storage::{Entry, FunctionEncoder};

/// Selects the contexts that nesting sums into a function's top-level record, its base profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BaseProfiles {
    /// Only the contexts whose caller's context is not in the profile.
    #[default]
    Unnested,
    /// Every context. The nested copies are marked [`Function::DUPLICATED_INTO_BASE`].
    #[doc(alias = "generate-merged-base-profiles")]
    Merged,
}

/// Implements [`Profile::nest`].
pub(crate) fn nest_contexts(
    profile: &Profile,
    bases: BaseProfiles,
    conflict: ChecksumConflict,
) -> Result<Profile> {
    if !profile.flags().contexts {
        return Ok(profile.clone());
    }
    let nodes = build_forest(profile)?;
    let trees = nodes.chunk_by(|a, b| a.root == b.root);
    let roots: Vec<_> = trees.map(|tree| tree[0].entry.clone()).collect();

    let mut draft = profile.draft_without_contexts();
    draft.extend(profile, &roots, |root, arena, encoder| {
        let first = nodes.partition_point(|node| node.root < root.context.index());
        let node_count = nodes[first..].partition_point(|node| node.root == root.context.index());
        nest_tree(profile, root, &nodes[first + 1..first + node_count], bases, arena, encoder)
    })?;
    draft.into_unmerged().into_profile(conflict)
}

/// Returns a node for each context, grouped by tree and in preorder. Fails if a tree is too deep.
fn build_forest(profile: &Profile) -> Result<Vec<Node<'_>>> {
    let mut entries: Vec<_> = profile.functions().iter().collect();
    entries.sort_unstable_by_key(|entry| entry.context);

    let limit = profile.limits().depth;
    let mut nodes = Vec::with_capacity(entries.len());
    let mut ancestors: Vec<Node> = Vec::new();
    for entry in entries {
        let frames = profile.frames(entry);
        while (ancestors.pop_if(|last| !is_ancestor(profile.frames(last.entry), frames))).is_some()
        {
        }
        let parent = ancestors.last();
        let parent = parent.filter(|last| profile.frames(last.entry).len() + 1 == frames.len());
        let node = Node {
            entry,
            root: parent.map_or(entry.context.index(), |parent| parent.root),
            depth: parent.map_or(0, |parent| parent.depth + 1),
        };
        if node.depth > limit {
            return Err(Error::LimitExceeded {
                limit: Limit::Depth,
                line: None,
                description: format!(
                    "a context of {} would nest deeper than the limit of {limit}",
                    profile.name(entry.name)
                ),
            });
        }
        ancestors.push(node);
        nodes.push(node);
    }
    nodes.sort_by_key(|node| node.root);
    Ok(nodes)
}

fn nest_tree(
    profile: &Profile,
    mut root: Function,
    descendants: &[Node],
    bases: BaseProfiles,
    arena: &mut Arena,
    encoder: &mut FunctionEncoder,
) -> Result<()> {
    // The subtrees whose parent has not been visited, with their depths in ascending order.
    let mut pending: Vec<(Function, u32)> = Vec::new();
    for node in descendants.iter().rev() {
        let mut function = profile.decode(node.entry, arena);
        let first_child = pending.partition_point(|&(_, depth)| depth <= node.depth);
        let children = pending.drain(first_child..).map(|(child, _)| child);
        inline_callees(&mut function, children.rev(), arena);
        if bases == BaseProfiles::Merged {
            encoder.push(&function, arena)?;
            function.attributes |= Function::DUPLICATED_INTO_BASE;
        }
        let frames = profile.frames(node.entry);
        function.location = frames[frames.len() - 2].location;
        pending.push((function, node.depth));
    }
    let children = pending.into_iter().map(|(child, _)| child);
    inline_callees(&mut root, children.rev(), arena);
    encoder.push(&root, arena)
}

/// A context in the forest.
#[derive(Clone, Copy)]
struct Node<'a> {
    entry: &'a Entry,
    /// The context index of the root of its tree.
    root: usize,
    depth: u32,
}

/// Whether `context` is a proper prefix of `frames`, ignoring the location of its leaf.
fn is_ancestor(context: &[Frame], frames: &[Frame]) -> bool {
    let last = context.len() - 1;
    context.len() < frames.len()
        && context[last].name == frames[last].name
        && context[..last] == frames[..last]
}

/// Replaces the calls to `callees`, which must be sorted by call site, with inlinees.
fn inline_callees(
    caller: &mut Function,
    callees: impl Iterator<Item = Function>,
    arena: &mut Arena,
) {
    let callees = arena.store(callees);
    if callees.is_empty() {
        return;
    }
    let Arena { functions, lines, targets, .. } = arena;
    let inlinees = &functions[callees.range()];
    let mut total = (inlinees.iter().map(|callee| u128::from(callee.total))).sum::<u128>();
    total += u128::from(caller.total);

    retain_rows(&mut caller.lines, lines, |line| {
        let has_inlinee =
            inlinees.binary_search_by_key(&line.location, |callee| callee.location).is_ok();
        retain_rows(&mut line.targets, targets, |target| {
            let callsite = (line.location, target.name);
            let is_inlined = inlinees.binary_search_by_key(&callsite, Function::callsite).is_ok();
            if is_inlined {
                let samples = target.count.min(line.count);
                line.count -= samples;
                total = total.saturating_sub(samples.into());
            }
            !is_inlined
        });
        let has_other_calls = targets[line.targets.range()].iter().any(|target| target.count > 0);
        !has_inlinee || line.count > 0 || has_other_calls
    });

    caller.total = total.try_into().unwrap_or(u64::MAX);
    functions.extend_from_within(caller.inlinees.range());
    caller.inlinees = ArenaRange::new(callees.range().start..functions.len());
}
