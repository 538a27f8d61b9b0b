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
pub mod engines;
mod error;
pub mod freedoom;
mod glue;
pub mod inputs;
pub mod lint;
mod manifest;
pub mod npm;
pub mod peers;
pub mod pictures;
pub mod process;
#[cfg(unix)]
pub mod timescale;
pub mod tools;
mod typings;
pub mod web;

#[cfg(test)]
mod test_server;

use std::path::{Path, PathBuf};

pub use cache::{Cache, sha256};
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

/// Builds the release binary, and returns its path.
pub fn build(cache: &Cache) -> Result<PathBuf> {
    assets::build(cache)?;
    let release = ["build", "--locked", "--release", "--package=tagfrag"];
    process::run("Building the gateway", process::cargo().args(release))?;
    Ok(target_dir().join("release/tagfrag"))
}

/// Tells the user what is taking the time.
pub fn announce(step: impl std::fmt::Display) {
    eprintln!("==> {step}");
}

/// The files below `folder`, in a stable order.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry
            .map_err(|e| Error::file(folder)(e.into()))?
            .into_path();
        files.extend(path.is_file().then_some(path));
    }
    Ok(files)
}

/// Those that have one of these extensions.
fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = files(folder)?;
    files.retain(|path| {
        extensions
            .iter()
            .any(|it| path.extension() == Some(it.as_ref()))
    });
    Ok(files)
}

/// A whole file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::file(path))
}

/// Writes a file, and makes its folder if need be.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(Error::file(folder))?;
    }
    std::fs::write(path, bytes).map_err(Error::file(path))
}
