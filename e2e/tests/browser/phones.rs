//! The pages on a phone, and the touch controls in a menu.

use serde_json::json;
use tagfrag_e2e::{Gateway, LINE, PASSWORD, Tab};

use crate::operator_widgets::alarms;
use crate::widgets::shows;

const SCREENS: [(u32, u32); 4] = [(360, 740), (390, 844), (740, 360), (844, 390)];

pub async fn use_phone(tab: &Tab, (width, height): (u32, u32)) {
    let screen =
        json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
    tab.devtools("Emulation.setDeviceMetricsOverride", screen)
        .await;
    tab.devtools(
        "Emulation.setTouchEmulationEnabled",
        json!({ "enabled": true }),
    )
    .await;
}

pub async fn assert_nothing_is_cut_off(tab: &Tab) {
    for screen in SCREENS {
        use_phone(tab, screen).await;
        tab.until(&format!("innerWidth === {}", screen.0)).await;
        let cut_off = tab.run("probe.cutOff()").await;
        assert_eq!(cut_off, json!([]), "{} at {screen:?}", tab.page.url());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_cut_off_with_an_alarm_waiting_and_tiles_at_last_known() {
    let gateway = Gateway::extended(&alarms(1), &[], &[]);
    let user = "jennifer.smith@example.com";
    gateway.command(
        &format!("user add {user} --role admin --password-stdin"),
        PASSWORD,
    );
    let tab = Tab::open(&gateway, "/login").await;
    use_phone(&tab, SCREENS[0]).await;
    assert_nothing_is_cut_off(&tab).await;
    tab.sign_in(user).await;
    gateway.write(LINE, false);

    for route in ["/game/doom?player=Player1", "/doom/control-room"] {
        tab.visit(&gateway, route).await;
        tab.click("button:text('Click to play')").await;
        tab.until_shown("Paused: Line stopped").await;
        tab.until(&shows("tagfrag-tile", "100")).await;
        assert_nothing_is_cut_off(&tab).await;
        tab.run("probe.game.state = { running: false }").await;
        tab.until(&shows("tagfrag-tile", "Last known")).await;
        assert_nothing_is_cut_off(&tab).await;
    }
    // The check itself must notice a text that does not fit.
    tab.run("Object.assign(document.querySelector('h1').style, { maxWidth: '40px', whiteSpace: 'nowrap' }), 0").await;
    tab.check("probe.cutOff()", json!(["Doom control room"]))
        .await;

    for (route, drawn) in [
        ("/", ".card"),
        ("/status", "#tags td"),
        ("/arena", "#rules option"),
        ("/arena/host/Ann", "tagfrag-tile:defined"),
        ("/leaderboard", "#frags .empty"),
    ] {
        tab.visit(&gateway, route).await;
        tab.until(&format!("document.querySelector('{drawn}')"))
            .await;
        assert_nothing_is_cut_off(&tab).await;
    }
    tab.close().await;
}

/// Puts a finger on the middle of a touch button, and leaves it there.
async fn touch(tab: &Tab, control: &str) {
    let middle = format!(
        "[...probe.game.shadowRoot.querySelectorAll('[data-controls={control}]')].filter((it) => it.checkVisibility())\
         .map((it) => it.getBoundingClientRect()).map(({{ x, y, width, height }}) => ({{ x: x + width / 2, y: y + height / 2 }}))"
    );
    let points = tab.run(&middle).await;
    tab.devtools(
        "Input.dispatchTouchEvent",
        json!({ "type": "touchStart", "touchPoints": points }),
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_touch_buttons_leave_a_menu_free_and_the_tap_that_quits_starts_no_game() {
    let gateway = Gateway::start();
    let tab = Tab::open(&gateway, "/embed?auto-start&touch=true").await;
    use_phone(&tab, SCREENS[2]).await;
    tab.until_weapon_ready().await;
    touch(&tab, "menu").await;
    let part = |selector| format!("probe.game.shadowRoot.querySelector('{selector}')");
    tab.until(&part("[data-mode=menu]")).await;
    let overlap = format!(
        "[...{}.querySelectorAll('span')].filter((it) => it.checkVisibility() && \
         it.getBoundingClientRect().top < {}.getBoundingClientRect().bottom - 1).length",
        part(".pad"),
        part("canvas")
    );
    tab.check(&overlap, 0).await;

    // A browser sends a tap's click to whatever is under the finger when that is lifted.
    tab.run("probe.game.state = { running: false }").await;
    tab.run(&format!(
        "{}.dispatchEvent(new MouseEvent('click', {{ bubbles: true, detail: 1 }}))",
        part(".play")
    ))
    .await;
    tab.check("probe.game.output.state", "idle").await;
    tab.click("tagfrag-game .play").await;
    tab.until_prop("output.state", "running").await;
    tab.close().await;
}
