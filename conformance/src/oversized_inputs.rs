//! Profiles that exceed resource limits, most of them with a small file size.

use sampleprof_runtime::hooks::zlib;

use crate::binary_builder::{
    CHECKSUM_FLAG, COMPRESSED_FLAG, CONTEXT_SECTION, METADATA_SECTION, NAME_SECTION,
    OFFSET_SECTION, SYMBOL_SECTION, build_file, build_file_with_repeats, build_minimal_file,
    build_name_table, build_profile_section, encode_varints,
};

/// Builds ext-binary files that every reader must reject. Each tuple is a case name, the file
/// contents and a substring of the expected error message.
pub fn build_oversized_files() -> Vec<(&'static str, Vec<u8>, &'static str)> {
    let deep = [&[0, 0, 1, 0][..], &[1, 1, 0, 0, 1, 0].repeat(100_000), &[0]].concat();
    let many_lines = [0, 0, 1, u32::MAX.into()];
    let many_names = build_file(&[(NAME_SECTION, 0, encode_varints(&[1 << 31]))]);
    let many_sections = build_file_with_repeats(&[(SYMBOL_SECTION, 0, b"f\0".into())], 257);
    let compressed_zeros = zlib::pack(&[0; 1 << 10]);
    let build_payload = |declared_size| {
        [encode_varints(&[declared_size, compressed_zeros.len() as u64]), compressed_zeros.clone()]
            .concat()
    };
    let build_symbol_lists = |declared_size, repeat_count| {
        build_file_with_repeats(
            &[(SYMBOL_SECTION, COMPRESSED_FLAG, build_payload(declared_size))],
            repeat_count,
        )
    };
    vec![
        ("deep", build_minimal_file(&deep), "nest deeper"),
        ("lines", build_minimal_file(&many_lines), "truncated"),
        ("names", many_names, "names"),
        ("long", build_file(&[build_name_table(&[&"f".repeat(17 << 20)])]), "limit of 16777216"),
        ("sections", many_sections, "limit of 256"),
        ("large", build_symbol_lists(17 << 30, 1), "limit of 17179869184"),
        ("repeated", build_symbol_lists(1 << 30, 256), "limit of 17179869184"),
        ("false-claim", build_symbol_lists(15 << 30, 1), "unpack"),
    ]
}

/// Builds a file that repeats the function `f` and its metadata entry. `functions` and `metadata`
/// are each `[repeat_count, inlinee_count]`. Every checksum is 7.
pub fn build_repeated_function(functions: [usize; 2], metadata: [usize; 2]) -> Vec<u8> {
    let repeat_record =
        |header: &[u64], inlinee: &[u64], [repeat_count, inlinee_count]: [usize; 2]| {
            let record = [header, &[inlinee_count as u64], &inlinee.repeat(inlinee_count)];
            record.concat().repeat(repeat_count)
        };
    let functions = repeat_record(&[0, 0, 1, 0], &[1, 0, 0, 1, 0, 0], functions);
    let metadata = repeat_record(&[0, 7], &[1, 0, 0, 7, 0], metadata);
    build_file(&[
        build_name_table(&["f"]),
        (CONTEXT_SECTION, 0, vec![]),
        (OFFSET_SECTION, 0, vec![1, 0, 0]),
        build_profile_section(&functions),
        (METADATA_SECTION, CHECKSUM_FLAG, encode_varints(&metadata)),
    ])
}

/// Builds a text profile without samples, in which `f` inlines `g` to a depth of `depth`.
pub fn build_nested_text(depth: u32) -> String {
    let inlinees = (1..=depth as usize).map(|level| format!("{:level$}1: g:0\n", ""));
    "f:0:0\n".to_owned() + &inlinees.collect::<String>()
}
