//! The rule for each field of a profile's records.
//!
//! If the build fails here with "missing field", the spec has a new field. Declare how it is merged
//! and how text represents it, under its record at the end of this file:
//!
//! ```text
//! cycles: { merge: Sum, text: Comment }
//! ```
//!
//! The choices are those of [`MergeRule`] and [`TextRule`], and the field must be a 64-bit integer.
//! Any other field needs dedicated code, and is then listed in `built_in`.

use sampleprof_runtime::codec::ArenaRange;

use super::extra_fields::{ExtraFields, FieldRule};
#[allow(unused_imports, reason = "only the rules of extra fields use them")]
use super::extra_fields::{MergeRule, TextRule};
use super::llvm::{Arena, Context, Frame, Function, Line, Location, Scope, Target, VtableSite};
use super::tables::NameId;

/// Fails to compile unless every field of each record is listed.
macro_rules! list_fields {
    ($($record:ident { built_in: [$($field:ident),*] })*) => {$(
        const _: fn($record) -> $record = |row| $record { $($field: row.$field),* };
    )*};
}

/// Like `list_fields`, and implements [`ExtraFields`] for the fields that have a rule.
macro_rules! declare_rules {
    ($($record:ident {
        built_in: [$($field:ident),*]
        $($extra:ident: { merge: $merge:ident, text: $text:ident })*
    })*) => {$(
        list_fields!($record { built_in: [$($field),* $(, $extra)*] });

        impl ExtraFields for $record {
            const RULES: &[FieldRule] = &[$(FieldRule {
                name: concat!(stringify!($record), ".", stringify!($extra)),
                merge: MergeRule::$merge,
                text: TextRule::$text,
            }),*];

            #[inline]
            fn extra_values_mut(&mut self) -> impl Iterator<Item = &mut u64> {
                [$(&mut self.$extra),*].into_iter()
            }
        }
    )*};
}

#[allow(clippy::needless_update, reason = "the spec may have extra fields")]
impl Line {
    /// Creates a line whose extra fields are 0.
    #[inline]
    pub(crate) fn new(location: Location, count: u64, targets: ArenaRange<Target>) -> Self {
        Self { location, count, targets, ..Self::default() }
    }
}

#[allow(clippy::needless_update, reason = "the spec may have extra fields")]
impl Target {
    /// Creates a target whose extra fields are 0.
    #[inline]
    pub(crate) fn new(name: NameId, count: u64) -> Self {
        Self { name, count, ..Self::default() }
    }
}

impl Function {
    /// The extra fields of this function and of every row in `arena`.
    pub(crate) fn all_extra_fields_mut<'a>(
        &'a mut self,
        arena: &'a mut Arena,
    ) -> impl Iterator<Item = (FieldRule, &'a mut u64)> {
        (arena.functions.iter_mut().chain([self]).flat_map(Function::extra_fields_mut))
            .chain(arena.lines.iter_mut().flat_map(Line::extra_fields_mut))
            .chain(arena.targets.iter_mut().flat_map(Target::extra_fields_mut))
    }
}

// A new field of these records needs dedicated code: it changes how samples are identified, or is a
// flag that `read` and `write` must convert.
list_fields! {
    Scope {
        built_in: [
            version, lengths, summary_partial, summary_context, summary_fs_discriminator,
            summary_preinlined, summary_vtables, summary_gcc_discriminators, names_md5,
            names_fixed_md5, names_uniq, names_eytzinger, symbols_md5, offsets_ordered,
            offsets_eytzinger, metadata_checksums, metadata_attributes, shallow_metadata,
            composite_offsets_ordered, composite_offsets_eytzinger, without_offsets,
            without_inlinees, named_contexts
        ]
    }
    Location { built_in: [line, discriminator] }
    VtableSite { built_in: [location, types] }
    Context { built_in: [frames] }
    Frame { built_in: [name, location] }
}

declare_rules! {
    Function {
        built_in: [
            name, context, location, head, total, checksum, attributes, lines, inlinees, vtables
        ]
    }
    Line {
        built_in: [location, count, targets]
    }
    Target {
        built_in: [name, count]
    }
}
