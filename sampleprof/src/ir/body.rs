//! Parses a function body: basic blocks, control-flow edges, calls and pseudo-probes.

use foldhash::HashMap;
use memchr::{memchr, memchr_iter};

use super::module::{DebugLocId, Function, Instruction, Operation};
use super::symbols::SymbolTable;
use super::syntax::{
    find_debug_attachment, find_function_operand, parse_number, split_token, split_word,
    unescape_token,
};

/// Parser state for one function. Until the module's metadata is resolved, each instruction's
/// `debug_loc` contains the id of its `!dbg` node.
pub(super) struct BodyParser {
    function: Function,
    /// An id for each label seen so far.
    label_ids: HashMap<Box<[u8]>, u32>,
    /// The block index of each label id.
    blocks: HashMap<u32, u32>,
    /// The instruction whose `!dbg` attachment may be on a later line, and its opcode hash.
    pending_instruction: Option<(Operation, u32)>,
    /// Whether the current instruction's label operands are successors.
    is_terminator: bool,
    /// Whether the case list of a `switch` continues on the next line.
    in_switch_cases: bool,
}

impl BodyParser {
    pub(super) fn new(function: Function) -> Self {
        let (label_ids, blocks) = Default::default();
        Self {
            function,
            label_ids,
            blocks,
            pending_instruction: None,
            is_terminator: false,
            in_switch_cases: false,
        }
    }

    /// Parses one trimmed line.
    pub(super) fn parse_line(&mut self, line: &[u8], symbols: &mut SymbolTable) {
        let (first, rest) = split_token(line);
        match (first, line) {
            (_, [] | [b';' | b'#', ..]) => return,
            _ if rest.starts_with(b":") => {
                let label = self.intern_label(first);
                self.blocks.insert(label, self.function.blocks);
                self.function.blocks += 1;
                return;
            }
            (_, [b']', ..]) => self.in_switch_cases = false,
            (b"to" | b"cleanup" | b"catch" | b"filter", _) => {}
            _ if self.in_switch_cases => {}
            _ => self.start_instruction(line, symbols),
        }
        let block = self.function.blocks.saturating_sub(1);
        if self.is_terminator {
            for offset in
                memchr_iter(b'%', line).filter(|&offset| line[..offset].ends_with(b"label "))
            {
                let label = self.intern_label(split_token(&line[offset + 1..]).0);
                self.function.edges.push((block, label));
            }
        }
        if let Some(node) = find_debug_attachment(line)
            && let Some((operation, opcode)) = self.pending_instruction.take()
        {
            let debug_loc = DebugLocId(node);
            self.function.instructions.push(Instruction { block, debug_loc, operation, opcode });
        }
    }

    fn start_instruction(&mut self, line: &[u8], symbols: &mut SymbolTable) {
        // The entry block may be unlabeled.
        self.function.blocks = self.function.blocks.max(1);
        let after_result = line
            .strip_prefix(b"%")
            .and_then(|named| split_word(named).1.strip_prefix(b"="))
            .map_or(line, <[u8]>::trim_ascii_start);
        let (opcode, operands) = match split_word(after_result) {
            (b"tail" | b"musttail" | b"notail", call) => split_word(call),
            plain => plain,
        };
        self.is_terminator = matches!(
            opcode,
            b"br"
                | b"switch"
                | b"indirectbr"
                | b"invoke"
                | b"callbr"
                | b"catchswitch"
                | b"catchret"
                | b"cleanupret"
        );
        self.in_switch_cases = opcode == b"switch" && memchr(b']', operands).is_none();
        let operation = match opcode {
            b"call" | b"invoke" | b"callbr" => parse_call(operands, symbols),
            _ => Some(Operation::Other),
        };
        let hash =
            opcode.iter().fold(0, |hash: u32, &byte| hash.wrapping_mul(31) ^ u32::from(byte));
        self.pending_instruction = operation.map(|operation| (operation, hash));
    }

    fn intern_label(&mut self, name: &[u8]) -> u32 {
        let next = self.label_ids.len() as u32;
        *self.label_ids.entry(name.into()).or_insert(next)
    }

    /// Returns the function, with edge targets resolved from label ids to block indices.
    pub(super) fn finish(mut self) -> Function {
        let edges = &mut self.function.edges;
        edges.retain_mut(|(_, to)| self.blocks.get(to).map(|&block| *to = block).is_some());
        self.function
    }
}

/// Classifies a call. Returns `None` for debug and lifetime intrinsics.
fn parse_call(operands: &[u8], symbols: &mut SymbolTable) -> Option<Operation> {
    let Some((b'@', name, arguments)) = find_function_operand(operands) else {
        return Some(Operation::IndirectCall);
    };
    let name = unescape_token(name);
    match name.strip_prefix(b"llvm.") {
        None => Some(Operation::Call(symbols.intern(&name))),
        Some(b"pseudoprobe") => {
            let second = &arguments[memchr(b',', arguments)? + 1..];
            parse_number(split_word(second.trim_ascii_start()).1).map(Operation::Probe)
        }
        Some(intrinsic)
            if intrinsic.starts_with(b"dbg.") || intrinsic.starts_with(b"lifetime.") =>
        {
            None
        }
        Some(_) => Some(Operation::Other),
    }
}
