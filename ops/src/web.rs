//! Builds the component and the widgets, and collects the JavaScript that goes with them.

use std::path::{Path, PathBuf};
use std::process::Command;

use tagfrag_bootstrap::BuildStep;

use crate::cache::{Cache, digest_files, sha256};
use crate::process::{self, finish_build, run_unannounced, start_build};
use crate::tools::{self, WASM_TARGET};
use crate::{Error, Result, adapters, files_in, glue, root};

/// The crates that run in a browser.
pub const CRATES: [&str; 2] = ["tagfrag-component", "tagfrag-widgets"];

/// The loaders that every game downloads.
const MINIFIED: [&str; 3] = ["speaker.js", "tagfrag.js", "worker.js"];

/// The one import that goes inside the loader that needs it, to save a request before the game's start.
const INLINED: &str = "policy.js";

const OPTIMISATIONS: [&str; 5] = [
    // Rust's stack comes first in memory and grows down, so only an overflow gets that low.
    "--low-memory-unused",
    "--zero-filled-memory",
    "-Oz",
    // This puts the copies of a generic function side by side, where they compress best.
    "--reorder-functions-by-name",
    "--strip-target-features",
];

/// The browser's files: each module with its bindings, the loaders and the chart library.
pub fn files(cache: &Cache) -> Result<Vec<PathBuf>> {
    let mut cargo = tools::wasm_cargo(cache)?;
    cargo.args([
        "build",
        "--locked",
        "--profile=wasm",
        "--target",
        WASM_TARGET,
    ]);
    cargo.args(CRATES.map(|name| format!("--package={name}")));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", without_local_paths());
    finish_build(BuildStep::Web, start_build(BuildStep::Web, &mut cargo)?)?;

    let mut files = files_in(&root().join("web/loaders"), &["js", "css"])?;
    files.retain(|file| !file.ends_with(INLINED));
    for file in files
        .iter_mut()
        .filter(|file| MINIFIED.iter().any(|name| file.ends_with(name)))
    {
        *file = minified(cache, file)?;
    }
    for name in CRATES {
        files.extend(files_in(&bindings(cache, name)?, &["js", "wasm"])?);
    }
    files.extend(adapters::files(cache)?);
    let uplot = tools::node_modules(cache)?.join("uplot/dist");
    files.extend(["uPlot.esm.js", "uPlot.min.css"].map(|name| uplot.join(name)));
    Ok(files)
}

/// The path of a minified copy of a script.
fn minified(cache: &Cache, script: &Path) -> Result<PathBuf> {
    let name = script.file_name().unwrap_or_default();
    let sources = [script.to_owned(), script.with_file_name(INLINED)];
    let key = format!(
        "{} {}",
        digest_files(root(), &sources)?,
        tools::npm_digest()?
    );
    let folder = cache.entry(&format!("minified/{}", name.display()), &key, |folder| {
        let mut esbuild = tools::esbuild(cache)?;
        esbuild.arg(script).args([
            "--bundle",
            "--external:*-glue.js",
            "--external:*datagrams.js",
            "--minify",
            "--format=esm",
            "--target=es2022",
            "--log-level=warning",
        ]);
        esbuild.arg(format!("--outfile={}", folder.join(name).display()));
        run_unannounced("Minifying a loader", &mut esbuild)
    })?;
    Ok(folder.join(name))
}

/// The compiler flags that remove this machine's folders from the source paths in panic messages.
fn without_local_paths() -> String {
    let cargo = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo = cargo.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let rust = process::output(Command::new("rustc").args(["--print", "sysroot"]));
    let folders = [cargo, rust.map(PathBuf::from)].into_iter().flatten();
    let flags = folders.map(|folder| format!("--remap-path-prefix={}=", folder.display()));
    flags.collect::<Vec<_>>().join("\x1f")
}

/// The folder with a built crate's optimised module, its JavaScript glue and that glue's types.
pub fn bindings(cache: &Cache, package: &str) -> Result<PathBuf> {
    let built = format!("{WASM_TARGET}/wasm/{}.wasm", package.replace('-', "_"));
    let built = tools::web_target_dir().join(built);
    let name = package.trim_start_matches("tagfrag-");
    let (module, tools) = (sha256(crate::read(&built)?), tools::npm_digest()?);
    let key = format!("{module} {tools} {OPTIMISATIONS:?}");
    cache.entry(package, &key, |folder| {
        BuildStep::Web.report(format_args!("optimising {name}.wasm"));
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(&built).out_name(&format!("{name}-glue"));
        bindgen.typescript(true).omit_default_module_path(true);
        let generated = bindgen.web(true).and_then(|b| b.generate(folder));
        generated.map_err(|e| {
            Error::Build(format!(
                "Could not generate the JavaScript bindings of {package} ({e:#})."
            ))
        })?;

        let bound = folder.join(format!("{name}-glue_bg.wasm"));
        glue::minify(cache, &folder.join(format!("{name}-glue.js")), &bound)?;
        let mut optimiser = tools::wasm_opt(cache)?;
        optimiser.args(OPTIMISATIONS).arg(&bound);
        optimiser.arg("-o").arg(folder.join(format!("{name}.wasm")));
        run_unannounced(&format!("Optimising {package}"), &mut optimiser)?;
        std::fs::remove_file(&bound).map_err(Error::file(&bound))
    })
}
