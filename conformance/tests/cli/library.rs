//! Features of LLVM's `SampleProfileWriter` that `llvm-profdata` does not expose.

use std::fs::File;

use sampleprof::llvm::{ExtBinary, section};
use sampleprof::{Arena, Draft, Format, Function, Line, Location, Profile, WriteOptions};
use sampleprof_conformance::DifferentialTest;
use sampleprof_conformance::random::{self, ProfileKind};
use sampleprof_runtime::codec::Content;

use crate::SERVER;

/// Writes `profile` to the file `out` with `options`, and returns LLVM's text form of that file.
fn round_trip_through_llvm(
    test: &DifferentialTest,
    profile: &Profile,
    options: &WriteOptions,
) -> String {
    let file = File::create(test.dir.path("out")).unwrap();
    profile.write_to(file, options).unwrap();
    test.run_llvm("merge --text out").stdout_text()
}

#[test]
fn incrementally_built_profile_is_read_by_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    let (mut builder, mut arena) = (Draft::new(), Arena::default());
    for (name, line, count) in [("b", 2, 5), ("a", 1, 7), ("b", 1, 4)] {
        arena.clear();
        let location = Location { line, discriminator: 0 };
        let function = Function {
            name: builder.name(name),
            total: count,
            lines: arena.store([Line { location, count, ..Line::default() }]),
            ..Function::default()
        };
        builder.push(&function, &arena).unwrap();
    }
    let profile = builder.finish().unwrap();
    for format in [Format::ExtBinary, Format::RawBinary, Format::Text] {
        let text = round_trip_through_llvm(&test, &profile, &WriteOptions::new(format));
        assert_eq!(text, "b:9:0\n 1: 4\n 2: 5\na:7:0\n 1: 7\n");
    }
}

#[test]
fn compressed_and_custom_sections_are_read_by_llvm() {
    let Some(test) = DifferentialTest::new() else { return };
    let mut options = WriteOptions::default();
    options.set_compress_section(section::Names::KIND).add_custom_section(4096, "notes");
    assert_eq!(
        round_trip_through_llvm(&test, &Profile::from_bytes(SERVER).unwrap(), &options),
        SERVER
    );

    let directory = ExtBinary::read(test.dir.read("out")).unwrap().directory;
    let section_indexes = 0..directory.entries().len();
    let compressed = section_indexes.clone().filter(|&index| directory.is_packed(index));
    let compressed: Vec<_> = compressed.map(|index| directory.entry(index).kind).collect();
    assert_eq!(compressed, [section::Names::KIND]);
    assert_eq!(directory.unpacked(section_indexes.end - 1).unwrap(), "notes");
}

#[test]
fn codec_round_trip_is_byte_identical() {
    let Some(test) = DifferentialTest::new() else { return };
    for (kind, flags) in
        [(ProfileKind::PLAIN, "--split-layout"), (ProfileKind::CSSPGO, "--use-md5")]
    {
        test.dir.write("in", random::generate_profile(1, kind));
        test.assert_matches_llvm(&format!("in {flags}"));
        let (original, mut rewritten) = (test.dir.read("expected"), Vec::new());
        let file = ExtBinary::read(original.clone()).unwrap();
        file.write().unwrap().write_to(&mut rewritten).unwrap();
        assert_eq!(rewritten, original);
    }
}
