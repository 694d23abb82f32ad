//! Non-canonical and invalid ext-binary files, which LLVM never writes.

use sampleprof_conformance::binary_builder::{
    COMPRESSED_FLAG, NAME_SECTION, PROFILE_SECTION, build_file, build_minimal_file,
    build_name_table, build_profile_section, encode_varints,
};
use sampleprof_conformance::{TestDirectory, convert_profile, convert_to_text};

use crate::assert_rejected;

/// Returns the varint values of function `f` with head count 1, total 5, one line and no inlinees.
fn build_function(line: u64, discriminator: u64, count: u64) -> [u64; 9] {
    [1, 0, 5, 1, line, discriminator, count, 0, 0]
}

const SIMPLE_FUNCTION: [u64; 9] = [1, 0, 5, 1, 2, 0, 5, 0, 0];
const SIMPLE_TEXT: &str = "f:5:1\n 2: 5\n";

#[track_caller]
fn assert_rejected_in(section_name: &str, bytes: Vec<u8>) {
    let message = assert_rejected("", bytes);
    let has_location = message.contains(section_name) && message.contains("offset");
    assert!(has_location, "{message}");
}

#[test]
fn summary_and_offset_table_are_optional() {
    assert_eq!(convert_to_text(build_minimal_file(&SIMPLE_FUNCTION)), SIMPLE_TEXT);
}

#[test]
fn varints_may_be_padded() {
    let padded = [&[0x81, 0x80, 0x00], &encode_varints(&SIMPLE_FUNCTION[1..])[..]].concat();
    let bytes = build_file(&[build_name_table(&["f"]), (PROFILE_SECTION, 0, padded)]);
    assert_eq!(convert_to_text(bytes), SIMPLE_TEXT);
}

#[test]
fn varint_above_64_bits_is_rejected() {
    let oversized = [&[0xff; 9], &[0x02][..], &encode_varints(&SIMPLE_FUNCTION[1..])].concat();
    assert_rejected_in(
        "profiles",
        build_file(&[build_name_table(&["f"]), (PROFILE_SECTION, 0, oversized)]),
    );
}

#[test]
fn empty_sections_are_ignored() {
    let (empty_names, unknown) = ((NAME_SECTION, 0, vec![]), (77, 0, vec![]));
    let bytes = build_file(&[
        build_name_table(&["f"]),
        empty_names,
        unknown,
        build_profile_section(&SIMPLE_FUNCTION),
    ]);
    assert_eq!(convert_to_text(bytes), SIMPLE_TEXT);
}

#[test]
fn unknown_section_is_dropped_only_on_request() {
    let bytes = build_file(&[
        build_name_table(&["f"]),
        build_profile_section(&SIMPLE_FUNCTION),
        (77, 0, vec![1, 2, 3]),
    ]);
    let message = assert_rejected("", &bytes);
    assert!(message.contains("--drop-unknown"), "{message}");
    let actual = convert_profile("--text --drop-unknown", bytes);
    assert_eq!(actual, SIMPLE_TEXT.as_bytes());
}

#[test]
fn trailing_bytes_in_section_are_rejected() {
    let mut table = build_name_table(&["f"]);
    table.2.push(0);
    assert_rejected_in("names", build_file(&[table, build_profile_section(&SIMPLE_FUNCTION)]));
}

#[test]
fn name_table_may_be_unsorted_with_duplicates() {
    let with_name_index = |name_index| [1, name_index, 5, 1, 2, 0, 5, 0, 0];
    let functions = build_profile_section(
        &[with_name_index(0), with_name_index(1), with_name_index(2)].concat(),
    );
    let bytes = build_file(&[build_name_table(&["g", "f", "g"]), functions]);
    assert_eq!(convert_to_text(bytes), "g:10:2\n 2: 10\nf:5:1\n 2: 5\n");
}

#[test]
fn name_table_replaces_previous_one() {
    let build_sections =
        |name| [build_name_table(&[name]), build_profile_section(&SIMPLE_FUNCTION)];
    let bytes = build_file(&[build_sections("f"), build_sections("g")].concat());
    assert_eq!(convert_to_text(bytes), "f:5:1\n 2: 5\ng:5:1\n 2: 5\n");
}

#[test]
fn name_table_must_precede_profiles() {
    assert_rejected_in(
        "profiles",
        build_file(&[build_profile_section(&SIMPLE_FUNCTION), build_name_table(&["f"])]),
    );
}

#[test]
fn name_index_out_of_range_is_rejected() {
    assert_rejected_in("profiles", build_minimal_file(&[1, 2, 5, 0, 0]));
}

#[test]
fn unsorted_and_duplicate_records_are_summed() {
    #[rustfmt::skip]
    let function = [
        1, 0, 50,
        3,  9, 0, 1, 0,  2, 0, 4, 3, 0, 1, 1, 1, 1, 2,  9, 0, 2, 0,
        3,  7, 0, 1, 10, 0, 0,  3, 0, 1, 20, 0, 0,  7, 0, 1, 5, 0, 0,
    ];
    assert_eq!(
        convert_to_text(build_minimal_file(&function)),
        "f:50:1\n 2: 4 g:3 f:1\n 9: 3\n 3: g:20\n 7: g:15\n"
    );
    assert_eq!(
        convert_to_text(build_minimal_file(&[function, function].concat())),
        "f:100:2\n 2: 8 g:6 f:2\n 9: 6\n 3: g:40\n 7: g:30\n"
    );
}

#[test]
fn sum_within_one_file_saturates_with_warning() {
    let bytes = build_minimal_file(&[build_function(2, 0, u64::MAX), SIMPLE_FUNCTION].concat());
    let dir = TestDirectory::new();
    let merge = dir.sampleprof("merge --text -").stdin(bytes);
    let expected = format!("f:10:2\n 2: {}\n", u64::MAX);
    assert_eq!(merge.assert_success().assert_stderr_contains("overflow").stdout_text(), expected);
}

#[test]
fn location_out_of_range_is_rejected() {
    let above_u32 = (1 << 32) + 2;
    assert_rejected_in("profiles", build_minimal_file(&build_function(65536, 0, 5)));
    assert_rejected_in("profiles", build_minimal_file(&build_function(above_u32, 0, 5)));
    assert_rejected_in("profiles", build_minimal_file(&build_function(2, above_u32, 5)));
    let inlinee_above_u32 = [1, 0, 5, 0, 1, above_u32, 0, 1, 5, 0, 0];
    assert_rejected_in("profiles", build_minimal_file(&inlinee_above_u32));
}

#[test]
fn declared_size_beyond_input_is_rejected() {
    let huge_count = u64::from(u32::MAX);
    assert_rejected_in("profiles", build_minimal_file(&[1, 0, 5, huge_count]));
    assert_rejected_in("profiles", build_minimal_file(&[1, 0, 5, 0, huge_count]));
    assert_rejected_in("profiles", build_minimal_file(&[1, 0, 5, 1, 2, 0, 5, huge_count]));
    assert_rejected_in("names", build_file(&[(NAME_SECTION, 0, encode_varints(&[1 << 60]))]));

    let compressed_zero_byte = b"\x78\xda\x63\x00\x00\x00\x01\x00\x01";
    let payload = [&encode_varints(&[1 << 50, 9]), &compressed_zero_byte[..]].concat();
    assert_rejected_in("names", build_file(&[(NAME_SECTION, COMPRESSED_FLAG, payload)]));
}
