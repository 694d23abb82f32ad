//! Checks that the generated format pages are up to date and that the manual's examples run.

use std::fs;
use std::path::Path;

use sampleprof_codegen::markdown;
use sampleprof_spec::{compile_shipped, shipped};

use crate::test_directory::TestDirectory;

fn read_page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name))
        .unwrap_or_default()
}

#[test]
fn format_pages_match_shipped_specs() {
    for name in shipped::NAMES {
        assert!(
            read_page(&format!("formats/{name}.md"))
                == markdown::emit_source(&compile_shipped(name).unwrap().spec),
            "run `cargo run --bin specgen -- emit --lang markdown {name} -o docs/formats`"
        );
    }
}

/// Runs the fenced blocks of the page `name`, and returns the number of blocks that ran.
///
/// - `spec [FILE]` is saved as FILE, by default `example.spec`. It must pass `fmt --check` and `check`.
/// - `dump` is the expected output of `specgen dump` for the last spec and the bytes in the block.
/// - `json FILE` is saved as FILE.
/// - `console` contains commands, prefixed by `$ `, and their expected output.
fn run_examples(name: &str) -> usize {
    let (text, directory) = (read_page(name), TestDirectory::with_files(&[]));
    let (mut spec, mut block_count) = ("", 0);
    for block in text.split("```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        match info.split_once(' ').unwrap_or((info, "example.spec")) {
            ("spec", file) => {
                spec = file;
                directory.write_file(spec, body);
                directory.assert_output(&format!("fmt --check {spec}"), 0, "");
                if spec != "mistake.spec" {
                    directory.assert_output(&format!("check {spec}"), 0, "");
                }
            }
            ("dump", _) => {
                directory.write_file("example.bin", parse_dump_bytes(body));
                assert_eq!(
                    directory.run_specgen(&format!("dump {spec} example.bin")),
                    (0, body.to_owned())
                );
            }
            ("json", file) if file.ends_with(".json") => directory.write_file(file, body),
            ("console", _) => {
                for (arguments, output) in
                    body.split("$ specgen ").filter_map(|run| run.split_once('\n'))
                {
                    assert_eq!(directory.run_specgen(arguments).1, output, "{arguments}");
                }
            }
            _ => continue,
        }
        block_count += 1;
    }
    block_count
}

fn parse_dump_bytes(dump: &str) -> Vec<u8> {
    let rows = dump.lines().filter(|line| line.starts_with(' ')).map(|line| {
        let bytes =
            line[10..34].split_whitespace().map(|byte| u8::from_str_radix(byte, 16).unwrap());
        (line[..8].trim().parse::<u64>().unwrap(), bytes.collect::<Vec<_>>())
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort();
    rows.into_iter().flat_map(|row| row.1).collect()
}

#[test]
fn language_page_examples_run() {
    assert!(run_examples("language.md") >= 10);
}

#[test]
fn specgen_page_examples_run() {
    assert!(run_examples("specgen.md") >= 4);
}
