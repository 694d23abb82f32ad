//! Adds a custom section, defined in `provenance.spec`, to a profile and reads it back.

use std::error::Error;

use sampleprof::{Profile, WriteOptions};

#[allow(dead_code)]
mod codec {
    sampleprof_macros::spec!("examples/provenance.spec");
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut original_bytes = Vec::new();
    Profile::from_bytes("main:30:1\n 1: 30\n")?
        .write_to(&mut original_bytes, &WriteOptions::default())?;

    let mut file = codec::ExtBinary::read(original_bytes)?;
    let mut arena = codec::Arena::default();
    let provenance =
        codec::section::Provenance { build: arena.store(*b"r1234"), machines: 300, arena };
    file.directory.put(provenance, 0);
    let mut extended_bytes = Vec::new();
    file.write()?.write_to(&mut extended_bytes)?;

    let file = codec::ExtBinary::read(extended_bytes.clone())?;
    let section = file.directory.in_group::<codec::section::Provenance>(0)?;
    assert_eq!(section.map(|provenance| provenance.machines), Some(300));
    // A reader that does not recognize the section skips it.
    assert_eq!(Profile::from_bytes(extended_bytes)?.functions()[0].total, 30);
    Ok(())
}

#[test]
fn custom_section_round_trips() {
    main().unwrap();
}
