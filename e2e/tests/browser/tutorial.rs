//! Follows `docs/tutorial.md`, with the commands and the file contents taken from the page itself.
//!
//! If `TAGFRAG_PICTURES` names a folder, the test also writes the tutorial's pictures there.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use playwright_rs::Viewport;
use rustix::process::{Pid, Signal, kill_process};
use tagfrag_e2e::{Tab, eventually};
use tagfrag_peers::{Port, example};
use tempfile::TempDir;

/// The gateway's HTTP address on the page, and the simulator's for HTTP, Modbus and OPC UA.
const ADDRESSES: [&str; 4] = [
    "127.0.0.1:9188",
    "127.0.0.1:9189",
    "127.0.0.1:1502",
    "127.0.0.1:4840",
];

/// The reader's empty folder, with free ports to use instead of [`ADDRESSES`].
struct Tutorial {
    folder: TempDir,
    ports: [Port; 4],
    used_examples: RefCell<BTreeSet<&'static str>>,
}

/// A running `tagfrag serve`, which is killed when this is dropped.
struct Server(Child);

impl Tutorial {
    fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            ports: ADDRESSES.map(|_| Port::reserve()),
            used_examples: RefCell::default(),
        }
    }

    fn code(&self, name: &'static str) -> String {
        self.used_examples.borrow_mut().insert(name);
        let addresses = ADDRESSES.iter().zip(&self.ports);
        addresses.fold(example("tutorial", name, &[]), |code, (address, port)| {
            code.replace(address, &port.to_string())
        })
    }

    /// A shell in the reader's folder, with the binary under test on its `PATH`.
    fn shell(&self, script: &str) -> Command {
        let binary = env::var_os("TAGFRAG_BINARY").expect("run this through ops/test");
        let binary_folder = PathBuf::from(binary).parent().unwrap().to_owned();
        let system_path = env::var_os("PATH").unwrap();
        let path = std::iter::once(binary_folder).chain(env::split_paths(&system_path));
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", env::join_paths(path).unwrap())
            // The tutorial's gateway listens on the default address, which this replaces.
            .env("TAGFRAG_LISTEN", self.ports[0].to_string());
        shell
    }

    /// Runs an example's commands, and returns what they print.
    fn run(&self, name: &'static str) -> String {
        let output = self.shell(&self.code(name)).output().unwrap();
        assert!(output.status.success(), "{name}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Starts an example's `tagfrag serve`, and waits until it listens.
    fn serve(&self, name: &'static str) -> Server {
        let log = self.folder.path().join(format!("{name}.log"));
        let mut shell = self.shell(&format!("exec {}", self.code(name)));
        shell.stdout(Stdio::piped());
        shell.stderr(fs::File::create(&log).unwrap());
        let mut server = Server(shell.spawn().unwrap());
        let mut line = String::new();
        let mut stdout = BufReader::new(server.0.stdout.as_mut().unwrap());
        stdout.read_line(&mut line).unwrap();
        assert!(
            line.starts_with("listening on"),
            "{:?}",
            fs::read_to_string(log)
        );
        server
    }

    /// Adds an example's text to the file that the comment on its first line names.
    fn write_file(&self, name: &'static str) {
        let code = self.code(name);
        let (action, rest) = code.split_once(": ").unwrap();
        let path = rest.split_whitespace().next().unwrap();
        let mut options = fs::File::options();
        options
            .append(true)
            .create_new(action.ends_with("New file"));
        let mut file = options.open(self.folder.path().join(path)).unwrap();
        file.write_all(code.as_bytes()).unwrap();
    }

    fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.folder.path().join(path)).unwrap()
    }

    /// Makes a change by hand, as the page's text tells the reader to.
    fn edit_file(&self, path: &str, old: &str, new: &str) {
        let text = self.read_file(path);
        assert_eq!(text.matches(old).count(), 1, "{old}");
        fs::write(self.folder.path().join(path), text.replace(old, new)).unwrap();
    }

    fn url(&self, route: &str) -> String {
        format!("http://{}{route}", self.ports[0])
    }

    fn assert_every_example_was_used(&self) {
        let page = fs::read_to_string(tagfrag_ops::root().join("docs/tutorial.md")).unwrap();
        let code_blocks = page.matches("```").count() / 2;
        assert_eq!(self.used_examples.borrow().len(), code_blocks);
    }
}

impl Server {
    fn press_ctrl_c(mut self) {
        kill_process(Pid::from_child(&self.0), Signal::INT).unwrap();
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

async fn until_widget_shows(tab: &Tab, selector: &str, text: &str) {
    let widget = format!("document.querySelector('{selector}')");
    tab.until(&format!("probe.text({widget}).includes('{text}')"))
        .await;
}

async fn click_to_play(tab: &Tab) {
    tab.click("button:text('Click to play')").await;
    tab.until_weapon_ready().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn both_parts_work_as_written() {
    let tutorial = Tutorial::new();
    one_plc(&tutorial).await;
    a_whole_line(&tutorial).await;
    tutorial.assert_every_example_was_used();
}

async fn open(tutorial: &Tutorial) -> Tab {
    let tab = Tab::without_third_party_cookies(&tutorial.url("/")).await;
    let (width, height) = (1180, 720);
    tab.page
        .set_viewport_size(Viewport { width, height })
        .await
        .unwrap();
    tab
}

async fn one_plc(tutorial: &Tutorial) {
    // 1. Create a project
    tutorial.run("init");
    let _gateway = tutorial.serve("start-gateway");
    let tab = open(tutorial).await;
    click_to_play(&tab).await;
    tab.take_picture("tutorial-starter").await;

    // 2. Start the simulated PLC
    tutorial.run("plc-folder");
    tutorial.write_file("plc-project");
    let plc = tutorial.serve("start-plc");

    // 3. Connect the gateway to the PLC
    tutorial.write_file("device");
    let check = async || tutorial.run("check");
    let count = |output: &str, member: &str| output.matches(member).count();
    eventually("two good tags", check, |output| {
        count(output, r#""quality":192"#) == 2 && count(output, r#""value":false"#) == 2
    })
    .await;

    // 4. Build the panel
    tutorial.write_file("view");
    tutorial.write_file("route");
    let panel = tutorial.url("/press");
    let is_served = async || ureq::get(&panel).call().is_ok();
    eventually("the new route", is_served, |&is_served| is_served).await;
    tab.page.goto(&panel, None).await.unwrap();
    click_to_play(&tab).await;
    until_widget_shows(&tab, "tagfrag-tile[label=PLC]", "connected").await;
    until_widget_shows(&tab, "tagfrag-tile[label=Ammo]", "50").await;

    // 5. Fire the gun from the PLC
    tutorial.run("pull-trigger");
    tab.until("probe.game.output.ammo <= 35").await;
    tab.take_picture("tutorial-firing").await;
    tutorial.run("release-trigger");
    tab.until_prop("data.controls.fire", false).await;

    // 6. Pause the game with an alarm
    tab.check("probe.game.output.state", "running").await;
    tutorial.run("open-guard");
    tab.until_prop("output.state", "paused").await;
    until_widget_shows(&tab, "tagfrag-alarm-table", "Guard open").await;
    tab.take_picture("tutorial-paused").await;
    tutorial.run("close-guard");
    tab.until_prop("output.state", "running").await;
    tab.page
        .locator("button:text-is('Acknowledge'):disabled")
        .wait_for(None)
        .await
        .unwrap();

    // 7. Switch the PLC off
    plc.press_ctrl_c();
    tab.until_prop("output.state", "paused").await;
    until_widget_shows(&tab, "tagfrag-alarm-table", "No connection to Press").await;
    let _plc = tutorial.serve("start-plc");
    tab.until_prop("output.state", "running").await;
    tab.close().await;
}

async fn a_whole_line(tutorial: &Tutorial) {
    const PROJECT: &str = "line3/project.toml";
    // 8. Start the simulated line
    tutorial.run("simulator-project");
    let simulator = tutorial.serve("start-simulator");

    // 9. Browse the meters
    tutorial.run("init-line");
    let starter_lines = tutorial.read_file(PROJECT).lines().count();
    tutorial.write_file("line-devices");
    tutorial.run("browse");
    tutorial.edit_file(PROJECT, "# include", "include");

    // 10. Describe the fillers once, and 11. State the plant's rules
    tutorial.write_file("template");
    tutorial.write_file("rules");
    let by_hand = tutorial.read_file(PROJECT) + &tutorial.read_file("line3/tags/fillers.toml");
    assert!(by_hand.lines().count() - starter_lines < 80);
    // In this zone it is between three and four o'clock now, which is no break.
    let hour = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600 % 24;
    let zone = format!("Etc/GMT{:+}", (hour as i64 + 9) % 24 - 12);
    tutorial.edit_file(PROJECT, "Europe/Berlin", &zone);
    tutorial.run("check-line");
    let _gateway = tutorial.serve("start-line");

    // 12. Take a break
    let tab = open(tutorial).await;
    tab.click("header :text('Sign in')").await;
    for (field, text) in [
        ("#username", "j.smith"),
        ("#password", "bottles-and-demons"),
    ] {
        tab.page.locator(field).fill(text, None).await.unwrap();
    }
    tab.click("#submit").await;
    tab.click("button:text('Click to play')").await;
    tab.until_prop("output.pauseReason", "Play is for breaks")
        .await;
    let tags = "fetch('api/v1/tags?prefix=[default]Line3/').then((answer) => answer.json())";
    let good = format!(
        "{tags}.then(({{ tags }}) => tags.filter(({{ quality }}) => quality === 192).length)"
    );
    eventually(
        "200 good tags",
        async || tab.run(&good).await,
        |count| *count == 200,
    )
    .await;

    let long_break = format!("windows = [\n{}", tutorial.code("long-break"));
    tutorial.edit_file(PROJECT, "windows = [\n", &long_break);
    tab.until_weapon_ready().await;
    tutorial.run("jam");
    tab.until_shown("Paused: Jam at Filler5").await;
    until_widget_shows(&tab, "tagfrag-alarm-table", "Jam at Filler5").await;
    tab.take_picture("tutorial-line").await;
    tab.click("button:text-is('Acknowledge')").await;
    tab.until_prop("output.state", "running").await;
    simulator.press_ctrl_c();
    tab.until_shown("Paused: No connection to Fillers").await;
    tab.close().await;
}
