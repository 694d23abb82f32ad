//! Interned symbol names.

use foldhash::HashMap;

/// A name in one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// The index in [`Module::names`](crate::ir::Module::names).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub(super) struct SymbolTable(HashMap<Box<[u8]>, Symbol>);

impl SymbolTable {
    pub(super) fn intern(&mut self, name: &[u8]) -> Symbol {
        if let Some(&symbol) = self.0.get(name) {
            return symbol;
        }
        let next = Symbol(self.0.len() as u32);
        self.0.insert(name.into(), next);
        next
    }

    pub(super) fn into_names(self) -> Vec<Box<[u8]>> {
        let mut names = Vec::from_iter(self.0);
        names.sort_unstable_by_key(|&(_, symbol)| symbol);
        names.into_iter().map(|(name, _)| name).collect()
    }
}
