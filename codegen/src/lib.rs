//! Back ends that generate code and documentation from the plans of a spec, and an interpreter.

#[cfg(feature = "ports")]
pub mod cpp;
#[cfg(feature = "interpret")]
pub mod interpret;
#[cfg(feature = "json")]
pub mod json;
#[cfg(feature = "markdown")]
pub mod markdown;
#[cfg(feature = "ports")]
mod port;
#[cfg(feature = "ports")]
pub mod python;
#[cfg(feature = "rust-tokens")]
pub mod rust;
#[cfg(feature = "interpret")]
pub mod sample;
