//! Takes the README's pictures. `pictures.js` drives the browser.

use std::path::Path;
use std::process::Command;

use crate::process::run;
use crate::{Cache, Result, checks, root};

/// Replaces the files in `docs/images` with pictures of the gateway at `binary`.
pub fn take(cache: &Cache, binary: &Path) -> Result<()> {
    checks::install_node_tools()?;
    let mut node = Command::new("node");
    node.arg(root().join("ops/src/pictures.js"))
        .args([binary, &checks::chromium(cache)?])
        .arg(root().join("docs/images"));
    run("Taking the pictures", &mut node)
}
