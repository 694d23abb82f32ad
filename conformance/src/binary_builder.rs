//! Builds ext-binary files byte by byte, independently of the code under test.

/// The section kind of the profile summary.
pub const SUMMARY_SECTION: u64 = 1;
/// The section kind of the name table.
pub const NAME_SECTION: u64 = 2;
/// The section kind of the symbol list.
pub const SYMBOL_SECTION: u64 = 3;
/// The section kind of the offset table.
pub const OFFSET_SECTION: u64 = 4;
/// The section kind of function metadata: checksums and attributes.
pub const METADATA_SECTION: u64 = 5;
/// The section kind of the context table.
pub const CONTEXT_SECTION: u64 = 6;
/// The section kind of function profiles.
pub const PROFILE_SECTION: u64 = 32;

/// The flag of a compressed section.
pub const COMPRESSED_FLAG: u64 = 1;
/// The flag of a metadata section that contains probe checksums.
pub const CHECKSUM_FLAG: u64 = 1 << 32;

/// A section's kind, flags and bytes.
pub type Section = (u64, u64, Vec<u8>);

/// Builds a file from `sections`.
pub fn build_file(sections: &[Section]) -> Vec<u8> {
    build_file_with_repeats(sections, 1)
}

/// Builds a file whose section header table lists each section `repeat_count` times.
pub fn build_file_with_repeats(sections: &[Section], repeat_count: usize) -> Vec<u8> {
    let mut offset = encode_file_header(&vec![[0; 4]; sections.len() * repeat_count]).len() as u64;
    let (mut entries, mut contents) = (Vec::new(), Vec::new());
    for (kind, flags, bytes) in sections {
        entries.extend(vec![[*kind, *flags, offset, bytes.len() as u64]; repeat_count]);
        offset += bytes.len() as u64;
        contents.extend(bytes);
    }
    [encode_file_header(&entries), contents].concat()
}

/// Encodes the magic, the version and the section header table. Each of `entries` is a kind, flags,
/// an offset and a size.
pub fn encode_file_header(entries: &[[u64; 4]]) -> Vec<u8> {
    let mut bytes = encode_varints(&[u64::from_be_bytes(*b"SPROF42\x04"), 103]);
    let entry_count = [entries.len() as u64];
    let words = entry_count.iter().chain(entries.as_flattened());
    bytes.extend(words.flat_map(|word| word.to_le_bytes()));
    bytes
}

/// Builds a name table section.
pub fn build_name_table(names: &[&str]) -> Section {
    let mut bytes = encode_varints(&[names.len() as u64]);
    bytes.extend(names.iter().flat_map(|name| name.bytes().chain([0])));
    (NAME_SECTION, 0, bytes)
}

/// Builds a profile section from the values of its varints.
pub fn build_profile_section(values: &[u64]) -> Section {
    (PROFILE_SECTION, 0, encode_varints(values))
}

/// Builds a file with the names `f` and `g`, a profile section of `values`, and no other section.
pub fn build_minimal_file(values: &[u64]) -> Vec<u8> {
    build_file(&[build_name_table(&["f", "g"]), build_profile_section(values)])
}

/// Encodes `values` as ULEB128.
pub fn encode_varints(values: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(mut value) in values {
        while value >= 0x80 {
            bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        bytes.push(value as u8);
    }
    bytes
}
