//! Writers report the data that they cannot store.

use sampleprof_codec::codec::{ErrorKind, FieldName, Limits, StreamBuilder, WriteOptions};

use crate::support::loss::{Arena, Item, Log, Parts, Scope, Shape, form};
use crate::support::{assert_bytes, assert_error, format_omissions};

const VERSION_1: fn() -> Scope = || Scope { version: 1, ..Scope::default() };

fn read_as_version_1(bytes: &'static [u8]) -> Log {
    let mut log = Log::read(bytes).unwrap();
    log.set_format_version(1).unwrap();
    log
}

#[test]
fn pinned_write_names_field_and_version() {
    let log = read_as_version_1(b"L\x02\0\x04\0\0\x05\0\0\x06\0\x01\x07\x09\0");
    assert_error(log.write(), ErrorKind::DataLoss, "items[1].children[0].cycles");
    assert!(log.write().unwrap_err().message().contains("version 2"));
    assert_error(
        log.items.encode_for_scope(&log.scope),
        ErrorKind::DataLoss,
        "[1].children[0].cycles",
    );
}

#[test]
fn pinned_write_omits_default_values() {
    let log = read_as_version_1(b"L\x02\0\x04\0\0\x05\0\0");
    assert_bytes(log.write(), b"L\x01\x04\0\x05\0");
}

#[test]
fn permitted_loss_reports_first_path_and_count() {
    let log = read_as_version_1(b"L\x02\x03\x04\0\x01\x08\x01\0\x05\x02\0\x06\x03\x01\x07\x09\0");
    let (output, omissions) = log.write_with_options(&WriteOptions::allowing_loss()).unwrap();
    assert_bytes(Ok(output), b"L\x01\x04\x01\x08\0\x05\0\x06\x01\x07\0");
    assert_eq!(
        format_omissions(&omissions),
        ["Log.owner at owner x1", "Item.cycles at first.children[0].cycles x4"]
    );
}

#[test]
fn untaken_branch_names_condition() {
    let shape = Shape { radius: 3, ..Shape::new() };
    assert_error(shape.write(), ErrorKind::DataLoss, "radius");
    assert!(shape.write().unwrap_err().message().contains("`kind == 1`"));
}

#[test]
fn field_outside_form_is_no_loss() {
    let shape = Shape { item: Item { count: 5, cycles: 7, ..Item::default() }, ..Shape::new() };
    assert_bytes(shape.write(), b"S\0\x05");
}

#[test]
fn stream_builder_rejects_loss() {
    let mut builder = StreamBuilder::<form::Item>::new(VERSION_1());
    let item = Item { cycles: 7, ..Item::default() };
    assert_error(builder.push(&item, &Arena::default()), ErrorKind::DataLoss, "cycles");
}

#[test]
fn appended_stream_builders_combine_omissions() {
    let build = |cycles: &[u8]| {
        let options = WriteOptions::allowing_loss();
        let mut builder = StreamBuilder::<form::Item>::with_options(VERSION_1(), &options);
        for &cycles in cycles {
            builder.push(&Item { count: 1, cycles, ..Item::default() }, &Arena::default()).unwrap();
        }
        builder
    };
    let mut builder = build(&[0]);
    builder.append(build(&[0, 7, 8]));
    builder.append(build(&[9]));
    assert_eq!(format_omissions(builder.omissions()), ["Item.cycles at [2].cycles x3"]);
    assert_eq!(builder.finish().bytes()[..], b"\x01\0".repeat(5));
}

#[test]
fn prevalidated_write_ignores_only_listed_fields() {
    let options = WriteOptions {
        ignored_fields: const { &[FieldName::new("Log", "owner")] },
        is_prevalidated: true,
        ..WriteOptions::default()
    };
    let (output, omissions) =
        read_as_version_1(b"L\x02\x03\x04\0\0").write_with_options(&options).unwrap();
    assert_bytes(Ok(output), b"L\x01\x04\0");
    assert!(omissions.is_empty());
    let log = read_as_version_1(b"L\x02\x03\x04\0\0\x05\x07\0");
    assert_error(log.write_with_options(&options), ErrorKind::DataLoss, "items[0].cycles");
}

#[test]
fn unknown_blocks_are_loss_inside_and_outside_streams() {
    let outside = Parts::read(&b"P\x01\x07\x01\xff"[..]).unwrap();
    assert_eq!(outside.arena.state.skipped_blocks, 1);
    assert_error(outside.write(), ErrorKind::DataLoss, "#unknown");
    let inside = Parts::read(&b"P\0\0\x01\x07\x01\xff"[..]).unwrap();
    assert_error(inside.write(), ErrorKind::DataLoss, "#unknown");

    let both = Parts::read(&b"P\x01\x07\0\x03\x07\0\x01\x02a\0\x08\0"[..]).unwrap();
    let (output, omissions) = both.write_with_options(&WriteOptions::allowing_loss()).unwrap();
    assert_bytes(Ok(output), b"P\0\x01\x01\x02a\0");
    let counts: Vec<_> =
        omissions.iter().map(|omission| (omission.field, omission.count)).collect();
    assert_eq!(counts, [(FieldName::UNKNOWN_BLOCKS, 3)]);
}

#[test]
fn block_with_only_omitted_values_is_absent() {
    let mut parts = Parts::new();
    parts.first.grams = 5;
    assert_error(parts.write(), ErrorKind::DataLoss, "first.grams");
    let (output, _) = parts.write_with_options(&WriteOptions::allowing_loss()).unwrap();
    assert_bytes(Ok(output), b"P\0");
    parts.scope.metric = true;
    assert_bytes(parts.write(), b"P\x01\x02\x01\x05");
}

#[test]
fn writer_enforces_reader_limits() {
    let log = Log::read(&b"L\x01\0\0\0\x02\0\0\0\0"[..]).unwrap();
    let limits = Limits { list_elements: 1, ..Limits::default() };
    assert_error(log.write_with(&limits), ErrorKind::TooLarge, "items[0].children");
    let parts = Parts::read(&b"P\x01\x01\x03ab\0"[..]).unwrap();
    let limits = Limits { string_bytes: 1, ..Limits::default() };
    assert_error(parts.write_with(&limits), ErrorKind::TooLarge, "first.title");
}
