//! IR scanning errors, and instructions for producing usable IR.

use std::io;
use std::path::{Path, PathBuf};

/// The compiler flags that dump usable IR.
pub(crate) const IR_DUMP_HELP: &str = "\
To dump the IR that the compiler applies a profile to, add these flags to the build:
  clang:  -gline-tables-only -fdebug-info-for-profiling -fprofile-sample-use=PROFILE \
-mllvm -print-before=sample-profile -mllvm -ir-dump-directory=DIR
  rustc:  -Cdebuginfo=limited -Zdebuginfo-for-profiling -Cprofile-sample-use=PROFILE \
-Cllvm-args=-print-before=sample-profile -Cllvm-args=-ir-dump-directory=DIR
The -Z flag needs a nightly rustc, or RUSTC_BOOTSTRAP=1.";

/// An error in an IR file.
#[derive(Debug, thiserror::Error)]
#[error("{}: {kind}", path.display())]
pub struct Error {
    /// The file or directory.
    pub path: PathBuf,
    /// The cause.
    pub kind: ErrorKind,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The directory contains no `.ll` files.
    #[error("the directory contains no .ll files\n{IR_DUMP_HELP}")]
    NoIrFiles,
    /// The file is bitcode.
    #[error("the file is LLVM bitcode; convert it with `llvm-dis FILE -o FILE.ll`\n{IR_DUMP_HELP}")]
    Bitcode,
    /// No line of the file is recognized as IR.
    #[error("the file is not textual LLVM IR\n{IR_DUMP_HELP}")]
    NotIr,
    /// A second module starts at this line. Its metadata ids would collide with the first module's.
    #[error("line {0}: a second module starts here; write each module to a separate file")]
    SecondModule(u64),
    /// The module has functions but no debug locations.
    #[error("the IR has no debug locations, which matching requires\n{IR_DUMP_HELP}")]
    NoLocations,
    /// A symbol name contains a NUL byte, which a profile cannot represent.
    #[error("a symbol name contains a NUL byte")]
    NulInName,
    /// A construct that matching needs is invalid.
    #[error("line {line}: {message}")]
    Malformed {
        /// The 1-based line number.
        line: u64,
        /// A description of the error.
        message: String,
    },
}

impl ErrorKind {
    pub(super) fn in_file(self, path: &Path) -> Error {
        Error { path: path.to_owned(), kind: self }
    }

    pub(super) fn malformed(line: u64, message: impl Into<String>) -> Self {
        Self::Malformed { line, message: message.into() }
    }
}
