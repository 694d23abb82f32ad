//! Removes or rejects what the output format or the target release cannot represent.
//!
//! Such data is omitted with a warning. If the remainder would mislead a compiler, it is an error.

mod format;
mod gcc;
mod legalizer;
mod release;

pub(crate) use self::legalizer::Legalizer;
use super::options::WriteOptions;
use crate::error::{Error, Result};
use crate::format::Format;
use crate::profile::Profile;
use crate::release::Feature;
use crate::warning::{IgnoredOption, Warning};

/// Selects the format, and restricts `profile` and `options` to what it and the target support.
pub(crate) fn legalize(profile: &Profile, options: &WriteOptions) -> Result<Legalizer> {
    let legalize_as = |format| legalize_for_format(format, profile, options);
    if let Some(format) = options.implied_format() {
        return legalize_as(format);
    }
    let is_from_gcc = (profile.metadata().gcc.as_ref()).is_some_and(|gcc| !gcc.has_non_gcc_inputs);
    if options.target_release.is_none() && options.version.is_none() && !options.composite {
        let format = if is_from_gcc { Format::Gcc } else { Format::ExtBinary };
        return legalize_as(format).and_then(reject_omissions);
    }
    if !options.target_has_feature(Feature::RawBinaryByDefault) {
        return legalize_as(Format::ExtBinary);
    }
    // Use the release's default format, unless ext-binary discards less.
    let raw = legalize_as(Format::RawBinary);
    let is_loss = |warning: &_| {
        matches!(warning, Warning::UnsupportedByFormat { .. } | Warning::Ignored { .. })
    };
    let is_lossy = (raw.as_ref()).map_or(true, |raw| raw.warnings.iter().any(is_loss));
    if !is_lossy || !options.allows_feature(Feature::ExtBinary) {
        return raw;
    }
    match (legalize_as(Format::ExtBinary), raw) {
        (Ok(ext_binary), Ok(raw)) if raw.warnings.len() <= ext_binary.warnings.len() => Ok(raw),
        (ext_binary, _) => ext_binary,
    }
}

/// Only a format that the caller names may omit data.
fn reject_omissions(legalizer: Legalizer) -> Result<Legalizer> {
    let omitted = legalizer.warnings.iter().find_map(|warning| match warning {
        Warning::UnsupportedByFormat { description, .. } => Some(description.clone()),
        Warning::OnlyInGcov3(property) => Some(format!("the {property} of functions")),
        _ => None,
    });
    match omitted {
        Some(description) => {
            Err(Error::DefaultFormatOmits { format: legalizer.options.format, description })
        }
        None => Ok(legalizer),
    }
}

fn legalize_for_format(
    format: Format,
    profile: &Profile,
    options: &WriteOptions,
) -> Result<Legalizer> {
    let unknown = &profile.metadata().unknown_data;
    if let Some(description) = unknown.first().filter(|_| !options.drop_unknown) {
        return Err(Error::UnknownData(description.clone()));
    }
    let dropped = unknown.iter().cloned().map(Warning::DroppedUnknown);
    let mut legalizer = Legalizer {
        profile: profile.clone(),
        options: options.clone(),
        warnings: dropped.chain(profile.is_empty().then_some(Warning::Empty)).collect(),
    };
    legalizer.options.set_format(format);
    legalizer.legalize_for_release()?;
    match format {
        Format::ExtBinary => legalizer.legalize_ext_binary()?,
        Format::RawBinary => legalizer.legalize_raw_binary()?,
        Format::CompactBinary => legalizer.legalize_compact_binary()?,
        Format::Text => legalizer.legalize_text(),
        Format::Gcc => legalizer.legalize_gcc()?,
    }
    if format != Format::Gcc {
        legalizer.warn_ignored_option(options.gcov_version.is_some(), IgnoredOption::GcovVersion);
        legalizer.warn_omitted_gcc_metadata();
    }
    Ok(legalizer)
}
