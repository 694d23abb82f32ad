//! Queries that relate the functions of the old program to those of the new one.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::matching::inputs::MatchInputs;
use crate::matching::names::{self, Guid};
use crate::matching::program::{BodyId, ProgramIndex};
use crate::matching::site_list::{FlattenedProfile, LocationScheme, Site, SiteList};

/// The old and the new program, and the renames found so far.
pub(in crate::matching) struct ProgramPair<'a> {
    pub(super) scheme: LocationScheme,
    pub(super) old: HashMap<Guid, SiteList>,
    pub(super) new: &'a ProgramIndex,
    /// The functions of the old program, including those without samples.
    old_program_names: &'a HashSet<Guid>,
    /// The text of each known name, and its lazily demangled form.
    name_texts: HashMap<Guid, (&'a [u8], OnceLock<DemangledName>)>,
    pub(super) renames: BTreeMap<Guid, Guid>,
    /// The values of `renames`.
    pub(super) rename_targets: HashSet<Guid>,
    /// The functions known to be deleted. Empty until all renames are found.
    pub(super) deleted: HashSet<Guid>,
    /// Whether most functions match their profiles, so that a slight mismatch is more likely noise
    /// than an edit.
    pub(super) is_mostly_fresh: bool,
}

pub(super) struct DemangledName {
    pub(super) qualified_name: Guid,
    pub(super) template_name: Guid,
    /// The word hashes of `template_name`.
    pub(super) words: Vec<Guid>,
}

impl<'a> ProgramPair<'a> {
    pub(super) fn new(inputs: &'a MatchInputs) -> Self {
        let MatchInputs { scheme, profile, old, new, old_program_names, name_texts, .. } = inputs;
        let scheme = *scheme;
        let to_entry = |(&name, flattened): (&Guid, &FlattenedProfile)| {
            // If several static functions share the name, the profiled one is unknown.
            let old_ir = old
                .get(name)
                .filter(|old_ir| old_ir.definition.is_some() && old.body_ids(name).len() == 1);
            (name, flattened.to_site_list(scheme, old_ir.map(|old_ir| &old_ir.site_list)))
        };
        Self {
            scheme,
            old: profile.par_iter().map(to_entry).collect(),
            new,
            old_program_names,
            name_texts: name_texts
                .iter()
                .map(|(&name, text)| (name, (&**text, OnceLock::new())))
                .collect(),
            renames: BTreeMap::new(),
            rename_targets: HashSet::default(),
            deleted: HashSet::default(),
            is_mostly_fresh: false,
        }
    }

    /// Returns the definition in `unit` of the function formerly named `old`. Returns `None` unless
    /// several units define that function differently.
    pub(in crate::matching) fn find_unit_definition(
        &self,
        old: Guid,
        unit: usize,
    ) -> Option<BodyId> {
        self.new.find_unit_definition(self.new_name(old), unit)
    }

    /// Whether any unit could use a top-level profile for `name`.
    pub(in crate::matching) fn can_have_profile(&self, name: Guid) -> bool {
        self.new.is_defined(name) || self.new.is_declared(name)
    }

    pub(super) fn new_name(&self, old: Guid) -> Guid {
        *self.renames.get(&old).unwrap_or(&old)
    }

    /// Whether the new `site` may call the function formerly named `old`.
    pub(super) fn may_call(&self, site: &Site, old: Guid) -> bool {
        site.has_indirect_call && !self.deleted.contains(&old)
            || site.callees.contains(&self.new_name(old))
    }

    /// Whether two functions are instantiations of one template, or overloads of one name.
    pub(super) fn has_same_template(&self, a: Guid, b: Guid) -> bool {
        self.template_name(a)
            .is_some_and(|template_name| self.template_name(b) == Some(template_name))
    }

    /// Whether `old` is an orphan: the new IR has no symbol of that name, and no rename of `old`
    /// has been found.
    pub(super) fn is_orphan(&self, old: Guid) -> bool {
        !self.new.has_symbol(old) && !self.renames.contains_key(&old)
    }

    /// Whether `old` is an orphan that has samples.
    pub(super) fn is_sampled_orphan(&self, old: Guid) -> bool {
        self.is_orphan(old) && self.old.contains_key(&old)
    }

    /// Whether the function `new` has no profile and is not known to exist in the old program.
    pub(super) fn is_unmatched(&self, new: Guid) -> bool {
        let known = self.old.contains_key(&new) || self.old_program_names.contains(&new);
        !known && !self.rename_targets.contains(&new) && self.new.get(new).is_some()
    }

    pub(super) fn demangled_name(&self, name: Guid) -> Option<&DemangledName> {
        let (text, cache) = self.name_texts.get(&name)?;
        Some(cache.get_or_init(|| {
            let qualified_name = names::demangle_qualified_name(text);
            let template_name = names::strip_generic_arguments(&qualified_name);
            let [qualified_hash, template_hash] =
                [&qualified_name, &template_name].map(|text| Guid::from_name(text.as_bytes()));
            DemangledName {
                qualified_name: qualified_hash,
                template_name: template_hash,
                words: names::hash_words(&template_name),
            }
        }))
    }

    pub(super) fn template_name(&self, name: Guid) -> Option<Guid> {
        self.demangled_name(name).map(|name| name.template_name)
    }

    /// Returns the old names of functions that now exist only as inlined copies. A function is
    /// included only if it was renamed, or if the profile shows a non-inlined call of it from a
    /// caller that the new IR defines.
    pub(super) fn find_fully_inlined_functions(
        &self,
        profile: &HashMap<Guid, FlattenedProfile>,
    ) -> impl Iterator<Item = Guid> {
        let callers =
            self.old.iter().filter(|&(&name, _)| self.new.is_defined(self.new_name(name)));
        let called = callers.flat_map(move |(name, site_list)| {
            site_list
                .calls()
                .map(|(_, callee)| callee)
                .filter(move |callee| !profile[name].inlinees.contains(callee))
        });
        called.chain(self.renames.keys().copied()).filter(|&old| {
            self.new.has_symbol(self.new_name(old)) && !self.can_have_profile(self.new_name(old))
        })
    }

    /// Returns the orphans that must have been deleted, because they cannot belong to a unit that
    /// was not given. Such an orphan is in `old_ir`, or its profile inlines a function that is
    /// private to a given unit. A mere call of a private function proves nothing, because the call
    /// may have been indirect.
    pub(super) fn find_deleted_functions(
        &self,
        profile: &HashMap<Guid, FlattenedProfile>,
        old_ir: &ProgramIndex,
    ) -> HashSet<Guid> {
        let is_private = |&name: &Guid| match *self.new.body_ids(self.new_name(name)) {
            [only] => {
                self.new[only].definition.is_some_and(|definition| definition.is_file_private)
            }
            _ => false,
        };
        let deleted = profile.iter().filter(|&(&name, flattened)| {
            let was_in_given_units =
                old_ir.get(name).is_some() || flattened.inlinees.iter().any(is_private);
            was_in_given_units && self.is_orphan(name)
        });
        deleted.map(|(&name, _)| name).collect()
    }
}
