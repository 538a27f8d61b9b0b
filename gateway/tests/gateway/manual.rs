//! Runs the manual's shell, TOML and SQL examples. An example that is marked `<!-- example: … -->`
//! also has a test of its own.

use std::process::Command;

use tagfrag_peers::blocks;

use crate::saves::doom;
use crate::support::{Gateway, PASSWORD, RUNNING, Site};

/// Shell functions that keep the examples inside the test.
///
/// A `tagfrag` command that would connect elsewhere, listen, keep running or need the reader's files
/// is written to the file `calls`, and is only parsed. `curl` reaches only the test's gateway. It
/// skips the request that needs a lobby.
const SHELL_PRELUDE: &str = r#"
tagfrag() {
    case "$*" in
    serve* | browse* | import* | simulate* | replay* | restore* | repair* | take-over* | */var/lib*) printf '%s\0' tagfrag "$@" >>calls; echo >>calls ;;
    *) "$BINARY" "$@" ;;
    esac
}
sudo() { if [ "$3" = tagfrag ]; then shift 2; "$@"; fi; }
curl() {
    case "$*" in */bots*) return ;; esac
    set -- "${@/gateway.plant:9188/$HERE}"
    set -- "${@/gateway:9188/$HERE}"
    set -- "${@/127.0.0.1:9188/$HERE}"
    case "$*" in *"//$HERE"*) ;; *) return 1 ;; esac
    command curl --fail --silent --show-error --noproxy '*' "${@/9f3c21aa-1/$ALARM}"
}
"#;

/// The first words of the commands that are skipped, because they build, install or run another
/// program.
const SKIPPED_COMMANDS: [&str; 8] = [
    "ops/",
    "cargo ",
    "docker ",
    "chocolate-doom ",
    "tar ",
    "sha256sum ",
    "journalctl ",
    "echo ",
];

/// The code blocks in this language, except the tutorial's. Those depend on each other, so a browser
/// test runs them in order.
fn blocks_outside_tutorial(language: &str) -> Vec<(String, String)> {
    let mut all = blocks(language);
    all.retain(|(page, _)| page != "docs/tutorial.md");
    all
}

/// A site with the project that `tagfrag init` writes, and the manual's floor plan.
fn starter() -> Site {
    let site = Site::new();
    site.command("init project");
    for (_, drawing) in blocks("svg") {
        site.put("hall.svg", &drawing);
        site.put("project/maps/hall.svg", drawing);
    }
    site
}

/// A gateway with the starter project, and the alarm, the user and the files that the examples mention.
fn gateway_for_examples() -> Gateway {
    let gateway = starter().serve(&[]);
    gateway.write(RUNNING, false);
    gateway.site.add_user("bob", "player");
    gateway.site.put("password.txt", PASSWORD);
    for name in ["doomsav0.dsg", "DOOM2 (1).WAD", "mymod.zip", "src/main.ts"] {
        gateway.site.put(name, doom("A"));
    }
    gateway
}

#[test]
fn every_command_runs_or_parses() {
    let all = blocks_outside_tutorial("sh");
    for page_blocks in all.chunk_by(|a, b| a.0 == b.0) {
        let (gateway, page) = (gateway_for_examples(), &page_blocks[0].0);
        let lines = page_blocks.iter().flat_map(|(_, code)| code.lines());
        let commands: Vec<_> = lines
            .filter(|line| !SKIPPED_COMMANDS.iter().any(|it| line.starts_with(it)))
            .collect();
        let mut bash = Command::new("bash");
        bash.args([
            "-eu",
            "-c",
            &format!("{SHELL_PRELUDE}\n{}", commands.join("\n")),
        ]);
        bash.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        bash.env("BINARY", env!("CARGO_BIN_EXE_tagfrag"))
            .env("TAGFRAG_DATA_DIR", "data");
        bash.env("HERE", gateway.address.to_string())
            .env("ALARM", gateway.alarms()[0]["id"].as_str().unwrap());
        if commands.iter().any(|line| line.contains("$TOKEN")) {
            gateway.site.add_user("cy", "player");
            bash.env(
                "TOKEN",
                gateway.login("cy", PASSWORD).ok()["token"]
                    .as_str()
                    .unwrap(),
            );
        }
        let output = bash.current_dir(gateway.site.path("")).output().unwrap();
        assert!(
            output.status.success(),
            "{page}: {}",
            String::from_utf8_lossy(&output.stderr)
        );

        let calls = std::fs::read_to_string(gateway.site.path("calls")).unwrap_or_default();
        for call in calls.lines() {
            let parsed = tagfrag::cli::command().try_get_matches_from(call.split_terminator('\0'));
            parsed.unwrap_or_else(|error| panic!("{page}: {error}"));
        }
    }
}

/// The TOML blocks of a how-to guide are valid when added to the starter project. Those of a reference
/// page may instead be a project by themselves.
#[test]
fn every_project_fragment_is_valid() {
    let all = blocks_outside_tutorial("toml");
    for page_blocks in all.chunk_by(|a, b| a.0 == b.0) {
        let (page, site) = (&page_blocks[0].0, starter());
        let starter = std::fs::read_to_string(site.path("project/project.toml")).unwrap();
        let mut text = String::new();
        for (_, code) in page_blocks {
            if !code.starts_with('[') {
                text += "[[tags]]\npath = '[default]Example'\ntype = 'float'\n";
            }
            text += code;
        }
        if page == "docs/reference/devices.md" {
            text += "[[devices.modbus]]\nname = 'Press'\nhost = '127.0.0.1:502'\n";
        }
        site.put("project/views/line3.html", "");
        let check = |text: &str| {
            site.put("project/project.toml", text);
            site.run_with_input(&["check"], "")
        };
        if let Err(added) = check(&format!("{starter}\n{text}")) {
            assert!(page.starts_with("docs/reference/"), "{page}:\n{added}");
            site.put("project/views/line.html", "");
            check(&text).unwrap_or_else(|alone| panic!("{page}:\n{alone}\n{added}"));
        }
    }
}

/// The elements in a guide's HTML name only what the starter project and the guide's own TOML define.
#[test]
fn every_guides_view_is_valid_in_the_starter_project() {
    let (views, fragments) = (blocks_outside_tutorial("html"), blocks("toml"));
    for (page, html) in views
        .iter()
        .filter(|(page, _)| !page.starts_with("docs/reference/"))
    {
        let site = starter();
        let mut project = std::fs::read_to_string(site.path("project/project.toml")).unwrap();
        project.extend(fragments.iter().filter(|it| it.0 == *page).map(|it| &*it.1));
        site.put("project/project.toml", project);
        site.put("project/views/example.html", html);
        site.run_with_input(&["check"], "")
            .unwrap_or_else(|error| panic!("{page}: {error}"));
    }
}

#[test]
fn the_query_reads_timescale() {
    let database = tagfrag_timescale::Database::start();
    let gateway = Site::new().serve(&["--gateway-name=line-1", "--historian-url", &database.url()]);
    gateway.write(crate::support::RATE, 12.5);
    crate::durability::until_stored(&database, crate::support::RATE, 2);
    for (page, query) in blocks("sql") {
        let rows = database.sql().query(&query, &[]).unwrap();
        assert_eq!(rows.last().map(|row| row.get(1)), Some(12.5_f64), "{page}");
    }
}
