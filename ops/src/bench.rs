//! `ops/bench`: builds `ops/benchmarks` fully optimised, and runs it with the programs that it
//! compares against.

use std::path::Path;

use crate::inputs::Inputs;
use crate::process::run_with_stdout;
use crate::testing::{NATIVE_GAMES, cargo_with_browser, native_games};
use crate::tools::system_program;
use crate::{Cache, Result};

/// Measures `binary`. `arguments` name the benchmarks; with none, all are run.
pub fn run(cache: &Cache, binary: &Path, arguments: &[String]) -> Result<()> {
    let mut bench = cargo_with_browser(cache, binary)?;
    bench.envs(native_games()?.map(|folder| (NATIVE_GAMES, folder)));
    bench.envs(system_program("dsda-doom")?.map(|program| ("TAGFRAG_DSDA_DOOM", program)));
    bench.env("TAGFRAG_FREEDOOM", Inputs::new(cache).freedoom()?);
    bench.args([
        "run",
        "--locked",
        "--release",
        "--package=tagfrag-bench",
        "--",
    ]);
    run_with_stdout("Measuring", bench.args(arguments))
}
