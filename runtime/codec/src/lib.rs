//! Runtime support for generated readers and writers.
//!
//! This crate does not depend on generated types: [`codec`] accesses those types through traits.
//!
//! No Cargo feature is enabled by default. `zlib` and `md5` add those [`hooks`], and `parallel`
//! encodes sections and decodes streams on rayon's thread pool.

#[cfg(feature = "atomic-write")]
mod atomic_write;
pub mod codec;
pub mod hooks;
mod parallel;

#[cfg(feature = "atomic-write")]
pub use atomic_write::write_atomically;
