//! File input and output. The path `-` is standard input or output.

mod contents;
pub(crate) mod lists;
mod output;
#[cfg(target_os = "linux")]
mod sparse;
mod symbol_list;
mod walk;

pub(crate) use contents::{FileContents, PREFIX_BYTES, read_file};
pub(crate) use lists::{BYTE_ORDER_MARK, split_with_offsets, strip_byte_order_mark};
pub use output::replace_file;
pub(crate) use symbol_list::parse_symbol_list;
pub(crate) use walk::walk_directory;
