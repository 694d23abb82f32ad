//! Site lists, which are the input of alignment. A *site* is one location of a function, with its
//! sample count and callees. A site list contains the sites of one function in location order.
//!
//! The old list comes from the profile. All inlined copies and contexts of a function are summed,
//! because each copy shows only the calls that it executed. The new list comes from the IR.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use sampleprof_runtime::matching::{Location, Point};

use super::names::Guid;
use super::samples::FunctionSamples;
use crate::ir::Frame;

/// How profile locations identify code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LocationScheme {
    /// Line offsets and base discriminators.
    Lines,
    /// Line offsets only, because the IR has no discriminators.
    LinesWithoutDiscriminators,
    /// Line offsets and flow-sensitive discriminators. The IR has only the low eight bits of each
    /// discriminator, and the back end assigns the other bits.
    FlowSensitive,
    /// Pseudo-probe indices.
    Probes,
}

impl LocationScheme {
    /// The discriminator bits that are present in the IR. Moving a location preserves the other
    /// bits.
    fn discriminator_mask(self) -> u32 {
        match self {
            Self::Lines => u32::MAX,
            Self::FlowSensitive => 0xff,
            Self::LinesWithoutDiscriminators | Self::Probes => 0,
        }
    }

    /// Returns the profile location that the compiler looks up for `frame`.
    pub(super) fn compute_location(self, frame: Frame) -> Option<Location> {
        let (line, discriminator) = match self {
            Self::Probes => (frame.call_probe_index()?, 0),
            Self::FlowSensitive => (frame.line_offset(), frame.discriminator),
            Self::Lines | Self::LinesWithoutDiscriminators => {
                (frame.line_offset(), frame.base_discriminator())
            }
        };
        Some(Location { line, discriminator })
    }

    pub(super) fn to_point(self, location: Location) -> Point {
        let line = match self {
            Self::Probes => location.line.cast_signed(),
            _ => i32::from(location.line as i16),
        };
        Point {
            line,
            discriminator: (location.discriminator & self.discriminator_mask()).cast_signed(),
        }
    }

    /// Moves `location` to `point`, preserving the discriminator bits that the IR lacks.
    pub(super) fn move_location(self, location: Location, point: Point) -> Location {
        if self.to_point(location) == point {
            return location;
        }
        let preserved_bits = location.discriminator & !self.discriminator_mask();
        Location {
            line: point.line.cast_unsigned() & 0xffff,
            discriminator: preserved_bits
                | point.discriminator.cast_unsigned() & self.discriminator_mask(),
        }
    }
}

/// The samples and calls at one location.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Site {
    /// The sample count, if the profile has a body sample here.
    pub(super) count: Option<u64>,
    /// The callees, sorted.
    pub(super) callees: Vec<Guid>,
    /// Whether the IR has an indirect call here.
    pub(super) has_indirect_call: bool,
    /// A hash of the IR opcodes here.
    pub(super) opcodes: Option<u32>,
}

impl Site {
    pub(super) fn add_callee(&mut self, callee: Guid) {
        if let Err(index) = self.callees.binary_search(&callee) {
            self.callees.insert(index, callee);
        }
    }

    fn add_count(&mut self, count: u64) {
        self.count = Some(self.count.unwrap_or(0).saturating_add(count));
    }
}

/// A function's sites, sorted by location. `points` and `sites` are parallel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SiteList {
    pub(super) points: Vec<Point>,
    pub(super) sites: Vec<Site>,
    /// The pseudo-probe checksum, or 0.
    pub(super) checksum: u64,
}

impl SiteList {
    /// `sites` must be sorted by point.
    pub(super) fn new(sites: impl IntoIterator<Item = (Point, Site)>, checksum: u64) -> Self {
        let (points, sites) = sites.into_iter().unzip();
        Self { points, sites, checksum }
    }

    pub(super) fn index_of(&self, point: Point) -> Option<usize> {
        self.points.binary_search(&point).ok()
    }

    /// The index range of the sites that are probably on line 0 (no source line). The offset of
    /// line 0 is the negated start line of the function, so it is the most negative offset in the
    /// list. In a long file the 16-bit offset wraps, and then appears far beyond the function's
    /// end.
    pub(super) fn line_zero_sites(&self) -> Range<usize> {
        const MIN_LINE_ZERO_GAP: i32 = 1000;
        let count_before = |line: i32| self.points.partition_point(|point| point.line < line);
        match self.points[..] {
            [first, ..] if first.line < 0 => 0..count_before(first.line + 1),
            [.., last]
                if count_before(last.line - MIN_LINE_ZERO_GAP)
                    == count_before(last.line).max(1) =>
            {
                count_before(last.line)..self.points.len()
            }
            _ => 0..0,
        }
    }

    /// The index range of the sites from the function's first line to its last line. It excludes
    /// negative offsets and `line_zero_sites`.
    pub(super) fn body_range(&self) -> Range<usize> {
        match self.line_zero_sites() {
            Range { start: 0, .. } => {
                self.points.partition_point(|point| point.line < 0)..self.points.len()
            }
            tail => 0..tail.start,
        }
    }

    /// Iterates over (call site, callee) pairs.
    pub(super) fn calls(&self) -> impl Iterator<Item = (Point, Guid)> {
        let sites = self.points.iter().zip(&self.sites);
        sites.flat_map(|(&point, site)| site.callees.iter().map(move |&callee| (point, callee)))
    }
}

/// The sum of all copies of one function in a profile.
#[derive(Debug, Default)]
pub(super) struct FlattenedProfile {
    pub(super) sites: BTreeMap<Location, Site>,
    /// The first nonzero checksum among the copies, or 0.
    pub(super) checksum: u64,
    /// The callees that are inlined into at least one copy.
    pub(super) inlinees: HashSet<Guid>,
}

impl FlattenedProfile {
    /// Adds `samples` and its inlinees, recursively, to their entries in `profiles`.
    pub(super) fn add_tree(profiles: &mut HashMap<Guid, Self>, samples: &FunctionSamples) {
        profiles.entry(samples.name).or_default().add_own_samples(samples);
        for inlinee in &samples.inlinees {
            Self::add_tree(profiles, inlinee);
        }
    }

    /// Adds the body samples and call sites of `samples`, without recursing.
    pub(super) fn add_own_samples(&mut self, samples: &FunctionSamples) {
        if self.checksum == 0 {
            self.checksum = samples.checksum;
        }
        for line in &samples.lines {
            let site = self.sites.entry(line.location).or_default();
            site.add_count(line.count);
            for callee in line.targets.iter().map(|target| target.name) {
                site.add_callee(callee);
            }
        }
        for inlinee in &samples.inlinees {
            let site = self.sites.entry(inlinee.location).or_default();
            site.add_callee(inlinee.name);
            self.inlinees.insert(inlinee.name);
        }
    }

    /// Builds the site list. `old_ir` contains the function's sites in the IR of the profiled
    /// program, if that IR is given. The profile's counts and callees are added to those sites.
    pub(super) fn to_site_list(
        &self,
        scheme: LocationScheme,
        old_ir: Option<&SiteList>,
    ) -> SiteList {
        let ir_sites = old_ir
            .iter()
            .flat_map(|old_ir| old_ir.points.iter().copied().zip(old_ir.sites.clone()));
        let mut sites: BTreeMap<Point, Site> = ir_sites.collect();
        for (&location, profile_site) in &self.sites {
            let site = sites.entry(scheme.to_point(location)).or_default();
            if let Some(count) = profile_site.count {
                site.add_count(count);
            }
            for &callee in &profile_site.callees {
                site.add_callee(callee);
            }
        }
        SiteList::new(sites, self.checksum)
    }
}
