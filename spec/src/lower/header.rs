//! Lowers the statements that identify a file: `magic` and `version`.

use super::statement::PlanBuilder;
use super::symbols::check_single_use;
use crate::ast::{self, Magic, Name, Number, VersionRange};
use crate::diagnostic::Fault;
use crate::plan::{Encoding, Int, Step};
use crate::source::Span;

impl PlanBuilder<'_, '_> {
    pub(super) fn lower_magic(&mut self, magic: &Magic, span: Span) -> Option<Step> {
        let (type_name, value, either_order) = match magic {
            Magic::Bytes(bytes) if bytes.is_empty() => {
                return self
                    .fail(Fault::AmbiguousMagic.at(span, "magic must have at least one byte"));
            }
            Magic::Bytes(bytes) => {
                return Some(Step::Magic { bytes: bytes.clone(), swapped: None });
            }
            Magic::Number { int, value, either_order } => (int, *value, *either_order),
        };
        let int = self.lowerer.resolve_int(type_name)?;
        let bytes = encode_magic(self.lowerer.check_fits(value, int)?, int);
        if !either_order {
            return Some(Step::Magic { bytes, swapped: None });
        }
        let Encoding::Switched(switch) = int.encoding else {
            let message = "`either order` requires `u16`, `u32` or `u64`";
            return self.fail(Fault::WrongInt.at(type_name.span, message));
        };
        let swapped: Vec<u8> = bytes.iter().rev().copied().collect();
        if swapped == bytes {
            let message = "magic is identical in both byte orders";
            return self.fail(Fault::AmbiguousMagic.at(value.span, message));
        }
        Some(Step::Magic { bytes, swapped: Some((swapped, switch)) })
    }

    pub(super) fn lower_version(
        &mut self,
        int: &Name,
        range: Option<ast::Range>,
        span: Span,
    ) -> Option<Step> {
        check_single_use(
            &mut self.version_span,
            span,
            "`version` statement per file",
            self.lowerer.sink,
        );
        if self.lowerer.spec.versions.is_empty() {
            let error = Fault::Missing.at(span, "the spec declares no versions");
            return self.fail(error.with_help("list them in `versions { ... }`"));
        }
        let (since, until) = range.unzip();
        let accepted = self.lowerer.lower_version_range(VersionRange { since, until });
        let (int, accepted) = (self.lowerer.resolve_int(int)?, accepted?);
        self.lowerer.check_fits(Number { value: *accepted.iter().max()?, span }, int)?;
        Some(Step::Version { int, accepted })
    }
}

/// Encodes a magic number, as little endian if both byte orders are accepted.
fn encode_magic(value: u64, int: Int) -> Vec<u8> {
    let width = usize::from(int.bits / 8);
    match int.encoding {
        Encoding::Little | Encoding::Switched(_) => value.to_le_bytes()[..width].to_vec(),
        Encoding::Big => value.to_be_bytes()[8 - width..].to_vec(),
        Encoding::Uleb => {
            std::iter::successors(Some(value), |rest| (*rest > 0x7f).then_some(rest >> 7))
                .map(|rest| (rest & 0x7f) as u8 | u8::from(rest > 0x7f) << 7)
                .collect()
        }
    }
}
