//! Builds the adapters for other HMIs from `web/adapters`. Each is one file that needs no download.

mod fuxa;
mod node_red;

use std::path::{Path, PathBuf};

use tagfrag_engine::props::Prop;

use crate::cache::{Cache, digest_files};
use crate::process::run_unannounced;
use crate::{Result, root, tools};

fn source(name: &str) -> PathBuf {
    root().join("web/adapters").join(name)
}

fn text(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&crate::read(file)?).into())
}

/// The FUXA widget and the Node-RED package.
pub fn files(cache: &Cache) -> Result<Vec<PathBuf>> {
    let mut inputs = crate::files(&source(""))?;
    inputs.extend(crate::files(&root().join("ops/src/adapters"))?);
    inputs.extend(["Cargo.toml", "ops/package-lock.json"].map(|it| root().join(it)));
    let key = format!(
        "{} {} {}",
        digest_files(root(), &inputs)?,
        fuxa::script(""),
        prop_paths()
    );
    let names = ["fuxa-widget.svg", "node-red.tgz"];
    let folder = cache.entry("adapters", &key, |folder| {
        let bundler = Bundler {
            cache,
            output: folder.join("bundle.js"),
        };
        crate::write(&folder.join(names[0]), fuxa::widget(&bundler)?)?;
        crate::write(&folder.join(names[1]), node_red::package(&bundler)?)
    })?;
    Ok(names.map(|name| folder.join(name)).into())
}

fn prop_paths() -> serde_json::Value {
    Prop::all().map(Prop::path).collect()
}

struct Bundler<'a> {
    cache: &'a Cache,
    output: PathBuf,
}

impl Bundler<'_> {
    /// A script with all that it imports.
    fn bundle(&self, name: &str, options: &[&str]) -> Result<String> {
        let mut esbuild = tools::esbuild(self.cache)?;
        esbuild
            .current_dir(source(""))
            .env("NODE_PATH", tools::node_modules(self.cache)?);
        esbuild
            .args([name, "--bundle", "--target=es2022", "--log-level=warning"])
            .args(options);
        esbuild.arg(format!("--define:PROP_PATHS={}", prop_paths()));
        esbuild.arg(format!("--outfile={}", self.output.display()));
        run_unannounced("Bundling an adapter", &mut esbuild)?;
        text(&self.output)
    }
}
