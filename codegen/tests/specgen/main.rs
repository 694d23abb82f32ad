//! End-to-end tests of `specgen` and of its manual pages.

mod commands;
mod conformance_kit;
mod manual;
mod test_directory;
