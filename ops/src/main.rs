//! The tasks behind the `ops/` scripts.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use tagfrag_ops::assets::{self, Compression};
use tagfrag_ops::database::demo;
use tagfrag_ops::process::{release_task, spawn_error};
use tagfrag_ops::{
    Cache, Error, Profile, Result, announce, bench, freedoom, gateway, lint, pictures, test_report,
    testing,
};

/// The flag of `ops/run` that asks for a fully optimised gateway.
const RELEASE_FLAG: &str = "--release";

const USAGE: &str = "Unknown task or arguments. The commands are:
  ops/run [--release] [--timescale] [serve flags]
  ops/test [test name]
  ops/bench [name…]
  ops/build
  ops/package [--no-shareware]
  ops/task lint | pictures [binary] | notices | check-install | check-engines
  ops/task fuzz [seconds [target…]]";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (task, rest) = arguments.split_first().unzip();
    match run_task(task.map_or("", String::as_str), rest.unwrap_or_default()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_task(task: &str, arguments: &[String]) -> Result<()> {
    let cache = Cache::of_user()?;
    let build = |profile| gateway::build(&cache, profile);
    match (task, arguments) {
        ("build", []) => {
            announce(format_args!("Built {}", build(Profile::Release)?.display()));
            Ok(())
        }
        ("run", arguments) => serve(&cache, arguments),
        ("bench", arguments) => bench::run(&cache, &build(Profile::Release)?, arguments),
        ("pictures", []) => pictures::take(&cache, &build(Profile::Quick)?),
        ("pictures", [binary]) => pictures::take(&cache, binary.as_ref()),
        ("lint", []) => {
            assets::build(&cache, Compression::Fast)?;
            lint::all(&cache)
        }
        ("test", filter) => {
            // This comes first, so that a missing program is reported before the long steps.
            let mut tests = testing::prepare(&cache, filter)?;
            assets::build(&cache, Compression::Fast)?;
            if filter.is_empty() {
                lint::all(&cache)?;
            }
            test_report::run(&mut tests)
        }
        ("package" | "notices" | "check-install" | "check-engines" | "fuzz", arguments) => {
            Err(exec(release_task(task)?.args(arguments)))
        }
        _ => Err(Error::Build(USAGE.into())),
    }
}

/// `ops/run`. It returns only if the gateway could not be built or started.
fn serve(cache: &Cache, arguments: &[String]) -> Result<()> {
    let has_flag = |flag| arguments.iter().any(|argument| argument == flag);
    let mut serve_flags = arguments.to_vec();
    serve_flags.retain(|flag| flag != RELEASE_FLAG && flag != demo::FLAG);
    let profile = if has_flag(RELEASE_FLAG) {
        Profile::Release
    } else {
        Profile::Quick
    };

    if !profile.binary_path(gateway::BINARY).exists() {
        freedoom::prefetch(cache);
    }
    let binary = gateway::build(cache, profile)?;
    if let Err(error) = freedoom::install(cache, &binary, &serve_flags) {
        announce(format_args!("Serving without Freedoom. {error}"));
    }
    let mut serve = Command::new(&binary);
    if has_flag(demo::FLAG) {
        demo::attach(cache, &mut serve)?;
    }
    announce(format_args!("Starting {}", binary.display()));
    Err(exec(serve.arg("serve").args(serve_flags)))
}

/// Replaces this process with `command`, so that signals reach the command directly.
fn exec(command: &mut Command) -> Error {
    let error = command.exec();
    spawn_error(command, error)
}
