//! Extracts the site lists of a function definition and of the copies inlined into it.

use std::collections::BTreeMap;

use foldhash::HashMap;
use sampleprof_runtime::matching::{FlowEquation, Location, Point, derive_flow_equations};

use super::body::{BodyId, Definition, FunctionBody};
use crate::ir::{self, Frame, Linkage, Operation, Subprogram};
use crate::matching::names::Guid;
use crate::matching::site_list::{LocationScheme, Site, SiteList};
use crate::matching::unit::CompileUnit;

/// Maximum number of blocks in a flow equation. Scoring assumes that all sites of an equation moved
/// by the same distance, which is rarely true of a larger equation.
const MAX_TERMS: usize = 5;

/// Extracts function bodies from one unit.
#[derive(Clone, Copy)]
pub(super) struct FunctionExtractor<'a> {
    pub(super) unit: &'a CompileUnit<'a>,
    pub(super) unit_index: usize,
    pub(super) scheme: LocationScheme,
    /// The aliasee of each alias, across all units.
    pub(super) aliases: &'a HashMap<Guid, Guid>,
}

/// A site list under construction. Each site is stored with the first block that contains it.
struct SiteListBuilder {
    name: Guid,
    subprogram: Subprogram,
    sites: BTreeMap<Point, (Site, u32)>,
    inlined_copies: BTreeMap<(Point, Guid), BodyId>,
}

impl SiteListBuilder {
    fn new(name: Guid, subprogram: Subprogram) -> Self {
        Self { name, subprogram, sites: BTreeMap::new(), inlined_copies: BTreeMap::new() }
    }

    fn get_or_insert_site(&mut self, point: Point, block: u32) -> &mut Site {
        let (site, _) = self.sites.entry(point).or_insert((Site::default(), block));
        site
    }
}

impl FunctionExtractor<'_> {
    /// Returns the body of `function` followed by its inlined copies, or `None` if it has no debug
    /// information.
    pub(super) fn extract_bodies(self, function: &ir::Function) -> Option<Vec<FunctionBody>> {
        let (unit, scheme, subprogram) = (self.unit, self.scheme, function.subprogram?);
        let mut builders = vec![SiteListBuilder::new(unit.guid(function.name), subprogram)];
        let mut frames = Vec::new();
        // With pseudo-probes, an instruction without a location belongs to the preceding probe.
        let mut probe = None;
        for instruction in &function.instructions {
            frames.clear();
            frames.extend(unit.module.frames(instruction.debug_loc));
            let Some(owner) =
                self.find_or_create_builder(&frames, instruction.block, &mut builders)
            else {
                continue;
            };
            let own_site = unit
                .compute_location(instruction, scheme)
                .map(|location| (owner, scheme.to_point(location)));
            if let Operation::Probe(_) = instruction.operation {
                probe = own_site.filter(|_| scheme == LocationScheme::Probes);
            }
            let probe_site = probe.filter(|_| instruction.operation == Operation::Other);
            let Some((owner, point)) = own_site.or(probe_site) else {
                continue;
            };
            let site = builders[owner].get_or_insert_site(point, instruction.block);
            site.opcodes = Some(site.opcodes.unwrap_or(0).rotate_left(5) ^ instruction.opcode);
            site.has_indirect_call |= instruction.operation == Operation::IndirectCall;
            if let Operation::Call(callee) = instruction.operation {
                let callee = unit.guid(callee);
                site.add_callee(*self.aliases.get(&callee).unwrap_or(&callee));
            }
        }
        if scheme != LocationScheme::Probes {
            // The prologue has samples, but no IR instruction.
            let line = subprogram.scope_line.saturating_sub(subprogram.line);
            let prologue = Location { line, discriminator: 0 };
            builders[0].get_or_insert_site(scheme.to_point(prologue), 0);
        }

        let blocks = builders[0].sites.values().map(|&(_, block)| block);
        let flow_equations = derive_site_equations(function, blocks);
        let mut functions =
            Vec::from_iter(builders.into_iter().map(|builder| self.build_body(builder)));
        let is_local = function.linkage == Linkage::Local;
        let is_file_private = is_local && subprogram.in_main_file;
        functions[0].definition =
            Some(Definition { attributes: function.attributes, is_local, is_file_private });
        functions[0].flow_equations = flow_equations;
        Some(functions)
    }

    /// Returns the index of the builder for the innermost of `frames`, creating builders as needed.
    fn find_or_create_builder(
        self,
        frames: &[Frame],
        block: u32,
        builders: &mut Vec<SiteListBuilder>,
    ) -> Option<usize> {
        frames.windows(2).try_rfold(0, |caller, pair| {
            let subprogram = pair[0].subprogram;
            let point = self.scheme.to_point(self.scheme.compute_location(pair[1])?);
            let (name, next) = (self.unit.guid(subprogram.name), BodyId(builders.len()));
            let copy = *builders[caller].inlined_copies.entry((point, name)).or_insert(next);
            if copy == next {
                builders[caller].get_or_insert_site(point, block).add_callee(name);
                builders.push(SiteListBuilder::new(name, subprogram));
            }
            Some(copy.0)
        })
    }

    fn build_body(self, builder: SiteListBuilder) -> FunctionBody {
        let sites = builder.sites.into_iter().map(|(point, (site, _))| (point, site));
        FunctionBody {
            name: builder.name,
            unit: self.unit_index,
            site_list: SiteList::new(sites, self.unit.checksum(builder.name).unwrap_or(0)),
            line_zero_offset: i32::from(builder.subprogram.line.wrapping_neg() as i16),
            inlined_copies: builder.inlined_copies,
            ..FunctionBody::default()
        }
    }
}

/// Derives flow equations over sites, given the block of each site. Sites in one block have equal
/// counts, and a block's first site represents it in equations between blocks.
fn derive_site_equations(
    function: &ir::Function,
    blocks: impl Iterator<Item = u32>,
) -> Vec<(usize, FlowEquation)> {
    let mut within_blocks = Vec::new();
    let mut site_ranges: Vec<Option<(u32, u32)>> = vec![None; function.blocks.max(1) as usize];
    for (site, block) in (0..).zip(blocks) {
        let (_, last) = site_ranges[block as usize].get_or_insert((site, site));
        if *last != site {
            within_blocks.push(FlowEquation { sources: vec![*last], sinks: vec![site] });
        }
        *last = site;
    }
    let sites = |blocks: &[u32]| -> Option<Vec<u32>> {
        blocks.iter().map(|&block| Some(site_ranges[block as usize]?.0)).collect()
    };
    let between_blocks = derive_flow_equations(site_ranges.len(), &function.edges)
        .into_iter()
        .filter(|equation| equation.sources.len() + equation.sinks.len() <= MAX_TERMS)
        .filter_map(|equation| {
            Some(FlowEquation {
                sources: sites(&equation.sources)?,
                sinks: sites(&equation.sinks)?,
            })
        });
    let last_site = |equation: &FlowEquation| {
        equation.sources.iter().chain(&equation.sinks).fold(0, |a, &b| a.max(b))
    };
    let all = within_blocks.into_iter().chain(between_blocks);
    let mut keyed = Vec::from_iter(all.map(|equation| (last_site(&equation) as usize, equation)));
    keyed.sort_by_key(|&(site, _)| site);
    keyed
}
