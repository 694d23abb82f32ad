//! Every sample profile that the library accepts can be transformed, shown, written and reread.

use std::io;

use sampleprof::diff::Diff;
use sampleprof::show::{self, ShowOptions};
use sampleprof::{
    BaseProfiles, ChecksumConflict, Format, Input, Profile, ProfileFile, ReadOptions, WriteOptions,
    merge,
};

use super::limits::fuzz_limits;

pub fn check_sample_profile(bytes: &[u8]) -> bool {
    let options = ReadOptions { limits: fuzz_limits(), ..ReadOptions::default() };
    let Ok(profile) = merge(&[Input::bytes("input", bytes.to_vec())], &options.into()) else {
        return false;
    };
    assert_round_trips(&profile);
    let conflict = ChecksumConflict::Hottest;
    if let Err(error) = profile.flatten(conflict) {
        assert!(error.to_string().contains("only an inlined call"), "{error}");
    }
    // This fails if a context is longer than the depth limit for inlinees.
    drop(profile.nest(BaseProfiles::Merged, conflict));

    let file = ProfileFile::from_bytes("input", bytes.to_vec()).unwrap();
    if let Some(first) = profile.functions().first() {
        // A lookup uses the offset table, which may be corrupt.
        drop(file.function(profile.name(first.name)));
    }
    let show_options = ShowOptions {
        symbols: true,
        summary: true,
        hot_list: true,
        json: bytes.len() % 2 == 1,
        ..ShowOptions::default()
    };
    show::show(&file, &show_options, &mut io::sink()).unwrap();
    true
}

/// Asserts that each format rejects `profile`, warns of omitted data, or round-trips it.
pub fn assert_round_trips(profile: &Profile) {
    for format in
        [Format::ExtBinary, Format::Text, Format::RawBinary, Format::CompactBinary, Format::Gcc]
    {
        let mut options = WriteOptions::new(format);
        options.set_drop_unknown(true);
        options.set_md5_symbol_list(format == Format::ExtBinary && profile.symbols().has_hashes());
        options.set_keep_discriminators(format == Format::Gcc);
        let mut written = Vec::new();
        let warnings = match profile.write_to(&mut written, &options) {
            Ok(warnings) => warnings,
            Err(error) if format == Format::ExtBinary => panic!("{format}: {error}"),
            Err(_) => continue,
        };
        let reread =
            Profile::from_bytes(written).unwrap_or_else(|error| panic!("{format}: {error}"));
        if warnings.is_empty() && !matches!(format, Format::CompactBinary | Format::Gcc) {
            let is_same = Diff::new([profile, &reread], Some(0)).same;
            assert!(is_same, "{format}: {:?}\n{:?}", profile.to_text(), reread.to_text());
        }
    }
}
