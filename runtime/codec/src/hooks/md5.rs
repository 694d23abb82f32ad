//! Names as 64-bit MD5 hashes.

/// Returns the first 8 bytes of the MD5 digest of `text` as a little-endian integer.
///
/// ```
/// assert_eq!(sampleprof_codec_runtime::hooks::md5::digest(b"main"), 15822663052811949562);
/// ```
pub fn digest(text: &[u8]) -> u64 {
    u128::from_le_bytes(md5::compute(text).0) as u64
}
