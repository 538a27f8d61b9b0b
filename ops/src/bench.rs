//! What `ops/bench` runs: the `bench` crate, optimised, with its baselines at hand.

use std::path::Path;

use crate::checks::{NATIVE_GAMES, cargo_with_browser, native_games};
use crate::process::run_for_its_output;
use crate::{Cache, Result};

/// Measures `binary`. `arguments` name the benchmarks; with none, all are run.
pub fn run(cache: &Cache, binary: &Path, arguments: &[String]) -> Result<()> {
    let mut bench = cargo_with_browser(cache, binary)?;
    bench.envs(native_games()?.map(|folder| (NATIVE_GAMES, folder)));
    bench.args([
        "run",
        "--locked",
        "--release",
        "--package=tagfrag-bench",
        "--",
    ]);
    run_for_its_output("Measuring", bench.args(arguments))
}
