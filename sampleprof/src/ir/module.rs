//! The functions, instructions and debug locations of a scanned module.

use std::path::PathBuf;

use foldhash::HashMap;

use super::symbols::Symbol;

/// One translation unit.
#[derive(Debug, Default)]
pub struct Module {
    /// The path of the IR file.
    pub path: PathBuf,
    /// The function definitions, in file order.
    pub functions: Vec<Function>,
    /// The functions that are only declared.
    pub declarations: Vec<Symbol>,
    /// The aliasee of each alias.
    pub aliases: HashMap<Symbol, Symbol>,
    /// The pseudo-probe checksum of each function, keyed by the MD5 hash of its name.
    pub checksums: HashMap<u64, u64>,
    pub(super) symbols: Vec<Box<[u8]>>,
    pub(super) subprograms: Vec<Subprogram>,
    pub(super) debug_locs: Vec<DebugLoc>,
}

/// A debug location in one [`Module`]. See [`Module::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugLocId(pub(super) u32);

/// A function definition.
#[derive(Debug)]
pub struct Function {
    /// The linkage name.
    pub name: Symbol,
    /// The linkage type.
    pub linkage: Linkage,
    /// The attributes that affect profile loading.
    pub attributes: Attributes,
    /// The `DISubprogram`, if the function has debug information.
    pub subprogram: Option<Subprogram>,
    /// The number of basic blocks, which are indexed in file order.
    pub blocks: u32,
    /// The control-flow edges, as (from, to) block indices.
    pub edges: Vec<(u32, u32)>,
    /// The instructions that have a debug location.
    pub instructions: Vec<Instruction>,
}

/// The linkage types that matching distinguishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// `internal` or `private`: not visible to other units.
    Local,
    /// `available_externally`: a copy for inlining, of a function that another unit defines.
    AvailableExternally,
    /// Any other linkage.
    Global,
}

/// The function attributes that affect profile loading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// `"use-sample-profile"`. Without it, the compiler loads no samples for the function.
    pub use_sample_profile: bool,
    /// `alwaysinline`.
    pub always_inline: bool,
    /// `noinline`.
    pub no_inline: bool,
    /// `"sample-profile-suffix-elision-policy"`.
    pub elision: SuffixElision,
}

/// The suffixes that the compiler strips from a function name before profile lookup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SuffixElision {
    /// Everything from the first dot.
    #[default]
    All,
    /// Only the suffixes that the compiler is known to add.
    Selected,
    /// No suffix.
    None,
}

/// An instruction that has a debug location.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// The index of the basic block.
    pub block: u32,
    /// The debug location.
    pub debug_loc: DebugLocId,
    /// The kind of operation.
    pub operation: Operation,
    /// A hash of the opcode, used to compare instructions between two versions of a program.
    pub opcode: u32,
}

/// The kinds of instruction that matching distinguishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A direct call of a function that is not an intrinsic.
    Call(Symbol),
    /// An indirect call or inline assembly.
    IndirectCall,
    /// A pseudo-probe with this index.
    Probe(u32),
    /// Any other instruction.
    Other,
}

/// A source-level function, which may exist only as inlined copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subprogram {
    /// The linkage name, or the source name if there is none.
    pub name: Symbol,
    /// The line that profile line offsets are relative to.
    pub line: u32,
    /// The line on which the body opens. Prologue samples are attributed to it.
    pub scope_line: u32,
    /// Whether the function is defined in the unit's main source file rather than in a header.
    pub in_main_file: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct DebugLoc {
    pub(super) subprogram: u32,
    pub(super) line: u32,
    pub(super) discriminator: u32,
    pub(super) inlined_at: Option<DebugLocId>,
}

/// One frame of a debug location's inline stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function that contains the line.
    pub subprogram: Subprogram,
    /// The source line, or 0 if unknown.
    pub line: u32,
    /// The encoded discriminator.
    pub discriminator: u32,
}

impl Frame {
    /// The line offset as a profile stores it, modulo 2^16.
    pub fn line_offset(self) -> u32 {
        self.line.wrapping_sub(self.subprogram.line) & 0xffff
    }

    /// Decodes the base discriminator. Not applicable to flow-sensitive discriminators.
    pub fn base_discriminator(self) -> u32 {
        let bits = self.discriminator >> 1;
        match (self.discriminator & 1, bits & 0x20) {
            (1, _) => 0,
            (_, 0) => bits & 0x1f,
            _ => (bits >> 1) & 0xfe0 | bits & 0x1f,
        }
    }

    /// Decodes the pseudo-probe index from the discriminator of a call.
    pub fn call_probe_index(self) -> Option<u32> {
        let has_base_discriminator = self.discriminator & 1 << 28 != 0;
        let mask = if has_base_discriminator { 0x1fff } else { 0xffff };
        (self.discriminator & 7 == 7).then_some(self.discriminator >> 3 & mask)
    }
}

impl Module {
    /// Returns the name of `symbol`.
    ///
    /// # Panics
    /// May panic if `symbol` belongs to another module.
    pub fn name(&self, symbol: Symbol) -> &[u8] {
        &self.symbols[symbol.index()]
    }

    /// Returns all symbol names, ordered by [`Symbol::index`].
    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.symbols.iter().map(AsRef::as_ref)
    }

    /// Whether any debug location has a discriminator.
    pub fn has_discriminators(&self) -> bool {
        self.debug_locs.iter().any(|debug_loc| debug_loc.discriminator != 0)
    }

    /// Returns the inline stack of `debug_loc`, innermost frame first.
    ///
    /// # Panics
    /// May panic if `debug_loc` belongs to another module.
    pub fn frames(&self, debug_loc: DebugLocId) -> impl Iterator<Item = Frame> {
        let get = |id: DebugLocId| self.debug_locs[id.0 as usize];
        let debug_locs = std::iter::successors(Some(get(debug_loc)), move |debug_loc| {
            debug_loc.inlined_at.map(get)
        });
        debug_locs.map(|debug_loc| Frame {
            subprogram: self.subprograms[debug_loc.subprogram as usize],
            line: debug_loc.line,
            discriminator: debug_loc.discriminator,
        })
    }
}
