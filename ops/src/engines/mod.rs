//! Builds each game's WebAssembly module from Chocolate Doom and our platform layer.

mod sources;
mod tables;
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
    "-Oz",
    // Zig strips a small build unless it is asked for debug information, and the check of the call
    // graph wants the functions' names.
    "-gline-tables-only",
    // This pass gives a loop more counters than a WebAssembly compiler has registers for.
    "-mllvm",
    "-disable-lsr",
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

/// Compiled for speed: the renderer, lines of sight and the music chip, where nearly all time goes.
const HOT: &str = "opl3 p_maputl p_sight r_bsp r_data r_draw r_main r_plane r_segs r_things";

/// Replaces parts of the C library, so the linker must meet it before any file that wants those.
const FIRST: &str = "formats";

const LINK: &[&str] = &["-mexec-model=reactor", "-Wl,-z,stack-size=1048576"];

const OPTIMISE: &[&str] = &[
    // A DeHackEd patch may call an action through a pointer of another type.
    "--fpcast-emu",
    // It passes this many arguments in every indirect call. Too few fail the build.
    "--pass-arg=max-func-params@5",
    "--asyncify",
    "--pass-arg=asyncify-ignore-imports",
    // Instrumenting indirect calls too would make a module half as large again.
    "--pass-arg=asyncify-ignore-indirect",
    // Only a stack about to overflow reaches the first KiB, so small offsets can go into loads.
    "--low-memory-unused",
    // Else most of a game becomes one function, which is slow to compile and compresses worse.
    "--one-caller-inline-max-function-size=200",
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
    let mut files = sources::of_game(&source, game)?;
    files.sort_by_key(|file| file.file_stem() != Some(FIRST.as_ref()));
    let recipe = format!(
        "{source:?} {:?} {} {} {} {COMPILE:?} {HOT} {FIRST} {LINK:?} {OPTIMISE:?}",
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
        cc.arg("-w").args(LINK);
        for file in &files {
            let stem = file.file_stem().unwrap_or_default();
            let is_hot = HOT.split(' ').any(|name| name == stem);
            // Zig takes one set of flags a run, and links object files before sources.
            if is_hot || stem == FIRST {
                let object = folder.join(stem).with_extension("o");
                let mut alone = compiler(cache, &source)?;
                alone.args(is_hot.then_some("-O2")).args(["-w", "-c"]);
                run_unannounced(&step, alone.arg(file).arg("-o").arg(&object))?;
                cc.arg(object);
            } else {
                cc.arg(file);
            }
        }
        link(&step, cc.arg("-o").arg(&linked))?;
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

    /// What the sample prints when it is linked after `files`.
    fn printed(files: &[PathBuf]) -> String {
        const RUN: &str = "const wasi = new (require('wasi').WASI)({ version: 'preview1' });
            const code = new WebAssembly.Module(require('fs').readFileSync(process.argv[1]));
            wasi.start(new WebAssembly.Instance(code, wasi.getImportObject()));";
        let (cache, folder) = (Cache::of_user().unwrap(), tempfile::tempdir().unwrap());
        let source = patched(&cache, &Inputs::new(&cache)).unwrap();
        let program = folder.path().join("sample.wasm");
        let mut cc = compiler(&cache, &source).unwrap();
        cc.args(["-w", "-Umain"]).args(files);
        cc.arg(root().join("ops/src/engines/formats_sample.c"));
        link("Linking", cc.arg("-o").arg(&program)).unwrap();
        crate::process::output(Command::new("node").args(["-e", RUN]).arg(program)).unwrap()
    }

    #[test]
    fn our_printf_agrees_with_the_c_librarys() {
        let theirs = printed(&[]);
        assert!(theirs.ends_with("8 E10M1"), "{theirs}");
        assert_eq!(printed(&[platform_dir().join("formats.c")]), theirs);
    }
}
