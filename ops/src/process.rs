//! Running other programs.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{Error, Result, announce};

/// Announces `step` and runs its command. What the command prints goes to standard error, because
/// standard output belongs to the gateway, or in a build script to Cargo.
pub fn run(step: &str, command: &mut Command) -> Result<()> {
    announce(step);
    run_unannounced(step, command)
}

/// The same for a command whose standard output is what the user came for.
pub(crate) fn run_for_its_output(step: &str, command: &mut Command) -> Result<()> {
    announce(step);
    finish(step, command)
}

pub(crate) fn run_unannounced(step: &str, command: &mut Command) -> Result<()> {
    finish(step, command.stdout(std::io::stderr()))
}

fn finish(step: &str, command: &mut Command) -> Result<()> {
    match command.stdin(Stdio::null()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(_) => Err(Error::Step { step: step.into() }),
        Err(error) => Err(not_started(command, error)),
    }
}

/// Why a command could not be started at all.
pub fn not_started(command: &Command, error: std::io::Error) -> Error {
    let program = command.get_program();
    match error.kind() {
        ErrorKind::NotFound => {
            Error::missing(&program.to_string_lossy(), "install it or put it on PATH")
        }
        _ => Error::file(program.as_ref())(error),
    }
}

/// What a command prints, if it runs and succeeds.
pub fn output(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|o| o.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

pub(crate) fn is_root() -> bool {
    output(Command::new("id").arg("-u")).is_some_and(|id| id == "0")
}

/// The first program on `PATH` with this name.
pub(crate) fn which(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// Cargo in the workspace's root, without what an outer Cargo set for this program: build scripts
/// watch those variables, and would run again each time they came or went.
pub fn cargo() -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(crate::root());
    for (name, _) in std::env::vars_os() {
        let outer = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CFG_", "OUT_DIR"];
        if outer.iter().any(|o| name.to_string_lossy().starts_with(o)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// `ops/release`, with a task of its own. It is a crate apart because the gateway's build script
/// uses this one, so that every change here builds the gateway again.
pub fn release_task(task: &str) -> Command {
    let mut cargo = cargo();
    cargo.args([
        "run",
        "--locked",
        "--quiet",
        "--package=tagfrag-release",
        "--",
        task,
    ]);
    cargo
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_tool_is_named_with_its_remedy() {
        let error = run("Testing", &mut Command::new("no-such-tool")).unwrap_err();
        assert_eq!(
            error.to_string(),
            "no-such-tool is missing; install it or put it on PATH, then run this again."
        );
    }
}
