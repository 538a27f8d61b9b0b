//! Finds or installs the programs and the data that the tests need.
//!
//! Some groups of tests need something that a machine may not have. A test belongs to such a group
//! if its path contains the group's name, so no other test's path may contain that name.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::Cache;
use crate::inputs::Inputs;
use crate::process::{self, cargo, which};
use crate::tools::{self, system_program};
use crate::{Error, Result, announce, npm, peers, root};

/// Set to anything, this variable makes it an error to leave out a group of tests.
const TEST_ALL: &str = "TAGFRAG_TEST_ALL";

/// The variable for a folder of game data that the build cannot fetch.
const TEST_WADS: &str = "TAGFRAG_TEST_WADS";

/// The variable for the folder of `chocolate-doom` and the three other native games.
pub(crate) const NATIVE_GAMES: &str = "TAGFRAG_NATIVE_GAMES";

/// The variable for the path of Firefox.
const FIREFOX: &str = "TAGFRAG_FIREFOX";

/// The shell command that turns on loopback in a new network namespace.
pub const LOOPBACK_UP: &str = "PATH=$PATH:/usr/sbin:/sbin ip link set lo up";

/// A group of tests that cannot run on this machine.
struct UnavailableGroup {
    name: &'static str,
    /// A sentence that says what the group needs.
    reason: String,
}

/// The command that runs the tests. `arguments` go to the test programs, to select some tests.
pub fn prepare(cache: &Cache, arguments: &[String]) -> Result<Command> {
    // Testing the whole workspace also builds this binary.
    let mut tests = cargo_with_browser(cache, &crate::target_dir().join("debug/tagfrag"))?;
    tests.args(["test", "--locked", "--workspace", "--no-fail-fast"]);
    tests.env("TAGFRAG_FREEDOOM", Inputs::new(cache).freedoom()?);
    peers::python_libraries(cache)?;
    peers::mosquitto()?;
    system_program("curl")?.ok_or_else(|| Error::missing("curl", "install it"))?;
    system_program("zdbsp")?.ok_or_else(|| Error::missing("zdbsp", "install it"))?;
    let nginx = system_program("nginx")?.ok_or_else(|| Error::missing("nginx", "install it"))?;
    tests.env("TAGFRAG_NGINX", nginx);
    // A browser test mostly waits for the game's clock, so one more thread than cores is faster.
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        tests.env("RUST_TEST_THREADS", (cores + 1).to_string());
    }
    let unavailable = set_up_optional_groups(cache, &mut tests)?;
    let skips = skip_arguments(&unavailable, setting(TEST_ALL).is_some())?;
    tests.arg("--").args(arguments).args(skips);
    Ok(tests)
}

/// Gives `tests` the environment for each optional group that can run, and returns the others.
fn set_up_optional_groups(cache: &Cache, tests: &mut Command) -> Result<Vec<UnavailableGroup>> {
    let mut unavailable = Vec::new();
    let mut leave_out = |name, reason: String| unavailable.push(UnavailableGroup { name, reason });
    let wads = setting(TEST_WADS).map(|folder| root().join(folder));
    for (group, variable, found, requirement) in [
        (
            "real_data",
            TEST_WADS,
            wads.filter(|folder| folder.is_dir()),
            "a folder of free game data",
        ),
        (
            "native_games",
            NATIVE_GAMES,
            native_games()?,
            "Linux, and Chocolate Doom either installed or",
        ),
        (
            "firefox",
            FIREFOX,
            firefox()?,
            "iproute2, the right to run `unshare --map-root-user --net`, and firefox-esr either \
             installed or",
        ),
    ] {
        match found {
            Some(path) => _ = tests.env(variable, path),
            None => leave_out(
                group,
                format!("They need {requirement} named by {variable}."),
            ),
        }
    }
    if !can_mount() {
        let reason = "They need Linux, `nsenter` and the right to run \
                      `unshare --map-root-user --mount`.";
        leave_out("small_disk", reason.into());
    }
    #[cfg(unix)]
    match crate::database::Installation::obtain(cache) {
        Ok(_) => {}
        Err(error @ (Error::MissingTool { .. } | Error::NotOffered { .. })) => {
            leave_out("timescale", error.to_string());
        }
        Err(error) => return Err(error),
    }
    Ok(unavailable)
}

/// The test programs' arguments that skip `groups`, or an error if every group is required.
fn skip_arguments(groups: &[UnavailableGroup], require_all: bool) -> Result<Vec<&'static str>> {
    if require_all && !groups.is_empty() {
        let mut message = format!("{TEST_ALL} is set, but some tests cannot run on this machine.");
        for UnavailableGroup { name, reason } in groups {
            message += &format!("\n  The {name} tests: {reason}");
        }
        return Err(Error::Build(message));
    }
    let mut arguments = Vec::new();
    for UnavailableGroup { name, reason } in groups {
        announce(format_args!("Leaving out the {name} tests. {reason}"));
        arguments.extend(["--skip", name]);
    }
    Ok(arguments)
}

/// An environment variable, unless it is unset or empty.
fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// A Cargo command whose tests drive `binary` in Chromium.
pub fn cargo_with_browser(cache: &Cache, binary: &Path) -> Result<Command> {
    // The tests rely on the shareware episode's maps and demos, so Freedoom is no substitute.
    Inputs::new(cache).shareware()?;
    npm::install_dev_tools()?;
    let mut cargo = cargo();
    cargo.env("TAGFRAG_CHROMIUM", chromium(cache)?);
    cargo.env("TAGFRAG_BINARY", binary);
    Ok(cargo)
}

/// The path of Chromium or Chrome, which is installed if necessary.
pub(crate) fn chromium(cache: &Cache) -> Result<PathBuf> {
    let chosen = std::env::var_os("TAGFRAG_CHROMIUM").map(PathBuf::from);
    if let Some(browser) = chosen.or_else(|| which("google-chrome")) {
        return Ok(browser);
    }
    if let Some(browser) = system_program("chromium")? {
        return Ok(browser);
    }

    let browsers = ("PLAYWRIGHT_BROWSERS_PATH", cache.path("browsers"));
    let mut install = npm::dev_tool("playwright-core");
    install.args(["install", "--no-shell", "chromium"]);
    install.envs([browsers.clone()]);
    let mut locate = Command::new("node");
    locate.args(["-p", "require('playwright-core').chromium.executablePath()"]);
    locate.current_dir(npm::project_dir()).envs([browsers]);
    let remedy = "install it, or set TAGFRAG_CHROMIUM to its path";
    process::run("Downloading Chromium", &mut install)
        .ok()
        .and_then(|()| process::output(&mut locate))
        .map(PathBuf::from)
        .ok_or_else(|| Error::missing("Chromium", remedy))
}

/// Firefox contacts its maker's servers at start, so it is used only if it can be isolated.
fn firefox() -> Result<Option<PathBuf>> {
    if !can_isolate_network()? {
        return Ok(None);
    }
    match setting(FIREFOX) {
        Some(program) => Ok(Some(program.into())),
        None => system_program("firefox-esr"),
    }
}

/// Whether a program can be run in a network namespace that has only loopback.
pub fn can_isolate_network() -> Result<bool> {
    let succeeds_isolated = |script| {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net", "sh", "-c", script]);
        process::output(&mut unshare).is_some()
    };
    let has_loopback = || succeeds_isolated(LOOPBACK_UP);
    if succeeds_isolated("true") && !has_loopback() {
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

/// The folder of the native games. The tests press keys in them through `LD_PRELOAD`, so they are
/// used only on Linux.
pub(crate) fn native_games() -> Result<Option<PathBuf>> {
    if !cfg!(target_os = "linux") {
        return Ok(None);
    }
    if let Some(folder) = setting(NATIVE_GAMES) {
        return Ok(Some(root().join(folder)));
    }
    let doom = system_program("chocolate-doom")?;
    Ok(doom.and_then(|doom| doom.parent().map(Path::to_owned)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unavailable_group_is_skipped_unless_all_are_required() {
        let groups = [UnavailableGroup {
            name: "printer",
            reason: "They need paper.".into(),
        }];
        let skips = skip_arguments(&groups, false).unwrap();
        assert_eq!(skips, ["--skip", "printer"]);
        let message = skip_arguments(&groups, true).unwrap_err().to_string();
        assert!(message.ends_with("The printer tests: They need paper."));
        assert!(skip_arguments(&[], true).unwrap().is_empty());
    }
}
