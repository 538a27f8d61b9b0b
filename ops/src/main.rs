//! The tasks behind the `ops/` scripts.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use tagfrag_ops::process::{not_started, release_task};
use tagfrag_ops::timescale::demo;
use tagfrag_ops::{
    Cache, Error, Result, announce, assets, bench, build, checks, freedoom, lint, pictures,
};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (task, rest) = arguments.split_first().unzip();
    match perform(task.map_or("", String::as_str), rest.unwrap_or_default()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn perform(task: &str, arguments: &[String]) -> Result<()> {
    let cache = Cache::of_user()?;
    match (task, arguments) {
        ("build", []) => {
            announce(format_args!("Built {}", build(&cache)?.display()));
            Ok(())
        }
        ("run", arguments) => {
            let (timescale, flags): (Vec<_>, Vec<_>) =
                arguments.iter().cloned().partition(|flag| flag == demo::FLAG);
            let binary = build(&cache)?;
            if let Err(error) = freedoom::install(&cache, &binary, &flags) {
                announce(format_args!("Serving without Freedoom. {error}"));
            }
            let mut serve = Command::new(binary);
            if !timescale.is_empty() {
                demo::attach(&cache, &mut serve)?;
            }
            // The gateway takes this process's place, so that signals reach it.
            let error = serve.arg("serve").args(flags).exec();
            Err(not_started(&serve, error))
        }
        ("bench", arguments) => bench::run(&cache, &build(&cache)?, arguments),
        ("pictures", []) => pictures::take(&cache, &build(&cache)?),
        ("pictures", [binary]) => pictures::take(&cache, binary.as_ref()),
        ("lint", []) => {
            assets::build(&cache)?;
            lint::all(&cache)
        }
        ("test", filter) => {
            assets::build(&cache)?;
            if filter.is_empty() {
                lint::all(&cache)?;
            }
            checks::test(&cache, filter)
        }
        ("package" | "notices" | "check-install" | "check-engines" | "fuzz", arguments) => {
            let mut release = release_task(task);
            let error = release.args(arguments).exec();
            Err(not_started(&release, error))
        }
        _ => Err(Error::Build(
            "Use ops/run [--timescale] [serve flags], ops/test [test name], ops/bench [name…], ops/build, ops/package [--no-shareware], or ops/task with lint, pictures [binary], notices, check-install, check-engines or fuzz [seconds [target…]].".into(),
        )),
    }
}
