//! The sections of an owned file that has a section directory.

/// A section, with the properties of its directory entry. `S` is the generated `Section` enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SectionEntry<S> {
    /// The common flags and the flags of the section's kind.
    pub flags: u64,
    /// Section contents are serialized in ascending order of rank, and in directory order if ranks
    /// are equal.
    pub rank: u64,
    /// The kind and the fields.
    pub content: S,
}

impl<S> SectionEntry<S> {
    /// Creates an entry without flags, whose content is serialized after the content of every
    /// section that was read from a file or created from a layout.
    pub fn new(content: impl Into<S>) -> Self {
        Self { flags: 0, rank: 1 << 32, content: content.into() }
    }
}

/// A section whose kind the spec does not declare. It is written back unchanged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct UnknownSection {
    /// The kind in the directory entry.
    pub kind: u64,
    /// The serialized bytes, which are not decompressed.
    pub bytes: Vec<u8>,
}

/// The content of one kind of section, which is a variant of the enum `S`.
pub trait SectionOf<S> {
    /// Returns the content of `section` if it has this kind.
    fn from_section(section: &S) -> Option<&Self>;

    /// Like [`from_section`](Self::from_section), for a mutable section.
    fn from_section_mut(section: &mut S) -> Option<&mut Self>;
}
