//! Fetches TagFrag's pinned inputs and builds the assets that the gateway embeds.
//!
//! The `ops/` scripts run this first, so that progress shows. The gateway's build script runs it
//! too, so that a plain `cargo build` or `cargo install` works, and then finds everything cached.

mod archive;
pub mod assets;
pub mod bench;
mod cache;
pub mod certificates;
pub mod checks;
mod download;
mod engines;
mod error;
pub mod freedoom;
mod glue;
pub mod inputs;
mod manifest;
pub mod npm;
pub mod peers;
pub mod pictures;
pub mod process;
#[cfg(unix)]
pub mod timescale;
mod tools;
mod typings;
mod web;

#[cfg(test)]
mod test_server;

use std::path::{Path, PathBuf};

pub use cache::Cache;
pub use error::{Error, Result};

/// The root of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the ops crate is inside the workspace")
}

/// Where Cargo leaves what it builds.
pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Tells the user what is taking the time.
pub fn announce(step: impl std::fmt::Display) {
    eprintln!("==> {step}");
}

/// The files below `folder` that have one of these extensions, in a stable order.
fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry
            .map_err(|e| Error::file(folder)(e.into()))?
            .into_path();
        if extensions
            .iter()
            .any(|e| path.extension() == Some(e.as_ref()))
        {
            files.push(path);
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::file(path))
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(Error::file(folder))?;
    }
    std::fs::write(path, bytes).map_err(Error::file(path))
}
