//! Generates small text profiles from a seed, and mutants of any file.
//!
//! The profiles are valid but non-canonical: functions and lines are repeated and unsorted, counts
//! tie, and numbers lie on both sides of varint boundaries. They avoid the known bugs of LLVM 22,
//! so its output is the expected value, also for a merge of profiles of one [`ProfileKind`]:
//! checksums and attributes are a function of the name, no sum overflows, and vtable counts occur
//! only where LLVM prints them exactly once. For MD5 names, convert a profile with `--use-md5`.

use std::env;
use std::fmt::{Result, Write};

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// The features of a profile in addition to counts, call targets and inlinees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProfileKind {
    /// Functions are keyed by context, and have no inlinees.
    pub has_contexts: bool,
    /// Functions have checksums.
    pub has_probes: bool,
    /// Functions have attributes, and the profile is pre-inlined.
    pub has_attributes: bool,
    /// Some locations have vtable counts.
    pub has_vtables: bool,
}

impl ProfileKind {
    /// An AutoFDO profile, with no additional feature.
    pub const PLAIN: Self = Self::from_bits(0);
    /// Contexts only.
    pub const CONTEXTS: Self = Self::from_bits(1);
    /// Checksums only.
    pub const PROBES: Self = Self::from_bits(2);
    /// Attributes only.
    pub const ATTRIBUTES: Self = Self::from_bits(4);
    /// Vtable counts only.
    pub const VTABLES: Self = Self::from_bits(8);
    /// A CSSPGO profile: contexts, checksums and attributes.
    pub const CSSPGO: Self = Self::from_bits(7);

    /// Iterates over all 16 combinations of features.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..16).map(Self::from_bits)
    }

    const fn from_bits(bits: u8) -> Self {
        Self {
            has_contexts: bits & 1 != 0,
            has_probes: bits & 2 != 0,
            has_attributes: bits & 4 != 0,
            has_vtables: bits & 8 != 0,
        }
    }
}

/// The function names in generated profiles. Some are prefixes of others, and one is not ASCII.
pub const FUNCTION_NAMES: [&str; 14] = [
    "main",
    "f",
    "fo",
    "foo",
    "foo.cold.1",
    "Bar",
    "_Z3bazi",
    "_Z3bazl",
    "_ZN4base6Thread3RunEv",
    "_ZNSt3__16vectorIiNS_9allocatorIiEEE9push_backERKi",
    "_ZNSt3__16vectorIiNS_9allocatorIiEEE7reserveEm",
    "_RNvCs1234_5crate4work",
    "größe",
    "zeta",
];

const VTABLE_NAMES: [&str; 4] = ["_ZTV1A", "_ZTV1B", "_ZTV4Base", "_ZTVN2ns7DerivedE"];
const MAX_DEPTH: usize = 5;

/// Generates a text profile of up to 12 functions, the first of which is `main`.
pub fn generate_profile(seed: u64, kind: ProfileKind) -> String {
    let mut generator =
        ProfileGenerator { rng: ChaCha8Rng::seed_from_u64(seed), kind, text: String::new() };
    generator.write_profile().expect("writing to a String cannot fail");
    generator.text
}

/// Clears attribute 4 in a generated `profile`. LLVM counts such samples twice or never when it
/// flattens, filters or writes a format without attributes.
pub fn remove_duplicated_attribute(profile: &str) -> String {
    profile.replace("!Attributes: 4", "!Attributes: 1").replace("!Attributes: 6", "!Attributes: 2")
}

struct ProfileGenerator {
    rng: ChaCha8Rng,
    kind: ProfileKind,
    text: String,
}

impl ProfileGenerator {
    fn write_profile(&mut self) -> Result {
        self.write_function(0)?;
        for _ in 0..self.rng.random_range(0..12) {
            let name_index = self.choose_name_index();
            self.write_function(name_index)?;
        }
        Ok(())
    }

    fn write_function(&mut self, name_index: usize) -> Result {
        if self.kind.has_contexts {
            self.text.push('[');
            for _ in 0..self.rng.random_range(0..4) {
                let caller = FUNCTION_NAMES[self.rng.random_range(0..4)];
                let location = self.generate_location(&[1, 2]);
                write!(self.text, "{caller}:{location} @ ")?;
            }
            write!(self.text, "{}]", FUNCTION_NAMES[name_index])?;
        } else {
            self.text.push_str(FUNCTION_NAMES[name_index]);
        }
        let (total, head) = (self.generate_count(), self.generate_count());
        writeln!(self.text, ":{total}:{head}")?;
        self.write_body(name_index, 1)
    }

    fn write_body(&mut self, name_index: usize, depth: usize) -> Result {
        let indent = " ".repeat(depth);
        let may_inline = !self.kind.has_contexts && depth < MAX_DEPTH;
        for _ in 0..self.rng.random_range(0..7 - depth) {
            let is_inlinee = may_inline && self.rng.random_bool(0.35);
            let has_vtables = self.kind.has_vtables && self.rng.random_bool(0.3);
            // A line with vtable counts has either samples or inlinees, never both.
            let location = self.generate_location(match (has_vtables, is_inlinee) {
                (true, true) => &[5, 200],
                (true, false) => &[6, 201],
                (false, _) => &[0, 1, 2, 3, 10, 127, 128, 65535],
            });
            if has_vtables {
                let vtable_counts = self.generate_targets(&VTABLE_NAMES, 1);
                writeln!(self.text, "{indent}{location}: vtables{vtable_counts}")?;
            }
            let count = self.generate_count();
            if is_inlinee {
                let callee_index = self.choose_name_index();
                writeln!(
                    self.text,
                    "{indent}{location}: {}:{count}",
                    FUNCTION_NAMES[callee_index]
                )?;
                self.write_body(callee_index, depth + 1)?;
            } else {
                let has_calls = self.rng.random_bool(0.4);
                let targets =
                    self.generate_targets(if has_calls { &FUNCTION_NAMES } else { &[] }, 0);
                writeln!(self.text, "{indent}{location}: {count}{targets}")?;
            }
        }
        if self.kind.has_probes {
            let checksum =
                (name_index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (name_index * 4);
            writeln!(self.text, "{indent}!CFGChecksum: {checksum}")?;
        }
        let attributes = [2, 0, 1, 3, 0, 4, 6][name_index % 7];
        if self.kind.has_attributes && attributes != 0 {
            writeln!(self.text, "{indent}!Attributes: {attributes}")?;
        }
        Ok(())
    }

    fn generate_targets(&mut self, names: &[&str], min_count: usize) -> String {
        let target_count = self.rng.random_range(min_count..4);
        names
            .sample(&mut self.rng, target_count)
            .map(|name| format!(" {name}:{}", self.generate_count()))
            .collect()
    }

    fn choose_name_index(&mut self) -> usize {
        self.rng.random_range(0..FUNCTION_NAMES.len())
    }

    fn generate_location(&mut self, lines: &[u32]) -> String {
        let line = self.choose_value(lines);
        match self.choose_value(&[0, 0, 0, 0, 0, 1, 2, 257, u32::MAX]) {
            0 => line.to_string(),
            discriminator => format!("{line}.{discriminator}"),
        }
    }

    fn generate_count(&mut self) -> u64 {
        match self.rng.random_range(0..8) {
            0..3 => self.choose_value(&[0, 0, 1, 10, 127, 128, 16383, 16384]),
            3..7 => self.rng.random_range(0..5000),
            _ => self.rng.random::<u64>() >> self.rng.random_range(24..50),
        }
    }

    fn choose_value<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("choices is not empty")
    }
}

/// Generates corrupt copies of `originals` in round-robin order: `SAMPLEPROF_MUTANTS` of each, 120
/// by default.
pub fn generate_mutants(originals: &[Vec<u8>]) -> impl Iterator<Item = Vec<u8>> {
    let mutant_count = env::var("SAMPLEPROF_MUTANTS").map_or(120, |count| count.parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let copies = originals.iter().cycle().take(mutant_count * originals.len());
    copies.cloned().map(move |mut mutant| {
        mutate_bytes(&mut rng, &mut mutant);
        mutant
    })
}

/// Applies one or two random edits, biased toward bytes that are significant in some format.
fn mutate_bytes(rng: &mut impl RngExt, bytes: &mut Vec<u8>) {
    const SPECIAL_BYTES: &[u8] = b"\x00\x01\x7f\x80\xff\n\r\t :.@[]!#09";
    for _ in 0..rng.random_range(1..=2) {
        if bytes.is_empty() {
            return;
        }
        let start = rng.random_range(0..bytes.len());
        let end = bytes.len().min(start + rng.random_range(1..12));
        match rng.random_range(0..8) {
            0..2 => bytes[start] ^= 1 << rng.random_range(0..8),
            2..5 => bytes[start] = SPECIAL_BYTES[rng.random_range(0..SPECIAL_BYTES.len())],
            5 => bytes[start..end].fill(0xff),
            6 => drop(bytes.drain(start..end)),
            _ => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
        }
    }
}
