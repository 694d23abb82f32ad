//! The state and the primitives that reading and writing share.

use std::fmt::Write;

use crate::codec::error::Result;
use crate::codec::limits::{Limits, depth_limit_error};

/// The properties of a file that conditions test, and the field path and depth of the current
/// value.
#[derive(Clone, Debug)]
pub struct State {
    /// The resource limits.
    pub limits: Limits,
    /// The version of the file.
    pub version: u64,
    /// The byte order that the magic selects.
    pub is_big_endian: bool,
    /// The value of each switch of the spec.
    pub switches: Vec<bool>,
    /// The group of the current section, or 0.
    pub group: u64,
    /// The path of the current value.
    pub path: FieldPath,
    /// The nesting depth of recursive records.
    depth: u32,
}

impl State {
    /// Creates the state at the start of a little-endian file.
    pub fn new(limits: Limits, version: u64, switches: Vec<bool>) -> Self {
        let path = FieldPath::default();
        Self { limits, version, is_big_endian: false, switches, group: 0, path, depth: 0 }
    }

    /// Increments the nesting depth. Fails, without a location, if the depth is at its limit.
    pub fn enter_record(&mut self) -> Result<()> {
        if self.depth == self.limits.depth {
            return Err(depth_limit_error(self.depth));
        }
        self.depth += 1;
        Ok(())
    }

    /// Undoes [`enter_record`](Self::enter_record).
    pub fn leave_record(&mut self) {
        self.depth -= 1;
    }
}

/// The path of the current value, such as `lines[2].count`. A segment is removed only after
/// success, so after a failure the path locates the error.
#[derive(Clone, Debug, Default)]
pub struct FieldPath {
    text: String,
    /// The length of `text` before each segment.
    lengths: Vec<usize>,
    /// The index of the most recently entered element.
    pub element_index: u64,
}

impl FieldPath {
    /// Appends the segment `name`, which may be empty.
    pub fn push(&mut self, name: &str) {
        self.lengths.push(self.text.len());
        if !name.is_empty() {
            self.text.push('.');
            self.text.push_str(name);
        }
    }

    /// Appends `name[index]` as one segment.
    pub fn push_element(&mut self, name: &str, index: u64) {
        self.push(name);
        self.element_index = index;
        write!(self.text, "[{index}]").expect("writing to a String cannot fail");
    }

    /// Removes the last segment.
    pub fn pop(&mut self) {
        self.truncate(self.segment_count().saturating_sub(1));
    }

    /// The number of segments.
    pub fn segment_count(&self) -> usize {
        self.lengths.len()
    }

    /// Keeps only the first `segment_count` segments.
    pub fn truncate(&mut self, segment_count: usize) {
        if let Some(&length) = self.lengths.get(segment_count) {
            self.text.truncate(length);
            self.lengths.truncate(segment_count);
        }
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        self.text.trim_start_matches('.')
    }

    /// Returns the text of the path followed by the segment `name`.
    pub fn join(&self, name: &str) -> String {
        let mut path = self.clone();
        path.push(name);
        path.as_str().to_owned()
    }
}
