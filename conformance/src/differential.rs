//! Differential testing against `llvm-profdata`.

use std::path::PathBuf;

use crate::command::{CommandOutput, TestCommand};
use crate::test_directory::TestDirectory;
use crate::{compare, prerequisites};

/// Runs `sampleprof` and `llvm-profdata` on the same input files.
#[derive(Debug)]
pub struct DifferentialTest {
    /// The working directory of both programs.
    pub dir: TestDirectory,
    llvm_profdata: PathBuf,
}

impl DifferentialTest {
    /// Starts with an empty directory. Returns `None` if the test is skipped.
    pub fn new() -> Option<Self> {
        Some(Self {
            llvm_profdata: prerequisites::find_llvm_profdata()?,
            dir: TestDirectory::new(),
        })
    }

    /// Starts with the inputs of `llvm/test/tools/llvm-profdata`. Returns `None` if the test is
    /// skipped.
    pub fn with_llvm_test_inputs() -> Option<Self> {
        let llvm_profdata = prerequisites::find_llvm_profdata()?;
        let inputs = prerequisites::find_shared_path("corpus/llvm-tests/llvm-profdata")?;
        Some(Self { llvm_profdata, dir: TestDirectory::with_copy_of(&inputs) })
    }

    /// Builds an `llvm-profdata` command. `arguments` is split at whitespace.
    pub fn llvm_command(&self, arguments: &str) -> TestCommand {
        self.dir.command(&self.llvm_profdata, arguments)
    }

    /// Runs `llvm-profdata` with `arguments` and `--sample`, and asserts success.
    #[track_caller]
    pub fn run_llvm(&self, arguments: &str) -> CommandOutput {
        self.llvm_command(arguments).arg("--sample").assert_success()
    }

    /// Asserts that both programs write the same profile for `merge --sample merge_arguments`.
    /// The output of `sampleprof` remains in the file `actual`, and that of LLVM in `expected`.
    #[track_caller]
    pub fn assert_matches_llvm(&self, merge_arguments: &str) {
        let merge = format!("merge --sample {merge_arguments} -o");
        self.dir.sampleprof(&merge).arg("actual").assert_success();
        self.llvm_command(&merge).arg("expected").assert_success();
        let (actual, expected) = (self.dir.read("actual"), self.dir.read("expected"));
        if let Err(error) = compare::check_same_profile(&actual, &expected) {
            panic!("{merge_arguments}: {error:#}");
        }
    }
}
