//! Validates a file, and determines which compilers can read it.
//!
//! Reading a profile validates its functions. A compiler also relies on [`tables`] and a
//! [`summary`] that this crate's reader does not need, and reports no error if they are wrong.

mod summary;
mod tables;

use std::fmt;
use std::path::Path;

use sampleprof_runtime::codec::Limits;
use serde::Serialize;

use crate::error::Result;
use crate::format::Format;
use crate::io::read_file;
use crate::load::{Input, merge};
use crate::read::{ParsedFile, ReadOptions, check_trailing_bytes, is_unindented, list_features};
use crate::release::{Feature, GcovVersion, Release, ReleaseRange};

/// Limits and additional requirements for [`check`].
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// The limits on sizes and nesting depth.
    pub limits: Limits,
    /// Overrides the default of [`ReadOptions::max_expansion`].
    pub max_expansion: Option<u64>,
    /// The minimum number of top-level functions or contexts.
    pub min_functions: usize,
    /// The minimum sum of their totals.
    pub min_samples: u64,
    /// An LLVM release that must be able to read the file.
    pub target_llvm: Option<u32>,
}

/// The result of [`check`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The file's format.
    pub format: Format,
    /// The format's version; text has none.
    pub version: Option<String>,
    /// The optional features that the file uses.
    pub features: Vec<&'static str>,
    /// The releases of LLVM that can read it.
    pub llvm: Option<ReleaseRange>,
    /// The releases of GCC that can read it.
    pub gcc: Option<ReleaseRange>,
    /// The number of top-level functions or contexts.
    pub functions: usize,
    /// The sum of their totals.
    pub samples: u64,
    /// The validation errors. The file passes if there are none.
    pub problems: Vec<String>,
    /// Warnings, which do not fail the check.
    pub notes: Vec<String>,
}

/// Validates the file at `path`, and identifies its format and features.
///
/// Fails if the file cannot be read or decoded, or if `options.target_llvm` is not a known release.
///
/// ```
/// use sampleprof::{CheckOptions, Profile, WriteOptions, check};
///
/// # let directory = tempfile::tempdir()?;
/// # let path = directory.path().join("app.afdo");
/// Profile::from_bytes("main:30:1\n 1: 30\n")?.save(&path, &WriteOptions::default())?;
/// let report = check(&path, &CheckOptions::default())?;
/// assert!(report.problems.is_empty());
/// assert_eq!(report.llvm.unwrap().to_string(), "14 and later");
/// # Ok::<(), sampleprof::Error>(())
/// ```
pub fn check(path: impl AsRef<Path>, options: &CheckOptions) -> Result<CheckReport> {
    let path = path.as_ref();
    let target = options.target_llvm.map(Release::llvm).transpose()?;
    let bytes = read_file(path)?;
    let defaults = ReadOptions::default();
    let read_options = ReadOptions {
        limits: options.limits,
        max_expansion: options.max_expansion.unwrap_or(defaults.max_expansion),
        allow_trailing_bytes: true,
        ..defaults.clone()
    };
    let profile = merge(&[Input::bytes(path, bytes.clone())], &read_options.clone().into())?;
    let file = ParsedFile::new(&bytes, &read_options)?;

    let (format, version, format_features) = identify_format(&file);
    let features = list_features(&file, &profile);
    let all_features = || format_features.iter().chain(&features).copied();
    let totals = profile.functions().iter().map(|entry| entry.total);
    let unknown = profile.metadata().unknown_data.iter();
    let mut report = CheckReport {
        format,
        version,
        features: features.iter().map(|feature| feature.description()).collect(),
        llvm: ReleaseRange::for_features(all_features()),
        gcc: match &file {
            ParsedFile::Gcc(file)
                if features.iter().all(|&feature| feature == Feature::BigEndian) =>
            {
                GcovVersion::from_field_value(file.scope.version).releases()
            }
            _ => None,
        },
        functions: profile.functions().len(),
        samples: totals.fold(0, u64::saturating_add),
        problems: tables::validate_tables(&file),
        notes: (unknown.map(|description| format!("skipped {description}")))
            .chain(profile.warnings().iter().map(ToString::to_string))
            .collect(),
    };
    if let ParsedFile::Extensible(file) = &file {
        let trailing = check_trailing_bytes(file, bytes.len(), &defaults).err();
        report.problems.extend(trailing.map(|error| error.to_string()));
    }
    report.problems.extend(summary::validate_summary(&file, &profile)?);

    let mut require_minimum = |quantity, actual: u64, minimum: u64| {
        if actual < minimum {
            let problem =
                format!("too few {quantity}: {actual}, and at least {minimum} are required");
            report.problems.push(problem);
        }
    };
    require_minimum("functions", report.functions as u64, options.min_functions as u64);
    require_minimum("samples", report.samples, options.min_samples);
    if let Some(target) = target {
        let unsupported =
            all_features().filter(|&feature| feature.is_required() && !target.has_feature(feature));
        let unsupported = unsupported
            .map(|feature| format!("LLVM {target} cannot read {}", feature.description()));
        report.problems.extend(unsupported);
    }
    Ok(report)
}

/// Returns the format and version of `file`, and the features that a reader needs for them.
fn identify_format(file: &ParsedFile) -> (Format, Option<String>, Vec<Feature>) {
    let identify_llvm = |format, version: u64, feature: Option<Feature>| {
        let features = feature.into_iter().chain([Feature::for_version(version)]);
        (format, Some(version.to_string()), features.collect())
    };
    match file {
        ParsedFile::Extensible(file) => {
            identify_llvm(Format::ExtBinary, file.scope.version, Some(Feature::ExtBinary))
        }
        ParsedFile::Raw(file) => identify_llvm(Format::RawBinary, file.scope.version, None),
        ParsedFile::Compact(file) => {
            identify_llvm(Format::CompactBinary, file.scope.version, Some(Feature::CompactBinary))
        }
        ParsedFile::Gcc(file) => {
            let version = GcovVersion::from_field_value(file.scope.version);
            let feature = match version {
                GcovVersion::V407 => Feature::Gcov407,
                _ => Feature::GcovForGcc,
            };
            (Format::Gcc, Some(version.to_string()), vec![feature])
        }
        ParsedFile::Text(text) if is_unindented(text) => (Format::Text, None, Vec::new()),
        ParsedFile::Text(_) => (Format::Text, None, vec![Feature::Text]),
    }
}

/// Formats one field per line, without the problems and notes.
impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let readers = [("LLVM", self.llvm), ("GCC", self.gcc)].into_iter();
        let readers =
            readers.filter_map(|(compiler, range)| Some(format!("{compiler} {}", range?)));
        let readers = Vec::from_iter(readers).join(", ");
        let or_placeholder = |list: String, placeholder: &str| {
            if list.is_empty() { placeholder.into() } else { list }
        };
        writeln!(f, "format:    {}", self.format)?;
        if let Some(version) = &self.version {
            writeln!(f, "version:   {version}")?;
        }
        writeln!(f, "features:  {}", or_placeholder(self.features.join(", "), "none"))?;
        writeln!(f, "read by:   {}", or_placeholder(readers, "no release"))?;
        writeln!(f, "functions: {}", self.functions)?;
        writeln!(f, "samples:   {}", self.samples)
    }
}
