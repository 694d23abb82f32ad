//! Tests of the generated `owned` modules that the conformance vectors cannot express.

#![deny(warnings)]

use sampleprof_codec::codec::owned::{SectionEntry, Text, UnknownSection};
use sampleprof_codec::codec::{ErrorKind, FieldName, Limit, Limits, WriteOptions};
use sampleprof_codec::hooks::md5;

mod names {
    sampleprof_codec::spec!("tests/owned/names.spec");
}

mod archive {
    sampleprof_codec::spec!("tests/owned/archive.spec");
}

use archive::owned::{Archive, Section, section};
use names::owned;

fn create_result(name: &[u8]) -> owned::Result {
    let entry = owned::Option_ { match_: owned::String { fn_: Text::from_bytes(name) } };
    owned::Result { reader: entry.into(), ..Default::default() }
}

#[test]
fn table_of_records_is_completed_and_sorted_by_bytes() {
    let read = vec![create_result(b"\xff"), create_result(b"a"), create_result(b"\xff")];
    let file = owned::Owned { skipped_: 9, read, ..Default::default() };
    let bytes = file.write().unwrap();
    assert_eq!(bytes, b"O\x01\x09\0\x02a\0\xff\0\x03\x01\0\0\0\0\0\x01\0\0\0");

    let decoded = owned::Owned::read(&bytes).unwrap();
    assert_eq!(decoded.read, file.read);
    let [first, last] = [0, 2].map(|index| decoded.read[index].reader.get().unwrap());
    assert!(std::ptr::eq(first, last), "references to one entry share its memory");
}

#[test]
fn unset_reference_is_rejected_with_its_path() {
    let parent = owned::Result { box_: vec![Default::default()], ..create_result(b"a") };
    let error = owned::Owned { read: vec![parent], ..Default::default() }.write().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadReference);
    assert_eq!(error.path(), "read[0].box[0].reader");
}

#[test]
fn depth_limit_applies_to_reader_and_writer() {
    let nest = |child, _| owned::Result { box_: vec![child], ..create_result(b"a") };
    let create_file = |depth| owned::Owned {
        read: vec![(1..depth).fold(create_result(b"a"), nest)],
        ..Default::default()
    };
    let depth = Limits::default().depth;
    owned::Owned::read(&create_file(depth).write().unwrap()).unwrap();

    let file = create_file(depth + 1);
    assert_eq!(file.write().unwrap_err().limit(), Some(Limit::Depth));
    let (bytes, _) = file.write_with_options(&WriteOptions::with_limits(Limits::NONE)).unwrap();
    assert_eq!(owned::Owned::read(&bytes).unwrap_err().limit(), Some(Limit::Depth));
}

#[test]
fn disabled_option_loses_field_unless_field_is_ignored() {
    const WRITER: FieldName = FieldName::new("Owned", "writer");
    let mut file = owned::Owned::default();
    file.writer.int.content = 7;
    assert_eq!(file.write().unwrap_err().lost_field(), Some(WRITER));

    let options = WriteOptions { ignored_fields: &[WRITER], ..Default::default() };
    let (bytes, omissions) = file.write_with_options(&options).unwrap();
    assert_eq!((&bytes[..], omissions.len()), (&b"O\x01\0\0\0\0\0"[..], 0));

    file.options.type_ = true;
    assert_eq!(file.write().unwrap(), b"O\x01\0\0\0\0\0\0\x07");
}

#[test]
fn sections_keep_flags_hashes_and_unknown_kinds() {
    let mut file = Archive::default();
    file.sections[0].flags |= section::Keys::HASHED;
    file.section_mut::<section::Uses>().unwrap().uses.push("main".into());
    let unknown = Section::Opaque(UnknownSection { kind: 9, bytes: vec![1, 2] });
    file.sections.push(SectionEntry::new(unknown.clone()));
    let bytes = file.write().unwrap();

    let mut decoded = Archive::read(&bytes).unwrap();
    let uses = &decoded.section::<section::Uses>().unwrap().uses;
    assert_eq!(uses[0].stored_hash(), Some(md5::digest(b"main")));
    assert_eq!(decoded.sections[2].content, unknown);
    assert_eq!(decoded.write().unwrap(), bytes);

    decoded.sections[0].flags = 0;
    let error = decoded.write().unwrap_err();
    assert_eq!((error.kind(), error.section()), (ErrorKind::Malformed, Some("Keys")));
}

/// The shipped specs use constructs that no small spec combines, so their code must compile too.
mod shipped {
    pub mod llvm {
        sampleprof_codec::spec!(llvm);
    }
    pub mod profdata {
        sampleprof_codec::spec!(profdata);
    }
    pub mod profraw {
        sampleprof_codec::spec!(profraw);
    }
}
