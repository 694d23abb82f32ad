//! The `sampleprof` command. Cargo exposes to integration tests only their own crate's binaries.

fn main() -> std::process::ExitCode {
    sampleprof::cli::main()
}
