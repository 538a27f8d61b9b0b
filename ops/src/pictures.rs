//! Takes the README's pictures. `pictures.js` drives the browser.

use std::path::Path;
use std::process::Command;

use crate::inputs::Inputs;
use crate::process::run;
use crate::{Cache, Result, npm, root, testing};

/// Replaces the files in `docs/images` with pictures of the gateway at `binary`.
pub fn take(cache: &Cache, binary: &Path) -> Result<()> {
    npm::install_dev_tools()?;
    let mut node = Command::new("node");
    node.arg(root().join("ops/src/pictures.js"))
        .args([binary, &testing::chromium(cache)?])
        .arg(root().join("docs/images"))
        .arg(Inputs::new(cache).freedoom()?.join("freedoom2.wad"));
    run("Taking the pictures", &mut node)
}
