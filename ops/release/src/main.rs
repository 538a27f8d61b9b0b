//! The tasks around a release.

mod crates;
mod deb;
mod engines;
mod fuzz;
mod install;
mod notices;
mod package;
mod tree;

use std::process::ExitCode;

use tagfrag_ops::{Cache, Error, Result};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<_> = arguments.iter().map(String::as_str).collect();
    let outcome = perform(&words).inspect_err(|error| eprintln!("error: {error}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn perform(words: &[&str]) -> Result<()> {
    let cache = Cache::of_user()?;
    match words {
        ["package"] | ["package", "--no-shareware"] => package::build(&cache).map(drop),
        ["notices"] => notices::write(),
        ["check-notices"] => notices::check(),
        ["check-install"] => install::check(&cache),
        ["check-engines"] => engines::check(&cache),
        ["fuzz", rest @ ..] => fuzz::run(&cache, rest),
        _ => Err(Error::Build(
            "Only ops/package takes a flag, --no-shareware; leave the others out.".into(),
        )),
    }
}

/// What a command prints. Its errors go to the terminal.
fn ask(command: &mut std::process::Command) -> Result<String> {
    let step = format!("{command:?}");
    command.stderr(std::process::Stdio::inherit());
    tagfrag_ops::process::output(command).ok_or(Error::Step { step })
}

/// A folder outside the checkout, which goes when this is dropped.
fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(Error::file(&std::env::temp_dir()))
}
