//! The result of a comparison, and its text format.

use std::fmt;

use serde::Serialize;

/// How the readers of one side handle the files of the other, ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Compatibility {
    /// The readers accept the files.
    #[default]
    Read,
    /// The readers accept the files, and skip an unknown section, block or flag.
    Skip,
    /// The readers accept the files, but cleanly reject those whose writer opted in to a new
    /// feature.
    Decline,
    /// The readers fail on the files, or decode them incorrectly.
    Break,
}

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Difference {
    /// The enclosing declaration, such as `record Line`.
    #[serde(rename = "place")]
    pub declaration: String,
    /// A description of the change.
    #[serde(rename = "what")]
    pub description: String,
    /// The conditions under which the difference applies.
    pub when: Vec<String>,
}

/// A difference and its effects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The location and description.
    #[serde(flatten)]
    pub difference: Difference,
    /// The versions, common to both sides, whose encoding changes.
    pub versions: Vec<u64>,
    /// Whether the change breaks readers while the version number stays the same, so that a reader
    /// cannot detect the change from the version.
    pub unversioned: bool,
    /// How old readers handle new files.
    pub old_readers: Compatibility,
    /// How new readers handle old files.
    pub new_readers: Compatibility,
    /// If the change is the addition of a version: how that version differs from an earlier one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub added_version: Option<VersionChanges>,
}

/// The differences between two versions of the new spec. They break no reader, because a reader
/// rejects a version that it does not know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct VersionChanges {
    /// The added version.
    pub version: u64,
    /// The version that `version` is compared with: the preceding version or, if there is none, the
    /// following version.
    pub base_version: u64,
    /// The differences.
    pub changes: Vec<Difference>,
}

/// The result of a comparison. `Display` formats it as a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diff {
    /// The changes.
    pub changes: Vec<Change>,
    /// How old readers handle new files: the worst result among all changes.
    pub old_readers: Compatibility,
    /// How new readers handle old files: the worst result among all changes.
    pub new_readers: Compatibility,
}

impl Diff {
    /// Returns whether the readers of either side fail on, or misread, files of the other side.
    pub fn is_break(&self) -> bool {
        self.old_readers.max(self.new_readers) == Compatibility::Break
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.changes.is_empty() {
            return writeln!(f, "nothing changed on the wire");
        }
        for change in &self.changes {
            writeln!(f, "{change}")?;
        }
        writeln!(f, "old readers accept new files: {}", self.old_readers)?;
        writeln!(f, "new readers accept old files: {}", self.new_readers)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Difference { declaration, description, when } = &self.difference;
        writeln!(f, "{declaration}: {description}")?;
        if !when.is_empty() {
            writeln!(f, "  if {}", when.join(" and "))?;
        }
        if self.unversioned {
            let versions: Vec<_> = self.versions.iter().map(u64::to_string).collect();
            writeln!(f, "  without a version change, in {}", versions.join(", "))?;
        }
        for (readers, compatibility) in [("old", self.old_readers), ("new", self.new_readers)] {
            match compatibility {
                Compatibility::Read => {}
                Compatibility::Skip => writeln!(f, "  {readers} readers skip it")?,
                Compatibility::Decline => {
                    writeln!(f, "  {readers} readers reject files that use it")?;
                }
                Compatibility::Break => writeln!(f, "  breaks {readers} readers")?,
            }
        }
        self.added_version.iter().try_for_each(|version| version.fmt(f))
    }
}

impl fmt::Display for VersionChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.changes.is_empty() {
            return writeln!(f, "  same layout as version {}", self.base_version);
        }
        writeln!(f, "  compared with version {}:", self.base_version)?;
        for Difference { declaration, description, when } in &self.changes {
            writeln!(f, "    {declaration}: {description}")?;
            if !when.is_empty() {
                writeln!(f, "      if {}", when.join(" and "))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Compatibility {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Compatibility::Read => "yes",
            Compatibility::Skip => "yes, skipping unknown parts",
            Compatibility::Decline => "yes, except files that use a new feature",
            Compatibility::Break => "no",
        })
    }
}
