//! Inline stacks and contexts as one tree, in which all calls from one function to another are
//! merged.
//!
//! A parent precedes its children, so no traversal needs recursion. Contexts can be very deep.

use std::io::{self, BufWriter, Write};

use hashbrown::HashMap;
use rayon::prelude::*;
use sampleprof_runtime::codec::Name;

use crate::codecs::llvm::{Arena, Function};
use crate::codecs::{NameId, Names};
use crate::display::{DemangledLabel, Label};
use crate::merge::NameTableUnion;
use crate::parallel;
use crate::profile::Profile;
use crate::storage::Entry;

/// A demangled name is cached only if it is at most this many times longer than the linkage name.
const MAX_CACHED_EXPANSION: usize = 32;

/// The samples of each stack of a profile, and of a baseline if there is one.
///
/// ```
/// use sampleprof::{Profile, report::Stacks};
///
/// let profile = Profile::from_bytes("main:30:1\n 1: 10\n 2: _Z5parsev:20\n  1: 20\n")?;
/// let mut folded = Vec::new();
/// Stacks::new(&profile, None).write_folded(true, &mut folded)?;
/// assert_eq!(folded, b"main 10\nmain;parse() 20\n");
/// # Ok::<(), sampleprof::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stacks {
    /// The union of the name tables.
    pub(super) names: Names,
    /// For the profile and then the baseline, a map from its name ids to ids in `names`.
    pub(super) id_maps: Vec<Vec<NameId>>,
    /// All nodes. Node 0 is the unnamed root.
    pub(super) nodes: Vec<Node>,
    escape_names: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Node {
    pub parent: u32,
    pub name: NameId,
    /// The samples of its own lines, in the profile and in the baseline.
    pub own: [u64; 2],
}

/// Builds a subset of the trees under the root.
struct StackTreeBuilder<'a> {
    /// Node 0 is the root.
    nodes: Vec<Node>,
    children: &'a mut HashMap<(u32, NameId), u32>,
    id_maps: &'a [Vec<NameId>],
    /// The profile that is being added: 0, or 1 for the baseline.
    side: usize,
}

impl Stacks {
    /// Collects the stacks. As in the summary, samples are the counts of lines.
    pub fn new(profile: &Profile, baseline: Option<&Profile>) -> Self {
        let profiles: Vec<_> = [profile].into_iter().chain(baseline).collect();
        let tables: Vec<_> = profiles.iter().map(|profile| profile.names()).collect();
        let union = NameTableUnion::from_tables(&tables);
        let (names, id_maps) = (union.to_table(), union.id_maps);

        // Trees with different outermost functions are disjoint, so each is built by one thread.
        let mut tree_by_root = vec![usize::MAX; names.len()];
        let mut functions = Vec::new();
        for (side, profile) in profiles.iter().enumerate() {
            for entry in profile.functions() {
                let root = profile.frames(entry).first().map_or(entry.name, |frame| frame.name);
                let tree = &mut tree_by_root[id_maps[side][root.index()].index()];
                *tree = functions.len().min(*tree);
                functions.push((*tree, side, entry));
            }
        }
        functions.sort_by_key(|&(tree, ..)| tree);
        let trees: Vec<_> = functions.chunk_by(|a, b| a.0 == b.0).collect();
        let chunks: Vec<_> =
            trees.chunks(1 + trees.len() / parallel::target_chunk_count()).collect();

        let build_trees = |(arena, children): &mut (Arena, HashMap<_, _>), trees: &&[&[_]]| {
            children.clear();
            let mut builder = StackTreeBuilder {
                nodes: vec![Node::default()],
                children,
                id_maps: &id_maps,
                side: 0,
            };
            for &(_, side, entry) in trees.iter().copied().flatten() {
                builder.side = side;
                builder.add_top_level(profiles[side], entry, arena);
            }
            Ok(builder.nodes)
        };
        let mut nodes = vec![Node::default()];
        let append_trees = |subtree_nodes: Vec<Node>| {
            let index_offset = nodes.len() as u32 - 1;
            nodes.extend(subtree_nodes[1..].iter().map(|&node| Node {
                parent: if node.parent == 0 { 0 } else { index_offset + node.parent },
                ..node
            }));
        };
        parallel::map_ordered(&chunks, Default::default, build_trees, append_trees)
            .expect("the closure returns no error");
        Self { names, id_maps, nodes, escape_names: false }
    }

    /// Sets whether control characters in names are escaped as in `\u{1b}`, instead of replaced.
    pub fn set_escape_names(&mut self, escape_names: bool) {
        self.escape_names = escape_names;
    }

    /// Writes `outer;inner SAMPLES`, the input format of flame graph tools, for each stack that has
    /// own samples. With a baseline, its samples precede those of the profile.
    ///
    /// In names, `;` is replaced with `:` and a control character with a space. Fails if `out`
    /// does.
    pub fn write_folded(&self, demangle: bool, out: &mut dyn Write) -> io::Result<()> {
        let format_frame = |id| {
            let name = self.format_name(id, demangle);
            name.replace(';', ":").replace(char::is_control, " ")
        };
        let format_if_short = |id| {
            let linkage_length = match self.names.get(id) {
                Name::Text(text) => text.len(),
                Name::Hash(_) => 1,
            };
            Some(format_frame(id))
                .filter(|name| name.len() <= MAX_CACHED_EXPANSION * linkage_length)
        };
        let name_ids = (0..self.names.len()).into_par_iter().map(NameId::new);
        let (cached_names, order): (Vec<_>, _) = rayon::join(
            || name_ids.map(format_if_short).collect(),
            || self.sort_preorder(1..self.nodes.len(), |node| self.nodes[node].name),
        );
        // A line is as long as the sum of its names, so it is streamed frame by frame.
        let mut out = BufWriter::with_capacity(64 << 10, out);
        let mut stack = Vec::new();
        for (index, depth) in order {
            let Node { name, own, .. } = self.nodes[index];
            stack.truncate(depth - 1);
            stack.push(name);
            if own == [0, 0] {
                continue;
            }
            for (level, &id) in stack.iter().enumerate() {
                match &cached_names[id.index()] {
                    Some(name) => out.write_all(name.as_bytes())?,
                    None => out.write_all(format_frame(id).as_bytes())?,
                }
                out.write_all(if level + 1 < depth { b";" } else { b" " })?;
            }
            match own {
                [samples, _] if self.id_maps.len() == 1 => writeln!(out, "{samples}")?,
                [samples, baseline] => writeln!(out, "{baseline} {samples}")?,
            }
        }
        out.flush()
    }

    pub(super) fn format_name(&self, id: NameId, demangle: bool) -> String {
        let mut label = Label::from(self.names.get(id));
        label.set_escaped(self.escape_names);
        if demangle { DemangledLabel(label).to_string() } else { label.to_string() }
    }

    /// The samples of each node, including its descendants.
    pub(super) fn sum_inclusive_samples(&self) -> Vec<[u128; 2]> {
        let mut sums: Vec<_> = self.nodes.iter().map(|node| node.own.map(u128::from)).collect();
        for (index, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let (subtree, parent) = (sums[index], &mut sums[node.parent as usize]);
            *parent = [parent[0] + subtree[0], parent[1] + subtree[1]];
        }
        sums
    }

    /// The `selected` nodes in preorder with siblings sorted by `key`, each with its depth from 1.
    /// Every ancestor of a selected node, except the root, must also be selected.
    pub(super) fn sort_preorder<K: Ord + Send>(
        &self,
        selected: impl IntoIterator<Item = usize>,
        key: impl Fn(usize) -> K,
    ) -> Vec<(usize, usize)> {
        let keyed = |node: usize| (self.nodes[node].parent as usize, key(node), node);
        let mut selected: Vec<_> = selected.into_iter().map(keyed).collect();
        selected.par_sort_unstable();
        let mut children = vec![&selected[..0]; self.nodes.len()];
        for siblings in selected.chunk_by(|a, b| a.0 == b.0) {
            children[siblings[0].0] = siblings;
        }
        let (mut order, mut pending) = (Vec::new(), vec![(0, 0)]);
        while let Some((node, depth)) = pending.pop() {
            order.extend((depth > 0).then_some((node, depth)));
            pending.extend(children[node].iter().rev().map(|child| (child.2, depth + 1)));
        }
        order
    }
}

impl StackTreeBuilder<'_> {
    fn get_or_insert_child(&mut self, parent: u32, name: NameId) -> u32 {
        let (name, own) = (self.id_maps[self.side][name.index()], [0; 2]);
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.nodes.push(Node { parent, name, own });
            self.nodes.len() as u32 - 1
        })
    }

    fn add_top_level(&mut self, profile: &Profile, entry: &Entry, arena: &mut Arena) {
        let callers = profile.callers(entry).iter();
        let caller = callers.fold(0, |node, frame| self.get_or_insert_child(node, frame.name));
        arena.clear();
        self.add_function(caller, &profile.decode(entry, arena), arena);
    }

    /// The recursion is bounded, because inline depth is limited when a profile is read or built.
    fn add_function(&mut self, caller: u32, function: &Function, arena: &Arena) {
        let node = self.get_or_insert_child(caller, function.name);
        let own = &mut self.nodes[node as usize].own[self.side];
        *own =
            (arena[function.lines].iter()).fold(*own, |sum, line| sum.saturating_add(line.count));
        for inlinee in function.non_duplicated_inlinees(arena) {
            self.add_function(node, inlinee, arena);
        }
    }
}
