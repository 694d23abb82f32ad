//! Rows that are used with the wrong arena.

use sampleprof_codec::codec::{ArenaRange, ErrorKind};

use crate::support::loss::Parts;
use crate::support::{assert_bytes, assert_error};

const FILE_BYTES: &[u8] = b"P\x01\x01\x03Hi\0";

fn read_parts() -> Parts {
    Parts::read(FILE_BYTES).unwrap()
}

#[test]
fn out_of_bounds_list_is_write_error() {
    let parts = Parts { first: read_parts().first, ..Parts::new() };
    assert_error(parts.write(), ErrorKind::Malformed, "first.title");
}

#[test]
#[cfg(debug_assertions)]
fn list_from_another_arena_is_write_error() {
    let parts = Parts { first: read_parts().first, ..read_parts() };
    assert_error(parts.write(), ErrorKind::Malformed, "first.title");
}

#[test]
#[cfg(debug_assertions)]
#[should_panic = "the list belongs to another arena, or its arena has been cleared"]
fn indexing_cleared_arena_panics() {
    let mut parts = read_parts();
    parts.arena.clear();
    parts.arena.store(*b"XX");
    let _ = &parts.arena[parts.first.title];
}

#[test]
fn lists_stay_valid_in_cloned_arena() {
    let parts = read_parts();
    assert_bytes(parts.clone().write(), FILE_BYTES);
}

#[test]
fn explicit_range_is_valid_in_any_arena() {
    let mut parts = read_parts();
    parts.first.title = ArenaRange::new(1..2);
    assert_bytes(parts.write(), b"P\x01\x01\x02i\0");
}

#[test]
fn range_has_no_tag_in_release_builds() {
    assert_eq!(size_of::<ArenaRange<u8>>(), if cfg!(debug_assertions) { 16 } else { 8 });
}
