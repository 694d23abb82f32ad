//! Bounds what a compressed file may expand to, relative to its size. zlib compresses up to 1,032
//! times, and a decoded row takes many times its encoded size.

use bytes::Bytes;
use sampleprof_runtime::codec::{Limit, Limits};

use super::options::ReadOptions;
use crate::codecs::llvm::{ExtBinary, Scope};
use crate::error::Error;

const MIN_UNPACKED_BYTES: u64 = 32 << 20;
/// The number of unpacked bytes that permit one list element or row.
const BYTES_PER_ELEMENT: u64 = 16;

/// Returns the limits of `options`, lowered to what a file of `file_size` bytes may expand to.
pub(crate) fn derive_limits(options: &ReadOptions, file_size: usize) -> Limits {
    Limits {
        unpacked_bytes: compute_max_bytes(options, file_size).min(options.limits.unpacked_bytes),
        list_elements: compute_max_elements(options, file_size).min(options.limits.list_elements),
        ..options.limits
    }
}

/// Returns the maximum length of a list, and the maximum number of rows in compressed sections.
pub(super) fn compute_max_elements(options: &ReadOptions, file_size: usize) -> u32 {
    let elements = compute_max_bytes(options, file_size) / BYTES_PER_ELEMENT;
    elements.max(file_size as u64).try_into().unwrap_or(u32::MAX)
}

fn compute_max_bytes(options: &ReadOptions, file_size: usize) -> u64 {
    MIN_UNPACKED_BYTES.max((file_size as u64).saturating_mul(options.max_expansion))
}

/// Restates `error` in terms of the expansion limit, if that is what lowered the exceeded limit.
pub(super) fn explain_error(error: Error, bytes: &Bytes, options: &ReadOptions) -> Error {
    let derived = derive_limits(options, bytes.len());
    match error.limit() {
        Some(Limit::UnpackedBytes) => {
            if let Err(error) =
                ExtBinary::read_with(bytes.clone(), Scope::default(), &options.limits)
            {
                return error.into();
            }
        }
        Some(Limit::ListElements) if derived.list_elements < options.limits.list_elements => {}
        _ => return error,
    }
    Error::ExpansionLimit {
        ratio: options.max_expansion,
        input_size: bytes.len() as u64,
        description: error.to_string(),
    }
}
