//! The text format.
//!
//! ```text
//! NAME:TOTAL:HEAD             or, with contexts, [main:3 @ parse:1.2 @ scan]:TOTAL:HEAD
//!  # sampleprof: FLAG...      under the first header, for flags that cannot be inferred
//!  LINE.DISCRIMINATOR: COUNT TARGET:COUNT...
//!  LINE.DISCRIMINATOR: vtables TYPE:COUNT...
//!  LINE.DISCRIMINATOR: INLINEE:TOTAL
//!   ...                       the inlinee's own lines, one space deeper
//!  !CFGChecksum: NUMBER
//!  !Attributes: NUMBER
//!  !Flat
//! ```
//!
//! A name that is known only by hash is written in decimal.

mod flags_comment;
mod grammar;
mod name_syntax;
mod parser;
mod read;
mod write;

pub(crate) use grammar::{is_sample_line, parse_context};
pub(crate) use name_syntax::{parse_hash_name, parse_or_compute_hash};
pub(crate) use read::{is_text_profile, read_text};
pub(crate) use write::{TextOptions, write_text};
