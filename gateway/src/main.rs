//! The `tagfrag` program.

fn main() -> std::process::ExitCode {
    tagfrag::cli::run()
}
