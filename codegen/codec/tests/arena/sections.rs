//! Files with a directory.

use sampleprof_codec::codec::{ErrorKind, Id, Limits, Name, StreamBuilder, WriteOptions};

use crate::support::sections::{Archive, Arena, Item, Scope, Section, section};
use crate::support::{assert_bytes, assert_error, format_omissions};

/// Encodes a file from the kind, flags and stored bytes of each section.
fn build_file(sections: &[(u8, u8, &[u8])]) -> Vec<u8> {
    let (mut bytes, mut offset) = (vec![sections.len() as u8], 1 + 4 * sections.len());
    for &(kind, flags, content) in sections {
        bytes.extend([kind, flags, offset as u8, content.len() as u8]);
        offset += content.len();
    }
    bytes.extend(sections.iter().flat_map(|section| section.2));
    bytes
}

#[test]
fn unknown_section_is_preserved_and_counts_its_stored_size() {
    // Declares 32 GiB of unpacked bytes, and is not a zlib stream.
    let bytes = build_file(&[(9, 1, b"\x80\x80\x80\x80\x80\x01\0"), (4, 0, b"T\0")]);
    let limits = |unpacked_bytes| Limits { unpacked_bytes, ..Limits::default() };
    let read = |limit| Archive::read_with(bytes.clone(), Scope::default(), &limits(limit));
    assert_eq!(read(8).unwrap_err().kind(), ErrorKind::TooLarge);
    let mut file = read(9).unwrap();
    assert_eq!(file.directory.unpacked(0).unwrap_err().kind(), ErrorKind::TooLarge);
    assert_eq!(file.write_with(&limits(8)).unwrap_err().kind(), ErrorKind::TooLarge);
    file.directory.set_flags(None, Section::ZIPPED, false).unwrap();
    assert_bytes(file.write(), &bytes);
}

#[test]
fn nth_index_covers_nth_stream() {
    let bytes = build_file(&[
        (1, 0, b"\x03a\0b\0c\0"),
        (3, 0, b"\x01\0\0"),
        (3, 0, b"\x02\x02\0\x01\x01"),
        (2, 0, b"\0"),
        (2, 0, b"\x02\x01"),
    ]);
    let file = Archive::read(bytes.clone()).unwrap();
    let item = file.find_item_by_key(Id::new(1), &mut Arena::default()).unwrap();
    assert_eq!(item.map(|item| item.key), Some(Id::new(1)));
    assert_bytes(file.write(), &bytes);
}

#[test]
fn each_section_uses_the_preceding_table() {
    let build = |first_keys, index, first_items, second_keys, second_items| {
        build_file(&[
            (1, 0, first_keys),
            (3, 0, index),
            (2, 0, first_items),
            (1, 0, second_keys),
            (2, 0, second_items),
        ])
    };
    let unsorted = build(b"\x02b\0a\0", b"\x01\0\0", b"\0", b"\x03z\0x\0y\0", b"\0");
    let sorted = build(b"\x02a\0b\0", b"\x01\x01\0", b"\x01", b"\x03x\0y\0z\0", b"\x02");
    assert_bytes(Archive::read(unsorted).unwrap().write(), &sorted);
}

#[test]
fn flag_without_its_section_is_clear() {
    let mut file = Archive::new();
    file.scope.header_weighted = true;
    let keys = [Name::from("a")].into_iter().collect();
    file.directory.put(section::Keys { keys, ..Default::default() }, 0);
    let mut builder = StreamBuilder::new(file.scope);
    builder.push(&Item { key: Id::new(0), weight: 5 }, &Arena::default()).unwrap();
    file.directory.put(section::Items { items: builder.finish(), ..Default::default() }, 0);

    assert_error(file.write(), ErrorKind::DataLoss, "items[0].weight");
    assert_eq!(file.write().unwrap_err().section(), Some("items"));
    let (output, omissions) = file.write_with_options(&WriteOptions::allowing_loss()).unwrap();
    assert_bytes(
        Ok(output),
        &build_file(&[(1, 0, b"\x01a\0"), (3, 0, b"\x01\0\0"), (2, 0, b"\0")]),
    );
    assert_eq!(format_omissions(&omissions), ["Item.weight at items[0].weight x1"]);
    assert_eq!(omissions[0].first_error.section(), Some("items"));
}

#[test]
fn writer_rejects_unreadable_directories() {
    let mut file = Archive::new();
    let limits = Limits { sections: 2, ..Limits::default() };
    assert_error(file.write_with(&limits), ErrorKind::TooLarge, "directory");
    file.directory.put_section(1, 0, Section::Opaque(vec![9].into()));
    assert_error(file.write(), ErrorKind::Malformed, "");
}
