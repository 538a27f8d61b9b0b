//! The widget in the real FUXA, placed and bound in its editor.

use std::fs;

use serde_json::{Value, json};
use tagfrag_e2e::{Gateway, Tab};
use tagfrag_ops::{Cache, npm};
use tagfrag_peers::Peer;

use super::{
    Host, NO_HOST, allow, assert_held, gateway_for_host, node, restart_gateway,
    until_continued_with, until_shot,
};

const GAMES: &str = "[...document.querySelectorAll('tagfrag-game')]";
const CHART: &str = "<g id='HXC_1' type='svg-ext-html_chart'><rect x='670' y='20' width='380' height='300' fill='#fff'/>\
    <foreignObject x='670' y='20' width='380' height='300' id='H-HXC_1'><div style='width: 100%; height: 100%' id='D-HXC_1'></div></foreignObject></g>";

/// What a user has before TagFrag: tags, an alarm, a chart and two views.
fn project() -> Value {
    let tag = |name: &str, kind| {
        (
            name.to_owned(),
            json!({ "id": name, "name": name, "type": kind }),
        )
    };
    let tags = [
        tag("Trigger", "boolean"),
        tag("GuardOpen", "boolean"),
        tag("Health", "number"),
        tag("Heat", "number"),
    ];
    let view = |name, content, items| {
        let svg = format!(
            "<svg width='1060' height='600' xmlns='http://www.w3.org/2000/svg'><g><title>Layer 1</title>{content}</g></svg>"
        );
        let profile = json!({ "width": 1060, "height": 600, "bkcolor": "#ffffffff" });
        json!({ "id": name, "name": name, "type": "svg", "profile": profile, "items": items, "svgcontent": svg })
    };
    let chart = json!({ "id": "HXC_1", "type": "svg-ext-html_chart", "name": "Chart", "property": { "id": "chart", "type": "realtime1" } });
    let menu = ["Break", "Line"].map(|name| json!({ "text": name, "view": name }));
    let too_hot = json!({ "enabled": true, "checkdelay": 1, "min": 80, "max": 1000, "timedelay": 0, "text": "Too hot", "ackmode": "float" });
    json!({
        "version": "1.01",
        "server": { "id": "0", "name": "FUXA", "type": "FuxaServer", "property": {} },
        "devices": { "0": {
            "id": "0", "name": "FUXA", "type": "FuxaServer", "enabled": true, "polling": 200, "property": {},
            "tags": Value::from_iter(tags),
        } },
        "alarms": [{ "name": "Heat", "property": { "variableId": "Heat" }, "high": too_hot }],
        "charts": [{ "id": "chart", "name": "Player", "lines": [{ "id": "Health", "name": "Health", "label": "Health", "device": "FUXA", "color": "#3b6ea5", "yaxis": 1 }] }],
        "hmi": {
            "views": [view("Break", CHART, json!({ "HXC_1": chart })), view("Line", "", json!({}))],
            "layout": { "start": "Break", "navigation": { "mode": "fix", "type": "text", "bkcolor": "#444444", "fgcolor": "#ffffff", "items": menu } },
        },
    })
}

async fn until_ready(fuxa: &Host) {
    fuxa.until_answer("/api/getTagValue?ids=%5B%22Heat%22%5D", |it| {
        it[0]["value"].is_number()
    })
    .await;
}

async fn start() -> (Host, Gateway, Tab) {
    let program = npm::fuxa(&Cache::of_user().unwrap()).unwrap();
    let ((port, gateway), folder) = (gateway_for_host(), tempfile::tempdir().unwrap());
    let settings = format!(
        "module.exports = {{ ...require({}), uiHost: '127.0.0.1', uiPort: {}, hideEditorOnboarding: true, apiRateLimitMax: 1e6 }};",
        json!(program.join("settings.default.js")),
        port.number
    );
    fs::create_dir(folder.path().join("_appdata")).unwrap();
    fs::write(folder.path().join("_appdata/settings.js"), settings).unwrap();
    let process = Peer::start(node(&program.join("main.js"), folder.path()));
    let fuxa = Host {
        process,
        port,
        folder,
    };
    fuxa.until_answer("/api/project", Value::is_object).await;
    fuxa.post("/api/project", &project());
    until_ready(&fuxa).await;

    let tab = Tab::open(&gateway, "/healthz").await;
    tab.expect_refused_connections();
    fuxa.visit(&tab, "/editor").await;
    tab.until_found("#svgcontent #D-HXC_1 *").await;
    (fuxa, gateway, tab)
}

fn set(fuxa: &Host, tag: &str, value: impl Into<Value>) {
    fuxa.post(
        "/api/setTagValue",
        &json!({ "tags": [{ "id": tag, "value": value.into() }] }),
    );
}

fn row(index: usize) -> String {
    format!(".var-ref >> nth={index}")
}

/// Puts the widget into the view, binds its first variables, and leaves its properties open.
async fn place(fuxa: &Host, gateway: &Gateway, tab: &Tab, left: f64, tags: &[&str]) {
    fuxa.upload(
        tab,
        ".svg-tool-button:has(.icon-image) input",
        gateway,
        "fuxa-widget.svg",
    )
    .await;
    tab.until_found(".svg-tool-active :text('photo_size_select_actual')")
        .await;
    let view = tab
        .page
        .locator("#canvasBackground")
        .bounding_box()
        .await
        .unwrap()
        .unwrap();
    tab.page
        .mouse()
        .click(view.x + left, view.y + 160.0, None)
        .await
        .unwrap();
    tab.click("button:has-text('Property')").await;
    for (index, tag) in tags.iter().enumerate() {
        tab.fill(&format!("{} >> .variable-input", row(index)), tag)
            .await;
        tab.click(&format!("mat-option:has-text('{tag}')")).await;
        tab.until("!document.querySelector('mat-option')").await;
    }
}

async fn close_properties(tab: &Tab) {
    tab.click("mat-dialog-container button:has-text('OK')")
        .await;
    tab.until("!document.querySelector('mat-dialog-container')")
        .await;
}

async fn save_and_open(fuxa: &Host, tab: &Tab, widgets: usize) {
    tab.check("probe.game === null", true).await;
    tab.click("button[title='Save Project']").await;
    tab.click("button[role=menuitem]:has-text('Save Project') >> nth=0")
        .await;
    fuxa.until_answer("/api/project", |it| {
        it.to_string()
            .matches("\"variableId\":\"GuardOpen\"")
            .count()
            == widgets
    })
    .await;
    fuxa.visit(tab, "/home").await;
    tab.until_weapon_ready().await;
}

async fn change_view_and_return(tab: &Tab) {
    tab.click("app-sidenav :text('Line')").await;
    tab.until("!probe.game").await;
    tab.click("app-sidenav :text('Break')").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tag_fires_an_alarm_holds_and_health_is_trended_through_restarts() {
    let (mut fuxa, mut gateway, tab) = start().await;
    place(
        &fuxa,
        &gateway,
        &tab,
        20.0,
        &["Trigger", "GuardOpen", "Health"],
    )
    .await;
    tab.take_picture("fuxa-editor").await;
    for (index, value) in [(3, "Guard open"), (4, "High")] {
        tab.fill(&format!("{} >> .value input", row(index)), value)
            .await;
        tab.press("Tab").await;
    }
    close_properties(&tab).await;
    save_and_open(&fuxa, &tab, 1).await;
    let until_health = async |fuxa: &Host| {
        fuxa.until_answer("/api/getTagValue?ids=%5B%22Health%22%5D", |it| {
            it[0]["value"] == 100
        })
        .await
    };
    until_health(&fuxa).await;
    set(&fuxa, "Trigger", true);
    until_shot(&tab).await;
    set(&fuxa, "Trigger", false);
    set(&fuxa, "Heat", 90);
    assert_held(&tab, "An alarm needs attention").await;
    set(&fuxa, "Heat", 20);
    tab.until_prop("output.state", "running").await;

    set(&fuxa, "GuardOpen", true);
    assert_held(&tab, "Guard open").await;
    tab.take_picture("fuxa-view").await;
    let ammo = tab.run("probe.game.output.ammo").await;
    change_view_and_return(&tab).await;
    assert_held(&tab, "Guard open").await;
    until_continued_with(&tab, &ammo).await;
    set(&fuxa, "GuardOpen", false);
    tab.until_prop("output.state", "running").await;

    set(&fuxa, "Trigger", true);
    until_shot(&tab).await;
    fuxa.process.kill();
    assert_held(&tab, NO_HOST).await;
    tab.check("probe.game.data.controls.fire", false).await;
    fuxa.process.restart();
    until_health(&fuxa).await;
    tab.until_prop("output.state", "running").await;
    tab.check("probe.game.data.controls.fire", false).await;

    restart_gateway(&mut gateway, &fuxa, &tab).await;
    set(&fuxa, "Trigger", true);
    until_shot(&tab).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn two_widgets_share_a_view_and_wait_for_a_gateway_that_is_down() {
    let (fuxa, mut gateway, tab) = start().await;
    for (left, trigger) in [(20.0, "Trigger"), (400.0, "Heat")] {
        place(&fuxa, &gateway, &tab, left, &[trigger, "GuardOpen"]).await;
        close_properties(&tab).await;
    }
    save_and_open(&fuxa, &tab, 2).await;
    set(&fuxa, "Trigger", true);
    until_shot(&tab).await;
    set(&fuxa, "GuardOpen", true);
    let both_paused = format!(
        "{GAMES}.filter((it) => it.output.state === 'paused' && it.output.inLevel).length === 2"
    );
    tab.until(&both_paused).await;
    let ammo = format!("{GAMES}.map((it) => it.output.ammo)");
    let before = tab.run(&ammo).await;
    assert!(before[0] != 50 && before[1] == 50, "{before}");
    // Each start runs a tic or two, in which a shot that was under way may fall.
    let has_own_games = format!(
        "(([first, second]) => [0, 1].includes({} - first) && second === 50)({ammo})",
        before[0]
    );
    change_view_and_return(&tab).await;
    tab.until(&both_paused).await;
    tab.check(&has_own_games, true).await;

    gateway.stop(rustix::process::Signal::TERM);
    fuxa.visit(&tab, "/home").await;
    tab.until_found(":text('No connection to the TagFrag gateway')")
        .await;
    gateway.start_again_with(&[&allow(&fuxa.port)]);
    tab.until(&both_paused).await;
    tab.check(&has_own_games, true).await;
    tab.close().await;
}
