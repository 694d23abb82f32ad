//! The hand-written functions that specs call through `hook` declarations.
//!
//! A hook is a module that has the name of the hook and defines the functions for its kind:
//!
//! | Kind | Functions |
//! |---|---|
//! | `packing` | `pack(&[u8]) -> Vec<u8>` and `unpack(&[u8], size: u64) -> io::Result<Vec<u8>>` |
//! | `digest` | `digest(&[u8]) -> u64` |
//! | `order` | `arrange(&[u64]) -> Vec<u64>` and `search(&[[u8; 8]], u64) -> Option<usize>` |
//!
//! `md5` and `zlib` require the Cargo features of the same names.

pub mod eytzinger;
#[cfg(feature = "md5")]
pub mod md5;
#[cfg(feature = "zlib")]
pub mod zlib;

#[doc(hidden)]
pub use crate::require_hook;

/// Expands to a compile error that names the Cargo feature of a hook, if that feature is disabled.
#[doc(hidden)]
#[macro_export]
macro_rules! require_hook {
    (md5) => {
        $crate::require_md5!();
    };
    (zlib) => {
        $crate::require_zlib!();
    };
    ($other:ident) => {};
}

// A `cfg` inside a macro would test the features of the calling crate.
macro_rules! define_feature_check {
    ($name:ident, $feature:tt) => {
        #[cfg(feature = $feature)]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
            () => {};
        }

        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
            () => {
                compile_error!(concat!(
                    "the spec declares `hook ",
                    $feature,
                    "`: run `cargo add sampleprof-codec --features ",
                    $feature,
                    "`"
                ));
            };
        }
    };
}
define_feature_check!(require_md5, "md5");
define_feature_check!(require_zlib, "zlib");
