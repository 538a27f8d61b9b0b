//! From a trend, the journal and the feed to a recording, and the viewer's controls.

use serde_json::json;
use tagfrag_e2e::{RATE, game};

use super::*;
use crate::pages::assert_no_markup;

const PLOT: &str = "document.querySelector('tagfrag-trend').shadowRoot.querySelector('.plot').plot";
/// The folder of the player `<u>Ann`, whose name must stay text.
const ANN: &str = "(3C)u(3E)Ann";

/// Waits for the one `replay` event since the last call, and returns its time.
async fn take_replay(tab: &Tab, by: &str) -> i64 {
    tab.until(&format!("replays.length > 0 /* by {by} */"))
        .await;
    tab.check("replays.map(({ player }) => player)", json!([ANN]))
        .await;
    tab.run("replays.pop().time").await.as_i64().unwrap()
}

/// Picks the last dip of Health in each way, and returns its time.
async fn pick_in_widgets(tab: &Tab) -> i64 {
    tab.run("window.replays = []; window.intercept = (event) => { replays.push(event.detail); event.preventDefault() }; document.addEventListener('replay', window.intercept)").await;
    let death = format!("{PLOT}.data[0][{PLOT}.data[2].findLastIndex((health) => health > 0) + 1]");
    let death = tab.run(&death).await.as_i64().unwrap();
    // The trend stops, so that the point stays under the pointer.
    tab.run("document.querySelector('tagfrag-trend').setAttribute('to', new Date().toISOString())")
        .await;
    tab.until("probe.pen(1).at(-1) <= 0 && probe.pen(1).length > 3")
        .await;
    let point = format!(
        "(({{ x, y }}) => [x + {PLOT}.valToPos({death}, 'x'), y + {PLOT}.valToPos(2, {PLOT}.series[2].scale)])({PLOT}.over.getBoundingClientRect())"
    );
    let [x, y]: [f64; 2] = serde_json::from_value(tab.run(&point).await).unwrap();
    let mouse = tab.page.mouse();
    mouse.click(x + 4.0, y, None).await.unwrap();
    assert_eq!(take_replay(tab, "mouse").await, death);

    let finger = tab
        .page
        .context()
        .unwrap()
        .new_cdp_session(&tab.page)
        .await
        .unwrap();
    for (kind, points) in [
        ("touchStart", json!([{ "x": x - 8.0, "y": y }])),
        ("touchEnd", json!([])),
    ] {
        let touch = json!({ "type": kind, "touchPoints": points });
        finger
            .send("Input.dispatchTouchEvent", Some(touch))
            .await
            .unwrap();
    }
    assert!((death - 2000..=death).contains(&take_replay(tab, "touch").await));

    tab.page
        .locator("tagfrag-trend .plot")
        .focus()
        .await
        .unwrap();
    let mut time = i64::MAX;
    while time > death {
        tab.press("ArrowLeft").await;
        tab.press("Enter").await;
        time = take_replay(tab, "keyboard").await;
    }
    assert_eq!(time, death);

    // A drag zooms, and replays nothing.
    mouse.move_to(x - 100.0, y, None).await.unwrap();
    mouse.down(None).await.unwrap();
    mouse.move_to(x, y, None).await.unwrap();
    mouse.up(None).await.unwrap();
    tab.until(&format!(
        "{PLOT}.scales.x.max - {PLOT}.scales.x.min < 10000"
    ))
    .await;

    tab.click("tagfrag-alarm-table .toggle").await;
    tab.click("tagfrag-alarm-table .journal td:has-text('Marine down')")
        .await;
    assert!((take_replay(tab, "the journal").await - death).abs() < 1000);
    tab.check("probe.game.output.state", "running").await;
    death
}

async fn use_the_viewer(tab: &Tab) {
    tab.until("probe.game?.output?.dead").await;
    until_text(tab, "#moments", "<u>Ann died").await;
    until_text(tab, "#moments", "Alarm: Marine down").await;
    assert_no_markup(tab).await;
    // It began shortly before the death, and not at the start of the level.
    tab.check(
        "probe.changes('output.health').some((health) => health > 0 && health < 60)",
        true,
    )
    .await;

    tab.click("#play").await;
    tab.until_prop("output.state", "paused").await;
    tab.page.locator("#seek").fill("20", None).await.unwrap();
    tab.until("probe.game.output.tic === 20 && probe.game.output.health > 80")
        .await;
    tab.press("ArrowRight").await;
    tab.until_prop("output.tic", 195).await;
    until_text(tab, "#position", "0:05").await;
    tab.page
        .locator("#speed")
        .select_option("400", None)
        .await
        .unwrap();
    tab.until_prop("state.speed", 400).await;
    tab.click("#marks .alarm").await;
    tab.until("probe.game.output.dead && !probe.game.state.paused")
        .await;
    tab.run("probe.game.set('state.speed', 25)").await;
    tab.click("#marks .level").await;
    tab.until("!probe.game.output.dead").await;
    tab.press("Space").await;
    tab.until_prop("state.paused", true).await;
    assert_page_is_sound(tab).await;

    tab.run("{ const real = URL.createObjectURL; URL.createObjectURL = (file) => real((window.file = file)); 0 }").await;
    tab.click("#tfr").await;
    tab.until("window.file?.size > 100").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_death_is_replayed_from_the_trend_the_journal_and_the_feed_and_then_deleted() {
    let gateway = gateway_with_corridor();
    gateway.add_user("ann");
    let tab = Tab::open(&gateway, "/empty").await;
    tab.expect_http_errors();
    tab.sign_in("ann").await;
    tab.visit(&gateway, "/empty").await;
    let pens = [RATE, &format!("[default]Doom/Players/{ANN}/Health")]
        .map(|tag| format!("<tagfrag-pen tag='{tag}'></tagfrag-pen>"));
    tab.add(&format!(
        "<tagfrag-trend span=60>{}</tagfrag-trend><tagfrag-alarm-table></tagfrag-alarm-table>",
        pens.concat()
    ))
    .await;
    tab.add(&game(
        "player='<u>Ann' game=heretic pwads=lava sound=false",
        "",
    ))
    .await;
    tab.until("probe.game.output?.dead && probe.pen(1).at(-1) <= 0")
        .await;
    let death = pick_in_widgets(&tab).await;

    // Unless the page cancels the event, a tab opens and the game waits.
    tab.run("document.removeEventListener('replay', window.intercept); void (window.open = (url) => (window.opened = url))").await;
    tab.click("tagfrag-alarm-table .journal button:text('Replay')")
        .await;
    tab.until_prop("output.state", "paused").await;
    let opened = tab.run("opened").await;
    tab.page.goto(opened.as_str().unwrap(), None).await.unwrap();
    use_the_viewer(&tab).await;

    tab.visit(&gateway, "/leaderboard").await;
    follow(&tab, "#events a:text('died in E1M1')", "**/watch/**").await;
    tab.until("probe.game?.output?.dead").await;

    std::fs::remove_file(gateway.path("data/wads/lava.wad")).unwrap();
    tab.visit(&gateway, "/recordings?game=doom").await;
    until_text(&tab, "#recordings", "No recordings").await;
    tab.page
        .locator("#game")
        .select_option("heretic", None)
        .await
        .unwrap();
    until_text(&tab, "#recordings .warning", "lava.wad").await;
    assert_no_markup(&tab).await;
    assert_page_is_sound(&tab).await;
    let moment = format!("/watch/player/{ANN}?time={death}");
    tab.visit(&gateway, &moment).await;
    until_text(&tab, ".locked", "lava.wad").await;
    tab.click("#delete").await;
    follow(&tab, "#confirm", "**/recordings").await;
    until_text(&tab, "#recordings", "No recordings").await;
    for (route, sentence) in [
        (&*moment, "There is no recording of <u>Ann at"),
        (
            "/watch/player/Ann?time=noon",
            "\"noon\" is not a valid time",
        ),
        ("/watch/film/Ann", "\"film\" cannot be watched"),
    ] {
        tab.visit(&gateway, route).await;
        until_text(&tab, ".locked", sentence).await;
    }
    tab.close().await;
}
