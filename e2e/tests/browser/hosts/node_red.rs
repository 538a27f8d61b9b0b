//! The package in the real Node-RED, installed and set up in its editor.

use std::fs;

use serde_json::{Value, json};
use tagfrag_e2e::{Gateway, Tab, eventually};
use tagfrag_ops::{Cache, npm};
use tagfrag_peers::{Peer, Port};

use super::{
    Host, NO_HOST, assert_held, gateway_for_host, node, restart_gateway, until_continued_with,
    until_shot,
};

/// Listens on loopback only, with no telemetry and no catalogue.
const SETTINGS: &str = "module.exports = { uiHost: '127.0.0.1', flowFile: 'flows.json', credentialSecret: 'test', \
    telemetry: { enabled: false }, editorTheme: { tours: false, palette: { catalogues: [] } } };";
const GAME_NODE: &str = "[id='7a6f000000000008']";

pub(super) async fn start(port: Port) -> Host {
    let (program, folder) = (
        npm::node_red(&Cache::of_user().unwrap()).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    fs::write(folder.path().join("settings.js"), SETTINGS).unwrap();
    let mut command = node(&program, folder.path());
    command.args(["--no-telemetry", "--port", &port.number.to_string()]);
    let host = Host {
        process: Peer::start(command),
        port,
        folder,
    };
    host.until_answer("/flows", Value::is_array).await;
    host
}

async fn open_from_menu(tab: &Tab, item: &str) {
    tab.click("#red-ui-header-button-sidemenu").await;
    tab.click(&format!("#menu-item-{item}")).await;
}

async fn install_and_deploy_example(host: &Host, gateway: &Gateway, tab: &Tab) {
    host.visit(tab, "/").await;
    tab.until_found(".red-ui-palette-node[data-palette-type=ui-switch]")
        .await;
    open_from_menu(tab, "edit-palette").await;
    tab.click("#red-ui-settings-tab-palette a[href='#install']")
        .await;
    host.upload(tab, "input[name=tarball]", gateway, "node-red.tgz")
        .await;
    tab.click(".red-ui-palette-editor-upload button.primary")
        .await;
    tab.until_found(".red-ui-palette-node[data-palette-type=tagfrag-feed]")
        .await;
    tab.click("#node-dialog-ok").await;

    open_from_menu(tab, "import").await;
    tab.click("#red-ui-tab-red-ui-clipboard-dialog-import-tab-examples")
        .await;
    for label in ["node-red-dashboard-2-tagfrag", "Doom on a Dashboard"] {
        tab.click(&format!(
            "#red-ui-clipboard-dialog .red-ui-treeList-label:has-text('{label}')"
        ))
        .await;
    }
    tab.click("#red-ui-clipboard-dialog-ok").await;
    tab.click(".red-ui-tab[flowname=TagFrag]").await;
    tab.page
        .locator(format!("{GAME_NODE} .red-ui-flow-node"))
        .dblclick(None)
        .await
        .unwrap();
    tab.click("#node-input-btn-gateway-edit").await;
    tab.fill(
        "#node-config-input-url",
        &format!("hmi.test:{}", gateway.port),
    )
    .await;
    tab.fill("#node-config-input-token", "not-for-pages").await;
    tab.click("#node-config-dialog-ok").await;
    tab.until("!document.querySelector('#node-config-input-url')")
        .await;
    tab.click("#node-dialog-ok").await;
    tab.click("#red-ui-header-button-deploy").await;
    tab.until_found(&format!("{GAME_NODE} :text('not held')"))
        .await;
    tab.until("!document.querySelector('#red-ui-editor-shade').checkVisibility()")
        .await;
    tab.take_picture("node-red-editor").await;
}

async fn flip(tab: &Tab, label: &str) {
    tab.click(&format!(".nrdb-ui-switch:has-text('{label}') input"))
        .await;
}

/// The switch sends nothing when its flow starts, so only the widget can remember the hold.
async fn keep_the_hold_until_a_reset(host: &mut Host, tab: &Tab) {
    let mut flow = host.try_get("/flows").unwrap();
    host.process.kill();
    assert_held(tab, &format!("Guard open; {NO_HOST}")).await;
    flow.as_array_mut().unwrap().push(json!({
        "id": "reset", "z": "7a6f000000000001", "type": "inject", "x": 1, "y": 1,
        "props": [{ "p": "reset", "v": "true", "vt": "bool" }], "wires": [["7a6f000000000008"]],
    }));
    fs::write(host.folder.path().join("flows.json"), flow.to_string()).unwrap();
    host.process.restart();
    assert_held(tab, "Guard open").await;

    let folder = host.folder.path().join("tagfrag");
    let kept_files = async || fs::read_dir(&folder).unwrap().count();
    assert_eq!(kept_files().await, 1);
    host.post("/inject/reset", &json!({}));
    tab.until_prop("output.state", "running").await;
    eventually("the file to go", kept_files, |count| *count == 0).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_switch_fires_an_alarm_holds_and_health_is_trended_through_restarts() {
    let (port, mut gateway) = gateway_for_host();
    let (mut host, tab) = (start(port).await, Tab::open(&gateway, "/healthz").await);
    tab.expect_refused_connections();
    tab.expect_errors("SIO connect error");
    install_and_deploy_example(&host, &gateway, &tab).await;
    assert!(
        !host
            .try_get("/flows")
            .unwrap()
            .to_string()
            .contains("not-for-pages")
    );

    host.visit(&tab, "/dashboard/doom").await;
    tab.until_weapon_ready().await;
    let store = "document.querySelector('#app').__vue_app__.config.globalProperties.$store.state";
    tab.check(
        &format!("JSON.stringify({store}.ui.widgets).includes('not-for-pages')"),
        false,
    )
    .await;
    let charted = "/dashboard/_debug/datastore/7a6f00000000000b";
    let until_charted = async |host: &Host| {
        host.until_answer(charted, |it| {
            it[0]["payload"] == 100 && it[1]["payload"] == 100
        })
        .await
    };
    until_charted(&host).await;
    flip(&tab, "Fire").await;
    until_shot(&tab).await;
    flip(&tab, "Guard open").await;
    assert_held(&tab, "Guard open").await;
    tab.take_picture("node-red-dashboard").await;

    // The hold is then not the last message.
    flip(&tab, "Fire").await;
    tab.until_prop("data.controls.fire", false).await;
    let ammo = tab.run("probe.game.output.ammo").await;
    tab.visit(&gateway, "/healthz").await;
    host.visit(&tab, "/dashboard/doom").await;
    assert_held(&tab, "Guard open").await;
    until_continued_with(&tab, &ammo).await;
    tab.check("probe.changes('output.state').includes('running')", false)
        .await;
    flip(&tab, "Guard open").await;
    tab.until_prop("output.state", "running").await;

    flip(&tab, "Fire").await;
    until_shot(&tab).await;
    host.process.kill();
    assert_held(&tab, NO_HOST).await;
    tab.check("probe.game.data.controls.fire", false).await;
    let ammo = tab.run("probe.game.output.ammo").await;
    // Node-RED listens a moment before Dashboard has started, and until then answers 404.
    tab.expect_errors("/dashboard/socket.io/");
    host.process.restart();
    until_charted(&host).await;
    tab.until_prop("output.state", "running").await;
    until_continued_with(&tab, &ammo).await;
    tab.check("probe.game.data.controls.fire", false).await;

    restart_gateway(&mut gateway, &host, &tab).await;
    flip(&tab, "Guard open").await;
    assert_held(&tab, "Guard open").await;
    keep_the_hold_until_a_reset(&mut host, &tab).await;
    tab.close().await;
}
