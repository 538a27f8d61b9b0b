//! The compilers and packages that the build needs, installed into the cache on first use.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{Cache, sha256};
use crate::process::{self, run, which};
use crate::{Error, Result, npm, root};

/// The Python package of Zig, which compiles C to WebAssembly and includes a C library.
pub const ZIG: &str = "ziglang==0.15.2";

/// The Rust target of the component and the widgets.
pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// Where Debian puts games and servers. These folders are not on every user's `PATH`.
const DEBIAN_FOLDERS: [&str; 2] = ["/usr/games", "/usr/sbin"];

const CONDA_RUST: [&str; 2] = ["rust=1.96.0", "rust-std-wasm32-unknown-unknown=1.96.0"];

/// Installs Python packages into the cache, and returns their folder. `requirement` lists them,
/// separated by spaces.
pub fn python_package(cache: &Cache, requirement: &str) -> Result<PathBuf> {
    let name = requirement.split('=').next().unwrap_or(requirement);
    cache.entry(name, requirement, |folder| {
        let pip = || {
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip"])
                .env("PIP_ROOT_USER_ACTION", "ignore");
            pip
        };
        process::output(pip().arg("--version"))
            .ok_or_else(|| Error::missing("Python 3 with pip", "install it"))?;
        let step = format!("Installing {requirement}");
        let mut install = pip();
        install.args(["install", "--quiet", "--disable-pip-version-check"]);
        install.args(requirement.split(' '));
        run(&step, install.arg("--target").arg(folder))
    })
}

/// `zig cc`, keeping its object files in the cache.
pub fn c_compiler(cache: &Cache) -> Result<Command> {
    let mut zig = Command::new(python_package(cache, ZIG)?.join("ziglang/zig"));
    zig.arg("cc")
        .env("ZIG_GLOBAL_CACHE_DIR", cache.path("zig-objects"))
        .env("ZIG_LOCAL_CACHE_DIR", cache.path("zig-objects"));
    Ok(zig)
}

/// A digest of the `dependencies` in `package.json`, for cache keys. The lock file is not used,
/// because a new version of a linter must not rebuild the engines. These packages pin their own
/// dependencies exactly.
pub fn npm_digest() -> Result<String> {
    let manifest = crate::read(&npm::project_dir().join("package.json"))?;
    let manifest = String::from_utf8_lossy(&manifest);
    let listed = manifest.split_once("\"dependencies\"");
    let listed = listed.and_then(|(_, rest)| rest.split_once('}'));
    Ok(sha256(listed.map_or(&*manifest, |(listed, _)| listed)))
}

/// A `node_modules` folder in the cache with the packages that the build needs, without those of
/// the lints and the tests.
pub fn node_modules(cache: &Cache) -> Result<PathBuf> {
    let folder = cache.entry("npm", &npm_digest()?, |folder| {
        for name in ["package.json", "package-lock.json"] {
            crate::write(
                &folder.join(name),
                crate::read(&npm::project_dir().join(name))?,
            )?;
        }
        let mut npm = Command::new("npm");
        npm.args([
            "ci",
            "--omit=dev",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
        ]);
        npm.current_dir(folder);
        run("Installing Binaryen, esbuild, uPlot and ws", &mut npm)
    })?;
    Ok(folder.join("node_modules"))
}

/// Binaryen's optimiser, with the WebAssembly features that our compilers use turned on.
pub fn wasm_opt(cache: &Cache) -> Result<Command> {
    let mut node = Command::new("node");
    node.arg(node_modules(cache)?.join("binaryen/bin/wasm-opt"));
    node.args([
        "--enable-bulk-memory",
        "--enable-multivalue",
        "--enable-mutable-globals",
        "--enable-nontrapping-float-to-int",
        "--enable-reference-types",
        "--enable-sign-ext",
        "--enable-simd",
        "--strip-debug",
        "--strip-producers",
    ]);
    Ok(node)
}

/// The JavaScript minifier.
pub fn esbuild(cache: &Cache) -> Result<Command> {
    Ok(Command::new(node_modules(cache)?.join(".bin/esbuild")))
}

/// A Cargo that can build for [`WASM_TARGET`], with a target folder of its own so that it can run
/// inside another Cargo's build script.
pub fn wasm_cargo(cache: &Cache) -> Result<Command> {
    let mut cargo = process::cargo();
    for outer in [
        "CARGO_ENCODED_RUSTFLAGS",
        "RUSTC",
        "RUSTC_WORKSPACE_WRAPPER",
        "RUSTC_WRAPPER",
        "RUSTFLAGS",
    ] {
        cargo.env_remove(outer);
    }
    cargo.env("CARGO_TARGET_DIR", web_target_dir());
    if let Some(toolchain) = wasm_toolchain(cache)? {
        // Cargo finds rustc and clippy on PATH, not beside itself.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::iter::once(toolchain.join("bin")).chain(std::env::split_paths(&path));
        cargo.env("PATH", std::env::join_paths(folders).unwrap_or(path));
        cargo.env_remove("CARGO").env_remove("LD_LIBRARY_PATH");
    }
    Ok(cargo)
}

/// Where [`wasm_cargo`] leaves what it builds.
pub fn web_target_dir() -> PathBuf {
    root().join("target/web")
}

/// A second toolchain's folder, if the active one has no wasm target and cannot be given one.
fn wasm_toolchain(cache: &Cache) -> Result<Option<PathBuf>> {
    let libraries = process::output(Command::new("rustc").args([
        "--print",
        "target-libdir",
        "--target",
        WASM_TARGET,
    ]));
    if libraries.is_some_and(|folder| Path::new(&folder).exists()) {
        return Ok(None);
    }
    let packages = CONDA_RUST.join(" ");
    if let Some(installed) = cache.find("rust-wasm", &packages) {
        return Ok(Some(installed));
    }

    let step = "Installing Rust's WebAssembly target";
    if run(
        step,
        Command::new("rustup").args(["target", "add", WASM_TARGET]),
    )
    .is_ok()
    {
        return Ok(None);
    }
    let remedy = format!("run `rustup target add {WASM_TARGET}` or install micromamba");
    which("micromamba").ok_or_else(|| Error::missing("Rust's WebAssembly target", remedy))?;
    let install = |folder: &Path| conda_create(step, &CONDA_RUST, folder);
    cache.entry("rust-wasm", &packages, install).map(Some)
}

/// Installs packages from conda-forge into an empty folder.
pub fn conda_create(step: &str, packages: &[&str], folder: &Path) -> Result<()> {
    // micromamba fails unless it creates the folder itself.
    std::fs::remove_dir(folder).map_err(Error::file(folder))?;
    let mut create = Command::new("micromamba");
    create.args([
        "create",
        "--yes",
        "--override-channels",
        "-c",
        "conda-forge",
    ]);
    run(step, create.args(packages).arg("--prefix").arg(folder))
}

/// Finds a program on `PATH` or in Debian's other folders. If the program is missing, this tries
/// [`apt_install`] with the package of the same name.
pub fn system_program(program: &str) -> Result<Option<PathBuf>> {
    let elsewhere = DEBIAN_FOLDERS.map(|folder| Path::new(folder).join(program));
    let find = || which(program).or_else(|| elsewhere.iter().find(|file| file.is_file()).cloned());
    if find().is_none() {
        apt_install(&format!("Installing {program}"), &[program])?;
    }
    Ok(find())
}

/// Installs system packages if this process is root and the system has APT. Otherwise it does
/// nothing.
pub fn apt_install(step: &str, packages: &[&str]) -> Result<()> {
    if !process::is_root() || which("apt-get").is_none() {
        return Ok(());
    }
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.args(["--quiet", "--yes"])
            .env("DEBIAN_FRONTEND", "noninteractive");
        apt
    };
    // One unreachable third-party source fails the update, though the rest is usable.
    let _ = run(step, apt().arg("update"));
    let install = ["install", "--no-install-recommends"];
    process::run_unannounced(step, apt().args(install).args(packages))
}
