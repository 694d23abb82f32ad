//! Resolves integer types and checks the ranges of literals.

use super::context::Lowerer;
use crate::ast::{Name, Number};
use crate::diagnostic::Fault;
use crate::plan::{Encoding, Int};

pub(super) const INT_TYPE_NAMES: &[&str] = &[
    "u8", "u16", "u32", "u64", "u16le", "u32le", "u64le", "u16be", "u32be", "u64be", "uleb8",
    "uleb16", "uleb32", "uleb64",
];

const INT_TYPES_HELP: &str =
    "the integer types are `u8` to `u64`, `u16le` to `u64be`, and `uleb8` to `uleb64`";

/// Returns the help for an unknown `name` that resembles a numeric type. The help suggests another
/// type only if the names differ just in case, because any other type has a different encoding.
pub(super) fn explain_numeric_type(name: &str) -> Option<String> {
    let name = name.to_ascii_lowercase();
    if is_int_type(&name) {
        return Some(format!("did you mean `{name}`?"));
    }
    let prefix = name.split(|character: char| character.is_ascii_digit()).next()?;
    let category = match prefix {
        "i" | "s" | "int" | "sint" | "sleb" | "ileb" | "zigzag" => "signed integers",
        "f" | "bf" | "float" | "double" => "floating-point numbers",
        "u" | "uint" | "uleb" | "leb" | "varint" => return Some(INT_TYPES_HELP.to_owned()),
        _ => return None,
    };
    Some(format!("the language cannot express {category} yet"))
}

pub(super) fn is_int_type(name: &str) -> bool {
    INT_TYPE_NAMES.contains(&name)
}

impl Lowerer<'_> {
    pub(super) fn resolve_int(&mut self, name: &Name) -> Option<Int> {
        let text = name.value.as_str();
        if !is_int_type(text) {
            let error = Fault::UnknownType.at(name.span, format!("unknown integer type `{text}`"));
            let help = explain_numeric_type(text).unwrap_or_else(|| INT_TYPES_HELP.to_owned());
            return self.fail(error.with_help(help));
        }
        let bits = text.trim_matches(char::is_alphabetic).parse().ok()?;
        let encoding = match text {
            _ if text.starts_with("uleb") => Encoding::Uleb,
            _ if text.ends_with("be") => Encoding::Big,
            _ if text.ends_with("le") || bits == 8 => Encoding::Little,
            _ => self.byte_order.map_or(Encoding::Little, Encoding::Switched),
        };
        Some(Int { bits, encoding })
    }

    /// Resolves an integer type that must have a fixed width. `description` is the subject of the
    /// error message, such as "a measure".
    pub(super) fn resolve_fixed_int(&mut self, name: &Name, description: &str) -> Option<Int> {
        let int = self.resolve_int(name)?;
        if int.fixed_width().is_none() {
            let error =
                Fault::WrongInt.at(name.span, format!("{description} must have a fixed width"));
            let help = format!("the language cannot express {description} as a varint yet");
            return self.fail(error.with_help(help));
        }
        Some(int)
    }

    pub(super) fn check_fits(&mut self, number: Number, int: Int) -> Option<u64> {
        if number.value > int.max_value() {
            let message = format!("{number} does not fit in {} bits", int.bits);
            let label = format!("the maximum is {}", int.max_value());
            return self.fail(Fault::OutOfRange.at(number.span, message).with_label(label));
        }
        Some(number.value)
    }

    /// Checks that a size or count is at least `minimum`, and is representable in every target
    /// language.
    pub(super) fn check_size(&mut self, number: Number, minimum: u64) -> Option<u64> {
        const MAXIMUM: u64 = i32::MAX as u64;
        if !(minimum..=MAXIMUM).contains(&number.value) {
            let message = format!("{number} is outside the range {minimum}..{MAXIMUM}");
            return self.fail(Fault::OutOfRange.at(number.span, message));
        }
        Some(number.value)
    }
}
