//! The codecs under test, and assertions on their results.

use sampleprof_codec::codec::{ErrorKind, Omission, Output, Result};

macro_rules! define_codecs {
    ($($module:ident = $path:literal,)*) => {$(
        #[allow(dead_code)]
        pub mod $module {
            sampleprof_codec::spec!($path);
        }
    )*};
}

define_codecs! {
    loss = "tests/arena/loss.spec",
    sections = "tests/arena/sections.spec",
    tables = "tests/arena/tables.spec",
}

#[track_caller]
pub fn assert_bytes(written: Result<Output>, expected: &[u8]) {
    assert_eq!(written.unwrap().into_bytes(), expected);
}

#[track_caller]
pub fn assert_error<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, path: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), error.path().as_str()), (kind, path), "{error}");
}

/// Formats each omission as `TYPE.FIELD at PATH xCOUNT`.
pub fn format_omissions(omissions: &[Omission]) -> Vec<String> {
    let format = |omission @ &Omission { field, count, .. }: &Omission| {
        format!("{}.{} at {} x{count}", field.type_name, field.field_name, omission.path())
    };
    omissions.iter().map(format).collect()
}
