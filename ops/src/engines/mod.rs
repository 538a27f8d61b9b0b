//! Builds each game's WebAssembly module from Chocolate Doom and our platform layer.

mod cache_key;
mod link_order;
mod sources;
mod tables;
mod yields;

use std::path::{Path, PathBuf};
use std::process::Command;

use tagfrag_bootstrap::BuildStep;
use tagfrag_engine::Game;

use self::link_order::{HOT, LinkGroup, is_hot};
use crate::cache::Cache;
use crate::inputs::{Inputs, SOURCE_FOLDERS};
use crate::process::{run_unannounced, spawn_error};
use crate::{Error, Result, root, tools};

pub use sources::patched;

const COMPILE: &[&str] = &[
    "--target=wasm32-wasi",
    "-Oz",
    "-msimd128",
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
];

const LINK: &[&str] = &["-mexec-model=reactor", "-Wl,-z,stack-size=1048576"];

const OPTIMISE: &[&str] = &[
    // A DeHackEd patch may call an action through a pointer of another type.
    "--fpcast-emu",
    // That emulation passes this many arguments in each indirect call. Too few fail the build.
    "--pass-arg=max-func-params@5",
    "--asyncify",
    "--pass-arg=asyncify-ignore-imports",
    // Instrumenting indirect calls too would make a module half as large again.
    "--pass-arg=asyncify-ignore-indirect",
    // Only a stack about to overflow reaches the first KiB, so small offsets can go into loads.
    "--low-memory-unused",
    // Otherwise most of a game becomes one function, which is slow to compile and compresses worse.
    "--one-caller-inline-max-function-size=200",
    // Cutting the runs of zeros out of the data makes the compressed module 5 KB larger.
    "--skip-pass=memory-packing",
    "-O2",
];

/// The folder of the platform layer, which is our own C code.
pub fn platform_dir() -> PathBuf {
    root().join("engine/platform")
}

/// The C compiler with the engine's flags, in the folder of the patched source.
pub fn compiler(cache: &Cache, source: &Path) -> Result<Command> {
    let mut cc = tools::c_compiler(cache)?;
    cc.current_dir(source).args(COMPILE);
    for folder in SOURCE_FOLDERS {
        cc.args(["-isystem", folder]);
    }
    cc.arg("-I").arg(platform_dir());
    cc.arg("-I").arg(platform_dir().join("include"));
    Ok(cc)
}

/// The path of a game's finished module, which is built if it is not in the cache.
pub fn module(cache: &Cache, inputs: &Inputs, game: Game) -> Result<PathBuf> {
    let source = patched(cache, inputs)?;
    let files = files_in_link_order(&source, &platform_dir(), game)?;
    let key = module_key(&source, &platform_dir(), game)?;
    let name = format!("{}.wasm", game.info().id);
    let folder = cache.entry(&format!("engine-{}", game.info().id), &key, |folder| {
        let (mut cc, mut optimiser) = (compiler(cache, &source)?, tools::wasm_opt(cache)?);
        let (title, total) = (game.info().title, Game::ALL.len());
        let number = Game::ALL.iter().take_while(|&&other| other != game).count() + 1;
        BuildStep::Engines.report(format_args!("engine {number} of {total}, {title}"));
        let step = format!("Building the {title} engine");
        let linked = folder.join("linked.wasm");
        cc.arg("-w").args(LINK);
        for file in &files {
            let stem = file.file_stem().unwrap_or_default();
            if LinkGroup::of(file).is_compiled_alone() {
                let object = folder.join(stem).with_extension("o");
                let mut single_file = compiler(cache, &source)?;
                single_file
                    .args(is_hot(file).then_some("-O2"))
                    .args(["-w", "-c"]);
                run_unannounced(&step, single_file.arg(file).arg("-o").arg(&object))?;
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

fn files_in_link_order(source: &Path, platform: &Path, game: Game) -> Result<Vec<PathBuf>> {
    let mut files = sources::of_game(source, platform, game)?;
    files.sort_by_key(|file| LinkGroup::of(file));
    Ok(files)
}

/// The cache key of a game's module: its own C files and headers, the tools and their flags.
fn module_key(source: &Path, platform: &Path, game: Game) -> Result<String> {
    let files = files_in_link_order(source, platform, game)?;
    let files: Vec<_> = files.iter().map(|file| source.join(file)).collect();
    let mut include_dirs = vec![platform.to_owned(), platform.join("include")];
    include_dirs.extend(SOURCE_FOLDERS.map(|folder| source.join(folder)));
    Ok(format!(
        "{} {} {} {COMPILE:?} {HOT} {LINK:?} {OPTIMISE:?}",
        cache_key::digest_with_headers(&files, &include_dirs)?,
        tools::ZIG,
        tools::npm_digest()?,
    ))
}

/// Runs the linker, and treats a signature mismatch as an error.
///
/// The linker only warns about a call with the wrong signature, which traps when it is reached.
fn link(step: &str, cc: &mut Command) -> Result<()> {
    let output = cc.output().map_err(|error| spawn_error(cc, error))?;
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

    /// Each game's key, for a copy of `engine/` in which `file` has `addition` appended.
    fn keys_after_edit(file: &str, addition: &str) -> [String; 4] {
        let (cache, copy) = (Cache::of_user().unwrap(), tempfile::tempdir().unwrap());
        let (engine, copy) = (root().join("engine"), copy.path());
        for folder in ["patches", "platform"] {
            for path in crate::files(&engine.join(folder)).unwrap() {
                let name = path.strip_prefix(&engine).unwrap();
                crate::write(&copy.join(name), crate::read(&path).unwrap()).unwrap();
            }
        }
        let present = std::fs::read_to_string(copy.join(file)).unwrap_or_default();
        crate::write(&copy.join(file), present + addition).unwrap();

        let upstream = Inputs::new(&cache).engine_source().unwrap();
        let patches = crate::files(&copy.join("patches")).unwrap();
        let source = copy.join("source");
        sources::write_patched(&upstream, &patches, &source).unwrap();
        Game::ALL.map(|game| module_key(&source, &copy.join("platform"), game).unwrap())
    }

    #[test]
    fn an_edit_changes_the_keys_of_only_the_engines_that_use_the_file() {
        use Game::{Heretic, Hexen};
        let patch_of = |file| format!("--- a/{file}\n+++ b/{file}\n@@ -1,0 +2 @@\n+// edit\n");
        let comment = || String::from("// edit\n");
        let before = keys_after_edit("platform/timer.c", "");
        for (file, addition, expected) in [
            ("platform/games/hexen.c", comment(), &[Hexen][..]),
            ("platform/games/raven_menus.h", comment(), &[Heretic, Hexen]),
            ("platform/include/SDL.h", comment(), &Game::ALL),
            ("platform/timer.c", comment(), &Game::ALL),
            (
                "patches/99.patch",
                patch_of("src/hexen/p_inter.c"),
                &[Hexen],
            ),
            ("patches/99.patch", patch_of("src/hexen/h2def.h"), &[Hexen]),
            ("patches/99.patch", patch_of("src/tables.h"), &Game::ALL),
        ] {
            let after = keys_after_edit(file, &addition);
            let changed = (0..before.len()).filter(|&index| before[index] != after[index]);
            let changed: Vec<_> = changed.map(|index| Game::ALL[index]).collect();
            assert_eq!(changed, expected, "{file}: {addition}");
        }
    }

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

    /// What the program `sample` prints when it is linked after `files`.
    fn printed(sample: &str, files: &[PathBuf]) -> String {
        const RUN: &str = "const wasi = new (require('wasi').WASI)({ version: 'preview1' });
            const code = new WebAssembly.Module(require('fs').readFileSync(process.argv[1]));
            wasi.start(new WebAssembly.Instance(code, wasi.getImportObject()));";
        let (cache, folder) = (Cache::of_user().unwrap(), tempfile::tempdir().unwrap());
        let source = patched(&cache, &Inputs::new(&cache)).unwrap();
        let program = folder.path().join("sample.wasm");
        let mut cc = compiler(&cache, &source).unwrap();
        cc.args(["-w", "-Umain"]).args(files);
        cc.arg(root().join("ops/src/engines").join(sample));
        link("Linking", cc.arg("-o").arg(&program)).unwrap();
        crate::process::output(Command::new("node").args(["-e", RUN]).arg(program)).unwrap()
    }

    #[test]
    fn our_printf_agrees_with_the_c_librarys() {
        let expected = printed("printf_sample.c", &[]);
        assert!(expected.ends_with("8 E10M1"), "{expected}");
        assert_eq!(
            printed("printf_sample.c", &[platform_dir().join("printf.c")]),
            expected
        );
    }

    #[test]
    fn our_music_chip_agrees_with_upstreams() {
        let counts = printed("music_sample.c", &[]);
        let (loud, different) = counts.split_once(' ').unwrap();
        assert!(loud.parse::<u32>().unwrap() > 100_000, "{counts}");
        assert_eq!(different, "0");
    }
}
