//! Looks up function bodies by name, across all units.

use std::ops::Index;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::body::{BodyId, FunctionBody};
use super::extract::FunctionExtractor;
use crate::matching::names::Guid;
use crate::matching::site_list::LocationScheme;
use crate::matching::unit::CompileUnit;

#[derive(Default)]
pub(in crate::matching) struct ProgramIndex {
    functions: Vec<FunctionBody>,
    /// The distinct definitions of each name or, if the name has no definition, the inlined copy
    /// with the most sites. Only static functions in different units have several definitions.
    by_name: HashMap<Guid, Vec<BodyId>>,
    /// The definition of a name in each unit that defines it.
    by_unit: HashMap<(usize, Guid), BodyId>,
    /// Names that are a declaration or an alias in some unit.
    declared: HashSet<Guid>,
    /// The number of call sites of each function.
    call_site_counts: HashMap<Guid, usize>,
}

impl Index<BodyId> for ProgramIndex {
    type Output = FunctionBody;

    fn index(&self, id: BodyId) -> &FunctionBody {
        &self.functions[id.0]
    }
}

impl ProgramIndex {
    pub(in crate::matching) fn new(units: &[CompileUnit], scheme: LocationScheme) -> Self {
        let mut aliases = HashMap::default();
        let mut index = Self::default();
        for unit in units {
            let module = unit.module;
            for (&alias, &function) in &module.aliases {
                aliases.insert(unit.guid(alias), unit.guid(function));
            }
            let declared = module.declarations.iter().chain(module.aliases.keys());
            index.declared.extend(declared.map(|&name| unit.guid(name)));
        }
        let definitions = units.par_iter().enumerate().flat_map(|(unit_index, unit)| {
            let extractor = FunctionExtractor { unit, unit_index, scheme, aliases: &aliases };
            let functions = unit.module.functions.par_iter();
            functions.filter_map(move |function| extractor.extract_bodies(function))
        });
        for bodies in definitions.collect::<Vec<_>>() {
            index.add_definition(bodies);
        }
        for ids in index.by_name.values() {
            for (_, callee) in index.functions[ids[0].0].site_list.calls() {
                *index.call_site_counts.entry(callee).or_default() += 1;
            }
        }
        index
    }

    /// Adds `functions`: a definition followed by its inlined copies. Their `BodyId`s are indices
    /// into `functions`, and are converted to indices into `self.functions`. A definition that
    /// equals an earlier definition is not stored again.
    fn add_definition(&mut self, functions: Vec<FunctionBody>) {
        let (first_id, definition) = (self.functions.len(), &functions[0]);
        let is_duplicate = |id: &BodyId| {
            let existing = self.functions[id.0..]
                .iter()
                .map(|existing| &existing.site_list)
                .take(functions.len());
            self[*id].definition.is_some()
                && existing.eq(functions.iter().map(|new| &new.site_list))
        };
        let duplicate = self.body_ids(definition.name).iter().copied().find(is_duplicate);
        self.by_unit
            .insert((definition.unit, definition.name), duplicate.unwrap_or(BodyId(first_id)));
        if duplicate.is_some() {
            return;
        }
        for mut function in functions {
            for copy in function.inlined_copies.values_mut() {
                copy.0 += first_id;
            }
            let ids = self.by_name.entry(function.name).or_default();
            let is_superseded = |existing: &FunctionBody| {
                let has_more_sites =
                    function.site_list.sites.len() > existing.site_list.sites.len();
                existing.definition.is_none() && (function.definition.is_some() || has_more_sites)
            };
            ids.retain(|id| !is_superseded(&self.functions[id.0]));
            if ids.is_empty() || function.definition.is_some() {
                ids.push(BodyId(self.functions.len()));
            }
            self.functions.push(function);
        }
    }

    pub(in crate::matching) fn names(&self) -> impl Iterator<Item = Guid> {
        self.by_name.keys().copied()
    }

    pub(in crate::matching) fn body_ids(&self, name: Guid) -> &[BodyId] {
        self.by_name.get(&name).map_or(&[], Vec::as_slice)
    }

    pub(in crate::matching) fn bodies(&self, name: Guid) -> impl Iterator<Item = &FunctionBody> {
        self.body_ids(name).iter().map(|&id| &self[id])
    }

    pub(in crate::matching) fn get(&self, name: Guid) -> Option<&FunctionBody> {
        self.bodies(name).next()
    }

    /// Returns the definition of `name` in `unit`, if other units define it differently.
    pub(in crate::matching) fn find_unit_definition(
        &self,
        name: Guid,
        unit: usize,
    ) -> Option<BodyId> {
        self.by_unit.get(&(unit, name)).copied().filter(|_| self.body_ids(name).len() > 1)
    }

    /// Whether the IR defines, inlines or declares `name`.
    pub(in crate::matching) fn has_symbol(&self, name: Guid) -> bool {
        self.by_name.contains_key(&name) || self.is_declared(name)
    }

    pub(in crate::matching) fn is_declared(&self, name: Guid) -> bool {
        self.declared.contains(&name)
    }

    pub(in crate::matching) fn is_defined(&self, name: Guid) -> bool {
        self.get(name).is_some_and(|function| function.definition.is_some())
    }

    /// Estimates whether the compiler would inline `function` without a profile.
    pub(in crate::matching) fn is_likely_inlined(&self, function: &FunctionBody) -> bool {
        const MAX_CHEAP_SITES: usize = 12;
        let Some(definition) = function.definition else {
            return true;
        };
        let called_once =
            definition.is_local && self.call_site_counts.get(&function.name) == Some(&1);
        let is_cheap = called_once || function.site_list.sites.len() <= MAX_CHEAP_SITES;
        definition.attributes.always_inline || is_cheap && !definition.attributes.no_inline
    }
}
