//! Writers sort tables and check references.

use sampleprof_codec::codec::{ErrorKind, Id, Name, StreamBuilder, WriteOptions};

use crate::support::tables::{Arena, Call, Calls, Hashed, Tagged, form, table};
use crate::support::{assert_bytes, assert_error};

/// Names `b`, `a` and `c`; paths `[b]`, `[a, b]` and `[a]`; favorite `[b]`; calls to `b` and `a`.
const UNSORTED_CALLS: &[u8] =
    b"C\x02\x03b\0a\0c\0\x03\x01\0\x02\x01\0\x01\x01\x01\0\x02\0\x01\x02\0\0\x01\x01";

fn build_calls(names: &[&str], callee: Id<table::Names>) -> Calls {
    let mut file = Calls::read(&b"C\x02\0\0\0\0\0"[..]).unwrap();
    file.names = names.iter().copied().map(Name::from).collect();
    let mut builder = StreamBuilder::new(file.scope);
    builder.push(&Call { callee }, &Arena::default()).unwrap();
    file.calls = builder.finish();
    file
}

#[test]
fn sorting_renumbers_lists_streams_and_indexes() {
    assert_bytes(
        Calls::read(UNSORTED_CALLS).unwrap().write(),
        b"C\x02\x03a\0b\0c\0\x03\x01\0\x02\0\x01\x01\x01\x01\x02\x02\x01\0\x02\0\x01\x01\0",
    );
}

#[test]
fn records_sort_by_referenced_values_if_names_are_unsorted() {
    let mut file = Calls::read(UNSORTED_CALLS).unwrap();
    file.set_format_version(1).unwrap();
    assert_bytes(
        file.write(),
        b"C\x01\x03b\0a\0c\0\x03\x01\x01\x02\x01\0\x01\0\x01\x02\x02\0\x01\x02\0\0\x01\x01",
    );
}

#[test]
fn tables_with_hashes_keep_their_order() {
    let bytes = b"H\x02\x09\x03\x02\x01\0\x01\x01";
    assert_bytes(Hashed::read(&bytes[..]).unwrap().write(), bytes);
}

#[test]
fn reference_is_written_as_first_equal_entry() {
    assert_bytes(
        build_calls(&["b", "a", "b"], Id::new(2)).write(),
        b"C\x02\x03a\0b\0b\0\0\0\x01\x01\x01\x01\0",
    );
}

#[test]
fn prevalidated_write_does_not_sort() {
    let options = WriteOptions { is_prevalidated: true, ..WriteOptions::default() };
    let written = Calls::read(UNSORTED_CALLS).unwrap().write_with_options(&options);
    assert_bytes(written.map(|(output, _)| output), UNSORTED_CALLS);
}

#[test]
fn dangling_reference_is_rejected() {
    let mut file = Calls::new();
    file.favorites = file.arena.store([Id::new(0)]);
    assert_error(file.write(), ErrorKind::BadReference, "favorites[0]");
    assert_error(
        build_calls(&["a"], Id::new(1)).write(),
        ErrorKind::BadReference,
        "calls[0].callee",
    );
}

#[test]
fn stream_may_refer_to_entry_added_after_read() {
    assert_bytes(build_calls(&["a"], Id::new(0)).write(), b"C\x02\x01a\0\0\0\x01\0\x01\0\0");
}

#[test]
fn unset_reference_is_rejected() {
    let mut builder = StreamBuilder::<form::Call>::new(Default::default());
    assert_error(
        builder.push(&Call::default(), &Arena::default()),
        ErrorKind::BadReference,
        "callee",
    );
}

#[test]
fn reference_in_absent_block_is_unset() {
    let bytes = b"T\x02a\0b\0\0\x01\x01\x01\0";
    let mut file = Tagged::read(&bytes[..]).unwrap();
    let names = file.arena[file.uses].iter().map(|row| file.tags.get(row.named));
    assert_eq!(names.collect::<Vec<_>>(), ["", "a"].map(Name::from));
    assert_bytes(file.write(), bytes);

    file.arena.remap_tags(|_| Id::new(1));
    let ids: Vec<_> = file.arena[file.uses].iter().map(|row| row.named).collect();
    assert_eq!(ids, [Id::UNSET, Id::new(1)]);
}
