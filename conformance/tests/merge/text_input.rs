//! Non-canonical text is either parsed as intended or rejected with a line number. LLVM 22 silently
//! misparses much of it.

use sampleprof::Limits;
use sampleprof_conformance::oversized_inputs::build_nested_text;
use sampleprof_conformance::{convert_profile, convert_to_text};

use crate::{CONTEXTS, PLAIN, PROBES, VTABLES, assert_rejected};

/// Asserts that `text` parses as `expected`, directly and after a round trip through each format.
#[track_caller]
fn assert_parses_as(text: &str, expected: &str) {
    assert_eq!(convert_to_text(text), expected);
    assert_eq!(convert_to_text(expected), expected, "text round trip");
    assert_eq!(convert_to_text(convert_profile("", text)), expected, "ext-binary round trip");
}

#[track_caller]
fn assert_round_trips(text: &str) {
    assert_parses_as(text, text);
}

#[track_caller]
fn assert_rejected_at(line: usize, text: &str) {
    let message = assert_rejected("", text);
    assert!(message.contains(&format!("input:{line}:")), "{message}");
}

#[test]
fn line_endings_comments_and_bom_are_ignored() {
    let variants: [fn(&str) -> String; 8] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "  \n"),
        |text| text.replace('\n', "\t\r\n"),
        |text| text.replace('\n', "\n\n  \n\t\n"),
        |text| text.replace('\n', "\n  # a note\n"),
        |text| text.trim_end().to_owned(),
        |text| format!("\u{feff}{text}"),
        |text| format!("\u{feff}\n   \n # a note\n{text}"),
    ];
    for canonical in [PLAIN, CONTEXTS, PROBES, VTABLES] {
        let expected = convert_to_text(canonical);
        for apply_variant in variants {
            assert_eq!(
                convert_to_text(apply_variant(canonical)),
                expected,
                "{:?}",
                apply_variant(canonical)
            );
        }
    }
}

#[test]
fn bom_between_concatenated_files_is_ignored() {
    let part = "\u{feff}f:1:1\n 1: 1\n";
    assert_parses_as(&part.repeat(2), "f:2:2\n 1: 2\n");
}

#[test]
fn empty_file_is_reported_as_empty() {
    for text in ["", "# nothing was sampled\n"] {
        let message = assert_rejected("", text);
        assert!(message.contains("empty"), "{message}");
    }
}

#[test]
fn bare_carriage_return_is_rejected() {
    let message = assert_rejected("", "f:5:1\r 1: 5\rg:3:1\r");
    assert!(message.contains("carriage return"), "{message}");
}

#[test]
fn nul_byte_is_rejected() {
    assert_rejected_at(3, "f:5:1\n 1: 5\n\0g:3:1\n 1: 3\n");
    assert_rejected_at(2, "f:5:1\n 1: 5 g\0h:5\n");
}

#[test]
fn tab_indentation_is_rejected() {
    assert_rejected_at(2, "f:5:1\n\t1: 5\n");
    assert_rejected_at(2, "f:5:1\n\t1: 5 g:2:3\n");
}

#[test]
fn space_after_colon_is_optional() {
    assert_parses_as("f:55:0\n 1:55\n", "f:55:0\n 1: 55\n");
    assert_parses_as("f:55:0\n 1:foo:55\n", "f:55:0\n 1: foo:55\n");
    assert_parses_as("f:55:0\n 1:  55\n", "f:55:0\n 1: 55\n");
}

#[test]
fn numbers_must_be_decimal_and_in_range() {
    assert_parses_as("f:007:01\n 01.02: 010\n", "f:7:1\n 1.2: 10\n");
    assert_round_trips("f:18446744073709551615:0\n 65535.4294967295: 1\n");
    for line in [
        "1: -5",
        "1: +5",
        "1: 0x10",
        "1: 5 # hot",
        "1: 18446744073709551616",
        "1: 5 g:18446744073709551616",
        "1.4294967296: 5",
        "4294967297: 5",
        "65536: 5",
        "65536.1: 5",
        "65536.1: vtables _ZTV1A:5",
    ] {
        assert_rejected_at(2, &format!("f:5:1\n {line}\n"));
    }
}

#[test]
fn header_requires_name_and_two_counts() {
    assert_round_trips("ns::f(int, char *):5:1\n 1: 5\n");
    assert_rejected_at(3, "f:5:1\n 1: 5\n10:1\n");
    assert_rejected_at(3, "f:5:1\n 1: 5\ng:1\n");
}

#[test]
fn unindented_body_line_is_rejected() {
    assert_rejected_at(3, "f:5:1\n 1: 5\n2: 5\n");
    assert_rejected_at(3, "f:5:1\n 1: 5\n2: 5 g:3\n");
}

#[test]
fn extra_indentation_is_accepted_only_if_unambiguous() {
    assert_parses_as("f:9:1\n 1: g:5\n    2: 3\n", "f:9:1\n 1: g:5\n  2: 3\n");
    assert_rejected_at(3, "f:9:1\n  1: g:5\n  2: 4\n");
}

#[test]
fn call_targets_may_contain_colons_and_spaces() {
    assert_round_trips("f:9:1\n 1: 9 x::y<char *>:4 b:2:3\n");
    assert_parses_as("f:9:1\n 1: 9   a:4   b:3\n", "f:9:1\n 1: 9 a:4 b:3\n");
}

#[test]
fn duplicate_records_are_summed() {
    assert_parses_as("f:9:1\n 1: 9 g:4 g:3\n", "f:9:1\n 1: 9 g:7\n");
    assert_parses_as(
        "f:9:1\n 1: 2 g:1\n 2: h:3\n  1: 3\n 1: 4 g:4\nf:1:1\n 2: h:1\n  1: 1\n",
        "f:10:2\n 1: 6 g:5\n 2: h:4\n  1: 4\n",
    );
}

#[test]
fn duplicate_counts_saturate() {
    let max = u64::MAX;
    assert_parses_as(
        &format!("f:{max}:1\n 1: {max}\n 1: 1\nf:1:1\n"),
        &format!("f:{max}:2\n 1: {max}\n"),
    );
}

#[test]
fn metadata_is_accepted_in_any_order() {
    assert_parses_as(
        "f:5:1\n 1: 5\n !Attributes:2\n !CFGChecksum:7\n",
        "f:5:1\n 1: 5\n !CFGChecksum: 7\n !Attributes: 2\n",
    );
    assert_rejected_at(3, "f:5:1\n 1: 5\n !Checksum: 7\n");
}

#[test]
fn duplicate_inlinees_have_separate_metadata() {
    assert_parses_as(
        "f:9:1\n 1: g:5\n  2: h:5\n   !Attributes: 1\n 1: g:4\n  !Attributes: 1\n",
        "f:9:1\n 1: g:9\n  2: h:5\n   !Attributes: 1\n  !Attributes: 1\n",
    );
    let message =
        assert_rejected("", "f:9:1\n 1: g:5\n  !CFGChecksum: 7\n 1: g:4\n  !CFGChecksum: 8\n");
    assert!(message.contains("--checksum-conflict"), "{message}");
}

#[test]
fn attributes_are_kept_without_preinlining() {
    assert_round_trips("f:5:1\n 1: g:5\n  1: 5\n  !Attributes: 4\n !Attributes: 1\n");
}

#[test]
fn conflicting_checksums_are_rejected() {
    let conflicting = "f:5:1\n 1: 5\n !CFGChecksum: 7\nf:5:1\n 1: 5\n !CFGChecksum: 8\n";
    let message = assert_rejected("", conflicting);
    assert!(message.contains("--checksum-conflict"), "{message}");
}

#[test]
fn malformed_context_is_rejected() {
    for context in ["[f:x @ g]", "[f:65536 @ g]", "[f:1.x @ g]", "[f:1 @ g"] {
        assert_rejected_at(3, &format!("[main]:1:1\n 1: 1\n{context}:5:1\n 1: 5\n"));
    }
}

#[test]
fn caller_location_may_be_absent_or_negative() {
    assert_parses_as("[f @ g]:5:1\n", "[f:0 @ g]:5:1\n");
    assert_parses_as("[f:-1 @ g]:5:1\n", "[f:65535 @ g]:5:1\n");
}

#[test]
fn frame_name_may_contain_colons() {
    assert_round_trips("[ns::f:1.2 @ ns::g]:5:1\n 1: 5\n");
}

#[test]
fn leaf_frame_location_is_ignored() {
    assert_parses_as("[f:1 @ g:3]:5:1\n 1: 5\n[f:1 @ g]:2:1\n 1: 2\n", "[f:1 @ g]:7:2\n 1: 7\n");
}

#[test]
fn mix_of_contexts_and_plain_functions_is_rejected() {
    assert_rejected_at(3, "[f:1 @ g]:5:1\n 1: 5\nf:2:1\n 1: 2\n");
    assert_rejected_at(3, "f:2:1\n 1: 2\n[f:1 @ g]:5:1\n 1: 5\n");
}

#[test]
fn inlinee_of_context_keeps_its_name() {
    assert_round_trips("[f:1 @ g]:5:1\n 2: h:5\n  1: 5\n");
}

#[test]
fn split_layout_rejects_contexts() {
    let message = assert_rejected("--split-layout", CONTEXTS);
    assert!(message.contains("context"), "{message}");
}

#[test]
fn vtable_counts_are_printed_exactly_once() {
    let with_both = "f:9:1\n 1: 4\n 1: vtables _ZTV1A:3 \n 1: g:5\n  1: 5\n";
    let with_neither = "f:9:1\n 1: 9\n 2: vtables _ZTV1A:3 \n";
    for text in [with_both, with_neither] {
        let printed = convert_to_text(text);
        assert_eq!(printed.matches("vtables _ZTV1A:3").count(), 1, "{printed}");
        assert_parses_as(text, &printed);
    }
}

#[test]
fn inline_depth_above_limit_is_rejected() {
    let limit = Limits::default().depth;
    assert_round_trips(&build_nested_text(limit));
    let message = assert_rejected("", build_nested_text(limit + 1));
    assert!(message.contains("deep"), "{message}");
}
