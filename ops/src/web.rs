//! Builds the component and the widgets, and collects the JavaScript that goes with them.

use std::path::PathBuf;

use crate::cache::{Cache, sha256};
use crate::process::{run, run_unannounced};
use crate::tools::{self, WASM_TARGET};
use crate::{Error, Result, files_in, root};

/// The crates that run in a browser.
pub const CRATES: [&str; 2] = ["tagfrag-component", "tagfrag-widgets"];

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
    run("Building the component and the widgets", &mut cargo)?;

    let mut files = files_in(&root().join("web/loaders"), &["js", "css"])?;
    for name in CRATES {
        files.extend(files_in(&bindings(cache, name)?, &["js", "wasm"])?);
    }
    let uplot = tools::node_modules(cache)?.join("uplot/dist");
    files.extend(["uPlot.esm.js", "uPlot.min.css"].map(|name| uplot.join(name)));
    Ok(files)
}

/// The folder with a built crate's optimised module, its JavaScript glue and that glue's types.
pub fn bindings(cache: &Cache, package: &str) -> Result<PathBuf> {
    let built = format!("{WASM_TARGET}/wasm/{}.wasm", package.replace('-', "_"));
    let built = tools::web_target_dir().join(built);
    let name = package.trim_start_matches("tagfrag-");
    let recipe = format!("{} {}", sha256(crate::read(&built)?), tools::npm_digest()?);
    cache.entry(package, &recipe, |folder| {
        let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
        bindgen.input_path(&built).out_name(&format!("{name}-glue"));
        bindgen.typescript(true).omit_default_module_path(true);
        let generated = bindgen.web(true).and_then(|b| b.generate(folder));
        generated.map_err(|e| Error::Build(format!("Could not bind {package} ({e:#}).")))?;

        let bound = folder.join(format!("{name}-glue_bg.wasm"));
        let mut optimiser = tools::wasm_opt(cache)?;
        optimiser.arg("-Oz").arg(&bound);
        optimiser.arg("-o").arg(folder.join(format!("{name}.wasm")));
        run_unannounced(&format!("Optimising {package}"), &mut optimiser)?;
        std::fs::remove_file(&bound).map_err(Error::file(&bound))
    })
}
