//! Legalizes a profile for GCC.
//!
//! Discriminators number the basic blocks of a line, and each compiler numbers them differently.
//! GCC 12 and earlier look up every statement under discriminator 0 and ignore other records. For
//! the versions that they read, each line of a clang profile is therefore folded into one record,
//! with the count of its hottest block and all its calls. A profile from GCC is not folded.

use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;
use sampleprof_runtime::codec::Name;

use super::legalizer::Legalizer;
use crate::codecs::llvm::{Arena, Function, Line};
use crate::error::{Result, UnsupportedData};
use crate::release::GcovVersion;
use crate::warning::{IgnoredOption, Warning};

/// GCC's format stores a discriminator in 16 bits.
const MAX_DISCRIMINATOR: u32 = 0xffff;

impl Legalizer {
    pub(super) fn legalize_gcc(&mut self) -> Result<()> {
        let metadata = self.profile.metadata().gcc.clone();
        let input_version = metadata.as_ref().map(|metadata| metadata.version);
        let version = (self.options.gcov_version.or(input_version)).unwrap_or_default();
        self.options.gcov_version = Some(version);
        self.warn_ignored_option(self.options.version.is_some(), IgnoredOption::FormatVersion);
        if self.profile.flags().fs_discriminator {
            self.warn_omitted(true, "flow-sensitive discriminators");
            self.keep_base_discriminators()?;
        }
        self.legalize_for_basic_format()?;
        self.reject_md5_names()?;
        let is_from_gcc = metadata.as_ref().is_some_and(|metadata| !metadata.has_non_gcc_inputs);
        if !is_from_gcc || input_version != Some(version) {
            self.strip_name_suffixes(version)?;
        }

        self.fold_discriminators(match version {
            _ if is_from_gcc || self.options.keep_discriminators => MAX_DISCRIMINATOR,
            GcovVersion::V407 => MAX_DISCRIMINATOR,
            GcovVersion::V1 | GcovVersion::V2 => 0,
            // The higher bits identify copies of unrolled code.
            GcovVersion::V3 => 0xff,
        })?;

        if version < GcovVersion::V3 {
            self.warn_omitted_gcc_metadata();
        } else if let Some(metadata) = metadata {
            let is_ambiguous = metadata.source_files.values().any(|files| files.len() > 1);
            self.warn_omitted(is_ambiguous, "the source files of names that have several");
        }
        let summary = self.profile.summary();
        self.reject_if_present(
            version != GcovVersion::V407 && summary.total.max(summary.max_head) > i64::MAX as u64,
            UnsupportedData::LargeTotal,
        )
    }

    /// Warns about input metadata that only version 3 can store.
    pub(super) fn warn_omitted_gcc_metadata(&mut self) {
        let metadata = self.profile.metadata().gcc.clone().unwrap_or_default();
        let omitted = [
            (!metadata.source_files.is_empty()).then_some("source files"),
            (!metadata.timestamps.is_empty()).then_some("timestamps"),
        ];
        self.warnings.extend(omitted.into_iter().flatten().map(Warning::OnlyInGcov3));
    }

    /// GCC 15 and earlier truncate each name at its first dot, and keep only the last of the names
    /// that collide. GCC 16 strips only the suffixes that it generates.
    fn strip_name_suffixes(&mut self, version: GcovVersion) -> Result<()> {
        let profile = self.profile.clone();
        let names: Vec<_> = profile.names().strings()?.collect();
        let mut prefix_counts = HashMap::<_, usize>::new();
        for name in &names {
            *prefix_counts.entry(truncate_at(name, ".")).or_default() += 1;
        }
        let stripped_names = names.iter().map(|&name| match version {
            GcovVersion::V1 | GcovVersion::V2 if prefix_counts[truncate_at(name, ".")] > 1 => {
                truncate_at(name, ".")
            }
            GcovVersion::V3 => truncate_at(truncate_at(name, ".llvm."), ".__uniq."),
            _ => name,
        });
        let stripped_names: Vec<_> = stripped_names.collect();
        if stripped_names != names {
            self.warn_omitted(
                true,
                "the dotted suffixes of some names (functions whose names become equal are summed)",
            );
            self.profile = profile.rename(stripped_names.into_iter().map(Name::Text))?;
        }
        Ok(())
    }

    /// Moves records with a discriminator above `max_discriminator` to discriminator 0. Functions
    /// with GCC's discriminators are limited only by [`MAX_DISCRIMINATOR`].
    fn fold_discriminators(&mut self, max_discriminator: u32) -> Result<()> {
        let (is_folded, has_inexact_total) = (AtomicBool::new(false), AtomicBool::new(false));
        let has_gcc_discriminators = self.profile.metadata().has_gcc_discriminators;
        self.profile = self.profile.transform(|mut function, arena, encoder| {
            let is_gcc =
                has_gcc_discriminators && function.attributes & Function::LLVM_DISCRIMINATORS == 0;
            let max_discriminator = if is_gcc { MAX_DISCRIMINATOR } else { max_discriminator };
            function.walk_mut(arena, &mut |function, arena| {
                if !is_total_exact(function, arena) {
                    has_inexact_total.store(true, Ordering::Relaxed);
                }
                if fold_function(function, arena, max_discriminator) {
                    is_folded.store(true, Ordering::Relaxed);
                }
            });
            encoder.push(&function, arena)
        })?;
        self.warn_omitted(
            has_inexact_total.into_inner(),
            "totals other than the sums of the counts",
        );
        let warning = is_folded
            .into_inner()
            .then_some(Warning::FoldedDiscriminators { maximum: max_discriminator });
        self.warnings.extend(warning);
        Ok(())
    }
}

/// Returns the part of `name` before `separator`, or all of `name` if that part would be empty.
fn truncate_at<'a>(name: &'a [u8], separator: &str) -> &'a [u8] {
    match memchr::memmem::find(name, separator.as_bytes()) {
        Some(index @ 1..) => &name[..index],
        _ => name,
    }
}

fn is_total_exact(function: &Function, arena: &Arena) -> bool {
    function.total == function.child_counts(arena).fold(0, u64::saturating_add)
}

/// Folds the lines and call sites of `function`, and returns whether any discriminator changed.
/// Records with equal locations are summed later, so each keeps only its excess over the preceding
/// maximum.
fn fold_function(function: &Function, arena: &mut Arena, max_discriminator: u32) -> bool {
    let mut is_folded = false;
    let mut fold_to_zero = |discriminator: &mut u32| {
        if *discriminator > max_discriminator {
            (*discriminator, is_folded) = (0, true);
        }
        *discriminator == 0
    };
    for inlinee in &mut arena[function.inlinees] {
        fold_to_zero(&mut inlinee.location.discriminator);
    }
    let is_same_line = |a: &Line, b: &Line| a.location.line == b.location.line;
    for blocks in arena[function.lines].chunk_by_mut(is_same_line) {
        let mut max_count = 0;
        for block in blocks {
            if fold_to_zero(&mut block.location.discriminator) {
                let count = block.count;
                block.count = count.saturating_sub(max_count);
                max_count = max_count.max(count);
            }
        }
    }
    is_folded
}
