//! `state.hold` and the heartbeat.

use tagfrag_e2e::{FIRE, bind, game, start_with_html};

use super::{NO_HOST, assert_held, until_shot};

#[tokio::test(flavor = "multi_thread")]
async fn a_hold_outlasts_keys_and_scripts_and_leaves_the_players_own_pause() {
    let (_gateway, tab) = start_with_html(&game("", "")).await;
    tab.until_weapon_ready().await;
    tab.run("probe.game.state = { paused: true, hold: '<b>Guard</b> open' }")
        .await;
    tab.run("probe.game.set('state.hold', '')").await;
    tab.check("probe.game.state.paused", true).await;
    tab.run("probe.game.state = { hold: '<b>Guard</b> open', paused: false }")
        .await;
    assert_held(&tab, "<b>Guard</b> open").await;
    tab.until_shown("Paused: <b>Guard</b> open").await;
    tab.run("probe.game.set('state.hold', null)").await;
    tab.until_prop("output.state", "running").await;

    tab.check("probe.game.set('state.hold', 'x'.repeat(2000))", false)
        .await;
    assert_held(&tab, "Paused by the plant").await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_host_loses_its_controls_but_a_binding_keeps_its_own() {
    let (gateway, tab) = start_with_html(&game(
        "",
        &bind("data.controls.run", &format!("tag='{FIRE}'")),
    ))
    .await;
    tab.until_weapon_ready().await;
    gateway.write(FIRE, true);
    tab.until_prop("data.controls.run", true).await;
    tab.run("window.beat = setInterval(() => probe.game.heartbeat(), 50); probe.game.config = { hostTimeoutMs: 1000 }").await;
    tab.run("probe.game.set('data.controls.fire', true)").await;
    until_shot(&tab).await;
    tab.run("clearInterval(beat)").await;
    assert_held(&tab, NO_HOST).await;
    tab.check(
        "[probe.game.data.controls.fire, probe.game.data.controls.run].join()",
        "false,true",
    )
    .await;

    tab.run("probe.game.config = { hostTimeoutMs: 60000 }")
        .await;
    tab.check("probe.game.state.paused", true).await;
    tab.run("probe.game.heartbeat()").await;
    tab.until_prop("output.state", "running").await;
    tab.check("probe.game.data.controls.fire", false).await;
    tab.close().await;
}
