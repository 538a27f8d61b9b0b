//! Builds each game's WebAssembly module from Chocolate Doom and our platform layer.

mod sources;
mod yields;

use std::path::{Path, PathBuf};
use std::process::Command;

use tagfrag_engine::Game;

use crate::cache::{Cache, digest_files};
use crate::inputs::Inputs;
use crate::process::{not_started, run_unannounced};
use crate::{Error, Result, announce, files_in, root, tools};

const COMPILE: &[&str] = &[
    "--target=wasm32-wasi",
    "-O2",
    "-g0",
    "-std=gnu99",
    // The games rely on wrapping arithmetic and on type punning.
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-sanitize=undefined",
    "-Dmain=TF_EngineMain",
    "-isystem",
    "src",
    "-isystem",
    "opl",
    "-isystem",
    "textscreen",
];

const LINK: &[&str] = &["-mexec-model=reactor", "-Wl,-z,stack-size=1048576"];

const OPTIMISE: &[&str] = &[
    // A DeHackEd patch may call an action through a pointer of another type.
    "--fpcast-emu",
    "--asyncify",
    "--pass-arg=asyncify-ignore-imports",
    // Instrumenting indirect calls too would make a module half as large again.
    "--pass-arg=asyncify-ignore-indirect",
    "-O2",
];

/// Our C layer.
pub fn platform_dir() -> PathBuf {
    root().join("engine/platform")
}

/// The C compiler with the engine's flags, in the folder of the patched source.
pub fn compiler(cache: &Cache, source: &Path) -> Result<Command> {
    let mut cc = tools::c_compiler(cache)?;
    cc.current_dir(source).args(COMPILE);
    cc.arg("-I").arg(platform_dir());
    cc.arg("-I").arg(platform_dir().join("include"));
    Ok(cc)
}

pub use sources::patched;

/// The path of a game's finished module.
pub fn module(cache: &Cache, inputs: &Inputs, game: Game) -> Result<PathBuf> {
    let source = patched(cache, inputs)?;
    let files = sources::of_game(&source, game)?;
    let recipe = format!(
        "{source:?} {:?} {} {} {} {COMPILE:?} {LINK:?} {OPTIMISE:?}",
        files
            .iter()
            .map(|file| file.file_name())
            .collect::<Vec<_>>(),
        digest_files(root(), &files_in(&platform_dir(), &["c", "h"])?)?,
        tools::ZIG,
        tools::npm_digest()?,
    );

    let name = format!("{}.wasm", game.info().id);
    let folder = cache.entry(&format!("engine-{}", game.info().id), &recipe, |folder| {
        let (mut cc, mut optimiser) = (compiler(cache, &source)?, tools::wasm_opt(cache)?);
        let step = format!("Building the {} engine", game.info().title);
        announce(&step);
        let linked = folder.join("linked.wasm");
        link(
            &step,
            cc.arg("-w").args(LINK).args(&files).arg("-o").arg(&linked),
        )?;
        yields::check(&crate::read(&linked)?)?;
        optimiser.args(OPTIMISE).arg(&linked);
        run_unannounced(&step, optimiser.arg("-o").arg(folder.join(&name)))
    })?;
    Ok(folder.join(name))
}

/// The linker only warns about a call with the wrong signature, which traps when it is reached.
fn link(step: &str, cc: &mut Command) -> Result<()> {
    let output = cc.output().map_err(|error| not_started(cc, error))?;
    let report = String::from_utf8_lossy(&output.stderr);
    eprint!("{report}");
    if output.status.success() && !report.contains("signature mismatch") {
        return Ok(());
    }
    Err(Error::Step { step: step.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link_against(declaration: &str) -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        let caller = format!("{declaration}\nint TF_EngineMain(void) {{ return f(1); }}");
        let export = "__attribute__((export_name(\"run\"))) int TF_EngineMain(void);";
        crate::write(&folder.path().join("a.c"), format!("{export}\n{caller}"))?;
        crate::write(&folder.path().join("b.c"), "int f(int x) { return x; }")?;
        let mut cc = compiler(&Cache::of_user()?, folder.path())?;
        link(
            "Linking",
            cc.args(LINK).args(["a.c", "b.c", "-o", "a.wasm"]),
        )
    }

    #[test]
    fn a_signature_mismatch_fails_the_build() {
        link_against("int f(int);").unwrap();
        assert!(link_against("int f(double);").is_err());
    }
}
