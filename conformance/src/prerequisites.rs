//! Finds the external programs and data that a test requires.
//!
//! If a prerequisite is missing, the `find_*` functions report the test as skipped and return
//! `None`. If `CI` is set they panic instead, so that CI never skips a test.

use std::io::Write;
use std::path::PathBuf;
use std::{env, io, thread};

use crate::workspace::workspace_root;

/// The executable name of the reference implementation.
pub const LLVM_PROFDATA: &str = "llvm-profdata-22";

/// Finds the program `name` on `PATH`.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    let file_name = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|directory| directory.join(&file_name))
        .find(|path| path.is_file())
        .or_else(|| skip_test(&format!("{name} is not on PATH")))
}

/// Finds all of `names` on `PATH`.
pub fn find_tools<const N: usize>(names: [&str; N]) -> Option<[PathBuf; N]> {
    let paths: Option<Vec<_>> = names.into_iter().map(find_tool).collect();
    paths?.try_into().ok()
}

/// Finds LLVM 22's `llvm-profdata`.
pub fn find_llvm_profdata() -> Option<PathBuf> {
    find_tool(LLVM_PROFDATA)
}

/// Finds LLVM 22's `clang`.
pub fn find_clang() -> Option<PathBuf> {
    find_tool("clang-22")
}

/// Finds a file or directory in `../shared`, relative to the workspace root.
pub fn find_shared_path(relative_path: &str) -> Option<PathBuf> {
    let path = resolve_shared_path(relative_path);
    if path.exists() {
        Some(path)
    } else {
        skip_test(&format!("../shared/{relative_path} does not exist"))
    }
}

/// Resolves `relative_path` against `../shared` without checking that it exists.
pub fn resolve_shared_path(relative_path: &str) -> PathBuf {
    workspace_root().join("../shared").join(relative_path)
}

/// Reports that the current test is skipped because of `reason`, and returns `None`.
///
/// # Panics
/// If `CI` is set.
pub fn skip_test<T>(reason: &str) -> Option<T> {
    assert!(env::var_os("CI").is_none(), "cannot skip a test when CI is set: {reason}");
    let test_thread = thread::current();
    let line = format!("SKIPPED {}: {reason}\n", test_thread.name().unwrap_or("a test"));
    // The test harness would capture `eprintln!`.
    io::stderr().write_all(line.as_bytes()).expect("stderr is open");
    None
}
