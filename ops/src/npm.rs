//! The npm packages that the lints and the tests need.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{Cache, digest_files};
use crate::process::{self, run};
use crate::{Result, root};

const FUXA: &str = "@frangoteam/fuxa@1.3.4";
const NODE_RED: [&str; 2] = ["node-red@4.1.18", "@flowfuse/node-red-dashboard@1.31.0"];

/// The folder of `package.json`, and of the `node_modules` that [`install_dev_tools`] fills.
pub fn project_dir() -> PathBuf {
    root().join("ops")
}

/// Installs everything in `package.json`, unless the same lock file has been installed already.
pub(crate) fn install_dev_tools() -> Result<()> {
    let project = project_dir();
    let marker = project.join("node_modules/.installed");
    let digest = digest_files(&project, &[project.join("package-lock.json")])?;
    if std::fs::read_to_string(&marker).is_ok_and(|installed| installed == digest) {
        return Ok(());
    }
    let mut npm = Command::new("npm");
    npm.args(["ci", "--include=dev"]).current_dir(&project);
    run(
        "Installing the linters, the browser driver and the tests' peers",
        &mut npm,
    )?;
    crate::write(&marker, digest)
}

/// A program from the packages in `package.json`. It runs in the root of the checkout.
pub(crate) fn dev_tool(name: &str) -> Command {
    let mut tool = Command::new(project_dir().join("node_modules/.bin").join(name));
    tool.current_dir(root());
    tool
}

/// Installs a package that only one or two tests need into the cache, and returns its
/// `node_modules` folder.
pub fn package(cache: &Cache, name: &str, version: &str) -> Result<PathBuf> {
    let entry = format!("npm-{}", name.replace(['@', '/'], ""));
    let requirement = format!("{name}@{version}");
    let folder = cache.entry(&entry, &requirement, |folder| {
        install(folder, &[&requirement])
    })?;
    Ok(folder.join("node_modules"))
}

fn install(folder: &Path, requirements: &[&str]) -> Result<()> {
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund"]);
    npm.arg("--prefix").arg(folder).args(requirements);
    run(
        &format!("Installing {}", requirements.join(" and ")),
        &mut npm,
    )
}

/// The script that starts Node-RED, with Dashboard installed beside it.
pub fn node_red(cache: &Cache) -> Result<PathBuf> {
    let folder = cache.entry("node-red", &NODE_RED.join(" "), |folder| {
        install(folder, &NODE_RED)
    })?;
    Ok(folder.join("node_modules/node-red/red.js"))
}

/// The folder of FUXA's program.
pub fn fuxa(cache: &Cache) -> Result<PathBuf> {
    let node =
        process::output(Command::new("node").args(["-p", "process.execPath"])).unwrap_or_default();
    let prefix = Path::new(&node)
        .ancestors()
        .nth(2)
        .filter(|it| it.join("include/node/node.h").exists());
    let folder = cache.entry("fuxa", &format!("{FUXA} {node}"), |folder| {
        install(folder, &[FUXA])?;
        // Its SQLite module would otherwise come from outside the registry, and so would Node's headers.
        let mut build = Command::new(folder.join("node_modules/.bin/node-gyp"));
        build.args(["rebuild", "--jobs=max", "--loglevel=error"]);
        build.args(prefix.map(|prefix| format!("--nodedir={}", prefix.display())));
        build.envs(["CFLAGS", "CXXFLAGS"].map(|name| (name, "-O0 -w")));
        run(
            "Compiling FUXA's SQLite module",
            build.current_dir(folder.join("node_modules/sqlite3")),
        )
    })?;
    Ok(folder.join("node_modules/@frangoteam/fuxa"))
}
