//! Errors of the interpreter.

use std::{fmt, io};

use sampleprof_codec_runtime::codec::{self, ErrorKind};
use sampleprof_spec::program;

use super::event::SectionRef;

/// Bytes that do not conform to the spec.
#[derive(Clone, Debug)]
pub struct DecodeError {
    /// The category of the error.
    pub kind: ErrorKind,
    /// The description, without the location.
    pub message: String,
    /// The section that contains the error.
    pub section: Option<SectionRef>,
    /// The offset, as in [`Event::offset`](super::event::Event::offset).
    pub offset: u64,
    /// The field path, as in [`Event::path`](super::event::Event::path).
    pub path: String,
}

/// JSON that does not describe a file of the spec, or a value that the format cannot store.
#[derive(Clone, Debug)]
pub struct EncodeError {
    /// The category of the error. JSON of the wrong shape is `Malformed`.
    pub kind: program::ErrorKind,
    /// The description, without the location.
    pub message: String,
    /// The name of the section that contains the error.
    pub section: Option<String>,
    /// The field path.
    pub path: String,
}

/// Each error kind of a program, with the same kind in the runtime.
const ERROR_KINDS: [(program::ErrorKind, ErrorKind); 8] = [
    (program::ErrorKind::OutOfRange, ErrorKind::OutOfRange),
    (program::ErrorKind::UnsupportedVersion, ErrorKind::UnsupportedVersion),
    (program::ErrorKind::BadReference, ErrorKind::BadReference),
    (program::ErrorKind::DuplicateBlock, ErrorKind::DuplicateBlock),
    (program::ErrorKind::TooDeep, ErrorKind::TooDeep),
    (program::ErrorKind::TooLarge, ErrorKind::TooLarge),
    (program::ErrorKind::Malformed, ErrorKind::Malformed),
    (program::ErrorKind::DataLoss, ErrorKind::DataLoss),
];

pub(super) fn convert_error_kind(kind: program::ErrorKind) -> ErrorKind {
    ERROR_KINDS.iter().find(|pair| pair.0 == kind).expect("`ERROR_KINDS` has every kind").1
}

impl EncodeError {
    /// Converts an error of the runtime's writer.
    pub(super) fn from_runtime(error: &codec::Error) -> Self {
        let pair = ERROR_KINDS.iter().find(|pair| pair.1 == error.kind());
        EncodeError {
            kind: pair.map_or(program::ErrorKind::Malformed, |pair| pair.0),
            message: error.message().to_owned(),
            section: error.section().map(str::to_owned),
            path: error.path(),
        }
    }
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.section, self.path.as_str()) {
            (None, "") => {}
            (None, path) => write!(f, "field {path}: ")?,
            (Some(section), "") => write!(f, "section {section}: ")?,
            (Some(section), path) => write!(f, "section {section}, field {path}: ")?,
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for EncodeError {}

/// An error of the interpreter.
#[derive(Debug)]
pub enum Error {
    /// The file does not conform to the spec.
    Decode(Box<DecodeError>),
    /// The observer or the output failed.
    Io(io::Error),
    /// The file is valid, but no data matches the section and record filters.
    NothingSelected,
    /// The spec does not define a requested name. The payload is the message.
    UnknownName(String),
}

impl DecodeError {
    /// The kind as it appears in JSON, such as `bad_reference`.
    pub fn kind_name(&self) -> String {
        heck::AsSnakeCase(format!("{:?}", self.kind)).to_string()
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(SectionRef { name, unpacked, .. }) = &self.section {
            write!(f, "section {name}, {}", if *unpacked { "unpacked " } else { "" })?;
        }
        write!(f, "offset {}", self.offset)?;
        if !self.path.is_empty() {
            write!(f, ", field {}", self.path)?;
        }
        write!(f, ": {}", self.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Decode(error) => error.fmt(f),
            Error::Io(error) => error.fmt(f),
            Error::UnknownName(message) => f.write_str(message),
            Error::NothingSelected => {
                f.write_str("the file has no such section or record, or it is empty")
            }
        }
    }
}

impl std::error::Error for Error {}
