//! Maps the library's errors and warnings to the command-line flags that resolve them.

use sampleprof_codegen::interpret::{self, ErrorKind};
use sampleprof_runtime::codec::Limit;

use crate::error::{Error, ProfileKind, UnsupportedData};
use crate::warning::{IgnoredOption, Warning};

/// Formats `error`, followed by the flags that resolve it.
pub(super) fn format_error(error: &anyhow::Error) -> String {
    let find_limit_hint = || match error.downcast_ref()? {
        interpret::Error::Decode(error)
            if matches!(error.kind, ErrorKind::TooDeep | ErrorKind::TooLarge) =>
        {
            Some("see the --limit-* flags")
        }
        _ => None,
    };
    let hint = error.downcast_ref().and_then(get_hint);
    match hint.or_else(find_limit_hint) {
        Some(hint) => format!("{error:#}; {hint}"),
        None => format!("{error:#}"),
    }
}

/// Formats `warning` in terms of flags.
pub(super) fn format_warning(warning: &Warning) -> String {
    match warning {
        Warning::Ignored { option, format } => {
            let flag = get_option_flag(*option);
            format!("{flag} is ignored: it does not apply to the {format} format")
        }
        Warning::FoldedDiscriminators { maximum: ..0xffff } => {
            format!("{warning}; pass --gcov-keep-discriminators if they are GCC's own")
        }
        _ => warning.to_string(),
    }
}

fn get_hint(error: &Error) -> Option<&'static str> {
    Some(match error.inner_error() {
        Error::ChecksumConflict { .. } | Error::SourceFileConflict { .. } => {
            "choose with --checksum-conflict=first|last|hottest in `sampleprof merge`"
        }
        Error::Incompatible { kind: ProfileKind::FsDiscriminators, .. } => {
            "pass --profile-isfs to treat every input as flow-sensitive, or \
             --fs-discriminator-pass=Base to keep only base discriminators"
        }
        Error::TrailingBytes { .. } => {
            "pass concatenated profiles as separate inputs, or merge with --drop-unknown to \
             discard these bytes"
        }
        Error::UnknownData(_) => "pass --drop-unknown to write the rest",
        Error::DefaultFormatOmits { .. } => {
            "choose with --extbinary, --text or --gcc, each of which omits what it cannot represent"
        }
        Error::HashedSymbolList => {
            "pass --md5-prof-sym-list to write it for LLVM 24, --target-llvm=23 to omit the \
             hashes, or --drop-profile-symbol-list to omit the list"
        }
        Error::IndexedTablesWithoutMd5 => "--md5-indexed-tables needs --use-md5",
        Error::UnsupportedByFormat { data, .. } => match data {
            UnsupportedData::Contexts | UnsupportedData::Probes | UnsupportedData::Md5Names => {
                "use --extbinary or --text"
            }
            UnsupportedData::InlineesInVersion100 => "use --convert-sample-profile-layout=flat",
            _ => return None,
        },
        Error::PatternOnHashes(_) => "`edit` can also name the hashes with --symbols",
        Error::ExpansionLimit { .. } => "raise it with --limit-expansion",
        _ => get_limit_hint(error.limit()?),
    })
}

fn get_limit_hint(limit: Limit) -> &'static str {
    match limit {
        Limit::Depth => "raise it with --limit-depth",
        Limit::StringBytes => "raise it with --limit-string-bytes",
        Limit::ListElements => "raise it with --limit-list-elements",
        Limit::Sections => "raise it with --limit-sections",
        Limit::UnpackedBytes => "raise it with --limit-unpacked-bytes",
    }
}

fn get_option_flag(option: IgnoredOption) -> &'static str {
    match option {
        IgnoredOption::FormatVersion => "--sample-profile-format-version",
        IgnoredOption::GcovVersion => "--gcov-version",
        IgnoredOption::Md5Names => "--use-md5",
        IgnoredOption::Compression => "--compress-all-sections",
        IgnoredOption::SplitLayout => "--split-layout",
        IgnoredOption::IndexedTables => "--md5-indexed-tables",
        IgnoredOption::Md5SymbolList => "--md5-prof-sym-list",
        IgnoredOption::Composite => "--extbinary-composite-prof",
    }
}
