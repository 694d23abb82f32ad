//! The fixed-column tables of `llvm-profdata`, which scripts split by position.

use std::io::{self, Write};

/// Writes `cells` at the offsets in `columns`, with one space after a cell that overflows.
pub(crate) fn write_row<const N: usize>(
    out: &mut dyn Write,
    columns: [usize; N],
    cells: [&[u8]; N],
) -> io::Result<()> {
    let mut line = Vec::new();
    for (column, cell) in columns.into_iter().zip(cells) {
        line.resize(column.max(line.len() + usize::from(!line.is_empty())), b' ');
        line.extend_from_slice(cell);
    }
    line.push(b'\n');
    out.write_all(&line)
}

/// `numerator / denominator`, or 0 if `denominator` is 0.
#[inline]
pub(crate) fn ratio(numerator: impl Into<u128>, denominator: impl Into<u128>) -> f64 {
    match denominator.into() {
        0 => 0.0,
        denominator => numerator.into() as f64 / denominator as f64,
    }
}
