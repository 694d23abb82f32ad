//! The `sampleprof` command.

fn main() -> std::process::ExitCode {
    sampleprof::cli::main()
}
