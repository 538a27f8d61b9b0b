//! An HMI as the plant: what the element offers any host, and the adapters in the real FUXA and Node-RED.

mod blocked;
mod frames;
mod fuxa;
mod hold;
mod node_red;
mod node_red_tags;

use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;
use tagfrag_e2e::{Gateway, Tab, eventually};
use tagfrag_peers::{Peer, Port};
use tempfile::TempDir;

const NO_HOST: &str = "No connection to the HMI";

/// A host's server on loopback.
struct Host {
    process: Peer,
    port: Port,
    folder: TempDir,
}

/// A port for a host, and a gateway that allows the host's pages.
fn gateway_for_host() -> (Port, Gateway) {
    let port = Port::reserve();
    let gateway = Gateway::extended("", &[], &[&allow(&port)]);
    (port, gateway)
}

fn allow(host: &Port) -> String {
    format!("--allow-origin=http://plant.test:{}", host.number)
}

fn node(script: &Path, folder: &Path) -> Command {
    let mut node = Command::new("sh");
    // A host logs more than the pipe of a `Peer` holds.
    node.args(["-c", "echo; exec node \"$@\" >>log 2>&1", "sh"])
        .arg(script);
    node.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    node.env("HOME", folder).env("npm_config_offline", "true");
    node.arg("--userDir").arg(folder).current_dir(folder);
    node
}

impl Host {
    fn try_get(&self, route: &str) -> Option<Value> {
        let answer = ureq::get(format!("http://{}{route}", self.port))
            .call()
            .ok()?;
        serde_json::from_reader(answer.into_body().into_reader()).ok()
    }

    async fn until_answer(&self, route: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let log = || std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        let last_lines = || log().lines().rev().take(8).collect::<Vec<_>>().join("\n");
        let probe = async || (self.try_get(route), last_lines());
        eventually(route, probe, |it| it.0.as_ref().is_some_and(&is_wanted))
            .await
            .0
            .unwrap()
    }

    fn post(&self, route: &str, body: &Value) {
        let request = ureq::post(format!("http://{}{route}", self.port));
        request
            .content_type("application/json")
            .send(body.to_string())
            .unwrap();
    }

    async fn visit(&self, tab: &Tab, route: &str) {
        let url = format!("http://plant.test:{}{route}", self.port.number);
        tab.page.goto(&url, None).await.unwrap();
    }

    /// Downloads an adapter from the gateway, and gives it to a file input.
    async fn upload(&self, tab: &Tab, selector: &str, gateway: &Gateway, name: &str) {
        let address = format!("http://127.0.0.1:{}/res/tagfrag/{name}", gateway.port);
        let answer = ureq::get(address)
            .header("Host", format!("hmi.test:{}", gateway.port))
            .call();
        let file = self.folder.path().join(name);
        std::fs::write(&file, answer.unwrap().into_body().read_to_vec().unwrap()).unwrap();
        tab.page
            .locator(selector)
            .set_input_files(&file, None)
            .await
            .unwrap();
    }
}

async fn until_shot(tab: &Tab) {
    let ammo = tab.run("probe.game.output.ammo").await;
    tab.until(&format!("probe.game.output.ammo < {ammo}")).await;
}

/// Waits for a game that has continued with this much ammunition. A shot that was under way may still fall.
async fn until_continued_with(tab: &Tab, ammo: &Value) {
    tab.until(&format!(
        "[{ammo}, {ammo} - 1].includes(probe.game?.output?.ammo)"
    ))
    .await;
}

/// Waits for this hold, and checks that no key lifts it.
async fn assert_held(tab: &Tab, reason: &str) {
    tab.until_prop("output.pauseReason", reason).await;
    tab.until_prop("output.state", "paused").await;
    tab.run("probe.game.focus()").await;
    for key in ["Escape", "Pause"] {
        tab.press(key).await;
        tab.check("probe.game.state.paused", true).await;
    }
}

/// The game plays on through the gateway's outage, and then has its player's tags again.
async fn restart_gateway(gateway: &mut Gateway, host: &Host, tab: &Tab) {
    gateway.stop(Signal::TERM);
    tab.until("probe.game.output.connection !== 'connected'")
        .await;
    gateway.start_again_with(&[&allow(&host.port)]);
    tab.until_prop("output.connection", "connected").await;
    // An anonymous player gets a new name, a moment after the connection.
    let is_online = async || {
        let player = tab.run("probe.game.output.player").await;
        gateway.read(&format!(
            "[Doom]Players/{}/Online",
            player.as_str().unwrap()
        ))
    };
    eventually("the player to be online", is_online, |it| *it == true).await;
}
