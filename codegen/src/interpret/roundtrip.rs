//! Checks whether decoding and encoding a file reproduces its bytes.

use std::fmt;

use super::error::{EncodeError, Error};
use super::interpreter::Interpreter;
use super::writer::Loss;

/// The first difference between a file and its rewritten form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The first offset at which the bytes differ, or at which only one of the files ends.
    pub offset: u64,
    /// The byte of the original file, or `None` at its end.
    pub original_byte: Option<u8>,
    /// The byte of the rewritten file, or `None` at its end.
    pub rewritten_byte: Option<u8>,
    /// The section that contains the offset in the original file.
    pub section: Option<String>,
    /// The field path at the offset in the original file, as in [`Event::path`](super::Event::path).
    /// It is `#data` inside compressed data, and `None` if no field contains the offset.
    pub path: Option<String>,
    /// Whether both files decode to the same JSON, so that only their encodings differ.
    pub has_equal_values: bool,
    /// What the writer omitted.
    pub losses: Vec<Loss>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_byte =
            |byte: Option<u8>| byte.map_or("end of file".to_owned(), |byte| format!("{byte:#04x}"));
        write!(f, "differs at offset {}", self.offset)?;
        self.section.iter().try_for_each(|section| write!(f, ", section {section}"))?;
        match &self.path {
            Some(path) => write!(f, ", field {path}")?,
            None => f.write_str(", outside any field")?,
        }
        let [original, rewritten] = [self.original_byte, self.rewritten_byte].map(format_byte);
        let values = if self.has_equal_values { "are equal" } else { "differ too" };
        write!(f, ": {original} is rewritten as {rewritten}; the decoded values {values}")
    }
}

/// An error of [`Interpreter::check_roundtrip`].
#[derive(Debug)]
pub enum RoundtripError {
    /// The file does not conform to the spec.
    Decode(Error),
    /// The file decodes, but the writer rejects its values.
    Encode(Box<EncodeError>),
}

impl fmt::Display for RoundtripError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RoundtripError::Decode(error) => error.fmt(f),
            RoundtripError::Encode(error) => write!(f, "cannot rewrite the file: {error}"),
        }
    }
}

impl std::error::Error for RoundtripError {}

impl Interpreter<'_> {
    /// Decodes `bytes` and encodes the result, allowing loss. Returns `None` if that reproduces
    /// `bytes`.
    ///
    /// # Errors
    /// If decoding or encoding fails.
    pub fn check_roundtrip(&self, bytes: &[u8]) -> Result<Option<Difference>, RoundtripError> {
        let json = self.decode(bytes).map_err(RoundtripError::Decode)?;
        let rewritten = self.encode(&json, true).map_err(RoundtripError::Encode)?;
        if rewritten.bytes == bytes {
            return Ok(None);
        }
        let offset = bytes.iter().zip(&rewritten.bytes).take_while(|(old, new)| old == new).count();
        let (section, path) =
            self.locate_offset(bytes, offset as u64).map_err(RoundtripError::Decode)?;
        Ok(Some(Difference {
            offset: offset as u64,
            original_byte: bytes.get(offset).copied(),
            rewritten_byte: rewritten.bytes.get(offset).copied(),
            section,
            path,
            has_equal_values: self.decode(&rewritten.bytes).is_ok_and(|other| other == json),
            losses: rewritten.losses,
        }))
    }

    /// Returns the section and the field path of the first event that contains `offset`.
    fn locate_offset(
        &self,
        bytes: &[u8],
        offset: u64,
    ) -> Result<(Option<String>, Option<String>), Error> {
        let mut location = (None, None);
        self.events(bytes, |event| {
            let has_file_offset = event.section.is_none_or(|section| !section.unpacked);
            let range = event.offset..event.offset + event.bytes.len() as u64;
            if location.1.is_none() && has_file_offset && range.contains(&offset) {
                let section = event.section.map(|section| section.name.clone());
                location = (section, Some(event.path.to_owned()));
            }
            Ok(())
        })?;
        Ok(location)
    }
}
