//! Writes a profile: [legalizes](mod@legalize) it for the output format, then encodes it.

mod binary;
mod gcc;
mod legacy;
mod legalize;
mod options;
mod summary;

use std::io::Write;

use self::legalize::Legalizer;
pub(crate) use self::legalize::legalize;
pub use self::options::WriteOptions;
pub(crate) use self::summary::{SUMMARY_QUIRKS, compute_summary_with_quirk};
use crate::error::Result;
use crate::format::Format;
use crate::profile::Profile;
use crate::release::Feature;
use crate::text;
use crate::warning::Warning;

/// Implements [`Profile::output_format`].
pub(crate) fn select_format(profile: &Profile, options: &WriteOptions) -> Result<Format> {
    Ok(legalize(profile, options)?.options.format)
}

/// Implements [`Profile::write_to`].
pub(crate) fn write_profile(
    profile: &Profile,
    mut out: impl Write + Send,
    options: &WriteOptions,
) -> Result<Vec<Warning>> {
    let Legalizer { profile, options, mut warnings } = legalize(profile, options)?;
    let (profile, options) = (&profile, &options);
    let encoded = match options.format {
        Format::Text => {
            let text_options = text::TextOptions {
                mark_flat: options.split_layout,
                inlinee_checksums: options.allows_feature(Feature::InlineeMetadata),
                zero_attributes: profile.flags().contexts
                    && options.target_has_feature(Feature::ZeroAttributes),
            };
            text::write_text(&legacy::sort_for_release(profile, options), text_options, &mut out)?;
            return Ok(warnings);
        }
        Format::ExtBinary => binary::encode_ext_binary(profile, options, &mut warnings)?,
        Format::RawBinary => binary::encode_raw_binary(profile, options, &mut warnings)?,
        Format::CompactBinary => binary::encode_compact_binary(profile, options, &mut warnings)?,
        Format::Gcc => gcc::encode_gcc(profile, options.gcov_version.unwrap_or_default())?,
    };
    encoded.write_to(out)?;
    Ok(warnings)
}
