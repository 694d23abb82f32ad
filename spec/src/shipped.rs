//! The specs that are embedded in this crate.

/// The names that [`compile_shipped`](crate::compile_shipped) and `import NAME` accept.
pub const NAMES: &[&str] = &["llvm", "gcc", "profdata", "profraw"];

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../formats/", $path)))),*] };
}

/// The path and text of every embedded file. The root file of spec `NAME` is `NAME.spec`.
pub const FILES: &[(&str, &str)] = embed![
    "gcc.spec",
    "llvm.spec",
    "llvm/composite.spec",
    "llvm/extensible.spec",
    "llvm/functions.spec",
    "llvm/legacy.spec",
    "llvm/raw.spec",
    "profdata.spec",
    "profraw.spec",
];

/// Returns the text of the file at `path`, if it is in [`FILES`].
pub fn find_text(path: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}
