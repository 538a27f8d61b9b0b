//! npm packages that only a test or two need, which are kept out of the checkout's own.

use std::path::PathBuf;
use std::process::Command;

use crate::Result;
use crate::cache::Cache;
use crate::process::run;

/// The `node_modules` folder that holds this version of a package.
pub fn package(cache: &Cache, name: &str, version: &str) -> Result<PathBuf> {
    let requirement = format!("{name}@{version}");
    let entry = format!("npm-{}", name.replace(['@', '/'], ""));
    let folder = cache.entry(&entry, &requirement, |folder| {
        let mut npm = Command::new("npm");
        npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund"]);
        npm.arg("--prefix").arg(folder).arg(&requirement);
        run(&format!("Installing {requirement}"), &mut npm)
    })?;
    Ok(folder.join("node_modules"))
}
