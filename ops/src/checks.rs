//! Runs the tests, with all that they need at hand.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{Cache, digest_files};
use crate::inputs::Inputs;
use crate::process::{self, cargo, run, which};
use crate::tools::{self, system_program};
use crate::{Error, Result, announce, peers, root};

/// Names a folder of game data that the build cannot fetch.
const TEST_WADS: &str = "TAGFRAG_TEST_WADS";

/// Names the folder of `chocolate-doom` and its three siblings.
pub(crate) const NATIVE_GAMES: &str = "TAGFRAG_NATIVE_GAMES";

/// Names the second browser.
const FIREFOX: &str = "TAGFRAG_FIREFOX";

/// The shell's command for a new network's loopback.
pub const LOOPBACK_UP: &str = "PATH=$PATH:/usr/sbin:/sbin ip link set lo up";

/// Runs the tests. `arguments` go to the test programs, to choose some of them.
pub fn test(cache: &Cache, arguments: &[String]) -> Result<()> {
    // Testing the whole workspace also builds this binary.
    let mut tests = cargo_with_browser(cache, &crate::target_dir().join("debug/tagfrag"))?;
    tests.args(["test", "--locked", "--workspace", "--no-fail-fast"]);
    tests.env("TAGFRAG_FREEDOOM", Inputs::new(cache).freedoom()?);
    peers::python_libraries(cache)?;
    peers::mosquitto()?;
    system_program("curl")?.ok_or_else(|| Error::missing("curl", "install it"))?;
    let nginx = system_program("nginx")?.ok_or_else(|| Error::missing("nginx", "install it"))?;
    tests.env("TAGFRAG_NGINX", nginx);
    // Most of a browser test is waiting for the game's own clock, so one more than the cores fits.
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        tests.env("RUST_TEST_THREADS", (cores + 1).to_string());
    }
    tests.arg("--").args(arguments);
    match std::env::var_os(TEST_WADS).filter(|folder| !folder.is_empty()) {
        Some(folder) => _ = tests.env(TEST_WADS, root().join(folder)),
        None => {
            announce(format_args!(
                "Leaving out the real_data tests, since {TEST_WADS} is not set"
            ));
            tests.args(["--skip", "real_data"]);
        }
    }
    match native_games()? {
        Some(folder) => _ = tests.env(NATIVE_GAMES, folder),
        None => {
            announce(format_args!(
                "Leaving out the native_games tests, which need Chocolate Doom on Linux; \
                 install it, or set {NATIVE_GAMES} to its folder"
            ));
            tests.args(["--skip", "native_games"]);
        }
    }
    match firefox()? {
        Some(program) => _ = tests.env(FIREFOX, program),
        None => {
            announce(format_args!(
                "Leaving out the firefox test, which needs firefox-esr (or {FIREFOX}), iproute2 \
                 and the right to run `unshare --map-root-user --net`"
            ));
            tests.args(["--skip", "firefox"]);
        }
    }
    if !can_mount() {
        announce(format_args!(
            "Leaving out the small_disk tests, so nothing checks a disk that fills. They need \
             Linux, `nsenter` and the right to run `unshare --map-root-user --mount`"
        ));
        tests.args(["--skip", "small_disk"]);
    }
    #[cfg(unix)]
    match crate::timescale::Installation::obtain(cache) {
        Err(absent @ (Error::MissingTool { .. } | Error::NotOffered { .. })) => {
            announce(format_args!(
                "Leaving out the timescale tests, so nothing checks history in a database. {absent}"
            ));
            tests.args(["--skip", "timescale"]);
        }
        built => _ = built?,
    }
    process::run_for_its_output("Running the tests", &mut tests)
}

/// A Cargo whose tests drive `binary` in Chromium.
pub fn cargo_with_browser(cache: &Cache, binary: &Path) -> Result<Command> {
    // The tests know the shareware episode's maps and demos, so Freedoom will not do.
    Inputs::new(cache).shareware()?;
    install_node_tools()?;
    let mut cargo = cargo();
    cargo.env("TAGFRAG_CHROMIUM", chromium(cache)?);
    cargo.env("TAGFRAG_BINARY", binary);
    Ok(cargo)
}

pub(crate) fn node_tool(name: &str) -> Command {
    let mut tool = Command::new(root().join("node_modules/.bin").join(name));
    tool.current_dir(root());
    tool
}

pub(crate) fn install_node_tools() -> Result<()> {
    let stamp = root().join("node_modules/.installed");
    let digest = digest_files(root(), &[root().join("package-lock.json")])?;
    if std::fs::read_to_string(&stamp).is_ok_and(|installed| installed == digest) {
        return Ok(());
    }
    let mut npm = Command::new("npm");
    npm.args(["ci", "--include=dev"]).current_dir(root());
    run("Installing the linters and the browser driver", &mut npm)?;
    crate::write(&stamp, digest)
}

pub(crate) fn chromium(cache: &Cache) -> Result<PathBuf> {
    let chosen = std::env::var_os("TAGFRAG_CHROMIUM").map(PathBuf::from);
    if let Some(browser) = chosen.or_else(|| which("google-chrome")) {
        return Ok(browser);
    }
    if let Some(browser) = system_program("chromium")? {
        return Ok(browser);
    }

    let browsers = ("PLAYWRIGHT_BROWSERS_PATH", cache.path("browsers"));
    let mut install = node_tool("playwright-core");
    install
        .args(["install", "--no-shell", "chromium"])
        .envs([browsers.clone()]);
    let mut locate = Command::new("node");
    locate.args(["-p", "require('playwright-core').chromium.executablePath()"]);
    run("Downloading Chromium", &mut install)
        .ok()
        .and_then(|()| process::output(locate.current_dir(root()).envs([browsers])))
        .map(PathBuf::from)
        .ok_or_else(|| {
            Error::missing(
                "Chromium",
                "install it, or set TAGFRAG_CHROMIUM to its path",
            )
        })
}

/// It calls home at start, so it is used only where it can be given a network of its own.
fn firefox() -> Result<Option<PathBuf>> {
    if !can_isolate()? {
        return Ok(None);
    }
    match std::env::var_os(FIREFOX).filter(|program| !program.is_empty()) {
        Some(program) => Ok(Some(program.into())),
        None => system_program("firefox-esr"),
    }
}

/// Whether a program can be given a network that has only loopback.
pub fn can_isolate() -> Result<bool> {
    let isolated = |script| {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net", "sh", "-c", script]);
        process::output(&mut unshare).is_some()
    };
    let has_loopback = || isolated(LOOPBACK_UP);
    if isolated("true") && !has_loopback() {
        tools::apt_install("Installing iproute2", &["iproute2"])?;
    }
    Ok(has_loopback())
}

/// Whether a test can mount a small file system that only its own programs see.
fn can_mount() -> bool {
    let script = "mount -t tmpfs -o size=1m tmpfs \"$0\"";
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", script]);
    which("nsenter").is_some() && process::output(unshare.arg(std::env::temp_dir())).is_some()
}

/// The tests type into these games through a preloaded library, which takes Linux's loader.
pub(crate) fn native_games() -> Result<Option<PathBuf>> {
    if !cfg!(target_os = "linux") {
        return Ok(None);
    }
    if let Some(folder) = std::env::var_os(NATIVE_GAMES).filter(|folder| !folder.is_empty()) {
        return Ok(Some(root().join(folder)));
    }
    let doom = system_program("chocolate-doom")?;
    Ok(doom.and_then(|doom| doom.parent().map(Path::to_owned)))
}
