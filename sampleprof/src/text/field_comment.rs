//! The comment that stores an [extra field](ExtraFields), such as `# sampleprof-field: Line.cycles=7`.
//!
//! It follows the line of its record. A field of `Target` has one value for each target of that line.

use itertools::Itertools;

use super::grammar::{ParseErrorMessage, parse_number};
use crate::codecs::ExtraFields;
use crate::display::primitives::print_spaces;

const PREFIX: &str = "# sampleprof-field:";

/// Prints a comment for each extra field that is nonzero in one of `rows`.
#[inline]
pub(super) fn print_field_comments<R: ExtraFields>(rows: &[R], indent: usize, out: &mut Vec<u8>) {
    for (index, rule) in R::RULES.iter().enumerate() {
        let mut values = rows.iter().map(|row| row.get_extra_value(index));
        if values.clone().any(|value| value != 0) {
            print_spaces(indent, out);
            out.extend(format!("{PREFIX} {}={}\n", rule.name, values.join(",")).bytes());
        }
    }
}

/// A parsed comment.
pub(super) struct FieldComment<'a> {
    name: &'a [u8],
    values: Vec<u64>,
}

impl<'a> FieldComment<'a> {
    /// Returns `None` if `comment` is an ordinary comment.
    pub fn parse(comment: &'a [u8]) -> Result<Option<Self>, ParseErrorMessage> {
        let Some(text) = comment.strip_prefix(PREFIX.as_bytes()) else {
            return Ok(None);
        };
        let mut parts = text.splitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii);
        let (name, values) =
            parts.next_tuple().ok_or(format!("expected `RECORD.FIELD=VALUE` after `{PREFIX}`"))?;
        let values = values.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).map(parse_number);
        Ok(Some(Self { name, values: values.try_collect()? }))
    }

    /// Sets the field in `rows`, which the preceding line defined. Returns `false` if the comment
    /// names no field of `R`.
    pub fn apply_to<R: ExtraFields>(&self, rows: &mut [R]) -> Result<bool, ParseErrorMessage> {
        let Some((index, rule)) = R::RULES.iter().find_position(|r| r.name.as_bytes() == self.name)
        else {
            return Ok(false);
        };
        if rows.len() != self.values.len() {
            let (name, expected, found) = (rule.name, rows.len(), self.values.len());
            return Err(format!("expected {expected} values of `{name}` here, but found {found}"));
        }
        let fields = rows.iter_mut().filter_map(|row| row.extra_values_mut().nth(index));
        fields.zip(&self.values).for_each(|(field, &value)| *field = value);
        Ok(true)
    }

    pub fn format_unknown_field(&self) -> ParseErrorMessage {
        let name = String::from_utf8_lossy(self.name);
        format!("`{name}` is not a field that this version of sampleprof supports")
    }
}
