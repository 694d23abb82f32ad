//! Runs the generated Rust, Python and C++ against the same vectors and profiles.

mod cpp;
mod differential;
mod manual;
mod owned;
mod profiles;
mod python;
mod runner;
mod rust;
mod snapshots;
mod support;
