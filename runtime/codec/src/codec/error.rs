//! Decode and encode errors, with their location.

use std::borrow::Cow;
use std::fmt;

/// The result of reading or writing.
pub type Result<T> = std::result::Result<T, Error>;

/// Bytes that do not conform to the spec, or a value that the spec cannot encode.
///
/// It is one pointer wide and is built on a cold path, so that a `Result` fits in registers.
#[derive(Clone)]
pub struct Error(Box<ErrorInner>);

#[derive(Clone)]
struct ErrorInner {
    kind: ErrorKind,
    limit: Option<Limit>,
    lost_field: Option<FieldName>,
    message: String,
    offset: Option<u64>,
    is_unpacked: bool,
    section: Option<Cow<'static, str>>,
    /// The whole field path, from a reader or writer that tracks its path.
    tracked_path: String,
    /// Innermost segment first, because segments are added as the error propagates.
    field_path: Vec<PathSegment>,
}

#[derive(Clone, Copy, Debug)]
enum PathSegment {
    Field(&'static str),
    Element(usize),
}

/// The category of an [`Error`]. The Python and C++ ports report the same kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input ends early, or a count or size exceeds the remaining bytes.
    Truncated,
    /// A number does not fit its width or range.
    OutOfRange,
    /// The magic bytes do not match.
    BadMagic,
    /// The version is unknown, or does not allow a feature that the file uses.
    UnsupportedVersion,
    /// A constant field has an unexpected value.
    WrongConstant,
    /// A reference points past the end of its table, or is written while it is unset.
    BadReference,
    /// A section or window has bytes after its last field.
    LeftOver,
    /// A record has two tagged blocks with the same tag.
    DuplicateBlock,
    /// Records nest deeper than the limit.
    TooDeep,
    /// A size or count exceeds its limit.
    TooLarge,
    /// A section cannot be decompressed.
    Packing,
    /// The data is inconsistent.
    Malformed,
    /// Writing would discard unknown tagged blocks, or a value that the version, the switches or a
    /// branch do not store.
    DataLoss,
}

/// Identifies a field by its names in the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldName {
    /// The name of the record type, file or section.
    pub type_name: &'static str,
    /// The name of the field.
    pub field_name: &'static str,
}

impl FieldName {
    /// The pseudo-field for the unknown tagged blocks of all types.
    pub const UNKNOWN_BLOCKS: Self = Self::new("", "#unknown");

    /// Creates the name of a field.
    pub const fn new(type_name: &'static str, field_name: &'static str) -> Self {
        Self { type_name, field_name }
    }
}

/// Identifies a field of [`Limits`](super::limits::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// `depth`.
    Depth,
    /// `string_bytes`.
    StringBytes,
    /// `list_elements`.
    ListElements,
    /// `sections`.
    Sections,
    /// `unpacked_bytes`.
    UnpackedBytes,
}

impl Error {
    /// Creates the error for data that exceeds `limit`.
    #[cold]
    pub fn limit_exceeded(limit: Limit, message: impl fmt::Display) -> Self {
        let kind = match limit {
            Limit::Depth => ErrorKind::TooDeep,
            _ => ErrorKind::TooLarge,
        };
        let mut error = Self::new(kind, message);
        error.0.limit = Some(limit);
        error
    }

    /// The configurable limit that the data exceeds, if that is the cause.
    pub fn limit(&self) -> Option<Limit> {
        self.0.limit
    }

    /// Creates the error for a value of `field` that cannot be stored.
    #[cold]
    pub(super) fn data_loss(field: FieldName, message: impl fmt::Display) -> Self {
        let mut error = Self::new(ErrorKind::DataLoss, message).within(field.field_name);
        error.0.lost_field = Some(field);
        error
    }

    /// The field whose value would be lost, if that is the cause.
    pub fn lost_field(&self) -> Option<FieldName> {
        self.0.lost_field
    }

    #[cold]
    pub(super) fn dangling_reference(index: u64, entry_count: u64) -> Self {
        let message = format!("refers to entry {index} of a table that has {entry_count} entries");
        Self::new(ErrorKind::BadReference, message)
    }

    /// Creates an error without a location.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(ErrorInner {
            kind,
            limit: None,
            lost_field: None,
            message: message.to_string(),
            offset: None,
            is_unpacked: false,
            section: None,
            tracked_path: String::new(),
            field_path: Vec::new(),
        }))
    }

    /// Creates the error for a version that is not in `accepted`.
    #[cold]
    pub fn unsupported_version(found: u64, accepted: &[u64]) -> Self {
        let accepted: Vec<_> = accepted.iter().map(u64::to_string).collect();
        let accepted = accepted.join(", ");
        Self::new(
            ErrorKind::UnsupportedVersion,
            format_args!("version {found} is not supported (supported: {accepted})"),
        )
    }

    /// Sets the byte offset.
    #[must_use]
    pub fn at(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    /// Sets the section name, unless it is already set. If `is_unpacked`, the offset is relative to
    /// the decompressed bytes of the section.
    #[must_use]
    pub fn in_section(mut self, section: Option<&'static str>, is_unpacked: bool) -> Self {
        if self.0.section.is_none() {
            self.0.section = section.map(Cow::Borrowed);
            self.0.is_unpacked = is_unpacked;
        }
        self
    }

    /// Replaces the section and the field path.
    pub(super) fn with_location(
        mut self,
        section: Option<String>,
        is_unpacked: bool,
        path: String,
    ) -> Self {
        (self.0.section, self.0.is_unpacked) = (section.map(Cow::Owned), is_unpacked);
        (self.0.tracked_path, self.0.field_path) = (path, Vec::new());
        self
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The description, without the location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The section that was being read or written.
    pub fn section(&self) -> Option<&str> {
        self.0.section.as_deref()
    }

    /// The offset in the file or, for a compressed section, in its decompressed bytes.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The field path, such as `lines[2].count`.
    pub fn path(&self) -> String {
        let segments = self.0.field_path.iter().rev().map(|segment| match segment {
            PathSegment::Field(name) => format!(".{name}"),
            PathSegment::Element(index) => format!("[{index}]"),
        });
        let path = segments.collect::<String>() + "." + &self.0.tracked_path;
        path.trim_matches('.').into()
    }

    /// Adds `shift` to the element index at the start of the field path.
    pub(super) fn shift_element(mut self, shift: usize) -> Self {
        if let Some(PathSegment::Element(index)) = self.0.field_path.last_mut() {
            *index += shift;
        }
        self
    }

    #[cold]
    fn push_segment(mut self, segment: PathSegment) -> Self {
        // In a deeply recursive record, only the innermost segments are useful.
        const MAX_PATH_SEGMENTS: usize = 24;
        // Unknown blocks are counted for a whole arena, so they belong to no field.
        let is_complete =
            self.0.section.is_some() || self.0.lost_field == Some(FieldName::UNKNOWN_BLOCKS);
        if self.0.field_path.len() < MAX_PATH_SEGMENTS && !is_complete {
            self.0.field_path.push(segment);
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let qualifier = if self.0.is_unpacked { "unpacked " } else { "" };
        let location = [
            self.section().map(|name| format!("section {name}")),
            self.offset().map(|offset| format!("{qualifier}offset {offset}")),
            Some(self.path()).filter(|path| !path.is_empty()).map(|path| format!("field {path}")),
        ];
        let location: Vec<_> = location.into_iter().flatten().collect();
        if !location.is_empty() {
            write!(f, "{}: ", location.join(", "))?;
        }
        f.write_str(self.message())
    }
}

/// Prints a human-readable message, because Rust uses `Debug` for an error that `main` returns.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// Extends the field path of an error as it propagates.
pub trait ErrorContext {
    /// Records that the error occurred in `field`.
    #[must_use]
    fn within(self, field: &'static str) -> Self;

    /// Records that the error occurred in list element `index`.
    #[must_use]
    fn within_element(self, index: usize) -> Self;
}

impl ErrorContext for Error {
    fn within(self, field: &'static str) -> Self {
        self.push_segment(PathSegment::Field(field))
    }

    fn within_element(self, index: usize) -> Self {
        self.push_segment(PathSegment::Element(index))
    }
}

impl<T> ErrorContext for Result<T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn within(self, field: &'static str) -> Self {
        self.map_err(|error| error.push_segment(PathSegment::Field(field)))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn within_element(self, index: usize) -> Self {
        self.map_err(|error| error.push_segment(PathSegment::Element(index)))
    }
}
