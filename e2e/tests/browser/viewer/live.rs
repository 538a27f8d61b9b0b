//! Watching a match that is being played.

use rustix::process::Signal;

use super::*;

async fn until_playing_on(tab: &Tab) {
    tab.until_weapon_ready().await;
    let tic = tab.run("probe.game.output.tic").await;
    tab.until(&format!(
        "probe.game.output.connection === 'connected' && probe.game.output.tic > {tic} + 70"
    ))
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_match_is_watched_from_the_list_of_arenas_and_on_a_wall_through_a_restart() {
    let mut gateway = Gateway::extended("[[arenas]]\nname = 'Line 3'\nbots = 2\n", &[], &[]);
    let tab = Tab::open(&gateway, "/arena").await;
    follow(&tab, "#arenas a:text('Watch')", "**/watch/arena/Line%203").await;
    until_present(&tab, "#players :nth-child(3)").await;
    tab.check(
        "document.querySelector('[aria-pressed=true]').textContent",
        "Follow the action",
    )
    .await;
    for place in [2, 3] {
        let button = format!("#players :nth-child({place})");
        tab.click(&button).await;
        tab.until(&format!("probe.game.output.player === document.querySelector('{button}[aria-pressed=true]')?.textContent")).await;
    }
    let list = tab.other_tab(&gateway, "/arena").await;
    list.locator("#arenas :text('1 watching')")
        .wait_for(None)
        .await
        .unwrap();
    list.close().await.unwrap();
    assert_page_is_sound(&tab).await;

    tab.visit(&gateway, "/recordings").await;
    follow(&tab, "#playing a:text('Arena Line 3')", "**/watch/arena/*").await;

    // A wall screen has a token in place of a sign-in, and nobody to click.
    let token = gateway.token("wall", "player");
    tab.visit(
        &gateway,
        &format!("/watch/arena/Line%203?wall#token={token}"),
    )
    .await;
    until_playing_on(&tab).await;
    tab.page.reload(None).await.unwrap();
    until_playing_on(&tab).await;
    tab.check("probe.game.getAttribute('token')", token).await;
    tab.check(
        "location.hash === '' && !probe.game.config.showHud && probe.game.offsetHeight === innerHeight",
        true,
    )
    .await;
    tab.expect_refused_connections();
    gateway.stop(Signal::TERM);
    tab.until("probe.game.output.connection !== 'connected'")
        .await;
    gateway.start_again();
    tab.until_prop("output.connection", "connected").await;
    until_playing_on(&tab).await;
    tab.close().await;
}
