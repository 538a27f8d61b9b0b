//! The demo's bottling hall, alone and in a hosted match.

use rustix::process::Signal;
use tagfrag_e2e::{Gateway, Tab, eventually, game, read_wad};

use crate::pages::page_problems;
use crate::phones::{assert_nothing_is_cut_off, use_phone};

const JAMMED: &str = "[default]Bottling/CapperJammed";
/// How many pixels of the game's picture are magenta, which only bad quality is.
const MAGENTA: &str = "(() => { const all = probe.pixels(probe.game); let count = 0; \
    for (let at = 0; at < all.length; at += 4) count += all[at] > 100 && all[at + 2] > 100 && all[at + 1] < 40; return count })()";

fn gateway_with_freedoom(more: &str) -> Gateway {
    let gateway = Gateway::extended(more, &[], &[]);
    gateway.add_wad(
        "freedoom2.wad",
        read_wad("TAGFRAG_FREEDOOM", "freedoom2.wad"),
    );
    gateway
}

#[tokio::test(flavor = "multi_thread")]
async fn an_alarm_brings_a_monster_and_an_outage_shows_as_bad_quality() {
    let mut gateway = gateway_with_freedoom("");
    let tab = Tab::open(&gateway, "/doom/hall").await;
    tab.click("button:text('Click to play')").await;
    tab.until_weapon_ready().await;
    tab.check("probe.game.output.totalKills", 0).await;
    tab.check(MAGENTA, 0).await;
    assert_eq!(page_problems(&tab).await, [""; 0]);
    for (is_jammed, monsters) in [(true, 1), (false, 0)] {
        gateway.write(JAMMED, is_jammed);
        tab.until_prop("output.totalKills", monsters).await;
    }

    tab.expect_refused_connections();
    gateway.stop(Signal::TERM);
    tab.until(&format!("{MAGENTA} > 100")).await;
    gateway.start_again();
    tab.until(&format!("{MAGENTA} === 0")).await;
    use_phone(&tab, (360, 740)).await;
    assert_nothing_is_cut_off(&tab).await;

    tab.visit(&gateway, "/recordings").await;
    let newest = async || gateway.get("recordings", &[])["recordings"][0].clone();
    let recording = eventually("the recording", newest, |it| it["live"] == false).await;
    tab.visit(
        &gateway,
        &format!("/watch/recording/{}", recording["id"].as_str().unwrap()),
    )
    .await;
    tab.until("probe.game?.output?.tic > 0").await;
    tab.run("probe.game.set('state.speed', 400)").await;
    tab.until_shown("The recording ends here").await;
    tab.check("probe.game.output.state", "running").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_seat_predicts_a_live_map_without_a_desync_and_lockstep_is_refused() {
    let gateway = gateway_with_freedoom("[[arenas]]\nname = 'Hall'\npwads = ['hall']\nbots = 2\n");
    let tab = Tab::open(&gateway, "/arena/play/Ann/Hall").await;
    tab.until("!!probe.game?.set").await;
    tab.run("probe.game.set('state.running', true)").await;
    tab.until_prop("output.inLevel", true).await;
    gateway.write(JAMMED, true);
    tab.until("probe.game.output.totalKills > 0").await;
    let seconds = tab.run("probe.game.output.levelSeconds").await;
    tab.run("probe.game.data = { controls: { forward: true, turnLeft: true } }")
        .await;
    tab.until(&format!("probe.game.output.levelSeconds > {seconds} + 3"))
        .await;
    tab.check("probe.game.output.desyncs", 0).await;

    tab.run("probe.game.remove()").await;
    tab.add(&game("pwads=hall multiplayer=host", "")).await;
    tab.until_shown("Play it in a hosted match").await;
    tab.close().await;
}
