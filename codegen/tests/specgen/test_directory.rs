//! A temporary working directory for `specgen`.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn with_files(files: &[(&str, &[u8])]) -> Self {
        let directory = Self(TempDir::new().unwrap());
        for (name, bytes) in files {
            directory.write_file(name, bytes);
        }
        directory
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write_file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path().join(name), bytes).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path().join(name)).unwrap()
    }

    pub fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_specgen"));
        command.args(arguments.split_whitespace()).current_dir(self.path());
        command
    }

    /// Returns the exit code, and stdout followed by stderr.
    pub fn run_specgen(&self, arguments: &str) -> (i32, String) {
        let output = self.create_command(arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), text)
    }

    #[track_caller]
    pub fn assert_output(&self, arguments: &str, expected_code: i32, expected_text: &str) {
        let (exit_code, output) = self.run_specgen(arguments);
        assert!(
            exit_code == expected_code && output.contains(expected_text),
            "`specgen {arguments}` exited with {exit_code}:\n{output}"
        );
    }
}
