//! Executes the [programs](sampleprof_spec::program) of a spec without generated code: describes
//! every byte of a file, decodes it to JSON, and encodes that JSON.
//!
//! The interpreter reads through the runtime's cursor, so it accepts and rejects the same inputs as
//! generated Rust. There is one difference: if a size exceeds the remaining bytes, it decodes those
//! bytes before it fails, so that all the data in a truncated file is shown.
//!
//! ```
//! use sampleprof_codegen::interpret::Interpreter;
//!
//! let spec = sampleprof_spec::compile_str("a.spec", "file A { sizes: list[u8] of u16 }")?.spec;
//! let mut seen = Vec::new();
//! Interpreter::new(&spec).events(&[1, 7, 0], |event| {
//!     seen.push(format!("{} {} {}", event.offset, event.path, event.value));
//!     Ok(())
//! })?;
//! assert_eq!(seen, ["0 sizes.#count 1", "1 sizes[0] 7"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod document;
mod dump;
mod error;
mod event;
mod interpreter;
mod json;
mod machine;
mod reader;
mod roundtrip;
mod state;
mod value;
mod writer;

use std::ops::Range;
use std::{io, iter};

pub use sampleprof_codec_runtime::codec::{ErrorKind, Limits};
use sampleprof_spec::ir::SwitchId;
use sampleprof_spec::program::lower_reader;

pub use document::{EncodeOptions, TextError, format_json};
pub use dump::Style;
pub use error::{DecodeError, EncodeError, Error};
pub use event::{Event, SectionRef};
pub use interpreter::Interpreter;
use json::JsonParser;
pub use json::MAX_JSON_DEPTH;
use reader::Reader;
pub use roundtrip::{Difference, RoundtripError};
pub use value::Value;
pub use writer::{Encoded, Loss};

impl Interpreter<'_> {
    /// Calls `observer` for every part of the file, in read order.
    ///
    /// # Errors
    /// At the first decode error or error from `observer`, or if the filters match nothing.
    ///
    /// # Panics
    /// May panic if `file`, `options` or `section` belongs to another spec.
    pub fn events(
        &self,
        bytes: &[u8],
        observer: impl FnMut(&Event<'_>) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.visit_concatenated(bytes, iter::once(0..bytes.len()), observer)
    }

    fn visit_concatenated(
        &self,
        bytes: &[u8],
        files: impl IntoIterator<Item = Range<usize>>,
        mut observer: impl FnMut(&Event<'_>) -> io::Result<()>,
    ) -> Result<(), Error> {
        let is_filtered = self.section.is_some() || self.record.is_some();
        let program = lower_reader(self.spec);
        let (mut has_events, mut end) = (false, 0);
        // The final `None` handles padding after the last file.
        for file in files.into_iter().map(Some).chain([None]) {
            let start = file.as_ref().map_or(bytes.len(), |file| file.start);
            if start > end && !is_filtered {
                observer(&Event::padding(bytes, end..start)).map_err(Error::Io)?;
            }
            let Some(file) = file else { break };
            end = file.end;
            let to_outer_offset = |section_ref: Option<&SectionRef>, offset| match section_ref {
                Some(SectionRef { unpacked: true, .. }) => offset,
                _ => start as u64 + offset,
            };
            let mut observer = |event: &Event<'_>| {
                has_events = true;
                let offset = to_outer_offset(event.section, event.offset);
                observer(&Event { offset, ..*event })
            };
            let mut result = Reader::new(self, &program, &bytes[file], Some(&mut observer)).run();
            if let Err(Error::Decode(error)) = &mut result {
                error.offset = to_outer_offset(error.section.as_ref(), error.offset);
            }
            result?;
        }
        if is_filtered && !has_events { Err(Error::NothingSelected) } else { Ok(()) }
    }

    /// Decodes the whole file into an object with `version`, `fields` and `sections`. Each section
    /// of a known kind has `section` (its name), `flags` and `fields`.
    ///
    /// # Errors
    /// At the first decode error.
    ///
    /// # Panics
    /// May panic if `file`, `options` or `section` belongs to another spec.
    pub fn decode_to_json(&self, bytes: &[u8]) -> Result<serde_json::Value, Error> {
        self.decode_file(bytes, false)
    }

    /// Like [`decode_to_json`](Self::decode_to_json), and adds everything else that
    /// [`encode`](Self::encode) needs: the kind of file, the options, the byte order, the count of
    /// unknown tagged blocks, the order of the section contents, and unknown sections.
    ///
    /// # Errors
    /// At the first decode error.
    ///
    /// # Panics
    /// May panic if `file`, `options` or `section` belongs to another spec.
    pub fn decode(&self, bytes: &[u8]) -> Result<serde_json::Value, Error> {
        self.decode_file(bytes, true)
    }

    fn decode_file(&self, bytes: &[u8], is_lossless: bool) -> Result<serde_json::Value, Error> {
        let program = lower_reader(self.spec);
        let mut reader = Reader::new(self, &program, bytes, None);
        reader.builds_values = true;
        reader.run()?.to_json(self.spec, is_lossless)
    }

    /// Encodes the JSON that [`decode`](Self::decode) returns. Missing keys have their default
    /// values, or those of [`file`](Self::file) and [`options`](Self::options). With `allow_loss`,
    /// values that cannot be stored under the file's conditions are omitted and listed.
    ///
    /// # Errors
    /// If `json` does not describe a file of the spec, or the format cannot store one of its values.
    pub fn encode(
        &self,
        json: &serde_json::Value,
        allow_loss: bool,
    ) -> Result<Encoded, Box<EncodeError>> {
        let file = JsonParser::parse_file(self, json)?;
        writer::write_file(self.spec, &file, self.limits, allow_loss)
    }

    /// If `bytes` does not decode with the current options, enables and returns the first option
    /// with which `bytes` decodes.
    pub fn find_option(&mut self, bytes: &[u8]) -> Option<SwitchId> {
        let program = lower_reader(self.spec);
        let decodes_with = |option: Option<SwitchId>| {
            let options = self.options.iter().copied().chain(option).collect();
            let unfiltered = Interpreter { options, section: None, record: None, ..*self };
            Reader::new(&unfiltered, &program, bytes, None).run().is_ok()
        };
        if self.spec.options().next().is_none() || decodes_with(None) {
            return None;
        }
        let found = self.spec.options().find(|&option| decodes_with(Some(option)))?;
        self.options.push(found);
        Some(found)
    }
}
