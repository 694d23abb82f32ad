//! The only dependency that a crate needs to read and write its own binary format.
//!
//! A procedural macro crate can export only macros, so this crate bundles [`spec!`] with the
//! runtime that the generated code depends on.
//!
//! The macro generates two APIs. The submodule `owned` has plain structs that own their strings and
//! lists. The other items store records in arenas, which is faster for large files.
//!
//! ```
//! mod gcc {
//!     sampleprof_codec::spec!(gcc);
//! }
//!
//! let bytes = gcc::owned::AutoFdo::default().write()?;
//! assert_eq!(gcc::owned::AutoFdo::read(&bytes)?.version, 2);
//! assert_eq!(gcc::AutoFdo::read(bytes)?.scope.version, 2);
//! # Ok::<(), sampleprof_codec::codec::Error>(())
//! ```
//!
//! # Data loss
//!
//! Writing fails if the version, the flags or a branch do not store a non-default value.
//! [`WriteOptions`](codec::WriteOptions) can permit that, for a file or a
//! [`StreamBuilder`](codec::StreamBuilder), and the writer then reports what it omitted.
//!
//! ```
//! # mod gcc { sampleprof_codec::spec!(gcc); }
//! use sampleprof_codec::codec::{ErrorKind, WriteOptions};
//!
//! // The default version is 2, and version 3 adds the summary.
//! let mut file = gcc::AutoFdo::new();
//! file.summary.total.low = 7;
//! assert_eq!(file.write().unwrap_err().kind(), ErrorKind::DataLoss);
//!
//! let (_output, omissions) = file.write_with_options(&WriteOptions::allowing_loss())?;
//! assert_eq!((omissions[0].path(), omissions[0].count), ("summary".into(), 1));
//! # Ok::<(), sampleprof_codec::codec::Error>(())
//! ```
//!
//! # Cargo features
//!
//! `zlib` and `md5` are enabled by default. A spec without those hooks needs no feature. A spec that
//! needs a disabled feature is a compile error that names it.
//!
//! | Feature | Adds |
//! |---|---|
//! | `zlib`, `md5` | The hook of that name. The shipped `llvm` spec needs both. |
//! | `serde` | `Serialize` and `Deserialize` for the types of `owned`. |
//! | `parallel` | Encoding of sections and decoding of streams on rayon's thread pool. |

pub use sampleprof_codec_runtime::{codec, hooks};
#[doc(hidden)]
pub use sampleprof_macros::spec as expand;

/// Expands to the reader and writer of a spec. Invoke it in a module of its own.
///
/// The argument is a path relative to the crate's manifest directory, such as
/// `"formats/archive.spec"`, or the unquoted name of a shipped spec. An optional `hooks = PATH`
/// names a module that replaces [`hooks`], and `owned = false` omits the submodule `owned`.
///
/// Editing the spec rebuilds the crate. Errors in the spec become a compile error.
#[macro_export]
macro_rules! spec {
    ($source:tt $($rest:tt)*) => {
        $crate::expand!($source, runtime = $crate $($rest)*);
    };
}
