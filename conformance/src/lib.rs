//! Support for the tests and benchmarks that compare sampleprof with LLVM and GCC.
//!
//! A test finds external tools with [`prerequisites`] and runs commands in a [`TestDirectory`]:
//!
//! ```no_run
//! use sampleprof_conformance::random::{self, ProfileKind};
//! use sampleprof_conformance::{TestDirectory, prerequisites};
//!
//! let Some(llvm) = prerequisites::find_llvm_profdata() else { return };
//! let dir = TestDirectory::new();
//! dir.write("in.txt", random::generate_profile(7, ProfileKind::PLAIN));
//! dir.sampleprof("merge in.txt -o actual").assert_success();
//! dir.command(&llvm, "merge --sample in.txt -o expected").assert_success();
//! assert_eq!(dir.read("actual"), dir.read("expected"));
//! ```

pub mod binary_builder;
mod command;
pub mod compare;
pub mod corpus;
mod differential;
pub mod manual;
pub mod oversized_inputs;
pub mod prerequisites;
pub mod profiles;
pub mod random;
mod test_directory;
pub mod vectors;
mod workspace;

pub use command::{CommandOutput, TestCommand};
pub use differential::DifferentialTest;
pub use test_directory::{TestDirectory, convert_profile, convert_to_text};
pub use workspace::workspace_root;
