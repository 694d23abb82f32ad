//! Large text profiles of a synthetic program, generated from a seed.
//!
//! The proportions follow Android's production profiles: names are a third of the ext-binary file,
//! there is about one line per inlinee, the inline depth is typically five with a tail beyond
//! twenty, half of the counts are zero, and the rest span many orders of magnitude.
//!
//! The seed determines the program. The profile of each host contains most of the program's
//! functions and inlinees, with counts that differ between hosts. Records are unsorted.

use std::fmt;
use std::io::{self, Write};

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::names;

/// The proportions of a program. The constants give about 10 MB of ext-binary.
#[derive(Clone, Copy)]
pub struct ProgramShape {
    /// The prefix of the file names.
    pub label: &'static str,
    functions: usize,
    /// The number of bodies. A body is a top-level function or an inlinee.
    bodies: usize,
    names: usize,
    mean_lines: f64,
    /// Whether functions have probe checksums.
    probes: bool,
    /// Whether each body is a top-level context with attributes, as in CSSPGO.
    contexts: bool,
}

impl ProgramShape {
    pub const PLAIN: Self = Self {
        label: "plain",
        functions: 6_000,
        bodies: 600_000,
        names: 31_000,
        mean_lines: 0.9,
        probes: false,
        contexts: false,
    };
    pub const PROBES: Self = Self { label: "probes", bodies: 310_000, probes: true, ..Self::PLAIN };
    pub const CONTEXTS: Self = Self {
        label: "contexts",
        bodies: 140_000,
        mean_lines: 3.0,
        probes: true,
        contexts: true,
        ..Self::PLAIN
    };
    pub const TINY_FUNCTIONS: Self = Self {
        label: "tiny-functions",
        functions: 80_000,
        bodies: 80_000,
        names: 80_000,
        mean_lines: 2.0,
        ..Self::PLAIN
    };
    pub const HUGE_FUNCTION: Self = Self { label: "huge-function", functions: 1, ..Self::PLAIN };

    /// Keeps the proportions and multiplies the size by `factor`.
    pub fn scale_by(self, factor: f64) -> Self {
        let scale = |count: usize| (count as f64 * factor).ceil() as usize;
        Self {
            functions: if self.functions == 1 { 1 } else { scale(self.functions) },
            bodies: scale(self.bodies),
            names: scale(self.names),
            ..self
        }
    }
}

/// A synthetic program.
pub struct Program {
    shape: ProgramShape,
    seed: u64,
    /// All function names. The first `shape.functions` names belong to the top-level functions.
    names: Vec<String>,
}

/// The samples of a function or an inlinee on one host.
struct Body {
    name: usize,
    total: u64,
    lines: Vec<Line>,
    inlinees: Vec<(Location, Body)>,
}

struct Line {
    location: Location,
    count: u64,
    targets: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Location {
    line: u32,
    discriminator: u32,
}

impl Program {
    pub fn new(shape: ProgramShape, seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut names = names::generate_names(&mut rng, shape.names);
        names.shuffle(&mut rng);
        Self { shape, seed, names }
    }

    /// Returns the name of a top-level function that every host samples.
    pub fn get_common_function(&self) -> &str {
        &self.names[0]
    }

    /// Writes the profile that one host collected.
    pub fn write_host(&self, host: u64, out: &mut impl Write) -> io::Result<()> {
        let create_rng = |number| {
            let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
            rng.set_stream(number);
            rng
        };
        let mut generator = HostGenerator {
            shape: self.shape,
            program_rng: create_rng(1),
            host_rng: create_rng(2 + host),
        };
        for (name, bodies) in generator.generate_function_sizes().into_iter().enumerate() {
            let mean_count = 10f64.powf(1.0 + 6.0 * generator.program_rng.random::<f64>().powi(3));
            let function = generator.generate_body(name, bodies, mean_count, true);
            if name != 0 && generator.host_rng.random_bool(0.08) {
                continue;
            }
            if self.shape.contexts {
                self.write_contexts(&function, "", out)?;
            } else {
                let (total, head) = (function.total, function.get_head_samples());
                writeln!(out, "{}:{total}:{head}", self.names[name])?;
                self.write_body(&function, 1, out)?;
            }
        }
        Ok(())
    }

    fn write_contexts(&self, body: &Body, callers: &str, out: &mut impl Write) -> io::Result<()> {
        let name = &self.names[body.name];
        let total: u64 = body.lines.iter().map(|line| line.count).sum();
        writeln!(out, "[{callers}{name}]:{total}:{}", body.get_head_samples())?;
        self.write_body(body, 1, out)?;
        if !callers.is_empty() {
            writeln!(out, " !Attributes: {}", 1 + body.name % 3)?;
        }
        for (location, callee) in &body.inlinees {
            self.write_contexts(callee, &format!("{callers}{name}:{location} @ "), out)?;
        }
        Ok(())
    }

    fn write_body(&self, body: &Body, depth: usize, out: &mut impl Write) -> io::Result<()> {
        for line in &body.lines {
            write!(out, "{:depth$}{}: {}", "", line.location, line.count)?;
            for (rank, &target) in line.targets.iter().enumerate() {
                write!(out, " {}:{}", self.names[target], line.count >> (rank + 1))?;
            }
            writeln!(out)?;
        }
        if !self.shape.contexts {
            for (location, callee) in &body.inlinees {
                let name = &self.names[callee.name];
                writeln!(out, "{:depth$}{location}: {name}:{}", "", callee.total)?;
                self.write_body(callee, depth + 1, out)?;
            }
        }
        if self.shape.probes {
            let checksum = 1 << 48 | hash_key(body.name as u64) >> 16;
            writeln!(out, "{:depth$}!CFGChecksum: {checksum}", "")?;
        }
        Ok(())
    }
}

/// Generates the samples of one host.
struct HostGenerator {
    shape: ProgramShape,
    /// Determines the program's structure. It must produce the same sequence on every host, so no
    /// value from `host_rng` may affect which values are drawn from it.
    program_rng: ChaCha8Rng,
    host_rng: ChaCha8Rng,
}

impl HostGenerator {
    /// Returns the number of bodies in each function. A few functions contain most of the bodies.
    fn generate_function_sizes(&mut self) -> Vec<usize> {
        let weights: Vec<f64> = (0..self.shape.functions)
            .map(|_| (0.002 + self.program_rng.random::<f64>()).powf(-1.1) - 0.99)
            .collect();
        let inlinees = self.shape.bodies - self.shape.functions;
        let bodies_per_weight = inlinees as f64 / weights.iter().sum::<f64>();
        let size = |weight: &f64| 1 + (weight * bodies_per_weight).round() as usize;
        weights.iter().map(size).collect()
    }

    fn generate_body(
        &mut self,
        name: usize,
        bodies: usize,
        mean_count: f64,
        is_top_level: bool,
    ) -> Body {
        let mut line_count = self.program_rng.random::<f64>().ln() * -self.shape.mean_lines + 0.5;
        if is_top_level {
            line_count += 1.0 + (bodies / 8).min(10_000) as f64;
        }
        let mut location = Location::default();
        let mut lines: Vec<_> = (0..line_count as usize)
            .map(|_| self.generate_line(&mut location, mean_count))
            .collect();

        let mut inlinees = Vec::new();
        let mut location = Location::default();
        let mut remaining_bodies = bodies - 1;
        while remaining_bodies > 0 {
            // Splitting at a uniformly random point gives a depth near the logarithm of the size.
            let callee_bodies = self.program_rng.random_range(1..=remaining_bodies);
            remaining_bodies -= callee_bodies;
            self.advance_location(&mut location);
            // Copies of one function tend to inline the same callees.
            let site = inlinees.len() as u64 * 4 + self.program_rng.random_range(0..4);
            let callee = self.select_callee(hash_key((name as u64) << 32 | site));
            let mean_count = mean_count * self.program_rng.random_range(0.3..1.2);
            inlinees.push((location, self.generate_body(callee, callee_bodies, mean_count, false)));
        }
        inlinees
            .retain(|(_, callee)| !callee.inlinees.is_empty() || self.host_rng.random_bool(0.95));

        lines.shuffle(&mut self.host_rng);
        inlinees.shuffle(&mut self.host_rng);
        let line_total: u64 = lines.iter().map(|line| line.count).sum();
        let inlinee_total: u64 = inlinees.iter().map(|(_, callee)| callee.total).sum();
        Body { name, total: line_total + inlinee_total, lines, inlinees }
    }

    fn generate_line(&mut self, location: &mut Location, mean_count: f64) -> Line {
        self.advance_location(location);
        let rate = if self.program_rng.random_bool(0.5) {
            mean_count * self.program_rng.random_range(0.2..2.0)
        } else {
            0.0
        };
        let target_count = match self.program_rng.random_range(0..200) {
            0 => 3,
            1..6 => 1,
            _ => 0,
        };
        let first = self.program_rng.random_range(0..self.shape.functions);
        Line {
            location: *location,
            count: (rate * self.host_rng.random_range(0.5..1.5)) as u64,
            targets: (first..self.shape.functions).take(target_count).collect(),
        }
    }

    fn advance_location(&mut self, location: &mut Location) {
        if self.program_rng.random_bool(0.25) && !self.shape.probes {
            location.discriminator += 2 << self.program_rng.random_range(0..8);
        } else {
            location.line += self.program_rng.random_range(1..4);
            location.discriminator = 0;
        }
    }

    /// Maps random bits to a name index. High indexes are more frequent, to model functions that
    /// are inlined in many callers, such as accessors.
    fn select_callee(&self, bits: u64) -> usize {
        let uniform = bits as f64 / u64::MAX as f64;
        let last = self.shape.names - 1;
        last - (uniform.powi(3) * last as f64) as usize
    }
}

impl Body {
    fn get_head_samples(&self) -> u64 {
        self.lines.first().map_or(0, |line| line.count / 2)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.discriminator {
            0 => write!(f, "{}", self.line),
            discriminator => write!(f, "{}.{discriminator}", self.line),
        }
    }
}

/// Returns pseudorandom bits that depend only on `key`.
fn hash_key(key: u64) -> u64 {
    (0..3).fold(key + 1, |bits, _| (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
