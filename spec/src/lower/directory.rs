//! Lowers the section directory and the layouts, and checks the kinds and flags of sections.

use std::collections::HashMap;

use super::context::Lowerer;
use super::symbols::{SymbolTable, UniqueNumbers, check_single_use};
use crate::ast::{self, Declaration, DirectoryItem, Flag, Item, Name, Spanned, Statement};
use crate::diagnostic::Fault;
use crate::ir::{CommonFlag, Directory, HookKind, Layout, Packing, Role, Slot};
use crate::plan::Int;
use crate::source::Span;

impl Lowerer<'_> {
    pub(super) fn lower_directory_and_layouts(&mut self, declarations: &[Item<Declaration>]) {
        let mut directory_span = None;
        for declaration in declarations {
            let Declaration::File { body, .. } = &declaration.kind else {
                continue;
            };
            for Item { doc, span, kind } in body {
                if let Statement::Directory { count, items } = kind
                    && check_single_use(
                        &mut directory_span,
                        *span,
                        "`directory` per spec",
                        self.sink,
                    )
                {
                    self.spec.directory =
                        self.lower_directory(doc, *span, count, items, declarations);
                }
            }
        }
        let mut layouts = SymbolTable::new("layout");
        for Item { doc, span, kind } in declarations {
            match kind {
                Declaration::Section { .. } | Declaration::Layout { .. }
                    if directory_span.is_none() =>
                {
                    let message = "sections and layouts require a file with a directory";
                    let error = Fault::Missing.at(*span, message);
                    return self.sink.report(error.with_help(
                        "if the format has one, describe it with `directory[INT] { ... }`",
                    ));
                }
                Declaration::Layout { name, directory, bytes } => {
                    layouts.declare(name, (), self.sink);
                    let layout = self.lower_layout(name, doc, directory, bytes.as_ref());
                    self.spec.layouts.extend(layout);
                }
                _ => {}
            }
        }
        if let Some(directory_span) =
            directory_span.filter(|_| layouts.iter_names().next().is_none())
        {
            let error =
                Fault::Missing.at(directory_span, "a directory requires at least one layout");
            self.sink.report(error.with_help("add `layout NAME { directory SECTION, ... }`"));
        }
    }

    fn lower_directory(
        &mut self,
        doc: &str,
        span: Span,
        count: &Name,
        items: &[Item<DirectoryItem>],
        declarations: &[Item<Declaration>],
    ) -> Option<Directory> {
        let count = self.resolve_fixed_int(count, "the count of a directory");
        let entry = self.lower_entry_fields(items, span);
        let mut bits = UniqueNumbers::new("bit");
        let mut flags = Vec::new();
        for Item { doc, kind, .. } in items {
            let DirectoryItem::Flag { flag, groups } = kind else {
                continue;
            };
            let value = (flag.bit.value.min(63) as u8, *groups);
            self.common_flags.declare(&flag.name, value, self.sink);
            let bit = self.lower_flag_bit(flag, entry.as_deref(), &mut bits).unwrap_or_default();
            flags.push(CommonFlag {
                name: flag.name.value.clone(),
                doc: doc.clone(),
                bit,
                groups: *groups,
            });
        }
        self.check_section_kinds_and_flags(declarations, entry.as_deref(), &bits);
        let packing = self.lower_packing(items);
        Some(Directory { doc: doc.to_owned(), count: count?, entry: entry?, flags, packing })
    }

    fn lower_entry_fields(
        &mut self,
        items: &[Item<DirectoryItem>],
        directory_span: Span,
    ) -> Option<Vec<(Role, Int)>> {
        for expected_role in [Role::Kind, Role::Flags, Role::Offset, Role::Size] {
            let keyword = expected_role.keyword();
            let mut first = None;
            for item in items {
                if matches!(item.kind, DirectoryItem::Entry { role, .. } if role == expected_role) {
                    let description = format!("`{keyword}` field per directory");
                    check_single_use(&mut first, item.span, &description, self.sink);
                }
            }
            if first.is_none() && expected_role != Role::Flags {
                let message = format!("directory has no `{keyword}` field");
                let error = Fault::Missing.at(directory_span, message);
                let help = format!(
                    "if the entries store it, declare it as `{keyword} INT`; the language cannot \
                     express entries without it yet"
                );
                return self.fail(error.with_help(help));
            }
        }
        let entry = items.iter().filter_map(|item| match &item.kind {
            DirectoryItem::Entry { role, int } => {
                Some(self.resolve_fixed_int(int, "a directory field").map(|int| (*role, int)))
            }
            _ => None,
        });
        entry.collect::<Vec<_>>().into_iter().collect()
    }

    fn lower_flag_bit(
        &mut self,
        flag: &Flag,
        entry: Option<&[(Role, Int)]>,
        used_bits: &mut UniqueNumbers,
    ) -> Option<u8> {
        used_bits.declare(flag.bit, self.sink);
        let Some(int) = find_entry_field(entry?, Role::Flags) else {
            let message = "flags require a `flags` field in the directory";
            let error = Fault::Missing.at(flag.name.span, message);
            return self
                .fail(error.with_help("if the entries store flags, declare them as `flags INT`"));
        };
        u8::try_from(flag.bit.value).ok().filter(|&bit| bit < int.bits).or_else(|| {
            let message = format!("flag bit is outside the range 0..{}", int.bits - 1);
            let help = "specify the index of the bit instead of its mask";
            self.fail(Fault::OutOfRange.at(flag.bit.span, message).with_help(help))
        })
    }

    /// Checks that each section's kind and flag bits are unique and fit in a directory entry.
    fn check_section_kinds_and_flags(
        &mut self,
        declarations: &[Item<Declaration>],
        entry: Option<&[(Role, Int)]>,
        common_bits: &UniqueNumbers,
    ) {
        let mut kinds = UniqueNumbers::new("section kind");
        for declaration in declarations {
            let Declaration::Section { kind, body, .. } = &declaration.kind else {
                continue;
            };
            kinds.declare(*kind, self.sink);
            if let Some(int) = entry.and_then(|entry| find_entry_field(entry, Role::Kind)) {
                self.check_fits(*kind, int);
            }
            let mut bits = common_bits.clone();
            for item in body {
                let Statement::Flag(flag) = &item.kind else {
                    continue;
                };
                self.common_flags.check_no_collision(&flag.name, self.sink);
                self.lower_flag_bit(flag, entry, &mut bits);
            }
        }
    }

    fn lower_packing(&mut self, items: &[Item<DirectoryItem>]) -> Option<Packing> {
        let (mut first, mut packing) = (None, None);
        for item in items {
            let DirectoryItem::Packing { hook, flag, unpacked, packed } = &item.kind else {
                continue;
            };
            check_single_use(&mut first, item.span, "`packing` per directory", self.sink);
            let hook = self.resolve_hook(hook, HookKind::Packing);
            let [unpacked, packed] = [unpacked, packed].map(|int| self.resolve_int(int));
            let (bit, groups) = self.common_flags.resolve(flag, Fault::UnknownSwitch, self.sink)?;
            if groups {
                let message = format!(
                    "flag `{flag}` is declared with `groups`, so it cannot also enable packing"
                );
                return self.fail(Fault::Misplaced.at(flag.span, message));
            }
            packing =
                Some(Packing { bit, hook: hook?, unpacked_size: unpacked?, packed_size: packed? });
        }
        packing
    }

    /// Returns the mask of the section group that `flags` select.
    pub(super) fn resolve_group_mask(&mut self, flags: &[Name]) -> Option<u64> {
        flags.iter().try_fold(0, |mask, name| {
            let (bit, groups) = self.common_flags.resolve(name, Fault::UnknownSwitch, self.sink)?;
            if !groups {
                let message = format!("flag `{name}` does not define a section group");
                let help = "add `groups` to the flag's declaration";
                return self.fail(Fault::BadLayout.at(name.span, message).with_help(help));
            }
            Some(mask | 1 << bit)
        })
    }

    fn lower_layout(
        &mut self,
        name: &Name,
        doc: &str,
        directory: &[ast::Slot],
        bytes: Option<&Spanned<Vec<ast::Slot>>>,
    ) -> Option<Layout> {
        let slots = self.lower_slots(directory);
        let byte_order = match bytes {
            Some(bytes) => {
                let order = self.lower_slots(&bytes.value);
                self.compute_storage_order(slots.as_ref()?, &order?, bytes.span)?
            }
            None => (0..directory.len()).collect(),
        };
        let (slots, spans) = slots?.into_iter().map(|slot| (slot.value, slot.span)).unzip();
        self.span_map.slots.push(spans);
        Some(Layout { name: name.value.clone(), doc: doc.to_owned(), slots, byte_order })
    }

    fn lower_slots(&mut self, ast_slots: &[ast::Slot]) -> Option<Vec<Spanned<Slot>>> {
        let mut seen = HashMap::new();
        let slots = ast_slots.iter().map(|slot| {
            let name = &slot.section;
            let section = self.sections.resolve(name, Fault::UnknownSection, self.sink)?;
            let group = self.resolve_group_mask(&slot.group)?;
            let first = seen.entry((section, group)).or_default();
            check_single_use(first, name.span, "slot per section and group", self.sink)
                .then_some(Spanned { value: Slot { section, group }, span: name.span })
        });
        slots.collect::<Vec<_>>().into_iter().collect()
    }

    /// Returns the index in `directory_slots` of each of `stored_slots`, which must be a
    /// permutation of `directory_slots`.
    fn compute_storage_order(
        &mut self,
        directory_slots: &[Spanned<Slot>],
        stored_slots: &[Spanned<Slot>],
        bytes: Span,
    ) -> Option<Vec<usize>> {
        let key = |slot: &Spanned<Slot>| (slot.value.section, slot.value.group);
        let mut indexes: HashMap<_, _> = directory_slots.iter().map(key).zip(0..).collect();
        let mut order = Vec::new();
        for slot in stored_slots {
            let Some(index) = indexes.remove(&key(slot)) else {
                let message = "slot is missing from the layout's `directory` list";
                return self.fail(Fault::BadLayout.at(slot.span, message));
            };
            order.push(index);
        }
        let Some(&omitted_index) = indexes.values().min() else {
            return Some(order);
        };
        let message = "`bytes` omits a slot of the layout's `directory` list";
        let error = Fault::BadLayout.at(bytes, message);
        self.fail(error.with_related(directory_slots[omitted_index].span, "omitted slot"))
    }
}

fn find_entry_field(entry: &[(Role, Int)], role: Role) -> Option<Int> {
    entry.iter().find(|field| field.0 == role).map(|field| field.1)
}
